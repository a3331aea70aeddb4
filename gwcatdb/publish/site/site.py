"""What every page of a site shares. With it, any one event's page can be drawn."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gwcatdb.domain.prose import listed
from gwcatdb.domain.reviews import REJECTED
from gwcatdb.output.templating import render_page
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.event_content import EventContent
from gwcatdb.publish.site.links import Links


@dataclass(frozen=True)
class Site:
    """A report, with the addresses of its pages. `rejected` are the events whose last review rejects them."""

    report: Report
    links: Links
    rejected: set[int]

    @classmethod
    def of(cls, report: Report, events: Collection[EventContent]) -> "Site":
        """The site in which these events have pages."""
        earlier_names = {event.id: event.other_names for event in events if event.id in report.registry.renamed}
        links = Links(report.registry, {event.id: event.row["event"] for event in events}, earlier_names)
        reviews = report.reviews | {event.id: event.reviews for event in events if event.reviews}
        return cls(report, links, {event_id for event_id, own in reviews.items() if own[-1]["status"] == REJECTED})

    @cached_property
    def title(self) -> str:
        return listed(dict.fromkeys(revision.release for revision in self.report.revisions))

    @cached_property
    def mocks(self) -> set[str]:
        """The names of those behind the report's own scores. A history may reach others."""
        return set(map(str, self.report.mocks))

    def page(self, template: str, /, **context: Any) -> str:
        options = self.report.options
        shared = {"site": self, "report": self.report, "options": options, "links": self.links}
        return render_page(template, templates=options.templates, **shared, **context)
