"""The cap of `combined`, from a stored version to its explanation."""

import numpy as np
import pytest

from gwcatdb import Catalogue
from tests.support import T0, trigger


def test_an_explanation_names_the_cap_and_still_adds_up(table, monkeypatch):
    # The tests' mock is short, so only a low cap is sure to be reached.
    monkeypatch.setattr("gwcatdb.models.combined.model.LARGEST_GAIN", 2)
    rows = [trigger(0, search, far_hz=1e-8, chirp_mass=40.0) for search in ("gstlal", "mbta", "pycbc")]
    catalogue = Catalogue()
    catalogue.ingest(table(*rows, trigger(100, "pycbc", far_hz=1e-6, chirp_mass=2.0)), release="a")
    catalogue.train("combined", on="simulated-sky", classifier="combined", for_release="a")
    catalogue.score("a")
    agreed = catalogue.sql("select * from catalogue where release = 'a' order by gps_time").iloc[0]
    assert agreed["combined_far_per_year"] == pytest.approx(agreed["best_far_per_year"] / 2)

    capped, lone = (catalogue.explain(str(T0 + each), models="combined") for each in (0, 100))
    assert ["up to the cap" in " ".join(each.sentences.values()) for each in (capped, lone)] == [True, False]
    odds = agreed["combined_p_astro"] / (1 - agreed["combined_p_astro"])
    parts = capped.contributions
    assert np.exp(parts["baseline"].iloc[0] + parts["contribution"].sum()) == pytest.approx(odds)
