"""Strain around an event, from GWOSC's HDF5, gwpy's HDF5 or frame files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.followup import extra
from gwcatdb.followup.files import open_hdf5, reading, text

KNOWN_DETECTORS = ("H1", "L1", "V1", "K1")
_FRAME_MAGIC = b"IGWD"
_STRAIN_CHANNEL = re.compile(r"STRAIN|Hrec", re.IGNORECASE)


@dataclass(frozen=True)
class Strain:
    """One detector's strain. Missing samples are NaN. `source` names the files, or GWOSC."""

    detector: str
    start_gps: float
    rate_hz: float
    values: NDArray[np.float64]
    source: str

    @property
    def end_gps(self) -> float:
        return self.start_gps + len(self.values) / self.rate_hz

    def index(self, gps_time: float) -> int:
        return round((gps_time - self.start_gps) * self.rate_hz)

    def part(self, first: int, end: int) -> "Strain":
        return replace(self, start_gps=self.start_gps + first / self.rate_hz, values=self.values[first:end])


@dataclass(frozen=True)
class Need:
    """The strain that a job cannot do without, and how much more on either side helps to measure the noise."""

    event: str
    gps_time: float
    start_gps: float
    end_gps: float
    margin_s: float

    @property
    def widest(self) -> tuple[int, int]:
        return int(self.start_gps - self.margin_s), int(self.end_gps + self.margin_s) + 1


@dataclass(frozen=True)
class _Piece:
    """What a file has inside the wanted span, and the span of the whole file."""

    strain: Strain
    span: tuple[float, float]


def read_strain(paths: Sequence[Path], need: Need, source: str | None = None) -> list[Strain]:
    """Each detector's unbroken stretch around the event. A detector's files are joined.

    `source` says where the strain is from, in place of the files' names.
    """
    pieces = defaultdict(list)
    for path in dict.fromkeys(paths):
        with reading(path):
            for piece in _read_file(path, *need.widest):
                pieces[piece.strain.detector].append(piece)
    joined = (_joined(pieces[name], need) for name in KNOWN_DETECTORS if name in pieces)
    return [_unbroken(replace(strain, source=source or strain.source), need) for strain in joined]


def _from_series(series: Any, detector: str, source: str) -> Strain:
    values = np.asarray(series.value, dtype=float)
    return Strain(detector, float(series.t0.value), float(series.sample_rate.value), values, source)


def _read_file(path: Path, start_gps: float, end_gps: float) -> list[_Piece]:
    if h5py.is_hdf5(path):
        with open_hdf5(path) as file:
            pieces = list(_hdf5_pieces(file, path, start_gps, end_gps))
    else:
        with path.open("rb") as stream:
            is_frame = stream.read(len(_FRAME_MAGIC)) == _FRAME_MAGIC
        pieces = list(_frame_pieces(path, start_gps, end_gps)) if is_frame else []
    if not pieces:
        raise InputError(f"{path} holds no strain. Give HDF5 from GWOSC or gwpy, or a frame file (.gwf).")
    return pieces


def _hdf5_pieces(file: h5py.File, path: Path, start_gps: float, end_gps: float) -> Iterator[_Piece]:
    if "strain/Strain" in file:
        series = [(text(file.get("meta/Detector")), file["strain/Strain"], "Xstart", "Xspacing")]
    else:
        series = [(text(each.attrs.get("channel")) or name, each, "x0", "dx") for name, each in file.items()]
    for name, dataset, start_key, step_key in series:
        if not isinstance(dataset, h5py.Dataset) or dataset.ndim != 1 or {start_key, step_key} - set(dataset.attrs):
            continue
        first_gps, rate_hz = float(dataset.attrs[start_key]), 1 / float(dataset.attrs[step_key])
        first, end = (max(0, round((time - first_gps) * rate_hz)) for time in (start_gps, end_gps))
        values = dataset[first:end].astype(float)
        strain = Strain(_detector(name, path), first_gps + first / rate_hz, rate_hz, values, path.name)
        yield _Piece(strain, (first_gps, first_gps + len(dataset) / rate_hz))


def _frame_pieces(path: Path, start_gps: float, end_gps: float) -> Iterator[_Piece]:
    frames, series_type = extra.load("gwpy.io.gwf"), extra.load("gwpy.timeseries").TimeSeries
    try:
        channels = [name for name in frames.get_channel_names(str(path)) if _STRAIN_CHANNEL.search(name)]
        if len({name[:2] for name in channels}) < len(channels):
            raise InputError(f"{path} has several strain channels: {listed(channels)}. Save one of them with gwpy.")
        for channel in channels:
            first, last = map(float, frames.data_segments([str(path)], channel).extent())
            start, end = max(first, start_gps), min(last, end_gps)
            strain = Strain(_detector(channel, path), first, 1.0, np.empty(0), path.name)
            if start < end:
                series = series_type.read(str(path), channel, start=start, end=end, format="gwf")
                strain = _from_series(series, strain.detector, path.name)
            yield _Piece(strain, (first, last))
    except RuntimeError as error:
        raise OSError(str(error).partition("\n")[0].rstrip(".")) from None


def _detector(channel: str | None, path: Path) -> str:
    for name in (channel or "", path.name):
        if found := re.search(rf"(?<![A-Z0-9])({'|'.join(KNOWN_DETECTORS)})(?![0-9])", name.upper()):
            return found[1]
    raise InputError(
        f"{path} does not say which detector it is from. Put one of {listed(KNOWN_DETECTORS)} in its name."
    )


def _joined(pieces: Sequence[_Piece], need: Need) -> Strain:
    parts = [piece.strain for piece in pieces if len(piece.strain.values)]
    first, last = min(piece.span[0] for piece in pieces), max(piece.span[1] for piece in pieces)
    if not first <= need.gps_time < last or not parts:
        spans = listed(f"{each.strain.source} covers GPS {each.span[0]:.0f} to {each.span[1]:.0f}" for each in pieces)
        raise InputError(
            f"The {pieces[0].strain.detector} strain misses {need.event}, which is at GPS {need.gps_time:.2f}: "
            f"{spans}. Give a file that holds that time."
        )
    source = listed(part.source for part in parts)
    if len({part.rate_hz for part in parts}) > 1:
        raise InputError(f"{source} have different sample rates. Give files of one rate for each detector.")
    earliest = min(parts, key=lambda part: part.start_gps)
    values = np.full(max(earliest.index(part.end_gps) for part in parts), np.nan)
    for part in parts:
        place = values[earliest.index(part.start_gps) : earliest.index(part.end_gps)]
        if np.any(np.abs(place - part.values) > 0):
            raise InputError(f"{source} give different {part.detector} strain for the same time. Give one of them.")
        np.copyto(place, part.values, where=np.isfinite(part.values))
    return replace(earliest, values=values, source=source)


def _unbroken(strain: Strain, need: Need) -> Strain:
    """The longest stretch without a gap that holds what is needed."""
    subject = f"The {strain.detector} strain from {strain.source}"
    wanted = f"{need.event} needs unbroken strain from GPS {need.start_gps:.2f} to {need.end_gps:.2f}"
    first, end = strain.index(need.start_gps), strain.index(need.end_gps)
    # GWOSC marks missing data as NaN, and frames and gates as runs of zeros.
    is_zero = strain.values == 0
    missing = np.flatnonzero(~np.isfinite(strain.values) | (is_zero & (np.roll(is_zero, 1) | np.roll(is_zero, -1))))
    if len(inside := missing[(missing >= first) & (missing < end)]):
        gap_start, gap_end = strain.start_gps + (inside[[0, -1]] + [0, 1]) / strain.rate_hz
        raise InputError(
            f"{subject} has a gap from GPS {gap_start:.2f} to {gap_end:.2f}, and {wanted}. "
            "Give a file that fills it, or leave this detector out."
        )
    if first < 0 or end > len(strain.values):
        edge = f"starts at GPS {strain.start_gps:.2f}" if first < 0 else f"ends at GPS {strain.end_gps:.2f}"
        raise InputError(f"{subject} {edge}, and {wanted}. Give a longer file, or the next one too.")
    return strain.part(
        int(missing[missing < first].max(initial=-1)) + 1, int(missing[missing >= end].min(initial=len(strain.values)))
    )
