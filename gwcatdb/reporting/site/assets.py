"""The site's scripts and styles. The libraries come from their Python packages, so nothing loads from elsewhere."""

import base64
from importlib import metadata
from pathlib import Path

from gwcatdb.reporting.templating import render_page

_OURS = ("site/site.css", "site/plots.js", "site/candidates.js")


def asset_files(templates: str | None) -> dict[str, str | bytes]:
    # A page opened from a folder may not import a module from a file, but may from a data address.
    module = base64.b64encode(_packaged("itables", "html/dt_bundle.js")).decode()
    return {
        "assets/plotly.js": _packaged("plotly", "package_data/plotly.min.js"),
        "assets/datatables.js": f'const dataTablesModule = import("data:text/javascript;base64,{module}");\n',
        "assets/datatables.css": _packaged("itables", "html/dt_bundle.css"),
        **{f"assets/{Path(name).name}": render_page(name, templates=templates) for name in _OURS},
    }


def _packaged(package: str, path: str) -> bytes:
    # Found without importing the package, which takes longer than the rest of a small report.
    return Path(str(metadata.distribution(package).locate_file(f"{package}/{path}"))).read_bytes()
