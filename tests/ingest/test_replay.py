"""Whether injections belong to the triggers: offsets, known signals, and what --add brings to a mock."""

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError
from gwcatdb.ingest.mocks.injection_offset import require_alignment
from gwcatdb.readers import read
from tests.support import T0, column, row_counts, trigger

REPLAY_S = 37726218


@pytest.fixture(scope="module", params=["simulated", "real"])
def grid(request):
    """Injection times, 256 s apart with a little jitter. The real ones are the LLPIC's."""
    if request.param == "simulated":
        return T0 + 256 * np.arange(2400) + np.random.default_rng(0).uniform(-0.25, 0.25, 2400)
    path = request.getfixturevalue("shared_data") / "llpic" / "o4-llpic-injections.hdf5"
    return np.sort(read([], injections=[path]).injections["gps_time"].to_numpy())


def search(injection_times, n_found, n_noise, seed=0):
    rng = np.random.default_rng(seed)
    found = rng.choice(injection_times, n_found, replace=False) + rng.normal(0, 0.015, n_found)
    times = np.concatenate([found, rng.uniform(injection_times[0], injection_times[-1], n_noise)])
    far_hz = np.concatenate([10 ** rng.uniform(-12, -4, n_found), rng.uniform(0, 3e-4, n_noise)])
    return pd.DataFrame({"time": times, "far_hz": far_hz, "snr": 9.0, "candidate": np.arange(len(times))})


@pytest.mark.parametrize("given_s", [0, REPLAY_S + 256, REPLAY_S - 2560, REPLAY_S + 18, -REPLAY_S])
def test_a_wrong_offset_is_refused_even_on_the_grid(grid, given_s):
    with pytest.raises(InputError, match=f"--time-offset {REPLAY_S},"):
        require_alignment(search(grid + REPLAY_S, 534, 670), grid + given_s, given_s)


@pytest.mark.parametrize("seed", range(3))
def test_honest_mocks_pass_and_unrelated_ones_do_not(grid, seed, caplog):
    dense = np.sort(np.random.default_rng(100 + seed).uniform(T0, T0 + 6e5, 50_000))
    for injections, n_found, n_noise in [(grid, 534, 670), (grid, 4, 6), (grid, 30, 3000), (dense, 500, 700)]:
        require_alignment(search(injections, n_found, n_noise, seed), injections, 0)
    assert not caplog.records
    for injections in (grid, dense):
        with pytest.raises(InputError, match="Too few injections match"):
            require_alignment(search(injections, 0, 1200, seed), injections, 0)


def test_the_suggested_offset_labels_a_replay_and_its_known_signals(table):
    offsets = [0, 130, 410, 470, 800, 1290]
    triggers = table(*(trigger(offset + 0.01) for offset in [*offsets, 200, 600]))
    injections = table(*({"gps_time": T0 + offset - 9000} for offset in offsets))
    catalogue = Catalogue()
    with pytest.raises(InputError, match="--time-offset 9000,"):
        catalogue.ingest(triggers, injections=injections, release="m")
    options = {"injections": injections, "time_offset": 9000, "known_signals": table({"name": "GW190425"})}
    with pytest.raises(InputError, match="--signal-offset"):
        catalogue.ingest(triggers, release="m", **options)
    catalogue.ingest(triggers, release="m", signal_offset=T0 + 200 - 1240215503, **options)
    assert column(catalogue, "select label from candidates order by gps_time") == [1, 1, 1, 1, 1, 0, 1, 1]
    with pytest.raises(InputError, match="shifts injections, and there are none"):
        catalogue.ingest(triggers, release="real", time_offset=9000)


def test_what_is_added_to_a_mock_must_pass_by_itself(table):
    def stretch(start):
        times = start + np.cumsum(np.random.default_rng(start).uniform(50, 150, 20))
        return table(*map(trigger, times)), table(*({"gps_time": T0 + time} for time in times[::2]))

    (first, middle, last, later), catalogue = map(stretch, (0, 50_000, 100_000, 102_500)), Catalogue()
    catalogue.ingest([first[0], last[0]], injections=[first[1], last[1]], release="m")
    before = row_counts(catalogue)
    for triggers, injections, message in [
        (later[0], (), "Give --injections for the new stretch"),
        (middle[0], (), "Give --injections for the new stretch"),
        (later[0], last[1], "Give --injections for the new stretch"),
        (later[0], middle[1], "Too few injections match"),
        ([middle[0], later[0]], later[1], "Give --injections for the new stretch"),
    ]:
        with pytest.raises(InputError, match=message):
            catalogue.ingest(triggers, injections=injections, release="m", add=True)
    assert row_counts(catalogue) == before
    assert catalogue.ingest(middle[0], injections=middle[1], release="m", add=True).revision.n_signals == 30
    spiir = table(*(trigger(offset, "spiir") for offset in (10, 1000, 101_000)))
    assert catalogue.ingest(spiir, release="m", add=True).triggers_by_pipeline["spiir"] == 3
    assert catalogue.ingest(table(trigger(10**6, label=0)), release="m", add=True).is_new
