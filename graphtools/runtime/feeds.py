"""A model's inputs: made from a seed, or the user's own, checked against the model."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16 and the 8-bit floats)
import numpy

from graphtools.errors import GraphToolsError, did_you_mean, listing
from graphtools.formats.data.arrays import gathered
from graphtools.formats.onnx import item_shape
from graphtools.limits import MAX_SEEDED_ELEMENTS
from graphtools.model import Descriptor, Graph, Node, Port, per_graph, reads, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.dtypes import BITS
from graphtools.model.ports import disagreements
from graphtools.model.values import int_attr
from graphtools.runtime.runner import CannotRun
from graphtools.runtime.values import Values, is_text
from graphtools.vocabulary import ops

_SIZES = ((2, 7), (3, 12), (1, 7), (1, 12), (1, 32), (1, 64), (1, 224), (1, 1))
"""Batch and length, in the order in which they are tried. Many models take only a batch of 1, or round sizes."""
_MOST_AXES = 64
_KEEPS_VALUES = {"Cast", "Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Transpose", "Expand", "Tile"}
_KEEPS_VALUES |= {"Slice", "Split", "Concat", "Gather"}
_SEEDED_CONTAINERS = {(), ("optional",), ("sequence",), ("optional", "sequence")}
_LOOKUPS = {"Gather", "GatherElements", "GatherBlockQuantized"}


def _inputs(graph: Graph) -> list[Node]:
    return [graph.nodes[position] for position in topology(graph).of_type([ops.DATA])]


def _has_default(node: Node) -> bool:
    return "value" in node.attrs or "sparse_value" in node.attrs


def _dim_names(descriptor: Descriptor) -> list[str | int]:
    shape = item_shape(descriptor) or ()
    return [f"{descriptor.name}[{axis}]" if dim == -1 else dim for axis, dim in enumerate(shape)]


@checks_graphs
def input_sizes(graph: Graph, batch: int = _SIZES[0][0], length: int = _SIZES[0][1]) -> dict[str, int]:
    """A size for each symbolic dimension of the inputs. One without a name is called `INPUT[AXIS]`.

    >>> from graphtools import load_sample
    >>> input_sizes(load_sample("text_classifier"))
    {'batch': 2, 'tokens': 7}
    """
    shapes = [_dim_names(node.output_desc(0)) for node in _inputs(graph) if not _has_default(node)]
    inner = {dim for shape in shapes for dim in shape[1:]}
    return {dim: length if dim in inner else batch for shape in shapes for dim in shape if isinstance(dim, str)}


@checks_graphs
def make_feeds(graph: Graph, *, seed: int = 0, sizes: Mapping[str, int] | None = None) -> Values:
    """Seeded values for every input that has no default. Integers stay within the tables that they index.

    >>> from graphtools import load_sample
    >>> make_feeds(load_sample("text_classifier"), sizes={"tokens": 5})["ids"].shape
    (2, 5)
    """
    chosen = input_sizes(graph)
    for name, size in (sizes or {}).items():
        if name not in chosen:
            hint = did_you_mean(name, chosen) or (f" They have {listing(chosen)}." if chosen else "")
            raise GraphToolsError(f"the inputs have no symbolic dimension {name!r}.{hint}")
        if size < 0:
            raise GraphToolsError(f"dimension {name!r} cannot have size {size}.")
        chosen[name] = size
    nodes = [node for node in _inputs(graph) if not _has_default(node)]
    shapes = [[chosen[d] if isinstance(d, str) else d for d in _dim_names(node.output_desc(0))] for node in nodes]
    counts = (Descriptor(shape=tuple(max(size, 1) for size in shape)).elements for shape in shapes)
    if sum(count or math.inf for count in counts) > MAX_SEEDED_ELEMENTS:
        raise CannotRun(
            f"seeded inputs would pass the limit of {MAX_SEEDED_ELEMENTS:,} elements. Choose smaller sizes."
        )
    if (rank := max(map(len, shapes), default=0)) > _MOST_AXES:
        raise CannotRun(f"an input has {rank:,} dimensions, past NumPy's limit of {_MOST_AXES}.")
    lengths = [chosen[d] for node in nodes for d in _dim_names(node.output_desc(0))[1:] if isinstance(d, str)]
    seeded = _Seeded(graph, abs(seed), min(lengths, default=1))
    return {node.output_desc(0).name: seeded.value(node, shape) for node, shape in zip(nodes, shapes, strict=True)}


@checks_graphs
def feeds_to_try(graph: Graph, *, seed: int = 0, sizes: Mapping[str, int] | None = None) -> Iterator[Values]:
    """Seeded feeds at one size after another, each with a new seed, for a caller that stops when enough have run.

    >>> from graphtools import load_sample
    >>> [feeds["ids"].shape for feeds in feeds_to_try(load_sample("text_classifier"), sizes={"batch": 4})][:2]
    [(4, 7), (4, 12)]
    """
    every = [{**input_sizes(graph, *pair), **(sizes or {})} for pair in _SIZES]
    distinct = [chosen for number, chosen in enumerate(every) if chosen not in every[:number]]
    first, *others = distinct
    yield make_feeds(graph, seed=seed, sizes=first)
    for offset, chosen in enumerate(others or [first], 1):
        with suppress(CannotRun):  # too large at this size
            yield make_feeds(graph, seed=seed + offset, sizes=chosen)


def refuse_sizes(sizes: Mapping[str, int] | None) -> None:
    """For a caller that was given inputs."""
    if sizes:
        raise GraphToolsError("the inputs given have their own sizes. Give inputs or set dimensions, not both.")


class _Seeded:
    def __init__(self, graph: Graph, seed: int, length: int) -> None:
        self._graph, self._seed, self._length = graph, seed, length
        self._random = numpy.random.default_rng(seed)

    def value(self, node: Node, shape: list[int]) -> Any:
        described = node.output_desc(0)
        if found := re.fullmatch(r"map\((string|int64), (float32|float64|int64|string)\)", described.dtype or ""):
            keys = _vocabulary(self._graph, node) or numpy.arange(2).astype(_numpy_name(found[1])).tolist()
            values = self._random.uniform(1, 9, len(keys)).astype(_numpy_name(found[2]))
            return dict(zip(keys, values.tolist(), strict=True))
        *containers, dtype = (described.dtype or "").rstrip(")").split("(")
        if item_shape(described) is None:
            shape = [2]
        if tuple(containers) not in _SEEDED_CONTAINERS or not _is_element_type(dtype):
            raise CannotRun(f"input {described.name!r} is a {described}, which cannot be made up. Give the inputs.")
        arrays = [
            numpy.asarray(self._numbers(node, dtype, shape)).astype(_numpy_name(dtype))
            for _ in range(2 if "sequence" in containers else 1)
        ]
        return arrays if "sequence" in containers else arrays[0]

    def _numbers(self, node: Node, dtype: str, shape: list[int]) -> Any:
        name, random, count = node.output_desc(0).name.lower(), self._random, math.prod(shape)
        if "mask" in name:
            return numpy.ones(shape)
        if dtype == "bool":  # consecutive seeds take both branches of an If
            return numpy.full(shape, self._seed % 2 == 0) if count == 1 else random.integers(0, 2, shape)
        if "int" not in dtype and dtype != "string":
            # A few lone numbers are settings, such as a speed or a scale, and must be positive.
            is_setting = len(shape) < 2 and count <= 4
            return random.uniform(0.5, 1.5, shape) if is_setting else random.standard_normal(shape, "float32")
        if rows := _table_rows(self._graph, node):
            return random.integers(0, min(rows, 2 ** (BITS.get(dtype, 8) - 1)), shape)
        if "len" in name and len(shape) < 2:
            return numpy.full(shape, self._length)
        if BITS.get(dtype) == 8:
            return random.integers(0, 256, shape)
        # 1 is a valid count, size and divisor; 0 and 1 are valid indices nearly everywhere.
        return numpy.ones(shape) if len(shape) < 2 else random.integers(0, 2, shape)


def _is_element_type(dtype: str) -> bool:
    return dtype in BITS or dtype == "string"


def _numpy_name(dtype: str) -> str:
    return dtype.replace("string", "str")


def _vocabulary(graph: Graph, node: Node) -> list[Any]:
    """The keys that a DictVectorizer looks for in this input."""
    attrs = (item for reader in _readers(graph).get(Port(node.name), ()) for item in reader.attrs.items())
    return next((keys for name, keys in attrs if name.endswith("_vocabulary") and isinstance(keys, list)), [])


def _table_rows(graph: Graph, node: Node) -> int | None:
    """The rows of the smallest table that this input indexes, directly or after a change of shape or type."""
    queue, seen, rows = [Port(node.name)], {node.name}, []
    for port in queue:
        for reader in _readers(graph).get(port, ()):
            if reader.type in _LOOKUPS and reader.inputs[1:2] == (port,) and (table := reader.inputs[0]):
                shape = graph.node(table.node).output_desc(table.number).shape or ()
                axis = int_attr(reader.attrs, "axis") or 0
                size = shape[axis] if -len(shape) <= axis < len(shape) else -1
                rows.append(size if isinstance(size, int) and size > 0 else 1)
            is_data = reader.inputs[:1] == (port,) or reader.type == "Concat"
            if is_data and reader.type in _KEEPS_VALUES and reader.name not in seen:
                seen.add(reader.name)
                queue += [Port(reader.name, number) for number in range(len(reader.outputs))]
    return min(rows, default=None)


@per_graph
def _readers(graph: Graph) -> dict[Port | None, list[Node]]:
    readers: dict[Port | None, list[Node]] = {}
    for node in graph.nodes:
        for port in reads(node):
            readers.setdefault(port, []).append(node)
    return readers


@checks_graphs
def fit_feeds(graph: Graph, feeds: Mapping[str, Any]) -> Values:
    """The user's feeds in the model's own dtypes. A wrong name or shape, or a lossy cast, is refused.

    >>> from graphtools import load_sample
    >>> fit_feeds(load_sample("text_classifier"), {"ids": numpy.ones((1, 2), "int32")})["ids"].dtype
    dtype('int64')
    """
    if not isinstance(feeds, Mapping):
        raise GraphToolsError(
            "feeds are arrays by input name, such as {'x': array}. read_feeds reads them from a file."
        )
    inputs = {node.output_desc(0).name: node for node in _inputs(graph)}
    dtypes = {name: node.output_desc(0).dtype or "" for name, node in inputs.items()}
    values = gathered(feeds, {name for name, dtype in dtypes.items() if dtype.startswith("sequence(")})
    for name in values:
        if name not in inputs:
            hint = did_you_mean(name, inputs) or f" It has {listing(inputs) or 'none'}."
            raise GraphToolsError(f"the inputs given hold {name!r}, but the model has no such input.{hint}")
    needed = (name for name, node in inputs.items() if not _has_default(node) and "optional" not in dtypes[name])
    if missing := [name for name in needed if name not in values]:
        raise GraphToolsError(f"the inputs given lack {listing(missing)}.")
    return {name: _fitted(value, inputs[name].output_desc(0)) for name, value in values.items()}


def _fitted(value: Any, wanted: Descriptor) -> Any:
    dtype = (wanted.dtype or "").rstrip(")").rpartition("(")[2]
    if value is None or not _is_element_type(dtype):
        return value
    if "sequence" in (wanted.dtype or ""):
        if isinstance(value, numpy.ndarray) and not value.ndim:
            raise _misfit(value, wanted)
        return [_fitted(item, Descriptor(wanted.name, dtype)) for item in value]
    array = numpy.asarray(value)
    if _is_raw(array) and array.itemsize * 8 == BITS.get(dtype):
        array = array.view(dtype)  # how numpy.savez stores bfloat16
    if "shape" in disagreements(Descriptor(shape=array.shape), wanted) or not _can_cast(array, dtype):
        raise _misfit(array, wanted)
    if dtype == "string":
        try:
            return numpy.char.decode(array, "utf-8") if array.dtype.kind == "S" else array.astype(str, copy=False)
        except UnicodeDecodeError as error:
            raise GraphToolsError(f"the text given for input {wanted.name!r} is not UTF-8.") from error
    with numpy.errstate(all="ignore"):
        fitted = array.astype(dtype, copy=False)
    if (dtype == "bool" or "int" in dtype) and not numpy.array_equal(fitted, array):
        raise _misfit(array, wanted)
    return fitted


def _is_raw(array: Any) -> bool:
    return str(array.dtype.name).startswith("void")


def _can_cast(array: Any, dtype: str) -> bool:
    loses_imaginary_part = array.dtype.kind == "c" and "complex" not in dtype
    return is_text(array) == (dtype == "string") and not _is_raw(array) and not loses_imaginary_part


def _misfit(array: Any, wanted: Descriptor) -> GraphToolsError:
    given = Descriptor(dtype=array.dtype.name, shape=array.shape)
    return GraphToolsError(f"input {wanted.name!r} must be {wanted}, but the one given is {given}.")
