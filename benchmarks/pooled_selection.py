"""The false share of one `select` over several simulated releases, whose labels say what is noise.

python -m benchmarks.pooled_selection [--catalogues N] [--first-seed N]
"""

import argparse
import logging
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from gwcatdb import Catalogue
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.simulation import PRESETS, simulate

FDR = 0.1
LISTS = (("spring", "winter"), ("partial", "spring", "winter"))


def ingest_releases(catalogue, seed):
    """`winter` has three times the signals of `spring`. `partial` is two of its searches, in 60% of its time."""
    preset = PRESETS["catalogue"]
    later = replace(
        preset, gps_start=OBSERVING_RUNS["O3b"][0], days=140, injections_per_day=3 * preset.injections_per_day
    )
    spring, winter = simulate(preset, 2 * seed), simulate(later, 2 * seed + 1)
    end = preset.gps_start + 0.6 * preset.seconds
    partial = spring.triggers[
        spring.triggers["pipeline"].isin(["gstlal", "mbta"]) & (spring.triggers["gps_time"] < end)
    ]
    catalogue.ingest(spring.triggers, injections=spring.injections, release="spring")
    catalogue.ingest(winter.triggers, injections=winter.injections, release="winter")
    catalogue.ingest(partial, injections=spring.injections[spring.injections["gps_time"] < end], release="partial")


def trained(file):
    """A database with the models that fit such releases."""
    catalogue = Catalogue(file)
    ingest_releases(catalogue, 0)
    for release in ("partial", "spring"):
        catalogue.train("combined", on="simulated-sky", classifier="combined", for_release=release)
        catalogue.train("lr", on="simulated-mdc", classifier="lr", for_release=release)
    return file


def counts(catalogue, seed):
    for release in LISTS[-1]:
        catalogue.retract(f"{release}@1", reason="It only showed what the models must fit")
    ingest_releases(catalogue, seed)
    catalogue.score(LISTS[-1])
    labels = catalogue.sql("select id, label from candidates").set_index("id")["label"]
    for releases in LISTS:
        for method, model in (("combined", None), ("FAR alone", "lr")):
            selection = catalogue.select(releases, fdr=FDR, model=model)
            yield {
                "releases": " ".join(releases),
                "method": method,
                "selected": len(selection.rows),
                "noise": (labels[selection.rows["candidate_id"]] == 0).sum(),
                "expected": selection.expected_noise,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalogues", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=7000)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    rows = []
    with TemporaryDirectory() as folder:
        template = trained(Path(folder) / "trained.sqlite")
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.catalogues):
            rows += counts(Catalogue(shutil.copy(template, Path(folder) / f"{seed}.sqlite")), seed)
    groups = pd.DataFrame(rows).eval("share = noise / selected").groupby(["releases", "method"])
    print(groups.mean().assign(error=groups["share"].sem()).round(3).to_string())


if __name__ == "__main__":
    main()
