"""Where each page of the site is."""

from collections.abc import Mapping

from gwcatdb.domain.registry import Registry
from gwcatdb.output.slugs import slugs


class Links:
    """The address of each page, from the site's root. An event that has no page has None."""

    def __init__(self, registry: Registry, event_names: Mapping[int, str]) -> None:
        names = slugs(event_names.values())
        self._events = {event_id: f"events/{names[name]}.html" for event_id, name in event_names.items()}
        revisions = [*registry.revisions, *(version.training for version in registry.versions)]
        releases, models = slugs(each.release for each in revisions), slugs(registry.model_names)
        self._revisions = {each.id: f"{releases[each.release]}-r{each.number}.html" for each in revisions}
        self._versions = {each.id: f"models/{models[each.name]}-v{each.number}.html" for each in registry.versions}

    def event(self, event_id: int) -> str | None:
        return self._events.get(event_id)

    def revision(self, revision_id: int) -> str:
        return f"revisions/{self._revisions[revision_id]}"

    def drift(self, revision_id: int) -> str:
        """Of one of the report's own revisions."""
        return f"drift/{self._revisions[revision_id]}"

    def version(self, version_id: int) -> str:
        return self._versions[version_id]
