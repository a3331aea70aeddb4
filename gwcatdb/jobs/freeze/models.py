"""Models as a freeze holds them, and the checks that one from outside passes before it scores anything."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gwcatdb.domain import limits
from gwcatdb.domain.coverage import Pair
from gwcatdb.jobs.freeze.archive import MAX_JSON_BYTES, Archive, MemberError
from gwcatdb.stats.arrays import pack
from gwcatdb.stats.envelope import Envelope
from gwcatdb.stats.members import Trees
from gwcatdb.stats.predictor import Predictor

#: Its members are the rows of the training mock.
WITHHELD_CLASSIFIER = "knn"
#: What it takes to compute a score. Any other part stays private, as one that is added later will.
_PUBLIC_PARTS = ("preparation.", "member-", "calibration-")

# Together these bound the memory that scoring one batch takes, whatever shapes the file gives.
_MOST_PARTS = 500
_MOST_MODEL_BYTES = 512 * limits.MEBIBYTE
_WIDEST_ARRAY = 4096
_DEEPEST_TREE = 64
_NODE_LISTS = (
    "base_weights", "default_left", "left_children", "loss_changes", "parents", "right_children",
    "split_conditions", "split_indices", "split_type", "sum_hessian",
)  # fmt: skip


def public_parts(classifier: str, parts: Mapping[str, bytes]) -> dict[str, bytes]:
    """The parts that hold no row of the training mock. Trees become JSON, which can be checked before it is loaded."""
    if classifier == WITHHELD_CLASSIFIER:
        return {}
    public = {}
    for name in sorted(each for each in parts if each.startswith(_PUBLIC_PARTS)):
        if name.endswith(".ubj"):
            public[name.replace(".ubj", ".json")] = bytes(Trees.from_bytes(parts[name]).booster.save_raw("json"))
        else:
            public[name] = parts[name]
    return public


def load_foreign_predictor(
    archive: Archive, files: Sequence[str], classifier: str, inputs: Sequence[Pair]
) -> Predictor:
    if len(files) > _MOST_PARTS:
        raise MemberError(f"{files[0]} is one of more than {_MOST_PARTS} parts of one model.")
    parts, room = {}, _MOST_MODEL_BYTES
    for file in files:
        name = file.rpartition("/")[2]
        is_trees = classifier == "xgboost" and name.startswith("member-")
        data = archive.read(file, min(room, MAX_JSON_BYTES) if is_trees else room)
        try:
            if is_trees:
                parts[name] = _checked_trees(data, len(inputs))
                room -= len(data)
            else:
                arrays = Archive(data, most_bytes=room)
                parts[name] = _checked_arrays(name, arrays)
                room -= arrays.unpacked_bytes
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise MemberError(f"{file} is not a part of a model that gwcatdb writes: {error}") from None
    return Predictor.from_parts(classifier, inputs, parts | {"envelope.npz": _open_envelope(inputs)})


def _open_envelope(inputs: Sequence[Pair]) -> bytes:
    """One that marks no outlier. The real one is private, since it gives the mock's loudest and heaviest triggers."""
    blank = Envelope.fit(inputs, np.empty((0, len(inputs))))
    return pack(**{name: np.broadcast_to([-np.inf, np.inf], each.shape) for name, each in vars(blank).items()})


def _checked_arrays(part: str, archive: Archive) -> bytes:
    """An .npz file is a ZIP file too, and each array in it states its own size."""
    npy: Any = np.lib.format
    arrays = {}
    for name in archive.names:
        stream = io.BytesIO(archive.read(name))
        _require(npy.read_magic(stream) == (1, 0), f"{name} has an unknown version")
        shape, is_fortran, dtype = npy.read_array_header_1_0(stream)
        _require(dtype.kind in "fiub", f"{name} holds something other than numbers")
        if part.startswith("calibration-"):
            fits = len(shape) == 1
        elif part.startswith("member-"):
            fits = len(shape) <= 2 and max(shape, default=0) <= _WIDEST_ARRAY
        else:
            fits = math.prod(max(side, 1) for side in shape) <= _WIDEST_ARRAY
        _require(fits, f"{name} has the shape {shape}")
        values = np.frombuffer(stream.read(), dtype)
        arrays[name.removesuffix(".npy")] = values.reshape(shape, order="F" if is_fortran else "C")
    return pack(**arrays)


def _checked_trees(data: bytes, n_inputs: int) -> bytes:
    """XGBoost trusts the sizes and positions in a model file, and would read outside its memory for false ones."""
    document = json.loads(data)
    learner = document["learner"]
    booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
    model = booster["model"]
    trees = model["trees"]
    _require(
        (booster["name"], learner["objective"]["name"]) == ("gbtree", "binary:logistic")
        and (sizes["num_class"], sizes["num_target"], sizes["num_feature"]) == ("0", "1", str(n_inputs))
        and not any(model.get("cats", {}).values()),
        f"it is not a binary classifier of {n_inputs} numbers",
    )
    _require(
        model["gbtree_model_param"] == {"num_parallel_tree": "1", "num_trees": str(len(trees))}
        and model["tree_info"] == [0] * len(trees)
        and model["iteration_indptr"] == list(range(len(trees) + 1)),
        "it miscounts its trees",
    )
    for number, tree in enumerate(trees):
        _require(tree["id"] == number and _is_sound(tree, n_inputs), f"tree {number} is not a plain binary tree")
    # Written anew, so that XGBoost reads exactly what was checked.
    return json.dumps(document).encode()


def _is_sound(tree: Mapping[str, Any], n_inputs: int) -> bool:
    n_nodes = len(tree["parents"])
    sizes = {"num_deleted": "0", "num_feature": str(n_inputs), "num_nodes": str(n_nodes), "size_leaf_vector": "1"}
    if (
        tree["tree_param"] != sizes
        or any(len(tree[name]) != n_nodes for name in _NODE_LISTS)
        or any(tree[name] for name in tree if name.startswith("categories"))
        or any(tree["split_type"])
        or not all(0 <= index < n_inputs for index in tree["split_indices"])
    ):
        return False
    depths = {0: 0}
    for node, (left, right) in enumerate(zip(tree["left_children"], tree["right_children"], strict=True)):
        if (left, right) == (-1, -1):
            continue
        if node not in depths or not node < left == right - 1 or tree["parents"][left : right + 1] != [node, node]:
            return False
        depths[left] = depths[right] = depths[node] + 1
    return len(depths) == n_nodes and max(depths.values()) <= _DEEPEST_TREE


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(f"{otherwise}.")
