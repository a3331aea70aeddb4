"""From what a user names to two revisions, and the model versions to compare them under."""

import logging
from dataclasses import dataclass

from gwcatdb.domain.errors import InputError, RefusedError, unknown_name
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DiffRequest:
    """`a` and `b` are two releases or two models, each NAME or NAME@N. Two models are compared on `release`."""

    a: str
    b: str
    model: str | None = None
    against: str | None = None
    release: str | None = None


@dataclass(frozen=True)
class Side:
    """The two sides of a diff list their versions in step."""

    revision: Revision
    versions: tuple[ModelVersion, ...]

    def __str__(self) -> str:
        def marked(each: Revision | ModelVersion) -> str:
            return f"{each} (retracted)" if each.is_retracted else str(each)

        return marked(self.revision) + (f" under {listed(map(marked, self.versions))}" if self.versions else "")


def choose_sides(registry: Registry, request: DiffRequest) -> tuple[Side, Side]:
    if request.against and not request.model:
        raise InputError("--against names the model for B. Give the one for A with --model.")
    old, new = (registry.revision(reference, allow_retracted=True) for reference in (request.a, request.b))
    if old.release != new.release and (old.is_mock or new.is_mock):
        mock = old if old.is_mock else new
        raise RefusedError(
            f"{old} and {new} share no event: {mock.release} is a mock, with a timeline of its own. "
            "Compare two real releases, or two revisions of one mock."
        )
    if request.model:
        models = request.model, request.against or request.model
        pairs = [(_version(registry, models[0], old), _version(registry, models[1], new))]
    else:
        pairs = _usual_pairs(registry, old, new)
    return Side(old, tuple(pair[0] for pair in pairs)), Side(new, tuple(pair[1] for pair in pairs))


def between_releases(registry: Registry, request: DiffRequest) -> DiffRequest:
    """Restate `diff M1 M2` as `diff R R --model M1 --against M2`. A name that could be either is a release."""
    names = request.a, request.b
    if all(map(registry.is_release, names)) and not (request.release and all(map(registry.is_model, names))):
        if request.release:
            raise InputError("--release is for a diff of two models, and A and B are releases. Leave it out.")
        return request
    for name in names:
        if not registry.is_release(name) and not registry.is_model(name):
            known = [*registry.release_names, *registry.model_names]
            remedy = "`gwcatdb releases` and `gwcatdb models` list them."
            raise unknown_name("release or model", split_reference(name)[0], known, remedy)
    if not all(map(registry.is_model, names)):
        raise InputError(f"Of {listed(names)}, one is a release and one a model. Give two of a kind.")
    if request.model or request.against:
        raise InputError(f"{listed(names)} are models already. Leave out --model and --against.")
    release = request.release or _only_release(registry, names)
    return DiffRequest(release, release, *names)


def _only_release(registry: Registry, models: tuple[str, str]) -> str:
    first, second = (registry.versions_named(model, allow_retracted=True) for model in models)
    newest = (registry.newest_revision(name) for name in registry.release_names)
    real = [revision for revision in newest if revision and not revision.is_labelled]
    scored = [each for each in real if any(registry.run(each, version) for version in (*first, *second))]
    if len(choices := scored or real) != 1:
        names = " or ".join(revision.release for revision in choices) or "NAME"
        raise InputError(f"Say which release to compare {listed(models)} on: --release {names}.")
    return choices[0].release


def _version(registry: Registry, model: str, revision: Revision) -> ModelVersion:
    version = registry.shown_version(model, revision, allow_retracted=True)
    if not version.settings.gives_confidence:
        raise RefusedError(f"{version} is a KNN model, which gives no confidence to compare. Give another model.")
    return version


def _usual_pairs(registry: Registry, old: Revision, new: Revision) -> list[tuple[ModelVersion, ModelVersion]]:
    """Under each model that has scored either side."""
    pairs = []
    for model in registry.model_names:
        runs = [run for revision in (old, new) if (run := registry.current_run(revision, model))]
        if any(run.version.settings.gives_confidence for run in runs):
            try:
                pairs.append((_version(registry, model, old), _version(registry, model, new)))
            except RefusedError as error:
                log.warning("Left out: %s", error)
    if not pairs:
        log.warning("No model gives both sides a confidence, so only the triggers are compared.")
    return pairs
