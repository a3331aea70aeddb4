"""Where each page of the site is."""

from collections.abc import Mapping, Sequence

from gwcatdb.domain.registry import Registry
from gwcatdb.output.slugs import slug, slugs


class Links:
    """The address of each page, from the site's root. An event that has no page has None.

    `event_names` and `earlier_names` are by event id.
    """

    def __init__(
        self, registry: Registry, event_names: Mapping[int, str], earlier_names: Mapping[int, Sequence[str]]
    ) -> None:
        names = slugs(event_names.values())
        self._events = {event_id: f"events/{names[name]}.html" for event_id, name in event_names.items()}
        self._earlier: dict[int, list[str]] = {}
        # Some file systems ignore letter case, and an event's own page comes first.
        taken = {path.casefold() for path in self._events.values()}
        for event_id, own in earlier_names.items():
            for path in (f"events/{slug(name)}.html" for name in own):
                if path.casefold() not in taken:
                    taken.add(path.casefold())
                    self._earlier.setdefault(event_id, []).append(path)
        revisions = [*registry.revisions, *(version.training for version in registry.versions)]
        releases, models = slugs(each.release for each in revisions), slugs(registry.model_names)
        self._revisions = {each.id: f"{releases[each.release]}-r{each.number}.html" for each in revisions}
        self._versions = {each.id: f"models/{models[each.name]}-v{each.number}.html" for each in registry.versions}

    def event(self, event_id: int) -> str | None:
        return self._events.get(event_id)

    def earlier(self, event_id: int) -> Sequence[str]:
        """The addresses that it may have had under other names."""
        return self._earlier.get(event_id, ())

    def revision(self, revision_id: int) -> str:
        return f"revisions/{self._revisions[revision_id]}"

    def drift(self, revision_id: int) -> str:
        """Of one of the report's own revisions."""
        return f"drift/{self._revisions[revision_id]}"

    def version(self, version_id: int) -> str:
        return self._versions[version_id]
