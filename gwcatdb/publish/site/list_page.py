"""The page that lists the candidates, with the choices of its filters."""

from collections.abc import Callable, Iterable
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from gwcatdb.candidates.export_table import WHOLE_FILE
from gwcatdb.domain.detectors import NETWORK, ligo_off
from gwcatdb.domain.verdicts import LISTS
from gwcatdb.publish.site.content import Site
from gwcatdb.publish.site.links import Links
from gwcatdb.publish.site.list_data import (
    ListColumn,
    coded,
    is_empty,
    list_columns,
    page_columns,
    run_label,
    searches,
    verdict_columns,
)


def list_page(site: Site, links: Links, page: Callable[..., str]) -> str:
    """The HTML of the candidate list. `page` renders one of the site's templates."""
    saved, tags = list_columns(site), _tags(site)
    columns = saved | page_columns(site, links)
    dropped = [
        {"names": [drop.was.row.event, *site.other_names.get(event_id, ())], "link": links.event(event_id)}
        for event_id, drop in site.gone.items()
    ]
    data: dict[str, Any] = {"columns": columns, "csv": list(saved), "tags": tags, "dropped": dropped}
    return page(
        "site/candidates.html",
        root="",
        data=htmlsafe_json_dumps(data, separators=(",", ":"), allow_nan=False),
        filled={name for name, column in columns.items() if not is_empty(column)},
        choices={name: _choices(column["levels"]) for name, column in tags.items()},
        masses=sorted(("chirp_mass", "total_mass"), key=lambda name: columns[name]["values"].count(None)),
        searches=searches(site),
        verdict_columns=verdict_columns(site),
        WHOLE_FILE=WHOLE_FILE,
    )


def _tags(site: Site) -> dict[str, ListColumn]:
    """By filter, the choices that each row answers to. None is where that is not known."""
    rows = [entry.row for entry in site.entries]
    return {
        "release": _tagged((str(row.revision) for row in rows), lambda label: [label]),
        "run": _tagged(map(run_label, rows), lambda run: [run or "outside the runs"]),
        "detectors": _tagged((row.observing for row in rows), _detector_tags),
        "pipeline": _tagged((row.pipelines for row in rows), lambda names: names.split(" + ")),
        "verdict": _tagged((entry.standing for entry in site.entries), _verdict_tags),
        "review": _tagged((site.report.review_status(row.event_id) for row in rows), _review_tags),
    }


def _tagged(values: Iterable[str | None], tags: Callable[[Any], list[str] | None]) -> ListColumn:
    column = coded(values)
    return column | {"levels": [tags(each) for each in column["levels"]]}


def _detector_tags(observing: str | None) -> list[str] | None:
    if not observing:
        return None
    tags = [observing, *(f"with {each}" for each in NETWORK if each in observing)]
    return tags + ["one LIGO off"] * bool(ligo_off(observing))


def _verdict_tags(standing: str) -> list[str]:
    """Each of its lists. A verdict with a remark also counts as the plain one."""
    plain, has_remark, _ = standing.partition(", but ")
    return [plain, standing] if has_remark else standing.split(", ")


def _review_tags(status: str | None) -> list[str]:
    return [status or "not reviewed"] + ["not rejected"] * (status != "rejected")


def _choices(levels: Iterable[list[str] | None]) -> list[str]:
    found = {tag for tags in levels for tag in tags or ()}
    return [*(name for name in LISTS if name in found), *sorted(found.difference(LISTS))]
