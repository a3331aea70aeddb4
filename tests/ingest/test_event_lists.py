"""A file in the format of GWOSC's lists is private until it is named, and can be retracted."""

import json
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

from gwcatdb import Catalogue, GwcatdbError
from tests.candidates.test_published import leaks, written
from tests.databases import at_migration
from tests.readers.samples import gwosc_parameters
from tests.stored.released import SECOND
from tests.support import T0, column, row_counts, trigger, write_table

pytestmark = pytest.mark.usefixtures("undrawn")

NAME = "GW200101_000000"
PUBLISHED = {"name": NAME, "gps": T0, "version": 1, "catalog": "GWTC-3-confident"}
DRAFT = {"name": "hush-name", "gps": T0, "version": 2, "catalog": "hush-embargoed", "aliases": ["hush-alias"]}


def saved(*events):
    Path("list.json").write_text(json.dumps({"results": events}))
    return Path("list.json")


def score_sky(catalogue, mock):
    catalogue.ingest(write_table("sky.csv", [trigger(p_astro=0.9, chirp_mass=20, snr=6.2, far_hz=9e-6)]), release="sky")
    catalogue.ingest(mock, release="mock")
    catalogue.train("lr", on="mock", classifier="lr", for_release="sky", recipe="paper")
    catalogue.score("sky")


def published(catalogue, **options):
    """The files of a report and of a freeze."""
    name = f"paper-{len(catalogue.log())}"
    catalogue.report("sky", models="lr", out=f"{name}/report", **options)
    catalogue.freeze(name, "sky", models="lr", out=f"{name}/paper.zip", **options)
    return written(name)


def page_of(files, event):
    return next(data for name, data in files.items() if name.endswith(f"/events/{event}.html")).decode()


def test_a_draft_leaves_only_where_it_is_named_and_never_once_it_is_retracted(catalogue, tiny_mock, cli):
    assert "--history-from draft" in str(catalogue.ingest(saved(DRAFT), release="draft"))
    score_sky(catalogue, tiny_mock)
    catalogue.ingest(saved(PUBLISHED), release="sky")
    files = published(catalogue)
    assert leaks(files) == []
    assert "GWTC-3-confident" in page_of(files, NAME)

    page = page_of(published(catalogue, history_from="draft"), "hush-name")
    assert "hush-embargoed" in page
    assert "hush-alias" in page
    with pytest.raises(GwcatdbError, match="--history-from draft"):
        catalogue.report(["sky", "draft"], out="refused")

    before = len(catalogue.log())
    result = cli("--db", catalogue.database, "retract", "draft", "--reason", "Under embargo")
    assert (result.out, f"hush-name to {NAME}" in result.err) == ("Retracted the list draft.\n", True)
    assert leaks(published(catalogue, history_from="draft")) == []
    assert column(catalogue, "select list_name from event_listings") == ["sky"]
    history = catalogue.history(NAME)
    assert history.query("kind == 'listing' and is_retracted == True")["catalogue"].tolist() == ["hush-embargoed"]
    assert history.query("kind == 'retraction'")[["note", "reason"]].to_numpy().tolist() == [
        ["the list draft", "Under embargo"]
    ]
    assert not catalogue.history(NAME, as_of=before)["is_retracted"].any()
    assert "already retracted" in str(catalogue.retract("draft", reason="Again"))
    catalogue.check()


def test_a_retracted_list_frees_its_names_and_can_be_given_again(catalogue, caplog):
    catalogue.ingest(saved(DRAFT), release="draft")
    catalogue.retract("draft", reason="The wrong time")
    catalogue.history("hush-alias")
    assert "Only the list draft, now retracted, called it hush-alias" in caplog.text
    catalogue.ingest(saved(DRAFT | {"gps": T0 + 100}), release="draft")
    assert column(catalogue, "select gps_time from events join event_listings on id = event_id") == [T0 + 100]
    assert column(catalogue, "select event from event_listings") == ["hush-name"]
    catalogue.check()


def test_a_list_with_triggers_falls_with_its_revision(catalogue):
    for far_per_year in (1, 2):
        parameters = gwosc_parameters()[: 3 - far_per_year]
        catalogue.ingest(saved(DRAFT | {"parameters": parameters, "far": far_per_year}), release="draft")
    listed = "select far_per_year from event_listings"
    assert column(catalogue, listed) == [2]
    catalogue.retract("draft@2", reason="A slip")
    assert column(catalogue, listed) == [1]
    catalogue.retract("draft@1", reason="A slip")
    assert column(catalogue, listed) == []


def test_new_names_beside_unchanged_triggers_fall_with_them_too(catalogue, caplog):
    for listing in (PUBLISHED, PUBLISHED | {"catalog": "hush-embargoed", "aliases": ["hush-alias"]}):
        catalogue.ingest(saved(listing | {"parameters": gwosc_parameters()}), release="mine")
    assert (len(catalogue.releases()), "names and listings in list.json are new" in caplog.text) == (1, True)
    catalogue.retract("mine@1", reason="Under embargo")
    assert column(catalogue, "select catalogue from event_listings") == []


def test_a_list_that_shares_a_releases_name_must_be_asked_for(catalogue, table):
    catalogue.ingest(table(trigger()), release="sky")
    catalogue.ingest(saved(DRAFT), release="sky")
    catalogue.ingest(saved(PUBLISHED), release="names")
    before = row_counts(catalogue)
    for subject, kind, message in (
        ("sky", None, "--kind list"),
        ("names@1", None, "Give names alone"),
        ("name", None, "Did you mean names"),
        ("nothing", "list", "no list named"),
    ):
        with pytest.raises(GwcatdbError, match=message):
            catalogue.retract(subject, reason="A slip", kind=kind)
    assert row_counts(catalogue) == before
    catalogue.retract("sky", reason="A draft", kind="list")
    assert column(catalogue, "select catalogue from event_listings") == ["GWTC-3-confident"]
    assert column(catalogue, "select release from catalogue") == ["sky"]


FIGURES = st.fixed_dictionaries({}, optional={name: st.sampled_from([0.25, 0.5]) for name in ("far", "p_astro")})


@hypothesis.settings(max_examples=10, suppress_health_check=[hypothesis.HealthCheck.function_scoped_fixture])
@hypothesis.given(st.lists(st.tuples(st.sampled_from(["kept", "other", "draft"]), FIGURES), min_size=2, max_size=5))
def test_the_figures_are_those_of_the_lists_that_stand(tmp_path_factory, given):
    catalogue = Catalogue(tmp_path_factory.mktemp("lists") / "catalogue.sqlite")
    for name, figures in [("draft", {"far": 9}), *given, ("kept", {})]:
        catalogue.ingest(write_table("list.csv", [PUBLISHED | figures]), release=name)
    catalogue.retract("draft", reason="A draft")
    columns = {"far": "far_per_year", "p_astro": "p_astro"}
    [found] = catalogue.sql("select * from event_listings").astype(object).fillna(0).to_dict("records")
    last = catalogue.history(NAME).query("kind == 'listing' and is_retracted != True").astype(object).fillna(0).iloc[-1]
    for quantity, name in columns.items():
        standing = [figures[quantity] for giver, figures in given if giver != "draft" and quantity in figures]
        assert found[name] == last[name] == (standing[-1] if standing else 0)


def test_a_list_that_released_code_stored_is_private_and_goes_by_its_catalogue():
    catalogue = Catalogue(SECOND.unpack_database("released.sqlite"))
    catalogue.upgrade()

    def links(**options):
        catalogue.report("sky", models="lr", out="site", **options)
        page = Path(f"site/events/{NAME}.html").read_text()
        return [name for name in ("simulated/", "simulated-draft/") if name in page]

    assert links() == []
    assert links(history_from=["simulated", "simulated-draft"]) == ["simulated-draft/"]
    catalogue.retract("simulated-draft", reason="A draft")
    assert links(history_from=["simulated", "simulated-draft"]) == ["simulated/"]
    assert column(catalogue, "select catalogue from event_listings") == ["simulated"]


def test_an_upgrade_parts_one_file_by_catalogue_and_finds_every_names_giver(catalogue, tiny_mock):
    source = Catalogue("source.sqlite")
    source.ingest(saved(PUBLISHED, DRAFT | {"gps": T0 + 60}, {"name": "hush-bare", "gps": T0 + 120}), release="all")
    source.ingest(
        saved(DRAFT | {"name": "hush-2", "gps": T0 + 180, "aliases": [], "parameters": gwosc_parameters()}), release="r"
    )
    twice = [PUBLISHED | {"version": 3}, PUBLISHED | {"version": 4, "catalog": "sky", "aliases": ["hush-whose"]}]
    source.ingest(saved(*twice), release="twice")
    source.ingest(saved(DRAFT | {"name": "hush-3", "aliases": [], "catalog": "sky"}), release="draft")
    source.retract("r@1", reason="A slip")
    at_migration(catalogue, "gwcatdb_0018", source).upgrade()
    query = "select n.name, l.name as giver from listed_names n join event_lists l on l.id = n.list_id"
    query += f" where n.name <> '{NAME}'"
    assert dict(catalogue.sql(query).to_numpy().tolist()) == {
        "hush-whose": "unnamed-list",
        "hush-3": "sky",
        "hush-name": "hush-embargoed",
        "hush-alias": "hush-embargoed",
        "hush-bare": "unnamed-list",
        "hush-2": "hush-embargoed",
    }
    assert set(column(catalogue, "select listed_name from event_listings")) == {NAME, "hush-name", "hush-3"}
    catalogue.check()
    score_sky(catalogue, tiny_mock)
    assert leaks(published(catalogue, history_from="GWTC-3-confident")) == []
