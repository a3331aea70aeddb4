"""The site's scripts and styles. Plotly comes from its Python package, so nothing loads from elsewhere."""

from importlib import metadata
from pathlib import Path

from gwcatdb.output.templating import render_page

_OURS = (
    "site/site.css",
    "site/plots.css",
    *(f"site/plots{part}.js" for part in ("", "-names", "-zoom")),
    "site/candidates.css",
    *(f"site/candidates{part}.js" for part in ("", "-rows", "-address", "-table")),
)


def asset_files(templates: str | None) -> dict[str, str | bytes]:
    return {
        "assets/plotly.js": _packaged("plotly", "package_data/plotly.min.js"),
        **{f"assets/{Path(name).name}": render_page(name, templates=templates) for name in _OURS},
    }


def _packaged(package: str, path: str) -> bytes:
    # Found without importing the package, which takes longer than the rest of a small report.
    return Path(str(metadata.distribution(package).locate_file(f"{package}/{path}"))).read_bytes()
