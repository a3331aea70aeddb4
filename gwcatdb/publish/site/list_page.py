"""The page that lists the candidates, with the choices of its filters."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from gwcatdb.candidates.export_table import WHOLE_FILE
from gwcatdb.domain.detectors import NETWORK, ligo_off
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.quantities import LISTED
from gwcatdb.domain.rows import Record
from gwcatdb.domain.verdicts import LISTS
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.content import Contents
from gwcatdb.publish.site.list_data import (
    ListColumn,
    Standing,
    coded,
    is_empty,
    list_columns,
    page_columns,
    run_label,
    searches,
    standing,
    verdict_columns,
)
from gwcatdb.publish.site.site import Site


def list_page(site: Site, contents: Contents) -> str:
    """The HTML of the candidate list."""
    saved, tags = list_columns(contents), _tags(contents)
    columns = saved | page_columns(contents, site.links)
    dropped = [
        {
            "names": [event.row["event"], *event.other_names],
            "gps_time": event.row["gps_time"],
            "link": site.links.event(event.id),
        }
        for event in contents.events.values()
        if not event.rows
    ]
    data: dict[str, Any] = {"columns": columns, "csv": list(saved), "tags": tags, "dropped": dropped}
    return site.page(
        "site/candidates.html",
        root="",
        contents=contents,
        data=htmlsafe_json_dumps(data, separators=(",", ":"), allow_nan=False),
        filled={name for name, column in columns.items() if not is_empty(column)},
        choices={name: _choices(column["levels"]) for name, column in tags.items()},
        masses=sorted(("chirp_mass", "total_mass"), key=lambda name: columns[name]["values"].count(None)),
        searches=searches(site.report),
        verdict_columns=verdict_columns(site.report),
        WHOLE_FILE=WHOLE_FILE,
    )


def _tags(contents: Contents) -> dict[str, ListColumn]:
    """By filter, the choices that each row answers to. None is where that is not known."""
    rows, others_listing = contents.rows, contents.report.cumulative.others_listing
    listing = ((row["table"].revision, *others_listing(row["event_id"])) for row in rows)
    return {
        "release": _tagged((tuple(map(str, revisions)) for revisions in listing), list),
        "run": _tagged(map(run_label, rows), lambda run: [run or "outside the runs"]),
        "detectors": _tagged((row["observing"] for row in rows), _detector_tags),
        "pipeline": _tagged((tuple(sorted(row["searches"])) for row in rows), _pipeline_tags),
        "searches": _tagged((len(row["searches"]) for row in rows), _search_count_tags),
        "catalogue": _tagged((row["in_catalogue"] for row in rows), lambda is_in: ["in it" if is_in else "not in it"]),
        "listed_by": _tagged((_listed_by(contents.report, row) for row in rows), list),
        "verdict": _tagged(map(standing, rows), _verdict_tags),
        "review": _tagged((contents.report.review_status(row["event_id"]) for row in rows), _review_tags),
    }


def _tagged(values: Iterable[Hashable], tags: Callable[[Any], list[str] | None]) -> ListColumn:
    column = coded(values)
    return column | {"levels": [tags(level) for level in column["levels"]]}


def _detector_tags(observing: str | None) -> list[str] | None:
    if not observing:
        return None
    tags = [observing, *(f"with {detector}" for detector in NETWORK if detector in observing)]
    return [*tags, "one LIGO off"] if ligo_off(observing) else tags


def _pipeline_tags(pipelines: tuple[str, ...]) -> list[str]:
    return list(map(printed_pipeline, pipelines))


def _search_count_tags(n_searches: int) -> list[str]:
    return [f"{count} or more" for count in range(2, n_searches + 1)] or ["1 only"]


def _listed_by(report: Report, row: Record) -> tuple[str, ...]:
    """The releases that list a row's event, whether they are reported or stand beside the report."""
    own = [] if row["superevent_status"] else [row["table"].revision]
    reported = map(report.name_of, [*own, *report.cumulative.others_listing(row["event_id"])])
    beside = zip(report.beside, row["beside"], strict=True)
    return (*reported, *(other.label for other, said in beside if said["status"] == LISTED))


def _verdict_tags(its_standing: Standing) -> list[str]:
    """Each of its lists. A verdict with a remark also counts as the plain one."""
    return [*its_standing.words, str(its_standing)] if its_standing.is_favoured else list(its_standing.words)


def _review_tags(status: str | None) -> list[str]:
    return [status] if status == "rejected" else [status or "not reviewed", "not rejected"]


def _choices(levels: Iterable[list[str] | None]) -> list[str]:
    found = {tag for tags in levels for tag in tags or ()}
    return [*(name for name in LISTS if name in found), *sorted(found.difference(LISTS))]
