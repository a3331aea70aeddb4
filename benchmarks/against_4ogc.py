"""How well each ranking of the real O3 candidates finds the events that 4-OGC lists.

python benchmarks/against_4ogc.py [--data FOLDER] [--db FILE]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from mock_arrays import O3_FOLDER, print_table
from sklearn.metrics import average_precision_score

from gwcatdb import Catalogue
from gwcatdb.ingest.clustering import WINDOW_S, nearest

RELEASES = {"GWTC-2.1": "gwtc-2.1-triggers.csv", "GWTC-3.0": "gwtc-3-triggers.csv"}
RESAMPLES = 2000
REFERENCE = "Best p_astro"


def rankings(catalogue: Catalogue) -> pd.DataFrame:
    """By GPS time. A higher figure is more like a signal."""
    rows = catalogue.sql("SELECT * FROM catalogue WHERE NOT is_mock ORDER BY gps_time").set_index("candidate_id")
    scores = catalogue.sql("SELECT * FROM current_scores WHERE NOT is_mock").set_index(["model", "candidate_id"])
    columns = {
        "Combined p_astro": scores["log_odds"]["combined"],
        "Combined FAR": -rows["combined_far_per_year"],
        REFERENCE: rows["best_p_astro"],
        "Best FAR": -rows["best_far_per_year"],
        **{f"Confidence of {model}": scores["confidence"][model] for model in ("lr", "xgboost", "mlp")},
    }
    return pd.DataFrame(columns).reindex(rows.index).set_axis(rows["gps_time"])


def precisions(ranked: pd.DataFrame, is_listed: np.ndarray) -> Iterator[dict[str, object]]:
    """A candidate with no confidence ranks last. The intervals hold 90% of resamples of the candidates."""
    ranks, rng = ranked.rank().fillna(0), np.random.default_rng(0)

    def measure(rows: np.ndarray) -> pd.Series:
        return ranks.iloc[rows].apply(lambda column: average_precision_score(is_listed[rows], column))

    found = measure(np.arange(len(ranks)))
    resampled = pd.DataFrame([measure(rng.integers(len(ranks), size=len(ranks))) for _ in range(RESAMPLES)])
    for name in ranked:
        low, high = resampled[name].quantile([0.05, 0.95])
        least, most = (resampled[name] - resampled[REFERENCE]).quantile([0.05, 0.95])
        gain = f"{found[name] - found[REFERENCE]:+.3f} ({least:+.3f} to {most:+.3f})" * (name != REFERENCE)
        yield {
            "Ranking": name,
            "Average precision": f"{found[name]:.3f} ({low:.3f} to {high:.3f})",
            "Less the best p_astro's": gain,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=O3_FOLDER.parent, help="the folder that holds o3 and catalogues")
    parser.add_argument("--db", type=Path, help="a database to keep the scores in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        catalogue = Catalogue(arguments.db or Path(scratch, "o3.sqlite"))
        for release, file in RELEASES.items():
            catalogue.ingest(arguments.data / "o3" / file, release=release)
        catalogue.refresh()
        ranked = rankings(catalogue)
    listed_times = np.sort(np.loadtxt(arguments.data / "catalogues" / "4OGC_top.txt", usecols=2))
    is_listed = nearest(ranked.index.to_numpy(), listed_times)[1] <= WINDOW_S
    for title, rows in (
        ("All candidates", np.ones(len(ranked), bool)),
        ("Those with a confidence", ranked.notna().all(axis=1)),
    ):
        print_table(
            f"{title}: {rows.sum():,}, of which 4-OGC lists {is_listed[rows].sum()}",
            precisions(ranked[rows], is_listed[rows]),
        )


if __name__ == "__main__":
    main()
