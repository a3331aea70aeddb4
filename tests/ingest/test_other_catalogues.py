"""4-OGC, the IAS triggers and `--pipeline`. Where a test does not name a real file, it is made up in that layout."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import gwcatdb
from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.names import name_from_time
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import describe_far_cut
from tests.readers.samples import coinc_xml, tar
from tests.support import T0, column, trigger

HEADER = "# Number, Name, GpsTime, Obs, Triggered, Pastro, IFAR, SNR_H, SNR_L, SNR_V"


def times(rng, **by_run):
    return np.concatenate([np.sort(rng.uniform(*OBSERVING_RUNS[run], n)) for run, n in by_run.items()])


@pytest.fixture
def ogc():
    rng, top, weak = np.random.default_rng(1), [f"{HEADER} "], [f"{HEADER}, M1_template, M1_template, XE_template"]
    for number, time in enumerate(times(rng, O1=3, O2=13, O3a=44, O3b=33), start=1):
        figures = f"1.0  {10 ** rng.uniform(-1.5, 4.5)}  {rng.uniform(5, 15)}  {rng.uniform(5, 15)}  -1.0"
        top.append(f"{number}  {name_from_time(time, None)}  {time}  HL  HL  {figures}")
    top.append(f"94  GW200101_000000  {T0 + 0.5}  LV  L  0.5  -1.0  -1.0  12.0  -1.0")
    for number, time in enumerate(times(rng, O1=1, O2=4, O3a=11, O3b=13), start=1):
        figures = f"{rng.uniform(0.2, 0.5):.2f}  {10 ** rng.uniform(-2.3, -1.2)}  5.1  {rng.uniform(5, 7)}  -1.0"
        weak.append(f"{number}  {name_from_time(time, None)[2:]}  {time}  HLV  HL  {figures} 30.5 20.5 0.1")
    weak.append(f"30  200101_000140  {T0 + 100.5}  HLV  HV  -1.0  0.5  4.0  -1.0  3.0 1.5 9.5 -0.4")
    for name, lines in (("top.txt", top), ("sub30.txt", weak)):
        Path(name).write_text("\n".join(lines) + "\n")
    return ["top.txt", "sub30.txt"]


@pytest.fixture
def ias():
    rng, n = np.random.default_rng(2), 300
    snr, ifar = rng.uniform(4, 7, n), np.r_[[np.inf] * 21, 1 / rng.uniform(0, 365, n - 21)]
    frame = pd.DataFrame({"H1_snr": snr, "L1_snr": snr, "ifar": ifar, "pastro": 1 / (1 + 3 / ifar)})
    frame = frame.assign(time=times(rng, O3a=n), mass1=30.0, mass2=20.0, spin1z=0.5, spin2z=-0.5, stat=50.0)
    with h5py.File("ias.hdf", "w") as file:
        group = file.create_group("triggers")
        group.attrs["pandas_type"] = "frame"
        names = np.array(frame.columns, dtype="S")
        group.update(axis0=names, axis1=np.arange(n), block0_items=names, block0_values=frame.to_numpy())
    return frame


def test_4ogc_loads_unedited_and_leaves_events_their_names(ogc, cli):
    result, catalogue = cli("ingest", *ogc, "--release", "4-OGC", "--pipeline", "ogc"), Catalogue()
    assert "124 triggers in 124 events, stored" in result.out
    assert "FAR cut: none" in result.out
    assert "stored without a FAR: 1" in result.err
    columns = "event, far_bound, far_per_year, snr, p_astro, triggered, stated_observing, mass1, mass2"
    rows = catalogue.sql(f"select {columns} from event_triggers where gps_time between {T0} and {T0 + 101} order by 1")
    assert rows.astype(object).fillna("").to_numpy().tolist() == [
        ["GW200101_000000", "", "", 12, 0.5, "L1", "L1V1", "", ""],
        ["GW200101_000140", "", pytest.approx(2), 5, "", "H1V1", "H1L1V1", 1.5, 9.5],
    ]
    assert column(catalogue, "select total_mass from catalogue where event = 'GW200101_000140'") == [11]
    assert catalogue.history("200101_000140")["event"].unique().tolist() == ["GW200101_000140"]
    assert not catalogue.ingest(ogc[::-1], release="4-OGC", pipeline="OGC", far_unit="per-year").is_new
    with pytest.raises(InputError, match="FAR"):
        catalogue.ingest(catalogue.sql("select * from current_triggers"), release="4-OGC")
    folder = Path("both.tar")
    folder.write_bytes(tar({name: Path(name).read_bytes() for name in ogc}))
    assert "Triggers: 124" in str(gwcatdb.inspect(folder, pipeline="ogc"))


def test_4ogc_as_a_spreadsheet_saves_it(ogc):
    catalogue, text = Catalogue(), Path(ogc[0]).read_text()
    catalogue.ingest(ogc[0], release="a", pipeline="ogc")
    saved = text.replace(", ", ";").replace("  ", ";").replace(".", ",").replace("-1,", "\u22121,")
    Path("saved.csv").write_text(saved, encoding="utf-8-sig")
    assert not catalogue.ingest("saved.csv", release="a", pipeline="ogc").is_new
    assert describe_far_cut(catalogue.ingest(ogc, release="a", pipeline="ogc").revision.coverage.far_cut_hz) == "none"


def test_a_published_cut_gives_way_to_the_users(ogc, table):
    catalogue = Catalogue()
    for options in ({"far_cut": "2/day"}, {}):
        stored = catalogue.ingest(ogc[1], release="a", pipeline="ogc", **options).revision
        assert describe_far_cut(stored.coverage.far_cut_hz) == "two a day"
    beside = catalogue.ingest(
        [ogc[1], table(trigger(pipeline="ogc", chirp_mass=20.0, total_mass=50.0))], release="b", pipeline="ogc"
    ).revision
    assert describe_far_cut(beside.coverage.far_cut_hz) == "one a day"


def test_the_ias_triggers_load_unedited_with_no_snr_made_up(ias, cli):
    assert "--pipeline NAME" in cli("ingest", "ias.hdf", "--release", "IAS").err
    assert "FAR cut: one a day" in cli("ingest", "ias.hdf", "--release", "IAS", "--pipeline", "IAS").out
    catalogue = Catalogue()
    rows = catalogue.sql("select * from event_triggers order by gps_time")
    assert rows[["snr", "snr_l1"]].isna().all(axis=None)
    assert rows["snr_h1"].tolist() == ias["H1_snr"].tolist()
    assert rows["far_per_year"].tolist() == pytest.approx(
        [1 / ias["ifar"][21:].max()] * 21 + list(1 / ias["ifar"][21:])
    )
    assert rows[["triggered", "total_mass"]].drop_duplicates().to_numpy().tolist() == [["H1L1", 50]]
    assert rows["far_bound"].eq("<").sum() == 21
    for again, options in ((ias, {"pipeline": "ias"}), (rows, {})):
        assert not catalogue.ingest(again, release="IAS", **options).is_new
    catalogue.ingest(ias.drop(columns="stat"), release="edited", pipeline="ias", far_unit="per-year")
    assert column(catalogue, "select count(snr) from event_triggers") == [0]


def test_the_real_catalogues_load_and_match(shared_data, o3_files, catalogue):
    folder = shared_data / "catalogues"
    catalogue.segments(sorted((shared_data / "segments").glob("o3*")))
    for release, file in o3_files.items():
        catalogue.ingest(file, release=release)
    catalogue.ingest(folder / "4OGC_top.txt", release="4-OGC", pipeline="ogc")
    matched = catalogue.crossmatch("4-OGC", list(o3_files))
    assert "78 lie in a time that GWTC-2.1 or GWTC-3.0 searched, and 77 of those match" in matched.summary
    rows = matched.rows.set_index("event").filter(like="4-OGC")
    assert rows["best_far_per_year_4-OGC"][rows["status_4-OGC"] == "listed"].isna().sum() == 8
    assert rows.loc["GW190425_081805"].dropna().index.str.contains("far").sum() == 0
    assert rows.loc["GW190814_211039", "best_far_per_year_4-OGC"] == pytest.approx(1 / 32570.703)
    assert pd.isna(rows.loc["GW190814_211039", "best_p_astro_4-OGC"])
    both = catalogue.ingest(sorted(folder.glob("4OGC*")), release="4-OGC", pipeline="ogc")
    assert both.revision.n_candidates == 124

    stored = catalogue.ingest(folder / "IAS_O3a_triggers.hdf", release="IAS", pipeline="ias").revision
    assert (stored.n_candidates, describe_far_cut(stored.coverage.far_cut_hz)) == (1045, "one a day")
    counts = "count(far_hz), count(far_bound) as bounds, count(snr) as snr, count(snr_l1) as l1, count(snr_h1) as h1"
    assert catalogue.sql(f"select {counts} from event_triggers where pipeline = 'ias'").iloc[0].tolist() == [
        1044, 21, 0, 0, 1045,
    ]  # fmt: skip
    assert column(catalogue, "select min(far_per_year) from event_triggers where pipeline = 'ias'") == [
        pytest.approx(1 / 290.411)
    ]
    assert "except while a LIGO detector was off" in catalogue.crossmatch("GWTC-2.1", "IAS").summary
    assert (
        "40 (24 with a p_astro of 0.5 or more in each, and 2 for" in catalogue.crossmatch("GWTC-3.0", "4-OGC").summary
    )


def test_the_real_gwosc_lists_say_what_gwtc_2_said(shared_data):
    catalogue = Catalogue()
    for file in sorted((shared_data / "gwosc").iterdir()):
        catalogue.ingest(file, release="unused")
    said = catalogue.sql("select * from event_listings where event = 'GW190909_114149'").set_index("catalogue")
    assert said.loc["GWTC-2", ["far_per_year", "p_astro", "mass1_source"]].tolist() == pytest.approx(
        [1.111, 0.887, 45.8], abs=1e-3
    )
    assert said.loc["GWTC-2.1-auxiliary", "p_astro"] == pytest.approx(0.153, abs=1e-3)


def test_a_candidate_with_no_far_is_given_none_and_no_score(ogc, catalogue, small_mock, undrawn):
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    catalogue.curate(ogc, release="4-OGC", pipeline="ogc", on="mock", out="out")
    [row] = catalogue.sql("select * from catalogue where event = 'GW200101_000000'").to_dict("records")
    assert [row["best_p_astro"], *pd.isna([row[name] for name in row if "far" in name])] == [0.5, *[True] * 4]
    assert len(catalogue.select("4-OGC", fdr=0.5).rows) > 1
    catalogue.check()
    catalogue.freeze("frozen", "4-OGC", out="frozen.zip")
    gwcatdb.verify("frozen.zip")
    for name in ("all-candidates.csv", "catalogue.csv"):
        written = pd.read_csv(Path("out", name), comment="#", index_col=0).filter(like="far")
        assert written.loc["GW200101_000000"].isna().all()
    texts = [file.read_text() for file in Path("out").rglob("*") if file.suffix in (".html", ".js", ".tex")]
    assert not [text for text in texts if "31557600" in text or "e+07" in text]


def test_pipeline_names_only_the_search_of_a_file_that_names_none(table, caplog):
    bare, named = table({"gps_time": T0, "far_hz": 1e-6}), table(trigger(60))
    Path("coinc.xml").write_bytes(coinc_xml(T0 + 120, program="unknown"))
    summary = Catalogue().ingest([bare, named, "coinc.xml"], release="a", pipeline="PyCBC Live")
    assert summary.triggers_by_pipeline == {"gstlal": 1, "pycbc": 2}
    assert f"--pipeline does not apply to a file that names its own search: {named.name}." in caplog.messages
    for pipeline, message in ((None, "--pipeline NAME"), (" ", "one search"), ("gstlal,pycbc", "one search")):
        with pytest.raises(InputError, match=message):
            gwcatdb.inspect(bare, pipeline=pipeline)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([{"snr_h1": 3, "snr_l1": 4}, {"snr_l1": 9}, {"snr": 7, "snr_h1": 5, "snr_l1": 12}], [5, 9, 7]),
        ([{"snr_l1": 9, "ifos": "L1"}], [9]),
        ([{"snr_l1": 9}], [0]),
        ([{"snr_h1": 3, "snr_l1": 4, "ifos": "H1,L1,K1"}], [0]),
        ([{"snr_h1": 3, "snr_l1": 4}, {"snr_h1": 6, "snr_l1": 8}, {}], [0, 0, 0]),
    ],
)
def test_the_network_snr_is_made_only_from_all_of_the_detectors(table, rows, expected):
    file = table(*(trigger(60 * number, **{"snr": None} | row) for number, row in enumerate(rows)))
    Catalogue().ingest(file, release="a")
    assert column(Catalogue(), "select coalesce(snr, 0) from event_triggers order by gps_time") == expected
    assert not Catalogue().ingest(file, release="a", add=True).is_new
