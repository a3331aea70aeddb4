import numpy as np
import pytest

from gwcatdb.db.followups import load_spectrograms
from gwcatdb.db.registry import load_registry
from gwcatdb.followup.jobs.spectrogram import scan
from tests.databases import tamper
from tests.followup.support import binary, write_bilby
from tests.manual import run_examples
from tests.support import row_counts

EVENT = "GW200101_000000"


def stored(catalogue, as_of=None):
    with catalogue.database.reading() as connection:
        return [
            each for found in load_spectrograms(connection, load_registry(connection, as_of)).values() for each in found
        ]


def test_the_track_lies_on_the_chirp_in_both_detectors(load, local, real_strain, real_posterior):
    local.followup_add("GW150914", real_posterior)
    scanned = scan(local.database, "GW150914", real_strain, download=False, detectors=(), chirp_mass=None)
    hanford, livingston = (panel.transform for panel in scanned.panels)
    for transform in (hanford, livingston):
        for frequency_hz in (50, 70, 100, 150):
            energy = transform.energy[:, np.searchsorted(transform.frequencies_hz, frequency_hz)]
            on_track_s = np.interp(frequency_hz, transform.track_frequencies_hz, transform.track_times_s)
            assert energy.max() > 15
            assert transform.times_s[energy.argmax()] == pytest.approx(on_track_s, abs=1 / frequency_hz)
    # The signal reached Livingston 7 ms before Hanford.
    assert hanford.track_times_s[-1] - livingston.track_times_s[-1] == pytest.approx(0.007, abs=0.001)


def test_the_newest_is_shown_and_says_where_its_track_is_from(load, catalogue, events, strain, tmp_path):
    catalogue.ingest(events, release="R", searched="gstlal,cwb")
    [path] = catalogue.followup_spectrogram(EVENT, strain=strain[0])
    [first] = stored(catalogue)
    assert (first.detector, first.png) == ("H1", path.read_bytes())
    assert "search template" in first.caption
    assert first.may_show_template
    before = row_counts(catalogue)
    catalogue.followup_spectrogram(EVENT, strain=strain[0])
    assert row_counts(catalogue) == before

    preview = write_bilby(tmp_path / "a.json", binary(), gwcatdb={"is_preview": True})
    catalogue.followup_add(EVENT, preview)
    catalogue.followup_spectrogram(EVENT, strain=strain[0])
    [second] = stored(catalogue)
    assert "maximum-likelihood point of the preview posterior" in second.caption
    assert stored(catalogue, first.change.id) == [first]


def test_drawing_an_older_picture_again_records_that_it_shows_no_template(load, local, strain):
    local.followup_spectrogram(EVENT, strain=strain[0], chirp_mass=31)
    tamper(local, "UPDATE spectrograms SET shows_template = NULL")
    assert [picture.may_show_template for picture in stored(local)] == [True]
    local.followup_spectrogram(EVENT, strain=strain[0], chirp_mass=31)
    assert [picture.may_show_template for picture in stored(local)] == [False]


def test_without_strain_nothing_is_fetched(load, local, cli):
    assert "Give either --strain" in cli("followup", "spectrogram", "GW150914").err


def test_the_manuals_example(load, cli, real_strain, real_posterior, tmp_path):
    for name, path in zip(("H1.hdf5", "L1.hdf5", "posterior.hdf"), (*real_strain, real_posterior), strict=True):
        (tmp_path / name).symlink_to(path)
    run_examples("docs/followup.md", cli)
    assert sorted(path.name for path in (tmp_path / "followup").iterdir()) == ["GW150914_H1.png", "GW150914_L1.png"]
