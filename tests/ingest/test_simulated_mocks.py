import dataclasses

import numpy as np
import pytest

from gwcatdb import Catalogue, GwcatdbError
from gwcatdb.ingest.mocks.simulated import EDITIONS
from gwcatdb.simulation import PRESETS, simulate
from gwcatdb.simulation.presets import BUILT_IN_MOCKS
from tests.support import row_counts, scored

#: Read before any fixture shortens one.
FULL_SIZE = dict(PRESETS)
#: Each edition's numbers of triggers and injections, and the sum of its triggers' SNRs, chirp masses and log FARs.
FINGERPRINTS = {
    ("simulated-mdc", 1): (18931, 23260, 226294.9630, 191638.3849, -385623.0526),
    ("simulated-mdc", 2): (17688, 29267, 213608.5624, 182941.4349, -343004.8560),
    ("simulated-mdc-long", 1): (206477, 69704, 1872521.4829, 2310482.9390, -2552215.0448),
    ("simulated-mdc-long", 2): (203408, 87717, 1832329.8770, 2318268.8158, -2411601.2222),
    ("simulated-llpic", 1): (2077, 2383, 22280.8689, 23255.0927, -38377.6493),
    ("simulated-sky", 1): (61110, 36075, 701633.3275, 1491704.6160, -1212254.7804),
    ("simulated-sky", 2): (58737, 27065, 639112.4847, 1367780.5162, -1146494.9942),
}


@pytest.mark.parametrize("mock", BUILT_IN_MOCKS)
def test_a_built_in_mock_changes_only_with_its_edition(mock):
    """If this fails, raise the mock's number in EDITIONS, and record the new edition here and in the changelog."""
    simulation = simulate(FULL_SIZE[BUILT_IN_MOCKS[mock]], 0)
    triggers = simulation.triggers
    sums = triggers["snr"].sum(), triggers["chirp_mass"].sum(), np.log(triggers["far_hz"]).sum()
    found = len(triggers), len(simulation.injections), *sums
    assert found == pytest.approx(FINGERPRINTS[mock, EDITIONS[mock]], rel=1e-8)


def test_a_changed_mock_is_a_new_revision_that_gives_the_numbers_of_a_fresh_database(monkeypatch, sky_files):
    def confidences(catalogue):
        scored(catalogue, sky_files["winter"], "winter", on=None)
        return catalogue.sql(
            "select event, model, confidence from current_scores where release = 'winter' order by event, model"
        )

    monkeypatch.setattr("gwcatdb.domain.settings.DEFAULT_CLASSIFIERS", ("lr",))
    monkeypatch.setitem(PRESETS, "mdc-long", dataclasses.replace(PRESETS["mdc-long"], days=3))
    upgraded = Catalogue("upgraded.sqlite")
    before = confidences(upgraded)
    scored(upgraded, sky_files["spring"], "spring", on=None)
    frozen = upgraded.freeze("submitted", ["spring", "winter"], out="submitted.zip")

    monkeypatch.setitem(PRESETS, "mdc-long", dataclasses.replace(PRESETS["mdc-long"], injections_per_day=400))
    monkeypatch.setitem(EDITIONS, "simulated-mdc-long", EDITIONS["simulated-mdc-long"] + 1)
    after = confidences(upgraded)
    trained_on = upgraded.models().query("model == 'lr'")["trained_on"]
    assert trained_on.tolist() == [f"simulated-mdc-long@{number}" for number in (1, 1, 2)]
    assert after.equals(confidences(Catalogue("fresh.sqlite")))
    assert not after.equals(before)

    counts = row_counts(upgraded)
    confidences(upgraded)
    # A new report of both would be refused, since only one has the new mock's version.
    assert upgraded.freeze("submitted", ["spring", "winter"], out="again.zip").sha256 == frozen.sha256
    assert row_counts(upgraded) == counts
    upgraded.check()

    later = upgraded.freeze("revised", "winter", out="revised.zip")
    assert later.is_new
    with pytest.raises(GwcatdbError, match="already frozen"):
        upgraded.freeze("revised", "winter", out="earlier.zip", as_of=upgraded.freezes()["change"][0])


def test_a_users_own_files_under_a_built_in_name_stay_in_force(small_mock, short_mock, sky_files, monkeypatch):
    monkeypatch.setattr("gwcatdb.domain.settings.DEFAULT_CLASSIFIERS", ("lr",))
    catalogue = Catalogue()
    for number, mock in enumerate((short_mock, small_mock), start=1):
        catalogue.ingest(mock.triggers, injections=mock.injections, release="simulated-mdc-long", allow_drop=True)
        scored(catalogue, sky_files["winter"], "winter", on=None)
        assert catalogue.models().query("model == 'lr'")["trained_on"].iloc[-1] == f"simulated-mdc-long@{number}"
        if number == 1:
            catalogue.freeze("submitted", "winter", out="submitted.zip")
    with pytest.raises(GwcatdbError, match="already frozen"):
        catalogue.freeze("submitted", "winter", out="submitted.zip")
