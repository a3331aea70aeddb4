"""Measure how much of each model's lists is noise, and how much its caption expects, on simulated catalogues.

python benchmarks/lists.py [--catalogues N] [--first-seed N]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace

import mock_arrays
import numpy as np
import pandas as pd
from combined import COVERAGES
from combined_arrays import O3_SIZED, ONE_A_DAY_HZ, Frames, trained
from mock_arrays import default_model, print_table

from gwcatdb.candidates.judging import combined_lists, judged
from gwcatdb.domain.coverage import pipelines_of
from gwcatdb.domain.methods import DEFAULT_CLASSIFIERS
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS
from gwcatdb.domain.verdicts import expected_noise, lists_of
from gwcatdb.models.scoring import best_figures, giving_p_astro
from gwcatdb.simulation import simulate

#: No model or rule was designed on these.
FIRST_SEED = 60_000
#: What the classifiers read under each coverage.
SETTINGS = {
    "O3b": mock_arrays.O3B,
    "O3a": mock_arrays.O3A,
    "O4": replace(mock_arrays.BASIC, far_cut_hz=ONE_A_DAY_HZ),
}
REPORT = "All four, as a report lists them"


def catalogue(seed: int) -> Frames:
    simulation = simulate(O3_SIZED, seed)
    frames = Frames.of(simulation.triggers, simulation.injections)
    return replace(frames, loudest=frames.loudest.assign(p_astro=simulation.triggers["p_astro"], p_astro_bound=None))


def listed(frames: Frames, coverage: str) -> dict[tuple[str, str], pd.DataFrame]:
    """By list and model, the listed candidates with their combined figures and the truth."""
    searches = pipelines_of(COVERAGES[coverage])
    frames = frames.where(frames.loudest["pipeline"].isin(searches))
    loudest, giving = frames.loudest, giving_p_astro(frames.loudest)
    combined = frames.scored(trained(COVERAGES[coverage]).model).assign(superevent_status=None)
    votes, is_flagged = pd.DataFrame(index=combined.index), pd.Series(False, combined.index)
    for name in DEFAULT_CLASSIFIERS:
        predictor = default_model(name, SETTINGS[coverage])
        features = predictor.features(loudest)
        version = SimpleNamespace(settings=predictor.settings, pipelines=pipelines_of(predictor.inputs))
        scores = predictor.scores(features.matrix).set_axis(features.candidate_ids)
        votes[name] = judged(scores, version, loudest, giving, combined=combined)["list"]
        is_flagged[scores.index[scores["outlier_reason"].notna()]] = True
    best = best_figures(loudest, searches, giving)["max_p_astro"]
    votes["combined"] = combined_lists(combined.assign(max_p_astro=best), loudest, USUAL_THRESHOLDS)
    in_report = {
        key: lists_of(own, [by_combined], is_flagged[key], unanimous=False)
        for key, *own, by_combined in votes.dropna(how="all").fillna("").itertuples()
    }
    found = {("up-ranked", model): combined[votes[model] == "up-ranked"] for model in votes}
    for name in ("up-ranked", "down-ranked", "secure"):
        found[name, REPORT] = combined.loc[[key for key, names in in_report.items() if name in names]]
    return found


def shares(catalogues: list[Frames], coverage: str) -> Iterator[dict[str, object]]:
    """The shares are of all the catalogues' lists together, since one list holds only a few candidates."""
    lists = defaultdict(list)
    for frames in catalogues:
        for name, rows in listed(frames, coverage).items():
            lists[name].append(rows)
    for (name, model), parts in lists.items():
        rows = pd.concat(parts)
        share, expected = 1 - rows["is_signal"].mean(), np.mean(expected_noise(Rows.from_frame(rows).records()))
        yield {
            "Coverage": coverage,
            "List": name,
            "Model": model,
            "Candidates in a catalogue": f"{len(rows) / len(catalogues):.1f}",
            "Noise": f"{share:.2f} ± {np.sqrt(share * (1 - share) / len(rows)):.2f}" if len(rows) else "none",
            "Expected": f"{expected / len(rows):.2f}" if len(rows) else "none",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalogues", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    catalogues = [catalogue(arguments.first_seed + number) for number in range(arguments.catalogues)]
    print_table(
        f"The lists of {len(catalogues)} simulated catalogues",
        (row for coverage in COVERAGES for row in shares(catalogues, coverage)),
    )


if __name__ == "__main__":
    main()
