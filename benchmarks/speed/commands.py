"""Time every command once, as a whole process on SQLite, on simulated catalogues of each size. It prints Markdown.

Left out are `fetch`, which needs the network; `followup run`, which samples for hours; and `followup prepare`, which
refuses a simulated event.
"""

import argparse
import compileall
import contextlib
import io
import logging
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table as AstropyTable

import gwcatdb
from benchmarks.speed.everyday import timed
from gwcatdb.domain.reviews import REVIEW_STATUSES
from gwcatdb.files import write_files
from gwcatdb.output.single_file import file_writer
from gwcatdb.output.table import Field, Table
from gwcatdb.simulation import PRESETS, simulate
from tests.followup.support import binary, write_bilby, write_strain

_COLUMNS = ["gps_time", "pipeline", "far_hz", "snr", "p_astro", "chirp_mass"]
#: Fewer than the simulation gives, so that it always runs long enough.
_CANDIDATES_PER_DAY = 50
_N_MATCHED_RELEASES, _FEW_DECISIONS = 20, 20
_KINDS = {"f": float, "i": int, "b": bool}
_DB = "catalogue.sqlite"
_SHEETS = [Path(name) for name in ("all.csv", "few.csv", "all.xlsx", "few.xlsx")]


def write_inputs(survey):
    """A catalogue, which is mostly noise, and a reanalysis of it; its segments; and one event's follow-up files."""
    rng, days = np.random.default_rng(survey.seed), survey.size / _CANDIDATES_PER_DAY
    preset = replace(PRESETS["catalogue"], days=days, far_cut_hz=PRESETS["mdc"].far_cut_hz)
    triggers = simulate(preset, survey.seed).triggers.sort_values("gps_time")[_COLUMNS].assign(simulated=1)
    triggers = triggers[candidate_numbers(triggers) < survey.size]
    triggers.to_csv("first.csv", index=False)
    triggers.loc[rng.random(len(triggers)) < 0.1, "far_hz"] *= 0.5
    triggers = triggers[rng.random(len(triggers)) > 0.01]
    triggers.to_csv("second.csv", index=False)
    triggers.to_parquet("second.parquet")
    starts = np.arange(preset.gps_start, triggers["gps_time"].max(), 10_000)
    np.savetxt("H1.txt", np.column_stack([starts, starts + 9_000]), fmt="%d")
    write_bilby(Path("posterior.json"), binary(10_000, survey.gps_time))
    write_strain("strain.hdf5", rng.normal(0, 1e-21, 64 * 4096), int(survey.gps_time) - 32)


def candidate_numbers(triggers):
    return (triggers["gps_time"].diff() > 1).cumsum()


def add_releases_to_match(survey):
    """Each has a fiftieth of the catalogue, moved to one time, and all have the same few signals too.

    So the rows grow with the releases, as they do where each search has its own noise.
    """
    # Marked as simulated, each would be a mock, and share no event with another.
    triggers = pd.read_csv("first.csv").drop(columns="simulated")
    parts = candidate_numbers(triggers) // (survey.size / 50)
    triggers["gps_time"] -= triggers["gps_time"].groupby(parts).transform("min") - triggers["gps_time"].min()
    triggers["gps_time"] += 10 * parts
    is_common = (parts == _N_MATCHED_RELEASES) & (triggers["p_astro"] > 0.5)
    for number in range(_N_MATCHED_RELEASES):
        gwcatdb.Catalogue(_DB).ingest(triggers[(parts == number) | is_common], release=f"r{number}")


def write_sheet(survey, file):
    """An export in which every row has been filled in or, if its name says so, a few have."""
    rng, rows = np.random.default_rng(survey.seed), gwcatdb.Catalogue(_DB).export("run").rows
    rows["review"] = rng.choice(REVIEW_STATUSES, len(rows))
    rows["review_note"] = [f"Seen in scan {number}" for number in rng.integers(1000, size=len(rows))]
    if file.stem == "few":
        rows.loc[_FEW_DECISIONS:, ["review", "review_note"]] = None
    fields = [Field(name, "", _KINDS.get(dtype.kind, str)) for name, dtype in rows.dtypes.items()]
    write_files(file.parent, {file.name: file_writer(file)(Table("catalogue", "", "", fields, rows))})


def astropy_writer(survey):
    table = AstropyTable.from_pandas(gwcatdb.Catalogue(_DB).export("run").rows)
    start = time.process_time()
    table.write(io.StringIO(), format="ascii.ecsv")
    return time.process_time() - start


@dataclass(frozen=True)
class Job:
    """`work` is a command's words, a line of Python that is marked so, or a function that returns its own seconds.

    It gets a copy of the database that the job `after` left, and that job's files. `against` is its reference.
    """

    work: str | Callable
    after: str | None = "score"
    against: str | None = None


def python(line):
    return f"python: import gwcatdb, pandas; catalogue = gwcatdb.Catalogue('{_DB}'); {line}"


def crossmatch(n_releases):
    return "crossmatch " + " ".join(f"r{number}" for number in range(n_releases))


#: These only prepare for others, and are not timed.
_PREPARATIONS = {
    "inputs": Job(write_inputs, after=None),
    "releases to match": Job(add_releases_to_match, after="inputs"),
    **{f"write {file}": Job(partial(write_sheet, file=file)) for file in _SHEETS},
}
JOBS = {
    "curate, first": Job("curate first.csv --release run --out curated --no-site", after="inputs"),
    "freeze": Job("freeze paper run --out paper.zip", after="curate, first"),
    "ingest": Job("ingest second.csv --release run", after="freeze"),
    "score": Job("score run", after="ingest"),
    "export csv": Job("export run --out out/run.csv"),
    "astropy's ECSV writer alone": Job(astropy_writer),
    "export ecsv": Job("export run --out out/run.ecsv", against="astropy's ECSV writer alone"),
    **{
        f"export {suffix}": Job(f"export run --out out/run.{suffix}", against="export csv")
        for suffix in ("parquet", "fits", "vot", "xlsx")
    },
    "crossmatch 5": Job(crossmatch(5), after="releases to match"),
    "crossmatch 10": Job(crossmatch(10), after="releases to match", against="crossmatch 5"),
    "crossmatch 20": Job(crossmatch(20), after="releases to match", against="crossmatch 10"),
    **{
        f"review {file}": Job(f"review --from {file}", after=f"write {file}", against=f"export {file.suffix[1:]}")
        for file in _SHEETS
    },
    "review again": Job("review --from all.csv", after="review all.csv", against="export csv"),
    "export, reviewed": Job("export run --out out/run.csv", after="review all.csv", against="export csv"),
    "log reviewed": Job("log", after="review all.csv"),
    "history reviewed": Job("history {gps_time}", after="review all.csv"),
    "review event": Job("review {gps_time} --status accepted"),
    "rename": Job("rename {gps_time} renamed"),
    "retract": Job("retract run@2 --reason mistaken"),
    "history": Job("history {gps_time}"),
    **{name: Job(name) for name in ("log", "releases", "models", "freezes", "upgrade", "check", "refresh")},
    "sql": Job("sql 'select * from catalogue' --format csv"),
    "inspect": Job("inspect second.csv"),
    "segments": Job("segments H1.txt"),
    "select": Job("select run"),
    "drift": Job("drift run --out out"),
    "compare": Job("compare run --out out"),
    "explain event": Job("explain {gps_time} --out out"),
    "explain release": Job("explain --release run --out out"),
    "what-if event": Job("what-if {gps_time} --set gstlal.far_per_year=0.02"),
    "what-if file": Job("what-if first.csv --release run"),
    "diff revisions": Job("diff run@1 run@2"),
    "diff freeze": Job("diff paper"),
    "verify": Job("verify paper.zip"),
    "report frozen": Job("report --freeze paper --out out"),
    "report, no site": Job("report run --out out --no-site"),
    "report": Job("report run --out out"),
    "copy": Job("copy out/copy.sqlite"),
    "followup list": Job("followup list --up-ranked run"),
    "followup add": Job("followup add {gps_time} posterior.json"),
    "followup show": Job("followup show {gps_time}", after="followup add"),
    "followup spectrogram": Job("followup spectrogram {gps_time} --strain strain.hdf5 --out out"),
    "Python: imports alone": Job(python("catalogue.releases()")),
    "Python: ingest": Job(python("catalogue.ingest(pandas.read_parquet('second.parquet'), release='run')"), "freeze"),
    "Python: export": Job(python("catalogue.export('run').rows")),
    "Python: sql": Job(python("catalogue.sql('select * from catalogue')")),
    "Python: history": Job(python("catalogue.history({gps_time})")),
    "simulate campaign": Job("simulate --preset campaign --seed {seed} --out campaign"),
    "ingest campaign": Job("ingest campaign/campaign.hdf --release injections", after="simulate campaign"),
    "curate on campaign": Job("curate --release run --on injections --out out --no-site", after="ingest campaign"),
    "sensitivity": Job("sensitivity run --on injections --out out", after="curate on campaign"),
    "train": Job("train other --on simulated-mdc --classifier xgboost --for run"),
    "evaluate": Job("evaluate simulated-mdc --splits 2 --out out"),
    "studies": Job("studies 1", after="evaluate"),
    "demo": Job("demo --out out", after="inputs"),
}


class Survey:
    """Runs jobs on the catalogue of one size, in the current folder, where it keeps what later jobs start from."""

    def __init__(self, size, seed):
        self.size, self.seed, self._cpu_s = size, seed, {}

    @cached_property
    def gps_time(self):
        """Of the event that jobs ask about: GstLAL's most significant."""
        triggers = pd.read_parquet("second.parquet").query("pipeline == 'gstlal'")
        return triggers["gps_time"][triggers["far_hz"].idxmin()]

    def cpu_s(self, name):
        if name not in self._cpu_s:
            self._cpu_s[name] = self._run(name)
        return self._cpu_s[name]

    def _run(self, name):
        every = _PREPARATIONS | JOBS
        job = every[name]
        if job.after and not Path(job.after).exists():
            self.cpu_s(job.after)
        for file in Path().glob(f"{_DB}*"):
            file.unlink()
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        if job.after:
            shutil.copytree(job.after, ".", dirs_exist_ok=True)
        cpu_s = job.work(self) if callable(job.work) else self._process(job.work)
        if any(other.after == name for other in every.values()):
            shutil.rmtree(name, ignore_errors=True)
            Path(name).mkdir()
            for file in Path().glob(f"{_DB}*"):
                shutil.move(file, name)
        return cpu_s

    def _process(self, work):
        work = work.format(gps_time=self.gps_time, seed=self.seed)
        if work.startswith("python: "):
            return timed("-c", work.removeprefix("python: ")).cpu_s
        return timed("-m", "gwcatdb", "--db", _DB, *shlex.split(work)).cpu_s


def print_table(folder, names, sizes, seed):
    surveys = {folder / f"{size}-seed-{seed}": Survey(size, seed) for size in sizes}
    print("| Job |", *(f"CPU-s, {size:,} candidates |" for size in sizes), f"Against | Ratio at {sizes[-1]:,} |")
    print("|---|" + "--:|" * len(sizes) + "---|--:|")
    for name in names:
        cells, against = [name], JOBS[name].against
        for place, survey in surveys.items():
            place.mkdir(parents=True, exist_ok=True)
            with contextlib.chdir(place):
                cells.append(f"{survey.cpu_s(name):.1f}")
        with contextlib.chdir(place):
            cells += [against, f"{survey.cpu_s(name) / survey.cpu_s(against):.2f}"] if against else ["", ""]
        print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="those whose names begin so; by default all")
    parser.add_argument("--sizes", nargs="+", type=int, default=[500, 50_000], metavar="CANDIDATES")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="keep the databases here, for the next run")
    arguments = parser.parse_args()
    names = [name for start in arguments.jobs or [""] for name in JOBS if name.startswith(start)]
    if not names:
        parser.error(f"The jobs are: {'; '.join(JOBS)}")
    logging.disable(logging.WARNING)
    compileall.compile_dir(Path(gwcatdb.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory(prefix="gwcatdb-bench-") as scratch:
        print_table((arguments.folder or Path(scratch)).resolve(), names, arguments.sizes, arguments.seed)


if __name__ == "__main__":
    main()
