"""Every command gives the same answer about an event, however awkward the catalogue."""

import pytest

from tests.agreement.awkward import MODELS, Triggers, build, preference
from tests.agreement.statements import Score, hear_every_command

pytestmark = pytest.mark.usefixtures("undrawn")

FIGURES = {"confidence", "max_p_astro", "verdict"}
BEST = {"best_p_astro", "bound"}
#: What each source must have said of something that another source spoke of too.
SHOWN = {
    "sql": {"version", "flag", "far", "bound", "flip", "listed", *FIGURES},
    "history": {"flag", "cause", "bound", *FIGURES},
    "explain": {"revision", "version", "confidence"},
    "what-if": {"revision", "version", "flag", "bound", *FIGURES},
    "diff": {"version", "cause", "flip", "bound", *FIGURES},
    "compare": {"version", "is_ranked", *FIGURES, *BEST},
    "select": {"confidence", "flag", "far", "far_bound", "q_value", *BEST},
    "followup list": {"listed"},
    "report": {"version", "listed", "flag", "cause", "far_bound", *FIGURES, *BEST},
    "report's list": {"version", "confidence", "flag", *BEST},
    "export": {"version", "confidence", "flag"},
    "site's table": {"listed", "confidence", "flag", "far_bound", *BEST},
    "site's event page": {"version", "flag", "cause", "found_elsewhere", *FIGURES, *BEST},
}
AWKWARD_CASES = {
    *(
        f"{verdict} at a p_astro of {p_astro}"
        for verdict, p_astro in [("up", "<0.5"), ("down", ">0.5"), ("down", "0.5")]
    ),
    *(f"{verdict} at a confidence of 0.5" for verdict in ("up", "agree")),
    *(f"tie between {pair}" for pair in ("=>", "<=", "<<")),
    *(f"no verdict, for a {reason}" for reason in ("gap", "bound")),
    *(f"flagged and up under {recipe}" for recipe in ("stable", "paper")),
    *(f"FAR given with {sign}" for sign in "<>"),
    *(f"revision chosen for being {reason}" for reason in ("scored", "current", "not superseded", "the latest")),
    *(f"verdict from {was} to {now}" for was, now in [("up", None), (None, "up")]),
    *(f"{verdict}, but found by another search" for verdict in ("up", "agree")),
    "only in a retracted revision",
    "only in unscored revisions",
    "no trigger that a model reads",
}


def cases_of_score(ledger, triggers, score):
    model = score.version.partition("@")[0]
    key = score.event, score.revision, model
    verdict, read, best = ledger.first(score, "verdict"), triggers.read_by(*key), triggers.best(*key)
    if not read:
        yield "no trigger that a model reads"
    if ledger.first(score, "confidence") == 0.5:
        yield f"{verdict} at a confidence of 0.5"
    if ledger.is_found_elsewhere(score):
        yield f"{verdict}, but found by another search"
    if ledger.first(score, "flag"):
        yield f"flagged and {verdict} under {MODELS[model][0]}"
    yield from (f"FAR given with {each['far_bound']}" for each in read)
    if best:
        yield f"{verdict} at a p_astro of {best['p_astro_bound'] or ''}{best['p_astro']}"
        tied = sorted(each["p_astro_bound"] or "=" for each in read if each["p_astro"] == best["p_astro"])
        yield f"tie between {''.join(tied)}"
        if triggers.is_significant(*key) is None:
            yield f"no verdict, for a {'gap' if any(each['p_astro'] is None for each in read) else 'bound'}"
    if (score.revision, score.version) == ("A@2", "lr@1"):
        yield f"verdict from {ledger.first(score._replace(revision='A@1'), 'verdict')} to {verdict}"


def cases_of_event(triggers, event):
    """Among them, each criterion that puts the chosen revision before another."""
    preferences = [preference(revision) for revision in triggers.holding(event)]
    if not preferences:
        yield "only in a retracted revision"
    elif not preferences[0][0]:
        yield "only in unscored revisions"
    for other in preferences[1:2]:
        reasons = zip(("scored", "current", "not superseded", "the latest"), preferences[0], other, strict=True)
        yield "revision chosen for being " + next(reason for reason, ours, theirs in reasons if ours != theirs)


def cases_met(ledger, triggers):
    scores = {subject for subject, _ in ledger.said if isinstance(subject, Score)}
    met = {case for score in scores for case in cases_of_score(ledger, triggers, score)}
    return met | {case for event in triggers.events for case in cases_of_event(triggers, event)}


@pytest.fixture
def seed(backend):
    """Each database gets a catalogue of its own, which doubles the cases at no cost."""
    return {"sqlite": 1, "postgresql": 2}[backend]


def test_every_command_says_the_same_of_each_event(with_mock, tmp_path, seed):
    build(with_mock, tmp_path, seed)
    triggers = Triggers(with_mock)
    ledger = hear_every_command(with_mock, triggers, tmp_path)

    disagreements = ledger.disagreements()
    assert not disagreements, "\n".join([f"{len(disagreements)} disagreements:", *disagreements])

    assert AWKWARD_CASES - cases_met(ledger, triggers) == set()
    heard = ledger.fields_by_source()
    assert {source: fields - heard[source] for source, fields in SHOWN.items() if fields - heard[source]} == {}
