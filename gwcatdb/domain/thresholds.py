"""The lines that turn a confidence and a p_astro into a verdict."""

from dataclasses import dataclass

CONFIDENCE_THRESHOLD = 0.5
P_ASTRO_THRESHOLD = 0.5
#: The combined p_astro from which a down-ranked candidate is secure.
SECURE_P_ASTRO = 0.9


@dataclass(frozen=True)
class Thresholds:
    """Where a confidence and a p_astro begin to count. With `unanimous`, a list needs the verdict of every model."""

    confidence: float = CONFIDENCE_THRESHOLD
    p_astro: float = P_ASTRO_THRESHOLD
    unanimous: bool = False


USUAL_THRESHOLDS = Thresholds()
