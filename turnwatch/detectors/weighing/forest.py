"""Boosted trees over named signs. `make train` writes them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from itertools import repeat
from typing import IO

ABSENT = -1.0  # the value of a sign that does not apply


class Forest:
    """A node's children lie side by side, and a leaf leads back to itself."""

    def __init__(self, stored: IO[bytes]) -> None:
        import numpy  # slow to load, and most commands never need it

        arrays = dict(numpy.load(stored, allow_pickle=False))
        self._names: list[str] = arrays["names"].tolist()
        self._depth = int(arrays["depth"])
        self._roots, self._sign, self._left = (
            arrays[name].astype(numpy.intp) for name in ("roots", "sign", "left")
        )
        self._threshold, self._value = arrays["threshold"], arrays["value"]
        self._as_array = numpy.fromiter

    def probability(self, signs: Mapping[str, float]) -> float:
        values = self._as_array(map(signs.get, self._names, repeat(ABSENT)), "float32")
        nodes = self._roots
        for _ in range(self._depth):
            nodes = self._left[nodes] + (values[self._sign[nodes]] > self._threshold[nodes])
        return 1 / (1 + math.exp(-self._value[nodes].sum()))


@cache
def shipped_forest() -> Forest:
    with files("turnwatch.detectors").joinpath("weights", "forest.npz").open("rb") as stored:
        return Forest(stored)
