"""Parameters of a user's query, and the view of current triggers."""

import json
from datetime import UTC, date, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue, GwcatdbError
from tests.databases import tamper
from tests.support import T0, trigger, write_table


@pytest.fixture(scope="module")
def small(new_db, tmp_path_factory):
    catalogue = Catalogue(new_db())
    rows = [trigger(0, far_hz=1e-9), trigger(60, snr=12)]
    catalogue.ingest(write_table(tmp_path_factory.mktemp("sql") / "t.csv", rows), release="2020")
    return catalogue


def row(catalogue, query, parameters=None):
    return list(catalogue.sql(query, parameters).astype(object).iloc[0])


def test_colons_and_percent_signs_are_left_alone(small, backend):
    own = {
        "sqlite": "1 as [:b], 2 as `:c`",
        "postgresql": r"length($x$:b$x$)::int - 1, length(E'\':' /* /* :c */ :d */)",
    }[backend]
    query = f"""select ':a''s 50%', '%(x)s', 7 % 4 as ":e", {own}, {{}} /* :f's */ -- :g's"""
    expected = [":a's 50%", "%(x)s", 3, 1, 2, "it's :x; 5%"]
    assert row(small, query.format("'it''s :x; 5%'")) == expected
    assert row(small, query.format(":x"), {"x": expected[-1]}) == expected
    if backend == "postgresql":
        assert row(small, "select (array[4, 5, :x])[2:3], :x::text", {"x": 6}) == [[5, 6], "6"]
        assert len(small.sql("explain select * from events where name like :x", {"x": "GW%"}))


def test_values_mean_the_same_on_both_databases(small):
    def count(condition, value, view="event_triggers"):
        return row(small, f"select count(*) from {view} where {condition}", {"x": value})[0]

    for one in (1, 1.0, np.int64(1), np.uint8(1), np.float32(1), np.float64(1)):
        assert count("far_per_year < :x", one) == 1
    assert [count("is_mock = :x", each) for each in (np.False_, True)] == [2, 0]
    assert [count("snr < :x", each) for each in (None, np.nan)] == [0, 0]
    assert [count(":x is null or event = :x", each) for each in (None, np.str_("GW200101_000100"))] == [2, 1]
    assert row(small, "select :x * :x, substr('abc', :n) limit :x", {"x": 200, "n": np.int64(2)}) == [40000, "bc"]
    made = small.log()["recorded_at"].iloc[0]
    in_tokyo = made.tz_localize(UTC).tz_convert(timezone(timedelta(hours=9)))
    for moment in (made, made.to_pydatetime(), made.as_unit("ns").to_datetime64(), in_tokyo):
        assert count("made_at = :x", moment, "changes") == 1
    assert [count("made_at > :x", each, "changes") for each in (date(2020, 1, 1), "2020-01-01", pd.NaT)] == [1, 1, 0]
    assert [len(each) for each in small.sql_batches("select * from events where id > :n", {"n": 1})] == [1]


@pytest.mark.parametrize(
    ("query", "parameters", "message"),
    [
        ("select :a", None, "No value is given for :a. Give --param a=VALUE"),
        ("select :a, :b", {"a": 1, "c": 2}, "No value is given for :b.* no place for 'c'"),
        ("select ':a'", {"a": 1}, "no place for 'a'"),
        ("select :a", [1], "by name"),
        ("select :a", {"a": np.array([1, 2])}, "a is of the type ndarray"),
        ("select :a", {"a": 2**70}, "too large"),
        ("select :a", {"a": "\udc80"}, "not text"),
        ("delete from events where id = :a", {"a": 1}, "read-only"),
    ],
)
def test_refusals(small, query, parameters, message):
    with pytest.raises(GwcatdbError, match=message):
        small.sql(query, parameters)


def test_the_command_line_tells_numbers_from_text(small, cli):
    def run(query, *settings):
        options = [word for setting in settings for word in ("--param", setting)]
        return cli("sql", query, *options, "--format", "json", "--db", small.database)

    query = "select snr from current_triggers where far_per_year < :far and release = :r and is_mock = :mock"
    assert json.loads(run(query, "far=1e0", "r='2020'", "mock=false").out) == [{"snr": 9}]
    shown = run("select :a as a, :b as b, :c as c, :d as d", "a=200105_162426", "b=x=y", "c=", "d=null").out
    assert json.loads(shown) == [{"a": "200105_162426", "b": "x=y", "c": "", "d": None}]
    assert "is not NAME=VALUE" in run("select :a", "a").err
    assert "gives 'a' twice" in run("select :a", "a=1", "a=2").err


def test_current_triggers_are_those_of_each_newest_standing_revision(catalogue, table, cli):
    for release, snr in (("a", 8), ("b", 9), ("a", 10), ("a", 11)):
        catalogue.ingest(table(trigger(snr=snr, snr_h1=5, mass1=3, mass2=2)), release=release)
    query = "select release, revision, snr, snr_h1, mass2 from current_triggers order by release"
    assert catalogue.sql(query).to_numpy().tolist() == [["a", 3, 11, 5, 2], ["b", 1, 9, 5, 2]]
    for revision in ("a@3", "b@1"):
        catalogue.retract(revision, reason="Wrong")
    assert catalogue.sql(query).to_numpy().tolist() == [["a", 2, 10, 5, 2]]

    tamper(catalogue, "UPDATE triggers SET triggered = 'H1V1', p_bns = 0.123456 WHERE snr = 10")
    assert row(catalogue, "select triggered, p_bns from current_triggers") == ["H1V1", 0.123456]
    assert catalogue.history(T0)[["triggered", "p_bns"]].dropna().to_numpy().tolist() == [["H1V1", 0.123456]]
    assert "H1V1       0.123" in cli("history", T0, "--verbose", "--db", catalogue.database).out


def test_a_time_on_the_command_line_is_compared_as_a_time(catalogue, table, cli):
    catalogue.ingest(table(trigger()), release="a")
    just_before = (catalogue.log().iloc[0]["recorded_at"] - pd.Timedelta(seconds=1)).isoformat()
    query = "select count(*) from changes where made_at > :t"
    assert cli("sql", query, "--param", f"t={just_before}", "--db", catalogue.database).out.split()[-1] == "1"
    assert catalogue.sql("select 1 where :x is null", {"x": pd.NA}).size == 1
