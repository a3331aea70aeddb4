from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.units import SECONDS_PER_YEAR
from tests.support import T0, column, row_counts, trigger, write_name_list

UNIX_AHEAD_S = 315964782


@pytest.fixture
def winter(sky_files):
    return pd.read_csv(sky_files["winter"])


def saved(rows, name="t.csv"):
    rows.to_csv(name, index=False)
    return name


@pytest.mark.parametrize(
    ("factor", "header", "dropped", "likely"),
    [
        (1, "far_per_year", [], "in Hz"),
        (1, "far_per_year", ["p_astro"], "in Hz"),
        (1, "far_per_year", ["p_astro", "snr"], "in Hz"),
        (SECONDS_PER_YEAR, "far_hz", ["p_astro", "snr"], "per year, and"),
        (3600, "far_per_year", [], "per day or per hour"),
        (86400, "far_hz", [], "per year or per day"),
    ],
)
def test_fars_in_another_unit_are_refused_until_confirmed(winter, factor, header, dropped, likely):
    rows = winter[winter["far_hz"] > 1e-7 * (factor == 86400)]
    file = saved(rows.drop(columns=["far_hz", *dropped]).assign(**{header: rows["far_hz"] * factor}))
    with pytest.raises(InputError, match=f"t.csv: the FARs cannot be right.*probably {likely}.*--confirm fars"):
        Catalogue().ingest(file, release="a")
    assert not Path("gwcatdb.sqlite").exists()
    assert Catalogue().ingest(file, release="a", confirm="fars", far_cut="none", searched="mbta,pycbc_bbh").is_new


def test_inverse_fars_are_named(winter):
    with pytest.raises(InputError, match="inverse FARs"):
        Catalogue().ingest(saved(winter.assign(far_hz=1 / winter["far_hz"] / SECONDS_PER_YEAR)), release="a")


def test_one_search_in_another_unit_is_refused_also_when_it_is_added(winter):
    is_mbta = winter["pipeline"] == "mbta"
    wrong = winter.assign(far_hz=winter["far_hz"] / np.where(is_mbta, SECONDS_PER_YEAR, 1))
    with pytest.raises(InputError, match="MBTA's FARs cannot be right"):
        Catalogue().ingest(saved(wrong), release="a")
    Catalogue().ingest(saved(wrong[~is_mbta]), release="a")
    with pytest.raises(InputError, match="cannot be right"):
        Catalogue().ingest(saved(wrong[is_mbta]), release="a", add=True)


def test_twenty_noise_triggers_in_hz_are_enough_to_tell(cli):
    rows = [trigger(86400 * n, far=5e-7 * (n + 1), snr=8 + n % 10 / 10, p_astro=0.01) for n in range(20)]
    file = saved(pd.DataFrame(rows).drop(columns="far_hz"))
    assert "probably in Hz" in cli("ingest", file, "--release", "a", "--far-unit", "per-year").err
    assert "Ingest would refuse" in cli("inspect", file, "--far-unit", "per-year").err
    assert cli("ingest", file, "--release", "a", "--far-unit", "hz").status == 0


@pytest.mark.parametrize("header", ["gps_time", "time"])
@pytest.mark.parametrize("later_s", [0, 8 * SECONDS_PER_YEAR])
def test_unix_times_are_refused_until_confirmed(table, header, later_s):
    file = table({header: T0 + UNIX_AHEAD_S + later_s, "pipeline": "gstlal", "far_hz": 1e-8, "snr": 9})
    with pytest.raises(InputError, match=r"row 2: the times may be Unix times.*--confirm times"):
        Catalogue().ingest(file, release="a")
    assert Catalogue().ingest(file, release="a", confirm="times").is_new


def test_a_late_time_passes_in_a_mock_and_with_a_name_that_states_it(table):
    assert Catalogue().ingest(table(trigger(UNIX_AHEAD_S, label=1)), release="m").is_new
    assert Catalogue().ingest(table(trigger(UNIX_AHEAD_S, name="GW300104_235942")), release="a").is_new


@pytest.mark.parametrize("step_s", [10, 128, 10_000, 1_000_000])
def test_rounded_times_are_refused(winter, step_s):
    times = T0 + np.random.default_rng(0).uniform(0, 7e6, len(winter))
    with pytest.raises(InputError, match=f"rounded to {step_s:,} s.*--confirm times"):
        Catalogue().ingest(saved(winter.assign(gps_time=(times / step_s).round() * step_s)), release="a")


def test_rounded_times_are_refused_in_one_search_and_beside_an_exact_one(winter):
    times = pd.Series(T0 + np.random.default_rng(0).uniform(0, 7e6, len(winter)))
    for is_exact in (winter["pipeline"] != "mbta", winter.index == 0):
        with pytest.raises(InputError, match="rounded to 100 s"):
            Catalogue().ingest(saved(winter.assign(gps_time=times.where(is_exact, times.round(-2)))), release="a")


@pytest.mark.parametrize("decimals", [5, 6, 9])
def test_fars_that_were_rounded_to_zero_are_no_loud_triggers(winter, decimals):
    with pytest.raises(InputError, match="rounded to zero"):
        Catalogue().ingest(saved(winter.round({"far_hz": decimals})), release="a")


def test_whole_seconds_and_even_steps_pass(winter):
    assert Catalogue().ingest(saved(winter.assign(gps_time=winter["gps_time"].round())), release="a").is_new
    stepped = saved(winter.assign(gps_time=1.26e9 + 1000 * winter.index))
    assert Catalogue().ingest(stepped, release="b", searched="gstlal,mbta,pycbc,pycbc_bbh").is_new


def test_row_numbers_are_no_names_but_a_date_is(catalogue, table, caplog):
    rows = [trigger(0, event="1", alias="7"), trigger(50, event="1"), trigger(99, event="200101.2")]
    catalogue.ingest(table(*rows), release="a")
    names = column(catalogue, "select event from event_triggers order by gps_time")
    assert names == ["GW200101_000000", "GW200101_000050", "200101.2"]
    assert "A bare number is not taken as an event's name: 2 rows" in caplog.text


@pytest.mark.parametrize("name", [r"GW200101\_000000", r"\textbf{GW200101\_000000}", r"GW200101$\_$000000$^{\dagger}$"])
def test_a_name_from_latex_is_read_and_checked_against_its_time(table, name):
    with pytest.raises(InputError, match="more than 2 s from its time"):
        Catalogue().ingest(table(trigger(60, name=name)), release="a")
    Catalogue().ingest(table(trigger(0, name=name)), release="a")
    assert column(Catalogue(), "select event from event_triggers") == ["GW200101_000000"]


def test_an_older_copy_in_a_folder_or_in_the_same_file_is_refused(winter, cli):
    Path("in").mkdir()
    saved(winter, "in/triggers.csv")
    saved(winter, "in/backup.csv")
    assert Catalogue().ingest("in", release="a").n_duplicate_rows == len(winter)
    saved(winter.assign(far_hz=winter["far_hz"] / 2), "in/backup.csv")
    with pytest.raises(InputError, match=r"backup.csv, row 2; in/triggers.csv, row 2: .*--confirm overlap"):
        Catalogue().ingest("in", release="a")
    assert "older copy" in cli("inspect", "in").err
    with pytest.raises(InputError, match="older copy"):
        Catalogue().ingest(saved(pd.concat([winter, pd.read_csv("in/backup.csv")])), release="a")
    assert Catalogue().ingest("in", release="a", confirm="overlap").revision.n_triggers == 2 * len(winter)


def test_a_more_significant_trigger_that_is_set_aside_is_named(table, caplog):
    rows = [trigger(0, snr=8.0, far_hz=1e-9), trigger(0.2, snr=12.0), trigger(9, snr=8.0), trigger(9.2, far_hz=1e-8)]
    Catalogue().ingest(table(*rows), release="a")
    assert "in spite of a lower FAR: 1 trigger (table1.csv, row 2)" in caplog.text


@pytest.mark.parametrize("columns", ["*", "event, pipeline, gps_time, far_hz", "pipeline, gps_time, far_per_year"])
@pytest.mark.sqlite_only
def test_an_export_of_a_simulated_release_comes_back_simulated(with_mock, cli, columns):
    query = f"select {columns} from event_triggers order by gps_time limit 40"
    Path("export.csv").write_text(cli("--db", with_mock.database, "sql", query, "--format", "csv").out)
    assert with_mock.ingest("export.csv", release="again").revision.kind == "simulated mock"
    assert column(with_mock, "select count(*) from events where mock_release_id is null") == [0]
    first = column(with_mock, "select event from event_triggers where release = 'mock' order by gps_time")[0]
    assert set(with_mock.history(first)["release"]) == {"mock"}


def test_a_mocks_event_never_enters_a_real_release(table):
    with pytest.raises(InputError, match="row 2: 200101_000000_theirs is the name of a mock's event"):
        Catalogue().ingest(table(trigger(0, name="200101_000000_theirs")), release="a")


def test_a_twin_of_a_name_is_refused_until_the_first_is_retracted(catalogue, table, caplog):
    file = table(trigger())
    catalogue.ingest(file, release="GWTC-3.0")
    for twin, first in {"gwtc-3.0": "GWTC-3.0", "GWTC-30": "GWTC-3.0", "Simulated_MDC": "simulated-mdc"}.items():
        with pytest.raises(InputError, match=f"differs from {first} only in letter case or punctuation"):
            catalogue.ingest(file, release=twin)
    catalogue.ingest(file, release="GWTC-3")
    assert "The same content is already stored as GWTC-3.0@1" in caplog.text
    catalogue.retract("GWTC-3.0@1", reason="the wrong name")
    assert catalogue.ingest(file, release="GWTC 3.0").is_new


def test_a_twin_of_a_models_name_is_refused():
    with pytest.raises(InputError, match="differs from xgboost"):
        Catalogue().train("XGBoost", on="simulated-mdc", classifier="xgboost")


def test_a_threshold_below_every_confidence_is_refused(sky):
    lowest = sky.models()["lowest_confidence"].max()
    with pytest.raises(InputError, match=rf"--threshold is 0.2, but .* no confidence below {lowest:.3f}"):
        sky.report(["spring", "winter"], out="out", threshold=0.2)
    assert not Path("out").exists()


def test_a_dry_run_says_what_would_change_and_stores_nothing(cli, catalogue, db, table):
    rows = [trigger(10 * n) for n in range(10)]
    catalogue.ingest(table(*rows), release="a")
    file = table(*rows[2:], trigger(0, snr=11.0), trigger(200, "mbta"))
    before = row_counts(catalogue)
    out = cli("--db", db, "ingest", file, "--release", "a", "--far-cut", "2/day", "--dry-run").out
    assert row_counts(catalogue) == before
    for line in (
        "a@2 (real): 10 triggers in 10 events, would be stored.",
        "Coverage since a@1: gains MBTA; FAR cut from one a day to two a day",
        "Events added: GW200101_000320",
        "Events dropped: GW200101_000010",
        "Events changed: GW200101_000000",
        "nothing was stored",
    ):
        assert line in out
    with pytest.raises(RefusedError, match="--allow-drop"):
        catalogue.ingest(table(rows[0]), release="a", dry_run=True)
    assert catalogue.ingest(file, release="a").revision.number == 2


def test_a_dry_run_makes_no_database(table):
    assert Catalogue().ingest(table(trigger()), release="a", dry_run=True).events.added == ("GW200101_000000",)
    assert not Path("gwcatdb.sqlite").exists()


def test_a_dry_run_of_a_list_of_names_stores_none(table):
    Catalogue().ingest(table(trigger()), release="a")
    before, names = row_counts(Catalogue()), write_name_list(Path("names.csv"), {"GW200101_000100": 60})
    assert "New events: 1." in (said := str(Catalogue().ingest(names, release="a", dry_run=True)))
    assert "nothing was stored" in said
    assert row_counts(Catalogue()) == before


def test_an_endless_name_of_a_pipeline_is_refused(table):
    for rows, options in (([trigger(0, "x" * 8000)], {}), ([trigger()], {"searched": "x" * 8000})):
        with pytest.raises(InputError, match="over 200 characters"):
            Catalogue().ingest(table(*rows), release="a", **options)
