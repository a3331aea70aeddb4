"""The view `catalogue` says what `export` says, where each default model reads a pipeline of its own."""

import itertools

import psycopg
import pytest

from gwcatdb import Catalogue
from tests.agreement.awkward import (
    COVERAGE,
    FAINT,
    LOUD,
    P_ASTROS,
    candidate,
    odd_candidates,
    records,
    report_of,
    write_candidates,
)
from tests.agreement.earlier_rules import without_list_rule
from tests.network_states import add_network_states
from tests.support import T0, missing_part

PIPELINES = {"lr": "gstlal", "xgboost": "pycbc", "mlp": "mbta"}
#: A FAR a year, an SNR and a p_astro, by the list in which a model puts them. The last is a signal by both.
STRENGTHS = {"up": (*LOUD, "0.1"), "flagged": (1e-4, 900.0, "0.1"), "down": (*FAINT, "0.9"), None: (*LOUD, "0.9")}
#: For each candidate that comes first in a scored release, the strength in each model's pipeline.
MIXES = list(itertools.product(STRENGTHS, repeat=len(PIPELINES)))
#: Scored by versions from before the lists went by every search, which can put a candidate in any mix of lists.
EARLIER = ("plain", "with-combined", "paper", "misnamed", "retracted")
#: Scored by a `combined` that lists, and by the classifiers that each is named after.
LATER = ("new", "old", "none", "renamed-paper", "default-paper", "one-paper")
SCORED = (*EARLIER, *LATER)
#: A search that gave no FAR is stored as more than 1 Hz.
NO_FAR = ">31557600"
UNCOVERED = "gstlal.chirp_mass,gstlal.total_mass,pycbc.chirp_mass,pycbc.total_mass"
#: By slot, each review in turn. In the release `unscored`, GraceDB has retracted the candidate in slot 5.
REVIEWS = {
    1: ("accepted", "rejected"),
    2: ("rejected", "follow-up"),
    4: ("rejected",),
    5: ("accepted",),
    len(MIXES) + 5: ("rejected", "accepted"),
}
#: The view's columns that `export` lacks.
ONLY_IN_VIEW = {"is_mock", "is_simulated", "event_id", "candidate_id", "revision_id"}


def scored_candidates():
    mixes = [
        [report_of(pipeline, *STRENGTHS[name]) for pipeline, name in zip(PIPELINES.values(), mix, strict=True)]
        for mix in MIXES
    ]
    bounded = [candidate(p_astros, strength) for p_astros in P_ASTROS for strength in (LOUD, FAINT)]
    without_far = [
        [report_of("gstlal", NO_FAR, 9.0, "0.9")],
        [report_of("gstlal", NO_FAR, 9.0, ">0.9"), report_of("mbta", *LOUD, "0.1")],
    ]
    return dict(enumerate([*mixes, *bounded, *odd_candidates(), *without_far]))


def unscored_candidates():
    def template(pipeline, far_per_year, mass, **others):
        figures = {"chirp_mass": mass, "total_mass": mass and 3 * mass, "p_bns": mass and 1 / mass}
        return report_of(pipeline, far_per_year, 9.0, "0.5") | figures | others

    candidates = [
        # By code point "2" comes before "_", and in English after it.
        [template("deep_2", 1, 10, p_nsbh=0.1, p_bbh=0.2), template("deep2", 1, 20, p_nsbh=0.3, p_bbh=0.4)],
        [template("gstlal", ">1", 10), template("mbta", "1", 20), template("pycbc", "<1", 30)],
        [*(template(name, 0.1, 10) for name in ("cwb", "cwb_bbh", "mly", "olib")), template("pycbc", 1, 20)],
        [template("gstlal", 0.1, None, p_bbh=0.9), template("pycbc", 1, 20)],
        [template("gstlal", NO_FAR, 10), template("pycbc", ">1", None)],
        [template("gstlal", 1, 10, p_astro=None, superevent_status="retracted")],
        [template("gstlal", 1, 10, triggered="H1")],
        # In turn, the segments do not know, have no detector on, and lack the one that triggered.
        *[[template("gstlal", 1, 10, triggered="H1", observing="H1L1")]] * 3,
    ]
    return dict(enumerate(candidates))


# For the session, or it would be built again when the tests come back to this module on the other database.
@pytest.fixture(scope="session")
def on_sqlite(small_mock, tmp_path_factory):
    """The `SCORED` releases have the same triggers, and differ in the versions that scored them."""
    folder = tmp_path_factory.mktemp("views")
    catalogue = Catalogue(folder / "catalogue.sqlite")
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    file = write_candidates(folder / "scored.csv", scored_candidates())
    for release in SCORED:
        # Over so long a time the rate of signals is low enough for `combined` to down-rank.
        catalogue.ingest(file, release=release, livetime_days=1000 if release in LATER else None, **COVERAGE)
    other_file = write_candidates(folder / "unscored.csv", unscored_candidates())
    catalogue.ingest(other_file, release="unscored", uncovered=UNCOVERED)

    def train(model, classifier="lr", **options):
        catalogue.train(model, on="mock", classifier=classifier, for_release="plain", **options)

    with without_list_rule():
        for model, pipeline in PIPELINES.items():
            train(model, pipelines=pipeline)
        catalogue.score([*EARLIER, "old"])
        train("combined", "combined")
        catalogue.score(EARLIER[1:], models="combined")

        train("lr", pipelines="gstlal", recipe="paper")
        catalogue.score(["paper", "default-paper", "one-paper"], models="lr")

        train("lr", "knn", pipelines="gstlal", recipe="paper")
        train("xgboost", "combined")
        train("combined", pipelines="gstlal")
        catalogue.score("misnamed", models=["lr", "xgboost", "combined"])

        train("mlp", pipelines="gstlal")
        catalogue.score("retracted", models="mlp")
        catalogue.retract("mlp@2", reason="Wrong pipeline")

    for model, pipeline in PIPELINES.items():
        train(model, pipelines=pipeline)
    train("combined", "combined")
    train("lr-paper", recipe="paper")
    train("other")
    catalogue.score(LATER, models="combined")
    catalogue.score("new", models=list(PIPELINES))
    catalogue.score("one-paper", models="mlp")
    catalogue.score(["renamed-paper", "new"], models="lr-paper")
    catalogue.score("default-paper", models="other")

    catalogue.ingest(other_file, release="retracted", uncovered=UNCOVERED, allow_drop=True)
    catalogue.retract("retracted@2", reason="Wrong file")

    add_network_states(catalogue, {T0 + 7000: None, T0 + 8000: "", T0 + 9000: "L1V1"})
    catalogue.review(T0, status="follow-up")
    catalogue.review(T0, status="accepted")
    catalogue.rename(T0, "renamed")
    for slot, statuses in REVIEWS.items():
        for status in statuses:
            catalogue.review(T0 + 1000 * slot, status=status)
    return catalogue


@pytest.fixture(scope="module")
def mixed(on_sqlite, backend, request):
    """On PostgreSQL the database sorts text as English, as most do. The test server's others sort by code point."""
    if backend == "sqlite":
        return on_sqlite
    server = request.getfixturevalue("postgresql")
    try:
        server.execute("CREATE DATABASE english TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    except (psycopg.errors.SyntaxError, psycopg.errors.FeatureNotSupported):
        missing_part("PostgreSQL is older than 15, or was built without ICU")
    on_sqlite.copy(server.url("english"))
    catalogue = Catalogue(server.url("english"))
    assert catalogue.sql("SELECT 'deep_2' < 'deep2'").iloc[0, 0]
    return catalogue


def test_a_trigger_without_a_far_lends_no_bound_and_is_never_the_best(with_mock, tmp_path):
    triggers = {
        0: [report_of("gstlal", NO_FAR, 9.0, ">0.9"), report_of("mbta", *LOUD, "0.1")],
        1: [report_of("gstlal", NO_FAR, 9.0, "0.1"), report_of("mbta", "<63115200", 7.0, "0.1") | {"chirp_mass": 5}],
    }
    with_mock.ingest(write_candidates(tmp_path / "a.csv", triggers), release="a", confirm="fars", **COVERAGE)
    with_mock.train("lr", on="mock", classifier="lr", for_release="a")
    with_mock.score("a")

    [stored, _] = records(with_mock.sql("SELECT * FROM score_history ORDER BY gps_time"))
    [told] = records(with_mock.history(T0).query("kind == 'score'"))
    assert [(score["max_p_astro"], score["max_p_astro_bound"]) for score in (stored, told)] == [(0.1, None)] * 2
    for rows in (view(with_mock, "a"), with_mock.export("a").rows):
        assert rows.loc[1, ["best_far_per_year", "best_far_bound", "chirp_mass"]].tolist() == [63115200, "<", 5]


def view(catalogue, release):
    return catalogue.sql("SELECT * FROM catalogue WHERE release = :release ORDER BY gps_time", {"release": release})


@pytest.mark.parametrize("release", [*SCORED, "unscored"])
def test_the_view_equals_the_export(mixed, release):
    rows = view(mixed, release)
    shared = [name for name in rows.columns if name not in ONLY_IN_VIEW]
    assert "in_catalogue" in shared
    assert records(rows[shared]) == records(mixed.export(release).rows[shared])


def test_decisions_count(mixed):
    query = "SELECT * FROM catalogue_history WHERE release = 'new' ORDER BY gps_time"
    rows = mixed.sql(query).astype({"in_catalogue": bool})
    decided = records(rows.loc[[1, 2, len(MIXES) + 5], ["list_by_figures", "listed_as", "in_catalogue"]])
    assert [list(row.values()) for row in decided] == [
        ["up", None, False],
        ["secure", "secure", True],
        [None, None, True],
    ]
    assert not view(mixed, "unscored").loc[5, "in_catalogue"]


@pytest.mark.parametrize(
    ("release", "lr", "mlp", "expected"),
    [
        ("plain", "flagged", "down", "down"),
        ("plain", "down", "flagged", "down"),
        ("plain", "up", "down", "up"),
        ("plain", "up", "flagged", "up"),
        ("plain", "flagged", None, "flagged"),
        ("plain", None, None, None),
        # With xgboost's pipeline loud, the combined p_astro makes each down-ranking secure.
        ("with-combined", None, "down", "secure"),
        ("with-combined", "flagged", "down", "flagged"),
        ("with-combined", "up", "down", "up"),
        # There lr has the paper's recipe, which neither flags nor secures.
        ("paper", "flagged", "down", "up"),
        ("paper", "down", "down", "down"),
        ("paper", "down", "flagged", "down"),
        # There lr is a KNN, which gives no verdict, and `combined` is a classifier, which secures nothing.
        ("misnamed", "up", None, None),
        ("misnamed", "up", "down", "down"),
        # The retracted mlp@2 read the pipeline of lr.
        ("retracted", None, "up", "up"),
    ],
)
def test_each_mix_of_verdicts_occurs_and_gives_its_list(mixed, release, lr, mlp, expected):
    [row] = records(view(mixed, release).iloc[[MIXES.index((lr, None, mlp))]])
    query = "SELECT * FROM current_scores WHERE candidate_id = :id AND verdict IN ('up', 'down')"
    found = {
        score["model"]: "flagged" if score["verdict"] == "up" and score["outlier_reason"] else score["verdict"]
        for score in records(mixed.sql(query, {"id": row["candidate_id"]}))
    }
    is_knn = release == "misnamed"
    assert [found.get(model) for model in PIPELINES] == [None if is_knn else lr, None, mlp]
    assert row["listed_as"] == expected


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        ("new", ["up", "flagged", "down", "secure"]),
        ("old", ["up", "flagged", None, "up"]),
        ("none", ["up", "up", "down", None]),
        ("renamed-paper", [None] * 4),
    ],
)
def test_combined_lists_and_a_high_p_astro_of_any_search_bars_an_up_ranking(mixed, release, expected):
    loud, flagged, split = map(MIXES.index, [("up",) * 3, ("flagged",) * 3, ("up", None, "down")])
    faint_in_cwb_alone = len(MIXES) + 2 * len(P_ASTROS) - 1
    rows = records(view(mixed, release).iloc[[loud, flagged, faint_in_cwb_alone, split]])
    assert [row["listed_as"] for row in rows] == expected


def test_the_other_awkward_cases_occur(mixed):
    rows = records(view(mixed, "unscored"))
    assert rows[0]["pipelines"] == "deep2,deep_2"
    assert (rows[0]["event"], rows[0]["review"]) == ("renamed", "accepted")
    assert [row["chirp_mass"] for row in rows[:5]] == [20, 30, 20, 20, 10]
    assert [row["p_bbh"] for row in rows[:4]] == [0.4, None, None, 0.9]
    assert [row["best_far_bound"] for row in rows[:5]] == [None, "<", None, None, ">"]
    assert (rows[5]["best_p_astro"], rows[5]["superevent_status"]) == (None, "retracted")
    assert [row["observing"] for row in rows[6:]] == [None, "H1L1", "H1L1", "H1L1V1"]

    scored = view(mixed, "retracted")
    assert (set(scored["revision"]), scored["best_far_per_year"].isna().sum()) == ({1}, 1)
    assert set(scored["best_p_astro_bound"].dropna()) == {"<", ">"}
    assert view(mixed, "misnamed")["combined_far_per_year"].isna().all()
