"""A report's content, apart from its formats."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.registry import load_registry
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.settings import P_ASTRO_THRESHOLD
from gwcatdb.jobs.history import score_records
from gwcatdb.reporting.columns import Column, choose_columns
from gwcatdb.reporting.findings import DIRECTIONS, Findings, Row, load_findings
from gwcatdb.reporting.options import ReportOptions


@dataclass(frozen=True)
class Report:
    """`histories` holds every score that each listed event was ever given, by event id."""

    registry: Registry
    options: ReportOptions
    columns: list[Column]
    findings: list[Findings]
    histories: dict[int, list[dict[str, Any]]]

    @property
    def revisions(self) -> list[Revision]:
        return [each.revision for each in self.findings]

    @property
    def versions(self) -> list[ModelVersion]:
        return list({each.id: each for column in self.columns for each in column.versions}.values())

    @property
    def mocks(self) -> list[Revision]:
        return list(dict.fromkeys(version.training for version in self.versions))

    @property
    def caveat(self) -> str:
        """What here is simulated. Empty if nothing is."""
        simulated = [revision for revision in self.revisions if revision.is_simulated]
        candidates = f"The candidates of {listed(simulated)} are simulated." if simulated else ""
        return " ".join(filter(None, [candidates, simulation_caveat(self.versions)]))

    @property
    def models_differ_in_pipelines(self) -> bool:
        return any(len({run.version.pipelines for run in each.runs}) > 1 for each in self.findings)

    def ranked(self, direction: str) -> list[Row]:
        """The rows of the "up" or the "down" table, in time order across the releases."""
        return sorted((row for each in self.findings for row in each.ranked[direction]), key=_time)

    @property
    def listed_events(self) -> list[Row]:
        """One row for each event that is in either table."""
        rows = {row.event_id: row for direction in DIRECTIONS for row in self.ranked(direction)}
        return sorted(rows.values(), key=_time)

    def data_label(self, row: Row) -> str:
        """The observing run, with the release where two of the report's share that run."""
        if row.revision.is_mock and len(self.findings) == 1:
            return "simulated" if row.revision.is_simulated else "mock"
        repeated = sum(each.release == row.revision.release for each in self.revisions) > 1
        release = str(row.revision) if repeated else row.revision.release
        if row.revision.is_mock:
            return f"{release} ({'simulated' if row.revision.is_simulated else 'mock'})"
        if row.observing_run is None:
            return release
        return f"{row.observing_run} ({release})" if self._run_counts[row.observing_run] > 1 else row.observing_run

    @cached_property
    def _run_counts(self) -> Counter[str]:
        return Counter(run for each in self.findings for run in each.observing_runs)

    def table(self, direction: str) -> Rows:
        """A table at full precision: the columns of the paper's Table 5, then what each row rests on."""
        models = [column.model for column in self.columns]
        runs = {each.revision.id: each.runs for each in self.findings}
        names = (
            "candidate", "data", "pipeline", "chirp_mass", "p_astro", *(f"confidence_{model}" for model in models),
            "p_astro_bound", "outside_search", "gps_time", "release", "revision", "models", "trained_on",
        )  # fmt: skip
        values = [
            (
                row.event,
                self.data_label(row),
                printed_pipeline(row.best.pipeline),
                row.best.chirp_mass,
                row.best.p_astro,
                *(cell.confidence for cell in row.cells),
                row.best.bound or None,
                "; ".join(f"{printed_pipeline(c.pipeline)} {c.bound}{c.p_astro}" for c in row.outside) or None,
                row.gps_time,
                row.revision.release,
                row.revision.number,
                "; ".join(f"{run.version} ({run.version.settings.recipe})" for run in runs[row.revision.id]),
                "; ".join(dict.fromkeys(_described(run.version.training) for run in runs[row.revision.id])),
            )
            for row in self.ranked(direction)
        ]
        return Rows(names, values)

    def summary(self) -> str:
        lines = []
        for each in self.findings:
            up, down = (len(each.ranked[direction]) for direction in DIRECTIONS)
            lines.append(
                f"{each.revision}: {each.n_scored:,} of {counted(each.revision.n_candidates, 'candidate')} scored "
                f"with {listed(run.version for run in each.runs)}; {up:,} up-ranked, {down:,} down-ranked."
            )
            if each.n_without_p_astro:
                lines.append(f"  Without a p_astro, and so without a verdict: {each.n_without_p_astro:,}")
            if each.unscored:
                names = listed((row.event for row in each.unscored), most=10)
                lines.append(f"  Not scored, though another search gives p_astro {P_ASTRO_THRESHOLD} or more: {names}")
        return "\n".join(lines)


def load_report(connection: sa.Connection, releases: Sequence[str], options: ReportOptions) -> Report:
    if not releases:
        raise InputError("Name at least one release to report on.")
    registry = load_registry(connection, options.as_of)
    revisions = list(dict.fromkeys(registry.revision(reference) for reference in releases))
    columns = choose_columns(registry, revisions, options)
    findings = [load_findings(connection, runs) for runs in zip(*(column.runs for column in columns), strict=True)]
    listed_ids = {row.event_id for each in findings for rows in each.ranked.values() for row in rows}
    histories: dict[int, list[dict[str, Any]]] = {}
    for record in score_records(connection, registry, listed_ids):
        histories.setdefault(record["event_id"], []).append(record)
    return Report(registry, options, columns, findings, histories)


def _time(row: Row) -> float:
    return row.gps_time


def _described(mock: Revision) -> str:
    return f"{mock} ({mock.kind})"
