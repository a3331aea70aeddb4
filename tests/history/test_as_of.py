"""Whatever editors do, and in whatever order, no answer about the past changes."""

import itertools
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from gwcatdb import Catalogue, GwcatdbError
from gwcatdb.db.registry import load_registry
from gwcatdb.history import inventory
from gwcatdb.history.job import history
from gwcatdb.history.sql import sql
from tests.support import T0, trigger, write_table

pytestmark = pytest.mark.usefixtures("undrawn")

RELEASES, MODELS = st.sampled_from(["a", "a", "b"]), st.sampled_from(["lr", "lr", "other"])
OFFSETS_S = (0, 10)
#: A pipeline more or less changes the coverage, and so which versions fit.
PIPELINES = ("gstlal",), ("gstlal",), ("gstlal", "mbta")


def answers(catalogue, as_of, *, with_diff):
    """All that can be asked about one moment. A refusal is an answer too."""
    database = catalogue.database
    questions = [
        *(lambda ask=ask: ask(database, as_of) for ask in (inventory.log, inventory.releases, inventory.models)),
        *(lambda offset_s=offset_s: history(database, T0 + offset_s, as_of) for offset_s in OFFSETS_S),
        *[lambda: catalogue.diff("a@1", "a", as_of=as_of)] * with_diff,
    ]
    found = []
    for question in questions:
        try:
            found.append(question())
        except GwcatdbError as error:
            found.append(str(error))
    return found


class Editors(RuleBasedStateMachine):
    def __init__(self, db, mock, files, verbs):
        super().__init__()
        self.catalogue, self.mock, self.files, self.verbs = Catalogue(db), mock, files, verbs
        self.past = {}

    def registry(self):
        with self.catalogue.database.reading() as connection:
            return load_registry(connection)

    @initialize()
    def start(self):
        self.catalogue.ingest(self.mock, release="mock")
        self.ingest("a", [9], PIPELINES[0], then_score=False)
        self.train("lr", "a", 0, then_score=True)

    @rule(
        release=RELEASES,
        snrs=st.lists(st.sampled_from([9, 13]), min_size=1, max_size=2),
        pipelines=st.sampled_from(PIPELINES),
        then_score=st.booleans(),
    )
    def ingest(self, release, snrs, pipelines, then_score):
        rows = [
            trigger(offset_s, pipeline, snr=snr, p_astro=0.3)
            for offset_s, snr in zip(OFFSETS_S, snrs, strict=False)
            for pipeline in pipelines
        ]
        self.catalogue.ingest(write_table(next(self.files), rows), release=release, allow_drop=True)
        if then_score:
            self.score(release, [])

    @rule(model=MODELS, release=RELEASES, seed=st.integers(0, 2), then_score=st.booleans())
    def train(self, model, release, seed, then_score):
        with suppress(GwcatdbError):
            self.catalogue.train(model, on="mock", classifier="lr", recipe="paper", for_release=release, seed=seed)
        if then_score:
            self.score(release, [])

    @rule(release=RELEASES | st.just("a@1"), models=st.sampled_from([[], ["lr@1"], ["lr@2"]]))
    def score(self, release, models):
        with suppress(GwcatdbError):
            self.catalogue.score(release, models=models)

    @rule(age=st.integers(1, 4))
    def retract(self, age):
        registry = self.registry()
        subjects = sorted([*registry.revisions, *registry.versions], key=lambda each: each.change.id)
        self.catalogue.retract(str(subjects[-age % len(subjects)]), reason="a mistake", with_models=True)

    @rule(status=st.sampled_from(["accepted", "rejected", "follow-up"]))
    def review(self, status):
        self.catalogue.review(T0, status=status)

    @rule(name=st.sampled_from(["one", "another"]))
    def rename(self, name):
        self.catalogue.rename(T0, name)

    @invariant()
    def check_the_view_and_remember_the_present(self):
        registry = self.registry()
        if (change := registry.last_change) in self.past:
            return
        expected = {run.id for release in registry.release_names for run in registry.current_runs(release)}
        found = sql(self.catalogue.database, "select distinct score_run_id from current_scores")
        assert {run_id for (run_id,) in found.values} == expected
        self.past[change] = answers(self.catalogue, None, with_diff=change % 5 == 0)

    def teardown(self):
        if not self.past:
            return
        # Whatever steps were drawn, every remembered answer must outlast these.
        self.review("rejected")
        self.rename("last")
        self.ingest("a", [11, 11], PIPELINES[0], then_score=True)
        self.retract(1)
        for change, recorded_at, _, verb, _ in inventory.log(self.catalogue.database, None).values:
            self.verbs.append(verb)
            if change in self.past:
                as_of = change if change % 2 else recorded_at.isoformat(timespec="microseconds")
                assert answers(self.catalogue, as_of, with_diff=change % 5 == 0) == self.past[change]


def test_every_earlier_answer_stays_the_same(new_db, backend, tiny_mock, tmp_path):
    files, verbs = (tmp_path / f"{n}.csv" for n in itertools.count()), []
    run_state_machine_as_test(
        lambda: Editors(new_db(), tiny_mock, files, verbs),
        settings=settings(
            max_examples=3 if backend == "sqlite" else 2,
            stateful_step_count=12,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert set(verbs) == {"ingest", "train", "score", "retract", "review", "rename"}
