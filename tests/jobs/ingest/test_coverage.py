import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.errors import RefusedError
from tests.support import trigger


def quantities(revision, pipeline):
    return {pair.quantity for pair in revision.coverage.pairs if pair.pipeline == pipeline}


def test_a_pair_needs_every_trigger_but_a_detector_needs_only_one(catalogue, table, caplog):
    file = table(trigger(0, chirp_mass=1.2, snr_v1=4.0), trigger(10), trigger(20, "mbta", chirp_mass=5.0))
    revision = catalogue.ingest(file, release="a").revision
    assert quantities(revision, "gstlal") == {"far_hz", "snr", "snr_v1"}
    assert quantities(revision, "mbta") == {"far_hz", "snr", "chirp_mass"}
    assert "chirp mass of GstLAL counts as not covered" in caplog.text
    assert "table1.csv, row 3" in caplog.text


def test_declarations_filter_nothing_and_make_a_revision(catalogue, table):
    file = table(trigger(0, chirp_mass=1.2, far_hz=1e-3), trigger(10, "mbta", chirp_mass=5.0))
    assert catalogue.ingest(file, release="a").revision.coverage.far_cut_hz == float("inf")
    revision = catalogue.ingest(file, release="a", searched="cWB,pycbc", far_cut="1/day").revision
    assert (revision.number, revision.n_triggers, revision.coverage.far_cut_hz) == (2, 2, 1 / 86400)
    assert quantities(revision, "cwb") == {"far_hz", "snr"}
    assert quantities(revision, "pycbc") == quantities(revision, "gstlal") == {"far_hz", "snr", "chirp_mass"}


def test_both_o3_files_under_one_name_would_blank_mbta(o3_files):
    with pytest.raises(RefusedError, match=r"O3a has no trigger from MBTA.*--searched gstlal,mbta,pycbc,pycbc_bbh"):
        Catalogue().ingest(o3_files.values(), release="O3")
    assert Catalogue().ingest(o3_files.values(), release="O3", searched="mbta").revision.n_candidates == 505 + 550
