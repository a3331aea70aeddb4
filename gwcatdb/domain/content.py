"""The whole content of a revision, ready to be stored."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gwcatdb.domain.coverage import Coverage, Gap, Pair
from gwcatdb.domain.frames import INJECTION_COLUMNS, TRIGGER_COLUMNS, places
from gwcatdb.domain.records import Source

#: Stands for a search's name in a factor that is given for all of them.
EVERY_SEARCH = ""


@dataclass(frozen=True)
class Declared:
    """What a user states about coverage and FARs, where the triggers cannot show it.

    In `uncovered`, a pipeline's FAR stands for the whole pipeline. `confirmed` are the checks that it overrules.
    `pipelines` searched all the data, but for their `gaps`. `far_factors` are how much too low each search's FARs are
    in its files. A `livetime_s` of zero takes an earlier one back.
    """

    pipelines: tuple[str, ...] = ()
    far_cut_hz: float | None = None
    uncovered: tuple[Pair, ...] = ()
    confirmed: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    far_factors: tuple[tuple[str, float], ...] = ()
    livetime_s: float | None = None

    def uncovered_option(self, more: Iterable[str]) -> str:
        """`--uncovered` with more in it, for a remedy. It replaces the one given, so it loses none of that."""
        pairs = (".".join(pair).removesuffix(".far_hz") for pair in self.uncovered)
        words = dict.fromkeys([*pairs, *(gap.option for gap in self.gaps), *more])
        return f"--uncovered {','.join(words)}" if words else ""

    def searched_option(self, more: Iterable[str], gaps: Iterable[Gap]) -> str:
        """`--searched` with more in it. That would take back those searches' gaps, so it declares them too."""
        names = sorted({*self.pipelines, *more})
        kept = self.uncovered_option(gap.option for gap in gaps if gap.pipeline in names)
        return f"--searched {','.join(names)} {kept}".strip()

    def respelt(self, old: str, new: str) -> "Declared":
        """A copy with one pipeline under another name."""
        pipelines = sorted({new if each == old else each for each in self.pipelines})
        uncovered = (Pair(new, pair.quantity) if pair.pipeline == old else pair for pair in self.uncovered)
        gaps = (gap._replace(pipeline=new) if gap.pipeline == old else gap for gap in self.gaps)
        factors = tuple((new if name == old else name, factor) for name, factor in self.far_factors)
        return replace(
            self, pipelines=tuple(pipelines), uncovered=tuple(uncovered), gaps=tuple(gaps), far_factors=factors
        )


@dataclass(frozen=True)
class Content:
    """A whole revision in memory: its triggers, candidates, injections and coverage.

    Every frame is in an order that depends on its values alone, and is indexed by position. `triggers` is a trigger
    frame with `candidate` and `is_loudest`. `candidates` has `gps_time`, `span_s`, its detectors, `superevent_status`,
    `label` and `injection`. `candidate` and `injection` are positions in those frames.
    """

    triggers: pd.DataFrame
    candidates: pd.DataFrame
    injections: pd.DataFrame
    coverage: Coverage
    declared: Declared
    sources: tuple[Source, ...]
    is_simulated: bool

    @property
    def n_signals(self) -> int | None:
        """How many candidates are labelled as signals, or None where there are no labels."""
        labels = self.candidates["label"]
        return int(labels.sum()) if labels.notna().all() else None

    @property
    def is_mock(self) -> bool:
        """Whether it is labelled or simulated. Simulated triggers stay off the real timeline even without labels."""
        return self.n_signals is not None or self.is_simulated

    def places_of(self, candidates: Iterable[int]) -> str:
        """The files and rows that these candidates came from, for a message."""
        return places(self.triggers[self.triggers["candidate"].isin(list(candidates))])

    @cached_property
    def sha256(self) -> str:
        """A checksum of the values, whatever files, order and spelling they came in.

        Empty columns are left out, so that a column added to the format changes no checksum.
        """
        pairs = sorted(map(tuple, self.coverage.pairs))
        digest = hashlib.sha256(repr((pairs, self.coverage.far_cut_hz, self.is_simulated)).encode())
        for gap in self.coverage.gaps:
            digest.update(repr((gap.pipeline, float(gap.gps_start), float(gap.gps_end))).encode())
        if self.declared.far_factors or self.declared.livetime_s:
            digest.update(repr((self.declared.far_factors, self.declared.livetime_s)).encode())
        frames = {
            "triggers": self.triggers[list(TRIGGER_COLUMNS)].drop(columns="label"),
            "candidates": self.candidates[["label"]],
            "injections": self.injections[list(INJECTION_COLUMNS)],
        }
        for frame_name, frame in frames.items():
            for name in sorted(frame.columns):
                if frame[name].notna().any():
                    digest.update(f"\0{frame_name}.{name}\0".encode() + canonical_bytes(frame[name]))
        return digest.hexdigest()


def canonical_bytes(column: pd.Series) -> bytes:
    """A column's values as bytes for a checksum, which are the same for equal values."""
    if column.dtype != np.float64:
        return "\0".join(column.fillna("").tolist()).encode()
    # NaN and zero each have more than one bit pattern. No stored value is infinite.
    return np.ascontiguousarray(column.fillna(np.inf) + 0.0, dtype="<f8").tobytes()
