"""A classifier, or a recipe, is one module and one line in a table."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gwcatdb import Catalogue, verify
from gwcatdb.domain.methods import CLASSIFIERS, RECIPES, Classifier, Recipe
from tests.models.added_classifier import NaiveBayes
from tests.sky import UP, WEAK
from tests.support import members_of


@pytest.fixture
def extended(monkeypatch, small_mock, sky_files):
    monkeypatch.setitem(CLASSIFIERS, "bayes", Classifier("Naive Bayes", "tests.models.added_classifier:NaiveBayes"))
    monkeypatch.setitem(RECIPES, "ranged", Recipe("tests.models.added_recipe:PROCEDURE", "simulated-mdc"))
    catalogue = Catalogue()
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    catalogue.ingest(sky_files["winter"], release="winter")
    return catalogue


@pytest.mark.parametrize(
    ("classifier", "recipe", "n_members"),
    [("bayes", "ranged", 3), ("bayes", "paper", 1), ("xgboost", "ranged", 3)],
)
def test_it_is_trained_scored_explained_and_frozen(extended, classifier, recipe, n_members):
    extended.train("new", on="mock", classifier=classifier, recipe=recipe, for_release="winter")
    extended.score("winter")
    score = extended.sql(f"select * from current_scores where event = '{UP}'").iloc[0]
    assert (score["classifier"], score["recipe"], score["verdict"]) == (classifier, recipe, "up")

    parts = extended.explain(UP).contributions
    assert len(parts) == 6
    assert parts["baseline"][0] + parts["contribution"].sum() == pytest.approx(score["log_odds"], abs=1e-4)

    extended.freeze("frozen", "winter", models="new", out="frozen.zip")
    assert verify("frozen.zip").n_scores == extended.check().n_scores > 100
    members = members_of(Path("frozen.zip"))
    [model] = json.loads(members["manifest.json"])["models"]
    assert model.get("derived_features") == (["snr_range"] if recipe == "ranged" else None)
    files = [name for name in model["files"] if "member-" in name]
    assert len(files) == n_members
    if classifier == "bayes":
        assert np.load(io.BytesIO(members[files[0]]))["means"].shape == (2, 6 + (recipe == "ranged"))


def test_it_is_evaluated_beside_the_others(extended, undrawn):
    evaluation = extended.evaluate("mock", recipe="ranged", splits=1, workers=1, out="study")
    aucs = evaluation.metrics.query("metric == 'auc'").set_index("method")["mean"]
    assert list(aucs.index) == ["lr", "mlp", "knn", "xgboost", "bayes", "max_ifar", "max_p_astro"]
    assert aucs["bayes"] > 0.7
    page = evaluation.page.read_text()
    assert "Naive Bayes" in page
    assert "The ranged recipe is only here to be tested." in page


def test_a_classifier_stays_out_of_a_freeze_unless_it_is_declared_public(extended, monkeypatch):
    monkeypatch.delattr(NaiveBayes, "IS_PUBLIC")
    extended.train("new", on="mock", classifier="bayes", for_release="winter")
    extended.score("winter")
    extended.freeze("frozen", "winter", models="new", out="frozen.zip")
    assert not [name for name in members_of(Path("frozen.zip")) if name.startswith("models/")]
    assert verify("frozen.zip").withheld == ("new@1",)


def test_the_table_alone_says_whether_a_recipe_heeds_the_far_cut(extended, monkeypatch):
    monkeypatch.setitem(RECIPES, "uncut", replace(RECIPES["stable"], heeds_far_cut=False))
    extended.train("uncut", on="mock", classifier="lr", recipe="uncut", for_release="winter")
    assert extended.what_if(WEAK, set={"mbta.far_hz": 1e-4})["probability"][0] > 0

    monkeypatch.setitem(RECIPES, "claimed", replace(RECIPES["paper"], heeds_far_cut=True))
    with pytest.raises(AssertionError, match="claimed says that it heeds the FAR cut"):
        extended.train("claimed", on="mock", classifier="lr", recipe="claimed", for_release="winter")
