import shutil
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue, GwcatdbError
from gwcatdb.publish.paper import render
from gwcatdb.publish.summary import summary
from tests.sky import sky_rows
from tests.stored.released import FIRST
from tests.support import row_counts, trigger, write_table

LATER_S = 50_000
#: Weak in each search, so that `lr` down-ranks it, and of a sound FAR in one that `lr` does not read.
SECURE = "GW200101_000140"


@pytest.fixture(scope="session")
def history(short_mock, tmp_path_factory):
    """`submitted` pins a@1 and b@1 under lr@1. Then come a@2, lr@2, `combined`, c in b's place, and more freezes."""
    folder = tmp_path_factory.mktemp("freezes")
    catalogue = Catalogue(folder / "catalogue.sqlite")

    def ingest(release, rows, **options):
        catalogue.ingest(write_table(folder / "triggers.csv", rows), release=release, **options)

    def freeze(name, releases, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(render, "render_tables", lambda report: {"summary.txt": summary(report)})
            catalogue.freeze(name, releases, out=folder / f"{name}.zip", models="lr", **options)

    catalogue.ingest(short_mock.triggers, injections=short_mock.injections, release="mock")
    ingest("a", sky_rows())
    ingest("b", sky_rows(start_s=LATER_S))
    catalogue.train("lr", on="mock", classifier="lr", for_release="a")
    catalogue.score()
    freeze("submitted", ["a", "b"])
    ingest("a", [*sky_rows(louder_by=0.3), trigger(5000, p_astro=0.01, chirp_mass=3.0)])
    ingest("c", sky_rows(start_s=LATER_S)[:-1], supersedes="b")
    catalogue.train("lr", on="mock", classifier="lr", for_release="a", seed=4)
    catalogue.score()
    freeze("published", ["a", "c"])
    freeze("a", "a@1", threshold=0.6)
    freeze("lr", "c")
    catalogue.retract("lr@1", reason="The wrong seed")
    return catalogue


@pytest.fixture(scope="module")
def frozen(history, backend, new_db):
    if backend == "sqlite":
        return history
    history.copy(address := new_db())
    return Catalogue(address)


def steps(result):
    return [f"{part.before} > {part.after}".replace(" (retracted)", "") for part in result.parts]


@pytest.mark.sqlite_only
def test_a_freeze_against_now_is_the_diff_of_what_it_pinned(frozen, caplog):
    before, result = row_counts(frozen), frozen.diff("submitted")
    assert steps(result) == ["a@1 under lr@1 > a@2 under lr@2", "b@1 under lr@1 > b@1 under lr@2"]
    assert "b has been replaced by c" in caplog.text
    parts = [frozen.diff(f"{name}@1", name, model="lr@1", against="lr@2") for name in "ab"]
    assert list(result.parts) == parts
    assert (result.added, result.changed) == (("GW200101_012320",), parts[0].changed + parts[1].changed)
    rows = result.to_frame()
    assert rows["release_after"].tolist() == ["a@2"] * len(parts[0].table.values) + ["b@1"] * len(parts[1].table.values)
    assert list(rows.columns) == list(result.table.columns)
    assert "lr@1 (retracted)" in result.account() and "Retracted: lr@1." in str(result)
    assert row_counts(frozen) == before


def test_as_of_sees_the_freezes_and_the_present_of_that_time(history):
    then = history.diff("submitted", as_of=6)
    assert (then.table.values, len(then.to_frame()), then.n_unchanged) == ([], 0, 24)
    with pytest.raises(GwcatdbError, match="no freeze named 'submitted'"):
        history.diff("submitted", as_of=5)


def test_releases_go_with_themselves_or_their_successors(history, caplog):
    assert steps(history.diff("submitted", "published")) == [
        "a@1 under lr@1 > a@2 under lr@2",
        "b@1 under lr@1 > c@1 under lr@2",
    ]
    assert "not compared" not in caplog.text
    assert steps(history.diff("c", "submitted")) == ["c@1 under lr@2 > b@1 under lr@1"]
    assert "a@1, with 12 candidates, is only in the freeze submitted, and is not compared." in caplog.messages
    assert steps(history.diff("submitted", "a@2", model="lr@1")) == ["a@1 under lr@1 > a@2 under lr@1"]


def test_a_name_that_is_also_a_release_or_a_model(history, caplog):
    assert str(history.diff("a", "a@1").before.revision) == "a@2"
    assert "For that, write freeze:a." in caplog.text
    assert steps(history.diff("a")) == steps(history.diff("freeze:a", "a@2")) == ["a@1 under lr@1 > a@2 under lr@2"]
    assert "a was frozen with --threshold 0.6, but the verdicts here are at 0.5" in caplog.text
    assert steps(history.diff("lr", "published")) == ["c@1 under lr@2 > c@1 under lr@2"]
    assert str(history.diff("lr@1", "lr", release="b").after) == "b@1 under lr@2"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("submited", "Did you mean submitted"),
        ("submited b", "Did you mean submitted"),
        ("b", "A release or a model needs a B"),
        ("a published", "Write freeze:a for the freeze, or a@2 for the release"),
        ("submitted lr@2", "lr@2 is a model"),
        ("submitted --model lr@2", "a@1 has scores from lr@1, and none from lr@2"),
        ("submitted --release a", "name it as B"),
        ("submitted mock", "No release of one side is in the other"),
    ],
)
def test_refusals(history, cli, line, message):
    result = cli("diff", *line.split(), "--db", history.database)
    assert (result.status, result.out) == (1, "")
    assert message in result.err


def test_the_screen_and_the_table_have_every_release(history, cli):
    shown = cli("diff", "submitted", "published", "--out", "out", "--db", history.database).out
    written, table = pd.read_csv("out/changes.csv"), " ".join(Path("out/changes.tex").read_text().split())
    assert set(written["release_before"] + written["release_after"]) == {"a@1a@2", "b@1c@1"}
    for text in ("from the freeze submitted to the freeze published", "1 event added, 0 dropped", "added, 1 dropped"):
        assert text in shown
        assert text in table


def test_freezes_that_released_code_stored(caplog):
    catalogue = Catalogue(FIRST.unpack_database("old.sqlite"))
    catalogue.upgrade()
    assert catalogue.diff("published").table.values == []
    assert "may place these otherwise: GW200101_000000 (accepted) and GW200101_010000 (rejected)." in caplog.text
    [part] = catalogue.diff("submitted").parts
    assert str(part.before) == "sky@1 under lr-paper@1, xgboost-paper@1 and mlp-paper@1"
    assert (str(part.after.revision), part.dropped) == ("sky@3", ("GW200101_080000",))
    assert not catalogue.diff("submitted", "published").parts[0].after.versions
    assert "--model for A and --against for B" in caplog.text
    chosen = catalogue.diff("submitted", "published", model="lr-paper", against="lr")
    assert steps(chosen) == ["sky@1 under lr-paper@1 > sky@3 under lr@2"]


@pytest.mark.usefixtures("plain_tables")
def test_a_later_combined_model_does_not_rewrite_the_frozen_lists(short_mock, table):
    catalogue = Catalogue()
    catalogue.ingest(short_mock.triggers, injections=short_mock.injections, release="mock")
    loud = trigger(100.5, "pycbc", far_hz="<1e-13", snr=20, p_astro=0.99, chirp_mass=25.0)
    catalogue.ingest(table(*sky_rows(), loud), release="a")
    catalogue.train("lr", on="mock", classifier="lr", for_release="a", pipelines="gstlal,mbta")
    catalogue.score()
    catalogue.freeze("submitted", "a", out="submitted.zip", models="lr")
    catalogue.train("combined", on="mock", classifier="combined", for_release="a")
    catalogue.score()
    rows = catalogue.diff("submitted").to_frame()
    assert rows[["event", "list_before", "list_after", "in_catalogue_before"]].to_numpy().tolist() == [
        [SECURE, "down-ranked", "secure", True],
        ["GW200101_000000", "up-ranked", "up-ranked", False],
    ]
    assert rows["in_catalogue_after"].all()
    assert rows.loc[0, ["model_after", "combined_far_bound_after"]].tolist() == ["lr@1", "<"]
    assert set(rows["cause"]) == {"no combined p_astro for a@1"}


def test_an_event_that_came_from_a_merged_sibling_is_not_added(history, table):
    catalogue = Catalogue(shutil.copy(history.database.location.path, "copy.sqlite"))
    rows = [*sky_rows(louder_by=0.3), *sky_rows(start_s=LATER_S)[:-1], trigger(9000, p_astro=0.9, chirp_mass=3.0)]
    catalogue.ingest(table(*rows), release="all", supersedes=["a", "c"])
    catalogue.score("all")
    result = catalogue.diff("published", "all")
    assert (result.added, result.dropped) == (("GW200101_023000",), ("GW200101_012320",))
    assert result.cumulative_sentence.endswith("Entered: GW200101_023000.")
