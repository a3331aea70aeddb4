from datetime import date

import numpy as np
import pytest
from astropy.time import Time
from astropy.utils import iers
from hypothesis import given
from hypothesis import strategies as st

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS, gps_from_utc, utc_stamp
from gwcatdb.domain.names import check_new_name, gps_time_of_name, name_forms, name_from_time, split_reference
from gwcatdb.domain.runs import observing_run


@pytest.mark.parametrize(
    ("gps_time", "name"),
    [
        (1126259462.4, "GW150914_095045"),
        (1396420145.897, "GW240406_062847"),
        (1248242631.985, "GW190727_060333"),
        (1167264016.9, "GW161231_235959"),
        (1167264017.5, "GW161231_235960"),
        (1167264018.0, "GW170101_000000"),
    ],
)
def test_names_are_utc_truncated(gps_time, name):
    assert name_from_time(gps_time, None) == name
    assert gps_time_of_name(name) == int(gps_time) + 0.5


@pytest.mark.filterwarnings("ignore::astropy.utils.iers.IERSStaleWarning")
def test_leap_seconds_agree_with_astropy_up_to_today():
    with iers.conf.set_temp("auto_download", False):
        new_years = Time([f"{year}-{month}-01" for year in range(2001, 2027) for month in ("01", "07")]).gps
        random = np.random.default_rng(0).integers(EARLIEST_GPS, Time.now().gps, 2000)
        seconds = np.concatenate([random, *(np.round(new_years) + step for step in (-2, -1, 0))])
        expected = Time(seconds + 0.25, format="gps").utc.isot
    stamps = [text[2:19].replace("-", "").replace(":", "").replace("T", "_") for text in expected]
    assert [utc_stamp(second + 0.25) for second in seconds] == stamps


@given(st.floats(EARLIEST_GPS, LATEST_GPS, exclude_max=True))
def test_a_name_states_the_second_of_its_time(gps_time):
    assert gps_time_of_name(name_from_time(gps_time, None)) == int(gps_time) + 0.5


def test_only_a_leap_minute_has_a_second_60():
    with pytest.raises(ValueError, match="no second 60"):
        gps_from_utc(date(2019, 12, 31), 23, 59, 60)


def test_short_names_resolve_by_list_and_never_by_prefix():
    assert name_forms("GW190521") == ["GW190521", "GW190521_030229"]
    assert name_forms("GW190521_074359") == ["GW190521_074359"]
    assert gps_time_of_name("GW200311") is None


def test_a_mock_name_holds_its_release_and_cannot_pass_for_a_real_one():
    assert name_from_time(1126259462.4, "GWTC-replay") == "150914_095045_GWTC-replay"


def test_references():
    assert split_reference("GWTC-3.0@12") == ("GWTC-3.0", 12)
    assert split_reference("me@home") == ("me@home", None)


@pytest.mark.parametrize("name", ["", " ", "a ", "a@1", "a\nb", "a\0", "-a", "a" * 201])
def test_unusable_names_are_refused(name):
    with pytest.raises(InputError, match="Choose another name"):
        check_new_name("release", name)


def test_an_engineering_run_is_no_observing_run():
    assert [observing_run(time) for time in (1267957899.7, 1396420145.9)] == ["O3b", None]
