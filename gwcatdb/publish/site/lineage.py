"""The revisions that came before a report's, under the report's models, thresholds and rules of publication."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import sqlalchemy as sa

from gwcatdb.candidates.loading import load_table
from gwcatdb.candidates.published import published_registry
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.publish.report import Report


class Lineage:
    """What led up to one of a report's revisions. It reads stored scores alone, and never a retracted revision."""

    def __init__(self, connection: sa.Connection, report: Report, reported: CandidateTable) -> None:
        self._connection, self._report, self._reported = connection, report, reported

    def previous(self, revision: Revision) -> list[Revision]:
        """The revision before it or, for a release's first, the last of each release that it supersedes."""
        registry = self._report.registry
        own = [each for each in registry.revisions_of(revision.release) if each.number < revision.number]
        if last := self._last(own):
            return [last]
        replaced = dict.fromkeys(each.superseded for each in registry.supersessions if each.release == revision.release)
        found = filter(None, (self._last(registry.revisions_of(name)) for name in replaced))
        # A mock has a timeline of its own, and so shares no event with another release.
        return [each for each in found if not (each.is_mock or revision.is_mock)]

    def steps(self) -> Iterator[tuple[Revision, Revision]]:
        """Each revision of the line, from the reported one back, after one that came just before it."""
        line = [self._reported.revision]
        for revision in line:
            for before in self.previous(revision):
                yield before, revision
                if before not in line:
                    line.append(before)

    def runs(self, revision: Revision) -> list[ScoreRun | None]:
        """Its run for each of the reported revision's `runs`: a pinned version's, or else the current one."""
        registry, models = self._report.registry, self._report.options.models
        pinned = {name for name, number in map(split_reference, models) if number is not None}
        return [
            (registry.run(revision, version) if version.name in pinned else None)
            or registry.current_run(revision, version.name)
            for version in (run.version for run in self._reported.runs)
        ]

    def table(self, revision: Revision) -> CandidateTable | None:
        """The revision under those of the report's models that have scored it, or None if none has."""
        if not (runs := list(filter(None, self.runs(revision)))):
            return None
        return load_table(self._connection, self._named, revision, runs, self._reported.thresholds)

    @cached_property
    def _named(self) -> Registry:
        """The registry, with the public names of the earlier revisions' events too.

        The report's registry has the public names of its own events alone, and the earlier revisions hold others.
        """
        report, connection = self._report, self._connection
        whole = load_registry(connection, report.registry.last_change)
        shown = [*(before for before, _ in self.steps()), *report.revisions]
        named = published_registry(connection, whole, shown, report.options.history_from)
        return replace(report.registry, renamed=named.renamed)

    def _last(self, revisions: list[Revision]) -> Revision | None:
        """The last standing one of these revisions.

        One that was never scored was never reported, so it is passed over unless there is no other.
        """
        standing = [each for each in reversed(revisions) if not each.is_retracted]
        return next((each for each in standing if any(self.runs(each))), standing[0] if standing else None)
