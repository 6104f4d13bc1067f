"""A model's inputs: made from a seed, or the user's own, checked against the model."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16 and the 8-bit floats)
import numpy

from graphtools.errors import GraphToolsError, did_you_mean, listing
from graphtools.formats.data.arrays import gathered, named
from graphtools.limits import MAX_SEEDED_ELEMENTS
from graphtools.model import Descriptor, Graph
from graphtools.model.arguments import checks_graphs
from graphtools.model.dtypes import BITS
from graphtools.model.ports import disagreements, graph_inputs
from graphtools.runtime.dimensions import SIZES, sizes_to_try
from graphtools.runtime.runner import CannotRun
from graphtools.runtime.seeded import Seeded, is_element_type
from graphtools.runtime.ties import has_default, input_shapes
from graphtools.runtime.values import Values, is_text

_MOST_AXES = 64


@checks_graphs
def make_feeds(graph: Graph, *, seed: int = 0, sizes: Mapping[str, int] | None = None) -> Values:
    """Seeded values for every input that has no default. Integers stay within the tables that they index.

    >>> from graphtools import load_sample
    >>> make_feeds(load_sample("text_classifier"), sizes={"tokens": 5})["ids"].shape
    (2, 5)
    """
    chosen, declared = next(sizes_to_try(graph, sizes)), input_shapes(graph)
    shapes = {name: [chosen[d] if isinstance(d, str) else d for d in shape] for name, shape in declared.items()}
    counts = (Descriptor(shape=tuple(max(size, 1) for size in shape)).elements for shape in shapes.values())
    if sum(count or math.inf for count in counts) > MAX_SEEDED_ELEMENTS:
        raise CannotRun(
            f"seeded inputs would pass the limit of {MAX_SEEDED_ELEMENTS:,} elements. Choose smaller sizes."
        )
    if (rank := max(map(len, shapes.values()), default=0)) > _MOST_AXES:
        raise CannotRun(f"an input has {rank:,} dimensions, past NumPy's limit of {_MOST_AXES}.")
    lengths = [chosen[dim] for shape in declared.values() for dim in shape[1:] if isinstance(dim, str)]
    seeded = Seeded(graph, abs(seed), min(lengths, default=1))
    return {name: seeded.value(graph_inputs(graph)[name], shape) for name, shape in shapes.items()}


@checks_graphs
def feeds_to_try(
    graph: Graph, *, seed: int = 0, sizes: Mapping[str, int] | None = None, pairs: Sequence[tuple[int, int]] = SIZES
) -> Iterator[Values]:
    """Seeded feeds at one size after another, each with a new seed, for a caller that stops when enough have run.

    `pairs` are the batches and lengths to try, for the dimensions that `sizes` leaves open.

    >>> from graphtools import load_sample
    >>> [feeds["ids"].shape for feeds in feeds_to_try(load_sample("text_classifier"), sizes={"batch": 4})][:2]
    [(4, 7), (4, 12)]
    """
    choices = sizes_to_try(graph, sizes, pairs)
    yield make_feeds(graph, seed=seed, sizes=(first := next(choices)))
    for offset, chosen in enumerate(chain([next(choices, first)], choices), 1):
        with suppress(CannotRun):  # too large at this size
            yield make_feeds(graph, seed=seed + offset, sizes=chosen)


def refuse_sizes(sizes: Mapping[str, int] | None) -> None:
    """For a caller that was given inputs."""
    if sizes:
        raise GraphToolsError("the inputs given have their own sizes. Give inputs or set dimensions, not both.")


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
    inputs = graph_inputs(graph)
    dtypes = {name: node.output_desc(0).dtype or "" for name, node in inputs.items()}
    values = gathered(
        named(feeds, list(input_shapes(graph)), inputs),
        {name for name, dtype in dtypes.items() if dtype.startswith("sequence(")},
    )
    for name in values:
        if name not in inputs:
            hint = did_you_mean(name, inputs) or f" It has {listing(inputs) or 'none'}."
            raise GraphToolsError(f"the inputs given hold {name!r}, but the model has no such input.{hint}")
    needed = (name for name, node in inputs.items() if not has_default(node) and "optional" not in dtypes[name])
    if missing := [name for name in needed if name not in values]:
        raise GraphToolsError(f"the inputs given lack {listing(missing)}.")
    return {name: _fitted(value, inputs[name].output_desc(0)) for name, value in values.items()}


def _fitted(value: Any, wanted: Descriptor) -> Any:
    dtype = (wanted.dtype or "").rstrip(")").rpartition("(")[2]
    if value is None or not is_element_type(dtype):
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
