"""What has replaced a revision or a model version, of all that may be published."""

from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry


def replacing_revisions(registry: Registry, revision: Revision) -> list[Revision]:
    """The newest of its own release, if that is another, and of each release that supersedes it."""
    newest = map(registry.newest_revision, [revision.release, *sorted(registry.successors(revision.release))])
    return [each for each in newest if each and each.id != revision.id]


def replacing_runs(registry: Registry, version: ModelVersion) -> list[ScoreRun]:
    """Where it scored a release, the current runs of a higher version or, if it is retracted, of any other.

    A higher version that serves another release, which has other searches, replaces nothing.
    """
    releases = {run.revision.release for run in registry.runs if run.version.id == version.id}
    releases = releases.union(*map(registry.successors, releases))
    return [
        run
        for release in sorted(releases)
        for run in registry.current_runs(release)
        if run.version.name == version.name and (version.is_retracted or run.version.number > version.number)
    ]
