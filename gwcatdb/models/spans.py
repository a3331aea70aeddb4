"""Scoring each candidate for the searches that ran at its time.

Not covered is not "not detected". So a version has a further fit for each smaller set of its searches that some span
had, made just as a version for that coverage alone would be.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, cast

import pandas as pd

from gwcatdb.domain.coverage import Coverage, Gap, Pair, pipelines_of
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.gps import utc_text
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.units import NO_FAR_CUT
from gwcatdb.models.interface import Model

_Model = TypeVar("_Model", bound=Model)
_Part = TypeVar("_Part")


def inputs_of(searches: Sequence[str], inputs: Sequence[Pair]) -> tuple[Pair, ...]:
    return tuple(pair for pair in inputs if pair.pipeline in searches)


def fit_for(model: _Model, searches: Sequence[str]) -> _Model:
    """The one of a model's fits that reads just these of its searches."""
    fits = {pipelines_of(fit.inputs): cast("_Model", fit) for fit in model.span_fits}
    return model if tuple(searches) == pipelines_of(model.inputs) else fits[tuple(searches)]


def by_fit(
    model: Model, gaps: Sequence[Gap], loudest: pd.DataFrame, gps_times: pd.Series
) -> Iterator[tuple[Model, pd.DataFrame]]:
    """Each fit that has candidates to score, with all the triggers of those. `gps_times` is by candidate id.

    There is always one, which is the model itself if there are no such candidates.
    """
    coverage = Coverage(frozenset(model.inputs), NO_FAR_CUT, tuple(gaps))
    read = read_by(loudest, coverage.pipelines)
    if not gaps or read.empty:
        yield model, loudest
        return
    times = read["candidate_id"].map(gps_times)
    ids_by_searches: dict[tuple[str, ...], list[int]] = {}
    for span in coverage.spans:
        inside = read[times.between(span.gps_start, span.gps_end, inclusive="left")]
        if len(strays := inside[~inside["pipeline"].isin(span.searches)]):
            search, when = strays["pipeline"].iloc[0], utc_text(gps_times[strays["candidate_id"].iloc[0]])
            raise RefusedError(
                f"In this release {printed_pipeline(search)} was not running at {when}, so no model of it can read a "
                "trigger from then. Leave that trigger out."
            )
        if len(inside):
            ids_by_searches.setdefault(span.searches, []).extend(inside["candidate_id"])
    for searches, ids in ids_by_searches.items():
        yield fit_for(model, searches), loudest[loudest["candidate_id"].isin(ids)]


def joined_parts(of_each_fit: Sequence[Mapping[str, _Part]]) -> dict[str, _Part]:
    """The parts of a version's fits as one set. The first fit is its own, and each further one has a folder."""
    return {_folder(number) + name: part for number, parts in enumerate(of_each_fit) for name, part in parts.items()}


def parts_by_fit(parts: Mapping[str, _Part], n_span_fits: int) -> list[dict[str, _Part]]:
    """The reverse of `joined_parts`."""
    by_folder: dict[str, dict[str, _Part]] = {}
    for path, part in parts.items():
        folder, slash, name = path.rpartition("/")
        by_folder.setdefault(folder + slash, {})[name] = part
    return [by_folder.get(_folder(number), {}) for number in range(n_span_fits + 1)]


def load_fits(
    load: Callable[[tuple[Pair, ...], dict[str, _Part]], Model],
    inputs: tuple[Pair, ...],
    span_searches: Sequence[Sequence[str]],
    parts: Mapping[str, _Part],
) -> Model:
    """A model with its further fits. `load` makes one fit from its inputs and its own parts."""
    each_inputs = [inputs, *(inputs_of(searches, inputs) for searches in span_searches)]
    model, *span_fits = map(load, each_inputs, parts_by_fit(parts, len(span_searches)))
    return replace(model, span_fits=tuple(span_fits))


def _folder(number: int) -> str:
    # A search's name is the user's text, so it is in no path.
    return f"span-{number}/" if number else ""
