"""The steps that led to a report's revision, under the report's models, thresholds and rules of publication."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import sqlalchemy as sa

from gwcatdb.candidates.loading import load_table
from gwcatdb.candidates.published import published_registry
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.publish.report import Report


@dataclass(frozen=True)
class Stage:
    """A revision under a run of each of the report's models, or None for one that has not scored it."""

    revision: Revision
    runs: tuple[ScoreRun | None, ...]

    def __hash__(self) -> int:
        return hash((self.revision.id, *(run and run.id for run in self.runs)))


@dataclass(frozen=True)
class Transition:
    """One step of the line: to another revision, or to other versions. What it starts from may be retracted.

    `passed_over` are the retracted revisions or versions that came between its two stages. `is_latest` says that it
    ends at a reported revision, and is no earlier round of versions there.
    """

    before: Stage
    after: Stage
    passed_over: tuple[Revision | ModelVersion, ...] = field(default=(), compare=False)
    is_latest: bool = field(default=True, compare=False)

    @property
    def comparable(self) -> list[Stage]:
        """Both stages, under only the models that both have: lists under others would differ for that reason alone."""
        pairs = list(zip(self.before.runs, self.after.runs, strict=True))
        return [
            Stage(stage.revision, tuple(pair[side] for pair in pairs if all(pair)))
            for side, stage in enumerate((self.before, self.after))
        ]

    @property
    def versions(self) -> list[tuple[ModelVersion, ModelVersion]]:
        """The old and the new version of each model that has another."""
        pairs = zip(self.before.runs, self.after.runs, strict=True)
        return [(old.version, new.version) for old, new in pairs if old and new and old.version.id != new.version.id]


class Lineage:
    """What led up to one of a report's revisions. It reads stored scores alone."""

    def __init__(self, connection: sa.Connection, report: Report, reported: CandidateTable) -> None:
        self._connection, self._report, self._reported = connection, report, reported
        self._registry = report.registry
        self._pinned = {name for name, number in map(split_reference, report.options.models) if number is not None}

    @cached_property
    def revisions(self) -> list[Revision]:
        """The reported revision, and the standing ones before it, from the newest back."""
        line = [self._reported.revision]
        for revision in line:
            line += [each for each in self.previous(revision) if each not in line]
        return line

    def previous(self, revision: Revision) -> list[Revision]:
        """The revision before it or, for a release's first, the last of each release that it supersedes."""
        registry = self._registry
        if last := self._last(self._earlier(revision)):
            return [last]
        replaced = dict.fromkeys(each.superseded for each in registry.supersessions if each.release == revision.release)
        found = filter(None, (self._last(registry.revisions_of(name)) for name in replaced))
        # A mock has a timeline of its own, and so shares no event with another release.
        return [each for each in found if not (each.is_mock or revision.is_mock)]

    def transitions(self) -> Iterator[Transition]:
        """The retractions that led back to the reported revision, and then every step of the line, the newest first."""
        yield from self._retractions()
        for revision in self.revisions:
            stages, is_reported = self._stages(revision), revision.id == self._reported.revision.id
            for before, after in reversed(list(pairwise(stages))):
                is_latest = is_reported and after is stages[-1]
                yield Transition(before, after, self._retracted_versions(before, after), is_latest)
            retracted = [each for each in self._earlier(revision) if each.is_retracted]
            # Where nothing before it stands, the catalogue came from a revision that was taken back.
            for old in self.previous(revision) or retracted[-1:]:
                between = (each for each in retracted if each.release != old.release or each.number > old.number)
                yield Transition(self._like(old, stages[0]), stages[0], tuple(between), is_reported)

    def current(self, revision: Revision) -> Stage:
        """The revision under its run of each of the reported revision's models: a pinned version's, or the current."""
        registry = self._registry
        runs = (
            (registry.run(revision, version) if version.name in self._pinned else None)
            or registry.current_run(revision, version.name)
            for version in (run.version for run in self._reported.runs)
        )
        return Stage(revision, tuple(runs))

    def table(self, stage: Stage) -> CandidateTable:
        """A revision under those of the report's models that have scored it."""
        if stage == Stage(self._reported.revision, tuple(self._reported.runs)):
            return self._reported
        runs = list(filter(None, stage.runs))
        return load_table(self._connection, self._named, stage.revision, runs, self._reported.thresholds)

    def _retractions(self) -> Iterator[Transition]:
        reported = self._reported.revision
        now = self.current(reported)
        withdrawn = Stage(reported, tuple(run and self._withdrawn_run(run) for run in now.runs))
        if withdrawn != now:
            yield Transition(withdrawn, now)
        for later in reversed(self._registry.revisions_of(reported.release)):
            if later.is_retracted and self.previous(later) == [reported]:
                before = self.current(later)
                yield Transition(before, self._like(reported, before))

    def _withdrawn_run(self, run: ScoreRun) -> ScoreRun:
        """The retracted run that this one took over from, or else itself.

        A newer version is measured from an older one that stands, if there is any.
        """
        is_alone = len(self._succession(run)) == 1
        retracted = [
            each
            for each in self._runs_like(run)
            if each.version.is_retracted and (is_alone or each.version.number > run.version.number)
        ]
        return retracted[-1] if retracted else run

    def _stages(self, revision: Revision) -> list[Stage]:
        """The revision under the first standing version of each model, and after each round of newer ones."""
        successions = [self._succession(run) for run in self.current(revision).runs]
        rounds, renewed = [[own[0] if own else None for own in successions]], set(range(len(successions)))
        for _, place, run in sorted((run.id, place, run) for place, own in enumerate(successions) for run in own[1:]):
            if place in renewed:
                rounds.append(list(rounds[-1]))
                renewed.clear()
            rounds[-1][place] = run
            renewed.add(place)
        return [Stage(revision, tuple(runs)) for runs in rounds]

    def _succession(self, run: ScoreRun | None) -> list[ScoreRun]:
        """The standing runs that were current in their turn, up to this one. A lower version scored later never was."""
        found: list[ScoreRun] = []
        for each in self._runs_like(run):
            if not each.version.is_retracted and (not found or each.version.number > found[-1].version.number):
                found.append(each)
        return found

    def _runs_like(self, run: ScoreRun | None) -> list[ScoreRun]:
        """The revision's runs that could stand in this one's place, in order. A pinned version has no other."""
        if run is None or run.version.name in self._pinned:
            return [run] if run else []
        return [
            each
            for each in self._registry.runs
            if (each.revision.id, each.version.name) == (run.revision.id, run.version.name)
            and each.version.outputs == run.version.outputs
            and each.fits
        ]

    def _retracted_versions(self, before: Stage, after: Stage) -> tuple[ModelVersion, ...]:
        return tuple(
            each.version
            for old, new in zip(before.runs, after.runs, strict=True)
            for each in self._runs_like(new)
            if old and new and each.version.is_retracted and old.id < each.id < new.id
        )

    def _like(self, revision: Revision, other: Stage) -> Stage:
        """The revision under the other stage's versions where they have scored it, so that only the data differ."""
        runs = (
            (theirs and self._registry.run(revision, theirs.version)) or own
            for own, theirs in zip(self.current(revision).runs, other.runs, strict=True)
        )
        return Stage(revision, tuple(runs))

    @cached_property
    def _named(self) -> Registry:
        """The registry, with the public names of the earlier revisions' events too.

        The report's registry has the public names of its own events alone, and the earlier revisions hold others.
        """
        report, connection = self._report, self._connection
        whole = load_registry(connection, self._registry.last_change)
        shown = [*self.revisions[1:], *report.revisions]
        named = published_registry(connection, whole, shown, report.options.history_from)
        return replace(self._registry, renamed=named.renamed)

    def _earlier(self, revision: Revision) -> list[Revision]:
        return self._registry.revisions_of(revision.release)[: revision.number - 1]

    def _last(self, revisions: list[Revision]) -> Revision | None:
        """The last standing one of these revisions.

        One that was never scored was never reported, so it is passed over unless there is no other.
        """
        standing = [each for each in reversed(revisions) if not each.is_retracted]
        return next((each for each in standing if any(self.current(each).runs)), standing[0] if standing else None)
