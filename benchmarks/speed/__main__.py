"""Measure, and print Markdown. A side that gives another answer stops the run."""

import argparse
import compileall
import multiprocessing
import os
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from types import SimpleNamespace

import gwcatdb
from benchmarks.speed import everyday, jobs, lookups
from benchmarks.speed.stores import first_difference, store

_RUNS, _LOOKUPS_PER_RUN = 3, 5
#: The most that our time may be, as a share of the reference's.
TARGETS = {
    ("Ingest", "floor"): 2,
    ("Re-score, `paper`", "floor"): 1.5,
    ("Re-score, `paper`", "script"): 1 / 1.6,
    ("Re-score, `stable`", "floor"): 1.5,
    ("`history`", "`import sqlalchemy.orm`"): 2,
    ("Conformal step", "crepes"): 1 / 50,
}
_SMALLEST_JUDGED = 100_000
_MOST_GROWTH = 12
_MOST_GB = 2


def in_new_process(job, *arguments):
    """The server that forks these has done nothing but import, so each peak of memory is the job's own."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.speed.jobs"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(job, *arguments).result()


def beside(databases, start, ours, references, tables):
    """Run our job and then each reference on a copy of `start`. Returns our database, and every pair of timings."""
    done = databases.new(like=start)
    timing, pairs = in_new_process(ours[0], done, *ours[1:]), {}
    for name, (job, *arguments) in references.items():
        other = databases.new(like=start)
        pairs[name] = timing, in_new_process(job, other, *arguments, done)
        if rows := first_difference(done, other, tables):
            sys.exit(f"The {name} of {ours[0].__name__} gives another answer: {rows}")
        databases.drop(other)
    return done, pairs


def one_run(databases, trained, file):
    """Yields each job's name, its reference's, and the two timings."""
    ingested, pairs = beside(
        databases, trained, (jobs.ingest, file), {"floor": (jobs.ingest_floor, file)}, jobs.INGESTED
    )
    yield "Ingest", "floor", pairs["floor"]
    for recipe in ("paper", "stable"):
        references = {"floor": (jobs.score_floor,)} | ({"script": (jobs.score_script,)} if recipe == "paper" else {})
        scored, pairs = beside(databases, ingested, (jobs.score, recipe), references, ["scores"])
        yield from ((f"Re-score, `{recipe}`", name, pair) for name, pair in pairs.items())
        if recipe == "stable":
            if scanning := lookups.views_that_scan(scored):
                print(f"**On {databases.name}, {', '.join(scanning)} read a whole table for one event.**\n")
            for _ in range(_LOOKUPS_PER_RUN):
                timings = (
                    SimpleNamespace(seconds=each, peak_gb=None) for each in lookups.history_and_reference(scored)
                )
                yield "`history`", "`import sqlalchemy.orm`", tuple(timings)
        databases.drop(scored)
    databases.drop(ingested)


def measure(backends, runs_by_size):
    results = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="gwcatdb-bench-") as folder:
        files = {size: Path(folder, f"{size}.csv") for size in runs_by_size}
        for size, runs in runs_by_size.items():
            in_new_process(jobs.write_triggers, files[size], size)
            results["Conformal step", "crepes", "", size] = [in_new_process(jobs.conformal, size) for _ in range(runs)]
        for backend in backends:
            with store(backend, folder) as databases:
                trained = databases.new()
                in_new_process(jobs.train_models, trained)
                for size in (size for size, runs in runs_by_size.items() for _ in range(runs)):
                    for job, reference, pair in one_run(databases, trained, files[size]):
                        results[job, reference, databases.name, size].append(pair)
                        print(
                            databases.name,
                            size,
                            job,
                            reference,
                            *(f"{each.seconds:.2f} s" for each in pair),
                            file=sys.stderr,
                        )
    return results


def print_table(results):
    print(
        "| Job | Against | Database | Candidates | Runs | Ours (s) | Theirs (s) | Ratio | Target | Growth | Peak (GB) |"
    )
    print("|---|---|---|--:|--:|--:|--:|--:|---|--:|--:|")
    seconds = {key: median(ours.seconds for ours, _ in pairs) for key, pairs in results.items()}
    for key in sorted(results, key=lambda key: (list(TARGETS).index(key[:2]), key[2] != "SQLite", key[3])):
        (job, reference, backend, size), pairs = key, results[key]
        ratio, most = median(ours.seconds / theirs.seconds for ours, theirs in pairs), TARGETS[job, reference]
        tenth = seconds.get((job, reference, backend, size // 10))
        peak_gb = pairs[0][0].peak_gb and backend and max(ours.peak_gb for ours, _ in pairs)
        growth = seconds[key] / tenth if tenth else 0
        is_met = ratio <= most and growth <= _MOST_GROWTH and (peak_gb or 0) <= _MOST_GB
        cells = (
            job, reference, backend, f"{size:,}", len(pairs), f"{seconds[key]:.3g}",
            f"{median(theirs.seconds for _, theirs in pairs):.3g}",
            f"{ratio:.2f}" if most > 1 else f"1/{1 / ratio:.3g}",
            "met" if is_met else "**missed**" if size >= _SMALLEST_JUDGED or job == "`history`" else "",
            f"{growth:.1f}" if growth else "", f"{peak_gb:.2f}" if peak_gb else "",
        )  # fmt: skip
        print("|", " | ".join(map(str, cells)), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sizes",
        nargs="*",
        default=["10000", "100000", "1000000"],
        metavar="CANDIDATES[xRUNS]",
        help="3 runs unless given",
    )
    parser.add_argument("--backends", nargs="+", default=["sqlite", "postgresql"], choices=["sqlite", "postgresql"])
    parser.add_argument("--only", choices=["everyday", "bulk"], help="`curate` and `report`, or the other jobs")
    parser.add_argument("--o3b", type=Path, default=everyday.O3B, metavar="FILE", help="the O3b trigger table")
    arguments = parser.parse_args()
    # As pip does for an installed package, and has done for SQLAlchemy.
    compileall.compile_dir(Path(gwcatdb.__file__).parent, quiet=1)
    if arguments.only != "bulk":
        with tempfile.TemporaryDirectory(prefix="gwcatdb-bench-") as folder:
            os.environ["GWCATDB_CACHE"] = folder
            everyday.print_everyday(Path(folder), _RUNS, arguments.o3b)
    if arguments.only != "everyday":
        sizes = (size.partition("x") for size in arguments.sizes)
        print_table(measure(arguments.backends, {int(size): int(runs or _RUNS) for size, _, runs in sizes}))


if __name__ == "__main__":
    main()
