import dataclasses
import io
import itertools
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.analysis.drift.checks import kind_of
from gwcatdb.domain.errors import GwcatdbError, InputError, RefusedError
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.ingest.mocks.simulated import write_simulation
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.report import load_report
from gwcatdb.publish.summary import summary
from gwcatdb.simulation import Preset, simulate
from tests.manual import run_examples
from tests.mocks import TRAINING
from tests.segments import write_network
from tests.sky import FLAGGED, LONE, LOUD, UP
from tests.support import trigger


@pytest.fixture(scope="module")
def noisy_mock(tmp_path_factory):
    """A database that holds a mock with enough noise for `combined`."""
    folder = tmp_path_factory.mktemp("purity")
    triggers, injections = write_simulation(simulate(TRAINING, 0), folder)
    Catalogue(folder / "catalogue.sqlite").ingest(triggers, injections=injections, release="mock")
    return folder / "catalogue.sqlite"


@pytest.fixture
def scored(noisy_mock):
    """Makes a release that `lr`, or the models given, have scored, in the test's own copy of that database."""
    catalogue = Catalogue(shutil.copy(noisy_mock, "catalogue.sqlite"))

    def add(release, rows, models=("lr",), recipe="stable", on="mock", **options):
        pd.DataFrame(rows).to_csv("rows.csv", index=False)
        catalogue.ingest("rows.csv", release=release, **options)
        for model in models:
            catalogue.train(model, on=on, classifier=model, for_release=release, recipe=recipe)
        catalogue.score(release, models=models)
        return catalogue

    return add


@pytest.fixture(scope="module")
def run():
    """The triggers of a simulated observing run, from three of the MDC's searches, cut at one a day, with no masses."""
    sky = {"injections_per_day": 3.8, "source_mix": (2, 5, 93)}
    triggers = simulate(Preset(days=150, gps_start=OBSERVING_RUNS["O3a"][0], far_cut_hz=1 / 86400, **sky), 1).triggers
    return triggers.loc[triggers["pipeline"] != "cwb", ["gps_time", "pipeline", "far_hz", "snr", "p_astro"]]


def baseline_count(triggers, fdr=0.1):
    """Benjamini and Hochberg's rule on each candidate's lowest FAR, with a trial for each pipeline."""
    triggers = triggers.sort_values("gps_time")
    read = triggers[triggers["pipeline"] != "pycbc_bbh"]
    far_hz = np.sort(read.groupby((read["gps_time"].diff() > 1).cumsum())["far_hz"].min())
    expected = far_hz * read["pipeline"].nunique() * np.ptp(triggers["gps_time"].to_numpy())
    return np.flatnonzero(expected <= fdr * np.arange(1, len(far_hz) + 1)).max() + 1


@pytest.mark.parametrize("release", ["spring", "winter"])
def test_another_model_gives_the_baseline_and_says_so(sky, sky_files, release):
    count, selection = baseline_count(pd.read_csv(sky_files[release])), sky.select(release, model="mlp")
    assert (len(selection.rows), selection.baseline_count, selection.is_baseline) == (count, count, True)
    assert "This is the baseline, over the pipelines of mlp" in selection.sentence
    assert selection.rows["min_far_per_year"].is_monotonic_increasing
    assert "too little" not in sky.drift(release).sentence


@pytest.mark.sqlite_only
def test_the_baseline_on_the_real_o3_files(o3):
    assert [o3.select(release, model="lr").baseline_count for release in ("GWTC-2.1", "GWTC-3.0")] == [39, 32]


def test_the_baseline_by_hand(scored):
    fars = [(0.01, ""), (0.02, ""), (0.36, ""), (0.38, ""), (3, ""), (0.001, ">")]
    rows = [trigger(10 * n, far_hz=f"{bound}{far / 8.64e6}") for n, (far, bound) in enumerate(fars)]
    selection = scored("by-hand", rows).select("by-hand", livetime_days=100)
    assert selection.rows["q_value"].tolist() == pytest.approx([0.01, 0.01, 0.095, 0.095])
    assert selection.expected_noise == pytest.approx(0.38)


def test_a_selected_bound_is_shown_as_one(scored, cli):
    rows = [
        trigger(0, far_hz="<1e-12", p_astro=">0.99"),
        trigger(0, "pycbc", far_hz=1e-12, p_astro=0.99),
        trigger(10, far_hz=1e-11, p_astro=0.999),
        trigger(10, "pycbc", far_hz="<1e-10", p_astro=">0.99"),
    ]
    catalogue = scored("bounds", rows)
    selected = catalogue.select("bounds", livetime_days=100).rows.sort_values("gps_time")
    assert selected[["far_bound", "p_astro_bound"]].fillna("").to_numpy().tolist() == [["<", ">"], ["", ""]]
    assert "<3.2e-05" in cli("--db", str(catalogue.database), "select", "bounds", "--livetime-days", "100").out


def test_combined_holds_the_mean_of_one_less_p_astro_to_the_target(scored, run):
    assert "but has not scored run@1" in scored("run", run).select("run").sentence
    catalogue = scored("run", run, ["combined"])
    selection = catalogue.select("run")
    assert not selection.is_baseline
    assert selection.baseline_count == baseline_count(run) > 20
    doubts = 1 - catalogue.sql("select combined_p_astro from catalogue where release = 'run'").iloc[:, 0]
    means = doubts.sort_values().expanding().mean()
    assert selection.rows["q_value"].tolist() == pytest.approx(means[means <= 0.1].tolist())
    assert selection.expected_noise == pytest.approx((1 - selection.rows["combined_p_astro"]).sum())
    blind = scored("blind", run.drop(columns="p_astro"), ["combined"]).select("blind")
    pd.testing.assert_frame_equal(blind.rows[["event", "q_value"]], selection.rows[["event", "q_value"]])
    shorter = catalogue.select("run", livetime_days=selection.livetime_days / 2)
    assert shorter.rows["q_value"][50] == pytest.approx(selection.rows["q_value"][50] / 2, rel=0.06)
    assert "unlike the stored p_astro" in shorter.sentence
    assert "doubtful" not in selection.sentence
    assert "doubtful" in catalogue.select("run", livetime_days=20).sentence
    assert "not compared with a mock: that needs a classifier" in catalogue.drift("run", model="combined").sentence


def test_several_releases_give_one_list_in_which_shared_time_is_the_first_ones(scored, run, cli):
    """`half` has the first half of the run, with FARs that are worse. `whole` has all of it, and `late` is of O4a."""
    middle = run["gps_time"].median()
    scored(
        "half", run[run["gps_time"] < middle].eval("far_hz = far_hz * 1.5").query("far_hz < 1 / 86400"), ["combined"]
    )
    scored("whole", run.assign(gps_time=run["gps_time"] + 0.01), ["combined"])
    late = run.assign(gps_time=run["gps_time"] - OBSERVING_RUNS["O3a"][0] + OBSERVING_RUNS["O4a"][0])
    catalogue = scored("late", late.eval("far_hz = far_hz * 0.9"), ["combined", "lr"])
    rows = catalogue.sql("select * from catalogue where release in ('half', 'whole', 'late')")
    end_of_half = rows["gps_time"][rows["release"] == "half"].max()
    rows = rows[(rows["release"] != "whole") | (rows["gps_time"] > end_of_half + 1)]
    means = (1 - rows["combined_p_astro"]).sort_values().expanding().mean()

    selection = catalogue.select(["half", "whole", "late"])
    assert selection.rows["q_value"].tolist() == pytest.approx(means[means <= 0.1].tolist(), abs=1e-6)
    expected = rows.loc[means.index[means <= 0.1]]
    assert selection.rows["event"].is_unique
    assert dict(selection.rows[["event", "release"]].values) == dict(expected[["event", "release"]].values)
    half, whole, _ = selection.parts
    assert (half.n_selected, whole.n_selected) == tuple(expected["release"].value_counts()[["half", "whole"]])
    assert half.livetime_days + whole.livetime_days == pytest.approx(whole.livetime.days, rel=0.01)
    assert "belongs to the first one named, which leaves whole@1 about 7" in selection.sentence
    pd.testing.assert_frame_equal(catalogue.select(["whole", "half"]).rows, catalogue.select(release="whole").rows)

    by_far = np.sort(rows["best_far_per_year"]) * 3 * selection.livetime_days / 365.25
    assert selection.baseline_count == np.flatnonzero(by_far <= 0.1 * np.arange(1, len(rows) + 1)).max() + 1

    rejected, accepted = selection.rows["event"].iloc[-1], rows["event"][means.index[-1]]
    catalogue.review(rejected, status="rejected")
    catalogue.review(accepted, status="accepted")
    catalogue.review(selection.rows["event"][0], status="follow-up")
    after = catalogue.select(["half", "whole", "late"])
    pd.testing.assert_frame_equal(after.rows.drop(columns="review"), selection.rows.drop(columns="review")[:-1])
    assert after.expected_noise == pytest.approx((1 - after.rows["combined_p_astro"]).sum())
    assert (after.left_out, after.lowest_log_odds) == ({rejected: "rejected"}, selection.lowest_log_odds)
    result = cli("--db", catalogue.database, "select", "half", "whole", "late", "--format", "csv")
    assert pd.read_csv(io.StringIO(result.out))["review"].dropna().tolist() == ["follow-up"]
    assert f"review has rejected them: {rejected}." in result.err

    mixed = scored("bare", run).select(["bare", "late"])
    assert mixed.is_baseline and "but has not scored bare@1." in mixed.sentence
    assert mixed.expected_noise == pytest.approx(
        mixed.rows["min_far_per_year"].max() * 3 * mixed.livetime_days / 365.25
    )
    scored("one", [trigger()])
    scored("labelled", [trigger(0, label=1), trigger(9, label=0)])
    catalogue.ingest(run[:30], release="unscored")
    for other, options, message in (
        ("one", {}, "one@1 spans no time"),
        ("labelled", {}, "the mock labelled@1"),
        ("unscored", {}, "unscored@1 has no scores"),
        ("whole", {"livetime_days": 100}, "is one release's"),
    ):
        with pytest.raises(GwcatdbError, match=message):
            catalogue.select(["late", other], **options)


def test_each_run_takes_its_own_live_time_from_the_segments(scored, run):
    """O3a's detectors are off for most of each long wait between candidates, and O4a has no segments."""
    start = OBSERVING_RUNS["O3a"][0]
    later = run.assign(gps_time=run["gps_time"] - start + OBSERVING_RUNS["O4a"][0])
    catalogue = scored("o3", run, ["lr", "combined"])
    scored("both", pd.concat([run, later]), ["combined"])
    spanned, scores = catalogue.select("o3"), catalogue.sql("select * from current_scores")
    times = np.sort(run["gps_time"] - start) / 86400
    off = [(a + 0.01, b - 0.01) for a, b in itertools.pairwise(times) if b - a > 0.9]
    on = np.reshape([0, *np.ravel(off), times[-1] + 0.01], (-1, 2))
    last_change = len(catalogue.log())
    catalogue.segments(write_network(origin=start, H1=on, L1=on, V1=on))

    selection = catalogue.select("o3")
    assert (spanned.livetime_source, selection.livetime_source) == ("span", "segments and span")
    assert np.diff(on).sum() < selection.livetime_days < 0.9 * spanned.livetime_days
    given = catalogue.select("o3", livetime_days=selection.livetime_days)
    pd.testing.assert_frame_equal(selection.rows, given.rows)
    assert selection.rows["q_value"][20] < spanned.rows["q_value"][20]
    pd.testing.assert_frame_equal(catalogue.sql("select * from current_scores"), scores)
    assert catalogue.drift("o3").livetime.days == selection.livetime_days

    [own_rate] = re.findall(r"\d+ a year in O3a", selection.sentence)
    stored = catalogue.sql("select per_year from signal_rates where observing_run = 'O4a'").iloc[0, 0]
    assert re.findall(r"\d+ a year in O\w+", catalogue.select("both").sentence) == [
        own_rate,
        f"{stored:g} a year in O4a",
    ]

    for as_of, words in ((None, "from the segments of O3a"), (last_change, "the span of the release")):
        report = load_report(catalogue.database, ["o3"], ReportOptions(models=("lr",), fdr=0.1, as_of=as_of))
        assert summary(report).count(words) == 2


def test_a_span_that_cannot_explain_the_weak_candidates_is_refused(scored):
    """As with time slides: forty triggers of one a day, in under an hour."""
    rows = [trigger(60 * n, far_hz=1e-5) for n in range(40)]
    catalogue = scored("slides", rows, recipe="paper")
    with pytest.raises(RefusedError, match=r"for GstLAL \(40\).*--livetime-days"):
        catalogue.select("slides")
    assert catalogue.select("slides", livetime_days=50).rows.empty
    assert scored("declared", rows, livetime_days=50).select("declared").livetime_source == "declared"
    assert len(scored("injected", [row | {"label": 1} for row in rows]).select("injected").rows) == 40


def later_half_removed(run):
    return run[(run["pipeline"] != "gstlal") | (run["gps_time"] < run["gps_time"].median())]


def test_each_search_counts_for_its_own_time(scored, run):
    catalogue = scored("gap", later_half_removed(run), ["lr", "combined"])
    selection, drift = catalogue.select("gap", model="lr"), catalogue.drift("gap")
    [gap] = selection.run.revision.coverage.gaps
    days = 3 * selection.livetime_days - (run["gps_time"].max() - gap.gps_start) / 86400
    assert selection.expected_noise == pytest.approx(selection.rows["min_far_per_year"].max() * days / 365.25, rel=0.01)
    assert not drift.differs
    counts = {(each.pipeline, each.scope): each.by_far.most_noise for each in drift.checks if kind_of(each) == "counts"}
    assert ("gstlal", "without GstLAL") not in counts
    assert counts["gstlal", ""] == pytest.approx(0.9 * (gap.gps_start - run["gps_time"].min()) / 86400, rel=0.01)
    [late] = [each for each in drift.checks if kind_of(each) == "patterns" and each.scope and each.group == "marginal"]
    assert {pipeline for pattern in late.patterns for pipeline in pattern} == {"mbta", "pycbc"}


@pytest.mark.parametrize("options", [{"searched": "gstlal"}, {"recipe": "paper"}], ids=["overruled", "unheeded"])
def test_a_silence_that_the_scores_count_as_evidence_is_a_difference(scored, run, options):
    drift = scored("half", later_half_removed(run), **options).drift("half")
    assert re.search(r"differs .* from GstLAL \(from 2019-06-\d+ to the end of O3a\)", drift.sentence)


def test_an_outside_search_with_too_many_weak_triggers_is_a_difference(scored, run):
    rng, start = np.random.default_rng(0), run["gps_time"].min()
    outside = {"gps_time": start + rng.uniform(0, 149 * 86400, 900), "far_hz": rng.uniform(0, 1 / 86400, 900)}
    rows = pd.concat([run, pd.DataFrame(outside).assign(pipeline="ias", snr=8.0, p_astro=0.2)])
    assert "in: the count of weak triggers from ias." in scored("both", rows, recipe="paper").drift("both").sentence


def test_only_a_labelled_mock_may_have_the_noise_of_the_training_mock(scored):
    slides = simulate(dataclasses.replace(TRAINING, days=4), 1)
    catalogue = scored("slides", slides.triggers, recipe="paper")
    assert "the count of weak triggers from" in catalogue.drift("slides").sentence
    catalogue.ingest(slides.triggers, injections=slides.injections, release="labelled")
    catalogue.score("labelled")
    assert "counts" not in map(kind_of, catalogue.drift("labelled").alarms)


def test_the_combined_fars_are_tested_on_the_release_itself(scored, run):
    catalogue = scored("run", run, ["lr", "combined"])
    for model in ("lr", "combined"):
        assert "at about the rate that their combined FARs state" in catalogue.drift("run", model=model).brief
    # Each search has 1.8 times its noise, which is too little to refuse, and all of it is the others' too.
    is_signal = run["gps_time"].round().isin(run["gps_time"][run["far_hz"] < 3e-8].round())
    noise = run[~is_signal & (run["pipeline"] == "gstlal")]
    noise = pd.concat([noise, noise.assign(gps_time=noise["gps_time"] + 1000).sample(frac=0.8, random_state=0)])
    shared = pd.concat([run[is_signal], noise, *(noise.assign(pipeline=each) for each in ("mbta", "pycbc"))])
    drift = scored("shared", shared, ["combined"], on="simulated-sky").drift("shared", out="out")
    assert drift.differs
    assert "differs from what its FARs state in: the rate of candidates by combined FAR" in drift.sentence
    assert drift.consequence in Path("out/drift.html").read_text()


def test_the_commands(scored, run, cli):
    louder = run.assign(snr=run["snr"].mask(run["pipeline"].eq("mbta"), run["snr"] + 1))
    db = str(scored("louder", louder, ["lr", "combined"]).database)
    result = cli("--db", db, "select", "louder", "--fdr", "0.1", "--format", "csv", "--verbose")
    assert pd.read_csv(io.StringIO(result.out))["q_value"].between(0, 0.1).all()
    assert all(
        words in result.err
        for words in ("Expected noise events", f"selects {baseline_count(run)}.", "simulated training data")
    )
    result = cli("--db", db, "drift", "louder", "--out", "drift")
    assert "differs from the simulated mock mock@1 in: the SNR of MBTA" in result.out
    assert "MBTA SNR, marginal candidates" in Path("drift/drift.html").read_text()
    assert len(list(Path("drift").glob("*.png"))) == 5


def test_no_difference_from_the_simulator_is_called_circular_for_o3_alone(scored, run):
    in_o4 = run.assign(gps_time=run["gps_time"] - OBSERVING_RUNS["O3a"][0] + OBSERVING_RUNS["O4a"][0])
    sentences = [scored(name, rows).drift(name).sentence for name, rows in (("o3", run), ("o4", in_o4))]
    assert [(each.startswith("No difference"), "circular" in each) for each in sentences] == [
        (True, True),
        (True, False),
    ]


def test_a_list_of_significant_events_only(scored, run):
    catalogue = scored("significant", run[run["far_hz"] < 6e-8])
    assert "Not tested (the list holds significant events only)" in catalogue.drift("significant").sentence


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([trigger(None, name="GW200101_000000")], {}),
        ([trigger(0, "spiir"), trigger(9, "spiir")], {"searched": "gstlal"}),
        ([trigger(0, far_hz=0.1), trigger(9)], {}),
    ],
    ids=["one-name", "none-scored", "no-cut"],
)
def test_what_cannot_be_tested_is_said(scored, request, rows, options):
    release = request.node.callspec.id
    catalogue = scored(release, rows, **options)
    result = catalogue.drift(release, out="out")
    assert (result.differs, result.findings) == (False, ())
    assert "too little to test" in result.sentence
    assert catalogue.select(release, livetime_days=100).rows.empty


def test_refusals(scored):
    catalogue = scored("one", [trigger()])
    with pytest.raises(RefusedError, match="--livetime-days"):
        catalogue.select("one")
    with pytest.raises(RefusedError, match="has no scores"):
        catalogue.drift("mock")
    for options in ({"fdr": 10}, {"fdr": float("nan")}, {"livetime_days": 0}):
        with pytest.raises(InputError, match="but must"):
            catalogue.select("one", **options)


def test_only_the_candidate_that_is_unlike_the_mock_is_flagged(sky):
    flagged = sky.sql("select distinct event, outlier_reason from current_scores where model = 'lr'").set_index(
        "event"
    )["outlier_reason"]
    assert flagged[FLAGGED] == "GstLAL SNR 900 at this FAR"
    assert flagged[[LONE, LOUD, UP]].isna().all()


def test_the_flags_on_real_events(o3):
    flagged = o3.sql(
        "select distinct e.name, s.outlier_reason from scores s join candidates c on c.id = s.candidate_id "
        "join events e on e.id = c.event_id where s.confidence is not null"
    ).set_index("name")["outlier_reason"]
    assert flagged["GW200229_130505"] == "GstLAL SNR 73 at this FAR"
    assert flagged[["GW200112_155838", "GW200105_162426", "GW190425_081805"]].isna().all()


def test_the_page(cli):
    run_examples("docs/purity.md", cli)
    assert Path("drift/drift.html").exists()
