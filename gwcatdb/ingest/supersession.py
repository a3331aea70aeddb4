"""Recording that one release replaces another."""

from collections.abc import Sequence

from gwcatdb.domain.errors import RefusedError, unknown_name
from gwcatdb.domain.registry import Registry


def new_supersessions(registry: Registry, release: str, superseded: Sequence[str], *, is_mock: bool) -> dict[str, int]:
    """The ids, by name, of the releases that `release` is to replace and is not yet recorded as replacing."""
    recorded = {each.superseded for each in registry.supersessions if each.release == release}
    new = {}
    for name in superseded:
        if name == release:
            raise RefusedError(f"{name} cannot supersede itself. Its new revision replaces the earlier ones anyway.")
        revisions = registry.revisions_of(name)
        if not revisions:
            remedy = "--supersedes takes the name of a stored release, without @N. Ingest that one first."
            raise unknown_name("release", name, registry.release_names, remedy)
        if revisions[0].campaign:
            raise RefusedError(f"{name} is a campaign of injections, which no release can supersede.")
        if revisions[0].is_mock != is_mock:
            mock, real = (release, name) if is_mock else (name, release)
            raise RefusedError(f"{mock} is a mock and {real} is real, so neither can supersede the other.")
        if name in registry.successors(release):
            raise RefusedError(
                f"{name} already supersedes {release}, so {release} cannot supersede it. If that was a slip, "
                "`gwcatdb retract NAME --supersedes OTHER` takes it back."
            )
        if name not in recorded:
            new[name] = revisions[0].release_id
    return new
