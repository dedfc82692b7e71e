"""Fits the boosted trees, and lays them out as `turnwatch.detectors.weighing.forest` reads them."""

from __future__ import annotations

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import lightgbm
import numpy as np

from training.statements import Sample
from turnwatch.detectors.weighing.forest import ABSENT

_TREES, _DEPTH = 400, 7
_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.06,
    "num_leaves": 24,
    "max_depth": _DEPTH,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.3,
    "lambda_l2": 3,
    "max_bin": 31,
    "seed": 0,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
# Real agents count most. The rules were tuned on the small sets, where they look too good.
_WEIGHTS = {"claims-agents": 1.5, "written": 1.0, "claims-sgd": 0.5}
_OTHER_WEIGHT = 0.3


def fit(samples: Sequence[Sample]) -> bytes:
    labelled = [sample for sample in samples if sample.is_false is not None]
    names = sorted({name for sample in labelled for name in sample.signs})
    data = lightgbm.Dataset(
        np.array([[s.signs.get(name, ABSENT) for name in names] for s in labelled], np.float32),
        [int(sample.is_false) for sample in labelled],
        weight=[_WEIGHTS.get(s.conversation.collection, _OTHER_WEIGHT) for s in labelled],
    )
    trees = lightgbm.train(_PARAMETERS, data, _TREES).dump_model()["tree_info"]
    return _laid_out([tree["tree_structure"] for tree in trees], names)


def _laid_out(roots: list[dict[str, Any]], names: list[str]) -> bytes:
    nodes, left = list(roots), []
    for at, node in enumerate(nodes):
        left.append(len(nodes) if "threshold" in node else at)
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    stored = BytesIO()
    np.savez_compressed(
        stored,
        names=names,
        depth=_DEPTH,
        roots=np.arange(len(roots), dtype=np.int32),
        left=np.array(left, np.int32),
        sign=np.array([node.get("split_feature", 0) for node in nodes], np.int16),
        threshold=np.array([node.get("threshold", np.inf) for node in nodes], np.float32),
        value=np.array([node.get("leaf_value", 0) for node in nodes], np.float32),
    )
    return stored.getvalue()
