"""Where the migrations and the report templates are."""

from pathlib import Path


def resource_folder(name: str) -> Path:
    """The folder `name`: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    shipped = package / f"_{name}"
    return shipped if shipped.is_dir() else package.parent / name
