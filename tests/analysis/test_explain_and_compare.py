import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

from gwcatdb.analysis.explain.revision import answer, load_questions
from gwcatdb.db.registry import load_registry
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.output.palette import TOWARD_NOISE, TOWARD_SIGNAL
from tests.manual import on_simulated_sky, run_examples
from tests.sky import LONE, MARGINAL, UNSCORED

pytestmark = pytest.mark.usefixtures("small_network")


def explained(*arguments):
    [asked] = load_questions(*arguments)
    return answer(asked)


@pytest.mark.sqlite_only
def test_contributions_add_up_to_the_stored_log_odds(sky):
    with sky.database.reading() as connection:
        registry = load_registry(connection)
        for model in ("lr", "mlp", "xgboost"):
            run = registry.current_run(registry.revision("winter"), model)
            stored = load_scores(connection, run)[::3]
            found = explained(connection, registry, run.revision, run.version, None, stored.index)
            np.testing.assert_allclose(found.baselines + found.contributions.sum(axis=1), stored["log_odds"], atol=2e-5)
            np.testing.assert_array_equal(found.confidences, stored["confidence"])


def test_a_mocks_own_candidates_are_explained_as_they_were_scored(mock_only, sky_files):
    """With `full` features, coalitions are sampled. With a tighter cut, some candidates are ranked last."""
    mock_only.ingest(sky_files["winter"], release="winter")
    mock_only.train("wide", on="mock", classifier="mlp", features="full", recipe="paper")
    mock_only.train("cut", on="mock", classifier="lr", for_release="winter")
    mock_only.score("mock", models=["wide", "cut@1"])
    with mock_only.database.reading() as connection:
        for run in (registry := load_registry(connection)).runs:
            stored = load_scores(connection, run)[:20]
            found, last = (
                explained(connection, registry, run.revision, run.version, None, stored.index[n:]) for n in (0, 19)
            )
            np.testing.assert_allclose(found.baselines + found.contributions.sum(axis=1), stored["log_odds"], atol=1e-6)
            np.testing.assert_allclose(found.contributions[19:], last.contributions, atol=1e-9)
    ranked_last = int(np.flatnonzero(np.isnan(found.log_odds))[0])
    assert "no trigger passes the model's FAR cut of one a day" in found.sentence(ranked_last)


def test_explaining_an_event(mock_only, sky_files, cli):
    for release, file in sky_files.items():
        mock_only.ingest(file, release=release)
    mock_only.train("lr", on="mock", classifier="lr", for_release="winter")
    lone = cli("explain", LONE, "--model", "lr", "--out", "why")
    assert lone.status == 0, lone.err
    assert lone.out.startswith(f"{LONE} in winter@1\nlr@1: Confidence 0.") and len(lone.out.splitlines()) <= 6
    total, *terms = map(float, re.findall(r"[+-]?\d+\.\d\d", re.search(r"Log-odds .*", lone.out)[0]))
    assert len(terms) == 4 and sum(terms) == pytest.approx(total, abs=0.03)
    assert re.search(r"PyCBC SNR +no trigger +[+-]\d", mock_only.explain(LONE, models="lr").account())
    assert "simulated training data" in lone.err
    assert len(list(Path("why").glob(f"waterfall-{LONE}-lr@*"))) == 2

    run_examples("docs/history.md#explain", cli, on_simulated_sky)
    [waterfall] = mock_only.explain(MARGINAL, models="lr").figures.values()
    colours = {bar.get_width() > 0: to_hex(bar.get_facecolor()).upper() for bar in waterfall.axes[0].patches}
    assert colours == {True: TOWARD_SIGNAL, False: TOWARD_NOISE}
    usual, own = (mock_only.explain(MARGINAL, models="lr", background=name).contributions for name in (None, "winter"))
    assert usual.set_index("input").loc["PyCBC FAR", "value"] == "3.2 per year"
    assert usual["log_odds"].equals(own["log_odds"])
    assert own["baseline"][0] != pytest.approx(usual["baseline"][0], abs=0.1)
    sums = own.groupby("pipeline")["contribution"].transform("sum")
    assert sums.tolist() == pytest.approx(own["pipeline_contribution"].tolist())
    for arguments, cause in (
        ({}, "Give an EVENT"),
        ({"event": MARGINAL, "release": "spring"}, "not in spring@1"),
        ({"event": UNSCORED}, "no FAR from GstLAL or MBTA or PyCBC"),
    ):
        with pytest.raises(GwcatdbError, match=cause):
            mock_only.explain(**arguments)


def test_a_release_is_explained_and_models_are_compared(mock_only, sky_files, cli):
    mock_only.ingest(sky_files["winter"], release="winter")
    for name, recipe in (("lr", "stable"), ("lr-paper", "paper")):
        mock_only.train(name, on="mock", classifier="lr", recipe=recipe, for_release="winter")

    importance = pd.read_csv(io.StringIO(cli("explain", "--release", "winter", "--out", "why", "--format", "csv").out))
    rows = pd.read_csv("why/contributions-winter@1.csv")
    expected = rows.groupby(["model", "input"])["contribution"].mean().to_dict()
    assert importance.set_index(["model", "input"])["mean_contribution"].to_dict() == pytest.approx(expected)
    assert {path.stem for path in Path("why").glob("*.pdf")} == {
        "summary-winter@1-lr@1", "summary-winter@1-lr-paper@1", "classifiers-winter@1",
    }  # fmt: skip

    unscored = mock_only.compare("winter", ["lr", "lr-paper"])
    mock_only.score("winter")
    result = cli("compare", "winter", "lr", "lr-paper", "--out", "both")
    assert result.status == 0, result.err
    assert result.out.startswith("A report with lr@1 and lr-paper@1 lists ")
    compared = pd.read_csv("both/agreement.csv")
    assert compared["confidence_lr@1"].tolist() == pytest.approx(unscored["confidence_lr@1"].tolist())
    stored = mock_only.sql(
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


def test_compare_defaults_to_the_models_of_a_report(sky, cli):
    default = cli("--db", sky.database, "compare", "winter", "--format", "csv")
    assert default.status == 0, default.err
    models = "lr", "xgboost", "mlp", "combined"
    assert default.out == cli("--db", sky.database, "compare", "winter", *models, "--format", "csv").out
