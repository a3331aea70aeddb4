"""Reading "gstlal.far_per_year=0.02", and applying it to one candidate's triggers."""

import math
from collections.abc import Iterable, Mapping

import pandas as pd

from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.errors import InputError, RefusedError, unknown_name
from gwcatdb.domain.frames import RowError, trigger_frame
from gwcatdb.domain.pipelines import printed_pipeline, stored_pipeline
from gwcatdb.domain.quantities import QUANTITIES, bound_column
from gwcatdb.domain.records import Revision
from gwcatdb.domain.units import SECONDS_PER_YEAR

#: As "PIPELINE.QUANTITY=VALUE", or with the values under "PIPELINE.QUANTITY".
Alterations = str | Iterable[str] | Mapping[str, float]

_TO_FAR_HZ = {
    "far_hz": lambda value: value,
    "far_per_year": lambda value: value / SECONDS_PER_YEAR,
    "ifar_years": lambda value: 1 / (value * SECONDS_PER_YEAR),
}
_EXAMPLE = "such as --set gstlal.far_per_year=0.02"


def parse_alterations(alterations: Alterations) -> dict[Pair, float]:
    """The new values, with each FAR in Hz."""
    if isinstance(alterations, Mapping):
        alterations = [f"{key}={value}" for key, value in alterations.items()]
    values: dict[Pair, float] = {}
    for text in [alterations] if isinstance(alterations, str) else alterations:
        pair, value = _parse(text)
        if values.setdefault(pair, value) != value:
            raise InputError(f"--set {text} contradicts an earlier --set. Give each quantity once.")
    return values


def _parse(text: str) -> tuple[Pair, float]:
    key, _, number = text.partition("=")
    pipeline, _, quantity = key.strip().lower().rpartition(".")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not pipeline or not math.isfinite(value):
        raise InputError(f"--set takes PIPELINE.QUANTITY=NUMBER, {_EXAMPLE}, and '{text}' is not of that form.")
    if quantity in ("far", "ifar"):
        raise InputError(f"'{text}' states no unit. Give far_hz, far_per_year or ifar_years, {_EXAMPLE}.")
    if quantity not in (*QUANTITIES, *_TO_FAR_HZ):
        remedy = "The usual ones are far_hz, far_per_year, ifar_years, snr, p_astro and chirp_mass."
        raise unknown_name("quantity", quantity, [*QUANTITIES, *_TO_FAR_HZ], remedy)
    if value <= 0 and (quantity in _TO_FAR_HZ or "mass" in quantity):
        raise InputError(f"--set {text}: {quantity} must be above zero.")
    if quantity in _TO_FAR_HZ:
        quantity, value = "far_hz", _TO_FAR_HZ[quantity](value)
    _require_in_range(text, quantity, value)
    return Pair(stored_pipeline(pipeline), quantity), value


def _require_in_range(text: str, quantity: str, value: float) -> None:
    """A value must be one that ingest would take."""
    trigger = {"name": "any", "pipeline": "any", "far_hz": 1.0, "snr": 1.0, quantity: value}
    try:
        trigger_frame(pd.DataFrame([trigger]), "")
    except RowError as error:
        raise InputError(f"--set {text}: {error.cause}") from None


def altered(
    loudest: pd.DataFrame, revision: Revision, values: Mapping[Pair, float], without: Iterable[str]
) -> pd.DataFrame:
    """One candidate's loudest triggers, with these values and without these pipelines. A value is never a bound."""
    triggers = {trigger["pipeline"]: trigger for trigger in loudest.to_dict("records")}
    for pipeline in set(map(stored_pipeline, without)):
        if any(pair.pipeline == pipeline for pair in values):
            raise InputError(f"{printed_pipeline(pipeline)} is given to both --set and --without. Choose one.")
        if triggers.pop(pipeline, None) is None:
            found = ", ".join(sorted(loudest["pipeline"]))
            raise InputError(f"There is no {pipeline} trigger to leave out. In {revision} the event has {found}.")
    for (pipeline, quantity), value in values.items():
        if pipeline not in revision.coverage.pipelines:
            raise RefusedError(
                f"{revision} does not cover {printed_pipeline(pipeline)}, so no model of it can read that trigger. "
                f"It covers {', '.join(revision.coverage.pipelines)}; --release names another."
            )
        trigger = triggers.setdefault(pipeline, {"candidate_id": loudest["candidate_id"].iloc[0], "pipeline": pipeline})
        trigger[quantity] = value
        if bound := bound_column(quantity):
            trigger[bound] = None
    dtypes = loudest.dtypes.drop(["id", "is_loudest"])
    return pd.DataFrame(list(triggers.values()), columns=dtypes.index).astype(dtypes)
