"""Which models make a report's lists, and what the lists say of themselves. The triggers are made up."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from astropy.table import Table

import gwcatdb
from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError, RefusedError
from tests.agreement.awkward import COVERAGE, FAINT, LOUD, report_of, write_candidates
from tests.agreement.earlier_rules import without_list_rule
from tests.agreement.pages import page_table, site_candidates
from tests.publish.site.support import text
from tests.support import T0, column

pytestmark = [pytest.mark.usefixtures("undrawn"), pytest.mark.sqlite_only]

CANDIDATES = {
    "up by combined": [report_of("pycbc_bbh", 0.05, 9.0, "0.3")],
    "up by all": [report_of(name, *LOUD, "0.2") for name in ("gstlal", "pycbc")],
    "down by combined": [report_of("pycbc_bbh", *FAINT, "0.8")],
    "down by all": [report_of("gstlal", 100.0, 7.5, "0.7")],
    "loud elsewhere": [
        *(report_of(name, *LOUD, "0.2") for name in ("gstlal", "pycbc")),
        report_of("pycbc_bbh", *LOUD, "0.99"),
    ],
    "faint elsewhere": [report_of("gstlal", *FAINT, "0.01"), report_of("pycbc_bbh", *LOUD, "0.99")],
    "flagged": [report_of("gstlal", 1e-4, 900.0, "0.1")],
    "no p_astro": [report_of("gstlal", *LOUD, None)],
}
#: Each is 1,000 seconds after the last.
EVENTS = {
    label: "GW200101_{:02}{:02}{:02}".format(*divmod(1000 * n // 60, 60), 1000 * n % 60)
    for n, label in enumerate(CANDIDATES)
}
LISTS = ("up_ranked", "down_ranked", "flagged", "secure")
BY_CLASSIFIERS = {"up_ranked": {"up by all"}, "down_ranked": {"down by all"}, "flagged": {"flagged"}}
BY_ALL = BY_CLASSIFIERS | {
    "up_ranked": {"up by all", "up by combined"},
    "down_ranked": {"down by all", "down by combined"},
}
AS_BEFORE = BY_CLASSIFIERS | {"up_ranked": {"up by all", "loud elsewhere"}}


@pytest.fixture(scope="session")
def listed(small_mock, tmp_path_factory):
    """The releases have the same triggers, and are named after what has scored them."""
    folder = tmp_path_factory.mktemp("lists")
    catalogue = Catalogue(folder / "catalogue.sqlite")
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    file = write_candidates(folder / "triggers.csv", dict(enumerate(CANDIDATES.values())))
    for release in ("old", "new", "half", "other half", "paper", "alone"):
        catalogue.ingest(file, release=release, **COVERAGE)

    def train(releases, *models, **options):
        for model in models:
            kind = "combined" if model == "combined" else "lr"
            catalogue.train(model, on="mock", classifier=kind, for_release="new", **options)
        catalogue.score(releases, models=models)

    with without_list_rule():
        train(["old", "other half"], "lr", "xgboost", "mlp")
        train(["old", "half"], "combined")
    train(["new", "half"], "lr", "xgboost", "mlp")
    train(["paper"], "lr-paper", "xgboost-paper", "mlp-paper", recipe="paper")
    train(["new", "other half", "paper", "alone"], "combined")
    return catalogue


def labels(events):
    return {label for label, event in EVENTS.items() if event in set(events)}


def lists(report):
    return {name: found for name in LISTS if (found := labels(getattr(report, name)["candidate"]))}


def tex(name):
    return Path(f"out/{name}.tex").read_text()


@pytest.mark.parametrize(
    ("release", "options", "expected"),
    [
        ("new", {}, BY_ALL),
        ("new", {"models": ["lr", "combined"]}, BY_ALL),
        ("new", {"models": "lr"}, BY_CLASSIFIERS),
        ("new", {"unanimous": True}, BY_CLASSIFIERS),
        ("half", {}, BY_CLASSIFIERS),
        ("old", {}, AS_BEFORE),
        ("other half", {}, AS_BEFORE),
        (
            "alone",
            {"models": "combined"},
            {"up_ranked": {*BY_ALL["up_ranked"], "flagged"}, "down_ranked": BY_ALL["down_ranked"]},
        ),
    ],
)
def test_the_report_the_view_the_export_and_the_follow_up_list_alike(listed, release, options, expected):
    assert lists(listed.report(release, out="out", site=False, **options)) == expected
    if "unanimous" not in options:
        awaited = listed.followup_list(up_ranked=release, models=options.get("models", ()))
        assert labels(awaited["event"]) == expected["up_ranked"]
    if not options or release == "alone":
        for rows in (listed.export(release).rows, listed.sql(f"select * from catalogue where release = '{release}'")):
            by_list = {name: labels(own["event"]) for name, own in rows.groupby("listed_as")}
            assert by_list == {name.removesuffix("_ranked"): own for name, own in expected.items()}


@pytest.mark.parametrize(("release", "recipe"), [("paper", "paper"), ("old", "stable")])
def test_the_paper_recipe_and_earlier_versions_list_as_before(listed, release, recipe):
    up = listed.report(release, recipe=recipe, out="out", site=False).up_ranked
    verdicts = f"select distinct event from current_scores where release = '{release}' and verdict = 'up'"
    flagged = [] if recipe == "paper" else [EVENTS["flagged"]]
    assert up["candidate"].tolist() == sorted(set(column(listed, verdicts)) - set(flagged))
    assert EVENTS["loud elsewhere"] in up["candidate"].tolist()
    assert "listed_by" not in up and "expected" not in tex("up-ranked") and "combined $" not in tex("up-ranked")
    assert not column(listed, "select event from catalogue where release = 'paper' and listed_as is not null")
    assert listed.export("paper").rows["listed_as"].isna().all()


def test_a_list_is_ordered_counts_its_noise_and_names_who_listed_each_row(listed):
    report = listed.report("new", out="out")
    for name, first in (("up-ranked", "up by all"), ("down-ranked", "down by all")):
        rows = getattr(report, name.replace("-", "_"))
        assert rows["candidate"][0] == EVENTS[first] and rows["combined_p_astro"].is_monotonic_decreasing
        assert rows["listed_by"].tolist() == ["lr; xgboost; mlp; combined", "combined"]
        assert rows["pipeline"][1] == "PyCBC-BBH"
        sentence = f"{(1 - rows['combined_p_astro']).sum():.1f} of 2 are expected to be noise."
        assert sentence in Table.read(f"out/{name}.ecsv").meta["provenance"][0]
        for file in (f"{name}.tex", f"{name}.vot", f"{name}.mrt", "index.html"):
            assert sentence in " ".join(Path("out", file).read_text().split())
        assert [row.count("fontseries") for row in tex(name).split("\n") if row.startswith("GW")] == [4, 1]
        shown = page_table(Path("out/index.html"), f"{name.capitalize()} candidates")
        assert [row["Candidate"] for row in shown] == rows["candidate"].tolist()
    # The flagged one meets the criterion too, and "loud elsewhere" would if that named the classifiers' p_astro.
    for words, best in ((text(Path("out/index.html")), "best pastro"), (tex("up-ranked"), r"best $p_\mathrm{astro}$")):
        assert re.search(
            f"{re.escape(best)} is below 0.5, but a confidence.{{1,90}} Not counted here: 1 flagged", words
        )

    on_site = {row["candidate"]: row for row in site_candidates(Path("out"))}
    assert on_site[EVENTS["up by combined"]]["verdict"] == "up-ranked"
    for label, verdict in (("loud elsewhere", "up"), ("faint elsewhere", "agree")):
        event = EVENTS[label]
        page = Path("out", on_site[event]["link"])
        assert on_site[event]["verdict"] == "found by another search"
        assert page_table(page, "Scores")[0]["Verdict"] == "found by another search PyCBC-BBH, which it did not read"
        assert not re.search("noise by both|up-ranked", page.read_text().partition("<h1")[2], re.IGNORECASE)
        [told] = listed.history(event).query("release == 'new' and model == 'lr'").itertuples()
        assert (told.verdict, told.note) == (verdict, "found by PyCBC-BBH, which it did not read")
    assert labels(listed.compare("new", ["lr", "mlp"])["candidate"]) == {"up by all", "down by all", "flagged"}


@pytest.mark.parametrize(
    ("release", "models"),
    [("new", ()), ("new", ("lr", "mlp")), ("new", ("lr", "mlp", "combined"))],
)
def test_compare_has_the_lists_of_a_report_with_the_same_models(listed, release, models):
    compared = listed.compare(release, models)
    found = {
        name: labels(compared["candidate"][compared["listed_as"] == name.removesuffix("_ranked")]) for name in LISTS
    }
    expected = lists(listed.report(release, models=models, out="out", site=False))
    assert {name: own for name, own in found.items() if own} == expected


def test_compare_counts_no_rejected_event(listed, clone):
    catalogue = clone(listed)
    catalogue.review(EVENTS["down by all"], status="rejected")
    assert "down by all" not in labels(catalogue.compare("new", out="out")["candidate"])
    page = Path("out/index.html")
    assert "lists 2 up-ranked, 1 down-ranked, 1 flagged and 0 secure, without 1 rejected" in page.read_text()
    by_lr = page_table(page, "Quadrants")[0]
    assert (by_lr["Up-ranked"], by_lr["Down-ranked"], by_lr["Flagged"]) == ("1", "0", "1")


def test_a_history_says_what_the_lists_go_by(listed, cli):
    def told(label):
        return cli("--db", listed.database, "history", EVENTS[label], "--verbose").out

    assert "found by PyCBC-BBH, which it did not read" in told("loud elsewhere")
    assert "down-ranked by its combined p_astro" in told("down by combined")
    scores = listed.history(EVENTS["up by combined"]).query("model == 'combined'")
    assert scores.set_index("release")["note"].dropna().to_dict() == dict.fromkeys(
        ("new", "alone"), "up-ranked by its combined p_astro"
    )

    listed.report("new", out="out", site=False, history_from="old")
    rows = tex("score-history").split("\n")
    [before, after] = [row for row in rows if row.startswith(EVENTS["down by combined"].replace("_", r"\_"))]
    assert ("fontseries" in before, "fontseries" in after) == (False, True)
    assert "The maximum beside it is over every search" in tex("score-history")


def test_combined_alone_has_two_lists_and_a_site_and_freezes(listed, clone):
    report = listed.report("alone", models="combined", out="out")
    assert "3 up-ranked, 2 down-ranked" in report.summary
    assert "the best $p_\\mathrm{astro}$ is below 0.5, but the combined" in tex("appendix")
    assert len(page_table(Path("out/index.html"), "Up-ranked candidates")) == 3
    assert not Path("out/flagged.tex").exists()
    with pytest.raises(InputError, match="needs a classifier"):
        listed.report("alone", models="combined", out="out", tables="flagged")
    assert gwcatdb.verify(clone(listed).freeze("f", "alone", models="combined", out="f.zip").file).n_scores


def test_a_diff_shows_what_the_rule_moves(listed):
    flips = listed.diff("old", "new", flips=True).to_frame().set_index(["event", "model_after"])
    moves = flips[["list_before", "list_after"]].fillna("").apply(tuple, axis=1)
    assert moves[EVENTS["loud elsewhere"], "lr@2"] == ("up-ranked", "")
    assert moves[EVENTS["down by combined"], "combined@2"] == ("", "down-ranked")
    assert set(flips["cause"]) == {"new version: rules of scoring"}


@pytest.mark.parametrize("earlier", ["old", "half"])
def test_releases_under_different_rules_are_refused_with_a_remedy(listed, clone, cli, earlier):
    catalogue = clone(listed)
    with pytest.raises(RefusedError, match="by earlier rules") as refusal:
        catalogue.report([earlier, "new"], out="out", site=False, models=["lr", "combined"])
    for line in str(refusal.value).split("\n")[1:]:
        assert cli("--db", catalogue.database, *shlex.split(line)[1:]).status == 0
    if earlier == "old":
        catalogue.score("old", models="combined")
    assert lists(catalogue.report([earlier, "new"], out="out", site=False, models=["lr", "combined"])) == BY_ALL


def test_a_search_that_was_not_running_is_never_said_to_have_missed(listed, clone, tmp_path):
    catalogue, file = clone(listed), write_candidates(tmp_path / "a.csv", dict(enumerate(CANDIDATES.values())))
    gap = f"gstlal@{T0 + 1500:.0f}..{T0 + 2500:.0f}"
    catalogue.ingest(file, release="new", **COVERAGE, uncovered=gap, far_factor="pycbc=2", livetime_days=3)
    for model in ("lr", "combined"):
        catalogue.train(model, on="mock", classifier=model, for_release="new")
    catalogue.score("new", models=["lr", "combined"])
    catalogue.report("new", models=["lr", "combined"], out="out", beside="old")

    notes = ["GstLAL from 2020-01-01 to 2020-01-01", "PyCBC by 2", "3 days (declared)"]
    event = EVENTS["down by combined"]
    [link] = (row["link"] for row in site_candidates(Path("out")) if row["candidate"] == event)
    [told] = catalogue.history(event).query("kind == 'coverage'")["note"]
    catalogue.export("new", out="new.ecsv")
    texts = [told, *(Path("out", name).read_text() for name in ("provenance.csv", "index.html", link))]
    texts.append(" ".join(Table.read("new.ecsv").meta["provenance"]))
    assert [[text.count(note) for note in notes] for text in texts] == [[1, 1, 1]] * 5
    assert "GstLAL" not in catalogue.history(EVENTS["flagged"]).query("kind == 'coverage'")["note"].item()
    assert "It did not run from 2020-01-01" in Table.read("new.ecsv")["far_per_year_gstlal"].description
    assert [r"\cdot" in row for row in tex("down-ranked").split("\n") if row.startswith("GW")] == [False, True]
    assert pd.read_csv("out/provenance.csv").query("item == 'Further fits'")["value"].item().endswith("without GstLAL")

    cause = "coverage changed: GstLAL was not running"
    told = catalogue.history(event).query("model == 'combined' and revision == 2")["cause"].item()
    assert cause in told and "other gaps" not in told
    assert cause in catalogue.diff("new@1", "new@2", model="combined").to_frame().set_index("event")["cause"][event]
