import dataclasses
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb.analysis.validation import study_page
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.ingest.mocks.simulated import write_simulation
from gwcatdb.simulation import PRESETS, simulate
from tests.agreement.pages import page_table
from tests.support import program, row_counts, trigger

pytestmark = pytest.mark.usefixtures("small_network")


@pytest.fixture
def no_page(monkeypatch):
    """Drawing takes far longer than a small study does."""
    monkeypatch.setattr(study_page, "study_files", lambda *_: {})


def test_a_study_writes_its_page_figures_and_tables(mock_only, cli):
    result = cli(
        "evaluate", "mock", "--test", "simulated-llpic", "--recipe", "paper", "--splits", 2,
        "--workers", 1, "--out", "study", "--verbose",
    )  # fmt: skip
    assert result.status == 0, result.err
    assert "2 of 2 splits" in result.err
    assert "simulated data" in result.err
    metrics = pd.read_csv("study/metrics.csv")
    assert list(metrics)[:7] == ["features", "method", "metric", "mean", "sd", "low", "high"]
    aucs = metrics.query("metric == 'auc'").pivot(index="method", columns="features", values="mean")
    assert set(aucs.index) == {"lr", "mlp", "knn", "xgboost", "max_ifar", "max_p_astro"}
    assert aucs.loc["lr", "basic"] > aucs.loc["max_ifar", "basic"] > 0.8
    short = cli("studies", 1)
    assert re.search(rf"basic +lr +{aucs.loc['lr', 'basic']:.3f} \(", short.out) and len(short.out.splitlines()) == 10
    assert "more metrics" in short.err and "The figures rest on simulated data." in short.err
    counts = pd.read_csv("study/counts.csv")
    [signals] = mock_only.releases().query("release == 'simulated-llpic'")["signals"]
    assert (counts["tp"] + counts["fn"] == signals).all()

    page = Path("study/index.html").read_text()
    linked = set(re.findall(r'(?:src|href)="([\w-]+\.\w+)"', page))
    assert linked == {path.name for path in Path("study").glob("[!.]*")} - {"index.html"}
    assert "confidence-ifar-bns.pdf" in linked
    assert "rest on simulated data" in page
    assert '<a href="roc.png"><img src="roc.png"' in page
    assert list(page_table(Path("study/index.html"), "Areas under the curves")[0])[:2] == ["Method", "ROC AUC"]
    assert '<th scope="row">LR<small>auc</small></th>' in page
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


def test_both_feature_sets_are_tested_on_the_same_split(mock_only, no_page):
    metrics = mock_only.evaluate("mock", out="study", recipe="paper", features="both", splits=1).metrics
    aucs = metrics.query("metric == 'auc'").pivot(index="method", columns="features", values="mean")
    assert aucs.loc["lr", "basic"] != aucs.loc["lr", "full"]
    assert aucs.loc["max_ifar", "basic"] == aucs.loc["max_ifar", "full"]


def test_for_a_release_the_study_takes_its_inputs_and_its_cut(mock_only, sky_files, no_page):
    mock_only.ingest(sky_files["winter"], release="winter")
    metrics = mock_only.evaluate("mock", out="study", for_release="winter", splits=1).metrics
    [inputs] = mock_only.sql("select inputs from studies")["inputs"]
    assert ("mbta" in inputs, "cwb" in inputs, "chirp_mass" in inputs) == (True, False, False)
    lr = metrics.query("method == 'lr'").set_index("metric")["mean"]
    assert lr["auc"] < lr["auc_within_cut"]
    assert set(metrics["recipe"]) == {"stable"}


def test_what_cannot_be_studied_is_refused_and_changes_nothing(mock_only, small_mock, table, cli):
    triggers, injections = write_simulation(simulate(dataclasses.replace(PRESETS["mdc"], days=0.05), 2), Path("tiny"))
    mock_only.ingest(triggers, injections=injections, release="tiny")
    mock_only.ingest(small_mock.triggers, injections=small_mock.injections, release="copy")
    mock_only.ingest(table(trigger()), release="real")
    before = row_counts(mock_only)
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
    assert row_counts(mock_only) == before
    assert not Path("study").exists()
