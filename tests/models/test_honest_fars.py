"""The check that a search has no more weak triggers than its FARs allow, and what is refused where it fails."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.combined_arrays import O3_SIZED, Frames
from gwcatdb import Catalogue
from gwcatdb.domain.coverage import Coverage, Gap
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.ingest.segments.livetime import livetime_of
from gwcatdb.models.honest_fars import excesses
from gwcatdb.simulation import simulate
from tests.models.supplied.test_supplied import log_odds
from tests.sky import DAY_S
from tests.support import row_counts, scored

O3A, O3B, O4A = (OBSERVING_RUNS[run][0] for run in ("O3a", "O3b", "O4a"))


def noise(pipeline="gstlal", too_low_by=1.0, start=O3A, days=140, per_day=1.0):
    """A search's noise down to `per_day`, evenly spread, with FARs that are too low by a factor."""
    rng, size = np.random.default_rng(list(pipeline.encode())), round(days * per_day)
    far_hz = rng.permutation(np.arange(1, size + 1)) / (days * DAY_S) / too_low_by
    gps_times = start + rng.uniform(0, days * DAY_S, size)
    return pd.DataFrame({"gps_time": gps_times, "pipeline": pipeline, "far_hz": far_hz, "snr": 8.0})


def factors(*parts, far_cut_hz=1 / DAY_S, gaps=(), declared_s=None):
    triggers = pd.concat(parts)
    frames = Frames.of(triggers, pd.DataFrame())
    livetime = livetime_of(frames.truth["gps_time"], None, declared_s)
    found = excesses(frames.loudest, frames.truth.assign(label=None), Coverage(frozenset(), far_cut_hz, gaps), livetime)
    return {count.pipeline: count.factor for count in found}


def near(**expected):
    return pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("factor", [2.5, 12, 1e6])
def test_the_search_and_its_factor_are_found_even_if_every_trigger_looks_significant(factor):
    assert factors(noise(), noise("mbta", factor)) == near(mbta=factor)


def test_under_twice_the_count_passes_however_sure():
    assert factors(noise(too_low_by=1.8, per_day=20)) == {}


def test_over_twice_the_count_passes_if_chance_can_give_it():
    assert factors(*(noise(name, 2.5, days=14) for name in ("cwb", "gstlal", "mbta", "pycbc"))) == {}


@pytest.mark.parametrize("per_day", [0.2, 24])
def test_a_search_is_tested_at_its_own_cut(per_day):
    assert factors(noise(), noise("mbta", per_day=per_day)) == {}
    assert factors(noise(), noise("mbta", 4, per_day=per_day)) == near(mbta=4)


def test_neither_good_runs_nor_the_breaks_between_them_hide_a_bad_one():
    assert factors(noise(), noise(start=O3B), noise(start=O4A)) == {}
    assert factors(noise(), noise(start=O3B, too_low_by=3, per_day=3), noise(start=O4A)) == near(gstlal=3)


@pytest.mark.parametrize("days", [25, 60, 70, 80, 115])
@pytest.mark.parametrize("factor", [12, 365, 365.25 * DAY_S])
def test_an_honest_part_of_a_run_hides_no_other(factor, days):
    honest, slipped = noise(days=140 - days), noise(too_low_by=factor, start=O3A + (140 - days) * DAY_S, days=days)
    assert factors(honest, slipped, noise("mbta")) == pytest.approx({"gstlal": factor}, rel=0.35)


def test_a_search_may_change_its_cut_or_have_a_bad_fortnight():
    assert factors(noise(days=70, per_day=20), noise(start=O3A + 70 * DAY_S, days=70), far_cut_hz=1 / 3600) == {}
    assert factors(noise(), noise(start=O3A + 60 * DAY_S, too_low_by=4, days=14, per_day=4)) == {}


def test_a_gap_is_no_part_of_a_search_s_time():
    parts = noise(), noise("mbta", 3, days=70, per_day=3)
    assert factors(*parts) == {}
    assert factors(*parts, gaps=(Gap("mbta", O3A + 70 * DAY_S, O3B),)) == near(mbta=3)


def test_a_declared_live_time_comes_first():
    assert factors(noise(too_low_by=15, per_day=15), declared_s=15 * 140 * DAY_S) == {}


def test_signals_pass_at_any_rate_and_in_any_list():
    triggers = simulate(replace(O3_SIZED, days=60, injections_per_day=125), 1).triggers
    best_hz = triggers.groupby(triggers["gps_time"].diff().gt(1).cumsum())["far_hz"].transform("min")
    significant = triggers[best_hz < 6e-8]
    in_a_day = significant.assign(gps_time=O3A + significant["gps_time"].diff().gt(1).cumsum() * 20.0)
    for kept in (triggers, triggers[triggers["far_hz"] < 1e-6], triggers[triggers["far_hz"] < 3e-10], in_a_day):
        assert factors(kept) == {}


def test_fars_that_pile_up_at_a_floor_are_no_noise():
    assert factors(noise().assign(far_hz=np.linspace(3e-13, 3.3e-13, 140))) == {}


@pytest.mark.parametrize("floor_per_year", [1e-4, 0.1, 1])
@pytest.mark.parametrize("injections_per_day", [1.25, 12])
def test_one_search_alone_may_give_its_signals_a_floor(injections_per_day, floor_per_year):
    triggers = simulate(replace(O3_SIZED, injections_per_day=injections_per_day), 2).triggers
    for _, own in triggers.groupby("pipeline"):
        assert factors(own.assign(far_hz=own["far_hz"].clip(floor_per_year / 365.25 / DAY_S))) == {}


def test_the_real_lists(shared_data, o3_files):
    o3a, o3b = map(pd.read_csv, o3_files.values())
    assert factors(o3a, o3b) == {}
    assert len(factors(o3b.assign(far_hz=o3b["far_hz"] / 12))) == 4
    catalogue = Catalogue()
    catalogue.ingest(o3a, release="O3a")
    with pytest.raises(RefusedError, match=r"a factor of 5\.9 for ias \(928\)\."):
        ias = shared_data / "catalogues" / "IAS_O3a_triggers.hdf"
        catalogue.curate(ias, release="O3a", pipeline="ias", add=True, out="report")


@pytest.fixture
def bad_file():
    pd.concat([noise(), noise("pycbc", 6, per_day=6)]).to_csv("bad.csv", index=False)
    return "bad.csv"


@pytest.fixture
def slides_file():
    pd.concat([noise(name, 6, per_day=6) for name in ("gstlal", "pycbc")]).to_csv("slides.csv", index=False)
    return "slides.csv"


def remedies(message):
    return [shlex.split(line)[1:] for line in str(message).splitlines() if line.startswith("  gwcatdb ")]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("which", [0, 1], ids=["factor", "live-time"])
def test_a_refused_curate_changes_nothing_and_its_remedies_run(with_mock, slides_file, cli, undrawn, which):
    db, before = ("--db", with_mock.database), row_counts(with_mock)
    options = "--on", "mock", "--searched", "gstlal,pycbc", "--seed", "3", "--no-site"
    result = cli(*db, "curate", slides_file, "--release", "my run", "--out", "report", *options)
    assert result.status
    assert "for PyCBC" in result.err
    assert (row_counts(with_mock), Path("report").exists()) == (before, False)
    remedy = remedies(result.err)[which]
    assert set(options) <= set(remedy)
    assert cli(*db, *remedy).status == 0
    assert with_mock.select("my run").rows.empty


def test_a_refusal_offers_only_what_can_be_right(bad_file, slides_file):
    def refused(file, **options):
        with pytest.raises(RefusedError, match="cannot be scored") as error:
            Catalogue().curate(file, release="run", out="report", **options)
        return error.value

    # One search's excess is not from time slides, and a cut on the old scale would throw most triggers away.
    [by_factor] = remedies(refused(bad_file, far_cut="1/day"))
    assert ("--far-factor" in by_factor, "--far-cut" in by_factor, "1/day" in by_factor) == (True, False, False)
    assert "--far-cut" in remedies(refused(slides_file, far_cut="1/day"))[1]

    Catalogue().ingest(noise(days=80), release="run")
    added = refused(noise(too_low_by=30, start=O3A + 80 * DAY_S, days=60), add=True, far_cut="1/day")
    assert ("Only some of its FARs seem too low" in str(added), remedies(added)) == (True, [])
    # No one factor suits two parts, whichever is the larger.
    pd.concat([noise(days=30), noise(too_low_by=365, start=O3A + 30 * DAY_S, days=110)]).to_csv("mix.csv", index=False)
    joined = refused("mix.csv", far_cut="1/day")
    assert ("from 2019-05-" in str(joined), remedies(joined)) == (True, [])


@pytest.mark.sqlite_only
@pytest.mark.parametrize("which", [0, 1], ids=["gap", "searched"])
def test_a_revision_from_before_gaps_is_scored_once_its_silence_is_settled(with_mock, cli, monkeypatch, which):
    with monkeypatch.context() as as_released:
        as_released.setattr("gwcatdb.ingest.coverage.inference.read_gaps", lambda *_: ())
        with_mock.ingest(pd.concat([noise(days=70), noise("pycbc")]), release="old")
    with pytest.raises(RefusedError, match="no trigger of GstLAL from 2019-06-09 to the end of O3a") as error:
        with_mock.refresh("old")
    assert cli("--db", with_mock.database, *remedies(error.value)[which]).status == 0
    assert "old@2 (real): 210 triggers in 210 events, unchanged" in str(with_mock.ingest(release="old", add=True))
    trained = with_mock.train("lr", on="mock", for_release="old", classifier="lr")
    assert trained.version.span_searches == [(("pycbc",),), ()][which]
    assert with_mock.score("old")["scored"].tolist() == [210]


def test_a_stored_release_that_fails_is_scored_by_no_new_version_and_stops_no_other(with_mock, bad_file, cli, caplog):
    good = pd.concat([noise(start=O3B), noise("pycbc", start=O3B)])
    scored(with_mock, good, "good")
    with_mock.ingest(bad_file, release="bad")
    with_mock.ingest(good.assign(snr=8.5), release="other")
    before = row_counts(with_mock)
    event = with_mock.sql("select event from event_triggers where release = 'bad'").iloc[0, 0]
    for refused in (
        lambda: with_mock.curate(release="bad", out="report"),
        lambda: with_mock.explain(event, release="bad", models="lr"),
        lambda: with_mock.diff("good", "bad"),
        lambda: with_mock.refresh("bad"),
        lambda: with_mock.score(["bad", "other"], models="lr"),
        lambda: with_mock.score("bad"),
    ):
        with pytest.raises(RefusedError, match="cannot be scored") as error:
            refused()
    assert row_counts(with_mock) == before
    assert set(with_mock.score()["release"]) == {"good", "other"}
    assert "bad@1" not in str(with_mock.refresh())
    assert caplog.text.count("bad@1 cannot be scored") == 2

    assert cli("--db", with_mock.database, *remedies(error.value)[0]).status == 0
    assert set(with_mock.score("bad")["revision"]) == {2}


@pytest.mark.sqlite_only
def test_a_factor_that_is_too_small_is_raised_to_the_total(with_mock, bad_file):
    with pytest.raises(RefusedError, match=r"--far-factor gstlal=1\.1,pycbc=(5\.[6-9]|6)"):
        with_mock.curate(bad_file, release="bad", out="report", far_factor="gstlal=1.1,pycbc=2")


@pytest.mark.sqlite_only
def test_the_paper_recipe_still_scores_it_but_without_combined(with_mock, bad_file, undrawn):
    curated = with_mock.curate(bad_file, release="bad", out="report", on="mock", recipe="paper", site=False)
    assert [each.version.name for each in curated.trained] == ["lr-paper", "xgboost-paper", "mlp-paper"]
    assert "already scored" in str(with_mock.refresh("bad"))


@pytest.mark.sqlite_only
def test_simulated_triggers_are_refused_unless_they_have_labels(with_mock):
    slides = simulate(replace(O3_SIZED, days=10, noise_scale=15, injections_per_day=50), 1)
    with_mock.train(
        "lr",
        on="mock",
        classifier="lr",
        for_release=with_mock.ingest(slides.triggers.assign(simulated=True), release="unlabelled").revision.release,
    )
    with pytest.raises(RefusedError, match="cannot be scored"):
        with_mock.score("unlabelled")
    with_mock.ingest(slides.triggers, injections=slides.injections, release="labelled")
    assert len(with_mock.score("labelled")) == 1


@pytest.mark.sqlite_only
def test_supplied_scores_are_refused_too(with_mock):
    with_mock.ingest(pd.concat([noise(), noise("mbta"), noise("pycbc", 6, per_day=6)]), release="bad")
    held_out = log_odds(with_mock, "mock")[::2]
    with_mock.train("mine", on="mock", for_release="bad", scores=held_out)
    with pytest.raises(RefusedError, match="cannot be scored"):
        with_mock.score("bad", models="mine", scores=held_out)
