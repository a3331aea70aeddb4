"""A report's content, apart from its formats."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from gwcatdb.analysis.drift.verdict import Drift, find_drift
from gwcatdb.analysis.selection.selection import Selection, select_over
from gwcatdb.analysis.sensitivity.decided import as_decided
from gwcatdb.candidates.beside import SAME_STRAIN, OtherRelease, chosen_beside
from gwcatdb.candidates.cumulative import ADDED_TRIALS, Cumulative
from gwcatdb.candidates.export_table import tables_caveat
from gwcatdb.candidates.loading import load_other_releases, load_table
from gwcatdb.candidates.published import other_names, published_registry, published_reviews
from gwcatdb.candidates.shown_models import ShownModel, choose_columns, is_unread, named_combined, named_others
from gwcatdb.candidates.table import NO_SCORE, CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.db.followups import load_followups
from gwcatdb.db.registry import snapshot
from gwcatdb.db.sensitivities import load_sensitivities
from gwcatdb.domain.caveats import joined_caveats, simulated_campaigns_caveat
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.followups import Posterior, shown_posterior
from gwcatdb.domain.methods import RECIPES
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.quantities import RETRACTED
from gwcatdb.domain.rates import rates_sentence
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry, preferred_run
from gwcatdb.domain.reviews import ACCEPTED, REJECTED
from gwcatdb.domain.rows import Record, grouped
from gwcatdb.domain.sensitivity import SelectionFunction
from gwcatdb.domain.verdicts import LIST_VERDICTS, LISTS, TAKEN_FROM, expected_noise, has_list_rule
from gwcatdb.history.records import score_records
from gwcatdb.history.states import State, load_states
from gwcatdb.models.recipes import has_folds
from gwcatdb.publish.groups import choose_groups
from gwcatdb.publish.options import ReportOptions

log = logging.getLogger(__name__)

_MOST_NAMED = 10


@dataclass(frozen=True)
class Report:
    """All that a report shows of some revisions under some models, before it is laid out.

    It has a whole table of candidates for each revision, and `rows`, `catalogue` and `left_out` take each event from
    one of them. Another group's list may have no runs, and then has no drift. `registry` has only what may be
    published. `drifts` is by revision id, and the next five by event id. `sensitivities` are those stored for its
    lists.

    `histories` holds each listed event's scores in its release's line, oldest first, `states` the steps of those that
    changed, and `other_names` what else a paper may call an event. `groups` has the revisions that share a table, by
    the end of its name.
    """

    registry: Registry
    options: ReportOptions
    columns: list[ShownModel]
    candidate_tables: list[CandidateTable]
    cumulative: Cumulative
    groups: dict[str, list[Revision]]
    drifts: dict[int, Drift]
    selection: Selection | None
    histories: dict[int, list[Record]]
    states: dict[int, list[State]]
    other_names: dict[int, list[str]]
    reviews: dict[int, list[Record]]
    posteriors: dict[int, list[Posterior]]
    sensitivities: list[SelectionFunction]

    @property
    def revisions(self) -> list[Revision]:
        return [table.revision for table in self.candidate_tables]

    @property
    def beside(self) -> Sequence[OtherRelease]:
        return self.candidate_tables[0].beside

    @property
    def beside_sentence(self) -> str:
        """How to read the other releases' columns. Empty without any."""
        return " ".join([*(each.sentence for each in self.beside), SAME_STRAIN]) if self.beside else ""

    @property
    def runs(self) -> list[ScoreRun]:
        others = (run for table in self.candidate_tables for run in table.runs if not run.version.gives("confidence"))
        return [*(run for column in self.columns for run in column.runs), *others]

    @property
    def versions(self) -> list[ModelVersion]:
        return list({run.version.id: run.version for run in self.runs}.values())

    @property
    def mocks(self) -> list[Revision]:
        return list(dict.fromkeys(version.training for version in self.versions))

    @property
    def campaigns(self) -> list[Revision]:
        """Those behind its selection functions."""
        return list(dict.fromkeys(found.campaign for found in self.sensitivities))

    @cached_property
    def caveat(self) -> str:
        """What here is simulated, or was trained on. Empty if nothing is."""
        seen = (
            f"The models were trained on {count:,} candidates of {revision}, which flatters them."
            for revision, count in self.n_trained_on.items()
        )
        simulated = tables_caveat(self.candidate_tables), simulated_campaigns_caveat(self.campaigns)
        return joined_caveats(*simulated, *seen)

    @cached_property
    def n_trained_on(self) -> dict[Revision, int]:
        """For each revision that has any: how many of its candidates a model that scores them was trained on."""
        counts = {}
        for table in self.candidate_tables:
            # Under folds, a candidate is scored by the members that did not see it.
            seen = [
                int(table.scores[version.id]["was_trained_on"].sum())
                for version in table.voters
                if not has_folds(version.settings)
            ]
            if (run := table.combined_run) and run.version.training.release_id == table.revision.release_id:
                seen.append(min(run.n_scored, run.version.n_training))
            if any(seen):
                counts[table.revision] = max(seen)
        return counts

    @property
    def models_differ_in_pipelines(self) -> bool:
        return any(len({version.pipelines for version in table.listers}) > 1 for table in self.candidate_tables)

    @property
    def is_listed_by_combined(self) -> bool:
        return any(table.is_listed_by_combined for table in self.candidate_tables)

    @property
    def has_list_rule(self) -> bool:
        return any(has_list_rule(version) for table in self.candidate_tables for version in table.listers)

    @property
    def qualifies_verdicts(self) -> bool:
        """Whether any candidate could be flagged or secure."""
        return any(version.settings.qualifies_verdicts for table in self.candidate_tables for version in table.voters)

    @property
    def list_names(self) -> list[str]:
        """The lists that it has. Only a classifier's verdict can be flagged or secure."""
        if self.columns:
            return list(LISTS)
        return list(TAKEN_FROM.values()) if any(table.can_list for table in self.candidate_tables) else []

    def own_ids(self, table: CandidateTable) -> pd.Index:
        """Those of a table's candidates from which their events take their rows."""
        return self.cumulative.own_ids(table)

    def also_in(self, row: Mapping[str, Any]) -> str | None:
        """The other releases that list a row's event."""
        return ", ".join(map(self.name_of, self.cumulative.others_listing(row["event_id"]))) or None

    @property
    def sharing_sentence(self) -> str:
        """How many events several releases have, and which gives the row. Empty if they share none."""
        if not (n_shared := self.cumulative.n_shared):
            return ""
        return (
            f"An event counts once, though {n_shared:,} {'are' if n_shared > 1 else 'is'} in more than one release. It "
            "has the figures of the first release that has it in its catalogue, or else of the first that has it at "
            f"all, in the order {', '.join(map(self.name_of, self.revisions))}."
        )

    @property
    def trials_sentence(self) -> str:
        return ADDED_TRIALS if self.cumulative.n_shared else ""

    def catalogue(self, tables: Sequence[CandidateTable] = ()) -> list[Record]:
        """The rows of the catalogue that come from these releases or all, in time order."""
        return self._own_rows(tables, lambda table: table.catalogue)

    @cached_property
    def left_out(self) -> list[Record]:
        """The rows of the events that are rejected, or retracted in GraceDB, in time order."""
        return self._own_rows((), lambda table: table.rows(table.left_out))

    @property
    def left_out_clause(self) -> str:
        """Such as "2 that the editors have rejected"."""
        counts = Counter(row["left_out"] for row in self.left_out)
        who = {REJECTED: "the editors have", RETRACTED: "GraceDB has"}
        return listed(f"{counts[reason]:,} that {who[reason]} {reason}" for reason in who if counts[reason])

    @cached_property
    def without_p_astro_sentence(self) -> str:
        """The events of another group's list that miss the catalogue for want of any p_astro, however loud they are."""

        def undecided(table: CandidateTable) -> list[Record]:
            if table.voters:
                return []
            is_open = table.frame[["best_p_astro", "combined_p_astro"]].isna().all(axis=1)
            return table.rows(table.frame.index[is_open & ~table.frame["in_catalogue"]])

        names = [row["event"] for row in self._own_rows((), undecided) if not row["left_out"]]
        return f"For want of a p_astro, the catalogue lacks {listed(names, most=_MOST_NAMED)}." if names else ""

    def _own_rows(
        self, tables: Sequence[CandidateTable], rows_of: Callable[[CandidateTable], list[Record]]
    ) -> list[Record]:
        rows: list[Record] = []
        for table in tables or self.candidate_tables:
            own = self.own_ids(table)
            rows += (row for row in rows_of(table) if row["candidate_id"] in own)
        return sorted(rows, key=lambda row: row["gps_time"])

    def scores_of(self, row: Mapping[str, Any]) -> list[Record]:
        """A row's score in each of the `columns`. Those of another group's list are empty."""
        return row["scores"] or [NO_SCORE] * len(self.columns)

    def rows(self, name: str, tables: Sequence[CandidateTable] = ()) -> list[Record]:
        """One of the lists, from these releases or all: from the highest combined p_astro, or else in time order."""
        rows = self._own_rows(tables, lambda table: table.lists[name])
        if self.has_list_rule:
            rows.sort(key=lambda row: row["combined_p_astro"] or 0, reverse=True)
        return rows

    def criterion(self, name: str, mark: str = "") -> str:
        """The figures that put a candidate into a list, as a clause. `mark` follows each that can do so."""
        options, is_down = self.options, LIST_VERDICTS[name] == "down"
        searches_side, models_side = ("at least", "below") if is_down else ("below", "at least")
        by_p_astro: dict[str, list[str]] = {}
        if self.columns:
            which = "the" if len(self.columns) == 1 else "every" if options.unanimous else "a"
            # What another search found is not up-ranked, so there it is the best p_astro that must be low.
            if not is_down and all(has_list_rule(voter) for table in self.candidate_tables for voter in table.voters):
                p_astro = "best p_astro"
            else:
                p_astro, which = f"maximum p_astro that {which} classifier reads", "its"
            by_p_astro[p_astro] = [f"{which} confidence{mark} is {models_side} {options.threshold}"]
        if self.is_listed_by_combined and name != "secure":
            combined = f"the combined p_astro{mark} is {models_side} {options.p_astro_threshold}"
            by_p_astro.setdefault("best p_astro", []).append(combined)
        word = "and" if options.unanimous else "or"
        return f"; {word} ".join(
            f"the {p_astro} is {searches_side} {options.p_astro_threshold}, but {listed(verdicts, word=word)}"
            for p_astro, verdicts in by_p_astro.items()
        )

    def set_apart(self, name: str, tables: Sequence[CandidateTable] = ()) -> Counter[str]:
        """By reason, how many events meet the criterion of a list or the "catalogue", and yet are not in it."""
        qualified = [other for other, source in TAKEN_FROM.items() if source == name]

        def would_be_in(row: Record) -> bool:
            table, key = row["table"], row["candidate_id"]
            if name == "catalogue":
                return key in table.likely_ids or row["review"] == ACCEPTED
            return any(each in (name, *qualified) for each in table.lists_by_figures.get(key, ()))

        left_out = (row for row in self.left_out if row["table"] in (tables or self.candidate_tables))
        reasons = [other for other in qualified for _ in self.rows(other, tables)]
        return Counter(reasons + [row["left_out"] for row in left_out if would_be_in(row)])

    def set_apart_sentence(self, name: str, tables: Sequence[CandidateTable] = ()) -> str:
        """It follows a criterion, so that the count beside that fits it. Empty if none is set apart."""
        counts = [f"{count:,} {reason}" for reason, count in self.set_apart(name, tables).items()]
        return f"Not counted here: {listed(counts)}." if counts else ""

    def elsewhere_sentence(self, name: str, tables: Sequence[CandidateTable] = ()) -> str:
        """The events that these releases' figures would put in a list or the "catalogue", had they the row."""
        is_catalogue = name == "catalogue"
        here, anywhere = (
            {row["event_id"] for row in (self.catalogue(each) if is_catalogue else self.rows(name, each))}
            for each in (tables, ())
        )
        own = (table.catalogue if is_catalogue else table.lists[name] for table in tables or self.candidate_tables)
        events = {row["event_id"]: row["event"] for rows in own for row in rows if row["event_id"] not in here}
        by_place = {
            "In another table": [event for key, event in events.items() if key in anywhere],
            f"Not {name}": [event for key, event in events.items() if key not in anywhere],
        }
        return " ".join(
            f"{place}, since another release gives their figures: {listed(names, most=_MOST_NAMED)}."
            for place, names in by_place.items()
            if names
        )

    def noise_sentence(self, rows: Sequence[Record]) -> str:
        """How a list's rows are ordered, and how many of them are noise. Empty where they are in time order."""
        if not (self.has_list_rule and any(row["combined_p_astro"] is not None for row in rows)):
            return ""
        noise = " to ".join(dict.fromkeys(f"{count:,.1f}" for count in expected_noise(rows)))
        opening, verb = (
            ("In order of combined p_astro, by which", "are") if rows[1:] else ("By combined p_astro,", "is")
        )
        return f"{opening} {noise} of {len(rows):,} {verb} expected to be noise."

    @cached_property
    def listed_events(self) -> list[Record]:
        """One row for each event that is in any list, in time order."""
        rows = {row["event_id"]: row for name in LISTS for row in self.rows(name)}
        return sorted(rows.values(), key=lambda row: row["gps_time"])

    @property
    def shown_posteriors(self) -> list[Posterior]:
        """The posterior to show for each event that has any, in order of name."""
        return sorted(filter(None, map(shown_posterior, self.posteriors.values())), key=lambda each: each.event)

    @property
    def awaiting_follow_up(self) -> list[str]:
        """The up-ranked events that have no posterior, or only a preview."""
        done = {each.event_id for each in self.shown_posteriors if not each.is_preview}
        return [row["event"] for row in self.rows("up-ranked") if row["event_id"] not in done]

    def review_status(self, event_id: int) -> str | None:
        return self.reviews[event_id][-1]["status"] if event_id in self.reviews else None

    @cached_property
    def has_acceptances(self) -> bool:
        return ACCEPTED in map(self.review_status, self.reviews)

    def in_prose(self, event: str, event_id: int) -> str:
        """An event's name where there is no column for its review or its status."""
        return f"{event} ({self._left_out_as[event_id]})" if event_id in self._left_out_as else event

    @cached_property
    def _left_out_as(self) -> dict[int, str]:
        return {row["event_id"]: row["left_out"] for row in self.left_out}

    def name_of(self, revision: Revision) -> str:
        """A revision as a paper calls it: its release, with @N only where the report has two of that release."""
        is_repeated = sum(each.release == revision.release for each in self.revisions) > 1
        return str(revision) if is_repeated else revision.release

    def data_label(self, row: Mapping[str, Any]) -> str:
        """The observing run, with the release where the run alone would not tell it."""
        revision, run = row["table"].revision, row["observing_run"]
        kind = "simulated" if revision.is_simulated else "mock"
        if revision.is_mock and len(self.candidate_tables) == 1:
            return kind
        release = self.name_of(revision)
        if revision.is_mock:
            return f"{release} ({kind})"
        if run is None:
            return release
        return f"{run} ({release})" if self._share_a_run else run

    @cached_property
    def _share_a_run(self) -> bool:
        real = (table for table in self.candidate_tables if not table.revision.is_mock)
        runs = [run for table in real for run in table.facts["observing_run"].dropna().unique()]
        return len(set(runs)) < len(runs)

    @staticmethod
    def combined_sentence(table: CandidateTable) -> str:
        """What a revision's combined figures rest on."""
        if not table.runs:
            return "No model has scored it, so it is taken as published, by its own p_astro."
        if not (run := table.combined_run):
            return "The model named combined has not scored it, so the combined FAR and p_astro are empty."
        return f"{rates_sentence(run.rates)} {run.version.remark}".strip()


def load_report(database: Database, releases: Sequence[str], options: ReportOptions) -> Report:
    """Read all that a report on these releases shows, from one state of the database."""
    with snapshot(database, options.as_of) as (connection, registry):
        revisions = choose_revisions(registry, releases)
        groups = choose_groups(revisions, options)
        columns = choose_columns(connection, registry, revisions, options.models, options.recipe, options.threshold)
        named = named_combined(registry, options.models)
        is_asked = bool(named) if options.models else not RECIPES[options.recipe].is_as_published
        thresholds = replace(options.thresholds, with_combined=is_asked)
        runs = [
            [*filter(None, (column.run_of(each) for column in columns)), *_other_runs(registry, each, options.models)]
            for each in revisions
        ]
        if not any(runs):
            raise RefusedError(f"{revisions[0]} has no scores. To score it:\n  {revisions[0].curate_command()}")
        others = chosen_beside(registry, options.beside, revisions)
        beside = load_other_releases(connection, registry, others, revisions)
        stored = load_sensitivities(connection, registry, (run for own in runs for run in own))
        # Another reported release is no earlier state of this one.
        lines = {each: registry.history_of([each], options.history_from) for each in revisions}
        registry = published_registry(connection, registry, revisions, options.history_from)
        tables = [
            load_table(connection, registry, revision, own, thresholds, beside=beside, for_export=True)
            for revision, own in zip(revisions, runs, strict=True)
        ]
        _require_one_rule(tables)
        # An earlier state of an event may have no confidence by which to tell that the recipe is the paper's.
        thresholds = replace(thresholds, with_combined=any(table.is_listed_by_combined for table in tables))
        # As with `select --model`, naming other models alone asks for the baseline over their pipelines.
        sources = [(table, _selecting_run(table, by_combined=bool(named) or not options.models)) for table in tables]
        selection = (
            select_over(connection, registry, sources, options.fdr, options.livetime_days) if options.fdr else None
        )
        drifts = {
            table.revision.id: find_drift(
                connection, registry, preferred_run(table.runs), table.scores, options.livetime_days, table.combined_run
            )
            for table in tables
            if table.runs
        }
        sensitivities = [as_decided(connection, registry, each, tables) for each in _shown(stored, selection, options)]
        cumulative = Cumulative(tables)
        listed_rows = [
            row
            for table in tables
            for row in table.rows(cumulative.own_ids(table).intersection(list(table.lists_by_candidate)))
        ]
        event_ids = {event_id for table in tables for event_id in table.facts["event_id"].tolist()}
        histories: dict[int, list[Record]] = {}
        states: dict[int, list[State]] = {}
        for table in tables:
            listed_ids = {row["event_id"] for row in listed_rows if row["table"] is table}
            line = registry.narrowed(lines[table.revision])
            scores = grouped(score_records(connection, line, listed_ids, options.thresholds))
            histories |= scores
            states |= load_states(line, scores, table.runs, thresholds)
        report = Report(
            registry=registry,
            options=options,
            columns=columns,
            candidate_tables=tables,
            cumulative=cumulative,
            groups=groups,
            drifts=drifts,
            selection=selection,
            histories=histories,
            states=states,
            other_names=other_names(connection, registry, listed_rows),
            reviews=grouped(published_reviews(connection, registry, event_ids)),
            posteriors=load_followups(connection, registry, event_ids),
            sensitivities=sensitivities,
        )
    possible = [*report.list_names, "score-history"] if report.list_names else []
    if lacking := [name for name in options.tables if name in (*LISTS, "score-history") and name not in possible]:
        raise InputError(f"--table {lacking[0]} needs a classifier's confidences, and this report has none.")
    if "sensitivity" in options.tables and not sensitivities:
        raise InputError("--table sensitivity needs a stored selection function. `gwcatdb sensitivity` stores one.")
    return report


def _selecting_run(table: CandidateTable, *, by_combined: bool) -> ScoreRun | None:
    if by_combined and table.combined_run:
        return table.combined_run
    return preferred_run(table.runs) if table.runs else None


def _shown(
    stored: Iterable[SelectionFunction], selection: Selection | None, options: ReportOptions
) -> list[SelectionFunction]:
    """For each set of releases, that of the report's own selection, or else the last. Others were only tried.

    One at the report's rate, but of other runs, in another order or for another live time, would be taken for its own.
    """
    own_rule, parts = ("fdr", options.fdr), selection.parts if selection and not options.livetime_days else ()
    own_runs = [part.run.id for part in parts if not part.hindrance]
    kept = (each for each in stored if each.rule != own_rule or [run.id for run in each.runs] == own_runs)
    ordered = sorted(kept, key=lambda found: found.rule == own_rule)
    return list({frozenset(run.id for run in found.runs): found for found in ordered}.values())


def _require_one_rule(tables: Sequence[CandidateTable]) -> None:
    """One caption could not describe lists to which `combined` adds in one release, and not in another."""
    stale = [table for table in tables if table.combining and not table.is_listed_by_combined]
    if stale and any(table.is_listed_by_combined for table in tables):
        found = listed(f"{table.revision} has {table.combining}" for table in stale)
        raise RefusedError(
            f"The lists would mix models that cannot be compared: {found}, which by earlier rules lists no candidate. "
            "To score every release alike:" + "".join(f"\n  {command('refresh', table.revision)}" for table in stale)
        )


def _other_runs(registry: Registry, revision: Revision, models: Sequence[str]) -> list[ScoreRun]:
    """The runs that give no confidence: that of the combined figures, if any, and those of other named models."""
    if is_unread(registry, revision) and not registry.runs_of(revision):
        return []
    named = named_combined(registry, models)
    combined = registry.shown_run(named, revision) if named else registry.combined_run(revision)
    others = (registry.shown_run(model, revision) for model in named_others(registry, models))
    return [*filter(None, [combined]), *others]


def choose_revisions(registry: Registry, releases: Sequence[str]) -> list[Revision]:
    """The revisions that these names mean, without any that another of them supersedes."""
    if not releases:
        raise InputError("Name at least one release to report on.")
    named = list(dict.fromkeys(registry.revision(reference) for reference in releases))
    kept = []
    for revision in named:
        successors = set(filter(registry.newest_revision, registry.successors(revision.release)))
        if here := sorted(successors & {each.release for each in named}):
            log.warning("%s is left out, because %s replaces it.", revision, listed(here))
            continue
        if successors:
            log.warning("%s has been replaced by %s.", revision.release, listed(sorted(successors)))
        kept.append(revision)
    return kept
