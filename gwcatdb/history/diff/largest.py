"""The changes that a screen has room for: one row for each event, those that matter most first."""

from collections.abc import Iterable, Sequence

from gwcatdb.domain.columns import Column
from gwcatdb.domain.rows import Record


def largest_changes(records: Iterable[Record], own_figures: Sequence[Column]) -> list[Record]:
    """Moves into or out of the catalogue, then the other flips, then the largest changes of a score.

    An event that came or went counts for as much as its p_astro, so that weak ones do not crowd out the rest.
    """
    changes = ["confidence_change", "combined_p_astro_change", *(f"{each.name}_change" for each in own_figures)]

    def weight(row: Record) -> tuple[float, ...]:
        sizes = changes if row["difference"] == "changed" else ["best_p_astro_before", "best_p_astro_after"]
        size = max(abs(row.get(name) or 0) for name in sizes)
        has_moved = row["in_catalogue_before"] != row["in_catalogue_after"]
        # Only the row without a model tells of a review or a new name.
        is_decision = row["is_flipped"] and row["model_after"] is None
        combined_p_astro = row["combined_p_astro_before"] or row["combined_p_astro_after"] or 0
        return has_moved, row["is_flipped"], is_decision, size, combined_p_astro

    by_event: dict[tuple[str | None, str, float], Record] = {}
    for row in sorted(records, key=weight, reverse=True):
        by_event.setdefault((row.get("release_after"), row["event"], row["gps_time"]), row)
    return list(by_event.values())
