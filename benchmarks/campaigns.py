"""Models that learnt from a campaign, beside the default ones, in a simulated world with unlike searches.

python -m benchmarks.campaigns [--catalogues N] [--first-seed N]
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.campaign_files import o3_layout, o4_layout, write_layout
from benchmarks.campaign_world import reference_sky, world
from benchmarks.combined_arrays import Frames
from gwcatdb import Catalogue
from gwcatdb.analysis.selection.q_values import baseline_noise, noise_by_odds, q_values
from gwcatdb.db.registry import snapshot
from gwcatdb.models.features import Triggers
from gwcatdb.models.interface import RunState
from gwcatdb.models.loading import load_model, stored_log_odds
from gwcatdb.models.scoring import Scorer
from gwcatdb.models.stated_rate import counts_by_far, failing
from gwcatdb.simulation import simulate
from gwcatdb.simulation.campaign import simulate_campaign

FDR, N_GENERATED = 0.1, 4_000_000
BINS = np.linspace(0, 1, 6)
#: Sources round 35 + 35 solar masses at this rate give a catalogue about 40 events.
RATE_PER_GPC3_YR = 12.0
#: The campaign's runs and layout, the release's run, and the cut that the campaign has for cWB, per year.
CASES = {"O3": (("O3a", "O3b"), o3_layout, "O3b", 10), "O4": (("O4a",), o4_layout, "O4a", np.inf)}


def scored(model, frames):
    triggers, candidates = Triggers(frames.loudest), frames.truth.assign(event_id=-1, superevent_status=None)
    scorer = Scorer(model, RunState()).prepared(frames.loudest, candidates, None)
    return scorer.scores(triggers, candidates).join(frames.truth)


def confidence_figures(version, model, catalogues):
    scores = pd.concat(scored(model, frames) for frames in catalogues)
    confidence = scores["confidence"][scores["is_signal"] & scores["log_odds"].notna()]
    # A confidence counts the lost signals too, and no catalogue has those.
    promised = {level: (1 - level) / (1 - version.lowest_confidence) for level in (0.5, 0.8)}
    return ", ".join(f"above {level}: {(confidence >= level).mean() - share:+.3f}" for level, share in promised.items())


def combined_figures(model, catalogues, preset):
    rows, n_alarms = [], 0
    for frames in catalogues:
        scores = scored(model, frames)
        scores["min_far_hz"] = frames.loudest.groupby("candidate_id")["far_hz"].min()
        by_far = baseline_noise(scores["min_far_hz"].to_numpy(), len(preset.searches), preset.seconds)
        chosen = q_values(noise_by_odds(stored_log_odds(scores))) <= FDR
        rows.append(scores.assign(chosen=chosen, by_far=q_values(by_far) <= FDR))
        n_alarms += bool(failing(counts_by_far(scores, preset.far_cut_hz, (preset.seconds / 2, preset.seconds))))
    rows = pd.concat(rows)
    known = rows[rows["combined_p_astro_bound"].isna()]
    errors = (known["combined_p_astro"] - known["is_signal"]).groupby(
        np.digitize(known["combined_p_astro"], BINS[1:-1])
    )
    n_signals = {name: (rows[name] & rows["is_signal"]).sum() for name in ("chosen", "by_far")}
    return (
        f"p_astro less the share of signals, by bin: {' '.join(f'{error:+.3f}' for error in errors.mean())} "
        f"(errors up to {errors.sem().max():.3f}); false share {1 - n_signals['chosen'] / rows['chosen'].sum():.3f}; "
        f"signals over FAR alone {n_signals['chosen'] / n_signals['by_far'] - 1:+.1%}; {n_alarms} fail drift's test"
    )


def recovered_rates(catalogue, preset, seeds):
    """Each list's count less its expected noise, over its volume, through the commands themselves."""
    rules = {"--far 1": {}, "--p-astro 0.5": {"p_astro": 0.5}, "--fdr 0.1": {"fdr": FDR}}
    counts, volumes = dict.fromkeys(rules, 0.0), dict.fromkeys(rules, 0.0)
    for seed in seeds:
        name = f"sky-{seed}"
        catalogue.ingest(reference_sky(preset, 35, RATE_PER_GPC3_YR, seed).triggers.assign(simulated=1), release=name)
        catalogue.train("combined", on="campaign", classifier="combined", for_release=name)
        catalogue.score(name, models="combined")
        for option, rule in rules.items():
            found = catalogue.sensitivity(name, on="campaign", **rule)
            counts[option] += len(found.events) - found.function.expected_noise
            volumes[option] += (volume := found.function.by_masses["35 + 35"]["combined"]).vt_gpc3_yr
    errors = {option: np.hypot(count**-0.5, volume.n_effective**-0.5) for option, count in counts.items()}
    return ", ".join(
        f"{option}: {counts[option] / volumes[option] / RATE_PER_GPC3_YR:.3f} +- {errors[option]:.3f}"
        for option in rules
    )


def run_case(folder, name, seeds, n_rate_catalogues):
    runs, layout, run, cwb_cut = CASES[name]
    preset, content = world(run), simulate_campaign(world(*runs), seeds[0] - 1, N_GENERATED)
    rows = content.rows.assign(far_per_year_cwb=lambda rows: rows["far_per_year_cwb"].where(lambda far: far < cwb_cut))
    catalogue = Catalogue(folder / f"{name}.sqlite")
    print(catalogue.ingest(write_layout(folder / name, *layout(replace(content, rows=rows))), release="campaign"))
    first = simulate(preset, seeds[0] - 2).triggers.assign(simulated=1)
    catalogues = [Frames.simulated(preset, seed) for seed in seeds]
    for on in (None, "campaign"):
        trained = catalogue.curate(first, release="first", on=on, out=folder / "report", site=False).trained
        for version in (each.version for each in trained):
            with snapshot(catalogue.database) as (connection, _):
                model = load_model(connection, version)
            if version.gives("confidence"):
                figures = (
                    f"{confidence_figures(version, model, catalogues)} ({version.n_calibration_signals:,} signals)"
                )
            else:
                figures = combined_figures(model, catalogues, preset)
            print(f"{name}, {version.name} on {on or 'the default mock'}: {figures}")
    if n_rate_catalogues:
        print(f"{name}, the rate over the true one: {recovered_rates(catalogue, preset, seeds[:n_rate_catalogues])}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalogues", type=int, default=200)
    parser.add_argument("--rate-catalogues", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=260_000)
    options = parser.parse_args()
    logging.getLogger("gwcatdb").setLevel(logging.ERROR)
    seeds = range(options.first_seed, options.first_seed + options.catalogues)
    with TemporaryDirectory() as folder:
        for name in CASES:
            run_case(Path(folder), name, seeds, options.rate_catalogues)


if __name__ == "__main__":
    main()
