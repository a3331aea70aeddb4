"""Make the folder `189b010`, with the code of gwcatdb 0.2.0. `making.py` says how.

The answers are stored facts and scores that are computed again. How commands and reports show them is free to change.
"""

import dataclasses
import io
from pathlib import Path

import numpy as np
import pandas as pd
from making import DOWN, LOWER_BOUNDS, T0, TIE, UP, UPPER_BOUNDS, make, run, sky, write_followup_inputs

from gwcatdb.ingest.mocks.simulated import write_simulation
from gwcatdb.models.classifiers.mlp import Perceptron
from gwcatdb.models.classifiers.xgboost import Trees
from gwcatdb.simulation import PRESETS, simulate

MODELS = [name + suffix for name in ("lr", "mlp", "xgboost", "knn") for suffix in ("", "-paper")] + ["combined"]
RENAMED = "GW200101_100000"

STEPS = [
    "ingest simulated-0.csv --release early",
    "ingest simulated-1.csv --release sky --far-cut 2/day --supersedes early",
    "ingest other.csv --release other --pipeline ogc --supersedes early",
    "retract other --supersedes early --reason 'The wrong release'",
    "segments H1.txt L1.txt V1.txt",
    "curate --release sky --on mock --out report --no-site",
    "curate --release sky --recipe paper --out report --no-site",
    "train knn --on mock --for sky --classifier knn",
    "train knn-paper --on mock --for sky --classifier knn --recipe paper",
    "score sky",
    f"review {UP} --status follow-up --note 'Ask for a spectrogram'",
    "ingest simulated-2.csv --release sky",
    "score sky",
    "retract sky@2 --reason 'The SNRs were in error'",
    "ingest simulated-3.csv --release sky",
    "score sky",
    "train xgboost --on mock --for sky --classifier xgboost --seed 4",
    "score sky",
    "retract xgboost@2 --reason 'The wrong seed'",
    "ingest list.csv --release names",
    "ingest draft.csv --release draft",
    f"rename {RENAMED} 'Ten o clock'",
    f"""review {UP} --status accepted --note '=1+1, "quoted", 50% ünïcode' --public --by 'Catalogue board'""",
    f"review {DOWN} --status rejected --note 'A private doubt'",
    "evaluate mock --recipe paper --splits 1 --workers 1 --out study",
    f"followup add {UP} result.json",
    f"followup spectrogram {UP} --strain strain.hdf5",
]
FREEZES = [
    "freeze submitted sky --recipe paper --style revtex --out submitted.zip",
    "freeze published sky --fdr 0.1 --beside other --out published.zip",
    "freeze supplied sky --model mine --out supplied.zip",
]
#: The columns that are recorded of each view. Its rows are in the order of the first three.
VIEWS = {
    "score_history": "score_run_id, candidate_id, event, release, revision, model, version, classifier, recipe, "
    "log_odds, probability, confidence, confidence_low, confidence_high, noise_p_value, outlier_reason, verdict, "
    "max_p_astro, max_p_astro_bound, min_far_per_year, combined_far_per_year, combined_p_astro, combined_far_bound, "
    "combined_p_astro_bound, signal_rate_per_year, is_retracted",
    "current_scores": "score_run_id, candidate_id, event, release, revision, model, version",
    "event_triggers": "candidate_id, pipeline, snr, event, release, revision, gps_time, far_per_year, far_bound, "
    "p_astro, p_astro_bound, chirp_mass, triggered, p_bbh, is_loudest, is_retracted",
    "catalogue": "candidate_id, event, release, revision, observing, pipelines, best_far_per_year, best_p_astro, "
    "combined_far_per_year, combined_p_astro, review",
    "event_listings": "event_id, catalogue_version, catalogue, event, listed_name, far_per_year, p_astro, snr",
}
SCORES = ["model", "version", "probability", "confidence", "combined_far_per_year", "combined_p_astro"]


def write_inputs():
    write_simulation(simulate(dataclasses.replace(PRESETS["mdc"], days=1.5, noise_scale=4), 11), Path("mock"))
    sky(0).head(8).to_csv("simulated-0.csv", index=False)
    for revision in (1, 2, 3):
        triggers = sky(revision).assign(triggered="H1L1", p_bbh=0.01)
        triggers.to_csv(f"simulated-{revision}.csv", index=False)
    other = {"gps_time": [T0 + 0.51, T0 + 3600.49, T0 + 60_000], "ifar_years": [100, 0.1, 2], "p_astro": [1, 0.2, 0.6]}
    pd.DataFrame(other).to_csv("other.csv", index=False)
    for file, catalogue, version in (("list.csv", "simulated", 2), ("draft.csv", "simulated-draft", 3)):
        names = {"name": UP, "shortName": f"{UP}-v{version}", "gps": T0 + 0.5, "version": version, "catalog": catalogue}
        figures = {"far": 0.001 / version, "p_astro": 0.9, "network_matched_filter_snr": 14.5}
        pd.DataFrame([names | figures]).to_csv(file, index=False)
    for detector, hours in (("H1", [(-2, 20)]), ("L1", [(-2, 4.5), (5.5, 20)]), ("V1", [(-2, 2.5), (9.5, 20)])):
        lines = (f"{T0 + 3600 * start:.0f} {T0 + 3600 * end:.0f}\n" for start, end in hours)
        Path(f"{detector}.txt").write_text("".join(lines))
    write_followup_inputs()


def supply_scores():
    """A classifier of the user's own, whose log-odds follow the lowest FAR within the cut."""
    for release in ("mock", "sky"):
        run(f"export {release} --out {release}.csv")
        rows = pd.read_csv(f"{release}.csv").copy()
        searches = ("gstlal", "mbta", "pycbc")
        fars = [rows[f"far_per_year_{each}"].where(rows[f"far_bound_{each}"] != ">") for each in searches]
        lowest = pd.concat(fars, axis=1).min(axis=1)
        rows["log_odds"] = (2 - np.log10(lowest)).where(lowest <= 730.5, -5.0)
        rows = rows.sample(frac=0.5, random_state=0) if release == "mock" else rows
        rows[["event", "log_odds"]].to_csv(f"{release}-log-odds.csv", index=False)
    run("train mine --on mock --for sky --scores mock-log-odds.csv")
    run("score sky --model mine --scores sky-log-odds.csv")


def answers():
    for view, columns in VIEWS.items():
        where = "" if view == "event_listings" else " where not is_mock"
        line = f"sql 'select {columns} from {view}{where} order by 1, 2, 3' --format csv"
        yield line, run(line)
    versions = " ".join(f"--model {name}@1" for name in MODELS)
    for event in (LOWER_BOUNDS, TIE, UPPER_BOUNDS):
        line = f"what-if {event} --release sky@3 {versions} --set gstlal.snr=9.6 --format csv"
        printed = pd.read_csv(io.StringIO(run(line)), dtype=str, keep_default_na=False)
        yield line, printed[SCORES].to_csv(index=False)


def build():
    # Small members keep the files small. Each version stores its own settings.
    Perceptron.HYPERPARAMETERS |= {"hidden_units": 6, "steps": 200, "batch": 64, "learning_rate": 0.02}
    Trees.HYPERPARAMETERS |= {"trees": 8, "depth": 3, "learning_rate": 0.4}
    write_inputs()
    run("ingest mock/triggers.csv --injections mock/injections.csv --release mock")
    for line in STEPS:
        run(line)
    supply_scores()
    for line in FREEZES:
        run(line)
    return dict(answers())


if __name__ == "__main__":
    make("189b010", build, FREEZES)
