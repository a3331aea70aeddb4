from dataclasses import replace

import pytest

from gwcatdb.models.classifiers.xgboost import Trees
from gwcatdb.models.recipes import model_settings, paper, tuning


@pytest.mark.parametrize("recipe", ["paper", "stable"])
def test_the_search_sees_the_training_part_alone(toy_mock, recipe, monkeypatch):
    mock, settings = toy_mock(), model_settings("knn", recipe=recipe, tune=True, seed=4)
    aucs, auc = [], tuning.auc
    monkeypatch.setattr(tuning, "auc", lambda *arrays: aucs.append(auc(*arrays)) or aucs[-1])
    wrecked, training = mock.matrix * 3, paper.split(mock.is_signal, 4).training
    wrecked[training] = mock.matrix[training]
    assert tuning.tuned(settings, mock) == tuning.tuned(settings, replace(mock, matrix=wrecked))
    assert aucs[: len(aucs) // 2] == aucs[len(aucs) // 2 :] != []


@pytest.mark.parametrize("recipe", ["paper", "stable"])
def test_the_search_finds_the_depth_that_the_labels_need(toy_mock, recipe, monkeypatch):
    """No sum of stumps can tell whether two SNRs are on the same side of a value."""
    monkeypatch.setattr(Trees, "GRID", [{"trees": 20, "depth": depth} for depth in (1, 4)])
    mock, settings = toy_mock(), model_settings("xgboost", recipe=recipe, tune=True)
    mock = replace(mock, is_signal=(mock.matrix[:, 1] > 8.3) == (mock.matrix[:, 3] > 7.8))
    assert tuning.tuned(settings, mock).hyperparameters == {**settings.hyperparameters, "trees": 20, "depth": 4}


def test_a_tuned_version_says_what_was_chosen_and_is_reused(with_mock, cli, db):
    arguments = ["--db", db, "train", "near", "--on", "mock", "--classifier", "knn", "--recipe", "paper", "--tune"]
    first, second = cli(*arguments), cli(*arguments)
    assert "near@1: trained" in first.out
    assert "Tuning chose neighbours" in first.out
    assert "near@1: already trained" in second.out


def test_a_tuned_version_answers_only_if_it_has_all_of_todays_hyperparameters():
    asked = model_settings("xgboost", tune=True)
    found = {**asked.hyperparameters, "trees": 7}
    assert replace(asked, hyperparameters=found).answers(asked)
    del found["clear_far_per_year"]
    assert not replace(asked, hyperparameters=found).answers(asked)
