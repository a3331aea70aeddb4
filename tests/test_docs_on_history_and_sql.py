"""The manual's pages on history and on SQL say what is so."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue, GwcatdbError
from gwcatdb.db.tables import metadata
from gwcatdb.db.views import view_names
from tests.databases import tamper
from tests.manual import on_simulated_sky, run_examples
from tests.sky import FLAGGED, LOUD, MARGINAL, UP
from tests.support import ROOT, missing_part, trigger

SQL_PAGE = on_simulated_sky((ROOT / "docs" / "sql.md").read_text())
QUERIES = dict(re.findall(r"### (.*?)\n.*?```sql\n(.*?)```", SQL_PAGE, re.DOTALL))
#: db/test_history_views.py has the first four. The next three need data that the shared catalogues lack.
OF_HISTORY, EVERYDAY, OF_SCORES = (dict(list(QUERIES.items())[slice(*ends)]) for ends in ((0, 4), (4, 7), (7, None)))


def only_on(backend):
    return pytest.mark.parametrize("backend", [backend], indirect=True)


def test_the_history_page(cli, reanalyse):
    reanalyse(Catalogue())
    for section in ("history", "what-if", "diff", "log-and---as-of"):
        run_examples(f"docs/history.md#{section}", cli, on_simulated_sky)
    run_examples("docs/editing.md#retract", cli, on_simulated_sky)
    assert LOUD in pd.read_csv("referee/changes.csv")["event"].tolist()
    assert Catalogue().log()["verb"].tolist()[-2:] == ["retract", "retract"]


def test_the_page_on_editing(cli, reanalyse):
    reanalyse(Catalogue())
    for part in ("export", "crossmatch", "review"):
        run_examples(f"docs/editing.md#{part}", cli, lambda text: on_simulated_sky(text).replace("4-OGC", "winter@1"))
    assert set(pd.read_excel("reviewed.xlsx")["review_by"].dropna()) == {"Catalogue board"}
    assert "listed" in set(pd.read_csv("o3b/catalogue.csv")["status_winter@1"])


def test_every_question_gets_its_answer(edited, sky):
    scores = edited.sql("select * from current_scores where release = 'winter'")
    number = edited.history(MARGINAL).query("kind == 'score'")["confidence"].iloc[0]
    n_found = edited.sql("select count(distinct injection_id) from candidates").iloc[0, 0]
    n_injections = edited.releases().set_index("release").at["mock", "injections"]

    def events(condition):
        return set(scores.query(condition)["event"])

    def has_events(expected):
        return lambda found: set(found["event"]) == set(expected)

    checks = {
        "together": lambda found: set(found["event"]) - {MARGINAL} == {UP, FLAGGED},
        "this number": lambda found: found.loc[0, ["revision", "version"]].tolist() == [1, 1],
        "files": lambda found: found["file_name"].tolist() == ["reanalysis.csv"],
        "factor of ten": lambda found: found[["event", "pipeline"]].to_numpy().tolist() == [[MARGINAL, "gstlal"]],
        "too close": has_events(events("confidence_low < 0.5 <= confidence_high")),
        "decision": lambda found: (
            has_events(edited.export("winter").rows.dropna(subset="listed_as")["event"])(found)
            and found["status"].dropna().tolist() == ["follow-up"]
        ),
        "missed": lambda found: len(found) == n_injections - n_found,
    }
    assert len(QUERIES) == len(OF_HISTORY) + len(EVERYDAY) + len(checks) == SQL_PAGE.count("```sql")
    for (question, query), (words, check) in zip(OF_SCORES.items(), checks.items(), strict=True):
        found = (sky if "combined" in query else edited).sql(query.replace("0.55", f"{number:.2f}"))
        assert words in question
        assert len(found), question
        assert check(found), question


def test_the_everyday_questions_get_their_answers(catalogue, table, cli):
    bbh, nsbh, light = (f"GW200101_000{minute}00" for minute in range(3))
    ours = [
        trigger(0, far_hz=1e-9, p_astro=0.9, chirp_mass=30),
        trigger(60, far_hz=2e-9, p_astro=0.8, chirp_mass=4),
        trigger(60, "mbta", far_hz=3e-9, p_astro=0.7, chirp_mass=4.1),
        trigger(120, far_hz=4e-9, p_astro=0.2, chirp_mass=1.2),
        trigger(180, p_astro=0.1, chirp_mass=20),
    ]
    catalogue.ingest(table(*ours), release="winter")
    catalogue.ingest(table(trigger(0.01, "pycbc", far_hz=2 / 31557600, p_astro=0.75)), release="4-OGC")
    listed = {"name": "GW190909_114149", "gps": 1252064527.7}
    versions = [(1, "GWTC-2", 1.5, 0.875), (2, "GWTC-2.1-auxiliary", 26, 0.125), (3, "IAS-O3a", 9, 0.5)]
    rows = (listed | dict(zip(("version", "catalog", "far", "p_astro"), each, strict=True)) for each in versions)
    catalogue.ingest(table(*rows), release="names")
    classes = "UPDATE triggers SET p_bns = 0, p_nsbh = {}, p_bbh = {} WHERE far_hz = {}"
    tamper(catalogue, *(classes.format(*each) for each in ((0, 0.9, 1e-9), (0.6, 0.2, 2e-9), (0.1, 0.6, 3e-9))))

    answers = {
        "4-OGC": {"event": [bbh, nsbh], "ogc_far_per_year": [pytest.approx(2), None], "ogc_p_astro": [0.75, None]},
        "GWTC-2": {"catalogue": ["GWTC-2", "GWTC-2.1-auxiliary"], "far_per_year": [1.5, 26], "p_astro": [0.875, 0.125]},
        "neutron": {"event": [nsbh, light], "p_nsbh": [0.6, None], "p_bbh": [0.2, None]},
    }
    for (question, query), (word, answer) in zip(EVERYDAY.items(), answers.items(), strict=True):
        found = catalogue.sql(query)[list(answer)]
        assert word in question
        assert found.astype(object).where(found.notna(), None).to_dict("list") == answer

    line = shlex.split(re.search(r"```sh\ngwcatdb (.*)", SQL_PAGE)[1])
    assert sorted(cli(*line, "--db", catalogue.database).out.split()[2:]) == [bbh, nsbh, light]


def test_the_page_names_each_column_of_each_view(catalogue):
    catalogue.upgrade()
    unlisted = re.compile(r"is_mock|is_simulated|is_retracted|\w+_id|\w+_[hlv]1|\w+_(cwb|gstlal|mbta|pycbc|pycbc_bbh)")
    rows, named = re.findall(r"^\| `(\w+)` \| .*? \| (.*) \|$", SQL_PAGE, re.MULTILINE), []
    assert len(rows) == len(view_names())
    for view, text in rows:
        named = [*(named if text.startswith("The same") else []), *re.findall(r"`(\w+)`", text)]
        columns = catalogue.sql(f"select * from {view}").columns
        assert {name for name in columns if name in named or not unlisted.fullmatch(name)} == set(named), view


def test_the_schema_page_is_not_stale():
    diagram = runpy.run_path(str(ROOT / "docs" / "schema_diagram.py"))
    page = diagram["PAGE"].read_text(encoding="utf-8")
    assert page == diagram["page_text"](), "run python docs/schema_diagram.py"
    assert sorted(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == sorted(metadata.tables)


def test_pandas_opens_the_database(edited, backend):
    location = edited.database.location
    own, plain = re.findall(r"```python\n(.*?)```", SQL_PAGE, re.DOTALL)
    if backend == "sqlite":
        shutil.copy(location.path, "gwcatdb.sqlite")
    else:
        url = location.url.render_as_string()
        assert url.startswith("postgresql+psycopg://")
        own, plain = own.replace("gwcatdb.sqlite", url), re.sub(r'sqlite:///[^"]*', url, plain)
    names = {}
    exec(own + plain, names)
    assert (names["scores"]["verdict"] == "up").sum() == len(names["up_ranked"]) > 0
    assert names["scores"]["scored_at"].dtype.kind == "M"


@only_on("sqlite")
def test_datasette_serves_the_views(edited, backend):
    datasette = shutil.which("datasette", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    datasette = datasette or missing_part("datasette is not installed (PyPI: datasette)")
    shutil.copy(edited.database.location.path, "gwcatdb.sqlite")
    arguments = re.search(r"^    datasette (.*)", SQL_PAGE, re.MULTILINE)[1].split()
    page = f"/gwcatdb/current_scores.json?event={LOUD}&release=winter&_shape=array"
    served = subprocess.run([datasette, *arguments, "--get", page], capture_output=True, check=True).stdout
    assert [row["verdict"] for row in json.loads(served)] == ["up"] * 3


@only_on("postgresql")
def test_the_read_only_role_reads_and_cannot_write(edited, backend, request):
    server, name = request.getfixturevalue("postgresql"), edited.database.location.url.database
    page = (ROOT / "docs" / "database.md").read_text()
    server.execute(re.search(r"### A read-only role.*?```psql\n(.*?)```", page, re.DOTALL)[1], name)
    referee = Catalogue(server.url(name, user="referee"))
    assert referee.history(LOUD).equals(edited.history(LOUD))
    assert LOUD in referee.diff("winter@1", "winter@2", model="lr").flipped
    assert len(referee.what_if(LOUD)) == 3
    assert len(referee.sql(QUERIES["Which injections were missed?"]))
    assert referee.report("winter", out="out").page.exists()
    with pytest.raises(GwcatdbError, match="permission"):
        referee.review(LOUD, status="accepted")
