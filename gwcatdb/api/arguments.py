"""A caller's loose arguments, as the jobs take them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from gwcatdb.domain.content import Declared
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.pipelines import parse_pipelines
from gwcatdb.domain.units import parse_far_cut_hz
from gwcatdb.jobs.ingest.job import IngestRequest
from gwcatdb.readers import read

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
Names = str | Iterable[str]


class IngestOptions(TypedDict, total=False):
    """The options of `ingest`, which `curate` takes too.

    `far_unit` is "hz" or "per-year", for a FAR column that states none. `searched` and `far_cut` (such as
    "2/day") declare the coverage, and filter nothing.
    """

    injections: Paths
    add: bool
    allow_drop: bool
    searched: Names | None
    far_cut: str | None
    far_unit: str | None


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def as_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def ingest_request(files: Paths, release: str, options: IngestOptions) -> IngestRequest:
    """Check the options, then read the files."""
    if unknown := options.keys() - IngestOptions.__annotations__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    check_new_name("release", release)
    paths, add = as_paths(files), options.get("add", False)
    if not paths and not add:
        raise InputError("There is no trigger file to ingest. Give one or, to extend a stored release, --add.")
    searched, far_cut = options.get("searched"), options.get("far_cut")
    declared = Declared(
        pipelines=() if searched is None else parse_pipelines(searched),
        far_cut_hz=None if far_cut is None else parse_far_cut_hz(far_cut),
    )
    delivery = read(paths, injections=as_paths(options.get("injections", ())), far_unit=options.get("far_unit"))
    return IngestRequest(release, delivery, declared, add=add, allow_drop=options.get("allow_drop", False))
