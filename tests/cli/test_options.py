from pathlib import Path

import pytest
import typer

from gwcatdb.cli.main import app
from gwcatdb.ingest.request import IngestOptions
from gwcatdb.publish.job import ReportArguments
from tests.support import row_counts, scored, trigger

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize(
    ("command", "keywords"),
    [("ingest", IngestOptions), ("curate", IngestOptions), ("report", ReportArguments), ("freeze", ReportArguments)],
)
def test_each_keyword_of_the_api_is_an_option_of_its_commands(command, keywords):
    assert set(keywords.__annotations__) <= {parameter.name for parameter in COMMANDS[command].params}


@pytest.mark.sqlite_only
def test_no_command_replaces_an_authors_file(with_mock, table, cli, db):
    scored(with_mock, table(trigger(), trigger(100)), "a")
    scored(with_mock, table(trigger(snr=12.0), trigger(100)), "a")
    before = row_counts(with_mock)
    for name, arguments in {
        "changes.tex": ["diff", "a@1", "a@2"],
        "drift.html": ["drift", "a"],
        "appendix.tex": ["curate", table(trigger(500)), "--release", "b"],
    }.items():
        Path(name).write_text("mine")
        assert f"would replace {name}" in cli("--db", db, *arguments, "--out", ".").err
        assert Path(name).read_text() == "mine"
    assert row_counts(with_mock) == before


@pytest.mark.sqlite_only
def test_compare_prints_a_bound_as_a_bound(with_mock, table):
    scored(with_mock, table(trigger(far_hz=1.1e-5, snr=7.5, p_astro=">0.99")), "a")
    assert with_mock.compare("a", ["lr", "mlp"], out="out")["max_p_astro_bound"].tolist() == [">"]
    assert r"\textgreater{}0.990" in Path("out/agreement.tex").read_text()
