"""Interventional SHAP values of boosted trees, for many rows at once.

The values are those of shap's TreeExplainer, which walks every tree for each pair of a row and a reference row. But a
leaf's part depends only on which of the conditions on its path each of the two meets. So the reference rows are summed
up once for each leaf, in a table by the conditions that a row meets, and each row then only looks its values up.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from math import factorial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gwcatdb.arrays import Floats

#: Bounds the memory, in cells of a table or of a look-up.
_CELLS_PER_BATCH = 1 << 19
#: A leaf's value, and for each input on its path the range that leads there.
_Leaf = tuple[float, dict[int, tuple[float, float]]]


def tree_contributions(trees: Sequence[Mapping[str, Any]], rows: Floats, reference: Floats) -> Floats:
    """A value for each row and input, against the mean over the reference. `trees` is as in XGBoost's JSON."""
    by_length: dict[int, list[_Leaf]] = {}
    for leaf in (leaf for tree in trees for leaf in _leaves(tree) if leaf[1]):
        by_length.setdefault(len(leaf[1]), []).append(leaf)
    # XGBoost compares 32-bit floats. In 64 bits, a value that sits on a split could take the other branch.
    ours, theirs = (np.ascontiguousarray(each.T, np.float32) for each in (rows, reference))
    found = np.zeros(ours.shape)
    for length, leaves in by_length.items():
        step = max(1, _CELLS_PER_BATCH // max(len(rows), 2**length * length))
        for start in range(0, len(leaves), step):
            _add(found, leaves[start : start + step], ours, theirs)
    return found.T


def _leaves(tree: Mapping[str, Any]) -> Iterator[_Leaf]:
    lefts, rights = tree["left_children"], tree["right_children"]
    # A leaf keeps its value where a split keeps its threshold.
    inputs, numbers = tree["split_indices"], np.array(tree["split_conditions"], np.float32).tolist()
    open_nodes: list[tuple[int, dict[int, tuple[float, float]]]] = [(0, {})]
    for node, ranges in open_nodes:
        if lefts[node] < 0:
            yield numbers[node], ranges
            continue
        low, high = ranges.get(inputs[node], (-np.inf, np.inf))
        open_nodes.append((lefts[node], ranges | {inputs[node]: (low, min(high, numbers[node]))}))
        open_nodes.append((rights[node], ranges | {inputs[node]: (max(low, numbers[node]), high)}))


def _add(found: Floats, leaves: Sequence[_Leaf], ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> None:
    """For leaves whose paths have equally many inputs. The three arrays have a row for each input."""
    inputs = np.array([list(ranges) for _, ranges in leaves])
    limits = np.array([list(ranges.values()) for _, ranges in leaves], np.float32)
    n_leaves, length = inputs.shape

    def cells(columns: NDArray[np.float32]) -> NDArray[np.intp]:
        """For each leaf and row: its place in a table by leaf, and by the conditions met as bits."""
        met = np.zeros((n_leaves, columns.shape[1]), np.min_scalar_type(2**length))
        for bit in range(length):
            values = columns[inputs[:, bit]]
            met |= ((values >= limits[:, bit, :1]) & (values < limits[:, bit, 1:])).astype(met.dtype) << bit
        return (np.arange(n_leaves) << length)[:, np.newaxis] + met

    counts = np.bincount(cells(theirs).ravel(), minlength=n_leaves << length).reshape(n_leaves, -1)
    weights = counts * np.array([value / theirs.shape[1] for value, _ in leaves])[:, np.newaxis]
    our_cells = cells(ours)
    for bit, shares in enumerate(_shares(length)):
        found += np.eye(len(found))[:, inputs[:, bit]] @ (weights @ shares).take(our_cells)


@cache
def _shares(length: int) -> Floats:
    """Each input's share of a leaf's value, by the conditions that a reference row meets and those that a row meets.

    The leaf is reached if the inputs that only the row gets right are kept, and those that only the reference does
    are not. These are the Shapley values of that game.
    """
    bits = (np.arange(2**length) >> np.arange(length)[:, np.newaxis] & 1).astype(bool)
    theirs, ours = bits[:, :, np.newaxis], bits[:, np.newaxis, :]
    gains, losses, is_reachable = ours & ~theirs, theirs & ~ours, (ours | theirs).all(axis=0)
    n_gains, n_losses = gains.sum(axis=0), losses.sum(axis=0)
    factorials = np.array([factorial(each) for each in range(length + 1)], float)
    orders = factorials[n_gains] * factorials[n_losses] / factorials[n_gains + n_losses]
    return np.asarray(is_reachable * orders * (gains / np.maximum(n_gains, 1) - losses / np.maximum(n_losses, 1)))
