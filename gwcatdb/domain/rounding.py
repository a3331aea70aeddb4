"""Printing a figure so that it stays on its own side of a threshold."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD, SECURE_P_ASTRO

#: The catalogues print any lower FAR as this bound, since no search has the background to measure it.
_LOWEST_PRINTED_FAR_PER_YEAR = Decimal("1e-5")


def threshold_safe(value: float, threshold: float, decimals: int = 3) -> str:
    """Round to the nearest, unless that crosses the threshold: against 0.5, 0.4996 prints as 0.499.

    What would print as zero prints as a bound, <0.001.
    """
    shown = round(value, decimals)
    if (shown >= threshold) != (value >= threshold):
        shown += 10**-decimals if value >= threshold else -(10**-decimals)
    return f"{shown:.{decimals}f}" if round(shown, decimals) else f"<{10**-decimals:.{decimals}f}"


def bounded(sign: str, value: float) -> str:
    """A bound with all of its digits: rounding would make it claim more than was given, as in ">1.000"."""
    whole, _, decimals = f"{value:.12f}".rstrip("0").partition(".")
    return f"{sign}{whole}.{decimals:0<3}"


def p_astro_text(value: float, bound: str | None = None, threshold: float = P_ASTRO_THRESHOLD) -> str:
    """A p_astro as tables print it: a bound with its sign and all of its digits, or else safely rounded."""
    return bounded(bound, value) if bound else threshold_safe(value, threshold)


def combined_p_astro_text(value: float, bound: str | None = None, threshold: float = P_ASTRO_THRESHOLD) -> str:
    """A combined p_astro as tables print it.

    It has two thresholds: the usual one, and that from which a candidate is secure.
    """
    nearest = min(threshold, SECURE_P_ASTRO, key=lambda each: abs(each - value))
    return p_astro_text(value, bound, nearest)


def q_value_text(q_value: float, fdr: float) -> str:
    """A q-value as tables print it. A selected q-value is at most the target, so it is never rounded up past it."""
    return threshold_safe(-q_value, -fdr).lstrip("-")


def far_text(far_per_year: float, bound: str | None = None) -> str:
    """A FAR in two figures or more, such as 310, 0.42 or <3.0e-05. One a year is the usual line of significance."""
    if bound:
        far_per_year = _rounded_outwards(far_per_year, bound)
    if 0.1 <= far_per_year < 10:
        return f"{bound or ''}{threshold_safe(far_per_year, 1, decimals=2)}"
    return f"{bound or ''}{far_per_year:{'.0f' if far_per_year >= 10 else '.3f' if far_per_year >= 0.01 else '.1e'}}"


def catalogue_far_text(far_per_year: float, bound: str | None = None) -> str:
    """A FAR as a paper prints it: as `far_text`, but what is surely below 1e-5 a year is that bound.

    So is that very figure, which is how the catalogues' data files give the bound.
    """
    if bound != ">" and _as_given(far_per_year) <= _LOWEST_PRINTED_FAR_PER_YEAR:
        return far_text(float(_LOWEST_PRINTED_FAR_PER_YEAR), "<")
    return far_text(far_per_year, bound)


def _rounded_outwards(far_per_year: float, bound: str) -> float:
    """A bound to the digits that `far_text` prints, so that it stays true: <1.04e-05 is not <1.0e-05."""
    given = _as_given(far_per_year)
    n_digits = 2 if far_per_year < 1 else 3 if far_per_year < 10 else given.adjusted() + 1
    return float(Context(n_digits, ROUND_CEILING if bound == "<" else ROUND_FLOOR).plus(given))


def _as_given(far_per_year: float) -> Decimal:
    """Without the last digits, which the way through hertz has blurred."""
    return Decimal(f"{far_per_year:.9g}")
