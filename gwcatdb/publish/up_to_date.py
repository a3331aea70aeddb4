"""Whether a folder already holds the very report that is asked for, so that it need not be drawn again.

What a report was made from is noted in the user's cache folder, since the report's own files must depend on the
published data alone. Without that note, the report is simply written.
"""

import hashlib
import os
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from gwcatdb.db.changes import load_change
from gwcatdb.db.database import Database
from gwcatdb.files import cache_folder, user_path
from gwcatdb.output.folder import is_intact, written_files
from gwcatdb.publish.report import Report
from gwcatdb.resources import resource_folder

_LIBRARIES = ("gwcatdb", "astropy", "jinja2", "matplotlib", "numpy", "pandas", "plotly", "scipy", "shap")


def _state_of(folder: Path) -> list[tuple[str, int, int]]:
    """The path, size and time of each file in it."""
    walked = (each for each in os.walk(folder, followlinks=True) if Path(each[0]).name != "__pycache__")
    files = sorted(path for root, _, names in walked for name in names if (path := Path(root, name)).is_file())
    return [(str(each), each.stat().st_size, each.stat().st_mtime_ns) for each in files]


#: Taken on loading, since a notebook keeps running the old code after an upgrade.
_CODE = (
    _state_of(Path(__file__).parents[1]),
    _state_of(resource_folder("reports")),
    [*map(metadata.version, _LIBRARIES)],
)


class ReportNote:
    """Rows are only added, so the last change stands for all that is stored. The rest is the request and the code."""

    def __init__(self, database: Database, report: Report, out: Path, *, has_site: bool) -> None:
        with database.reading() as connection:
            last_change = load_change(connection, report.registry.last_change)
        self._out, self._file = out, cache_folder() / "reports" / _sha256(str(out.resolve()))
        asked = [each.id for each in report.revisions], report.options, has_site
        templates = report.options.templates
        own = None if templates is None else _state_of(user_path(templates).absolute())
        self._inputs = str(database), vars(last_change), asked, own, _CODE

    def holds(self) -> bool:
        """Whether the folder's files were written from the same inputs, and are all as they were written."""
        with suppress(OSError):
            return self._file.read_bytes() == self._stamp() and is_intact(self._out, "report")
        return False

    def keep(self) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_bytes(self._stamp())

    def _stamp(self) -> bytes:
        return _sha256(repr((self._inputs, written_files(self._out, "report")))).encode()


def _sha256(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
