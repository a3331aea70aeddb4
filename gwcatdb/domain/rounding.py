"""Printing a probability so that it stays on its own side of a threshold."""


def threshold_safe(value: float, threshold: float, decimals: int = 3) -> str:
    """Round to the nearest, unless that crosses the threshold: against 0.5, 0.4996 prints as 0.499."""
    shown = round(value, decimals)
    if (shown >= threshold) != (value >= threshold):
        shown += 10**-decimals if value >= threshold else -(10**-decimals)
    return f"{shown:.{decimals}f}"


def bounded(sign: str, value: float) -> str:
    """A bound with all of its digits: rounding would make it claim more than was given, as in ">1.000"."""
    whole, _, decimals = f"{value:.12f}".rstrip("0").partition(".")
    return f"{sign}{whole}.{decimals:0<3}"
