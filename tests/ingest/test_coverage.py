import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gwcatdb import Catalogue
from gwcatdb.domain.content import Declared
from gwcatdb.domain.errors import GwcatdbError, InputError, RefusedError
from gwcatdb.domain.frames import Delivery, trigger_frame
from gwcatdb.domain.units import SECONDS_PER_YEAR, describe_far_cut, far_cut_option, parse_far_cut_hz
from gwcatdb.ingest.content import build_content
from gwcatdb.ingest.coverage.far_cut import LADDER_HZ
from gwcatdb.simulation import PRESETS, simulate
from tests.support import row_counts, scored, trigger

COLUMNS = ["gps_time", "pipeline", "far_hz", "snr", "p_astro", "chirp_mass"]
#: A simulated run of O3's size, cut at one an hour. It lacks the mark, so that it stands for a real release.
RUN = simulate(dataclasses.replace(PRESETS["catalogue"], far_cut_hz=1 / 3600, injections_per_day=1.25), 5).triggers
RUN = RUN.loc[RUN["pipeline"] != "cwb", COLUMNS]
START = RUN["gps_time"].min()


def cut_at(cut, rows=RUN):
    return rows[rows["far_hz"] <= parse_far_cut_hz(cut)].reset_index(drop=True)


DAILY = cut_at("1/day")


def with_row(rows, day=20.5, **columns):
    row = trigger(gps_time=START + day * 86400, p_astro=0.01, chirp_mass=9.0) | columns
    return pd.concat([rows, pd.DataFrame([row])], ignore_index=True)


def coverage_of(rows):
    return build_content(Delivery(trigger_frame(rows, "a"), None, ()), Declared(), lambda name: None).coverage


def cut_of(rows):
    return describe_far_cut(coverage_of(rows).far_cut_hz)


def printed(values, figures):
    return [float(f"{value:.{figures}g}") for value in values]


@pytest.fixture
def ingest(table):
    """Stores rows as the next revision of one release, and gives that."""
    return lambda rows, **options: Catalogue().ingest(table(*rows.to_dict("records")), release="a", **options).revision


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


EDITS = st.one_of(
    st.builds(
        lambda log_far, **columns: lambda rows, _: with_row(rows, far_hz=10**log_far, **columns),
        log_far=st.floats(-12, -2),
        day=st.sampled_from([20.5, 250.0]),
        pipeline=st.sampled_from(["gstlal", "pycbc", "cwb", "mine"]),
        chirp_mass=st.sampled_from([9.0, np.nan]),
        snr=st.sampled_from([9.0, np.nan]),
    ),
    st.just(lambda rows, index: rows.drop(index)),
    st.builds(
        lambda figures: (
            lambda rows, index: rows.assign(
                far_hz=rows["far_hz"].mask(rows.index == index, printed([rows["far_hz"][index]], figures)[0])
            )
        ),
        st.integers(1, 2),
    ),
)


@settings(max_examples=30)
@given(st.sampled_from(["2/year", "20/year", "1/day", "2/day"]), st.integers(0, 40), st.integers(0, 3), EDITS)
@example("2/year", 2, 0, lambda rows, _: with_row(rows, far_hz=1e-5))
def test_one_row_moves_no_coverage_or_is_refused(cut, n_strays, rank, edit):
    """Strays beyond the cut bring the release to each side of the point where the cut must change."""
    rows = pd.concat([cut_at(cut), RUN[RUN["far_hz"] > parse_far_cut_hz(cut)].head(n_strays)], ignore_index=True)
    found = []
    for each in (rows, edit(rows, rows["far_hz"].nlargest(4).index[rank])):
        try:
            found.append(coverage_of(each))
        except GwcatdbError as error:
            found.append(str(error))
    refusals = [each for each in found if isinstance(each, str)]
    assert all("a, row" in each and " --" in each for each in refusals)
    assert refusals or found[0] == found[1]


def test_a_few_weak_rows_never_loosen_a_tight_cut(ingest):
    tight, strays = cut_at("2/year"), DAILY[DAILY["far_hz"] > 1e-5]
    assert cut_of(pd.concat([tight, strays.head(2)])) == "2 a year"
    with pytest.raises(RefusedError, match=r"One row decides.*--far-cut 2/year or --far-cut 1/day"):
        cut_of(pd.concat([tight, strays.head(3)]))
    with pytest.raises(RefusedError, match=r"from noise alone, and these data have 6 such triggers.*--far-cut"):
        cut_of(pd.concat([tight, strays.head(6)]))
    ingest(tight)
    assert describe_far_cut(ingest(strays.head(3), add=True).coverage.far_cut_hz) == "2 a year"
    assert describe_far_cut(ingest(DAILY).coverage.far_cut_hz) == "one a day"


def test_a_stretch_that_was_cut_more_tightly_cannot_be_added_unseen(ingest):
    is_early = DAILY["gps_time"] < START + 50 * 86400
    ingest(DAILY[is_early])
    late = cut_at("2/year", DAILY[~is_early])
    with pytest.raises(RefusedError, match=r"these data have 0 such triggers.*--far-cut"):
        ingest(late, add=True)
    assert ingest(late, add=True, far_cut="2/year").number == 2


def test_one_row_moves_no_other_score(mock_only, table):
    query = (
        "select event, model, confidence, log_odds, signal_rate_per_year from current_scores where release = '{}' "
        "order by event, model"
    )
    highest = DAILY["far_hz"].idxmax()
    edits = {
        "whole": DAILY,
        "stray": with_row(DAILY, far_hz=3e-5),
        "loud": with_row(DAILY, far_hz=1e-12, snr=20.0, p_astro=1.0),
        "fewer": DAILY.drop(highest),
        "rounded": DAILY.assign(far_hz=DAILY["far_hz"].mask(DAILY.index == highest, 1.2e-5)),
    }
    scores = {}
    for name, rows in edits.items():
        scored(mock_only, table(*rows.to_dict("records")), name)
        found = mock_only.sql(query.format(name)).set_index(["event", "model"])
        scores[name] = found["confidence"].fillna(found["log_odds"] - np.log(found["signal_rate_per_year"]))
    assert set(mock_only.models()["version"]) == {1}
    for name, each in scores.items():
        moved = (each - scores["whole"]).abs().fillna(1) > 1e-9
        assert len(set(moved.index[moved].get_level_values("event"))) == (name != "whole")


@pytest.mark.parametrize("cut", ["2/year", "12/year", "100/year", "1/day", "2/day", "10/day", "1/hour"])
def test_the_cut_is_that_of_the_bulk_however_the_fars_are_printed(cut):
    rows = cut_at(cut)
    for figures in (17, 2, 1):
        assert far_cut_option(coverage_of(rows.assign(far_hz=printed(rows["far_hz"], figures))).far_cut_hz) == cut


def test_every_rung_can_be_declared_as_it_is_printed():
    assert [parse_far_cut_hz(far_cut_option(each)) for each in LADDER_HZ] == LADDER_HZ.tolist()


def test_searches_that_were_cut_differently_share_the_tightest_cut():
    assert cut_of(RUN[(RUN["pipeline"] != "mbta") | (RUN["far_hz"] < 1 / 86400)]) == "one a day"


def test_a_small_file_and_a_list_of_significant_events_keep_every_trigger_within_the_cut():
    assert cut_of(cut_at("2/year").head(40)) == "one a day"
    significant = RUN.groupby(RUN["gps_time"] // 10)["far_hz"].transform("min") < 2 / SECONDS_PER_YEAR
    assert cut_of(with_row(RUN[significant], pipeline="mine")) == "one an hour"


def test_a_search_with_too_few_triggers_must_be_declared(ingest):
    without = DAILY[DAILY["pipeline"] != "mbta"]
    ingest(without)
    before = row_counts(Catalogue())
    significant = cut_at("2/year").query("pipeline == 'mbta'")
    for rows in (significant.head(1), significant):
        with pytest.raises(RefusedError, match=r"csv, rows? 2.*MBTA has \d+ triggers? in O3a.*--searched mbta"):
            ingest(rows, add=True)
    assert row_counts(Catalogue()) == before
    declared = ingest(significant, add=True, searched="mbta")
    assert ingest(pd.concat([without, significant.iloc[1:]])).coverage == declared.coverage


def test_a_search_that_shrinks_is_refused_and_one_that_goes_is_no_longer_covered(ingest):
    ingest(DAILY, searched="gstlal,mbta,pycbc")
    with pytest.raises(RefusedError, match="MBTA has"):
        ingest(DAILY.query("pipeline != 'mbta' or far_hz < 1e-8"), allow_drop=True)
    assert ingest(DAILY.query("pipeline != 'mbta'"), allow_drop=True).coverage.pipelines == ("gstlal", "pycbc")


def test_a_new_revision_keeps_the_coverage_until_the_bulk_or_a_declaration_changes_it(ingest):
    first = ingest(DAILY, far_cut="2/day", searched="cwb")
    assert ingest(DAILY) == first
    second = ingest(with_row(DAILY, far_hz=1e-3, snr_v1=3.0))
    assert (second.coverage, second.far_cut_is_declared, second.declared_pipelines) == (first.coverage, True, ("cwb",))
    assert "cwb" not in ingest(DAILY, uncovered="cwb").coverage.pipelines
    tight = ingest(cut_at("2/year"), allow_drop=True)
    assert (describe_far_cut(tight.coverage.far_cut_hz), tight.far_cut_is_declared) == ("2 a year", False)


def test_a_small_revision_keeps_the_coverage_too(ingest):
    rows = [trigger(10 * n) for n in range(10)]
    first = ingest(pd.DataFrame([*rows, trigger(0, "mbta")]))
    assert ingest(pd.DataFrame([*rows, trigger(500, far_hz=1e-4)])).coverage == first.coverage
    looser = ingest(pd.DataFrame([*rows, *(trigger(500 + 10 * n, far_hz=1e-4) for n in range(4))]))
    assert describe_far_cut(looser.coverage.far_cut_hz) == "one an hour"


def test_coverage_that_was_stored_by_other_rules_is_not_inferred_again(ingest, monkeypatch):
    rows = with_row(cut_at("2/year"), pipeline="mine", far_hz=1e-8)
    with monkeypatch.context() as patch:
        patch.setattr("gwcatdb.ingest.coverage.far_cut.FEWEST_FOR_A_BULK", 10**6)
        first = ingest(rows)
    assert describe_far_cut(first.coverage.far_cut_hz) == "one a day"
    assert ingest(rows) == first
    assert ingest(with_row(rows.head(0), day=30.5, far_hz=1e-9), add=True).coverage == first.coverage


def test_a_row_without_the_chirp_mass_is_refused_until_that_is_declared_uncovered(ingest):
    gap = with_row(DAILY, chirp_mass=None)
    with pytest.raises(RefusedError, match=rf"row {len(gap) + 1}: the chirp mass of GstLAL .*ered gstlal.chirp_mass\."):
        ingest(gap)
    first = ingest(gap, uncovered="GstLAL.mchirp")
    assert quantities(first, "mbta") - quantities(first, "gstlal") == {"chirp_mass"}
    assert ingest(gap.iloc[1:]).coverage == first.coverage
    assert ingest(DAILY).coverage == first.coverage
    assert "chirp_mass" in quantities(ingest(DAILY, confirm="coverage"), "gstlal")
    with pytest.raises(RefusedError, match="chirp mass of GstLAL"):
        ingest(gap.tail(1), add=True)
    assert "chirp_mass" not in quantities(ingest(DAILY.drop(columns="chirp_mass")), "gstlal")


@pytest.mark.parametrize(
    ("uncovered", "message"),
    [("gstlal", "has triggers"), ("snr", "as in mbta.chirp_mass"), ("mbta.x", "as in"), ("spiir.snr", "here are")],
)
def test_what_cannot_be_uncovered_is_refused(ingest, uncovered, message):
    with pytest.raises(InputError, match=message):
        ingest(DAILY.head(9), uncovered=uncovered)


@pytest.mark.parametrize("spelling", ["gstlall", "gstlal_rerun", "cwb_bbh"])
def test_half_a_search_under_another_name_is_refused(ingest, spelling):
    is_respelt = (DAILY["pipeline"] == "gstlal") & (DAILY.index % 2 == 0)
    pipelines = DAILY["pipeline"].replace("gstlal", "cwb" if "cwb" in spelling else "gstlal")
    rows = DAILY.assign(pipeline=pipelines.mask(is_respelt, spelling))
    with pytest.raises(RefusedError, match=f"may be a spelling of (GstLAL|cWB).*--searched {spelling}"):
        ingest(rows)
    assert spelling in ingest(rows, searched=spelling).coverage.pipelines


def test_cwb_bbh_is_cwb_unless_the_release_has_both(table):
    def pipelines(release, *rows, **options):
        return Catalogue().ingest(table(*rows), release=release, **options).revision.coverage.pipelines

    assert pipelines("a", trigger(0, "cWB-BBH"), searched="cWB-BBH") == ("cwb",)
    assert pipelines("a", trigger(0, "cWB-BBH"), trigger(50, "cwb_bbh"), add=True) == ("cwb",)
    assert pipelines("a", trigger(0, "cWB-BBH", far_hz=1e-8), add=True) == ("cwb", "cwb_bbh")
    assert pipelines("b", trigger(0, "cWB-BBH"), trigger(50, "cWB")) == ("cwb", "cwb_bbh")
    assert pipelines("b", trigger(0, "cWB-BBH"), trigger(50, "cWB-BBH")) == ("cwb",)
    assert pipelines("c", trigger(0, "cWB-BBH"), searched="cwb,cwb_bbh") == ("cwb", "cwb_bbh")


def test_the_real_files_keep_their_cuts_and_o3b_below_two_a_year_gets_that(shared_data, o3_files, ingest):
    files = {
        "o4/gwtc-4.1-sample.csv": "two a day",
        "o4/o4a-far-by-pipeline.csv": "two a day",
        "o3/tables/GWTC-2.1.csv": "one an hour",
        "o3/tables/GWTC-3.csv": "none",
    }
    for file, cut in files.items():
        stored = Catalogue().ingest(shared_data / file, release=file, far_unit="per-year").revision
        assert describe_far_cut(stored.coverage.far_cut_hz) == cut
    sample = pd.read_csv(shared_data / "o4/gwtc-4.1-sample.csv")
    with pytest.raises(InputError, match="probably in Hz"):
        ingest(sample.assign(far_per_year=sample["far_per_year"] / SECONDS_PER_YEAR))
    o3b = pd.read_csv(o3_files["GWTC-3.0"])
    assert cut_of(o3b.assign(far_hz=printed(o3b["far_hz"], 2))) == "one a day"
    assert cut_of(cut_at("2/year", o3b)) == "2 a year"
