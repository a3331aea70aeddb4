import dataclasses
import io
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.db.registry import load_registry
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.domain.settings import HYPERPARAMETERS
from gwcatdb.jobs.explain import explain_revision
from gwcatdb.jobs.simulate import write_simulation
from gwcatdb.reporting.studies import study_page
from gwcatdb.simulation import PRESETS, simulate
from tests.manual import on_simulated_sky, run_examples
from tests.sky import LONE, MARGINAL, UNSCORED
from tests.support import program, row_counts, trigger


@pytest.fixture(autouse=True)
def small_network(monkeypatch):
    monkeypatch.setitem(HYPERPARAMETERS["paper"], "mlp", {"hidden_units": 5, "steps": 40, "batch": 64})


@pytest.fixture
def local(small_mock):
    """The default SQLite catalogue, holding the small mock, for what no database's dialect touches."""
    catalogue = Catalogue()
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    return catalogue


@pytest.fixture
def no_page(monkeypatch):
    """Drawing takes far longer than a small study does."""
    monkeypatch.setattr(study_page, "study_files", lambda *_: {})


def test_a_study_writes_its_page_figures_and_tables(local, cli):
    result = cli(
        "evaluate", "mock", "--test", "simulated-llpic", "--recipe", "paper", "--splits", 2,
        "--workers", 1, "--out", "study",
    )  # fmt: skip
    assert result.status == 0, result.err
    assert "2 of 2 splits" in result.err
    assert "simulated data" in result.err
    metrics = pd.read_csv("study/metrics.csv")
    assert list(metrics)[:7] == ["features", "method", "metric", "mean", "sd", "low", "high"]
    aucs = metrics.query("metric == 'auc'").pivot(index="method", columns="features", values="mean")
    assert set(aucs.index) == {"lr", "mlp", "knn", "xgboost", "max_ifar", "max_p_astro"}
    assert aucs.loc["lr", "basic"] > aucs.loc["max_ifar", "basic"] > 0.8
    counts = pd.read_csv("study/counts.csv")
    [signals] = local.releases().query("release == 'simulated-llpic'")["signals"]
    assert (counts["tp"] + counts["fn"] == signals).all()

    page = Path("study/index.html").read_text()
    linked = set(re.findall(r'(?:src|href)="([\w-]+\.\w+)"', page))
    assert linked == {path.name for path in Path("study").glob("[!.]*")} - {"index.html"}
    assert "confidence-ifar-bns.pdf" in linked
    assert "rest on simulated data" in page
    tables = sorted(Path("study").glob("*.tex"))
    for table in tables:
        assert "paper recipe" in table.read_text()
        assert set(pd.read_csv(table.with_suffix(".csv"))["recipe"]) == {"paper"}
    body = "".join(rf"\input{{study/{table.name}}}" for table in tables)
    Path("all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{longtable}}\begin{{document}}{body}\end{{document}}"
    )
    latex = [program("pdflatex", "texlive-latex-base"), "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    built = subprocess.run(latex, capture_output=True, text=True, errors="replace")
    assert built.returncode == 0, built.stdout


def test_a_study_is_stored_once_with_its_seed(with_mock, no_page):
    def evaluate(seed):
        return with_mock.evaluate("mock", out="study", recipe="paper", splits=1, seed=seed)

    first, again, other = evaluate(7), evaluate(7), evaluate(8)
    assert (first.number, again.number, other.number) == (1, 1, 2)
    assert with_mock.studies()[["seed", "splits", "training_data"]].to_numpy().tolist() == [
        [7, 1, "simulated mock"],
        [8, 1, "simulated mock"],
    ]
    pd.testing.assert_frame_equal(with_mock.studies(1), first.metrics)
    with pytest.raises(GwcatdbError, match="no study 3"):
        with_mock.studies(3)


def test_both_feature_sets_are_tested_on_the_same_split(local, no_page):
    metrics = local.evaluate("mock", out="study", recipe="paper", features="both", splits=1).metrics
    aucs = metrics.query("metric == 'auc'").pivot(index="method", columns="features", values="mean")
    assert aucs.loc["lr", "basic"] != aucs.loc["lr", "full"]
    assert aucs.loc["max_ifar", "basic"] == aucs.loc["max_ifar", "full"]


def test_for_a_release_the_study_takes_its_inputs_and_its_cut(local, sky_files, no_page):
    local.ingest(sky_files["winter"], release="winter")
    metrics = local.evaluate("mock", out="study", for_release="winter", splits=1).metrics
    [inputs] = local.sql("select inputs from studies")["inputs"]
    assert ("mbta" in inputs, "cwb" in inputs, "chirp_mass" in inputs) == (True, False, False)
    lr = metrics.query("method == 'lr'").set_index("metric")["mean"]
    assert lr["auc"] < lr["auc_within_cut"]
    assert set(metrics["recipe"]) == {"stable"}


def test_what_cannot_be_studied_is_refused_and_changes_nothing(local, small_mock, table, cli):
    triggers, injections = write_simulation(simulate(dataclasses.replace(PRESETS["mdc"], days=0.05), 2), Path("tiny"))
    local.ingest(triggers, injections=injections, release="tiny")
    local.ingest(small_mock.triggers, injections=small_mock.injections, release="copy")
    local.ingest(table(trigger()), release="real")
    before = row_counts(local)
    for arguments, cause in {
        "tiny": r"too small.* \d+ signals.*at least 60 of each",
        "tiny --recipe paper": "too small.*at least 190 of each",
        "mock --test tiny": "too small to test on.*at least 10 of each",
        "mock --test mock": "shares .* candidates",
        "mock --test copy": "shares .* candidates",
        "real": "has no labels",
        "simulated-mdc --test mok": "Did you mean mock",
        "mock --splits 0": "at least 1",
        "mock --workers 0": "at least 1",
        "mock --signal-fraction 10": "between 0 and 1",
        "mock --features all": "basic, full, both",
    }.items():
        result = cli("evaluate", *arguments.split(), "--out", "study")
        assert result.status == 1
        assert re.search(cause, result.err), result.err
    assert row_counts(local) == before
    assert not Path("study").exists()


def test_contributions_add_up_to_the_stored_log_odds(sky):
    with sky.database.reading() as connection:
        registry = load_registry(connection)
        for model in ("lr", "mlp", "xgboost"):
            run = registry.current_run(registry.revision("winter"), model)
            stored = load_scores(connection, run)[::3]
            found = explain_revision(connection, run.revision, run.version, stored.index)
            np.testing.assert_allclose(found.baselines + found.contributions.sum(axis=1), stored["log_odds"], atol=2e-5)
            np.testing.assert_array_equal(found.confidences, stored["confidence"])


def test_a_mocks_own_candidates_are_explained_as_they_were_scored(local, sky_files):
    """With `full` features, coalitions are sampled. With a tighter cut, some candidates are ranked last."""
    local.ingest(sky_files["winter"], release="winter")
    local.train("wide", on="mock", classifier="mlp", features="full", recipe="paper")
    local.train("cut", on="mock", classifier="lr", for_release="winter")
    local.score("mock", models=["wide", "cut@1"])
    with local.database.reading() as connection:
        for run in load_registry(connection).runs:
            stored = load_scores(connection, run)[:20]
            found, last = (explain_revision(connection, run.revision, run.version, stored.index[n:]) for n in (0, 19))
            np.testing.assert_allclose(found.baselines + found.contributions.sum(axis=1), stored["log_odds"], atol=1e-6)
            np.testing.assert_allclose(found.contributions[19:], last.contributions, atol=1e-9)
    ranked_last = int(np.flatnonzero(np.isnan(found.log_odds))[0])
    assert "no trigger passes the model's FAR cut of one a day" in found.sentence(ranked_last)


def test_explaining_an_event(local, sky_files, cli):
    for release, file in sky_files.items():
        local.ingest(file, release=release)
    local.train("lr", on="mock", classifier="lr", for_release="winter")
    lone = cli("explain", LONE, "--model", "lr", "--out", "why")
    assert lone.status == 0, lone.err
    assert re.search(r"PyCBC SNR +no trigger +[+-]\d", lone.out)
    assert "simulated training data" in lone.err
    assert len(list(Path("why").glob(f"waterfall-{LONE}-lr@*"))) == 2

    run_examples("docs/explanations.md", cli, on_simulated_sky)
    usual, own = (local.explain(MARGINAL, models="lr", background=name).contributions for name in (None, "winter"))
    assert usual.set_index("input").loc["PyCBC FAR", "value"] == "3.2 per year"
    assert usual["log_odds"].equals(own["log_odds"])
    assert own["baseline"][0] < usual["baseline"][0]
    sums = own.groupby("pipeline")["contribution"].transform("sum")
    assert sums.tolist() == pytest.approx(own["pipeline_contribution"].tolist())
    for arguments, cause in (
        ({}, "Give an EVENT"),
        ({"event": MARGINAL, "release": "spring"}, "not in spring@1"),
        ({"event": UNSCORED}, "no trigger from GstLAL or MBTA or PyCBC"),
    ):
        with pytest.raises(GwcatdbError, match=cause):
            local.explain(**arguments)


def test_a_release_is_explained_and_models_are_compared(local, sky_files, cli):
    local.ingest(sky_files["winter"], release="winter")
    for name, recipe in (("lr", "stable"), ("lr-paper", "paper")):
        local.train(name, on="mock", classifier="lr", recipe=recipe, for_release="winter")

    importance = pd.read_csv(io.StringIO(cli("explain", "--release", "winter", "--out", "why", "--format", "csv").out))
    rows = pd.read_csv("why/contributions-winter@1.csv")
    expected = rows.groupby(["model", "input"])["contribution"].mean().to_dict()
    assert importance.set_index(["model", "input"])["mean_contribution"].to_dict() == pytest.approx(expected)
    assert {path.stem for path in Path("why").glob("*.pdf")} == {
        "summary-winter@1-lr@1", "summary-winter@1-lr-paper@1", "classifiers-winter@1",
    }  # fmt: skip

    unscored = local.compare("winter", ["lr", "lr-paper"])
    local.score("winter")
    result = cli("compare", "winter", "lr", "lr-paper", "--out", "both")
    assert result.status == 0, result.err
    compared = pd.read_csv("both/agreement.csv")
    assert compared["confidence_lr@1"].tolist() == pytest.approx(unscored["confidence_lr@1"].tolist())
    stored = local.sql(
        "select event, verdict, count(*) as n from current_scores where verdict <> 'agree' group by 1, 2"
    )
    assert len(stored) > 0
    assert {*stored.itertuples(index=False, name=None)} == {
        *compared.query("verdict != 'split'")[["candidate", "verdict", "models_agreeing"]].itertuples(
            index=False, name=None
        )
    }
    assert Path("both/confidence-confidence.png").exists()
    assert "two different models" in cli("compare", "winter", "lr", "lr@1").err
