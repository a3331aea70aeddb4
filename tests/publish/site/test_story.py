"""One simulated release through revisions, retractions, new versions and decisions: each site tells what happened."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

from tests.agreement.pages import page_table
from tests.publish.site.support import text
from tests.support import trigger, write_table

pytestmark = pytest.mark.usefixtures("undrawn")

#: A minute apart. FAINT is loud in every search but GstLAL, and only the retracted revision has STRAY.
FAINT, RISING, FALLING, LOUD, REVIEWED, WEAK, ACCEPTED, RENAMED, STRAY = (f"GW200101_000{n}00" for n in range(9))
NEW_NAME, TO = "<b>/../first", "\N{RIGHTWARDS ARROW}"


def rows(changed=(), without=()):
    weak = {"far_hz": 1e-5, "snr": 7.0, "p_astro": 0.01}
    loud = {"far_hz": 1e-13, "snr": 15.0, "p_astro": 0.99}
    figures = dict.fromkeys((FAINT, RISING, FALLING, LOUD, REVIEWED, WEAK, ACCEPTED, RENAMED), weak)
    figures |= {FALLING: weak | {"p_astro": 0.9}, LOUD: loud}
    figures |= {name: weak | own for name, own in dict(changed).items()}
    return [
        *(trigger(60 * int(name[-3]) + 0.5, **own) for name, own in figures.items() if name not in without),
        *(trigger(0.5, pipeline, **loud | {"p_astro": 0.01}) for pipeline in ("mbta", "pycbc")),
    ]


@pytest.fixture(scope="module")
def story(mock_catalogue, tmp_path_factory):
    """The catalogue at the end, and the site after each turn."""
    catalogue, folder, sites = mock_catalogue(), tmp_path_factory.mktemp("story"), {}

    def revise(*arguments):
        catalogue.ingest(write_table(folder / "simulated.csv", rows(*arguments)), release="sky", allow_drop=True)
        if not len(catalogue.models()):
            catalogue.train("lr", on="mock", classifier="lr", for_release="sky")
        catalogue.score("sky")

    def report(turn):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Figure, "savefig", lambda *_, **__: None)
            sites[turn] = catalogue.report("sky", models="lr", out=folder / turn).page.parent

    revise()
    revise({RISING: {"p_astro": 0.8}, STRAY: {"p_astro": 0.9}}, [LOUD])
    catalogue.review(STRAY, status="follow-up", note="Look again", public=True)
    catalogue.retract("sky@2", reason="hush")
    report("retracted")
    corrected = {RISING: {"p_astro": 0.7}, FALLING: {"p_astro": 0.2}}
    revise(corrected)
    report("corrected")
    catalogue.review(REVIEWED, status="follow-up", note="A glitch nearby", public=True)
    revise(corrected, [REVIEWED, WEAK, FALLING])
    catalogue.train("lr", on="mock", classifier="lr", for_release="sky", pipelines="gstlal")
    catalogue.score("sky")
    report("retrained")
    catalogue.retract("lr@2", reason="hush")
    catalogue.review(LOUD, status="rejected")
    catalogue.review(ACCEPTED, status="accepted")
    for name in ("second", NEW_NAME):
        catalogue.rename(RENAMED, name)
    catalogue.rename(FAINT, "Second")
    report("last")
    return SimpleNamespace(catalogue=catalogue, **sites)


def told(page):
    return text(page).rpartition("What changed")[2].partition("Confidence against")[0]


def moves(page, label):
    return {row["Candidate"]: row for row in page_table(page, f"Changes from {label}")}


def notice(page):
    found = re.findall(r'<p class="notice">(.*?)</p>', page.read_text(), re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", "", " ".join(found)).split())


def test_a_retraction_is_told_with_the_events_that_moved_back(story):
    page = story.retracted / "index.html"
    assert "sky: revision 2 is retracted. From it back to revision 1:" in told(page)
    assert "3 events entered or left the catalogue or a list. Only retracted revisions had 1 of them" in told(page)
    assert "no earlier revision" not in told(page)
    back = moves(page, "sky@2 to sky@1")
    assert {name: (row["Before"], row["After"]) for name, row in back.items()} == {
        RISING: ("catalogue down-ranked", "not listed"),
        LOUD: ("absent", "catalogue"),
    }
    assert back[RISING]["Best pastro"] == f"0.800 {TO} 0.010"
    assert notice(story.retracted / "revisions/sky-r2.html") == "It is retracted. The release is back at sky@1."


def test_no_site_has_the_reason_of_a_retraction_or_what_only_a_retracted_revision_brought(story):
    files = [path for path in story.last.parent.glob("*/**/*.*") if path.parent.name != "assets"]
    assert len(files) > 100
    assert [path for path in files if re.search(f"hush|{STRAY}", path.name + path.read_text())] == []


def test_a_corrected_revision_is_measured_from_the_last_that_stands(story):
    page = story.corrected / "index.html"
    assert "sky, from revision 1 to revision 3: 2 candidates with changed triggers." in told(page)
    assert "This passes over revision 2, which is retracted." in told(page)
    found = moves(page, "sky@1 to sky@3")
    assert set(found) == set(story.catalogue.diff("sky@1", "sky@3", model="lr@1").flipped) == {RISING, FALLING}
    assert found[RISING]["Best pastro"] == f"0.010 {TO} 0.700"
    on_its_page = page_table(story.corrected / f"events/{RISING}.html", "Score history")[-1]["Cause"]
    [in_history] = story.catalogue.history(RISING).query("model == 'lr' and revision == 3")["cause"]
    assert found[RISING]["Cause"] == on_its_page == in_history == "GstLAL p_astro changed"


def test_a_revisions_page_keeps_its_moves_and_says_what_replaced_it(story):
    then, now = (site / "revisions/sky-r3.html" for site in (story.corrected, story.retrained))
    assert moves(now, "sky@1 to sky@3") == moves(then, "sky@1 to sky@3") != {}
    assert (notice(then), notice(now)) == ("", "sky@4 has replaced it.")
    assert "from revision 1" not in told(story.retrained / "index.html")


def test_new_versions_are_told_with_the_confidence_that_moved(story):
    page = story.retrained / "index.html"
    assert "sky@4: new scores by lr@2, in place of lr@1. 1 event entered or left" in told(page)
    [(name, row)] = moves(page, "lr@1 to lr@2").items()
    assert (name, row["Before"], row["After"], row["Cause"]) == (
        FAINT,
        "up-ranked",
        "not listed",
        "new version: pipelines",
    )
    was, now = story.catalogue.history(FAINT).query("model == 'lr' and revision == 4")["confidence"]
    assert row["Other figures"] == f"LR {was:.3f} {TO} {now:.3f}"
    assert moves(page, "sky@3 to sky@4") == {}
    assert notice(story.retrained / "models/lr-v1.html") == "lr@2 has replaced it for sky@4."
    assert notice(story.retrained / "models/lr-v2.html") == ""


def test_a_retracted_version_is_named_and_its_revision_is_not_blamed(story):
    page = story.last / "index.html"
    assert "sky@4: lr@2 is retracted. The scores are now those of lr@1." in told(page)
    assert "new scores" not in told(page)
    assert [(name, row["After"]) for name, row in moves(page, "lr@2 to lr@1").items()] == [("Second", "up-ranked")]
    assert notice(story.last / "models/lr-v2.html") == "It is retracted. lr@1 has replaced it for sky@4."
    assert notice(story.last / "models/lr-v1.html") == ""


def test_in_a_browser_an_old_address_leads_to_the_event_whose_plot_names_what_is_retracted(page, story):
    page.goto((story.last / f"events/{RENAMED}.html").as_uri())
    expect(page.locator(".lede")).to_contain_text(RENAMED)
    expect(page.locator("h1")).to_have_text(NEW_NAME)
    ticks = ["sky@1", "sky@2retracted", "sky@3", "sky@4this report", "sky@4lr@2 retracted"]
    expect(page.locator(".xtick")).to_have_text(ticks)


def test_an_old_address_never_takes_the_place_of_another_events_page(story):
    names = [path.stem for path in (story.last / "events").iterdir()]
    assert ("Second" in names, "second" in names) == (True, False)
    assert text(story.last / f"events/{FAINT}.html").count("This event is now called Second.") == 1


def test_a_dropped_event_keeps_its_page_if_it_was_reviewed(story):
    page = story.last / f"events/{REVIEWED}.html"
    assert notice(page).startswith("Dropped. It was in sky@3, and sky@4 leaves it out.")
    assert "A glitch nearby" in text(page)
    assert not (story.last / f"events/{WEAK}.html").exists()


def test_an_events_page_says_what_a_decision_does(story):
    rejected, accepted = (story.last / f"events/{name}.html" for name in (LOUD, ACCEPTED))
    assert "rejected this event, so it is in no catalogue, list or selection" in notice(rejected)
    assert "accepted it, and that puts it in the catalogue, which its figures do not." in text(accepted)


def test_a_step_that_is_too_far_back_gives_the_command_that_compares_it(story, monkeypatch):
    monkeypatch.setattr("gwcatdb.publish.site.changes._MOST_STEPS", 0)
    story.catalogue.report("sky", models="lr", out="out")
    assert "gwcatdb diff sky@1 sky@3 does." in text(Path("out/revisions/sky-r3.html"))
    assert len(moves(Path("out/index.html"), "lr@2 to lr@1")) == 1


def test_a_retracted_version_of_one_model_leaves_the_moves_under_the_others(mock_catalogue, table):
    catalogue = mock_catalogue()
    catalogue.ingest(table(*rows()), release="sky")
    for model in ("lr", "other"):
        catalogue.train(model, on="mock", classifier="lr", for_release="sky")
    catalogue.score("sky")
    catalogue.ingest(table(*rows({RISING: {"p_astro": 0.8}})), release="sky")
    catalogue.train("lr", on="mock", classifier="lr", for_release="sky", seed=2)
    catalogue.score("sky")
    catalogue.retract("lr@1", reason="Superseded")
    page = catalogue.report("sky", models=["lr", "other"], out="out").page
    assert list(moves(page, "sky@1 to sky@2")) == [RISING]
    assert "That is under other alone" in told(page)


def test_an_event_of_two_releases_shows_both_rows_and_which_counts(mock_catalogue, table):
    catalogue = mock_catalogue()
    catalogue.ingest(table(*rows()), release="ours")
    catalogue.train("lr", on="mock", classifier="lr", for_release="ours")
    catalogue.score("ours")
    for p_astro in (0.3, 0.9):
        theirs = [
            row | {"pipeline": "ias"} for row in rows({WEAK: {"p_astro": p_astro}}) if row["pipeline"] == "gstlal"
        ]
        catalogue.ingest(table(*theirs), release="theirs")
    catalogue.report(["ours", "theirs"], models="lr", out="out")
    assert re.search(
        r"In theirs catalogue This is the row that counts.*No model has scored it.*In ours This row does not count",
        text(Path(f"out/events/{WEAK}.html")),
    )
    assert "So large a site" not in text(Path(f"out/events/{WEAK}.html"))
    assert list(moves(Path("out/revisions/theirs-r2.html"), "theirs@1 to theirs@2")) == [WEAK]
