"""What gwcatdb 0.1.0 stored, beside what later rules add to it."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from gwcatdb import Catalogue
from tests.stored.released import FIRST
from tests.support import trigger

pytestmark = pytest.mark.usefixtures("undrawn")

FOLDER, FREEZE_LINES = FIRST.folder, FIRST.freeze_lines


@pytest.fixture(scope="module")
def upgraded(upgraded_from):
    return upgraded_from(FIRST)


@pytest.fixture(scope="module")
def stored(stored_by):
    return stored_by(FIRST)


def test_stored_reviews_are_private_and_a_stored_freeze_says_what_it_holds(stored):
    assert not stored.sql("select is_public from reviews")["is_public"].any()
    contents = stored.frozen_file("published", out="published.zip").contents
    assert (contents["Login names"], contents["Reviews' notes"]) == ("curator", "2, on GW200101_000000")


def test_curate_trains_versions_with_todays_rules_and_the_old_ones_keep_theirs(upgraded, cli):
    catalogue = Catalogue(shutil.copy(upgraded.database.location.path, "gwcatdb.sqlite"))
    query = "select version, verdict, log_odds is null from score_history where event = '{}' and model = 'lr'"
    query = query.format("GW200101_020000") + " and release = 'sky' and revision = 3 order by version"
    before = catalogue.sql(query).to_numpy().tolist()
    curation = catalogue.curate(release="sky", out="report", site=False)
    assert all(each.is_new for each in curation.trained)
    # Both of this event's FARs are lower bounds.
    *old, new = catalogue.sql(query).to_numpy().tolist()
    assert (old, before[0][1:], new[1:]) == (before, ["up", 0], ["agree", 1])
    assert "rules of scoring" in catalogue.history("GW200101_020000").query("model == 'lr'")["cause"].iloc[-1]
    catalogue.check()

    # The frozen `lr` had another seed than `curate` gives.
    assert "already frozen" in cli(*shlex.split(FREEZE_LINES["published"])).err
    catalogue.train("lr", on="mock", for_release="sky", classifier="lr", seed=4)
    catalogue.score("sky")
    result = cli(*shlex.split(FREEZE_LINES["published"]))
    assert "A freeze made now would differ" in result.err
    assert Path("published.zip").read_bytes() == (FOLDER / "published.zip").read_bytes()


def test_an_old_rule_is_noted_and_never_mixed_with_the_new_where_it_changes_a_score(upgraded, cli, table):
    catalogue = Catalogue(shutil.copy(upgraded.database.location.path, "gwcatdb.sqlite"))
    for line in ("select sky", "explain GW200101_020000", "what-if GW200101_020000", "compare sky lr mlp"):
        assert (
            "lr@2 reads a FAR that is a lower bound as a value"
            in cli(*line.split(), *["--model", "lr"] * ("compare" not in line)).err
        )

    # Without MBTA, this release needs a version of its own.
    catalogue.ingest(table(trigger(9e5), trigger(9e5, "pycbc")), release="later")
    catalogue.train("lr", on="mock", for_release="later", classifier="lr")
    catalogue.score("later", models="lr")
    report = ["report", "sky", "later", "--model", "lr", "--no-site", "--out", "both"]
    refused = cli(*report)
    assert "by earlier rules" in refused.err
    for line in re.findall(r"^  gwcatdb (.*)", refused.err, re.MULTILINE):
        assert cli(*shlex.split(line)).status == 0
    mended = cli(*report)
    assert (refused.status, mended.status, "lower bound" in mended.err) == (1, 0, False)


@pytest.mark.sqlite_only
def test_refresh_brings_every_release_to_todays_models_and_says_what_moved(stored, clone, cli):
    catalogue = clone(stored)
    old_scores = "select * from score_history where score_run_id <= {} order by score_run_id, candidate_id"
    old_scores = old_scores.format(catalogue.sql("select max(id) from score_runs").iloc[0, 0])
    lists = "select release, event, listed_as from catalogue where not is_mock order by 1, 2"
    before, listed_before = catalogue.sql(old_scores), catalogue.sql(lists).fillna("")
    assert catalogue.report("sky", out="report", site=False).catalogue["combined_p_astro"].isna().all()

    refreshed = catalogue.refresh()
    assert catalogue.sql(old_scores).equals(before)
    current = catalogue.sql(
        "select distinct release, model from current_scores where score_run_id > " + re.search(r"\d+", old_scores)[0]
    )
    assert current.groupby("release")["model"].count().to_dict() == {"early": 4, "sky": 7}
    assert {
        run.version.settings.seed for run in refreshed.added if (str(run.revision), run.version.name) == ("sky@3", "lr")
    } == {4}
    assert (
        catalogue.sql("select count(*) - count(combined_far_per_year) from catalogue where not is_mock").iloc[0, 0] == 0
    )
    moved = listed_before[listed_before["listed_as"] != catalogue.sql(lists)["listed_as"].fillna("")]
    assert sorted((revision.partition("@")[0], event) for revision, event, *_ in refreshed.moves) == [
        *zip(moved["release"], moved["event"], strict=True)
    ]
    assert "From up-ranked to no list, 1 event: GW200101_020000" in refreshed.account()
    assert catalogue.report("sky", out="report", site=False).catalogue["combined_p_astro"].notna().any()
    catalogue.check()

    n_changes, again = len(catalogue.log()), cli("--db", catalogue.database, "refresh")
    assert (again.out.count("already scored"), len(catalogue.log())) == (2, n_changes)
    assert cli("--db", catalogue.database, *shlex.split(FREEZE_LINES["published"])).status == 0
    assert Path("published.zip").read_bytes() == (FOLDER / "published.zip").read_bytes()
