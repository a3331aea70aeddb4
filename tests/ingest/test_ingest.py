import hashlib
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gwcatdb import Catalogue
from gwcatdb.domain.content import Declared
from gwcatdb.domain.errors import InputError, NotFoundError, RefusedError
from gwcatdb.domain.frames import Delivery, trigger_frame
from gwcatdb.ingest.content import build_content
from tests.support import T0, column, row_counts, trigger


def test_the_o3_counts(o3):
    releases = o3.releases().set_index("release")
    assert releases.loc["GWTC-2.1", ["triggers", "candidates", "far_cut"]].tolist() == [589, 505, "one a day"]
    assert releases.loc["GWTC-3.0", ["triggers", "candidates", "pipelines"]].tolist() == [
        654,
        550,
        "gstlal,mbta,pycbc,pycbc_bbh",
    ]


def test_every_o3_value_is_stored_exactly(o3, o3_files):
    columns = ["gps_time", "far_hz", "snr", "p_astro"]
    stored = o3.sql("select * from event_triggers where release = 'GWTC-3.0'")[columns]
    in_file = pd.read_csv(o3_files["GWTC-3.0"])[columns]
    assert sorted(stored.to_numpy().tolist()) == sorted(in_file.to_numpy().tolist())


def test_a_pair_that_straddles_a_second_is_one_event(o3):
    events = column(o3, "select event from event_triggers where gps_time between 1263349624 and 1263349626")
    assert len(events) == 2
    assert len(set(events)) == 1


rows = st.builds(
    trigger,
    st.integers(0, 12).map(lambda tick: tick / 2),
    st.sampled_from(["gstlal", "pycbc"]),
    snr=st.sampled_from([8.0, 9.0]),
    far_hz=st.sampled_from([1e-6, 1e-7]),
    p_astro=st.sampled_from([0.1, 0.9]),
)


@settings(max_examples=30)
@given(st.lists(rows, min_size=1, max_size=12).flatmap(lambda some: st.tuples(st.just(some), st.permutations(some))))
def test_content_does_not_depend_on_row_order(orders):
    first, second = (
        build_content(Delivery(trigger_frame(pd.DataFrame(order), "a"), None, ()), Declared(), lambda name: None)
        for order in orders
    )
    assert first.sha256 == second.sha256
    assert first.candidates.equals(second.candidates)
    assert first.triggers.drop(columns="row").equals(second.triggers.drop(columns="row"))


def test_chains_merge_and_are_reported(catalogue, table, caplog):
    summary = catalogue.ingest(table(trigger(0), trigger(1, "pycbc"), trigger(1.9, "mbta"), trigger(2.91)), release="a")
    assert summary.revision.n_candidates == 2
    assert "1.90 s" in caplog.text
    assert "rows 2, 3 and 4" in caplog.text


def test_all_triggers_are_stored_once_and_the_loudest_is_marked(catalogue, table):
    quiet, loud = trigger(0, snr=8.0, far_hz=1e-9), trigger(0.2, snr=12.0)
    summary = catalogue.ingest(table(quiet, loud, quiet), release="a")
    assert (summary.revision.n_triggers, summary.n_duplicate_rows) == (2, 1)
    assert column(catalogue, "select snr from event_triggers where is_loudest") == [12]


def test_the_same_content_adds_nothing_and_a_b_a_makes_three(catalogue, table):
    a, b = table(trigger(0), trigger(9)), table(trigger(0), trigger(9, snr=10.0))
    catalogue.ingest(a, release="r")
    before = row_counts(catalogue)
    assert not catalogue.ingest([table(trigger(9)), table(trigger(0, "GstLAL"))], release="r").is_new
    assert row_counts(catalogue) == before
    assert [catalogue.ingest(file, release="r").revision.number for file in (b, a)] == [2, 3]
    assert row_counts(catalogue)["events"] == 2


def test_a_revision_records_its_files(catalogue, table):
    file = table(trigger())
    [source] = catalogue.ingest(file, release="a").revision.sources
    assert (source.file_name, source.sha256) == (file.name, hashlib.sha256(file.read_bytes()).hexdigest())


def test_losing_over_a_fifth_needs_permission(catalogue, table):
    ten = [trigger(10 * n) for n in range(10)]
    catalogue.ingest(table(*ten), release="a")
    replaced = table(*ten[:7], *(trigger(1000 + 10 * n) for n in range(20)))
    before = row_counts(catalogue)
    with pytest.raises(RefusedError, match=r"lack 3 of the 10 .* another release name"):
        catalogue.ingest(replaced, release="a")
    assert row_counts(catalogue) == before
    assert catalogue.ingest(table(*ten[:8]), release="a").n_dropped_events == 2
    assert catalogue.ingest(table(ten[0]), release="a", allow_drop=True).revision.n_candidates == 1


def test_add_carries_the_newest_revision_forward(catalogue, table):
    catalogue.ingest(
        table(trigger(0, name="GW200101_000000", p_astro=">0.99"), trigger(50, p_astro=0.1)),
        release="a",
        far_cut="2/day",
    )
    extra = table(trigger(0.1, "spiir"), trigger(90, "spiir"))
    revision = catalogue.ingest(extra, release="a", add=True).revision
    assert (revision.n_triggers, revision.n_candidates, len(revision.sources)) == (4, 3, 2)
    assert revision.coverage.far_cut_hz == 2 / 86400
    assert column(catalogue, "select revision from event_triggers where p_astro_bound = '>' order by 1") == [1, 2]
    assert not catalogue.ingest(extra, release="a", add=True).is_new


def test_a_second_upload_is_added_once_it_is_confirmed(catalogue, table, caplog):
    catalogue.ingest(table(trigger(far_hz=1e-8)), release="a")
    second = table(trigger(0.1, snr=11.0))
    with pytest.raises(InputError, match="--confirm overlap"):
        catalogue.ingest(second, release="a", add=True)
    assert catalogue.ingest(second, release="a", add=True, confirm="overlap").revision.n_triggers == 2
    assert "in spite of a lower FAR: 1 trigger (a@1, row 1)" in caplog.text
    assert column(catalogue, "select snr from event_triggers where revision = 2 and is_loudest") == [11]
    caplog.clear()
    assert not catalogue.ingest(second, release="a", add=True).is_new
    assert catalogue.ingest(table(trigger(50)), release="a", add=True).revision.n_triggers == 3
    assert "loudest" not in caplog.text


def test_add_refuses_other_values_for_a_stored_event_and_pipeline(catalogue, table):
    catalogue.ingest(table(trigger()), release="a")
    with pytest.raises(InputError, match=r"table2.csv, row 3: .* already has a GstLAL trigger"):
        catalogue.ingest(table(trigger(50), trigger(0.1, snr=11.0)), release="a", add=True)
    with pytest.raises(NotFoundError, match="Did you mean a"):
        catalogue.ingest(table(trigger()), release="aa", add=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gps_time,pipeline,snr\n1261872018,gstlal,9\n", r"bad.csv.*FAR"),
        (
            "gps_time,pipeline,far_hz,snr\n1261872018,gstlal,1e-6,9\n1261872118,gstlal,-1e-6,9\n",
            r"bad.csv, row 3.*far_hz",
        ),
        ("gps_time,pipeline,far_hz,snr,p_astro\n1261872018,gstlal,1e-6,9,1.2\n", r"bad.csv, row 2.*p_astro"),
        ("gps_time,pipeline,far_hz,snr\n1261872018,gstlal,1e-6,loud\n", r"bad.csv, row 2.*loud"),
        ("", r"bad.csv.*empty"),
    ],
)
@pytest.mark.sqlite_only
def test_a_bad_file_is_named_and_changes_nothing(catalogue, table, text, message):
    Path("bad.csv").write_text(text)
    catalogue.ingest(table(trigger()), release="a")
    before = row_counts(catalogue)
    for target in (catalogue, Catalogue("new.sqlite")):
        with pytest.raises(InputError, match=message):
            target.curate([table(trigger()), "bad.csv"], release="b", out="out")
    assert row_counts(catalogue) == before
    assert not Path("new.sqlite").exists()
    assert not Path("out").exists()


def test_a_real_release_cannot_take_a_built_in_mocks_name(table):
    with pytest.raises(RefusedError, match="built-in"):
        Catalogue().ingest(table(trigger()), release="simulated-mdc")


def test_ingest_needs_a_file():
    with pytest.raises(InputError, match="no trigger file"):
        Catalogue().ingest(release="a")


def test_injections_label_the_candidates(catalogue, table):
    injections = table(*({"gps_time": T0 + offset} for offset in (0.9, 11.1, 500)))
    summary = catalogue.ingest(table(trigger(0), trigger(10), trigger(20, label=1)), injections=injections, release="m")
    assert column(catalogue, "select label from candidates order by gps_time") == [1, 0, 1]
    assert (summary.n_found_injections, summary.revision.n_injections, summary.revision.kind) == (1, 3, "mock")


@pytest.mark.parametrize(
    ("rows", "offsets", "message"),
    [
        ([trigger(0, label=1), trigger(0.1, "mbta", label=0)], [], "rows 2 and 3: .* both signal and noise"),
        ([trigger(0, label=1), trigger(10)], [], "row 3: the label is empty"),
        ([trigger(0, label=0)], [0], "row 2: the label is noise, but an injection"),
        ([trigger(0)], [5000], "injection"),
    ],
)
def test_labels_that_cannot_be_right_are_refused(table, rows, offsets, message):
    injections = [table({"gps_time": T0 + offset}) for offset in offsets]
    with pytest.raises(InputError, match=message):
        Catalogue().ingest(table(*rows), injections=injections, release="m")


def test_a_release_is_real_or_mock_from_its_first_revision(catalogue, table):
    real, labelled = table(trigger()), table(trigger(label=1))
    catalogue.ingest(real, release="real")
    catalogue.ingest(labelled, release="mock")
    with pytest.raises(RefusedError, match="real is a real release"):
        catalogue.ingest(labelled, release="real")
    with pytest.raises(RefusedError, match="mock is a mock release"):
        catalogue.ingest(real, release="mock")


def test_simulated_triggers_never_join_the_real_sky(catalogue, small_mock):
    revision = catalogue.ingest(small_mock.triggers, release="blind").revision
    assert (revision.kind, revision.is_labelled) == ("simulated mock", False)
    assert column(catalogue, "select count(*) from events where name like 'GW%'") == [0]
    assert catalogue.ingest(injections=small_mock.injections, release="blind", add=True).revision.is_labelled
