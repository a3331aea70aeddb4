"""Whether confidence and p_astro agree. The `score_history` view says the same in SQL."""

from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD


def verdict(
    max_p_astro: float | None,
    confidence: float | None,
    *,
    threshold: float = CONFIDENCE_THRESHOLD,
    p_astro_threshold: float = P_ASTRO_THRESHOLD,
) -> str | None:
    """One of "up", "down" and "agree", or None where either figure is missing."""
    if max_p_astro is None or confidence is None:
        return None
    is_confident = confidence >= threshold
    if is_confident == (max_p_astro >= p_astro_threshold):
        return "agree"
    return "up" if is_confident else "down"
