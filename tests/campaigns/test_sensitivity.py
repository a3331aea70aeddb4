"""A list's selection function: its volumes, its file for population codes, and its place in reports."""

import io
import json
import re
import warnings
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy.stats import lognorm

import gwcatdb
from benchmarks.campaign_files import cumulative_layout, o3_layout, o4_layout, write_layout
from benchmarks.campaign_world import FURTHEST_REDSHIFT, reference_sky, world
from gwcatdb.domain.campaign_content import CampaignContent
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import SECONDS_PER_YEAR
from tests.fixtures.campaigns import stored, with_rows, world_triggers
from tests.publish.site.support import training_steps
from tests.publish.test_latex import pdflatex
from tests.support import column, members_of, row_counts, scored

LVK = FlatLambdaCDM(H0=67.9, Om0=0.3065)
RULES = [{"far": 2}, {"p_astro": 0.5}, {"fdr": 0.1}]
on_sqlite = pytest.mark.sqlite_only


def volume(result, selection="combined", masses="35 + 35"):
    return result.function.by_masses[masses][selection]


def as_gwpopulation_reads(file):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from gwpopulation_pipe.vt_helper import load_injection_data

    return load_injection_data(str(file))


def volume_by_gwpopulation(data, centre1, centre2):
    """Its density is in the first mass, the mass ratio, the redshift, and the spins' sizes and cosines."""
    mass1, mass2, second = data.mass_1, data.mass_1 * data.mass_ratio, lognorm(0.1, scale=centre2)
    density = lognorm(0.1, scale=centre1).pdf(mass1) * second.pdf(mass2) * mass1 / np.maximum(second.cdf(mass1), 1e-300)
    per_redshift = 4 * np.pi * LVK.differential_comoving_volume(data.redshift).to_value("Gpc3/sr") / (1 + data.redshift)
    return data.analysis_time * np.sum(density / (2 * 0.998) ** 2 * per_redshift / data.prior) / data.total_generated


def as_candidates(rows):
    """A campaign's rows as a table of triggers, as a user would write it."""
    names = {"far_per_year": "far_per_year", "chirp_mass": "chirp_mass", "snr": "snr"}
    frames = [
        pd.DataFrame({"gps_time": rows["gps_time"], "pipeline": search} | {
            name: rows[f"{name}_{search}"] for name in names if f"{name}_{search}" in rows
        })
        for search in ("cwb", "gstlal", "mbta", "pycbc")
    ]  # fmt: skip
    return pd.concat(frames).dropna(subset="far_per_year").assign(simulated=1)


@on_sqlite
def test_the_real_found_injections_give_the_published_volumes(shared_data, catalogue, cli):
    with h5py.File(shared_data / "injections" / "o3-bbh-found-any-pipeline.h5") as file:
        real = {name: file[name][:].astype(float) for name in file}
    rng, (mass1, redshift) = np.random.default_rng(0), (real["mass_1_source"], real["redshift"])
    rows = {"mass1_source": mass1, "mass2_source": mass1 * real["mass_ratio"], "redshift": redshift}
    density = real["prior"] / mass1
    for body in "12":
        size, cosine, azimuth = real[f"a_{body}"], real[f"cos_tilt_{body}"], rng.uniform(0, 2 * np.pi, len(mass1))
        in_plane = size * np.sqrt(1 - cosine**2)
        rows |= {f"spin{body}x": in_plane * np.cos(azimuth), f"spin{body}y": in_plane * np.sin(azimuth)}
        rows[f"spin{body}z"] = size * cosine
        density /= 2 * np.pi * size**2
    # The file has neither times nor FARs, only that each was found below 1 a year.
    rows |= {"gps_time": rng.uniform(*OBSERVING_RUNS["O3a"], len(mass1)), "weight": 1.0}
    rows["far_per_year_gstlal"] = 10 ** rng.uniform(-6, 0, len(mass1))
    rows |= {"log_draw_density": np.log(density), "distance_mpc": LVK.luminosity_distance(redshift).value}
    totals = int(real["total"][0]), real["time"][0] * SECONDS_PER_YEAR
    stored(catalogue, CampaignContent("O3", pd.DataFrame(rows), *totals, is_simulated=False))
    result = cli("--db", catalogue.database, "sensitivity", "--on", "campaign", "--format", "csv")
    table = pd.read_csv(io.StringIO(result.out))
    assert list(table) == ["selection", "mass1_source", "mass2_source", "vt_gpc3_yr", "vt_error", "n_effective"]
    found = table[table["selection"] == "any"].set_index(["mass1_source", "mass2_source"])["vt_gpc3_yr"]
    published = {(35, 35): 10.00, (35, 20): 5.656, (20, 20): 3.140, (20, 10): 1.393, (10, 10): 0.652, (10, 5): 0.287}
    assert found[list(published)].tolist() == pytest.approx(list(published.values()), rel=0.005)
    assert "lower bound" not in result.err
    assert "does not span 35 + 1.5, 20 + 1.5, 10 + 1.5, 5 + 1.5 and 1.5 + 1.5" in result.err


@on_sqlite
@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize(("release", "on", "run"), [("winter", "O3", "O3b"), ("summer", "O4", "O4a")])
def test_gwpopulation_finds_exactly_the_injections_that_would_be_listed(surveyed, request, release, on, run, rule):
    result = surveyed.sensitivity(release, on=on, out="found.hdf", **rule)
    data = as_gwpopulation_reads("found.hdf")
    assert volume_by_gwpopulation(data, 35, 20) == pytest.approx(volume(result, masses="35 + 20").vt_gpc3_yr, rel=1e-5)

    # `what-if` scores a table's candidates as the release's own, and shares no code with `sensitivity` but the model.
    rows = request.getfixturevalue(f"{on.lower()}_campaign").rows
    rows = rows[(rows["gps_time"].diff() > 5) & (rows["gps_time"].diff(-1) < -5)][::8]
    scores = surveyed.what_if(as_candidates(rows), release=release, models="combined").sort_values("gps_time")
    scores = scores[scores["combined_far_bound"] != ">"]
    if "fdr" in rule:
        is_listed = scores["combined_p_astro"] >= surveyed.select(release, **rule).rows["combined_p_astro"].min()
    else:
        is_listed = scores["combined_far_per_year"] < 2 if "far" in rule else scores["combined_p_astro"] >= 0.5
    is_listed &= scores["gps_time"].between(*OBSERVING_RUNS[run])
    expected = rows["redshift"][rows["gps_time"].round(3).isin(scores["gps_time"][is_listed].round(3))]
    assert 500 < len(expected) < 0.9 * len(rows)
    assert set(data.redshift) & set(rows["redshift"]) == set(expected)

    with h5py.File("found.hdf") as file:
        names = list(file["injections"]) if on == "O3" else file["events"].dtype.names
        assert [name for name in names if "far" in name or "snr" in name] == [
            "ifar_combined" if on == "O3" else "combined_far"
        ]
        assert file.attrs["searches"].tolist() == ["combined"]
        assert file.attrs["total_generated"] == request.getfixturevalue(f"{on.lower()}_campaign").total_generated


@on_sqlite
def test_a_cumulative_file_gives_the_same_volumes_and_loses_its_semianalytic_rows(surveyed, o3_campaign):
    early = o3_campaign.rows[:2000].assign(gps_time=OBSERVING_RUNS["O2"][0] + 1000.0)
    content = with_rows(o3_campaign, pd.concat([early, o3_campaign.rows]))
    stored(surveyed, content, "all", lambda content: cumulative_layout(content, is_polar=True))
    result = surveyed.sensitivity("winter", on="all", out="found.hdf")
    pd.testing.assert_frame_equal(result.rows, surveyed.sensitivity("winter", on="O3").rows)
    data = as_gwpopulation_reads("found.hdf")
    assert volume_by_gwpopulation(data, 35, 35) == pytest.approx(volume(result).vt_gpc3_yr, rel=1e-5)


@on_sqlite
def test_the_volume_is_the_true_one_and_gives_back_the_rate(surveyed):
    """The release has half of the campaign's time."""
    rate_per_gpc3_yr, preset = 150, world("O3b")
    sky = reference_sky(preset, 35, rate_per_gpc3_yr, seed=4)
    assert sky.injections["redshift"].max() == pytest.approx(FURTHEST_REDSHIFT, rel=0.01)
    scored(surveyed, sky.triggers.assign(simulated=1), "known", on="O3")
    for rule in RULES:
        result = surveyed.sensitivity("known", on="O3", **rule)
        n_signals, found = len(result.events) - result.function.expected_noise, volume(result)
        error = np.hypot(n_signals**-0.5, found.vt_error / found.vt_gpc3_yr)
        assert error < 0.09
        assert n_signals / found.vt_gpc3_yr == pytest.approx(rate_per_gpc3_yr, rel=2 * error)
    large = reference_sky(preset, 35, 20 * rate_per_gpc3_yr, seed=5).triggers
    searches = surveyed.sensitivity("known", on="O3")
    for search, n_found in large["pipeline"][large["far_hz"] * SECONDS_PER_YEAR < 1].value_counts().items():
        found = volume(searches, search)
        assert found.vt_gpc3_yr == pytest.approx(n_found / (20 * rate_per_gpc3_yr), abs=2.5 * found.vt_error)


def test_releases_add_up_and_shared_time_counts_once(surveyed):
    spring, winter, both = (
        surveyed.sensitivity(names, on="O3") for names in ("spring", "winter", ["spring", "winter"])
    )
    assert both.rows["vt_gpc3_yr"].tolist() == pytest.approx(spring.rows["vt_gpc3_yr"] + winter.rows["vt_gpc3_yr"])
    assert len(both.events) == len(spring.events) + len(winter.events)
    # The campaign has the month between the runs too.
    assert 0.85 < volume(both, "any").vt_gpc3_yr / volume(surveyed.sensitivity(on="O3"), "any").vt_gpc3_yr < 0.97
    assert (
        both.function.false_alarms_sentence
        == "False alarms a year: 1 for cWB, GstLAL, MBTA, PyCBC and combined; up to 4 for any search."
    )

    scored(surveyed, world_triggers("O3b", seed=2), "rerun", on="O3")
    twice = surveyed.sensitivity(["winter", "rerun"], on="O3")
    pd.testing.assert_frame_equal(twice.rows, winter.rows)
    pd.testing.assert_frame_equal(twice.events, winter.events)


@on_sqlite
def test_the_rule_of_select_has_one_threshold_for_all_releases(surveyed):
    """`winter` has all of O3b, of which `early` has the first half, with a third of its significant triggers."""
    early = world_triggers("O3b", seed=2).query(f"gps_time < {np.mean(OBSERVING_RUNS['O3b'])}")
    scored(surveyed, early[(early["far_hz"] > 1e-7) | (early["gps_time"] // 1000 % 3 == 0)], "early", on="O3")
    releases = ["spring", "early", "winter"]
    selection, result = surveyed.select(releases), surveyed.sensitivity(releases, on="O3", fdr=0.1)
    assert sorted(result.events["event"]) == sorted(selection.rows["event"])
    assert all(part.n_selected for part in selection.parts)
    assert result.function.expected_noise == pytest.approx(selection.expected_noise)
    at_threshold = surveyed.sensitivity(releases, on="O3", p_astro=selection.rows["combined_p_astro"].min())
    assert volume(result).vt_gpc3_yr == pytest.approx(volume(at_threshold).vt_gpc3_yr)


@on_sqlite
def test_a_gap_and_half_a_run_count_as_not_found(surveyed, o3_campaign):
    start, end = OBSERVING_RUNS["O3b"]
    middle, triggers = (start + end) / 2, world_triggers("O3b")
    scored(surveyed, triggers.query("pipeline != 'mbta' or gps_time < @middle"), "gapped", on="O3", searched="pycbc")
    scored(surveyed, triggers.query("gps_time < @middle"), "half", on="O3")
    whole, gapped, half = (
        surveyed.sensitivity(name, on="O3", out=f"{name}.hdf") for name in ("winter", "gapped", "half")
    )
    assert volume(gapped, "mbta").vt_gpc3_yr == pytest.approx(volume(half, "mbta").vt_gpc3_yr, rel=0.05)
    assert "finds nothing where it did not run: MBTA from 2020-01" in str(gapped)
    assert "half@1 searched 2019-11-01 to 2020-01" in str(half)
    assert volume(gapped, "pycbc") == volume(whole, "pycbc")
    assert volume(half).vt_gpc3_yr < volume(gapped).vt_gpc3_yr < volume(whole).vt_gpc3_yr
    with h5py.File("half.hdf") as file:
        rows = file["injections"]
        assert rows["gps_time"][rows["ifar_combined"][:] > 1].max() == pytest.approx(middle, abs=86400)
        assert (rows.attrs["total_generated"], rows.attrs["analysis_time_s"]) == (300_000, o3_campaign.analysis_time_s)


@on_sqlite
def test_the_rule_of_select_holds_at_its_own_rates(surveyed, caplog, undrawn):
    start, end = OBSERVING_RUNS["O3b"]
    before = surveyed.sensitivity("winter", on="O3", fdr=0.1)
    surveyed.sensitivity("winter", on="O3")
    caplog.clear()
    surveyed.select("winter")
    assert "population study" not in caplog.text

    # Each detector is off for a quarter of each wait between candidates.
    times = np.sort(column(surveyed, "select gps_time from catalogue where release = 'winter'"))
    segments = np.transpose(
        [np.append(start, times[1:] - 2), np.append(times[:-1] + np.diff(times) * 0.75, end)]
    ).astype(int)
    for detector in ("H1", "L1", "V1"):
        np.savetxt(file := f"{detector}.txt", segments, "%d")
        surveyed.segments(file, detector=detector)
    selection = surveyed.select("winter")
    assert "`gwcatdb sensitivity winter@1 --on O3@1 --fdr 0.1` gives it" in caplog.text
    assert selection.rates[0].per_year > 1.25 * selection.run.rates[0].per_year
    surveyed.report("winter", out="stale", site=False)
    assert not Path("stale/sensitivity.csv").exists()
    after = surveyed.sensitivity("winter", on="O3", fdr=0.1)
    assert "except while a LIGO detector was off" in str(after)
    assert set(after.events["event"]) == set(selection.rows["event"]) >= set(before.events["event"])
    assert after.function.expected_noise == pytest.approx(selection.expected_noise)
    surveyed.review(selection.rows["event"].iloc[-1], status="rejected")
    decided, selection = surveyed.sensitivity("winter", on="O3", fdr=0.1), surveyed.select("winter")
    assert set(decided.events["event"]) == set(selection.rows["event"]) < set(after.events["event"])
    assert decided.function.expected_noise == pytest.approx(selection.expected_noise)
    assert decided.function.volumes == after.function.volumes
    # No candidate has a LIGO detector off, so an injection of such a time is not found.
    assert volume(after).vt_gpc3_yr == pytest.approx(0.77 * volume(before).vt_gpc3_yr, rel=0.08)


@on_sqlite
def test_segments_of_another_run_change_the_list_and_count_no_injection_out(surveyed, o3_campaign, undrawn):
    rows, (start, end) = o3_campaign.rows, OBSERVING_RUNS["O3a"]
    stored(surveyed, with_rows(o3_campaign, rows[rows["gps_time"] > OBSERVING_RUNS["O3b"][0]]), "late")
    triggers = pd.concat([world_triggers("O3a", 3), world_triggers("O3b")], ignore_index=True)
    scored(surveyed, triggers, "year", on="late")
    surveyed.sensitivity("year", on="late", fdr=0.1)
    times = np.sort(column(surveyed, f"select gps_time from catalogue where release = 'year' and gps_time < {end}"))
    segments = np.transpose([np.append(start, times[1:] - 2), np.append(times[:-1] + np.diff(times) * 0.7, end)])
    for detector in ("H1", "L1", "V1"):
        np.savetxt(file := f"{detector}.txt", segments.astype(int), "%d")
        surveyed.segments(file, detector=detector)
    surveyed.report("year", out="stale", site=False)
    assert not Path("stale/sensitivity.csv").exists()
    after = surveyed.sensitivity("year", on="late", fdr=0.1).account()
    assert "except while a LIGO detector was off" not in after and "store the segments of O3b" in after


@on_sqlite
def test_a_search_without_p_astro_in_one_run_is_a_lower_bound(surveyed, o3_campaign, o4_campaign):
    rows = pd.concat([o3_campaign.rows, o4_campaign.rows], ignore_index=True)
    totals = {
        name: getattr(o3_campaign, name) + getattr(o4_campaign, name) for name in ("total_generated", "analysis_time_s")
    }
    fields, attributes = cumulative_layout(replace(o3_campaign, rows=rows, **totals))
    fields.pop("o4a_pycbc_p_astro", None)
    surveyed.ingest(write_layout("both.hdf", fields, attributes), release="both")
    scored(surveyed, world_triggers("O4a", 2), "autumn", on="both")
    result = surveyed.sensitivity(["winter", "autumn"], on="both", p_astro=0.5)
    assert volume(result, "pycbc").is_lower_bound and not volume(result, "gstlal").is_lower_bound

    fields = {name: values for name, values in fields.items() if not name.endswith("p_astro")}
    surveyed.ingest(write_layout("bare.hdf", fields, attributes), release="bare")
    assert surveyed.sensitivity("winter", on="bare", p_astro=0.5, out="out").function.selections[-1] == "combined"
    assert Path("out/sensitivity.png").exists()


@on_sqlite
def test_beyond_a_releases_cut_the_union_at_equal_noise_is_the_whole_union(surveyed):
    scored(
        surveyed, world_triggers("O4a").query(f"far_hz < {100 / SECONDS_PER_YEAR}"), "cut", on="O4", far_cut="100/yr"
    )
    of_union, at_equal_noise = re.findall(
        r"([\d.]+) times as many", surveyed.sensitivity("cut", on="O4", far=400).account()
    )
    assert of_union == at_equal_noise


@on_sqlite
def test_the_last_result_is_stored_in_whichever_order_the_releases_are_named(surveyed):
    for releases, far in ((["spring", "winter"], 1), (["winter", "spring"], 2), (["spring", "winter"], 1)):
        surveyed.sensitivity(releases, on="O3", far=far)
    assert column(surveyed, "select threshold from sensitivities order by id") == [1, 2, 1]


@on_sqlite
def test_a_version_that_does_not_fit_is_refused_with_the_line_that_mends_it(surveyed, cli, undrawn):
    for release in ("winter", "summer"):
        surveyed.train("combined", on="simulated-sky", classifier="combined", for_release=release)
        surveyed.score(release, models="combined")
    assert volume(surveyed.sensitivity("summer", on="O4")).vt_gpc3_yr > 0
    with pytest.raises(GwcatdbError, match="O4@1 covers O4a, and winter@1 has candidates only of O3b"):
        surveyed.sensitivity("winter", on="O4")
    before = row_counts(surveyed)
    refused = cli("--db", surveyed.database, "sensitivity", "winter", "--on", "O3", "--out", "found.hdf")
    assert "reads what O3@1 lacks: the chirp mass of GstLAL, MBTA and PyCBC" in refused.err
    assert "reads cWB beyond its cut in O3@1, of 10 a year" in refused.err
    assert row_counts(surveyed) == before and not Path("found.hdf").exists()
    assert cli("--db", surveyed.database, *refused.err.splitlines()[-1].split()[1:], "--no-site").status == 0
    assert volume(surveyed.sensitivity("winter", on="O3")).vt_gpc3_yr > 0


@on_sqlite
def test_volumes_that_the_campaign_cannot_give_whole_are_lower_bounds(surveyed, o3_campaign, caplog):
    def bounded(result):
        return set(result.rows["selection"][result.rows["is_lower_bound"]])

    assert bounded(surveyed.sensitivity(on="O3")) == set()
    assert "The effective count is below 100" in caplog.text
    assert bounded(surveyed.sensitivity(on="O3", far=100)) == {"cwb", "any"}
    without_p_astro = surveyed.sensitivity("summer", on="O4", p_astro=0.5)
    assert (bounded(without_p_astro), "pycbc" in without_p_astro.function.selections) == ({"any"}, False)
    assert "times as many" not in str(without_p_astro)

    rows = o3_campaign.rows.copy()
    rows.loc[rows["mass1_source"] + rows["mass2_source"] > 70, "far_per_year_mbta"] = np.nan
    stored(surveyed, replace(o3_campaign, rows=rows), "lacking")
    result = surveyed.sensitivity("winter", on="lacking")
    assert bounded(result) == {"mbta", "any", "combined"}
    assert (volume(result).printed[0], volume(result, masses="20 + 20").is_lower_bound) == (">", False)
    assert "lower bounds, for want of injections or results: MBTA" in caplog.text

    rows = o3_campaign.rows
    paused = rows.assign(far_per_year_mbta=rows["far_per_year_mbta"].mask(rows["gps_time"].between(1.26e9, 1.263e9)))
    assert "MBTA from 2019-12-1" in str(
        surveyed.ingest(write_layout("paused", *o3_layout(with_rows(o3_campaign, paused))), release="paused")
    )
    assert bounded(surveyed.sensitivity("winter", on="paused")) == {"mbta", "any", "combined"}
    assert bounded(surveyed.sensitivity("spring", on="paused")) == set()


@on_sqlite
@pytest.mark.parametrize(
    ("query", "masses"),
    [
        ("not 2.5 < mass2_source < 10", ["10 + 10"]),
        ("spin1x**2 + spin1y**2 + spin1z**2 < 0.36 or mass1_source < 25", ["35 + 35", "35 + 20"]),
        ("redshift < 0.3", ["35 + 35", "35 + 20", "20 + 20"]),
    ],
)
def test_a_draw_that_leaves_out_a_part_of_the_population_gives_lower_bounds(catalogue, o3_campaign, query, masses):
    stored(catalogue, with_rows(o3_campaign, o3_campaign.rows.query(query)))
    result = catalogue.sensitivity(on="campaign")
    assert all(volume(result, "any", each).is_lower_bound for each in masses)
    assert not volume(result, "any", "1.5 + 1.5").is_lower_bound


@on_sqlite
def test_a_report_shows_its_own_selection_or_else_the_last_that_was_asked_for(surveyed, undrawn):
    def shown(**options):
        surveyed.report("winter", out="report", site=False, tables="sensitivity", **options)
        assert not Path("report/sensitivity-2.tex").exists()
        return Path("report/sensitivity.tex").read_text()

    for rule in ({"far": 1}, {"fdr": 0.2}, {"far": 50}, {"far": 1}):
        surveyed.sensitivity("winter", on="O3", **rule)
    assert "at a FAR below 1 a year" in shown()
    assert "at a false discovery rate of 20" in shown(fdr=0.2)
    # That of another list at the same rate would pass for its own.
    assert "at a FAR below 1 a year" in shown(fdr=0.2, livetime_days=400)
    surveyed.sensitivity("winter", on="O3", fdr=0.2)
    surveyed.report(["spring", "winter"], out="both", site=False, tables="sensitivity", fdr=0.2)
    assert "at a FAR below 1 a year" in Path("both/sensitivity.tex").read_text()


@on_sqlite
def test_a_list_of_significant_events_finds_only_what_it_could_hold(surveyed, o4_campaign):
    triggers = world_triggers("O4a")
    best_per_year = (
        triggers.groupby(triggers["gps_time"].diff().gt(1).cumsum())["far_hz"].transform("min") * SECONDS_PER_YEAR
    )
    scored(surveyed, triggers[best_per_year < 1], "confident", on="O4", far_cut="1/day")
    result = surveyed.sensitivity("confident", on="O4", far=10, out="found.hdf")
    assert "holds significant events only" in str(result) and "times as many" not in result.account()
    lines = str(result).splitlines()
    assert len(lines) <= 20 and max(map(len, lines)) <= 100 and "more pairs of masses" in str(result)
    [heaviest] = (line for line in lines if line.startswith("35 + 35"))
    assert heaviest.split()[-1].rstrip("*") == result.function.by_masses["35 + 35"]["combined"].printed
    assert result.function.false_alarms_per_year["combined"] == 4
    is_found = o4_campaign.rows["redshift"].isin(as_gwpopulation_reads("found.hdf").redshift)
    assert 0.9 < o4_campaign.rows.filter(like="far_per_year").min(axis=1)[is_found].max() <= 1


def test_it_is_stored_once_shown_in_reports_and_pinned_in_a_freeze(surveyed, undrawn):
    first = surveyed.sensitivity("winter", on="O3")
    change = int(surveyed.log()["change"].max())
    assert surveyed.log()["summary"].iloc[-1] == first.function.title
    before = row_counts(surveyed)
    surveyed.sensitivity("winter", on="O3", far=1)
    assert row_counts(surveyed) == before
    surveyed.sensitivity(["spring", "winter"], on="O3")

    rejected = first.events.sort_values("combined_p_astro")["event"].iloc[0]
    accepted = column(surveyed, "select event from catalogue where release = 'winter' and combined_far_per_year > 50")[
        0
    ]
    surveyed.review(rejected, status="rejected", note="a private doubt")
    surveyed.review(accepted, status="accepted")
    departures = f"{rejected}: rejected, and left out. {accepted}: accepted, and not in the list."
    decided = surveyed.sensitivity("winter", on="O3")
    assert departures in decided.account()
    assert decided.function.expected_noise == pytest.approx((1 - decided.events["combined_p_astro"]).sum())
    assert column(surveyed, "select count(*) from sensitivities") == [2]
    surveyed.report("winter", out="report")
    page = Path("report/index.html").read_text()
    assert departures in page and volume(first).printed in page and "spring" not in page
    assert decided.function.list_sentence(len(first.events) - 1) in page
    assert pd.read_csv("report/sensitivity.csv")["vt_gpc3_yr"].tolist() == pytest.approx(first.rows["vt_gpc3_yr"])
    assert not Path("report/sensitivity-2.csv").exists()
    [model_page] = Path("report/models").glob("combined-*.html")
    steps = training_steps(model_page)
    assert steps["Available"][1] == first.function.campaign.n_injections > steps["Trained on"][1] > 0
    assert "preset sky, seed 0" in model_page.read_text()
    surveyed.report("winter", out="earlier", as_of=change - 1, site=False)
    assert not Path("earlier/sensitivity.csv").exists()

    assert "Campaigns, by name and checksum: O3@1" in str(surveyed.freeze("paper", "winter", out="paper.zip"))
    gwcatdb.verify("paper.zip")
    members = members_of("paper.zip")
    [pinned] = json.loads(members["manifest.json"])["campaigns"]
    assert (pinned["name"], pinned["content_sha256"]) == ("O3@1", first.function.campaign.content_sha256)
    assert not any(b"a private doubt" in content for content in members.values())
    surveyed.check(sample=10)


@on_sqlite
def test_a_folder_gets_the_events_a_page_a_plot_and_a_table_that_compiles(surveyed):
    result = surveyed.sensitivity("summer", on="O4", fdr=0.1, out="out")
    assert set(pd.read_csv("out/events.csv")["event"]) == set(surveyed.select("summer").rows["event"])
    assert volume_by_gwpopulation(as_gwpopulation_reads("out/campaign.hdf"), 35, 35) == pytest.approx(
        volume(result).vt_gpc3_yr, rel=1e-5
    )
    assert "expected noise" in Path("out/index.html").read_text()
    assert Path("out/sensitivity.png").read_bytes().startswith(b"\x89PNG")
    inputs = r"\input{sensitivity}\input{events}"
    Path("out/paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{longtable}}\begin{{document}}{inputs}\end{{document}}"
    )
    assert pdflatex("out", "paper").returncode == 0


@on_sqlite
def test_bad_requests_change_nothing(surveyed, o4_campaign):
    stored(surveyed, o4_campaign, "download", o4_layout)
    before, original = row_counts(surveyed), Path("download.hdf").read_bytes()
    for releases, options, message in (
        ("summer", {"out": "download.hdf"}, "did not write it"),
        ("summer", {"out": "volumes.csv"}, "Give a folder, or a file that ends in .hdf"),
        ("summer", {"far": 1, "fdr": 0.1}, "only one of"),
        ("summer", {"far": float("nan")}, "finite rate"),
        ("summer", {"p_astro": 50}, "between 0 and 1"),
        ("summer", {"far": 1e-250}, "No injection"),
        ((), {"fdr": 0.1}, "Name the release"),
    ):
        with pytest.raises(GwcatdbError, match=message):
            surveyed.sensitivity(releases, on="O4", **options)
    assert (row_counts(surveyed), Path("download.hdf").read_bytes()) == (before, original)
