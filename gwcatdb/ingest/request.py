"""From a user's files and options to what ingest stores."""

import math
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypedDict

from gwcatdb.db.database import Database
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.content import EVERY_SEARCH, Declared
from gwcatdb.domain.coverage import RUN_EDGES, Gap, Pair
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS, gps_from_unix
from gwcatdb.domain.names import Names, as_names, check_new_name
from gwcatdb.domain.pipelines import parse_pipelines, stored_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.settings import CONFIRMABLE, choice, refuse_unknown_keywords
from gwcatdb.domain.units import SECONDS_PER_DAY, parse_far_cut_hz
from gwcatdb.files import HeldTable, Tables, user_tables
from gwcatdb.ingest.campaigns.job import CampaignSummary, ingest_campaign, only_campaign
from gwcatdb.ingest.dry_run import rehearsing
from gwcatdb.ingest.gwosc_listings import NamesSummary, ingest_names
from gwcatdb.ingest.job import ingest
from gwcatdb.ingest.mocks.replay import shifted
from gwcatdb.ingest.preparation import IngestRequest
from gwcatdb.ingest.previous_revision import NETWORK_INPUTS
from gwcatdb.ingest.summary import IngestSummary
from gwcatdb.readers import read
from gwcatdb.readers.headers import understand

ON_FARS = ("far_factor", "livetime_days")


class IngestOptions(TypedDict, total=False):
    """The options of `ingest`, which `curate` takes too.

    `injections` label the triggers, and so make a mock. `add` keeps all that the newest revision holds, and
    `allow_drop` accepts the loss of over a fifth of its candidates. `supersedes` names releases that this one replaces.

    `far_unit` is "hz" or "per-year", for a FAR column that states none, and `pipeline` names the search of a table that
    has no such column. `searched` and `far_cut` (such as "2/day") declare the coverage, and filter nothing, and
    `uncovered` names inputs to do without, such as "mbta.chirp_mass", or gaps, such as "mbta@O3a" or
    "gstlal@2020-01-14..2020-03-01". `confirm` overrules the checks of "fars", "times", "overlap" or "coverage".

    `far_factor` declares that FARs are too low by a factor: one number for every search, or {"gstlal": 12}, or
    "gstlal=12". `livetime_days` declares the true live time, as of time slides, and "none" takes that back.

    `known_signals` are the real signals in a replay. `time_offset` is the seconds that the replay adds to the
    injections' times, and to those of `known_signals` unless `signal_offset` is given.
    """

    injections: Tables
    add: bool
    allow_drop: bool
    searched: Names | None
    far_cut: str | None
    uncovered: Names | None
    far_factor: float | str | Mapping[str, float] | None
    livetime_days: float | str | None
    confirm: Names | None
    far_unit: str | None
    pipeline: str | None
    supersedes: Names
    time_offset: float
    known_signals: Tables
    signal_offset: float | None


def ingest_files(
    database: Database,
    files: Tables,
    release: str,
    options: IngestOptions,
    *,
    dry_run: bool = False,
    is_fetched: bool = False,
) -> IngestSummary | NamesSummary | CampaignSummary:
    """Read the files, and store them as a revision or a campaign or, for a list of names alone, as that list."""
    files = user_tables(files)
    # With --add, such a file gives a stored mock its injections.
    extends_a_mock = options.get("add") and any(
        not each.campaign for each in registry_or_empty(database).revisions_of(release)
    )
    if not extends_a_mock and (campaign := only_campaign(files)):
        refuse_options_for_campaign(options)
        with rehearsing(database) if dry_run else nullcontext(database) as target:
            return ingest_campaign(target, campaign, release, is_dry_run=dry_run)
    request = ingest_request(files, release, options)
    request = replace(request, delivery=replace(request.delivery, is_fetched=is_fetched), is_dry_run=dry_run)
    with rehearsing(database) if dry_run else nullcontext(database) as target:
        if not request.has_only_names or request.supersedes or request.delivery.injections is not None:
            return ingest(target, request)
        return replace(ingest_names(target, release, request.delivery), is_dry_run=dry_run)


def given_options(options: IngestOptions) -> list[str]:
    """The names of those that were given. A declaration of zero is one too."""
    return [
        name
        for name, value in options.items()
        if (value is not None if name in ON_FARS else isinstance(value, HeldTable) or value)
    ]


def refuse_options_for_campaign(options: IngestOptions) -> None:
    refuse_unknown_keywords(options, IngestOptions)
    if given := [f"--{name.replace('_', '-')}" for name in given_options(options)]:
        raise InputError(f"This is a campaign of injections, which is stored as it is. Leave out {listed(given)}.")


def ingest_request(files: Tables, release: str, options: IngestOptions) -> IngestRequest:
    """Check the options, then read the files."""
    declared = checked_declaration(release, options)
    paths, supersedes = user_tables(files), tuple(dict.fromkeys(as_names(options.get("supersedes") or ())))
    # A supersession or a declaration alone is recorded for the release as it stands.
    is_stated = bool(supersedes) or replace(declared, confirmed=()) != Declared()
    add = options.get("add", False) or (is_stated and not paths)
    if not paths and not add:
        raise InputError("There is no trigger file to ingest. Give one or, to extend a stored release, --add.")
    delivery = read(
        paths,
        injections=user_tables(options.get("injections")),
        known_signals=user_tables(options.get("known_signals")),
        far_unit=options.get("far_unit"),
        pipeline=options.get("pipeline"),
    )
    time_offset_s = float(options.get("time_offset") or 0)
    return IngestRequest(
        release,
        shifted(delivery, time_offset_s, options.get("signal_offset")),
        declared,
        add=add,
        allow_drop=options.get("allow_drop", False),
        supersedes=supersedes,
        time_offset_s=time_offset_s,
    )


def checked_declaration(release: str, options: IngestOptions) -> Declared:
    refuse_unknown_keywords(options, IngestOptions)
    check_new_name("release", release)
    searched, far_cut = options.get("searched"), options.get("far_cut")
    uncovered = _words(options.get("uncovered"))
    return Declared(
        pipelines=() if searched is None else parse_pipelines(searched),
        far_cut_hz=None if far_cut is None else parse_far_cut_hz(far_cut),
        uncovered=tuple(_uncovered_pair(each) for each in uncovered if "@" not in each),
        gaps=tuple(_uncovered_gap(each) for each in uncovered if "@" in each),
        confirmed=tuple(choice("check to overrule", each, CONFIRMABLE) for each in _words(options.get("confirm"))),
        far_factors=_far_factors(options.get("far_factor")),
        livetime_s=_livetime_s(options.get("livetime_days")),
    )


def _far_factors(given: float | str | Mapping[str, float] | None) -> tuple[tuple[str, float], ...]:
    if given is None:
        return ()
    parts = [f"{name}={each}" for name, each in given.items()] if isinstance(given, Mapping) else str(given).split(",")
    factors: dict[str, float] = {}
    for part in parts:
        name, _, number = part.rpartition("=")
        search, factor = stored_pipeline(name) or EVERY_SEARCH, _number(number)
        if not 1 <= factor < math.inf:
            raise InputError(
                f"--far-factor has '{part}'. Give how many times too low the FARs are, which is 1 or more: 12 for "
                "every search, or gstlal=12,mbta=9."
            )
        if factors.setdefault(search, factor) != factor:
            raise InputError(f"--far-factor has two factors for {search or 'every search'}. Give one.")
    return tuple(factors.items())


def _livetime_s(days: float | str | None) -> float | None:
    if days is None:
        return None
    if str(days).lower() == "none":
        return 0.0
    if not 0 < (livetime_s := _number(str(days)) * SECONDS_PER_DAY) < math.inf:
        raise InputError(f"--livetime-days is '{days}', but must be a number of days above zero, or none.")
    return livetime_s


def _number(text: str) -> float:
    """NaN where the text is no number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _words(names: Names | None) -> list[str]:
    return list(
        dict.fromkeys(word.strip() for name in as_names(names or ()) for word in name.split(",") if word.strip())
    )


def _uncovered_pair(text: str) -> Pair:
    pipeline, dot, quantity = text.rpartition(".")
    header = understand(quantity)
    if not dot and not header:
        return Pair(stored_pipeline(text), "far_hz")
    if not dot or not header or header.target not in ("far_hz", *NETWORK_INPUTS):
        raise InputError(f"--uncovered has '{text}'. Give a pipeline, or its SNR or a mass, as in mbta.chirp_mass.")
    return Pair(stored_pipeline(pipeline), header.target)


def _uncovered_gap(text: str) -> Gap:
    pipeline, _, period = text.rpartition("@")
    runs = {run.lower(): edges for run, edges in RUN_EDGES.items()}
    with suppress(ValueError):
        if period.lower() in runs:
            return Gap(stored_pipeline(pipeline), *runs[period.lower()])
        first, last = period.split("..")
        start, end = _gps_time(first) if first else EARLIEST_GPS, _gps_time(last) if last else LATEST_GPS
        if EARLIEST_GPS <= start < end <= LATEST_GPS:
            return Gap(stored_pipeline(pipeline), start, end)
    raise InputError(
        f"--uncovered has '{text}'. After the @ give an observing run ({', '.join(RUN_EDGES)}), or a start and a later "
        "end, as GPS times or UTC dates: gstlal@2020-01-14..2020-03-01. Either may be left out."
    )


def _gps_time(text: str) -> float:
    if not math.isnan(gps_time := _number(text)):
        return gps_time
    moment = datetime.fromisoformat(text)
    return gps_from_unix(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
