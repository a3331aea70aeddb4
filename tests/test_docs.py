"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer

from gwcatdb.cli.main import app
from gwcatdb.simulation import PRESETS
from tests.manual import anchor_of, run_examples, run_notebook, text_of
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOTEBOOK = ROOT / "docs" / "example.ipynb"
#: Taken before `quick_models` shortens it.
FULL_SKY = PRESETS["sky"]


def test_the_readme_and_the_python_page(cli, capsys):
    run_examples("README.md", cli)
    assert pd.read_csv("report/down-ranked.csv")["candidate"].tolist() == ["GW200107_000000"]

    run_examples("docs/python.md", cli)
    assert "GW200107_000000" in capsys.readouterr().out
    assert Path("confidence.png").stat().st_size


def with_less_to_write(tutorial):
    """Much of the time would go on the site and the long tables, which other tests cover."""
    without_site = tutorial.replace("--out report", "--out report --no-site")
    return without_site.replace("practice --style", "practice --table up-ranked --style")


def test_the_tutorial_and_the_readmes_rows(cli, monkeypatch, undrawn):
    """The tutorial's second revision has the demo's triggers, so one database serves both."""
    monkeypatch.setitem(PRESETS, "sky", FULL_SKY)
    run_examples("docs/tutorial.md", cli, with_less_to_write)
    query, rows = re.search(r'```console\n.*? sql "(.*?)"\n(.*?)```', text_of("README.md"), re.DOTALL).groups()
    printed = cli("sql", query).out.replace("_practice", "_demo")
    assert printed.split("\n", 2)[2].split() == rows.split("\n", 2)[2].split()

    assert "has 1,589 triggers, which fall into 1,258 candidates" in text_of("docs/tutorial.md")
    assert "1,589, in 1,258 candidates" in cli("inspect", "run/triggers.csv").out
    assert "190823_003511_practice" in Path("paper/up-ranked.csv").read_text()
    submitted, again, revised = (
        {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        for folder in ("paper", "paper-again", "revised")
    )
    assert submitted == again
    assert submitted["up-ranked.csv"] != revised["up-ranked.csv"]
    flips = pd.read_csv("referee/changes.csv")
    assert len(flips) > 0
    assert (flips.loc[~flips["model_after"].str.startswith("xgboost"), "from_model"] == 0).all()


def test_the_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "command_reference.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "run python docs/command_reference.py"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_page_on_combined(cli):
    run_examples("docs/combined.md", cli)
    assert pd.read_csv("report/catalogue.csv")["combined_p_astro"].round().tolist() == [1, 0, 1]


def test_the_notebook_and_the_page_on_injections(cli, monkeypatch, undrawn):
    """They take the same steps, so the page finds its data and models already stored, and gives the same list."""
    names = run_notebook(NOTEBOOK)
    selected, found = names["selected"], names["found"]
    assert 50 < len(selected.rows) < 200
    assert 0.09 < selected.expected_noise / len(selected.rows) <= 0.1
    assert set(found.events["event"]) == set(selected.rows["event"])
    volumes = names["volumes"].set_index(["mass1_source", "mass2_source"])["vt_gpc3_yr"]
    assert 0 < volumes[1.5, 1.5] < volumes[10, 10] < volumes[35, 35]

    monkeypatch.setenv("GWCATDB_DB", "example/example.sqlite")
    run_examples("docs/injections.md", cli, with_less_to_write)
    assert Path("selection/events.csv").read_text() == Path("example/selection/events.csv").read_text()
    assert "are those of simulated searches" in Path("selection/index.html").read_text()


def test_the_simulators_page(cli):
    run_examples("docs/simulator.md", cli, lambda text: text.replace("days=80", "days=1"))


def test_every_command_and_option_that_a_page_shows_exists():
    """This reaches the examples that are too slow to run, or that need the network or a user's own files."""
    root = typer.main.get_command(app)
    for page in PAGES:
        code = "\n".join(re.findall(r"(?s:```sh\n.*?```)|^    .*", page.read_text(), re.MULTILINE))
        for line in re.findall(r"^ *gwcatdb (?:--db \S+ )?([a-z].*)", code, re.MULTILINE):
            command, words = root, shlex.split(line)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= known, f"{page.name}: {line}"


@pytest.mark.parametrize("page", [*PAGES, NOTEBOOK], ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in map(anchor_of, headings)
