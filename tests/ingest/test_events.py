import json
from pathlib import Path

import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError, NotFoundError
from tests.support import T0, column, trigger

GW190425_OFFSET_S = 1240215503.02 - T0


def events_of(catalogue, release):
    return column(catalogue, f"select distinct event from event_triggers where release = '{release}' order by 1")


def test_the_lowest_far_trigger_gives_the_name_and_later_times_leave_it(catalogue, table):
    catalogue.ingest(table(trigger(0.99, snr=20.0), trigger(1.02, "mbta", far_hz=1e-9)), release="a")
    catalogue.ingest(table(trigger(0.5), trigger(2.1)), release="b")
    assert events_of(catalogue, "a") == ["GW200101_000001"]
    assert events_of(catalogue, "b") == ["GW200101_000001", "GW200101_000002"]


def test_a_given_name_is_kept_and_a_second_one_becomes_an_alias(catalogue, table):
    catalogue.ingest(table(trigger(0.9, name="gw200101_000001")), release="a")
    catalogue.ingest(table(trigger(0.8, name="GW200101_000000", superevent_id="S200101a")), release="b")
    for name in ("GW200101_000001", "GW200101_000000", "S200101a"):
        history = catalogue.history(name)
        assert history[["event", "release"]].to_numpy().tolist() == [["GW200101_000001", "a"], ["GW200101_000001", "b"]]


def test_a_name_comes_before_the_nearest_event(catalogue, table):
    catalogue.ingest(table(trigger(0.1), trigger(1.5)), release="a")
    catalogue.ingest(table(trigger(1.4, name="GW200101_000000")), release="b")
    assert events_of(catalogue, "b") == ["GW200101_000000"]


def test_events_never_merge_or_split(catalogue, table):
    catalogue.ingest(table(trigger(0.1), trigger(1.7), trigger(10.1)), release="a")
    catalogue.ingest(table(trigger(1.0), trigger(9.6), trigger(10.9)), release="b")
    assert events_of(catalogue, "b") == ["GW200101_000001", "GW200101_000010", "GW200101_000010.2"]
    both = table(trigger(0.5, name="GW200101_000000"), trigger(1.2, "mbta", name="GW200101_000001"))
    with pytest.raises(InputError, match="Events never merge"):
        catalogue.ingest(both, release="c")


@pytest.mark.parametrize("order", [1, -1])
def test_a_short_name_without_a_time_meets_the_timed_event(catalogue, table, order):
    files = [table(trigger(None, name="GW190425")), table(trigger(GW190425_OFFSET_S))][::order]
    for release, file in zip("ab", files, strict=True):
        catalogue.ingest(file, release=release)
    assert column(catalogue, "select name from events") == ["GW190425" if order == 1 else "GW190425_081805"]
    assert len(catalogue.history("GW190425")) == len(catalogue.history("GW190425_081805")) == 2


def test_a_name_without_a_time_stands_for_its_stored_events_time(catalogue, table):
    catalogue.ingest(table(trigger(0.1, name="GW200101_000001")), release="a")
    catalogue.ingest(table(trigger(None, "pycbc", name="GW200101_000001"), trigger(0.1)), release="b")
    assert column(catalogue, "select name from events") == ["GW200101_000001"]


def test_names_without_times_load_twice_as_one_revision(catalogue, table):
    file = table(trigger(None, "pycbc", name="GW200101_000000"), trigger(0.1, "spiir"), trigger(0.3, "mbta"))
    assert [catalogue.ingest(file, release="a").is_new for _ in range(2)] == [True, False]


def test_a_stored_alias_can_stand_for_a_time(catalogue, table):
    catalogue.ingest(table(trigger(0.3, superevent_id="S200101a")), release="a")
    catalogue.ingest(table(trigger(None, name="S200101a")), release="b")
    assert events_of(catalogue, "b") == ["GW200101_000000"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([trigger(2.1, name="GW200101_000000")], "row 2: the name GW200101_000000 is more than 2 s from its time"),
        ([trigger(0, name="GW190425")], "more than 2 s"),
        ([trigger(None, name="GW200311")], "GW200311 has no gps_time"),
        ([trigger(None, name="GW201301_000000")], "not a possible date"),
        ([trigger(0, name="loud one"), trigger(60, name="loud one")], "also given to a trigger 60.0 s later"),
    ],
)
def test_names_that_cannot_be_right_are_refused(table, rows, message):
    with pytest.raises(InputError, match=message):
        Catalogue().ingest(table(*rows), release="a")


def test_a_stored_name_at_another_time_is_refused(catalogue, table):
    catalogue.ingest(table(trigger(0, name="first")), release="a")
    with pytest.raises(InputError, match=r"first, which is 60\.0 s away"):
        catalogue.ingest(table(trigger(60, name="first")), release="b")


def listing(name, offset_s, version, *aliases):
    return {"name": name, "gps": T0 + offset_s, "version": version, "catalog": "GWTC-3", "aliases": aliases}


def ingest_list(catalogue, *listings):
    Path("list.json").write_text(json.dumps({"results": listings}))
    return catalogue.ingest("list.json", release="names")


def test_listings_join_by_name_then_by_time_and_the_highest_version_founds(catalogue, table):
    catalogue.ingest(table(trigger(0.1, name="first"), trigger(20, name="second")), release="a")
    versions = [listing("old", 10.6, 1), listing("new", 10, 2)]
    ingest_list(catalogue, listing("far", 3, 1, "first"), listing("near", 20.9, 1), *versions)
    assert column(catalogue, "select name from events order by gps_time") == ["first", "new", "second"]
    pairs = "select a.name || ' is ' || e.name from aliases a join events e on e.id = a.event_id order by a.name"
    assert column(catalogue, pairs) == ["far is first", "near is second", "old is new"]


@pytest.mark.parametrize(
    ("second", "message"),
    [(listing("a", 60, 1), r"a, which is 60\.0 s away"), (listing("c", 1, 1, "a", "b"), "a and b. Events never merge")],
)
def test_a_list_that_contradicts_itself_makes_no_database(second, message):
    with pytest.raises(InputError, match=f"row 3: .*{message}"):
        ingest_list(Catalogue("new.sqlite"), listing("a", 0, 2), listing("b", 2, 2), second)
    assert not Path("new.sqlite").exists()


def test_each_mock_has_a_timeline_of_its_own(catalogue, table):
    replay = table(trigger(name="GW200101_000000", label=1))
    catalogue.ingest(replay, release="one")
    catalogue.ingest(replay, release="two")
    with pytest.raises(NotFoundError, match=r"200101_000000_one.* and 200101_000000_two"):
        catalogue.history("GW200101_000000")
    catalogue.ingest(table(trigger()), release="real")
    assert catalogue.history("GW200101_000000")["release"].tolist() == ["real"]
    assert catalogue.history("200101_000000_two")["data"].tolist() == ["mock"]


def test_an_unknown_name_suggests_near_ones_and_a_prefix_is_not_a_name(catalogue, table):
    names = ["GW200311_103121", "GW190521_030229", "GW190521_074359", "GW190814_211039"]
    catalogue.ingest(table(*(trigger(None, name=name) for name in names)), release="a")
    for name in ("GW200311_103122", "GW200311"):
        with pytest.raises(NotFoundError, match=r"Did you mean .*GW200311_103121"):
            catalogue.history(name)
    assert set(catalogue.history("GW190521")["event"]) == {"GW190521_030229"}
    assert set(catalogue.history("GW190814")["event"]) == {"GW190814_211039"}
