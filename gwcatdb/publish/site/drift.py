"""The site's page on drift, for each reported revision."""

from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from gwcatdb.analysis.drift.charts import chart_files
from gwcatdb.analysis.drift.page import drift_body
from gwcatdb.analysis.drift.verdict import Drift
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.links import Links


def drift_images(drift: Drift) -> dict[str, bytes]:
    """The images of one page, by file name. They take most of its time, and a worker process can draw them."""
    return chart_files(drift)


def drift_pages(
    report: Report, links: Links, page: Callable[..., str], images: Mapping[int, Mapping[str, bytes]] | None = None
) -> dict[str, str | bytes]:
    """The pages and their images, by path. `page` renders one of the site's templates.

    `images` has the `drift_images` of each revision, by its id, if they were drawn beforehand.
    """
    files: dict[str, str | bytes] = {}
    for revision_id, drift in report.drifts.items():
        path = PurePosixPath(links.drift(revision_id))
        drawn = drift_images(drift) if images is None else images[revision_id]
        addresses = {name: f"{path.stem}/{name}" for name in drawn}
        files[str(path)] = page("site/drift.html", root="../", **drift_body(drift, addresses))
        files |= {str(path.parent / addresses[name]): image for name, image in drawn.items()}
    return files
