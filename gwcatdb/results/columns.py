"""Which score runs a report shows: a column for each model, with a run for each revision."""

from collections.abc import Sequence
from dataclasses import dataclass

from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.methods import CLASSIFIERS, DEFAULT_RECIPE
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import default_models
from gwcatdb.results.options import ReportOptions


@dataclass(frozen=True)
class Column:
    """`model` is as the user gave it, NAME or NAME@N. `runs` follows the order of the report's revisions."""

    model: str
    runs: tuple[ScoreRun, ...]

    @property
    def versions(self) -> list[ModelVersion]:
        return list({run.version.id: run.version for run in self.runs}.values())

    @property
    def heading(self) -> str:
        """The classifier's usual name where the model is called after it, else the model's own name."""
        classifier = self.runs[0].version.settings.classifier
        stem, dash, rest = self.model.partition("-")
        return CLASSIFIERS[classifier].printed + dash + rest if stem == classifier else self.model


def choose_columns(registry: Registry, revisions: Sequence[Revision], options: ReportOptions) -> list[Column]:
    """Refuse, with the command that mends it, a revision without scores or a column that would mix models."""
    columns = [
        Column(model, tuple(_run(registry, revision, model, options) for revision in revisions))
        for model in dict.fromkeys(options.models or default_models(options.recipe))
    ]
    mixed = [column for column in columns if len({_making(version) for version in column.versions}) > 1]
    if mixed:
        raise RefusedError(_mixed_message(registry, mixed))
    return columns


def _run(registry: Registry, revision: Revision, model: str, options: ReportOptions) -> ScoreRun:
    recipe = [] if options.recipe == DEFAULT_RECIPE else ["--recipe", options.recipe]
    if not options.models and not registry.highest_fitting(model, revision.coverage):
        others = sorted(run.version.name for run in registry.runs_of(revision) if run.version.settings.gives_confidence)
        raise RefusedError(
            f"{revision} has no scores from {model}. To train and score the default models:\n"
            f"  {revision.curate_command(*recipe)}"
            + (f"\nOr choose from {listed(others)} with --model." if others else "")
        )
    version = registry.shown_version(model, revision)
    version.require_confidence()
    if not options.models and not registry.run(revision, version):
        raise RefusedError(f"{revision} has no scores from {model}. To score it:\n  {command('score', revision)}")
    return registry.shown_run(model, revision)


def _making(version: ModelVersion) -> tuple[str, str, int]:
    return version.settings.classifier, version.settings.recipe, version.training.id


def _mixed_message(registry: Registry, columns: Sequence[Column]) -> str:
    stale: dict[Revision, list[ModelVersion]] = {}
    for column in columns:
        newest = max(column.versions, key=lambda version: version.number)
        for run in column.runs:
            if _making(run.version) != _making(newest):
                stale.setdefault(run.revision, []).append(newest)
    found = "; ".join(
        f"{run.revision} has {run.version} ({run.version.settings.classifier}, {run.version.settings.recipe} "
        f"recipe, trained on {run.version.training})"
        for run in columns[0].runs
    )
    commands = [line for revision, models in stale.items() for line in _mending_commands(registry, revision, models)]
    return (
        f"The scores of {listed(column.model for column in columns)} would mix models that cannot be compared: "
        f"{found}. To score every release alike:" + "".join(f"\n  {line}" for line in commands)
    )


def _mending_commands(registry: Registry, revision: Revision, models: Sequence[ModelVersion]) -> list[str]:
    """Commands that give the revision the likes of these models."""
    mock, options = models[0].training, models[0].settings.options()
    defaults = default_models(models[0].settings.recipe)
    is_default_set = {model.name: model.settings.classifier for model in models} == defaults and all(
        (model.training.id, model.settings.options()) == (mock.id, options) for model in models
    )
    if is_default_set:
        on = mock.release if registry.newest_revision(mock.release) == mock else mock
        return [revision.curate_command("--on", on, *options)]
    return [
        line
        for model in models
        for line in (model.train_command(revision), command("score", revision, "--model", model.name))
    ]
