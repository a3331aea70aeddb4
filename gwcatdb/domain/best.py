"""A candidate's highest p_astro and lowest FAR, where figures may be bounds or missing.

Each function takes one candidate's loudest triggers as records, with None for a missing value.
"""

import math
from collections.abc import Container, Iterable, Sequence
from typing import Any

from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES
from gwcatdb.domain.quantities import SOURCE_CLASSES
from gwcatdb.domain.rows import Record
from gwcatdb.domain.units import SECONDS_PER_YEAR, lacks_far

#: Which way a bound leans from its own figure.
SIDES = {"<": -1, None: 0, ">": 1}


def by_p_astro(triggers: Iterable[Record]) -> list[Record]:
    """The triggers that have a p_astro, from the highest down: >0.9, then 0.9, then <0.9.

    A tie goes to the lowest FAR.
    """
    return sorted(
        (each for each in triggers if each["p_astro"] is not None),
        key=lambda each: (-each["p_astro"], -SIDES[each["p_astro_bound"]], each["far_hz"], each["pipeline"]),
    )


def by_far(triggers: Iterable[Record]) -> list[Record]:
    """The triggers from the lowest FAR up: <1, then 1, then >1. Those without one come last."""

    def rank(trigger: Record) -> tuple[bool, float, int, str]:
        far_hz, bound = trigger["far_hz"], trigger["far_bound"]
        return lacks_far(far_hz, bound), far_hz, SIDES[bound], trigger["pipeline"]

    return sorted(triggers, key=rank)


def bounds(triggers: Sequence[Record]) -> Record:
    """The "<", ">" or None of the highest p_astro and of the lowest FAR."""
    highest = by_p_astro(triggers)
    return {
        "p_astro_bound": highest[0]["p_astro_bound"] if highest else None,
        "far_bound": by_far(triggers)[0]["far_bound"],
    }


def template_values(ranked: Iterable[Record]) -> Record:
    """The `TEMPLATE_COLUMNS` and the source classes, from triggers that are in the order of `by_far`.

    Each comes from the template with the lowest FAR that gives it. The classes come from one, so they belong together.
    """
    found = dict.fromkeys([*TEMPLATE_COLUMNS, *SOURCE_CLASSES])
    for trigger in reversed([each for each in ranked if each["pipeline"] not in UNMODELLED_PIPELINES]):
        for name in TEMPLATE_COLUMNS:
            if trigger[name] is not None:
                found[name] = trigger[name]
        classes = {name: trigger[name] for name in SOURCE_CLASSES}
        if set(classes.values()) != {None}:
            found |= classes
    return found


def best_p_astro(triggers: Iterable[Record]) -> Record:
    highest = next(iter(by_p_astro(triggers)), {})
    return {"best_p_astro": highest.get("p_astro"), "best_p_astro_bound": highest.get("p_astro_bound")}


def over_all_searches(triggers: Sequence[Record]) -> Record:
    """The `COLUMNS` that a candidate takes from its triggers."""
    ranked = by_far(triggers)
    lowest = ranked[0]
    has_far = not lacks_far(lowest["far_hz"], lowest["far_bound"])
    return {
        "pipelines": ",".join(sorted(trigger["pipeline"] for trigger in triggers)),
        "snr": lowest["snr"],
        **template_values(ranked),
        "best_far_per_year": lowest["far_hz"] * SECONDS_PER_YEAR if has_far else None,
        "best_far_bound": lowest["far_bound"] if has_far else None,
        **best_p_astro(triggers),
    }


def reaches(trigger: Any, threshold: float, column: str = "p_astro") -> Any:
    """Whether a p_astro is surely at the threshold or above, for one record or for each row of a frame."""
    if trigger[column] is None:
        return False
    return (trigger[column] >= threshold) & (trigger[f"{column}_bound"] != "<")


def max_p_astro(triggers: Sequence[Record], giving: Container[str], threshold: float) -> float | None:
    """The highest p_astro, or None where a bound or a gap leaves open which side of the threshold it is on.

    `giving` are the pipelines that give a p_astro anywhere in the revision. Another's silence is no gap, since a
    catalogue's own maximum does without it too. An upper bound counts as the float just below it.
    """
    if not (ranked := by_p_astro(triggers)):
        return None
    highest = math.nextafter(ranked[0]["p_astro"], 0) if ranked[0]["p_astro_bound"] == "<" else ranked[0]["p_astro"]
    is_unlimited = any(
        each["p_astro_bound"] == ">" or (each["p_astro"] is None and each["pipeline"] in giving) for each in triggers
    )
    is_open = (is_unlimited or highest >= threshold) and not any(reaches(each, threshold) for each in ranked)
    return None if is_open else highest
