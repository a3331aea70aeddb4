"""What a trigger measures. Masses are in solar masses, in the detector frame, unless named `_source`."""

from typing import Any

DETECTORS = ("h1", "l1", "v1")
TEMPLATE_PARAMETERS = ("mass1", "mass2", "spin1z", "spin2z")

NETWORK_QUANTITIES = ("far_hz", "snr", "p_astro", "chirp_mass", "total_mass", *TEMPLATE_PARAMETERS)
DETECTOR_QUANTITIES = tuple(
    f"{quantity}_{detector}" for detector in DETECTORS for quantity in ("snr", "chisq", *TEMPLATE_PARAMETERS)
)
QUANTITIES = (*NETWORK_QUANTITIES, *DETECTOR_QUANTITIES)
#: A search's probability that the source is two neutron stars, one and a black hole, or two black holes. No model
#: reads them, so they are no part of coverage.
SOURCE_CLASSES = ("p_bns", "p_nsbh", "p_bbh")

#: The one value of `superevent_status`. GraceDB has withdrawn such a candidate, so it is in no catalogue or selection.
RETRACTED = "retracted"
#: With that, what one release can say of an event in another.
LISTED, NOT_LISTED, NOT_SEARCHED = "listed", "not listed", "not searched"

#: The quantities behind each pipeline's features (arXiv:2607.07272, A.1): 3 in `basic`, 21 in `full`.
FEATURE_SETS = {
    "basic": ("far_hz", "snr", "chirp_mass"),
    "full": ("far_hz", "snr", "chirp_mass", *DETECTOR_QUANTITIES),
}

#: What a score of `combined` has, and no other. A bound is "<" or ">".
COMBINED_FIGURES = ("combined_far_per_year", "combined_p_astro", "combined_far_bound", "combined_p_astro_bound")
COMBINED_COLUMNS = (*COMBINED_FIGURES, "signal_rate_per_year")

INJECTION_QUANTITIES = ("mass1", "mass2", "mass1_source", "mass2_source", "distance_mpc", "redshift")

_PRINTED = {
    "far_hz": "FAR",
    "snr": "SNR",
    "chirp_mass": "chirp mass",
    "total_mass": "total mass",
    "superevent_status": "superevent's status",
}


def needs_template(quantity: str) -> bool:
    """Whether only a matched-filter search measures this."""
    return not quantity.startswith(("far_hz", "snr", "p_astro"))


def chirp_mass_of(mass1: Any, mass2: Any) -> Any:
    """The chirp mass of two masses, in their unit and frame. They may be numbers or arrays."""
    return (mass1 * mass2) ** 0.6 / (mass1 + mass2) ** 0.2


def bound_column(quantity: str) -> str | None:
    """The column that says whether this quantity's value is only a bound."""
    return {"far_hz": "far_bound", "p_astro": "p_astro_bound"}.get(quantity)


def printed_quantity(quantity: str) -> str:
    """The name for a sentence."""
    return _PRINTED.get(quantity, quantity)
