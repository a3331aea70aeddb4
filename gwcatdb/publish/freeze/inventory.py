"""The list of what a freeze holds, read from its file, so that it is as true of one that was stored long ago."""

from collections.abc import Iterable, Mapping

from gwcatdb.domain.prose import counted, listed
from gwcatdb.publish.freeze.agreement import Record
from gwcatdb.publish.freeze.archive import TABLES, Archive
from gwcatdb.publish.freeze.csv_files import REVIEWS, read_sheet
from gwcatdb.text import printable

_MOST_NAMED = 10
_POSTERIORS = f"{TABLES}posteriors.csv"
_NONE = "none"
#: Whoever makes a freeze expects these in it.
_REVISIONS, _MODELS, _MOCKS = "Revisions", "Models", "Training mocks, by name and checksum"


def inventory(archive: Archive, manifest: Record) -> dict[str, str]:
    """A line for each kind of thing, by its heading."""
    reported = {run["model_id"] for run in manifest["runs"] if run["is_reported"]}
    revisions, models, beside = manifest["revisions"], manifest["models"], manifest.get("beside", [])
    reviews = read_sheet(archive, REVIEWS, dict.fromkeys(["event", "user", "note"], str), optional=True)
    noted = reviews["event"][reviews["note"].notna()]
    decisions = f"{counted(len(reviews), 'decision')} on {counted(reviews['event'].nunique(), 'event')}"
    files = [source["file_name"] for revision in (*revisions, *beside) for source in revision["sources"]]
    files += [run["scores_file"] for run in manifest["runs"] if "scores_file" in run]
    lines = {
        _REVISIONS: _revisions(revision for revision in revisions if revision["is_whole"]),
        _MODELS: _names(model for model in models if model["id"] in reported),
        "Revisions in the history": _revisions(revision for revision in revisions if not revision["is_whole"]),
        "Models in the history": _names(model for model in models if model["id"] not in reported),
        "Beside, for these events alone": listed(revision["name"] for revision in beside),
        "Names of source files": _some(files),
        _MOCKS: _some(model["training_mock"]["name"] for model in models),
        "Reviews": decisions if len(reviews) else "",
        "Reviews' notes": f"{len(noted):,}, on {_some(noted)}" if len(noted) else "",
        "Login names": _some(reviews["user"].dropna()),
        "Posteriors": _some(read_sheet(archive, _POSTERIORS, {"candidate": str}, optional=True)["candidate"].dropna())
        if _POSTERIORS in archive.names
        else "",
    }
    if campaigns := manifest.get("campaigns"):
        lines["Campaigns, by name and checksum"] = _some(campaign["name"] for campaign in campaigns)
    return {heading: printable(line) or _NONE for heading, line in lines.items()}


def to_look_over(contents: Mapping[str, str]) -> dict[str, str]:
    """The lines of an inventory that name something besides what was asked for."""
    expected = _REVISIONS, _MODELS, _MOCKS
    return {heading: line for heading, line in contents.items() if line != _NONE and heading not in expected}


def _revisions(records: Iterable[Record]) -> str:
    described = []
    for revision in records:
        status = "retracted; " if revision["is_retracted"] else ""
        sizes = f"{counted(revision['n_candidates'], 'candidate')}, {counted(revision['n_triggers'], 'trigger')}"
        described.append(f"{revision['name']} ({status}{sizes})")
    return listed(described)


def _names(records: Iterable[Record]) -> str:
    return listed(f"{model['name']} (retracted)" if model["is_retracted"] else model["name"] for model in records)


def _some(names: Iterable[str]) -> str:
    return listed(dict.fromkeys(names), most=_MOST_NAMED)
