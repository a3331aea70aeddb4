"""Whether confidence and p_astro agree. The `score_history` view says the same in SQL."""

from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD


def verdict(max_p_astro: float | None, confidence: float | None) -> str | None:
    """One of "up", "down" and "agree", or None where either figure is missing."""
    if max_p_astro is None or confidence is None:
        return None
    is_confident = confidence >= CONFIDENCE_THRESHOLD
    if is_confident == (max_p_astro >= P_ASTRO_THRESHOLD):
        return "agree"
    return "up" if is_confident else "down"
