"""What a user declares of FARs that promise less noise than there is: a factor on them, or the true live time.

Both hold for the data that they were declared for. Other data may be right as they stand, so ingest asks again.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gwcatdb.domain.content import EVERY_SEARCH, Content, Declared
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.frames import Delivery, is_carried, refuse_rows, with_far
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.units import NO_FAR_HZ, SECONDS_PER_DAY, lacks_far
from gwcatdb.ingest.previous_revision import Previous

#: A revision whose number of candidates is within this share of the last one's has the same live time.
_SAME_SIZE = 0.1


def with_far_factors(delivery: Delivery, declared: Declared, previous: Previous | None) -> tuple[Delivery, Declared]:
    """The delivery with its FARs raised, and the declarations with every factor that is now in force.

    A factor is always against the files' own FARs, so declaring it twice changes nothing.
    """
    triggers, stored = delivery.triggers, dict(previous.revision.far_factors if previous else ())
    if not stored and not declared.far_factors:
        return delivery, declared
    searches, given = sorted(triggers["pipeline"].unique()), dict(declared.far_factors)
    if EVERY_SEARCH in given:
        given = dict.fromkeys(searches, given.pop(EVERY_SEARCH)) | given
    if unknown := sorted(given.keys() - searches):
        raise InputError(f"--far-factor names {listed(unknown)}, but the searches here are {', '.join(searches)}.")
    if previous:
        _require_one_scale(triggers, given, previous)
    factors = {name: factor for name, factor in (stored | given).items() if name in searches and factor != 1}

    applied = triggers["pipeline"].map(stored).fillna(1).where(is_carried(triggers), 1)
    scale = triggers["pipeline"].map(factors).fillna(1) / applied
    scale = scale.mask(lacks_far(triggers["far_hz"], triggers["far_bound"]), 1)
    triggers = triggers.assign(far_hz=triggers["far_hz"] * scale)
    refuse_rows(
        triggers[(scale > 1) & (triggers["far_hz"] >= NO_FAR_HZ)],
        lambda row: f"--far-factor takes the FAR to {row['far_hz']:.3g} Hz, over one a second. Give a lower factor.",
    )
    # A cut that came with the files, or with the last revision, is on the scale that the FARs had then.
    far_cut_hz = (
        delivery.far_cut_hz if (scale == 1).all() or (factors == stored and is_carried(triggers).any()) else None
    )
    declared = replace(declared, far_factors=tuple(sorted(factors.items())))
    return replace(delivery, triggers=triggers, far_cut_hz=far_cut_hz), declared


def _require_one_scale(triggers: pd.DataFrame, given: Mapping[str, float], previous: Previous) -> None:
    last, stored = previous.revision, dict(previous.revision.far_factors)
    new, carried = with_far(triggers[~is_carried(triggers)]), set(triggers["pipeline"][is_carried(triggers)])
    if len(new) and (changed := [name for name in given if name in carried and given[name] != stored.get(name, 1)]):
        raise RefusedError(
            f"--far-factor would change the stored FARs of {listed(map(printed_pipeline, changed))} in {last}, and "
            "--add changes none: one factor holds for all of a search's triggers. Name only the searches that are "
            "new, or change the factor first with no file, or give the whole release on one scale without --add."
        )
    open_searches = [
        name
        for name, factor in stored.items()
        if name not in given and not _are_stored(new["far_hz"][new["pipeline"] == name] * factor, previous)
    ]
    if open_searches:
        again = far_factor_option({**given, **{name: stored[name] for name in open_searches}})
        undone = far_factor_option({**given, **dict.fromkeys(open_searches, 1)})
        raise RefusedError(
            f"In {last} the FARs of {listed(map(printed_pipeline, open_searches))} were declared too low, and these "
            f"files have other FARs. If they are as low, declare --far-factor {again}. If they are right as they "
            f"stand, give the whole release with --far-factor {undone}."
        )


def _are_stored(far_hz: pd.Series, previous: Previous) -> bool:
    """Whether the last revision has at least half of these FARs, but for their last bits."""
    new, old = (np.log(each.to_numpy()).round(9) for each in (far_hz, previous.triggers["far_hz"]))
    return bool(2 * np.isin(new, old).sum() >= len(new))


def far_factor_option(factors: Mapping[str, float]) -> str:
    """Factors as `--far-factor` takes them."""
    return ",".join(f"{name}={factor:.15g}" for name, factor in sorted(factors.items()))


def with_livetime(content: Content, last: Revision | None) -> Content:
    """The content with the live time that is now in force."""
    livetime_s = content.declared.livetime_s
    if livetime_s is None and last and last.livetime_s:
        livetime_s = last.livetime_s
        if abs(len(content.candidates) - last.n_candidates) > _SAME_SIZE * last.n_candidates:
            raise RefusedError(
                f"{last} has {last.n_candidates:,} candidates in a declared live time of "
                f"{livetime_s / SECONDS_PER_DAY:g} days, and these data have {len(content.candidates):,}. Declare "
                "theirs with --livetime-days, or take it back with --livetime-days none."
            )
    return replace(content, declared=replace(content.declared, livetime_s=livetime_s or None))
