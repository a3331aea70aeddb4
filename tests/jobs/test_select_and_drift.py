import io
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.jobs.simulate import write_simulation
from gwcatdb.simulation import simulate
from tests.mocks import TRAINING
from tests.support import row_counts, trigger
from tests.test_docs import run_examples


@pytest.fixture(scope="module")
def scored(tmp_path_factory, o3_files):
    """Makes a release that `lr` has scored, trained on a mock with enough noise for `select`."""
    folder = tmp_path_factory.mktemp("purity")
    catalogue = Catalogue(folder / "catalogue.sqlite")
    triggers, injections = write_simulation(simulate(TRAINING, 0), folder)
    catalogue.ingest(triggers, injections=injections, release="mock")

    def add(release, rows, **options):
        pd.DataFrame(rows).to_csv(folder / "rows.csv", index=False)
        catalogue.ingest(folder / "rows.csv", release=release, **options)
        catalogue.train("lr", on="mock", classifier="lr", for_release=release)
        catalogue.score(release, models="lr")
        return catalogue

    return add


@pytest.fixture(scope="module")
def o3b(o3_files):
    return pd.read_csv(o3_files["GWTC-3.0"])


@pytest.mark.parametrize(("release", "count"), [("GWTC-2.1", 39), ("GWTC-3.0", 32)])
def test_a_short_mock_gives_the_baseline_and_says_so(o3, release, count):
    before, selection = row_counts(o3), o3.select(release)
    assert (len(selection.rows), selection.baseline_count, selection.is_baseline) == (count, count, True)
    assert "the mock is too short" in selection.sentence
    assert selection.rows["min_far_per_year"].is_monotonic_increasing
    assert "too little" not in o3.drift(release).sentence
    assert row_counts(o3) == before


def test_the_baseline_by_hand(scored):
    fars = [(0.01, ""), (0.02, ""), (0.36, ""), (0.38, ""), (3, ""), (0.001, ">")]
    rows = [trigger(10 * n, far_hz=f"{bound}{far / 8.64e6}") for n, (far, bound) in enumerate(fars)]
    selection = scored("by-hand", rows).select("by-hand", livetime_days=100)
    assert selection.rows["q_value"].tolist() == pytest.approx([0.01, 0.01, 0.095, 0.095])
    assert selection.expected_noise == pytest.approx(0.38)


def test_a_selected_bound_is_shown_as_one(scored, cli):
    rows = [
        trigger(0, far_hz="<1e-12", p_astro=">0.99"),
        trigger(0, "pycbc", far_hz=1e-12, p_astro=0.99),
        trigger(10, far_hz=1e-11, p_astro=0.999),
        trigger(10, "pycbc", far_hz="<1e-10", p_astro=">0.99"),
    ]
    catalogue = scored("bounds", rows)
    selected = catalogue.select("bounds", livetime_days=100).rows.sort_values("gps_time")
    assert selected[["far_bound", "p_astro_bound"]].fillna("").to_numpy().tolist() == [["<", ">"], ["", ""]]
    assert "far_bound" in cli("--db", str(catalogue.database), "select", "bounds", "--livetime-days", "100").out


def test_a_model_selects_from_o3b_without_p_astro(scored, o3b):
    catalogue = scored("O3b", o3b)
    selection = catalogue.select("O3b")
    assert not selection.is_baseline
    assert 25 <= len(selection.rows) <= 45
    assert selection.rows["q_value"].is_monotonic_increasing
    assert selection.expected_noise == pytest.approx(selection.rows["q_value"].max() * len(selection.rows))
    blind = scored("blind", o3b.drop(columns="p_astro")).select("blind")
    pd.testing.assert_frame_equal(blind.rows[["event", "q_value"]], selection.rows[["event", "q_value"]])
    shorter = catalogue.select("O3b", livetime_days=selection.livetime_days / 2)
    assert shorter.rows["q_value"][:20].tolist() == pytest.approx(
        (selection.rows["q_value"][:20] / 2).tolist(), rel=1e-9, abs=0
    )
    assert "doubtful" not in selection.sentence
    assert "doubtful" in catalogue.select("O3b", livetime_days=20).sentence


def test_a_span_that_cannot_explain_the_weak_candidates_is_refused(scored):
    """As with time slides: forty triggers of one a day, in under an hour."""
    rows = [trigger(60 * n, far_hz=1e-5) for n in range(40)]
    catalogue = scored("slides", rows)
    with pytest.raises(RefusedError, match=r"40 weak candidates.*--livetime-days"):
        catalogue.select("slides")
    assert catalogue.select("slides", livetime_days=50).rows.empty
    assert len(scored("injected", [row | {"label": 1} for row in rows]).select("injected").rows) == 40


def test_the_commands(scored, o3b, cli):
    louder = o3b.assign(snr=o3b["snr"].mask(o3b["pipeline"].str.startswith("mbta"), o3b["snr"] + 1))
    db = str(scored("louder", louder).database)
    result = cli("--db", db, "select", "louder", "--fdr", "0.1", "--format", "csv")
    assert pd.read_csv(io.StringIO(result.out))["q_value"].between(0, 0.1).all()
    assert all(words in result.err for words in ("Expected noise events", "selects 32", "simulated training data"))
    result = cli("--db", db, "drift", "louder", "--out", "drift")
    assert "differs from the simulated mock mock@1 in: the SNR of MBTA" in result.out
    assert "MBTA SNR, marginal candidates" in Path("drift/drift.html").read_text()
    assert len(list(Path("drift").glob("*.png"))) == 4


def test_a_list_of_significant_events_only(scored, o3b):
    catalogue = scored("significant", o3b[o3b["far_hz"] < 6e-8])
    assert "too few weak candidates" in catalogue.select("significant").sentence
    assert "Not tested (the list holds significant events only)" in catalogue.drift("significant").sentence


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([trigger(None, name="GW200101_000000")], {}),
        ([trigger(0, "spiir"), trigger(9, "spiir")], {"searched": "gstlal"}),
        ([trigger(0, far_hz=0.1), trigger(9)], {}),
    ],
    ids=["one-name", "none-scored", "no-cut"],
)
def test_what_cannot_be_tested_is_said(scored, request, rows, options):
    release = request.node.callspec.id
    catalogue = scored(release, rows, **options)
    result = catalogue.drift(release, out="out")
    assert (result.differs, result.findings) == (False, ())
    assert "too little to test" in result.sentence
    assert catalogue.select(release, livetime_days=100).rows.empty


def test_refusals(scored):
    catalogue = scored("one", [trigger()])
    with pytest.raises(RefusedError, match="--livetime-days"):
        catalogue.select("one")
    with pytest.raises(RefusedError, match="has no scores"):
        catalogue.drift("mock")
    for options in ({"fdr": 10}, {"fdr": float("nan")}, {"livetime_days": 0}):
        with pytest.raises(InputError, match="but must"):
            catalogue.select("one", **options)


def test_the_flags_on_real_events(o3):
    flagged = o3.sql(
        "select distinct e.name, s.outlier_reason from scores s join candidates c on c.id = s.candidate_id "
        "join events e on e.id = c.event_id"
    ).set_index("name")["outlier_reason"]
    assert flagged["GW200229_130505"] == "GstLAL SNR 73 at this FAR"
    assert flagged[["GW200112_155838", "GW200105_162426", "GW190425_081805"]].isna().all()


def test_the_page(cli):
    run_examples("docs/purity.md", cli)
    assert Path("drift/drift.html").exists()
