"""The checks that a model from a freeze passes before it scores anything."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gwcatdb.arrays import pack, require
from gwcatdb.db.freezes import MANIFEST
from gwcatdb.domain import limits
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.interface import Model, model_class
from gwcatdb.models.spans import load_fits
from gwcatdb.publish.freeze.archive import MAX_JSON_BYTES, Archive, MemberError

# Together these bound the memory that scoring one batch takes, whatever shapes the file gives.
_MOST_PARTS, _MOST_SPAN_FITS = 500, 500
_MOST_MODEL_BYTES = 512 * limits.MEBIBYTE
_WIDEST_ARRAY = 4096


def load_foreign_model(
    archive: Archive,
    files: Sequence[str],
    settings: ModelSettings,
    inputs: tuple[Pair, ...],
    span_searches: Sequence[Sequence[str]],
) -> Model:
    """A model from a freeze's files, each of which is checked before it is loaded."""
    if len(span_searches) > _MOST_SPAN_FITS:
        raise MemberError(f"{MANIFEST} gives one model more than {_MOST_SPAN_FITS} further fits.")
    kind, room = model_class(settings.classifier), _MOST_MODEL_BYTES

    def load(own_inputs: tuple[Pair, ...], own_files: Mapping[str, str]) -> Model:
        nonlocal room
        if len(own_files) > _MOST_PARTS:
            raise MemberError(f"{files[0]} is one of more than {_MOST_PARTS} parts of one model.")
        parts = {}
        for name, file in own_files.items():
            own_checker = kind.part_checker(settings, own_inputs, name)
            data = archive.read(file, min(room, MAX_JSON_BYTES) if own_checker else room)
            try:
                if own_checker:
                    parts[name] = own_checker(data)
                    room -= len(data)
                else:
                    arrays = Archive(data, most_bytes=room)
                    parts[name] = _checked_arrays(name, arrays)
                    room -= arrays.unpacked_bytes
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                raise MemberError(f"{file} is not a part of a model that gwcatdb writes: {error}") from None
        settings.require_known_rules()
        return kind.from_public_parts(settings, own_inputs, parts)

    # Each file is models/ID/ and then the part's name.
    return load_fits(load, inputs, span_searches, {file.split("/", 2)[-1]: file for file in files})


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
