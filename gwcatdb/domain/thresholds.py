"""The lines that turn a confidence and a p_astro into a verdict."""

from dataclasses import dataclass

CONFIDENCE_THRESHOLD = 0.5
P_ASTRO_THRESHOLD = 0.5
#: The combined p_astro from which a down-ranked candidate is secure.
SECURE_P_ASTRO = 0.9


@dataclass(frozen=True)
class Thresholds:
    """Where a confidence and a p_astro begin to count, and who has a say in the lists.

    With `unanimous`, a list needs the verdict of every model. Without `with_combined`, only classifiers list.
    """

    confidence: float = CONFIDENCE_THRESHOLD
    p_astro: float = P_ASTRO_THRESHOLD
    unanimous: bool = False
    with_combined: bool = True


USUAL_THRESHOLDS = Thresholds()
