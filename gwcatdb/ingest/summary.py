"""What an ingest found."""

from collections.abc import Mapping
from dataclasses import dataclass

from gwcatdb.domain.caveats import coverage_notes
from gwcatdb.domain.coverage import wanted_inputs
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.result import Result
from gwcatdb.domain.settings import DEFAULT_FEATURES
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.ingest.dry_run import DRY_RUN, EventChanges

_MOST_NAMED = 10
_MOST_NAMED_IN_A_LINE = 3


@dataclass(frozen=True, repr=False)
class IngestSummary(Result):
    """What an ingest found, and the `revision` that holds it.

    `is_new` is false where the content equalled the newest revision's, and no revision was stored. `previous` is the
    revision that it follows. A dry run stores nothing either way, and gives the `events` that differ.
    """

    revision: Revision
    is_new: bool
    triggers_by_pipeline: Mapping[str, int]
    n_new_events: int
    n_dropped_events: int
    n_duplicate_rows: int
    n_found_injections: int
    supersedes: tuple[str, ...] = ()
    previous: Revision | None = None
    n_retracted: int = 0
    is_dry_run: bool = False
    events: EventChanges | None = None

    def __str__(self) -> str:
        details = self._details(_MOST_NAMED_IN_A_LINE)
        del details["Other searches"]
        if self.n_new_events == self.revision.n_candidates and not self.n_dropped_events:
            del details["Events"]
        if not self.is_new:
            details = {"Supersedes": details["Supersedes"]}
        return self._text(details)

    def account(self) -> str:
        return self._text(self._details(_MOST_NAMED))

    def _details(self, most_named: int) -> dict[str, object]:
        revision = self.revision
        pipelines = (f"{printed_pipeline(name)} {count:,}" for name, count in self.triggers_by_pipeline.items())
        events = f"{revision.n_candidates - self.n_new_events:,} known, {self.n_new_events:,} new"
        if self.n_dropped_events:
            events += f", {self.n_dropped_events:,} no longer in the release"
        labels = ""
        if revision.n_signals is not None:
            labels = f"{counted(revision.n_signals, 'signal')}, {revision.n_candidates - revision.n_signals:,} noise"
        notes = coverage_notes(revision)
        if absent := sorted({gap.pipeline for gap in revision.coverage.gaps}):
            notes["Did not run"] += f". If that is wrong, declare --searched {','.join(absent)}"
        details: dict[str, object] = {
            "Triggers": ", ".join(pipelines),
            "Events": events if self.is_new else "",
            "Duplicates": self.n_duplicate_rows and f"{counted(self.n_duplicate_rows, 'row')}, stored once",
            "Retracted in GraceDB": self.n_retracted and counted(self.n_retracted, "event"),
            "Labels": labels,
            "Injections": revision.n_injections and f"{self.n_found_injections:,} of {revision.n_injections:,} found",
            "FAR cut": describe_far_cut(revision.coverage.far_cut_hz)
            + (" (declared)" if revision.far_cut_is_declared else ""),
            **notes,
            "Not covered": revision.coverage.describe_missing(wanted_inputs(DEFAULT_PIPELINES, DEFAULT_FEATURES)),
            "Other searches": listed(
                printed_pipeline(p) for p in revision.coverage.pipelines if p not in DEFAULT_PIPELINES
            ),
            "Supersedes": listed(self.supersedes),
        }
        if self.previous and self.is_new:
            change = revision.coverage.describe_change(self.previous.coverage)
            details[f"Coverage since {self.previous}"] = change or ("the same" if self.is_dry_run else "")
        for name, names in vars(self.events).items() if self.events else ():
            details[f"Events {name}"] = listed(names, most=most_named) or "none"
        return details

    def _text(self, details: Mapping[str, object]) -> str:
        revision = self.revision
        outcome = "unchanged" if not self.is_new else "would be stored" if self.is_dry_run else "stored"
        heading = (
            f"{revision} ({revision.kind}): {counted(revision.n_triggers, 'trigger')} in "
            f"{counted(revision.n_candidates, 'event')}, {outcome}."
        )
        lines = [heading, *(f"  {name}: {text}" for name, text in details.items() if text)]
        return "\n".join([*lines, DRY_RUN] if self.is_dry_run else lines)
