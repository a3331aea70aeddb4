"""Where the process starts, as `gwcatdb` or as `python -m gwcatdb`."""

import atexit
import gc


def run() -> None:
    # Imports and rows make many objects and next to no cycles. At Python's default pace, and once more at exit,
    # looking for cycles takes a quarter of a look-up's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    from gwcatdb.cli.main import main

    main()


if __name__ == "__main__":
    run()
