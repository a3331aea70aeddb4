"""Verify: check a freeze's checksums, and compute its scores again. The file is someone else's, and is only data."""

import json
import logging
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from gwcatdb.db.freezes import MANIFEST
from gwcatdb.domain.caveats import supplied_caveat
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.methods import kind_named
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.result import Result
from gwcatdb.models.score_faults import TOLERANCE, FaultsError
from gwcatdb.models.train import library_versions
from gwcatdb.publish.freeze import archive as container
from gwcatdb.publish.freeze.agreement import FrozenRows, Record, is_withheld
from gwcatdb.publish.freeze.archive import CHECKSUMS, MAX_JSON_BYTES, README, Archive, MemberError
from gwcatdb.publish.freeze.contents import FORMAT, FORMAT_VERSION
from gwcatdb.publish.freeze.csv_files import SHEETS
from gwcatdb.text import printable

log = logging.getLogger(__name__)

#: What well-formed files with the wrong things in them lead to.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, MemoryError)
_MOST_FAULTS = 1000


@dataclass(frozen=True, repr=False)
class Verified(Result):
    """A freeze whose checksums and scores have passed.

    `n_scores` were computed again. `withheld` names the versions that it lacks, whose scores were not. `supplied` names
    those whose classifiers run elsewhere. Their scores were computed from the frozen log-odds.
    """

    name: str
    sha256: str
    n_members: int
    n_scores: int
    withheld: tuple[str, ...]
    n_withheld_scores: int
    supplied: tuple[str, ...]
    caveat: str

    def __str__(self) -> str:
        lines = [
            f"{self.name} is intact: {counted(self.n_members, 'file')} match their checksums, and "
            f"{counted(self.n_scores, 'score')} were computed again and agree to {TOLERANCE:g}."
        ]
        if self.withheld:
            lines.append(
                f"Not computed again: {counted(self.n_withheld_scores, 'score')} of {listed(self.withheld)}. "
                "No freeze holds a model that may keep rows of its training mock, as KNN does."
            )
        if self.supplied:
            lines.append(supplied_caveat(self.supplied))
        return "\n".join(map(printable, [*lines, f"SHA-256 of the file: {self.sha256}"]))


def verify_file(path: Path) -> Verified:
    try:
        with path.open("rb") as file:
            data = container.read_bounded(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the file that `gwcatdb freeze` wrote.") from None
    except MemberError as error:
        raise InputError(f"{path} is not a freeze. {error} Give the file that `gwcatdb freeze` wrote.") from None
    return verify_bytes(data, f"{path} fails verification:", "Do not rely on it. Ask its authors for the original.")


def verify_bytes(data: bytes, heading: str, remedy: str) -> Verified:
    """Verify a freeze that is in memory. Raise FaultsError, with these words round its list, unless all is well."""
    faults: list[str] = []
    manifest: Record = {}
    try:
        archive = Archive(data)
        faults += archive.checksum_faults()
        manifest = read_manifest(archive)
        faults += _membership_faults(archive, manifest)
        with np.errstate(all="ignore"):
            faults += islice(FrozenRows(archive, manifest).faults(), _MOST_FAULTS)
        if not container.is_sealed(data) and not container.is_repacked(data) and not faults:
            faults.append("A byte of the ZIP container has changed, outside its members.")
        if not faults:
            return _verified(data, archive, manifest)
    except (MemberError, RefusedError) as error:
        faults.append(str(error))
    except _MALFORMED as error:
        faults.append(f"{MANIFEST} does not describe the files beside it ({type(error).__name__}: {error}).")
    if any("scoring again" in fault for fault in faults) and manifest.get("library_versions") != library_versions():
        remedy += f" It was written with other library versions than those here: see its {MANIFEST}."
    raise FaultsError(heading, faults, remedy)


def read_manifest(archive: Archive) -> Record:
    text = archive.read(MANIFEST, MAX_JSON_BYTES)
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MemberError(f"{MANIFEST} is not JSON ({error}).") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise MemberError(f"{MANIFEST} is not that of a gwcatdb freeze.")
    if manifest.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise MemberError(f"{MANIFEST} has a format version that this gwcatdb does not know. Install a newer gwcatdb.")
    return manifest


def _verified(data: bytes, archive: Archive, manifest: Record) -> Verified:
    if not container.is_sealed(data):
        log.warning("The members were put into a new ZIP file, so its SHA-256 is not the one that `freeze` printed.")
    withheld = {model["id"]: str(model["name"]) for model in manifest["models"] if is_withheld(model)}
    n_withheld = sum(run["n_scores"] for run in manifest["runs"] if run["model_id"] in withheld)
    supplied = [str(model["name"]) for model in manifest["models"] if not kind_named(model["classifier"]).can_run]
    return Verified(
        name=str(manifest["name"]),
        sha256=container.sha256(data),
        n_members=len(archive.names) - 1,
        n_scores=sum(run["n_scores"] for run in manifest["runs"]) - n_withheld,
        withheld=tuple(withheld.values()),
        n_withheld_scores=n_withheld,
        supplied=tuple(supplied),
        caveat=printable(str(manifest["caveat"])),
    )


def _membership_faults(archive: Archive, manifest: Record) -> list[str]:
    model_files = [file for model in manifest["models"] for file in model["files"]]
    expected, found = {README, MANIFEST, CHECKSUMS, *SHEETS, *manifest["tables"], *model_files}, set(archive.names)
    return [
        *(f"{name} is missing." for name in sorted(expected - found)),
        *(f"{name} is not part of the freeze." for name in sorted(found - expected)),
        *(f"{name} would unpack outside its folder." for name in sorted(found) if _escapes(name)),
    ]


def _escapes(name: str) -> bool:
    return name.startswith("/") or "\\" in name or ":" in name or ".." in name.split("/")
