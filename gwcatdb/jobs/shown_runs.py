"""The score run that a model's name stands for, in a report and in the follow-up of what it lists."""

import logging

from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import command
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.registry import Registry

log = logging.getLogger(__name__)


def shown_run(registry: Registry, revision: Revision, model: str, *, is_named: bool = True) -> ScoreRun:
    """The current run of NAME, or the run of NAME@N. `is_named` is false for a model that the user did not choose."""
    name, number = split_reference(model)
    version = registry.version_for(model, revision)
    if not version.settings.gives_confidence:
        raise RefusedError(f"{version} is a KNN model, which gives no confidence to report. Give another --model.")
    run = registry.current_run(revision, name) if number is None else registry.run(revision, version)
    mend = command("score", revision, *(["--model", model] if is_named else []))
    if run is None or not run.version.settings.gives_confidence:
        raise RefusedError(f"{revision} has no scores from {model}. To score it:\n  {mend}")
    if run.version.id != version.id:
        log.warning("%s has not scored %s, so %s is shown. `%s` scores it.", version, revision, run.version, mend)
    return run
