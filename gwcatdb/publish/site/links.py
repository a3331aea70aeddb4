"""Where each page of the site is."""

from gwcatdb.output.slugs import slugs
from gwcatdb.publish.site.content import Site


class Links:
    """The address of each page, from the site's root. An event that has no page has None."""

    def __init__(self, site: Site) -> None:
        registry = site.report.registry
        rows = [*(entry.row for entry in site.entries), *(drop.was.row for drop in site.gone.values())]
        names = slugs(row.event for row in rows)
        self._events = {row.event_id: f"events/{names[row.event]}.html" for row in rows}
        revisions = [*registry.revisions, *(version.training for version in registry.versions)]
        releases, models = slugs(each.release for each in revisions), slugs(registry.model_names)
        self._revisions = {each.id: f"revisions/{releases[each.release]}-r{each.number}.html" for each in revisions}
        self._versions = {each.id: f"models/{models[each.name]}-v{each.number}.html" for each in registry.versions}

    def event(self, event_id: int) -> str | None:
        return self._events.get(event_id)

    def revision(self, revision_id: int) -> str:
        return self._revisions[revision_id]

    def drift(self, revision_id: int) -> str:
        """Of one of the report's own revisions."""
        return self._revisions[revision_id].replace("revisions/", "drift/", 1)

    def version(self, version_id: int) -> str:
        return self._versions[version_id]
