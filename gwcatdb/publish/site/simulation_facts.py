"""How a simulated revision was made, as far as that is known."""

from gwcatdb.domain.records import Revision
from gwcatdb.ingest.mocks.simulated import is_built_in, todays_preset


def simulation_facts(revision: Revision) -> dict[str, str]:
    """By topic. It is empty for what our simulator did not make, and never holds the name of a user's file."""
    if not revision.is_simulated:
        return {}
    if not (revision.sources and is_built_in(revision)):
        return {"Made by": "A simulation that was read from files. Its preset, seed and population were not stored."}
    facts = {"Made by": f"gwcatdb's {revision.sources[0].file_name}"}
    if preset := todays_preset(revision):
        return facts | {"Population": preset.population_in_words, "Noise": preset.noise_in_words}
    return facts | {"Population": "That of the preset in the gwcatdb that made it, which may differ from today's."}
