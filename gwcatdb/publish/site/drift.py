"""The site's page on drift, for each reported revision."""

from collections.abc import Callable

from gwcatdb.analysis.drift.charts import drift_body
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.links import Links


def drift_pages(report: Report, links: Links, page: Callable[..., str]) -> dict[str, str]:
    """By path. `page` renders one of the site's templates."""
    return {
        links.drift(revision_id): page("site/drift.html", root="../", **drift_body(drift))
        for revision_id, drift in report.drifts.items()
    }
