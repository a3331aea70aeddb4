"""Make the folder `f14e6a5`, with the code of gwcatdb 0.1.0. `making.py` says how."""

import dataclasses
from pathlib import Path

import pandas as pd
from making import DOWN, DROPPED, LOWER_BOUNDS, T0, TIE, UP, UPPER_BOUNDS, make, run, sky, write_followup_inputs

from gwcatdb.domain.settings import HYPERPARAMETERS
from gwcatdb.ingest.mocks.simulated import write_simulation
from gwcatdb.simulation import PRESETS, simulate

CLASSIFIERS = ("lr", "mlp", "xgboost", "knn")
MODELS = [name + suffix for name in CLASSIFIERS for suffix in ("", "-paper")]

STEPS = [
    "ingest mock/triggers.csv --injections mock/injections.csv --release mock",
    "ingest simulated-0.csv --release early",
    "ingest simulated-1.csv --release sky --far-cut 2/day --supersedes early",
    "curate --release sky --on mock --out report --no-site",
    "curate --release sky --recipe paper --out report --no-site",
    "train knn --on mock --for sky --classifier knn",
    "train knn-paper --on mock --for sky --classifier knn --recipe paper",
    "score",
    f"review {UP} --status follow-up --note 'Ask for a spectrogram'",
    "ingest simulated-2.csv --release sky --far-cut 2/day",
    "score sky",
    "retract sky@2 --reason 'The SNRs were in error'",
    "ingest simulated-3.csv --release sky --far-cut 2/day",
    "score sky",
    "train lr --on mock --for sky --classifier lr --seed 4",
    "train xgboost --on mock --for sky --classifier xgboost --seed 4",
    "score sky",
    "retract xgboost@2 --reason 'The wrong seed'",
    "ingest names.csv --release names",
    f"""review {UP} --status accepted --note '=1+1, "quoted", 50% ünïcode'""",
    f"review {DOWN} --status rejected",
    "evaluate mock --recipe paper --splits 1 --workers 1 --out study",
    f"followup add {UP} result.json",
    f"followup spectrogram {UP} --strain strain.hdf5",
]
FREEZES = [
    "freeze submitted sky --recipe paper --as-of 13 --style revtex --out submitted.zip",
    "freeze published sky --fdr 0.1 --livetime-days 30 --out published.zip",
]


def write_inputs():
    write_simulation(simulate(dataclasses.replace(PRESETS["mdc"], days=1.5, noise_scale=4), 11), Path("mock"))
    sky(0).head(8).to_csv("simulated-0.csv", index=False)
    for revision in (1, 2, 3):
        sky(revision).to_csv(f"simulated-{revision}.csv", index=False)
    listed = {"name": UP, "shortName": f"{UP}-v2", "gps": T0 + 0.5, "version": 2, "catalog": "simulated"}
    pd.DataFrame([listed]).to_csv("names.csv", index=False)
    write_followup_inputs()


def questions():
    """Commands that print a table. Those of `what-if` compute scores anew, from the stored versions."""
    yield "sql 'select * from score_history order by score_run_id, candidate_id'"
    yield "sql 'select event, release, revision, model, version from current_scores order by 1, 2, 4'"
    yield "sql 'select * from event_triggers where not is_mock order by candidate_id, pipeline, snr'"
    for change in (7, 15, 16, 21, 28):
        yield from (f"{command} --as-of {change}" for command in ("releases", "models"))
    for event, changes in ((UP, (3, 13, 16, 28)), (LOWER_BOUNDS, (7, 28)), (TIE, (7, 28)), (DROPPED, (17,))):
        yield from (f"history {event} --as-of {change}" for change in changes)
    yield from ("log --as-of 30", "freezes", "studies 1", f"followup show {UP}", "diff sky@1 sky@2 --as-of 15")
    versions = " ".join(f"--model {name}@1" for name in MODELS)
    for event in (LOWER_BOUNDS, TIE, UPPER_BOUNDS):
        yield f"what-if {event} --release sky@3 {versions} --set gstlal.snr=9.6"


def build():
    # Small members keep the files small. Each version stores its own settings.
    for recipe in HYPERPARAMETERS.values():
        recipe["mlp"] = recipe["mlp"] | {"hidden_units": 6, "steps": 200, "batch": 64, "learning_rate": 0.02}
        recipe["xgboost"] = recipe["xgboost"] | {"trees": 8, "depth": 3, "learning_rate": 0.4}

    write_inputs()
    for line in (*STEPS, *FREEZES):
        run(line)
    return {f"{line} --format csv": run(f"{line} --format csv") for line in questions()}


if __name__ == "__main__":
    make("f14e6a5", build, FREEZES)
