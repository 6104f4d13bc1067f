"""What a model does with each input, which tells what values suit it."""

import re
from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

from graphtools.model import Graph, Node, Port, Tensor, per_graph
from graphtools.model.ports import graph_inputs, readers, tensor_names
from graphtools.model.values import int_attr

_KEEPS_VALUES = {"Cast", "Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Transpose", "Expand", "Tile"}
_KEEPS_VALUES |= {"Slice", "Split", "Concat", "Gather", "GatherND"}
_LOOKUPS = {"Gather", "GatherElements", "GatherBlockQuantized"}
_GATES = {"Mul", "Sub", "Where", "And", "Not", "Equal", "Greater", "Less"}
_WEIGHS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}


class _Use(NamedTuple):
    """A node that reads a value, as which operand, and the graphs that it can see, its own first."""

    reader: Node
    number: int
    graphs: tuple[Graph, ...]

    def maker(self, operand: int) -> tuple[Node, int] | None:
        """The node and the output that feed another operand."""
        port = self.reader.inputs[operand] if operand < len(self.reader.inputs) else None
        return next(((g.node(port.node), port.number) for g in self.graphs if port and port.node in g.positions), None)


def _uses(graph: Graph, source: Node, passing: Container[str] = _KEEPS_VALUES) -> Iterator[_Use]:
    """Where an input is read, in subgraphs too: directly, or after nodes of the `passing` types."""
    queue: list[tuple[Port, tuple[Graph, ...]]] = [(Port(source.name), (graph,))]
    seen = {source}
    for port, graphs in queue:
        for reader, number in readers(graphs[0], port):
            yield _Use(reader, number, graphs)
            if number >= len(reader.inputs):
                queue += [(port, (child, *graphs)) for child in reader.subgraphs if port.node not in child.positions]
            elif reader.type in passing and (not number or reader.type == "Concat") and reader not in seen:
                seen.add(reader)
                queue += [(Port(reader.name, each), graphs) for each in range(len(tensor_names(reader)))]


def table_rows(graph: Graph, source: Node) -> int | None:
    """The rows of the smallest table that an input indexes."""
    rows = []
    for use in _uses(graph, source):
        if use.reader.type in _LOOKUPS and use.number == 1 and (table := use.maker(0)):
            shape = table[0].output_desc(table[1]).shape or ()
            axis = int_attr(use.reader.attrs, "axis") or 0
            size = shape[axis] if -len(shape) <= axis < len(shape) else -1
            rows.append(size if isinstance(size, int) and size > 0 else 1)
    return min(rows, default=None)


def vocabulary(graph: Graph, source: Node) -> list[Any]:
    """The keys that a DictVectorizer looks for in an input."""
    attrs = (item for reader, _ in readers(graph, Port(source.name)) for item in reader.attrs.items())
    return next((keys for name, keys in attrs if name.endswith("_vocabulary") and isinstance(keys, list)), [])


def extended_axis(graph: Graph, source: Node) -> int | None:
    """The axis along which something computed is appended to an input, as it is to a decoder's cache."""
    for reader, number, _ in _uses(graph, source, passing=()):
        if reader.type == "Concat" and not number and len(reader.inputs) == 2:
            return int_attr(reader.attrs, "axis")
    return None


@per_graph
def masks(graph: Graph) -> Mapping[str, int]:
    """The inputs that say which positions count, each with the value, 1 or 0, that lets a position count.

    A mask is called one, and indexes no table. One of floats must also be used as a gate and never as data.
    """
    found = {}
    for name, source in graph_inputs(graph).items():
        if not any(word.endswith(("mask", "masks")) for word in _words_of(name)) or table_rows(graph, source):
            continue
        uses = list(_uses(graph, source))
        kinds, dtype = {use.reader.type for use in uses}, source.output_desc(0).dtype or ""
        if "int" in dtype or dtype == "bool" or ("float" in dtype and kinds & _GATES and not kinds & _WEIGHS):
            found[name] = 0 if any(map(_hides_where_true, uses)) else 1
    return found


def is_length(name: str) -> bool:
    """Whether an input's name says that it counts positions, as `input_lengths` and `seqlen` do."""
    return any(word.endswith(("len", "lens", "length", "lengths")) for word in _words_of(name))


def _words_of(name: str) -> list[str]:
    """The words of a name, in lower case.

    >>> _words_of("srcKey_MASK:0")
    ['src', 'key', 'mask']
    """
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _hides_where_true(use: _Use) -> bool:
    """Whether this is PyTorch's `masked_fill`, which puts a negative constant wherever the mask is true."""
    made = use.maker(1) if use.reader.type == "Where" and not use.number else None
    fill = made[0].attrs.get("value") if made else None
    return isinstance(fill, Tensor) and fill.descriptor.elements == 1 and bool(fill.to_numpy().item() < 0)
