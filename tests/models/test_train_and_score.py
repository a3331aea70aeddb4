import numpy as np
import pytest

from gwcatdb.domain.errors import InputError, NotFoundError, RefusedError
from tests.sky import BBH_FAVOURED, N_CANDIDATES, N_SCORED, N_SIGNALS
from tests.support import column, row_counts, trigger


def current(catalogue):
    rows = catalogue.sql('select distinct "release", revision, model, version from current_scores order by 1, 3')
    return [f"{release}@{revision} {model}@{version}" for release, revision, model, version in rows.to_numpy()]


@pytest.fixture
def two_releases(with_mock, table):
    """`narrow` covers GstLAL; `wide` covers GstLAL and PyCBC."""
    with_mock.ingest(table(trigger(0), trigger(10)), release="narrow")
    with_mock.ingest(table(trigger(0), trigger(10, "pycbc")), release="wide")
    return with_mock


def test_the_o3_scores(o3):
    counts = o3.sql(
        'select "release", model, version, count(*), sum(case when max_p_astro >= 0.5 then 1 else 0 end) '
        "from current_scores group by 1, 2, 3 order by 1, 2"
    )
    assert counts.to_numpy().tolist() == [
        ["GWTC-2.1", "combined", 1, 505, 44],
        *(["GWTC-2.1", model, 1, 368, 35] for model in ("lr", "mlp", "xgboost")),
        ["GWTC-3.0", "combined", 2, 550, 32],
        *(["GWTC-3.0", model, 2, 416, 27] for model in ("lr", "mlp", "xgboost")),
    ]


def test_each_release_is_scored_by_the_versions_that_fit_it(sky):
    counts = sky.sql(
        'select "release", model, version, count(*), sum(case when max_p_astro >= 0.5 then 1 else 0 end) '
        "from current_scores group by 1, 2, 3 order by 1, 2"
    )
    assert counts.to_numpy().tolist() == [
        ["spring", "combined", 1, N_CANDIDATES["spring"], N_SIGNALS + 2],
        *(["spring", model, 1, N_SCORED["spring"], N_SIGNALS + 1] for model in ("lr", "mlp", "xgboost")),
        ["winter", "combined", 2, N_CANDIDATES["winter"], N_SIGNALS + 5],
        *(["winter", model, 2, N_SCORED["winter"], N_SIGNALS + 3] for model in ("lr", "mlp", "xgboost")),
    ]


def test_pycbc_bbh_enters_the_p_astro_and_the_count_of_combined_alone(sky):
    scores = sky.sql(f"select * from current_scores where event = '{BBH_FAVOURED}' order by model")
    assert scores["max_p_astro"].tolist() == [0.7, 0.375, 0.375, 0.375]
    assert scores["n_pipelines"].tolist() == [3, 2, 2, 2]


def test_verdicts_follow_from_the_two_thresholds(sky):
    scores = sky.sql("select * from score_history where model <> 'combined'")
    is_confident, is_astro = scores["confidence"] >= 0.5, scores["max_p_astro"] >= 0.5
    expected = np.select([is_confident & ~is_astro, ~is_confident & is_astro], ["up", "down"], "agree")
    assert scores["verdict"].tolist() == expected.tolist()
    assert set(expected) == {"up", "down", "agree"}


def test_a_far_of_4e_34_a_year_is_stored_and_scored(with_mock, table):
    file = table({"gps_time": 1261872018, "pipeline": "gstlal", "far_per_year": 4e-34, "snr": 25})
    with_mock.curate(file, release="a", out="out", site=False, on="mock")
    scores = with_mock.sql("select * from current_scores")
    assert scores["min_far_per_year"].tolist() == pytest.approx([4e-34] * 4, rel=1e-12, abs=0)
    assert scores["confidence"].between(0.3, 1).sum() == 3
    assert scores["combined_far_per_year"].dropna().tolist() == pytest.approx([4e-34], rel=1e-12, abs=0)
    assert scores["verdict"].isna().all()


def test_a_model_trained_with_cwb_is_refused_on_a_release_without_it(with_mock, sky_files):
    with_mock.ingest(sky_files["winter"], release="winter")
    with_mock.train("all", on="mock", classifier="lr")
    for releases, models in (("winter", "all"), ("winter", "all@1"), ("winter", ()), ((), "all"), ((), ())):
        with pytest.raises(
            RefusedError, match=r"(?s)does not cover: cWB.*gwcatdb train all --on mock@1 --for winter@1"
        ):
            with_mock.score(releases, models=models)
    assert row_counts(with_mock)["scores"] == 0


def test_each_release_takes_the_highest_version_that_fits(two_releases, caplog):
    for release in ("narrow", "wide"):
        two_releases.train("m", on="mock", classifier="lr", for_release=release)
    with caplog.at_level("DEBUG", "gwcatdb"):
        assert two_releases.score()["status"].tolist() == ["added", "added"]
    levels = {record.message: record.levelname for record in caplog.records}
    assert levels["Skipped for narrow@1: m@2, as needing more than it covers."] == "DEBUG"
    assert current(two_releases) == ["narrow@1 m@1", "wide@1 m@2"]
    assert set(two_releases.score()["status"]) == {"already stored"}


def test_what_is_skipped_takes_one_line_for_each_release(two_releases, caplog):
    for name, release in (("a", "narrow"), ("b", "narrow"), ("c", "wide"), ("d", "wide")):
        two_releases.train(name, on="mock", classifier="lr", recipe="paper", for_release=release)
    two_releases.score()
    assert sorted(line for line in caplog.messages if "Skipped" in line) == [
        "Skipped for narrow@1: c@1 and d@1, as needing more than it covers.",
        "Skipped for wide@1: a@1 and b@1, as narrower than it allows.",
    ]


def test_a_narrower_version_runs_only_by_number_and_is_never_current(two_releases):
    two_releases.train("m", on="mock", classifier="lr", for_release="narrow")
    with pytest.raises(RefusedError, match=r"(?s)leaves out the FAR and SNR of PyCBC.*narrower one as m@1"):
        two_releases.score("wide", models="m")
    assert two_releases.score("wide", models="m@1")["scored"].tolist() == [1]
    assert current(two_releases) == []


def test_a_model_limited_by_its_own_pipelines_fits_a_wider_release(two_releases):
    two_releases.train("g", on="mock", classifier="lr", for_release="narrow", pipelines="gstlal")
    two_releases.score()
    assert current(two_releases) == ["narrow@1 g@1", "wide@1 g@1"]


def test_current_scores_follow_the_newest_scored_revision_and_version(two_releases, table):
    two_releases.train("m", on="mock", classifier="lr", for_release="narrow")
    two_releases.score("narrow")
    two_releases.ingest(table(trigger(0), trigger(10, snr=12.0)), release="narrow")
    two_releases.train("m", on="mock", classifier="lr", for_release="narrow", seed=1)
    assert current(two_releases) == ["narrow@1 m@1"]
    two_releases.score("narrow")
    two_releases.score(["narrow", "narrow@1"], models="m@1")
    assert current(two_releases) == ["narrow@2 m@2"]
    assert column(two_releases, "select count(*) from score_history") == [6]


def test_the_same_training_twice_adds_one_version(with_mock):
    results = [with_mock.train("m", on="mock", classifier="xgboost", seed=seed) for seed in (0, 0, 1)]
    assert [(str(each.version), each.is_new) for each in results] == [("m@1", True), ("m@1", False), ("m@2", True)]


def test_scoring_the_training_mock_marks_what_was_trained_on(with_mock):
    version = with_mock.train("k", on="mock", classifier="knn", features="full", recipe="paper").version
    with_mock.score("mock")
    scores = with_mock.sql("select * from current_scores")
    assert scores["was_trained_on"].sum() == version.n_training == pytest.approx(0.8 * len(scores), abs=4)
    assert scores["confidence"].isna().all()
    assert scores.groupby("label")["probability"].mean().diff().iloc[1] > 0.3


def test_a_candidate_with_no_trigger_from_the_models_pipelines_is_left_out(with_mock):
    version = with_mock.train("c", on="mock", classifier="lr", pipelines="mbta", recipe="paper").version
    [seen] = column(with_mock, "select count(distinct event) from event_triggers where pipeline = 'mbta'")
    assert version.n_training + 2 * (version.n_calibration_signals + version.n_calibration_noise) == seen


def test_too_small_a_mock_is_refused_with_the_counts(catalogue, table):
    catalogue.ingest(table(*(trigger(10 * n, label=int(n < 300)) for n in range(350))), release="tiny")
    before = row_counts(catalogue)
    with pytest.raises(RefusedError, match=r"300 signals and 50 noise events .* 30 and 5 for calibration"):
        catalogue.curate(table(trigger()), release="a", out="out", site=False, on="tiny", recipe="paper")
    assert row_counts(catalogue) == before


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"on": "narrow"}, RefusedError, "has no labels"),
        ({"on": "mok"}, NotFoundError, "Did you mean mock"),
        ({"on": "mock@2"}, NotFoundError, "The revisions are mock@1"),
        ({"pipelines": "gstlal,spiir"}, RefusedError, "has no SPIIR"),
        ({"pipelines": "mbta", "for_release": "narrow"}, RefusedError, "No model can be trained"),
        ({"classifier": "forest"}, InputError, "lr, mlp, knn, xgboost"),
        ({"seed": -1}, InputError, "seed"),
    ],
)
@pytest.mark.sqlite_only
def test_training_that_cannot_be_done(two_releases, options, error, message):
    with pytest.raises(error, match=message):
        two_releases.train("m", **{"on": "mock", "classifier": "lr", **options})


@pytest.mark.sqlite_only
def test_the_far_cut_is_an_input_of_the_stable_recipe_alone(with_mock, table):
    for release, cut in (("tight", "1/day"), ("loose", "2/day")):
        with_mock.ingest(table(trigger()), release=release, far_cut=cut)
        with_mock.train(release, on="mock", classifier="lr", for_release=release)
    with_mock.train("paper", on="mock", classifier="lr", for_release="loose", recipe="paper")
    with pytest.raises(RefusedError, match="needs what tight@1 does not cover: triggers beyond a FAR of one a day"):
        with_mock.score("tight", models="loose@1")
    with pytest.raises(RefusedError, match=r"(?s)narrower.*FAR cut of one a day.*narrower one as tight@1"):
        with_mock.score("loose", models="tight")
    with_mock.score("loose", models="tight@1")
    with_mock.score()
    assert current(with_mock) == ["loose@1 loose@1", "loose@1 paper@1", "tight@1 paper@1", "tight@1 tight@1"]
