"""What the searches say of every candidate of a revision, scored or not, as frames by candidate id."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.db.segments import load_observing
from gwcatdb.domain.best import by_far, by_p_astro, lowest_far, source_classes, template_mass
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, SOURCE_CLASSES, TEMPLATE_PARAMETERS
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record, Rows, grouped
from gwcatdb.domain.units import SECONDS_PER_YEAR, lacks_far

#: Each figure that may be a bound, with the column that says so.
BOUNDS = {"far_per_year": "far_bound", "p_astro": "p_astro_bound"}
#: What is shown of each search's loudest trigger, in order.
SEARCH_FIGURES = (
    "far_per_year", "far_bound", "snr", "p_astro", "p_astro_bound", "chirp_mass", "total_mass", "triggered",
    *SOURCE_CLASSES, "dq_status", *TEMPLATE_PARAMETERS, *DETECTOR_QUANTITIES,
)  # fmt: skip
_SUMMED_UP = ("far_bound", "snr", "p_astro", "p_astro_bound", "chirp_mass", "total_mass", *SOURCE_CLASSES)


def load_candidate_facts(connection: sa.Connection, registry: Registry, revision: Revision) -> pd.DataFrame:
    """What `load_named_candidates` gives, with each candidate's `observing`."""
    return load_named_candidates(connection, registry, revision).join(load_observing(connection, registry, revision))


def load_search_figures(
    connection: sa.Connection, revision: Revision, figures: Sequence[str] = _SUMMED_UP
) -> pd.DataFrame:
    """A row for each search's loudest trigger in each candidate."""
    stored = ["pipeline", "far_hz", "far_bound", *(name for name in figures if name != "far_per_year")]
    loudest = load_triggers(connection, revision, stored, loudest_only=True)
    has_none = lacks_far(loudest["far_hz"], loudest["far_bound"])
    return loudest.assign(far_per_year=loudest["far_hz"].mask(has_none) * SECONDS_PER_YEAR)


def over_all_searches(loudest: pd.DataFrame) -> pd.DataFrame:
    """The columns that the view `catalogue` takes from the triggers, and the SNR of the one with the lowest FAR."""
    needed = loudest[["candidate_id", "pipeline", "far_hz", *_SUMMED_UP]]
    triggers = grouped(Rows.from_frame(needed).records(), "candidate_id")
    return pd.DataFrame(map(_summed_up, triggers.values()), index=list(triggers))


def _summed_up(triggers: Sequence[Record]) -> Record:
    lowest, highest = by_far(triggers)[0], next(iter(by_p_astro(triggers)), {})
    far_per_year, far_bound = lowest_far(triggers)
    return {
        "pipelines": ",".join(sorted(each["pipeline"] for each in triggers)),
        "snr": lowest["snr"],
        "chirp_mass": template_mass(triggers, "chirp_mass"),
        "total_mass": template_mass(triggers, "total_mass"),
        **source_classes(triggers),
        "best_far_per_year": far_per_year,
        "best_far_bound": far_bound,
        "best_p_astro": highest.get("p_astro"),
        "best_p_astro_bound": highest.get("p_astro_bound"),
    }


def by_search(loudest: pd.DataFrame) -> dict[tuple[str, str], pd.Series]:
    """Each search's figures as columns, by figure and pipeline. One that a search never gives is left out."""
    columns: dict[tuple[str, str], pd.Series] = {}
    loudest = loudest.assign(far_bound=loudest["far_bound"].where(loudest["far_per_year"].notna()))
    for pipeline, triggers in loudest.set_index("candidate_id").groupby("pipeline"):
        given = {name for name in SEARCH_FIGURES if triggers[name].notna().any()}
        given |= {bound for name, bound in BOUNDS.items() if name in given}
        columns |= {(name, str(pipeline)): triggers[name] for name in SEARCH_FIGURES if name in given}
    return columns
