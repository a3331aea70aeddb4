"""`--far-factor` and `--livetime-days`. The releases are simulated noise, but for the real O3b."""

import json

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.units import NO_FAR_HZ, SECONDS_PER_DAY, describe_far_cut
from tests.ingest.test_gaps import WHOLE, ingest, noise
from tests.support import column, members_of, scored

LOW = WHOLE.assign(far_hz=WHOLE["far_hz"] / 8)


def fars(catalogue, revision):
    query = f"select far_hz from event_triggers where release = '{revision.release}' and revision = {revision.number}"
    return np.array(column(catalogue, f"{query} order by gps_time"))


def test_a_factor_needs_no_file_is_applied_once_and_can_be_taken_back(catalogue):
    first = catalogue.ingest(LOW, release="a").revision
    second = catalogue.ingest(release="a", far_factor=8).revision
    assert second.far_factors == (("gstlal", 8), ("mbta", 8), ("pycbc", 8))
    assert fars(catalogue, second).tolist() == WHOLE["far_hz"].tolist()
    assert [describe_far_cut(each.coverage.far_cut_hz) for each in (first, second)] == ["100 a year", "two a day"]
    for files, options in ((), {"far_factor": "8"}), (LOW, {}), (LOW, {"far_factor": 8}), (LOW, {"add": True}):
        assert not catalogue.ingest(files, release="a", **options).is_new

    third = catalogue.ingest(release="a", far_factor={"MBTA": 16}).revision
    assert (fars(catalogue, third) / LOW["far_hz"]).tolist() == [
        16 if each == "mbta" else 8 for each in LOW["pipeline"]
    ]
    assert catalogue.ingest(release="a", far_factor=1).revision.content_sha256 == first.content_sha256
    assert catalogue.check().n_revisions == 4


def test_other_fars_are_neither_raised_nor_left_unless_that_is_declared():
    ingest(LOW, far_factor=8)
    assert dict(ingest(LOW.iloc[5:]).far_factors)["mbta"] == 8
    with pytest.raises(RefusedError, match=r"gstlal=8,mbta=8,pycbc=8\. If .* gstlal=1,mbta=1,pycbc=1\."):
        ingest(WHOLE)
    assert ingest(WHOLE, far_factor=1).far_factors == ()


def test_add_raises_only_the_new_rows_and_changes_no_stored_far():
    ingest(LOW.iloc[:400], far_factor=8)
    with pytest.raises(RefusedError, match="these files have other FARs"):
        ingest(LOW.iloc[400:], add=True)
    with pytest.raises(RefusedError, match="would change the stored FARs of GstLAL, MBTA and PyCBC"):
        ingest(WHOLE.iloc[400:], add=True, far_factor=1)
    assert fars(Catalogue(), ingest(LOW.iloc[400:], add=True, far_factor=8)).tolist() == WHOLE["far_hz"].tolist()
    outside = ingest(noise(4, searches=("ias",)), add=True, far_factor="ias=3")
    assert dict(outside.far_factors) == {"gstlal": 8, "ias": 3, "mbta": 8, "pycbc": 8}
    assert describe_far_cut(outside.coverage.far_cut_hz) == "two a day"


def test_a_bound_is_raised_and_a_far_that_was_never_given_is_not():
    rows = WHOLE.head(3).assign(pipeline="cwb_bbh", far_hz=["<1e-9", f">{NO_FAR_HZ}", "1e-6"])
    revision = ingest(rows, far_factor="cWB-BBH=2")
    assert column(Catalogue(), "select far_hz from triggers order by gps_time") == [2e-9, NO_FAR_HZ, 2e-6]
    assert revision.far_factors == (("cwb", 2),)


def test_a_live_time_is_kept_for_data_of_the_same_size(cli):
    first = ingest(WHOLE)
    assert "Live time: 1100 days (declared)" in cli("ingest", "--release", "a", "--livetime-days", "1100").out
    assert ingest(WHOLE).number == 2
    assert ingest(WHOLE.iloc[5:]).livetime_s == 1100 * SECONDS_PER_DAY
    with pytest.raises(RefusedError, match=r"live time of 1100 days.*--livetime-days none"):
        ingest(WHOLE.iloc[400:])
    assert ingest(WHOLE, livetime_days="none").content_sha256 == first.content_sha256
    assert Catalogue().check().n_revisions == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"far_factor": each}, "1 or more") for each in (0, 0.5, "-2", "nan", "inf", "gstlal", "gstlal=", "", True)),
        ({"far_factor": "mbta=2,MBTA=3"}, "two factors for mbta"),
        ({"far_factor": "spiir=2"}, "names spiir, but the searches here are"),
        ({"far_factor": 1e9}, "over one a second"),
        *(({"livetime_days": each}, "above zero, or none") for each in (0, -1, "nan", "inf", "long")),
    ],
)
def test_a_bad_value_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        ingest(WHOLE.head(5), **options)


@pytest.mark.sqlite_only
def test_a_freeze_and_a_copy_hold_the_declarations(mock_only, sky_files, tmp_path, undrawn):
    options = {"far_factor": "mbta=1.1", "livetime_days": 40, "uncovered": "mbta@O3a"}
    revision, *_ = scored(mock_only, sky_files["winter"], "winter", **options)
    mock_only.freeze("f", "winter", out=tmp_path / "f.zip")
    [frozen] = json.loads(members_of(tmp_path / "f.zip")["manifest.json"])["revisions"]
    assert (frozen["far_factors"], frozen["livetime_s"]) == ({"mbta": 1.1}, 40 * SECONDS_PER_DAY)
    assert frozen["gaps"] == [list(*revision.coverage.gaps)]
    mock_only.copy(tmp_path / "copy.sqlite")
    assert Catalogue(tmp_path / "copy.sqlite").ingest(sky_files["winter"], release="winter").revision == revision


def test_o3b_per_month_gets_its_cut_back_from_rough_factors(o3_files):
    rows = pd.read_csv(o3_files["GWTC-3.0"])
    assert describe_far_cut(ingest(rows.assign(far_hz=rows["far_hz"] / 12)).coverage.far_cut_hz) == "30 a year"
    raised = ingest(far_factor="gstlal=12,mbta=9.6,pycbc=13,pycbc_bbh=12")
    assert describe_far_cut(raised.coverage.far_cut_hz) == "one a day"
