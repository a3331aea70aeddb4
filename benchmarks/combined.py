"""Measure `combined` and `select` on simulated catalogues, and `combined` on real candidates of O3 and O4.

python benchmarks/combined.py [--catalogues N] [--data FOLDER]
"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from combined_arrays import (
    NEUTRON_STAR_MOCK,
    O3_SIZED,
    O3A,
    O3B,
    O4,
    ONE_A_DAY_HZ,
    Frames,
    inputs_of,
    trained,
    training_frames,
)
from mock_arrays import O3_FOLDER, print_table

from gwcatdb.analysis.selection.q_values import baseline_noise, noise_by_odds, q_values
from gwcatdb.domain.pipelines import stored_pipeline
from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.domain.units import SECONDS_PER_HOUR, SECONDS_PER_YEAR
from gwcatdb.models.combined.fit import fit_combined
from gwcatdb.models.combined.model import Combiner
from gwcatdb.models.combined.sightings import Sightings
from gwcatdb.models.loading import stored_log_odds
from gwcatdb.simulation import PRESETS, Preset

FDR = 0.1
#: The design was fixed on lower seeds.
FIRST_SEED = 50_000
HOURLY_HZ = 1 / SECONDS_PER_HOUR
YEARS = O3_SIZED.seconds / SECONDS_PER_YEAR
COVERAGES = {"O3b": O3B, "O3a": O3A, "O4": O4}
CATALOGUE = PRESETS["catalogue"]
#: As in O4a.
O4_SIGNALS_PER_YEAR = 130

Row = dict[str, object]


def heavier_noise(factor: float) -> Preset:
    searches = (
        replace(each, noise_total_mass=tuple((share, factor * mass) for share, mass in each.noise_total_mass))
        for each in O3_SIZED.searches
    )
    return replace(O3_SIZED, searches=tuple(searches))


#: FARs stay honest in all but the last.
OTHER_SKIES = {
    "2.5 times the shared noise": replace(O3_SIZED, shared_noise_scale=2.5),
    "Noise templates 2.5 times as heavy": heavier_noise(2.5),
    "41% of sources neutron stars": replace(O3_SIZED, source_mix=PRESETS["mdc"].source_mix),
    "Optimistic FARs": replace(O3_SIZED, overrated_noise_per_day=0.1),
}


def other_models() -> dict[str, Combiner]:
    """For O3b's coverage, from mocks that a user might have."""
    sky, own = training_frames(), training_frames(NEUTRON_STAR_MOCK)
    without = sky.loudest[sky.loudest["pipeline"] != "pycbc_bbh"]
    fits = {
        "PyCBC-BBH outside the mock": fit_combined(without, sky.truth, O3B, ONE_A_DAY_HZ),
        "Trained on 41% neutron stars": trained(O3B, preset=NEUTRON_STAR_MOCK),
        "The same, with no masses": fit_combined(own.loudest, own.truth.assign(chirp_mass=np.nan), O3B, ONE_A_DAY_HZ),
        "Trained on `mdc-long`": trained(O3B, preset=PRESETS["mdc-long"]),
        "Trained on `mdc`: FARs alone": trained(O3B, preset=PRESETS["mdc"]),
    }
    return {name: fit.model for name, fit in fits.items()}


def significant_events(frames: Frames, model: Combiner) -> Frames:
    """Those below 2 a year, with all of their triggers."""
    best = frames.scored(model)["best_far_per_year"]
    return frames.where(frames.loudest["candidate_id"].isin(best.index[best < 2]))


def calibration(case: str, catalogues: list[pd.DataFrame]) -> Row:
    scores = pd.concat(catalogues)
    p_astro, is_signal = scores["combined_p_astro"], scores["is_signal"]
    gaps = (is_signal - p_astro).groupby(np.minimum(p_astro * 5 // 1, 4))
    row: Row = {"Case": case} | {f"{step / 5:g} to {(step + 1) / 5:g}": "none" for step in range(5)}
    for step, gap in gaps:
        row[f"{step / 5:g} to {(step + 1) / 5:g}"] = f"{gap.mean():+.3f} ± {gap.sem():.3f}"
    doubtful = (is_signal - p_astro)[p_astro.between(0.2, 0.9)]
    row["0.2 to 0.9"] = f"{doubtful.mean():+.3f} ± {doubtful.sem():.3f}"
    return row | {"Sum over signals": f"{p_astro.sum() / is_signal.sum():.3f}"}


def by_number_of_searches(case: str, catalogues: list[pd.DataFrame]) -> Row:
    scores = pd.concat(catalogues).query("0.2 <= combined_p_astro <= 0.9")
    gaps = (scores["is_signal"] - scores["combined_p_astro"]).groupby(scores["n_searches"].to_numpy())
    cells = {str(count): f"{gap.mean():+.3f} ± {gap.sem():.3f}" for count, gap in gaps}
    return {"Case": case} | dict.fromkeys("1234", "none") | cells


def lifted(catalogues: list[pd.DataFrame]) -> str:
    """The calibration of the few candidates that owe a place in the catalogue to agreement alone."""
    scores = pd.concat(catalogues).query("best_far_per_year > 30 and combined_p_astro >= 0.5")
    return (
        f"In `catalogue`, {len(scores)} candidates above 30 a year reach 0.5. Their mean p_astro is "
        f"{scores['combined_p_astro'].mean():.2f}, and {scores['is_signal'].mean():.0%} are signals."
    )


def false_alarms(case: str, catalogues: list[pd.DataFrame]) -> Row:
    scores = pd.concat(catalogues)
    row: Row = {"Case": case}
    for far in (1, 10, 100):
        count, expected = (
            (scores["combined_far_per_year"][~scores["is_signal"]] < far).sum(),
            far * YEARS * len(catalogues),
        )
        row[f"{far} a year"] = f"{count / expected:.2f} ± {np.sqrt(count) / expected:.2f}"
    loud = scores["combined_p_astro"][scores["best_far_per_year"] < 0.01]
    return row | {"Below 0.01 a year, at 0.9 or more": f"{(loud >= 0.9).mean():.2%} of {len(loud):,}"}


def selection(case: str, catalogues: list[pd.DataFrame], model: Combiner) -> Row:
    counts = []
    for scores in catalogues:
        by_far = baseline_noise(scores["best_far_per_year"].to_numpy(), len(model.is_modelled), YEARS)
        chosen = (
            scores["is_signal"][q_values(each) <= FDR] for each in (noise_by_odds(stored_log_odds(scores)), by_far)
        )
        counts.append([(each.sum(), 1 - each.mean() if len(each) else 0) for each in chosen])
    (signals, false_share), (baseline, baseline_share) = np.transpose(counts, (1, 2, 0))
    gains, root = (signals - baseline) / baseline.mean(), np.sqrt(len(catalogues))
    return {
        "Case": case,
        "Signals by FAR alone": f"{baseline.mean():.1f}",
        "Its false share": f"{baseline_share.mean():.3f}",
        "Gain": f"{gains.mean():+.1%} ± {gains.std() / root:.1%}",
        "False share": f"{false_share.mean():.3f} ± {false_share.std() / root:.3f}",
    }


def on_simulations(count: int) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    hourly = [Frames.simulated(replace(O3_SIZED, far_cut_hz=HOURLY_HZ), seed) for seed in seeds]
    daily = [each.where(each.loudest["far_hz"] <= ONE_A_DAY_HZ) for each in hourly]
    models = {name: trained(inputs).model for name, inputs in COVERAGES.items()}
    models |= {f"{name}, without the cap": replace(model, caps_gain=False) for name, model in models.items()}
    models |= other_models()
    scored = {name: [each.scored(model) for each in daily] for name, model in models.items()}
    by_hour = trained(O3B, HOURLY_HZ).model
    models["O3b, cut at one an hour"], scored["O3b, cut at one an hour"] = (
        by_hour,
        [each.scored(by_hour) for each in hourly],
    )
    models["`catalogue`"] = trained(O4, CATALOGUE.far_cut_hz).model
    scored["`catalogue`"] = [Frames.simulated(CATALOGUE, seed).scored(models["`catalogue`"]) for seed in seeds]
    reduced = [significant_events(each, models["O3b"]).scored(models["O3b"]) for each in daily]

    cases = scored | {"O3b, events below 2 a year": reduced}
    print_table("Share of signals less the mean p_astro", (calibration(*each) for each in cases.items()))
    moves = pd.concat(
        short["combined_p_astro"] - whole["combined_p_astro"]
        for short, whole in zip(reduced, scored["O3b"], strict=True)
    )
    print(f"\nReduced to its events below 2 a year, a list's p_astro move by {np.sqrt((moves**2).mean()):.4f} rms.")
    print(f"\n{lifted(scored['`catalogue`'])}")
    print_table(
        "Share of signals less the mean p_astro between 0.2 and 0.9, by how many searches found them",
        (by_number_of_searches(name, scored[name]) for name in COVERAGES),
    )
    print_table("Noise below a combined FAR, over FAR x time", (false_alarms(*each) for each in scored.items()))

    def selections() -> Iterator[Row]:
        yield from (selection(name, each, models[name]) for name, each in scored.items())
        for case, preset in OTHER_SKIES.items():
            catalogues = [Frames.simulated(preset, seed) for seed in seeds]
            for name in COVERAGES:
                yield selection(f"{name}: {case}", [each.scored(models[name]) for each in catalogues], models[name])

    print_table(f"Selection at a false discovery rate of {FDR}", selections())


def on_o3(folder: Path, seeds: Iterable[int] = range(FIRST_SEED, FIRST_SEED + 10)) -> Iterator[Row]:
    for name, file, inputs in (("O3a", "gwtc-2.1-triggers.csv", O3A), ("O3b", "gwtc-3-triggers.csv", O3B)):
        triggers = pd.read_csv(folder / file)
        frames = Frames.of(triggers.assign(pipeline=triggers["pipeline"].map(stored_pipeline)), pd.DataFrame())
        usual = frames.scored(trained(inputs).model)
        by_seed = pd.DataFrame(
            {seed: frames.scored(trained(inputs, seed=seed).model)["combined_p_astro"] for seed in seeds}
        )
        spread = by_seed[by_seed.mean(axis=1).between(0.1, 0.9)].std(axis=1)
        loud = usual["combined_p_astro"][usual["best_far_per_year"] < 0.01]
        yield {
            "Run": name,
            "Between 0.1 and 0.9": len(spread),
            "Their standard deviation over mocks": f"{spread.mean():.3f}",
            "Below 0.01 a year": len(loud),
            "Their lowest p_astro": f"{loud.min():.3f}",
        }


def at_the_edge() -> Iterator[Row]:
    """Four searches at 700 a year each, under a cut of two a day."""
    model = trained(O4, CATALOGUE.far_cut_hz).model
    for chirp_mass in (1.2, 10, 30, 60):
        masses = np.array([[np.nan, chirp_mass, chirp_mass, chirp_mass]])
        ranking = model.rank(Sightings(np.arange(1), np.full((1, 4), 700.0), np.zeros((1, 4), np.int64), masses))
        odds = O4_SIGNALS_PER_YEAR * np.exp(ranking.log_ratio[0])
        yield {
            "Chirp mass": chirp_mass,
            "Combined FAR": f"{ranking.far_per_year[0]:.0f}",
            "Combined p_astro": f"{odds / (1 + odds):.3f}",
        }


def on_o4(folder: Path) -> Iterator[Row]:
    """The file has no template masses. The inferred chirp mass stands in, which flatters their agreement."""
    searches = ["cwb", "gstlal", "mbta", "pycbc"]
    events = pd.read_csv(folder / "o4-confident-by-pipeline.csv")
    fars = events[[f"far_per_year_{search}" for search in searches]].fillna(np.inf).to_numpy()
    inferred = chirp_mass_of(events["pe_mass1_source"], events["pe_mass2_source"]) * (1 + events["pe_redshift"])
    stand_ins = np.where(np.isfinite(fars), np.outer(inferred, [np.nan, 1, 1, 1]), np.nan)
    for mass, masses in ((None, np.full(fars.shape, np.nan)), ("chirp_mass", stand_ins)):
        seen = Sightings(np.arange(len(fars)), fars, np.zeros(fars.shape, np.int64), masses)
        model = trained(inputs_of(searches, mass), CATALOGUE.far_cut_hz).model
        capped, free = (each.rank(seen).far_per_year for each in (model, replace(model, caps_gain=False)))
        yield {
            "Masses": "inferred" if mass else "none",
            "Largest": f"{(seen.best_far_per_year / capped).max():.1f}",
            "Without the cap": f"{(seen.best_far_per_year / free).max():.1f}",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalogues", type=int, default=400, help="how many for each case")
    parser.add_argument("--data", type=Path, default=O3_FOLDER.parent, help="the folder that holds o3 and o4")
    arguments = parser.parse_args()
    print_table("The real O3 candidates", on_o3(arguments.data / "o3"))
    print_table("Best FAR over combined FAR, of O4's confident events", on_o4(arguments.data / "o4"))
    print_table("Four searches at 700 a year each", at_the_edge())
    on_simulations(arguments.catalogues)


if __name__ == "__main__":
    main()
