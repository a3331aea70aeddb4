"""Models that learn from a campaign's signals, against the simulator's noise."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gwcatdb
from benchmarks.campaign_files import cumulative_layout, o4_layout
from benchmarks.campaign_world import world
from benchmarks.campaigns import scored as scored_in_memory
from benchmarks.combined_arrays import Frames
from gwcatdb.db.models import load_parts
from gwcatdb.db.registry import read_registry, snapshot
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.campaigns.signals import load_signals
from gwcatdb.models.combined.weights import CHIRP_MASS_EDGES, SKY_SHARES
from gwcatdb.models.loading import load_model
from gwcatdb.simulation import PRESETS, simulate
from tests.fixtures.campaigns import stored, with_rows, world_triggers
from tests.support import column, members_of, row_counts, scored

ON_THE_LVK = "the LVK's injections, and simulated noise"
on_sqlite = pytest.mark.sqlite_only


def version_of(catalogue, release, model):
    registry = read_registry(catalogue.database)
    return registry.current_run(registry.revision(release), model).version


def model_of(catalogue, version):
    with catalogue.database.reading() as connection:
        return load_model(connection, version)


def signals_of(catalogue, campaign, release, runs):
    registry = read_registry(catalogue.database)
    coverage = registry.revision(release).coverage
    return load_signals(catalogue.database, registry.revision_or_campaign(campaign), coverage, release, runs)


def trained(catalogue, content, name="lr", release="winter", **layout):
    stored(catalogue, content, "altered", **layout)
    return catalogue.train(name, on="altered", classifier=name, for_release=release).version


def test_the_inputs_are_fars_in_o3_and_masses_too_in_o4(surveyed_template):
    for model in ("lr", "xgboost", "mlp", "combined"):
        o3, o4 = (version_of(surveyed_template, release, model) for release in ("winter", "summer"))
        assert {quantity for _, quantity in o3.inputs} == {"far_hz"}
        assert {quantity for _, quantity in o4.inputs} == {"far_hz", "chirp_mass"}
        assert (o3.settings.campaign.observing_runs, o3.settings.campaign.population) == (("O3b",), "gwtc-3")
        assert o3.far_cut_in_words == "one a day (10 a year for cWB)"
    assert set(column(surveyed_template, "select trained_on_simulation from score_history")) == {1}
    surveyed_template.check(sample=50)


@on_sqlite
def test_every_output_says_what_the_models_learnt_from(surveyed, cli, undrawn):
    result = cli(
        "--db", surveyed.database, "curate", "--release", "winter", "--on", "O3", "--out", "report", "--verbose"
    )
    assert f"already trained on O3@1 ({ON_THE_LVK})" in result.out
    assert f"rest on {ON_THE_LVK}." in result.err
    for file in ("index.html", "appendix.tex", "all-candidates.csv"):
        assert "injections, and simulated noise" in Path("report", file).read_text()
    for file in Path("report").rglob("*.html"):
        assert "simulated training data" not in file.read_text()
    assert set(surveyed.models()["training_data"]) == {ON_THE_LVK}
    assert ON_THE_LVK in surveyed.drift("winter").sentence

    surveyed.freeze("paper", "winter", out="paper.zip")
    assert ON_THE_LVK in gwcatdb.verify("paper.zip").caveat
    campaign = read_registry(surveyed.database).revision_or_campaign("O3")
    models = json.loads(members_of("paper.zip")["manifest.json"])["models"]
    assert {model["training_mock"]["content_sha256"] for model in models} == {campaign.content_sha256}


@on_sqlite
def test_it_is_never_the_default_but_refresh_keeps_it(surveyed):
    assert "already scored" in str(surveyed.refresh("winter"))
    surveyed.ingest(world_triggers("O3b", seed=2), release="another")
    with pytest.raises(GwcatdbError, match="was trained on O3@1 for another release"):
        surveyed.score("another", models="lr")
    surveyed.score("another", models=str(version_of(surveyed, "winter", "combined")))
    assert column(surveyed, "select count(*) from current_scores where release = 'another'") == [0]
    for release in ("another", "winter"):
        surveyed.curate(release=release, out=release, site=False)
        assert version_of(surveyed, release, "combined").training.release == "simulated-sky"


@on_sqlite
def test_a_version_never_scores_another_run_unawares(surveyed, caplog):
    surveyed.train("early", on="O3", classifier="combined")
    with pytest.raises(
        GwcatdbError, match="learnt from injections in O3a and O3b, and summer@1 has candidates only of O4a"
    ):
        surveyed.score("summer", models="early")
    assert "early" not in set(surveyed.score("summer")["model"])
    assert "Skipped early@1 for summer@1" in caplog.text
    surveyed.ingest(world_triggers("O4a"), release="winter", add=True, confirm="overlap")
    surveyed.score("winter", models="lr")
    assert "learnt from no injection in O4a" in caplog.text


@on_sqlite
def test_releases_share_a_report_under_their_own_campaigns(surveyed, cli, undrawn):
    surveyed.report(["winter", "summer"], out="report", site=False)
    surveyed.curate(release="winter", out="report", site=False)
    surveyed.curate(release="summer", on="O4", seed=1, out="report", site=False)
    refused = cli("--db", surveyed.database, "report", "winter", "summer", "--out", "report")
    assert "would mix models" in refused.err and "with a campaign of the release's own runs" in refused.err
    for line in (line for line in refused.err.splitlines() if line.startswith("  gwcatdb")):
        assert cli("--db", surveyed.database, *line.split()[1:], "--no-site").status == 0
    surveyed.report(["winter", "summer"], out="report", site=False)


@on_sqlite
def test_drift_finds_no_difference_where_candidates_pile_up_on_few_values(surveyed):
    """The noise is the mock's own, and the models read FARs alone."""
    version, p_values = version_of(surveyed, "winter", "xgboost"), []
    for seed in range(4):
        noise = simulate(replace(PRESETS["mdc"], days=400, far_cut_hz=1 / 86400, injections_per_day=0), seed).triggers
        surveyed.ingest(noise.assign(gps_time=noise["gps_time"] - 2e7, simulated=1), release=f"noise-{seed}")
        surveyed.score(f"noise-{seed}", models=str(version))
        p_values += (
            surveyed.drift(f"noise-{seed}", model=str(version)).rows.query("kind == 'p-values'")["p_value"].tolist()
        )
    assert len(p_values) == 4 and np.median(p_values) > 0.01


@on_sqlite
def test_the_figures_hold_in_a_world_that_the_mock_does_not_know(surveyed_template):
    catalogues = [Frames.simulated(replace(world("O4a"), days=2000), seed) for seed in (11, 12)]
    for name in ("lr", "xgboost"):
        version = version_of(surveyed_template, "summer", name)
        scores = pd.concat(scored_in_memory(model_of(surveyed_template, version), each) for each in catalogues)
        confidence = scores["confidence"][scores["is_signal"]]
        assert confidence.min() >= version.lowest_confidence > 0.15
        for level in (0.5, 0.8):
            promised = (1 - level) / (1 - version.lowest_confidence)
            assert (confidence >= level).mean() == pytest.approx(promised, abs=0.05)


@on_sqlite
def test_thinning_gives_the_skys_mix_with_no_row_twice(surveyed_template):
    signals = signals_of(surveyed_template, "O3", "winter", {"O3b"})
    triggers, weights = signals.sample(signals.pairs, 0, 0.02)
    assert weights.index.is_unique and not triggers.duplicated(["candidate_id", "pipeline"]).any()
    rows = signals.rows.loc[weights.index]
    assert rows["gps_time"].between(*OBSERVING_RUNS["O3b"]).all()
    chirp_mass = chirp_mass_of(rows["mass1_source"], rows["mass2_source"]) * (1 + rows["redshift"])
    shares = np.bincount(np.digitize(chirp_mass, CHIRP_MASS_EDGES), minlength=6) / len(rows)
    assert shares == pytest.approx(SKY_SHARES, abs=3 * (0.25 / len(rows)) ** 0.5)


@on_sqlite
def test_rows_that_are_unfound_weak_or_of_another_run_move_nothing(surveyed, o3_campaign):
    rows = o3_campaign.rows
    fars = rows.filter(like="far_per_year").columns
    unfound = rows.assign(**dict.fromkeys(fars, np.nan))
    beyond = rows[::3].assign(**dict.fromkeys(fars, np.nan) | {"far_per_year_mbta": 5000.0})
    own = rows[rows["gps_time"] > OBSERVING_RUNS["O3a"][1]]
    altered = trained(surveyed, with_rows(o3_campaign, pd.concat([unfound, own, beyond])))
    with snapshot(surveyed.database) as (connection, _):
        before, after = (load_parts(connection, each) for each in (version_of(surveyed, "winter", "lr"), altered))
    assert altered.training.release == "altered"
    assert {name for name in before if before[name] != after[name]} <= {"training.npz"}


@on_sqlite
def test_lost_signals_come_at_the_default_mocks_share(surveyed, o4_campaign):
    default = surveyed.train("default", on="simulated-mdc-long", classifier="lr", for_release="summer").version
    assert version_of(surveyed, "summer", "lr").lowest_confidence == pytest.approx(default.lowest_confidence, abs=0.003)


@on_sqlite
def test_a_trigger_beyond_its_searchs_cut_counts_for_nothing(surveyed, caplog):
    event = column(
        surveyed,
        "select event from catalogue where release = 'winter' and pipelines = 'mbta' and best_far_per_year > 100",
    )[0]

    def gains(far_per_year):
        rows = surveyed.what_if(event, release="winter", set={"cwb.far_per_year": far_per_year, "cwb.snr": 8})
        return rows["probability"] - rows["probability_before"]

    assert gains(11).tolist() == [0] * 4
    assert "Beyond the FAR cut of 10 a year: 1 cWB trigger" in caplog.text
    assert gains(9).min() > 0.05


@on_sqlite
def test_rounded_fars_and_a_floor_do_not_mark_the_signals(surveyed, o3_campaign):
    rows = o3_campaign.rows.copy()
    fars = rows.filter(like="far_per_year").columns
    rows[fars] = (10 ** (np.floor(2 * np.log10(rows[fars])) / 2)).clip(lower=1e-3)
    version = trained(surveyed, replace(o3_campaign, rows=rows), "xgboost")
    assert version.test_auc == pytest.approx(version_of(surveyed, "winter", "xgboost").test_auc, abs=0.025)
    predictor = model_of(surveyed, version).predictor
    assert len(np.unique(predictor.training.sample.matrix[predictor.training.sample.is_signal])) > 200
    at_floor, below = predictor.log_odds(np.log10(SECONDS_PER_YEAR / np.array([[1e-3] * 4, [1e-9] * 4])))
    assert at_floor == below


@on_sqlite
def test_a_file_of_black_holes_trains_with_a_note_and_without_masses(surveyed, o4_campaign, caplog):
    black_holes = with_rows(o4_campaign, o4_campaign.rows.query("mass2_source > 2"))
    version = trained(surveyed, black_holes, "combined", "summer", layout=o4_layout)
    assert "too few pairs of neutron stars or neutron stars with black holes" in caplog.text
    assert "So no mass is used" in version.remark
    assert {quantity for _, quantity in version.inputs} == {"far_hz"}


@on_sqlite
def test_masses_that_a_search_lacks_are_left_out(surveyed, o3_campaign):
    rows = o3_campaign.rows.copy()
    rows.loc[rows["mass1_source"] + rows["mass2_source"] > 100, "far_per_year_mbta"] = np.nan
    assert "MBTA above" in trained(surveyed, replace(o3_campaign, rows=rows)).remark
    heaviest = [
        signals_of(surveyed, name, "winter", {"O3b"}).rows.eval("mass1_source + mass2_source").max()
        for name in ("altered", "O3")
    ]
    assert heaviest[0] < 101 < 130 < heaviest[1]


@on_sqlite
def test_a_release_of_two_runs_learns_from_a_cumulative_file(surveyed, o3_campaign, o4_campaign):
    late = o4_campaign.rows.assign(far_per_year_mbta=np.nan)
    stored(surveyed, with_rows(o3_campaign, pd.concat([o3_campaign.rows, late])), "both", cumulative_layout)
    triggers = pd.concat([world_triggers("O3b"), world_triggers("O4a").query("pipeline != 'mbta'")])
    scored(surveyed, triggers, "long", on="both", confirm="overlap")
    version = version_of(surveyed, "long", "combined")
    assert (version.settings.campaign.observing_runs, version.span_searches) == (
        ("O3b", "O4a"),
        (("cwb", "gstlal", "pycbc"),),
    )
    assert surveyed.sensitivity("long", on="both").function.selections == [
        "cwb",
        "gstlal",
        "mbta",
        "pycbc",
        "any",
        "combined",
    ]


@on_sqlite
def test_what_cannot_train_is_refused_and_changes_nothing(surveyed, o3_campaign, table):
    for name, query in {"light": "mass1_source < 30", "heavy": "mass2_source > 20"}.items():
        stored(surveyed, with_rows(o3_campaign, o3_campaign.rows.query(query)), name)
    before = row_counts(surveyed)
    for options, message in (
        ({"on": "light"}, "does not span the black holes"),
        ({"on": "heavy"}, "does not span the black holes"),
        ({"on": "O4"}, "O4@1 covers O4a, and new has candidates only of O3b"),
        ({"on": "O3", "recipe": "paper"}, "--recipe paper needs a mock with its own noise"),
    ):
        with pytest.raises(GwcatdbError, match=message):
            surveyed.curate(world_triggers("O3b"), release="new", out="report", **options)
    with pytest.raises(GwcatdbError, match="--scores needs a mock"):
        surveyed.train("mine", on="O3", scores=table({"gps_time": 1262304018.0, "log_odds": 1.0}))
    assert row_counts(surveyed) == before


@on_sqlite
def test_scores_are_not_stored_where_the_release_belies_the_combined_fars(surveyed):
    """Here all noise has the masses of black holes, as in training only the signals have."""
    surveyed.ingest(
        world_triggers("O4a").query("pipeline != 'cwb'").assign(chirp_mass=lambda rows: 30 + rows["snr"]), release="odd"
    )
    before = row_counts(surveyed)
    with pytest.raises(GwcatdbError, match="does not bear out the combined FARs that O4@1 gives"):
        surveyed.curate(release="odd", on="O4", out="report")
    assert row_counts(surveyed) == before
    surveyed.train("combined", on="O4", classifier="combined", for_release="odd")
    with pytest.raises(GwcatdbError, match="No scores are stored"):
        surveyed.score("odd", models="combined")
    assert row_counts(surveyed)["score_runs"] == before["score_runs"]


@on_sqlite
def test_the_campaign_and_the_noise_go_only_with_their_models(surveyed):
    for subject in ("O3@1", "simulated-sky@1"):
        with pytest.raises(GwcatdbError, match="--with-models"):
            surveyed.retract(subject, reason="wrong")
    assert len(surveyed.retract("O3@1", reason="wrong", with_models=True).retracted) == 9
