"""What the rest of gwcatdb asks of a model, whatever its kind."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from gwcatdb.analysis.explain.revision import load_questions
from gwcatdb.db.registry import snapshot
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.scores import add_run, load_scores
from gwcatdb.domain.coverage import wanted_inputs
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.changed_inputs import events_with_changed_inputs
from gwcatdb.models.loading import load_loudest
from gwcatdb.models.scoring import scores_for_livetime
from gwcatdb.models.settings import choose_settings, is_same_kind, supplied_settings, todays_settings
from tests.support import trigger


@pytest.mark.usefixtures("small_network")
@pytest.mark.parametrize("name", ["lr", "mlp", "xgboost", "combined"])
def test_an_explanation_needs_no_database_and_can_cross_processes(sky, name):
    with snapshot(sky.database) as (connection, registry):
        run = registry.current_run(registry.revision("winter"), name)
        stored = load_scores(connection, run)[:4]
        [loaded] = load_questions(connection, registry, run.revision, run.version, None, stored.index)
    model, question = pickle.loads(pickle.dumps(loaded))
    found = pickle.loads(pickle.dumps(model.explain(question)))
    np.testing.assert_allclose(found.baselines + found.contributions.sum(axis=1), stored["log_odds"], atol=2e-5)


@pytest.mark.parametrize("is_by_run", [False, True])
def test_another_live_time_moves_the_odds_with_the_rate(sky, is_by_run):
    with snapshot(sky.database) as (connection, registry):
        run = registry.combined_run(registry.revision("winter"))
        stored, candidates = load_scores(connection, run), load_candidates(connection, run.revision)
        loudest = load_loudest(connection, run.revision, run.version.inputs)
        livetime_s = SECONDS_PER_YEAR / 50
        times = (1.0, {"O3b": livetime_s}) if is_by_run else (livetime_s, {})
        scores, [rate] = scores_for_livetime(connection, run, loudest, candidates, *times)
    assert rate.per_year > 2 * run.rates[0].per_year
    np.testing.assert_allclose(scores["log_odds"], stored["log_odds"] + np.log(rate.per_year / run.rates[0].per_year))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda scores: scores.assign(combined_p_astro=0.5), "not among its outputs"),
        (lambda scores: scores.drop(columns="confidence"), "does not give its first output"),
    ],
)
def test_scores_are_stored_only_if_they_match_the_outputs(sky, spoil, message):
    with snapshot(sky.database) as (connection, registry):
        run = registry.current_run(registry.revision("winter"), "lr")
        with pytest.raises(AssertionError, match=message):
            add_run(connection, run.revision, run.version, spoil(load_scores(connection, run)), (), None, None, 0)


def test_todays_settings_keep_the_choices_and_renew_the_rest():
    tuned = choose_settings("xgboost", "paper", features="full", pipelines="gstlal", seed=3, tune=True)
    for settings in (tuned, choose_settings("combined"), supplied_settings(pipelines="mbta")):
        assert todays_settings(replace(settings, rules=(), hyperparameters={"old": 1})) == settings


def test_all_classifiers_are_one_kind():
    assert is_same_kind(choose_settings("lr"), choose_settings("knn", "paper"))
    assert not is_same_kind(choose_settings("lr"), choose_settings("combined"))
    assert not is_same_kind(choose_settings("lr"), supplied_settings())


def test_which_events_have_changed_inputs(catalogue, table):
    def rows(name, *changes):
        time = 100 * names.index(name)
        return [trigger(time, "gstlal", far_hz=1e-9, snr=9.0) | {"name": name} | change for change in changes]

    revised = {
        "same": [{}],
        "last-bits": [{"far_hz": np.nextafter(1e-9, 1)}],
        "unread-quantity": [{"p_astro": 0.123}],
        "unread-search": [{}, {"pipeline": "pycbc"}],
        "quieter": [{}, {"far_hz": 1e-7, "snr": 7.0}],
        "dropped": [],
        "far": [{"far_hz": 1.000001e-9}],
        "bound": [{"far_hz": "<1e-9"}],
        "snr": [{"snr": 9.1}],
        "gained": [{}, {"pipeline": "mbta"}],
        "lost": [{"pipeline": "pycbc"}],
    }
    names = [*revised, "added"]
    catalogue.ingest(table(*(row for name in revised for row in rows(name, {}))), release="sky")
    second = [row for name, changes in revised.items() for row in rows(name, *changes)]
    catalogue.ingest(table(*second, *rows("added", {})), release="sky")
    with snapshot(catalogue.database) as (connection, registry):
        inputs = wanted_inputs(["gstlal", "mbta"], "basic")
        changed = events_with_changed_inputs(connection, registry, *registry.revisions, inputs)
    assert changed == ["far", "bound", "snr", "gained", "lost"]
