"""The site's page on drift, for each reported revision."""

from pathlib import PurePosixPath

from gwcatdb.analysis.drift.charts import chart_files
from gwcatdb.analysis.drift.page import drift_body
from gwcatdb.analysis.drift.verdict import Drift
from gwcatdb.publish.site.site import Site


def drift_files(site: Site, drift: Drift) -> dict[str, str | bytes]:
    """The page and its charts, by path from the site's root."""
    path = PurePosixPath(site.links.drift(drift.run.revision.id))
    charts = chart_files(drift)
    addresses = {name: f"{path.stem}/{name}" for name in charts}
    images = {str(path.parent / addresses[name]): image for name, image in charts.items()}
    return {str(path): site.page("site/drift.html", root="../", **drift_body(drift, addresses)), **images}
