"""Models as a freeze holds them, and the checks that one from outside passes before it scores anything."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gwcatdb.arrays import pack, require
from gwcatdb.domain import limits
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.methods import COMBINED, SUPPLIED
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers import Member, member_class
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.combined.model import Combiner
from gwcatdb.models.outliers import Envelope
from gwcatdb.models.supplied.calibrator import Calibrator
from gwcatdb.publish.freeze.archive import MAX_JSON_BYTES, Archive, MemberError

ForeignModel = Predictor | Combiner | Calibrator

#: What it takes to compute a score. Any other part stays private, as one that is added later will.
_PUBLIC_PARTS = ("preparation.", "member-", "calibration-")

# Together these bound the memory that scoring one batch takes, whatever shapes the file gives.
_MOST_PARTS = 500
_MOST_MODEL_BYTES = 512 * limits.MEBIBYTE
_WIDEST_ARRAY = 4096


def public_parts(classifier: str, parts: Mapping[str, bytes]) -> dict[str, bytes]:
    """The parts that hold no row of the training mock."""
    if classifier == COMBINED:
        return dict(parts)
    if classifier == SUPPLIED:
        return {name: parts[name] for name in sorted(parts) if name.startswith(_PUBLIC_PARTS)}
    kind = member_class(classifier)
    public = (name for name in sorted(parts) if kind.IS_PUBLIC and name.startswith(_PUBLIC_PARTS))
    return dict(kind.published(name, parts[name]) if "member-" in name else (name, parts[name]) for name in public)


def load_foreign_model(
    archive: Archive, files: Sequence[str], settings: ModelSettings, inputs: Sequence[Pair]
) -> ForeignModel:
    """A model from a freeze's files, each of which is checked before it is loaded."""
    if len(files) > _MOST_PARTS:
        raise MemberError(f"{files[0]} is one of more than {_MOST_PARTS} parts of one model.")
    parts, room = {}, _MOST_MODEL_BYTES
    kind = Member if settings.is_combined or settings.is_supplied else member_class(settings.classifier)
    for file in files:
        name = file.rpartition("/")[2]
        has_own_format = kind.SUFFIX != "npz" and name.startswith("member-")
        data = archive.read(file, min(room, MAX_JSON_BYTES) if has_own_format else room)
        try:
            if has_own_format:
                parts[name] = kind.checked(data, len(inputs) + len(settings.derived_features))
                room -= len(data)
            else:
                arrays = Archive(data, most_bytes=room)
                parts[name] = _checked_arrays(name, arrays)
                room -= arrays.unpacked_bytes
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise MemberError(f"{file} is not a part of a model that gwcatdb writes: {error}") from None
    if settings.is_combined:
        settings.require_known_rules()
        return Combiner.from_parts(inputs, parts)
    loader = Calibrator if settings.is_supplied else Predictor
    return loader.from_parts(settings, inputs, parts | {"envelope.npz": _open_envelope(inputs)})


def _open_envelope(inputs: Sequence[Pair]) -> bytes:
    """An envelope that marks no outlier.

    The real one is private, since it gives the mock's loudest and heaviest triggers.
    """
    blank = Envelope.fit(inputs, np.empty((0, len(inputs))))
    return pack(**{name: np.broadcast_to([-np.inf, np.inf], each.shape) for name, each in vars(blank).items()})


def _checked_arrays(part: str, archive: Archive) -> bytes:
    """An .npz part, checked and packed anew.

    An .npz file is a ZIP file too, and each array in it states its own size.
    """
    npy: Any = np.lib.format
    arrays = {}
    for name in archive.names:
        stream = io.BytesIO(archive.read(name))
        require(npy.read_magic(stream) == (1, 0), f"{name} has an unknown version")
        shape, is_fortran, dtype = npy.read_array_header_1_0(stream)
        require(dtype.kind in "fiub", f"{name} holds something other than numbers")
        if part.startswith("calibration-"):
            fits = len(shape) == 1
        elif part.startswith("member-"):
            fits = len(shape) <= 2 and max(shape, default=0) <= _WIDEST_ARRAY
        else:
            fits = math.prod(max(side, 1) for side in shape) <= _WIDEST_ARRAY
        require(fits, f"{name} has the shape {shape}")
        values = np.frombuffer(stream.read(), dtype)
        arrays[name.removesuffix(".npy")] = values.reshape(shape, order="F" if is_fortran else "C")
    return pack(**arrays)
