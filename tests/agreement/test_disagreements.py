"""Small catalogues on which two commands could give two answers, each with the right one."""

import shlex
from types import SimpleNamespace

import pytest

from gwcatdb import Catalogue
from tests.agreement.awkward import ALL, FAINT, LOUD, candidate, records, report_of, revision_of, write_candidates
from tests.agreement.pages import csv_rows, page_table, site_candidates
from tests.agreement.remedies import Follower
from tests.support import column

pytestmark = pytest.mark.usefixtures("undrawn")

#: The events in the first four slots.
EVENT, SECOND, THIRD, FOURTH = "GW200101_000000", "GW200101_001640", "GW200101_003320", "GW200101_005000"
UP = candidate({"gstlal": "0.1", "pycbc": "0.1"}, LOUD)
DOWN = candidate({"gstlal": "0.9", "pycbc": "0.9"}, FAINT)
AGREED = candidate({"gstlal": "0.9", "pycbc": "0.9"}, LOUD)
OPEN = candidate({"gstlal": ">0.1", "pycbc": "0.1"}, LOUD)
MIDDLING = candidate({"gstlal": "0.9", "pycbc": "0.9"}, (1.0, 9.0))
SELECT_ALL = {"fdr": 0.99, "livetime_days": 0.1}


def ingest(catalogue, folder, release, *candidates, searched=ALL, **options):
    """The candidates take the slots in turn, and None leaves one empty."""
    file = write_candidates(folder / "triggers.csv", {slot: each for slot, each in enumerate(candidates) if each})
    catalogue.ingest(file, release=release, searched=searched, far_cut="2/day", allow_drop=True, **options)


def train(catalogue, name="lr", **options):
    catalogue.train(name, **{"on": "mock", "classifier": "lr", "for_release": "A"} | options)


@pytest.fixture
def publish(with_mock, tmp_path):
    """Stores a revision of A and scores it with `lr`, which is trained on first use."""

    def run(*candidates):
        ingest(with_mock, tmp_path, "A", *candidates)
        train(with_mock)
        with_mock.score("A")

    return run


def current(catalogue, field, event=EVENT, model="lr"):
    [value] = column(catalogue, f"SELECT {field} FROM current_scores WHERE event = '{event}' AND model = '{model}'")
    return value


def row_of(rows, event=EVENT):
    [row] = [each for each in rows if event in (each.get("event"), each.get("candidate"), each.get("Candidate"))]
    return row


def test_a_bare_model_name_reads_the_version_behind_the_current_scores(catalogue, publish, tmp_path):
    publish(MIDDLING, UP)
    train(catalogue, "other")
    train(catalogue, seed=5)
    stored = current(catalogue, "confidence")
    assert catalogue.what_if(EVENT, models="lr@2")["confidence"][0] != pytest.approx(stored)

    catalogue.report("A", models="lr", out=tmp_path / "report", site=False, **SELECT_ALL)
    compared = row_of(records(catalogue.compare("A", ["lr", "other"])), SECOND)
    confidences = {
        "explain": catalogue.explain(EVENT).contributions.query("model == 'lr'")["confidence"].iloc[0],
        "explain --model": catalogue.explain(EVENT, models="lr").contributions["confidence"].iloc[0],
        "what-if": catalogue.what_if(EVENT, models="lr")["confidence"][0],
        "select": row_of(records(catalogue.select("A", model="lr", **SELECT_ALL).rows))["confidence"],
        "report": row_of(csv_rows(tmp_path / "report" / "selection.csv"))["confidence"],
    }
    assert confidences == pytest.approx(dict.fromkeys(confidences, stored))
    assert compared.get("confidence_lr@1") == current(catalogue, "confidence", SECOND)
    assert set(catalogue.diff("lr", "lr@2", release="A").to_frame()["model_before"]) == {"lr@1"}


def test_score_takes_the_highest_version_and_then_reading_does(catalogue, publish):
    publish(MIDDLING)
    train(catalogue, seed=5)
    assert catalogue.score("A", models="lr")["version"].tolist() == [2]
    assert set(catalogue.explain(EVENT, models="lr").contributions["version"]) == {2}


def revisions_meant(catalogue):
    explained, altered = catalogue.explain(EVENT).contributions, catalogue.what_if(EVENT)
    return {"explain": revision_of(explained.iloc[0]), "what-if": revision_of(altered.iloc[0])}


def test_an_event_means_a_scored_release_before_its_unscored_successor(catalogue, publish, tmp_path):
    publish(MIDDLING)
    ingest(catalogue, tmp_path, "B", UP, supersedes="A")
    assert revisions_meant(catalogue) == {"explain": "A@1", "what-if": "A@1"}
    catalogue.score("B")
    assert revisions_meant(catalogue) == {"explain": "B@1", "what-if": "B@1"}


def test_scores_of_a_retracted_version_do_not_make_a_revision_the_one_meant(catalogue, publish, tmp_path):
    publish(MIDDLING)
    ingest(catalogue, tmp_path, "B", UP)
    train(catalogue, "withdrawn")
    catalogue.score("B", models="withdrawn")
    catalogue.retract("withdrawn@1", reason="Wrong seed")
    assert revisions_meant(catalogue) == {"explain": "A@1", "what-if": "A@1"}


def reports_at(gstlal_far, pycbc_far):
    return [report_of("gstlal", gstlal_far, 9.5, "0.1"), report_of("pycbc", pycbc_far, 9.5, "0.1")]


def test_a_far_that_is_a_lower_bound_scores_as_one_beyond_the_cut(catalogue, publish):
    publish(reports_at(">0.001", ">0.001"), reports_at(0.001, 0.001), reports_at(">0.001", 0.001))
    assert current(catalogue, "verdict", SECOND) == "up"
    beyond = {"gstlal.far_per_year": 1e5, "pycbc.far_per_year": 1e5}
    both = catalogue.what_if(SECOND, set=beyond)["confidence"][0]
    one = catalogue.what_if(SECOND, set={"gstlal.far_per_year": 1e5})["confidence"][0]
    assert both < one < current(catalogue, "confidence", SECOND)

    assert both == pytest.approx(catalogue.models()["lowest_confidence"][0])
    assert [current(catalogue, "confidence", event) for event in (EVENT, THIRD)] == pytest.approx([both, one])
    assert current(catalogue, "verdict") == "agree"
    assert EVENT not in catalogue.followup_list(up_ranked="A")["event"].tolist()
    assert catalogue.explain(EVENT).contributions["confidence"][0] == pytest.approx(both)


def test_a_far_that_is_a_lower_bound_is_no_report_under_the_papers_recipe(with_mock, tmp_path):
    ingest(with_mock, tmp_path, "A", reports_at(">0.1", 0.1), reports_at(0.1, 0.1)[1:], reports_at(0.1, 0.1))
    train(with_mock, recipe="paper")
    with_mock.score("A")
    bounded, absent, exact = (current(with_mock, "log_odds", event) for event in (EVENT, SECOND, THIRD))
    assert absent != pytest.approx(exact)
    assert bounded == pytest.approx(absent)


@pytest.mark.sqlite_only
def test_a_lower_bound_wins_a_tie_for_the_best_p_astro_in_every_table(catalogue, publish, tmp_path):
    publish(candidate({"gstlal": "0.9", "pycbc": ">0.9"}, FAINT), UP)
    train(catalogue, "other")
    out = tmp_path / "report"
    catalogue.report("A", models="lr", out=out, **SELECT_ALL)
    tables = "down-ranked", "score-history", "selection"
    bounds = {name: row_of(csv_rows(out / f"{name}.csv"))["p_astro_bound"] for name in tables}
    bounds["select"] = row_of(records(catalogue.select("A", **SELECT_ALL).rows))["p_astro_bound"]
    bounds["compare"] = row_of(records(catalogue.compare("A", ["lr", "other"])))["max_p_astro_bound"]
    assert bounds == dict.fromkeys(bounds, ">")

    listed = row_of(site_candidates(out))
    printed = {
        "all candidates": listed["max_p_astro"][1],
        "overview": row_of(page_table(out / "index.html", "Down-ranked candidates"))["pastro"],
        "event page": page_table(out / listed["link"], "Score history")[0]["Maximum pastro"],
    }
    assert printed == dict.fromkeys(printed, ">0.900")
    for name in ("down-ranked", "selection"):
        assert ">0.900" in (out / f"{name}.tex").read_text().replace("$", "").replace(r"\textgreater{}", ">"), name
    assert row_of(csv_rows(out / "down-ranked.csv"))["pipeline"] == "PyCBC"


def test_compare_never_puts_one_pipelines_bound_on_anothers_p_astro(catalogue, publish):
    publish(candidate({"gstlal": "0.2", "pycbc": "0.1", "cwb": "<0.7"}, LOUD))
    train(catalogue, "duo", pipelines=("gstlal", "pycbc"))
    row = row_of(records(catalogue.compare("A", ["lr", "duo"])))
    assert (row["verdict"], row["ranked_by"]) == ("up", "duo@1")
    assert (row["max_p_astro_bound"], row["max_p_astro"]) == (None, 0.2)


@pytest.mark.sqlite_only
def test_a_verdict_lost_to_another_events_p_astro_has_one_cause(catalogue, publish, tmp_path):
    silent = candidate({"gstlal": None, "pycbc": "0.1"}, LOUD)
    publish(silent, candidate({"gstlal": None, "pycbc": "0.9"}, LOUD))
    assert current(catalogue, "verdict") == "up"
    publish(silent, AGREED)
    assert catalogue.sql(f"SELECT verdict FROM current_scores WHERE event = '{EVENT}'")["verdict"].isna().all()

    out = tmp_path / "report"
    catalogue.report("A@1", models="lr", out=out)
    causes = {
        "diff": row_of(records(catalogue.diff("A@1", "A@2").to_frame()))["cause"],
        "history": catalogue.history(EVENT).query("kind == 'score'")["cause"].iloc[-1],
        "report": row_of(each for each in csv_rows(out / "score-history.csv") if each["revision"] == 2)["cause"],
        "site": page_table(out / row_of(site_candidates(out))["link"], "Score history")[-1]["Cause"],
    }
    assert causes == dict.fromkeys(causes, "coverage changed: p_astro")


@pytest.mark.sqlite_only
def test_entering_or_leaving_a_list_or_the_catalogue_is_a_flip(catalogue, publish, cli, db, tmp_path):
    flips = [(DOWN, None), (UP, None), (None, DOWN), (None, UP), (UP, OPEN), (OPEN, UP), (UP, AGREED)]
    flips += [(AGREED, None), (None, AGREED), (AGREED, OPEN), (OPEN, AGREED)]
    others = [(UP, UP), (OPEN, None), (None, OPEN)]
    for side in zip(*flips, *others, strict=True):
        publish(*side)
    events = column(catalogue, "SELECT event FROM score_history GROUP BY event ORDER BY event")
    flipped = events[: len(flips)]

    out = tmp_path / "referee"
    assert cli("--db", db, "diff", "A@1", "A@2", "--flips", "--out", out).status == 0
    printed = (out / "changes.tex").read_text().replace(r"\_", "_")
    assert [event for event in events if event in printed] == flipped
    assert sorted(row["event"] for row in csv_rows(out / "changes.csv")) == flipped
    assert sorted(catalogue.diff("A@1", "A@2").flipped) == flipped


# Remedies depend on no database, so they are tried on SQLite alone, where each can have a copy of its own.

NAMES = {
    "--release": {"A", "B", "C", "D", "E", "F"},
    "--model": {"lr", "xgboost", "mlp", "knn", "idle", "gone", "slim"},
}
#: Commands that are refused, or that succeed with a note which suggests something.
PROVOCATIONS = {
    "event only in a retracted revision": [f"explain {FOURTH}", f"what-if {FOURTH}"],
    "event not in the release named": [f"explain {THIRD} --release A", f"what-if {THIRD} --release A"],
    "event dropped by another release": [f"explain {THIRD} --model lr", f"what-if {THIRD} --model lr"],
    "retracted revision": [
        f"explain {FOURTH} --release A@3", f"what-if {FOURTH} --release A@3", "report A@3 --out out --no-site",
    ],
    "unscored revision": [
        "select B", "select B --model lr", "report B --out out --no-site", "report B --model lr --out out --no-site",
        "followup list --up-ranked B", "followup list --up-ranked B --model lr",
    ],
    "unscored newer version": [
        "report A --model lr@2 --out out --no-site", "select A --model lr@2",
        "followup list --up-ranked A --model lr@2",
    ],
    "newer version that is not shown": [
        "report A --model lr --out out --no-site", "followup list --up-ranked A --model lr",
    ],
    "model that has not scored": [
        "select A --model idle", "report A --model idle --out out --no-site",
        "followup list --up-ranked A --model idle",
    ],
    "model that does not fit": [
        "explain --release D --model lr", f"what-if {EVENT} --release D --model lr", "compare D lr slim",
        "diff A D --model lr", "select D --model lr", "report D --model lr --out out --no-site",
        "followup list --up-ranked D --model lr",
    ],
    "narrower model": [
        f"explain {EVENT} --model slim", "select A --model slim", "report A --model slim --out out --no-site",
    ],
    "no model that fits an earlier revision": [f"explain {EVENT} --release E@1", f"what-if {EVENT} --release E@1"],
    "no default model": ["report A --recipe paper --out out --no-site"],
    "KNN": [
        f"explain {EVENT} --model knn", "compare A lr knn", "diff A@1 A@2 --model knn",
        "report A --model knn --out out --no-site", "followup list --up-ranked A --model knn",
    ],
    "two models and no release": ["diff lr@1 lr@2"],
    "superseded release": ["report A B --model lr --out out --no-site"],
    "mixed models": ["report A F --model lr --out out --no-site"],
    "no live time": ["select F"],
    "date for a name": ["history GW200101"],
}  # fmt: skip
NOTES_ONLY = {"event dropped by another release", "newer version that is not shown"}
ADVICE_IN_WORDS = {"KNN"}


@pytest.fixture(scope="session")
def troubled(small_mock, tmp_path_factory):
    """A SQLite catalogue with a reason for each provocation, and the values that a user would give to options."""
    folder = tmp_path_factory.mktemp("troubled")
    catalogue = Catalogue(folder / "catalogue.sqlite")
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    ingest(catalogue, folder, "A", UP, DOWN, MIDDLING)
    catalogue.curate(release="A", on="mock", out=folder / "report", site=False)
    train(catalogue, "knn", classifier="knn")
    train(catalogue, "gone")
    ingest(catalogue, folder, "A", UP, AGREED)
    ingest(catalogue, folder, "C", None, None, UP)
    catalogue.score(["A", "C"])
    ingest(catalogue, folder, "A", UP, AGREED, UP, DOWN)
    catalogue.score("A")
    before_retractions = catalogue.log()["change"].max()
    catalogue.retract("A@3", reason="Wrong unit")
    catalogue.retract("gone@1", reason="Wrong seed")

    ingest(catalogue, folder, "B", UP, DOWN, supersedes="A")
    ingest(catalogue, folder, "D", UP, DOWN, searched=("gstlal", "pycbc"))
    ingest(catalogue, folder, "E", UP[:1], searched="gstlal")
    ingest(catalogue, folder, "E", UP)
    ingest(catalogue, folder, "F", None, UP[:1])
    train(catalogue, "slim", for_release="D")
    train(catalogue, "idle")
    train(catalogue, recipe="paper")
    catalogue.score("F", models="lr")
    defaults = {"--as-of": [before_retractions], "--model": ["xgboost"], "--livetime-days": [30]}
    return SimpleNamespace(path=folder / "catalogue.sqlite", names=NAMES, defaults=defaults, mended={})


@pytest.mark.parametrize(("trouble", "line"), [(key, line) for key, lines in PROVOCATIONS.items() for line in lines])
def test_printed_remedies_run(troubled, cli, tmp_path_factory, trouble, line):
    follower = Follower(cli, troubled, tmp_path_factory.mktemp)
    result, was_offered = follower.start(shlex.split(line))
    assert not follower.problems, "\n\n".join(follower.problems)
    if trouble not in NOTES_ONLY:
        assert result.status == 1
        assert was_offered or trouble in ADVICE_IN_WORDS, f"nothing to run in: {result.err}"
