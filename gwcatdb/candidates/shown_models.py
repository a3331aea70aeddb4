"""Which score runs a report shows: a column for each model, with a run for each revision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.methods import DEFAULT_RECIPE, RECIPES
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import default_models, todays_rules
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD
from gwcatdb.domain.verdicts import has_list_rule
from gwcatdb.models.loading import load_loudest
from gwcatdb.models.scoring import note_misread_bounds


@dataclass(frozen=True)
class ShownModel:
    """One model's column in a report, with its score run for each revision.

    `model` is as the user gave it, NAME or NAME@N. `runs` follows the order of the report's revisions, and has none
    for another group's list. `has_twin` says that another column shows another version of the same model.
    """

    model: str
    runs: tuple[ScoreRun, ...]
    has_twin: bool = False

    @property
    def newest(self) -> ModelVersion:
        return max((run.version for run in self.runs), key=lambda version: version.number)

    def run_of(self, revision: Revision) -> ScoreRun | None:
        return next((run for run in self.runs if run.revision == revision), None)

    @property
    def printed_name(self) -> str:
        """The classifier's usual name where the model is called after it, else the model's own name."""
        settings, name = self.newest.settings, self.newest.name
        stem, dash, rest = name.partition("-")
        return settings.printed_kind + dash + rest if stem == settings.classifier else name

    @property
    def heading(self) -> str:
        number = split_reference(self.model)[1]
        return f"{self.printed_name}@{number}" if self.has_twin and number else self.printed_name


def choose_columns(
    connection: sa.Connection,
    registry: Registry,
    revisions: Sequence[Revision],
    models: Sequence[str] = (),
    recipe: str = DEFAULT_RECIPE,
    threshold: float = CONFIDENCE_THRESHOLD,
) -> list[ShownModel]:
    """A column of confidences for each of these models or, if none is named, for the recipe's default ones.

    It refuses, with the command that mends it, a revision that they could score and have not, or a column that would
    mix models.
    """
    classifiers = [model for model in models if not _gives_other_figures(registry, model)]
    read = [revision for revision in revisions if not is_unread(registry, revision, classifiers)]
    if not classifiers and (models or (not read and any(map(registry.combined_run, revisions)))):
        return []
    # With nothing to report but unscored lists, the refusal for the first says how to score it.
    revisions = read or revisions
    columns = [
        ShownModel(
            model, tuple(_run(registry, revision, model, recipe, is_named=bool(models)) for revision in revisions)
        )
        for model in dict.fromkeys(classifiers or default_models(recipe))
    ]
    names = [column.newest.name for column in columns]
    columns = [replace(column, has_twin=names.count(column.newest.name) > 1) for column in columns]
    if stale := {column.model: runs for column in columns if (runs := _stale_runs(connection, column))}:
        raise RefusedError(_mixed_message(registry, [column for column in columns if column.model in stale], stale))
    _require_telling_threshold([run.version for column in columns for run in column.runs], threshold)
    return columns


def _require_telling_threshold(versions: Sequence[ModelVersion], threshold: float) -> None:
    """Every candidate reaches a threshold at or below the lowest confidence, so it would tell none apart."""
    highest = max(versions, key=lambda version: version.floors[-1])
    if threshold <= highest.floors[-1] and threshold != CONFIDENCE_THRESHOLD:
        where = "in one span " if highest.floors[-1] > highest.floors[0] else ""
        raise InputError(
            f"--threshold is {threshold}, but {where}{highest} gives no confidence below {highest.floors[-1]:.3f}, "
            "the share of signals that its FAR cut loses. Every candidate with a low p_astro would be up-ranked. "
            "Give a higher threshold."
        )


def named_combined(registry: Registry, models: Sequence[str]) -> str | None:
    """The one of these models that gives the combined figures, if any."""
    named = [model for model in dict.fromkeys(models) if "combined_p_astro" in _outputs(registry, model)]
    if len(named) > 1:
        raise InputError(f"A report has one combined FAR and p_astro, and {listed(named)} each give them. Name one.")
    return named[0] if named else None


def named_others(registry: Registry, models: Sequence[str]) -> list[str]:
    """Those of these models that give neither a confidence nor the combined figures, but something of their own."""
    combined = named_combined(registry, models)
    return [model for model in dict.fromkeys(models) if _gives_other_figures(registry, model) and model != combined]


def is_unread(registry: Registry, revision: Revision, classifiers: Sequence[str] = ()) -> bool:
    """Whether it has no search that these classifiers, or the default ones, read: it is then another group's list."""
    named = (version for model in classifiers for version in registry.versions_named(model))
    read = {*DEFAULT_PIPELINES, *(pipeline for version in named for pipeline in version.pipelines)}
    return read.isdisjoint(revision.coverage.pipelines)


def _outputs(registry: Registry, model: str) -> list[str]:
    return [column.name for version in registry.versions_named(model)[:1] for column in version.outputs]


def _gives_other_figures(registry: Registry, model: str) -> bool:
    """Whether it gives something in place of a confidence."""
    outputs = _outputs(registry, model)
    return bool(outputs) and "confidence" not in outputs


def _run(registry: Registry, revision: Revision, model: str, recipe: str, *, is_named: bool) -> ScoreRun:
    options = [] if recipe == DEFAULT_RECIPE else ["--recipe", recipe]
    if not is_named and not registry.highest_fitting(model, revision.coverage, revision.release):
        others = sorted(run.version.name for run in registry.runs_of(revision) if run.version.gives("confidence"))
        raise RefusedError(
            f"{revision} has no scores from {model}. To train and score the default models:\n"
            f"  {revision.curate_command(*options)}"
            + (f"\nOr choose from {listed(others)} with --model, or as the models of `compare`." if others else "")
        )
    version = registry.shown_version(model, revision)
    version.require_confidence()
    if not is_named and not registry.run(revision, version):
        raise RefusedError(f"{revision} has no scores from {model}. To score it:\n  {command('score', revision)}")
    return registry.shown_run(model, revision)


def _stale_runs(connection: sa.Connection, column: ShownModel) -> list[ScoreRun]:
    """The column's runs that cannot stand beside its highest version's.

    Other rules count only where they change a score, or what a list means.
    """

    def making(version: ModelVersion) -> tuple[object, ...]:
        settings = version.settings
        return (
            settings.classifier,
            settings.recipe,
            settings.derived_features,
            # Each run has its own campaign, and the scale of confidence is the same for all.
            (settings.campaign.population, version.training.is_simulated) if settings.campaign else version.training.id,
            has_list_rule(version),
        )

    return [
        run
        for run in column.runs
        if making(run.version) != making(column.newest)
        or (
            run.version.settings.rules != column.newest.settings.rules
            and note_misread_bounds(run.version, load_loudest(connection, run.revision))
        )
    ]


def _mixed_message(registry: Registry, columns: Sequence[ShownModel], stale_runs: dict[str, list[ScoreRun]]) -> str:
    stale: dict[Revision, list[ModelVersion]] = {}
    for column in columns:
        for run in stale_runs[column.model]:
            stale.setdefault(run.revision, []).append(column.newest)
    found = "; ".join(
        f"{run.revision} has {run.version} ({settings.classifier}, {settings.recipe} recipe, trained on "
        f"{run.version.training}"
        f"{'' if settings.rules == todays_rules(settings.classifier, settings.recipe) else ', by earlier rules'})"
        for run, settings in ((run, run.version.settings) for run in columns[0].runs)
    )
    commands = [line for revision, models in stale.items() for line in _mending_commands(registry, revision, models)]
    if any(column.newest.settings.campaign for column in columns):
        # One release's campaign may not cover another.
        commands = [run.revision.curate_command() for run in columns[0].runs]
        commands.append("Or give each of those --on, with a campaign of the release's own runs.")
    return (
        f"The scores of {listed(column.model for column in columns)} would mix models that cannot be compared: "
        f"{found}. To score every release alike:" + "".join(f"\n  {line}" for line in commands)
    )


def _mending_commands(registry: Registry, revision: Revision, models: Sequence[ModelVersion]) -> list[str]:
    """Commands that give the revision the likes of these models."""
    mock, options = models[0].training, models[0].settings.options()
    recipe = models[0].settings.recipe
    defaults = default_models(recipe) if recipe in RECIPES else {}
    is_default_set = {model.name: model.settings.classifier for model in models} == defaults and all(
        (model.training.id, model.settings.options()) == (mock.id, options) for model in models
    )
    if is_default_set:
        on = mock.release if registry.newest_revision(mock.release) == mock else mock
        return [revision.curate_command("--on", on, *options)]
    return [
        line for model in models for line in (model.train_command(revision), model.score_command(revision, model.name))
    ]
