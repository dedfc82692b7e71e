"""Fits one classifier, and rounds its weights to the bytes that ship."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from training.examples import Example
from turnwatch.detectors.text.classifier import SCALE, SLOTS, ZERO, damping, features

SEED = 0
_INVERSE_PENALTY = 4.0


def fit(examples: Iterable[Example]) -> bytes:
    """A first model, from single texts, picks the telling sentence of each longer example."""
    distinct = list(dict.fromkeys(examples))
    labelled = {e.texts[0]: e.positive for e in distinct if len(e.texts) == 1}
    first = _fit(labelled)
    for example in distinct:
        if len(example.texts) > 1:
            scores = matrix(example.texts) @ first
            if scores.max() > -1:
                labelled[example.texts[int(scores.argmax())]] = True
    weights = np.round(_fit(labelled) * SCALE)
    return bytes((weights + ZERO).clip(0, 255).astype(np.uint8))


def matrix(texts: Sequence[str]) -> csr_matrix:
    rows = [*map(_slots, texts)]
    values = np.concatenate([np.full(len(row), 1 / damping(len(row))) for row in rows])
    starts = np.cumsum([0, *map(len, rows)])
    return csr_matrix((values, np.concatenate(rows), starts), shape=(len(rows), SLOTS))


@cache
def _slots(text: str) -> np.ndarray:
    return np.array(sorted(features(text)))


def _fit(labelled: dict[str, bool]) -> np.ndarray:
    # The start and end marks are in every text, and so serve as the intercept.
    model = LogisticRegression(
        C=_INVERSE_PENALTY,
        class_weight="balanced",
        fit_intercept=False,
        solver="liblinear",
        dual=True,
        random_state=SEED,
    )
    model.fit(matrix(list(labelled)), list(labelled.values()))
    return np.asarray(model.coef_[0])
