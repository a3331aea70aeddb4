"""What a user can ask of a report."""

from dataclasses import dataclass

from gwcatdb.domain.settings import DEFAULT_RECIPE


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """Without `models`, a report shows the default models of `recipe`. Every field is plain JSON."""

    models: tuple[str, ...] = ()
    recipe: str = DEFAULT_RECIPE
    as_of: str | int | None = None
