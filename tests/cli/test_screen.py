"""What a person sees by default fits a screen, and says what it leaves out."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gwcatdb.cli.output import table_text
from gwcatdb.cli.screen import fitted, print_table
from gwcatdb.domain.rows import Rows
from tests.cli.test_commands import address
from tests.sky import MARGINAL
from tests.support import T0, scored, trigger

WORDS = st.lists(st.sampled_from(["far", "0.0123", "GW200311_103121", "1e-05"]), max_size=12).map(" ".join)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.just("GW200311_103121"), WORDS, st.floats(0, 1e9), WORDS, WORDS), min_size=1, max_size=4))
def test_a_fitted_table_fits_and_cuts_no_number_or_name_in_two(values):
    rows = Rows(("event", "cause", "gps_time", "note", "remark"), values)
    shown = fitted(rows)
    assert max(map(len, table_text(shown).splitlines())) <= 100
    for whole, cut in zip(values, shown.values, strict=True):
        assert (cut[0], cut[2]) == (whole[0], whole[2])
        words = cut[1].removesuffix("...").split()
        assert words == whole[1].split()[: len(words)]
        assert cut[1] == whole[1] or cut[1].endswith("...")


def test_a_releases_many_revisions_hide_no_other_release(capsys):
    values = [("old", 1, "x"), *(("busy", number, "x") for number in range(1, 41)), ("new", 1, "x")]
    print_table(Rows(("release", "revision", "files"), values), main=["release", "revision"], is_newest_last=True)
    out, err = capsys.readouterr()
    shown = [line.split() for line in out.splitlines()[2:]]
    assert shown == [["old", "1"], *(["busy", str(number)] for number in range(23, 41)), ["new", "1"]]
    assert err == "Not shown: 22 older rows and 1 more column. --verbose shows all.\n"


@pytest.mark.sqlite_only
def test_every_look_up_fits_a_screen_and_shows_no_probability(cli, sky):
    commands = [
        ["releases"], ["models"], ["log"], ["score"], ["history", MARGINAL], ["what-if", MARGINAL],
        ["explain", MARGINAL], ["compare", "winter"], ["diff", "lr", "mlp", "--release", "winter"],
    ]  # fmt: skip
    for command in commands:
        result = cli("--db", address(sky), *command)
        table = [line for line in result.out.splitlines() if "  " in line.strip()]
        assert (result.status, max(map(len, result.out.splitlines())) <= 100) == (0, True), command
        assert len((result.out + result.err).splitlines()) <= 30, command
        assert not any("probability" in line for line in table), command


@pytest.mark.sqlite_only
def test_verbose_goes_before_or_after_the_command_and_lasts_for_it_alone(cli, sky):
    before, after = cli("--verbose", "--db", address(sky), "models"), cli("--db", address(sky), "models", "--verbose")
    assert before == after
    assert ("test_auc" in after.out, after.err) == (True, "")
    assert "test_auc" not in cli("--db", address(sky), "models").out


def test_the_help_opens_with_five_commands(cli):
    first = cli("--help").out.split("\n\n")[2].splitlines()
    names = [line.split()[0] for line in first[1:] if not line.startswith("   ")]
    assert (first[0], names) == ("Start here:", ["demo", "curate", "history", "export", "report"])


def test_a_first_curate_of_o3b_opens_with_its_answer_and_fits_12_lines(cli, o3_files, undrawn):
    result = cli("curate", o3_files["GWTC-3.0"], "--release", "GWTC-3.0", "--out", "o3b", "--no-site")
    lines = (result.out + result.err).splitlines()
    n_members = len(pd.read_csv("o3b/catalogue.csv"))
    assert lines[0] == f"GWTC-3.0@1: {n_members} of 550 events in the catalogue."
    assert lines[1].startswith(f"Lists: {len(pd.read_csv('o3b/up-ranked.csv'))} up-ranked, ")
    assert result.err == "Note: The scores rest on simulated training data.\n"
    assert sum(len(line) // 101 + 1 for line in lines) <= 12


def test_a_short_answer_keeps_what_its_figures_need(mock_only, table, cli, undrawn):
    """A bound, a cause that only a classifier has, a borrowed rate, and candidates with no verdict."""
    others = [trigger(86400 * day, far_hz=1e-6 / day) for day in range(1, 9)]
    for snr in (9, 12):
        scored(mock_only, table(trigger(0, far_hz="<1e-12", snr=snr), *others), "a")
    assert "GstLAL SNR changed" in cli("history", T0).out.splitlines()[-1]
    assert " <3.2e-05 " in cli("select", "a", "--model", "lr", "--livetime-days", 10).out
    assert "It is an outlier to lr, " in cli("what-if", T0, "--set", "gstlal.snr=4000").out
    report = " ".join(cli("report", "a", "--no-site", "--out", "out").out.split())
    assert "a@2 has 9 candidates with no known p_astro, and so no verdict." in report
    assert "the rate shipped for O3b" in report
