import getpass
from pathlib import Path

import pytest

from gwcatdb import GwcatdbError
from gwcatdb.db.registry import load_registry
from gwcatdb.models.score import choose_pairings, score
from tests.support import T0, column, row_counts, trigger


@pytest.fixture
def twice(with_tiny_mock, table):
    """r@1 under lr@1, then r@2 under lr@1 and lr@2."""
    for seed, snr in enumerate((9, 12)):
        with_tiny_mock.ingest(table(trigger(snr=snr, p_astro=0.4)), release="r")
        with_tiny_mock.train("lr", on="mock", classifier="lr", recipe="paper", for_release="r", seed=seed)
        with_tiny_mock.score("r", models=["lr@1", "lr"])
    return with_tiny_mock


def current(catalogue):
    return catalogue.sql("select revision, version from current_scores").to_numpy().tolist()


def test_a_review_is_recorded_once_and_alters_no_score(twice):
    scores = twice.sql("select * from score_history")
    first = twice.review(T0, status="Follow up", note=" Ask ")
    assert (first.event, first.status, first.note, first.user) == (
        "GW200101_000000",
        "follow-up",
        "Ask",
        getpass.getuser(),
    )
    assert not twice.review(T0, status="follow-up", note="Ask").is_new
    twice.review(T0, status="accepted")
    assert twice.review(T0, status="follow-up", note="Ask").is_new
    assert column(twice, "select status from reviews order by change_id") == ["follow-up", "accepted", "follow-up"]
    assert twice.sql("select * from score_history").equals(scores)


def test_what_is_retracted_leaves_the_current_scores_and_cannot_be_used(twice):
    before = twice.log()["change"].max()
    assert current(twice) == [[2, 2]]
    assert "now those of r@2 under lr@1" in str(twice.retract("lr@2", reason="seed"))
    assert current(twice) == [[2, 1]]
    twice.retract("r@2", reason="units")
    assert current(twice) == [[1, 1]]
    assert len(column(twice, "select 1 from score_history where is_retracted")) == 2
    assert twice.releases().query("release == 'r'")["status"].tolist() == ["newest", "retracted"]

    counts = row_counts(twice)
    assert str(twice.retract("r@2", reason="again")) == "r@2 is already retracted."
    for attempt in (
        lambda: twice.score("r@2"),
        lambda: twice.score(models="lr@2"),
        lambda: twice.train("other", on="mock", classifier="lr", for_release="r@2"),
        lambda: twice.report("r@2", models="lr", out="out"),
        lambda: twice.report("r", models="lr@2", out="out"),
        lambda: twice.what_if(T0, release="r@2"),
    ):
        with pytest.raises(GwcatdbError, match=r"@2 is retracted.*--as-of"):
            attempt()
    assert row_counts(twice) == counts
    assert set(twice.releases(as_of=before)["status"]) == {"newest", "earlier"}
    assert str(twice.diff("r@1", "r@2").after) == "r@2 (retracted) under lr@1"


def test_a_training_mock_goes_only_with_its_models(twice):
    with pytest.raises(GwcatdbError, match=r"training mock of lr@1 and lr@2.*--with-models"):
        twice.retract("mock@1", reason="mislabelled")
    result = twice.retract("mock@1", reason="mislabelled", with_models=True)
    assert (set(result.retracted), result.current, current(twice)) == ({"mock@1", "lr@1", "lr@2"}, {"r": []}, [])
    assert set(twice.history(T0)["reason"].dropna()) == {"its training mock mock@1 is retracted: mislabelled"}
    with pytest.raises(GwcatdbError, match="mock@1 is retracted"):
        twice.train("lr", on="mock@1", classifier="lr")
    with pytest.raises(GwcatdbError, match="every version is retracted"):
        twice.score()


def test_a_retraction_during_scoring_stops_it(twice):
    with twice.database.reading() as connection:
        pairings = choose_pairings(load_registry(connection), ["r@1"], ["lr@2"])
    twice.retract("lr@2", reason="seed")
    with pytest.raises(GwcatdbError, match="lr@2 is retracted"):
        score(twice.database, pairings)


@pytest.mark.sqlite_only
def test_bad_decisions_change_nothing(twice, table):
    twice.ingest(table(trigger()), release="lr")
    counts = row_counts(twice)
    for attempt, message in (
        (lambda: twice.review(T0, status="maybe"), "Choose from accepted, rejected, follow-up"),
        (lambda: twice.review(T0, status="accepted", note="a\0b"), "control character"),
        (lambda: twice.review("GW200102_000000", status="accepted"), "no event named"),
        (lambda: twice.retract("r", reason="x"), "give the number too: r@1 or r@2"),
        (lambda: twice.retract("r@3", reason="x"), "no r@3"),
        (lambda: twice.retract("r@1", reason=" "), "reason is empty"),
        (lambda: twice.retract("nothing@1", reason="x"), "no release, model or list named"),
        (lambda: twice.retract("lr@1", reason="x"), "both a release and a model"),
    ):
        with pytest.raises(GwcatdbError, match=message):
            attempt()
    assert row_counts(twice) == counts
    twice.retract("lr@1", reason="x", kind="release")
    assert set(twice.models()["status"]) == {"standing"}


def test_a_decision_makes_no_database(cli):
    assert cli("review", "GW200101_000000", "--status", "accepted").status == 1
    assert cli("retract", "lr@1", "--reason", "x").status == 1
    assert not Path("gwcatdb.sqlite").exists()
