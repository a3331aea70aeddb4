import numpy as np
import pytest

from gwcatdb.domain.errors import InputError
from gwcatdb.followup.noise import cut_segment, strain_need
from gwcatdb.followup.plan import QUICK, Plan, Target, Template
from gwcatdb.followup.strain import Need, read_strain
from tests.followup.support import binary, write_pycbc, write_strain
from tests.readers.samples import locked
from tests.support import T0

RATE = 1024
NEED = Need("GW200101_000000", T0, T0 - 3, T0 + 1, 100)
#: From T0 - 16 to T0 + 16.
NOISE = np.random.default_rng(0).normal(0, 1e-21, 32 * RATE)


def file(path, start_s=-16, end_s=16, values=NOISE):
    return write_strain(path, values[(start_s + 16) * RATE : (end_s + 16) * RATE], T0 + start_s, RATE)


def with_gap(start_s, end_s, filler):
    values = NOISE.copy()
    values[(start_s + 16) * RATE : (end_s + 16) * RATE] = filler
    return values


def test_files_are_joined_in_any_order(tmp_path):
    with locked(file(tmp_path / "b", -1, 16)) as later:
        [strain] = read_strain([later, file(tmp_path / "a", -16, 0)], NEED)
    assert (strain.detector, strain.start_gps) == ("H1", T0 - 16)
    assert np.array_equal(strain.values, NOISE)


def test_a_gap_away_from_the_event_is_cut_off(tmp_path):
    [strain] = read_strain([file(tmp_path / "a", values=with_gap(-12, -10, np.nan))], NEED)
    assert (strain.start_gps, strain.end_gps) == (T0 - 10, T0 + 16)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([(-16, -8)], "misses GW200101_000000, which is at GPS 1261872018.00: 0 covers GPS 1261872002 to 1261872010"),
        ([(-2, 16)], "starts at GPS 1261872016.00"),
        ([(-16, -1), (1, 16)], "has a gap from GPS 1261872017.00 to 1261872019.00"),
        ([(-16, 16, with_gap(-2, -1, np.nan))], "has a gap from GPS 1261872016.00 to 1261872017.00"),
        ([(-16, 16, with_gap(-1, 1, 0))], "has a gap"),
        ([(-16, 16), (-16, 16, 2 * NOISE)], "give different H1 strain"),
    ],
)
def test_strain_that_does_not_hold_the_event_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_strain([file(tmp_path / str(number), *each) for number, each in enumerate(files)], NEED)


def test_real_strain_of_another_day(real_strain):
    with pytest.raises(InputError, match="covers GPS 1126259446 to 1126259478"):
        read_strain(real_strain, NEED)


def test_a_file_that_is_no_strain(tmp_path):
    with pytest.raises(InputError, match="holds no strain"):
        read_strain([write_pycbc(tmp_path / "posterior.hdf", binary())], NEED)


@pytest.mark.parametrize("suffix", ["hdf5", "gwf"])
def test_files_that_gwpy_writes(load, tmp_path, suffix):
    name = "L1:GWOSC-4KHZ_R1_STRAIN"
    series = load("gwpy.timeseries").TimeSeries(NOISE, t0=T0 - 16, sample_rate=RATE, name=name, channel=name)
    series.write(str(tmp_path / f"strain.{suffix}"))
    [strain] = read_strain([tmp_path / f"strain.{suffix}"], NEED)
    assert (strain.detector, strain.start_gps, strain.rate_hz) == ("L1", T0 - 16, RATE)
    assert np.array_equal(strain.values, NOISE)


def test_white_noise_has_its_known_spectrum_and_too_little_is_refused(tmp_path):
    plan = Plan(Target("GW200101_000000", T0, 0.2, ("H1",), (Template(40, 40),)), QUICK)
    [strain] = read_strain([file(tmp_path / "a")], strain_need(plan))
    assert cut_segment(strain, plan).psd.mean() / (2 * 1e-42 / RATE) == pytest.approx(1, abs=0.06)
    [strain] = read_strain([file(tmp_path / "b", -6, 6)], strain_need(plan))
    with pytest.raises(InputError, match="too little to measure the noise"):
        cut_segment(strain, plan)
