"""Boosted trees."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from gwcatdb.arrays import Floats, require
from gwcatdb.models.classifiers import Member, Task
from gwcatdb.models.classifiers.tree_shap import tree_contributions

_DEEPEST_TREE = 64
_NODE_LISTS = (
    "base_weights", "default_left", "left_children", "loss_changes", "parents", "right_children",
    "split_conditions", "split_indices", "split_type", "sum_hessian",
)  # fmt: skip


@dataclass(frozen=True)
class Trees(Member):
    """An XGBoost booster, kept in XGBoost's own UBJSON format."""

    HYPERPARAMETERS: ClassVar = {"trees": 96, "depth": 4, "learning_rate": 0.1, "subsample": 0.7, "column_share": 0.6}
    GRID = tuple({"trees": trees, "depth": depth} for trees in (24, 48, 96, 192) for depth in (2, 3, 4, 6, 8))
    IS_PUBLIC = True
    SUFFIX = "ubj"

    booster: Any

    @classmethod
    def fit(cls, task: Task) -> Self:
        import xgboost

        parameters = {"objective": "binary:logistic", "seed": task.seed, "nthread": 1}
        parameters |= task.options(
            depth="max_depth", learning_rate="eta", subsample="subsample", column_share="colsample_bynode"
        )
        if task.is_rising.any():
            parameters["monotone_constraints"] = tuple(task.is_rising.astype(int).tolist())
        rows = xgboost.DMatrix(task.matrix, task.is_signal, nthread=1)
        return cls(xgboost.train(parameters, rows, int(task.hyperparameters["trees"])))

    def log_odds(self, matrix: Floats) -> Floats:
        return np.asarray(self.booster.inplace_predict(matrix, predict_type="margin"), dtype=np.float64)

    def to_bytes(self) -> bytes:
        return bytes(self.booster.save_raw("ubj"))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        import xgboost

        return cls(xgboost.Booster(model_file=bytearray(data)))

    def exact_contributions(self, rows: Floats, reference: Floats) -> Floats:
        trees = json.loads(self.booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        return tree_contributions(trees, rows, reference)

    @classmethod
    def published(cls, name: str, data: bytes) -> tuple[str, bytes]:
        """As JSON, which can be checked before it is loaded."""
        return name.replace(".ubj", ".json"), bytes(cls.from_bytes(data).booster.save_raw("json"))

    @classmethod
    def checked(cls, data: bytes, n_columns: int) -> bytes:
        """XGBoost trusts the sizes and positions in a model file, and would read outside its memory for false ones."""
        document = json.loads(data)
        learner = document["learner"]
        booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
        model = booster["model"]
        trees = model["trees"]
        require(
            (booster["name"], learner["objective"]["name"]) == ("gbtree", "binary:logistic")
            and (sizes["num_class"], sizes["num_target"], sizes["num_feature"]) == ("0", "1", str(n_columns))
            and not any(model.get("cats", {}).values()),
            f"it is not a binary classifier of {n_columns} numbers",
        )
        require(
            model["gbtree_model_param"] == {"num_parallel_tree": "1", "num_trees": str(len(trees))}
            and model["tree_info"] == [0] * len(trees)
            and model["iteration_indptr"] == list(range(len(trees) + 1)),
            "it miscounts its trees",
        )
        for number, tree in enumerate(trees):
            require(tree["id"] == number and _is_sound(tree, n_columns), f"tree {number} is not a plain binary tree")
        # Written anew, so that XGBoost reads exactly what was checked.
        return json.dumps(document).encode()


def _is_sound(tree: Mapping[str, Any], n_columns: int) -> bool:
    n_nodes = len(tree["parents"])
    sizes = {"num_deleted": "0", "num_feature": str(n_columns), "num_nodes": str(n_nodes), "size_leaf_vector": "1"}
    if (
        tree["tree_param"] != sizes
        or any(len(tree[name]) != n_nodes for name in _NODE_LISTS)
        or any(tree[name] for name in tree if name.startswith("categories"))
        or any(tree["split_type"])
        or not all(0 <= index < n_columns for index in tree["split_indices"])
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
