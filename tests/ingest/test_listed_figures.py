"""The headline figures of GWOSC's lists, from each format to `history` and the view. All values are made up."""

import json
from pathlib import Path

import pytest

from gwcatdb import Catalogue
from gwcatdb.readers import read
from tests.readers.samples import gwosc_parameters
from tests.support import T0, row_counts

NAME = "GW200101_000000"
EVENT = {"name": NAME, "gps": T0, "version": 1, "catalog": "GWTC-2"}
GIVEN = {"far": 0.25, "p_astro": 0.75, "network_matched_filter_snr": 9.5, "mass_1_source": 36, "mass_2_source": 29}
GIVEN |= {"chirp_mass_source": 28, "total_mass_source": 65, "chirp_mass": 40}
STORED = {"far_per_year": 0.25, "p_astro": 0.75, "snr": 9.5, "mass1_source": 36, "mass2_source": 29}
STORED |= {"chirp_mass_source": 28, "total_mass_source": 65}


def saved(document):
    Path("list.json").write_text(json.dumps(document))
    return Path("list.json")


def version_2(**figures):
    """A figure is its value, or its whole item."""
    flags = {"is_upper_limit": False, "is_lower_limit": False}
    items = [{"name": k, **flags, **(v if isinstance(v, dict) else {"best": v})} for k, v in figures.items()]
    return saved({"results": [EVENT | {"default_parameters": items}]})


def version_1(**figures):
    event = {"commonName": NAME, "GPS": T0, "version": 1, "catalog.shortName": "GWTC-2", "far_unit": "yr^-1"}
    return saved({"events": {f"{NAME}-v1": event | figures}})


def listings(catalogue, *columns, as_of=None):
    rows = catalogue.history(NAME, as_of=as_of).query("kind == 'listing'")[list(columns)]
    return rows.astype(object).where(rows.notna(), None).to_numpy().tolist()


def figures(path):
    [listing] = read([path]).listings
    return {name: figure.value for name, figure in listing.figures.items()}


def test_each_format_gives_the_same_figures_once(catalogue, table, cli):
    assert catalogue.ingest(table(EVENT | GIVEN), release="names").n_with_new_figures == 1
    before = row_counts(catalogue)
    for write in (version_1, version_2, lambda **given: table(EVENT | given)):
        file = write(**GIVEN)
        assert figures(file) == STORED
        catalogue.ingest(file, release="names")
    catalogue.ingest([table(EVENT | GIVEN), saved({"results": [EVENT]})], release="names")
    assert row_counts(catalogue) == before
    assert listings(catalogue, *STORED, "chirp_mass", "version") == [[*STORED.values(), None, None]]
    assert catalogue.sql("select * from event_listings")[list(STORED)].to_dict("records") == [STORED]
    short, whole = (cli("history", NAME, "--db", catalogue.database, *more).out for more in ([], ["--verbose"]))
    assert "GWTC-2 at GWOSC, version 1: p_astro 0.750, FAR 0.25 a year" in short
    line = next(line for line in whole.splitlines() if "GWTC-2" in line)
    assert line.split() == f"1 GWTC-2 1 {NAME} 0.25 9.50 0.750 36 29 28 65".split()


def test_a_listing_gains_its_figures_and_keeps_those_that_were_revised(catalogue, table, caplog):
    catalogue.ingest(table(EVENT, EVENT | {"version": 2, "catalog": "GWTC-2.1"}), release="names")
    catalogue.ingest(table(EVENT | GIVEN), release="names")
    assert not caplog.messages
    catalogue.ingest(table(EVENT | {"far": 3}), release="names")
    assert "Other figures were stored before for 1 listing" in caplog.text
    rows = [
        [1, "GWTC-2", None, None, None],
        [1, "GWTC-2.1", None, None, None],
        [2, "GWTC-2", 0.25, 9.5, "figures added"],
        [3, "GWTC-2", 3, 9.5, "far_per_year revised"],
    ]
    for as_of, n_rows in ((2, 3), (3, 4)):
        assert listings(catalogue, "change", "catalogue", "far_per_year", "snr", "cause", as_of=as_of) == rows[:n_rows]
    catalogue.rename(NAME, "GW200101")
    view = catalogue.sql("select event, listed_name, far_per_year from event_listings order by catalogue_version")
    assert view.fillna(0).to_numpy().tolist() == [["GW200101", NAME, 3], ["GW200101", NAME, 0]]
    catalogue.check()


def test_a_bound_outlasts_a_format_that_has_lost_its_sign(table, cli):
    catalogue, portal = Catalogue(), table(EVENT | {"far": 1e-5, "p_astro": 0.99})
    assert "may be a bound that has lost its sign" in cli("ingest", portal, "--release", "names").err
    assert "far_per_year and p_astro may be clipped" in cli("history", NAME, "--verbose").out
    assert "(may be clipped): p_astro" in cli("history", NAME).out
    marked = version_2(far={"best": 1e-5, "is_upper_limit": True}, p_astro={"best": 0.99, "is_lower_limit": True})
    for files in (marked, portal, [marked, portal]):
        catalogue.ingest(files, release="names")
    catalogue.ingest(version_2(far=1e-5), release="names")
    catalogue.ingest(table(EVENT | {"far": "<2e-5", "p_astro": 0.5}), release="names")
    assert listings(catalogue, "far_bound", "p_astro_bound", "may_be_clipped") == [
        [None, None, True],
        ["<", ">", False],
        [None, ">", True],
        ["<", None, False],
    ]


def test_files_that_disagree_are_named_and_add_nothing_a_second_time(table, caplog):
    catalogue, files = Catalogue(), [table(EVENT | {"far": 1}), table(EVENT | {"far": 2})]
    assert [catalogue.ingest(files, release="names").n_with_new_figures for _ in range(2)] == [1, 0]
    assert f"the last to be read counts: {NAME} in GWTC-2" in caplog.text
    assert listings(catalogue, "far_per_year") == [[2]]


@pytest.mark.parametrize(
    ("given", "note"),
    [
        ({"far": "soon"}, "far is not a number"),
        ({"far": [1]}, "far is not a number"),
        ({"far": -1}, "far is a placeholder"),
        ({"far": float("inf")}, "out of range"),
        ({"far": {"best": 1, "unit": "furlongs"}}, "unit that gwcatdb does not know"),
        ({"p_astro": 99}, "p_astro is a placeholder or is out of range"),
        ({"mass_1_source": 0}, "mass_1_source is a placeholder"),
        ({"mass_1_source": {"best": 7e31, "unit": "kg"}}, "not in solar masses"),
        ({"mass_2_source": {"best": 3, "is_upper_limit": True}}, "only a bound"),
    ],
)
def test_a_figure_that_cannot_be_right_is_left_out_with_a_note(given, note, caplog):
    assert figures(version_2(network_matched_filter_snr=9, **given)) == {"snr": 9}
    assert note in caplog.text


def test_units_and_odd_cells(table, caplog):
    assert figures(version_2(far={"best": 1e-8, "unit": "Hz"})) == {"far_per_year": pytest.approx(0.315576)}
    assert figures(table(EVENT | {"far (1/day)": 2, "p_astro": "n/a"})) == {"far_per_year": 730.5}
    assert figures(version_1(p_astro=float("nan"), max_p_astro=0.25)) == {"p_astro": 0.25}
    assert not caplog.messages
    assert figures(table(EVENT | {"far": "see paper", "p_astro": 0})) == {"p_astro": 0}
    assert read([version_1(far=0)]).listings[0].figures == {"far_per_year": (1e-5, "<")}
    assert figures(saved({"results": [EVENT | {"default_parameters": "none"}]})) == {}
    assert figures(version_1(far=1, version=None)) == {}
    assert len(caplog.messages) == 4


def test_a_searchs_classes_and_detectors_reach_its_trigger(caplog):
    gstlal, pycbc, _ = gwosc_parameters()
    gstlal["parameters"] += [{"name": "p_BNS", "best": 0.75}, {"name": "p_bbh", "best": -1}]
    searches = [gstlal | {"instruments": ["L1", "H1"]}, pycbc | {"ifos": "both"}]
    delivery = read([saved({"results": [EVENT | {"detectors": ["L1"], "parameters": searches}]})])
    rows = delivery.triggers[["p_bns", "p_bbh", "triggered", "stated_observing"]]
    assert rows.astype(object).fillna("").to_numpy().tolist() == [[0.75, "", "H1L1", ""], [""] * 4]
    assert "no probabilities" in caplog.text
    assert "detectors could not be read" in caplog.text
