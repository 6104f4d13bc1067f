"""Made-up values for a model's inputs, which suit what the model does with each."""

import math
import re
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16 and the 8-bit floats)
import numpy

from graphtools.formats.onnx import item_shape
from graphtools.model import Graph, Node
from graphtools.model.dtypes import BITS
from graphtools.runtime.input_uses import is_length, masks, table_rows, vocabulary
from graphtools.runtime.runner import CannotRun

_SEEDED_CONTAINERS = {(), ("optional",), ("sequence",), ("optional", "sequence")}


class Seeded:
    """Makes up the value of one input after another. `length` is what an input that counts positions is given."""

    def __init__(self, graph: Graph, seed: int, length: int) -> None:
        self._graph, self._seed, self._length = graph, seed, length
        self._random = numpy.random.default_rng(seed)

    def value(self, node: Node, shape: list[int]) -> Any:
        described = node.output_desc(0)
        if found := re.fullmatch(r"map\((string|int64), (float32|float64|int64|string)\)", described.dtype or ""):
            keys = vocabulary(self._graph, node) or numpy.arange(2).astype(_numpy_name(found[1])).tolist()
            values = self._random.uniform(1, 9, len(keys)).astype(_numpy_name(found[2]))
            return dict(zip(keys, values.tolist(), strict=True))
        *containers, dtype = (described.dtype or "").rstrip(")").split("(")
        if item_shape(described) is None:
            shape = [2]
        if tuple(containers) not in _SEEDED_CONTAINERS or not is_element_type(dtype):
            raise CannotRun(f"input {described.name!r} is a {described}, which cannot be made up. Give the inputs.")
        arrays = [
            numpy.asarray(self._numbers(node, dtype, shape)).astype(_numpy_name(dtype))
            for _ in range(2 if "sequence" in containers else 1)
        ]
        return arrays if "sequence" in containers else arrays[0]

    def _numbers(self, node: Node, dtype: str, shape: list[int]) -> Any:
        name, random, count = node.output_desc(0).name, self._random, math.prod(shape)
        if name in masks(self._graph):
            return numpy.full(shape, masks(self._graph)[name])
        if dtype == "bool":  # consecutive seeds take both branches of an If
            return numpy.full(shape, self._seed % 2 == 0) if count == 1 else random.integers(0, 2, shape)
        if "int" not in dtype and dtype != "string":
            # A few lone numbers are settings, such as a speed or a scale, and must be positive.
            is_setting = len(shape) < 2 and count <= 4
            return random.uniform(0.5, 1.5, shape) if is_setting else random.standard_normal(shape, "float32")
        if rows := table_rows(self._graph, node):
            return random.integers(0, min(rows, 2 ** (BITS.get(dtype, 8) - 1)), shape)
        if is_length(name) and len(shape) < 2:
            return numpy.full(shape, self._length)
        if BITS.get(dtype) == 8:
            return random.integers(0, 256, shape)
        # 1 is a valid count, size and divisor; 0 and 1 are valid indices nearly everywhere.
        return numpy.ones(shape) if len(shape) < 2 else random.integers(0, 2, shape)


def is_element_type(dtype: str) -> bool:
    return dtype in BITS or dtype == "string"


def _numpy_name(dtype: str) -> str:
    return dtype.replace("string", "str")
