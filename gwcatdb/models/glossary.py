"""What our own words in a model's settings and explanations mean, for a reader of its pages and figures."""

from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.settings import CAP_RULE
from gwcatdb.models.campaigns.population import POPULATION
from gwcatdb.models.classifiers.loudness_ceiling import CLEAR_FAR
from gwcatdb.models.combined.model import CAP, FLOOR, LARGEST_GAIN
from gwcatdb.models.combined.terms import AGREEMENT, MASSES, OTHER_FARS, SEARCHES

SETTING_MEANINGS = {
    "folds": "The candidates are dealt into this many parts. For each, a classifier is fitted to the other parts.",
    "repeats": "How many times they are dealt. A score is averaged over all the classifiers.",
    CLEAR_FAR: "A candidate with a FAR this low is ranked by its FARs alone, so that loudness cannot count against it.",
}
POPULATION_MEANINGS = {
    POPULATION: "Its black holes follow GWTC-3's power law and peak (arXiv:2111.03634), and each class of mass, with "
    "or without neutron stars, is given a fixed share of the signals."
}
#: The terms of `combined`, as `explain` names them.
TERM_MEANINGS = {
    SEARCHES: "Which searches found it, and how many.",
    OTHER_FARS: "How low the FARs of the second and third best searches are.",
    MASSES: "Whether the templates' masses are more like those of signals or of noise.",
    AGREEMENT: "What it loses where the searches give different masses.",
    FLOOR: "What is given back so that the other terms cannot overrule a low FAR.",
    CAP: f"What is taken off so that the combined FAR is at most {LARGEST_GAIN} times lower than the best.",
}


def term_meanings(version: ModelVersion) -> dict[str, str]:
    """Those of `TERM_MEANINGS` that a version has."""
    if not version.gives("combined_p_astro"):
        return {}
    return {name: text for name, text in TERM_MEANINGS.items() if name != CAP or CAP_RULE in version.settings.rules}
