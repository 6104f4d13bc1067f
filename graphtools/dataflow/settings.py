"""The batching of an input and the alignment of a graph, as typed values."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from graphtools.dataflow import attributes as table
from graphtools.dataflow.attributes import Attribute
from graphtools.model import Attrs, Dim, Graph
from graphtools.model.arguments import checks_graphs


class CountBatch(NamedTuple):
    """Fields are named as GE's built-in function names them."""

    batch_size: int
    slide_stride: int = 0
    timeout: int = 0
    padding: bool = False

    def __str__(self) -> str:
        return f"batch {self.batch_size}"


class TimeBatch(NamedTuple):
    window: int
    batch_dim: int = -1
    drop_remainder: bool = False

    def __str__(self) -> str:
        return "until flag" if self.window == -1 else f"window {self.window}"


class Alignment(NamedTuple):
    """Off while `max_cache` is 0."""

    max_cache: int = 0
    timeout: int = -1
    dropout: bool = False


Batching: TypeAlias = CountBatch | TimeBatch
Shape: TypeAlias = tuple[Dim, ...] | None

_HIGHEST_RANK = 64
"""Past it a shape counts as unknown, or it would grow with every batch of a long pipeline."""

FIELDS: dict[type[Any], tuple[Attribute[Any], ...]] = {
    CountBatch: (table.COUNT_SIZE, table.COUNT_STRIDE, table.COUNT_TIMEOUT, table.COUNT_PADDING),
    TimeBatch: (table.TIME_WINDOW, table.TIME_DIM, table.TIME_DROP),
    Alignment: (table.ALIGN_CACHE, table.ALIGN_TIMEOUT, table.ALIGN_DROPOUT),
}
"""The attribute behind each field. The presence of the first is the switch."""


def to_attrs(settings: Batching | Alignment) -> Attrs:
    return {attribute.name: value for attribute, value in zip(FIELDS[type(settings)], settings, strict=True)}


def read_batching(attrs: Attrs) -> Batching | None:
    for kind in (CountBatch, TimeBatch):
        if FIELDS[kind][0].name in attrs:
            return kind(*(attribute.read(attrs) for attribute in FIELDS[kind]))
    return None


@checks_graphs
def alignment_of(graph: Graph) -> Alignment:
    """What the graph's attributes say, with GE's defaults for the rest.

    >>> alignment_of(with_alignment(Graph(), Alignment(16, timeout=500)))
    Alignment(max_cache=16, timeout=500, dropout=False)
    """
    return Alignment(*(attribute.read(graph.attrs) for attribute in FIELDS[Alignment]))


@checks_graphs
def with_alignment(graph: Graph, alignment: Alignment) -> Graph:
    """A copy of the graph with other alignment attributes.

    >>> with_alignment(Graph(), Alignment(16)).attrs["_inputs_align_max_cache_num"]
    16
    """
    return graph if alignment == alignment_of(graph) else replace(graph, attrs={**graph.attrs, **to_attrs(alignment)})


def batched_shape(shape: Shape, count: int, axis: int = -1) -> Shape:
    """`count` tensors stacked on a new first axis, or joined along `axis`. A count of -1 is unknown."""
    if shape is None or not axis < len(shape) < _HIGHEST_RANK:
        return None
    if axis < 0:
        return (count, *shape)
    size = shape[axis]
    joined = size * count if isinstance(size, int) and min(size, count) >= 0 else -1
    return (*shape[:axis], joined, *shape[axis + 1 :])
