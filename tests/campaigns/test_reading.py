"""Campaigns, from files that are built to the LVK's layouts."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gwcatdb
from benchmarks.campaign_files import cumulative_layout, o3_layout, o4_layout, write_layout
from gwcatdb.domain.campaigns import TRUTH
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.ingest.campaigns.reach import campaign_of, far_cut_hz
from gwcatdb.readers.campaigns import read_campaign
from tests.databases import tamper
from tests.fixtures.campaigns import stored, with_rows
from tests.support import column, row_counts, trigger

LAYOUTS = {
    "O3": o3_layout,
    "O4": o4_layout,
    "cumulative": cumulative_layout,
    "polar": partial(cumulative_layout, is_polar=True),
}


@pytest.fixture
def small(o3_campaign):
    return with_rows(o3_campaign, o3_campaign.rows[::10])


def read(fields, attributes):
    return read_campaign(Path(write_layout("campaign.hdf", fields, attributes)))[0]


def test_the_built_files_have_the_listed_fields(shared_data, small):
    listings = json.loads((shared_data / "injections" / "layouts.json").read_text())
    for start, layout in {"endo3": o3_layout, "samples": o4_layout, "mixture": cumulative_layout}.items():
        [listing] = (each for name, each in listings.items() if name.startswith(start))
        fields, attributes = layout(small)
        assert {name: np.asarray(values).dtype for name, values in fields.items()} == listing["fields"]
        assert attributes.keys() <= listing["root_attrs"].keys()


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_rows(name, small):
    content = read(*LAYOUTS[name](small))
    assert (content.total_generated, content.analysis_time_s) == (300_000, small.analysis_time_s)
    shared = [*TRUTH, "distance_mpc", *small.rows.filter(like="far_per_year")]
    pd.testing.assert_frame_equal(content.rows[shared], small.rows[shared], rtol=1e-7)
    # Where nothing was found, the O4 file's other fields hold numbers.
    figures = ["p_astro_mbta", *(["snr_mbta", "chirp_mass_mbta", "total_mass_mbta"] if name == "O4" else [])]
    pd.testing.assert_frame_equal(content.rows[figures], small.rows[figures])
    assert ("chirp_mass_mbta" in content.rows) == (name == "O4")


def test_masses_as_float32_and_a_p_astro_of_minus_one(small):
    fields, attributes = o3_layout(small)
    fields |= {name: values.astype("f4") for name, values in fields.items() if name.startswith("mass")}
    fields["pastro_mbta"] = np.where(fields["far_mbta"] < np.inf, -1, 0)
    rows = read(fields, attributes).rows
    assert rows["far_per_year_mbta"].count() == small.rows["far_per_year_mbta"].count()
    assert rows["p_astro_mbta"].isna().all()


def test_a_cumulative_file_has_each_runs_searches_and_no_row_of_o1(small, o4_campaign):
    early = small.rows[:300].assign(gps_time=OBSERVING_RUNS["O1"][0] + 1000.0)
    rows = pd.concat([early, small.rows.assign(far_per_year_pycbc_bbh=0.5), o4_campaign.rows[::10]])
    fields, attributes = cumulative_layout(with_rows(small, rows))
    fields["o3_gstlal_far"][:300] = 0.1
    content = read(fields, attributes)
    assert len(content.rows) == len(rows) - 300
    runs = [reach.observing_run for reach in campaign_of(content).reaches if reach.pipeline == "pycbc_bbh"]
    assert runs == ["O3a", "O3b"]
    assert list(campaign_of(content).periods) == ["O3a", "O3b", "O4a"]


def scaled(name, factor):
    return lambda fields, _: fields.update({name: fields[name] * factor})


def with_attributes(**changes):
    return lambda _, attributes: attributes.update(changes)


def in_source_frame(fields, _):
    for body in "12":
        fields[f"mbta_mass{body}_detector"] = fields[f"mbta_mass{body}_detector"] / (1 + fields["z"])


def cut_off(fields, attributes):
    """A file that still has rows which no search found, and so was not cut down to those that were."""
    for name in fields:
        if name.startswith(("far_", "ifar_")):
            fields[name] = np.append(0 if name.startswith("i") else np.inf, fields[name][1:])
    attributes.update(n_accepted=attributes["n_accepted"] + 9, n_rejected=attributes["n_rejected"] - 9)


SLIPS = [
    ("O3", scaled("far_mbta", 1 / SECONDS_PER_YEAR), "far_mbta is not the inverse of ifar_mbta"),
    ("O4", scaled("mbta_far", 1 / SECONDS_PER_YEAR), "seems to be in hertz"),
    ("O4", scaled("mbta_far", -1), "mbta_far is negative"),
    ("O4", lambda f, _: f.update(gstlal_far=np.nan_to_num(f["gstlal_far"], posinf=0)), "so often zero"),
    ("O3", scaled("distance", 1e-3), "distance is not the redshift's luminosity distance in Mpc"),
    ("O3", lambda f, _: f.update(mass1=f["mass1_source"]), "mass1 is not mass1_source times"),
    ("O4", in_source_frame, "in the source frame"),
    ("O3", lambda f, _: f.update(sampling_pdf=np.log(f["sampling_pdf"])), "the draw density is not"),
    ("O4", lambda f, _: f.update(lnpdraw_spin1_polar_angle=-np.log(2)), "in the cosine"),
    ("O4", scaled("spin2_magnitude", 0.5), "spin2_magnitude is not the size"),
    ("O3", lambda f, _: f.update(spin1x=0.0, spin1y=0.0), "every spin1 is aligned"),
    ("O3", scaled("spin1z", 3), "zero or above 1"),
    ("O3", scaled("pastro_cwb", 100), "pastro_cwb is above 1"),
    ("O3", lambda f, _: f.update(gps_time=f["gps_time"] + 315964782), "not a GPS time"),
    ("O4", scaled("weights", -1), "weights is not above zero"),
    ("O4", lambda f, _: f.pop("weights"), "lacks weights"),
    ("O4", lambda f, _: f.pop("mbta_far"), "lacks mbta_far"),
    ("O3", lambda f, _: f.pop("far_cwb"), "lacks far_cwb"),
    ("O3", lambda f, _: f.update(redshift=f["redshift"][:5]), "redshift does not hold one number for each"),
    ("O3", lambda f, _: f.update(redshift=f["redshift"].astype("S8")), "redshift does not hold one number for each"),
    ("O3", with_attributes(analysis_time_s=0.99), "cannot be the seconds"),
    ("O3", with_attributes(analysis_time_s=3.1e7 / 60), "is 516667, which cannot be the seconds"),
    ("O3", with_attributes(analysis_time_s=3.1e10), "is 3.1e.10, which cannot be the seconds"),
    ("O4", with_attributes(num_accepted=10**9), "the number accepted is not between"),
    ("O3", cut_off, "rows that n_accepted states"),
    ("O3", with_attributes(n_rejected=5), "do not add up"),
    ("O4", with_attributes(total_generated=10), "a total_generated of 10"),
    ("O4", with_attributes(total_generated="many"), "not one finite number"),
    ("cumulative", lambda _, attributes: attributes.pop("total_analysis_time"), "total_analysis_time is missing"),
]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("layout", "spoil", "message"), SLIPS, ids=[slip[2] for slip in SLIPS])
def test_what_does_not_fit_is_refused(layout, spoil, message, small, catalogue):
    fields, attributes = LAYOUTS[layout](small)
    spoil(fields, attributes)
    with pytest.raises(GwcatdbError, match=message):
        catalogue.ingest(write_layout("campaign.hdf", fields, attributes), release="campaign")
    assert not catalogue.database.exists()


def test_totals_that_differ_between_the_root_and_the_group_are_refused(small):
    with h5py.File(write_layout("campaign.hdf", *o3_layout(small)), "a") as file:
        file.attrs["analysis_time_s"] = 1e7
    with pytest.raises(GwcatdbError, match="analysis_time_s is not one"):
        gwcatdb.inspect("campaign.hdf")


def test_it_is_versioned_logged_and_queried_and_founds_no_event(catalogue, small, cli):
    assert str(stored(catalogue, small)) == "campaign@1"
    before = row_counts(catalogue)
    assert (
        "nothing was stored" in cli("--db", catalogue.database, "ingest", "campaign.hdf", "--release", "campaign").out
    )
    assert "dry run" in str(catalogue.ingest("campaign.hdf", release="other", dry_run=True))
    assert row_counts(catalogue) == before
    assert [before[name] for name in ("events", "candidates", "triggers", "injections")] == [0] * 4
    assert catalogue.sql("select * from catalogue").empty

    assert str(stored(catalogue, with_rows(small, small.rows[:1000]))) == "campaign@2"
    assert catalogue.releases()["kind"].tolist() == ["campaign"] * 2
    assert catalogue.log()["summary"][1].startswith("campaign@2: a campaign of 1,000 injections")
    query = "select count(*) from campaign_injections where campaign = 'campaign' and far_per_year_mbta < 1"
    assert column(catalogue, query) == [(small.rows["far_per_year_mbta"][:1000] < 1).sum()]
    catalogue.retract("campaign@2", reason="half of it is missing")
    assert column(catalogue, query) == [(small.rows["far_per_year_mbta"] < 1).sum()]

    catalogue.check()
    tamper(catalogue, "update found_injections set weight = 2 where id = 7")
    with pytest.raises(GwcatdbError, match="campaign@1 does not match its checksum"):
        catalogue.check()


@pytest.mark.sqlite_only
def test_a_campaign_and_a_release_are_never_taken_for_each_other(catalogue, small, table, cli):
    stored(catalogue, small)
    catalogue.ingest(triggers := table(trigger(), trigger(100)), release="real")
    before = row_counts(catalogue)
    for words, message in {
        ("export", "campaign", "--out", "x.csv"): "has no candidates",
        ("report", "campaign", "--out", "x"): "has no candidates",
        ("evaluate", "campaign", "--out", "x"): "has no candidates",
        ("curate", "campaign.hdf", "--release", "new", "--out", "x"): "Store it, and give it to --on",
        ("ingest", triggers, "--release", "campaign"): "which has no triggers",
        ("ingest", triggers, "--release", "new", "--supersedes", "campaign"): "no release can supersede",
        ("ingest", "campaign.hdf", "--release", "real"): "is a release of triggers",
        ("ingest", "campaign.hdf", "--release", "new", "--far-cut", "2/day"): "Leave out --far-cut",
        ("ingest", "campaign.hdf", "campaign.hdf", "--release", "new"): "A campaign is one file",
        ("sensitivity", "--on", "real"): "is no campaign",
    }.items():
        result = cli("--db", catalogue.database, *words)
        assert (result.status, message in result.err) == (1, True), result.err
    assert row_counts(catalogue) == before


def test_the_preset_is_called_simulated_and_is_the_same_each_time(cli):
    assert "simulated injections" in cli("simulate", "--preset", "campaign", "--out", "made").out
    assert "a simulated campaign" in cli("ingest", "made", "--release", "made").out
    assert "simulated injections" in cli("inspect", "made/campaign.hdf").out
    rows = gwcatdb.simulate("campaign").rows
    assert column(gwcatdb.Catalogue(), "select count(far_per_year_pycbc) from campaign_injections") == [
        rows["far_per_year_pycbc"].count()
    ]


def test_each_searchs_cut_floor_and_masses_are_found(o3_campaign):
    rows = o3_campaign.rows.copy()
    rows["far_per_year_pycbc"] = rows["far_per_year_pycbc"].clip(lower=1e-3)
    rows.loc[rows["mass1_source"] + rows["mass2_source"] > 130, "far_per_year_mbta"] = np.nan
    rows.loc[rows["mass1_source"] + rows["mass2_source"] < 5, "far_per_year_gstlal"] = np.nan
    for run in ("O3a", "O3b"):
        reaches = campaign_of(replace(o3_campaign, rows=rows)).reaches
        own = pd.DataFrame(vars(reach) for reach in reaches if reach.observing_run == run).set_index("pipeline")
        assert (own["far_cut_hz"] * SECONDS_PER_YEAR).tolist() == pytest.approx([10, 365.25, 365.25, 365.25])
        assert (own["far_floor_hz"] * SECONDS_PER_YEAR).tolist() == pytest.approx([0, 0, 0, 1e-3])
        assert own["lightest"].tolist() == pytest.approx([0, 5, 0, 0], rel=0.05)
        assert own["heaviest"].tolist() == pytest.approx([np.inf, np.inf, 130, np.inf], rel=0.05)


def test_a_small_campaigns_cut_is_never_taken_for_a_looser_one(o3_campaign):
    for start in range(10):
        fars = o3_campaign.rows["far_per_year_cwb"][start::25].dropna().to_numpy()
        assert far_cut_hz(fars) * SECONDS_PER_YEAR == pytest.approx(10)


@settings(max_examples=30)
@given(st.integers(0, 1000), st.sampled_from([3, 10, 47, 365.25, 730.5, 8766]), st.sampled_from([0, 0.03]))
def test_a_cut_is_found_whatever_straggles_beyond_it(seed, cut_per_year, straggling_share):
    rng = np.random.default_rng(seed)
    fars = 10 ** rng.uniform(-6, 5, 30_000)
    kept = fars[(fars < cut_per_year) | (rng.random(len(fars)) < straggling_share)]
    assert far_cut_hz(kept) * SECONDS_PER_YEAR == pytest.approx(cut_per_year, rel=0.03)
