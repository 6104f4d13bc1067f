"""A `ModelDef` as a graph. Only names and edges are read at once; the rest stays in the message."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.ge.compression import expand_attrs
from graphtools.formats.ge.extras import LazyExtras
from graphtools.formats.ge.values import LazyAttrs, LazyDescriptors, field_extras
from graphtools.formats.plumbing.edges import parse_port
from graphtools.formats.plumbing.progress import tracked
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import AttrValue, Graph, NamedAttrs, Node, Port

MODEL_PREFIX = "ge.model."
_OP_FIELDS = frozenset({"name", "type", "input", "input_desc", "output_desc", "subgraph_name"})
_PLAN_LISTS = {f"ge.{field}": field for field in ("input_i", "output_i", "workspace", "workspace_bytes")}


class OpExtras(LazyExtras):
    __slots__ = ()

    def get(self, name: str, default: Any = None) -> Any:
        # A memory plan is read from these fields of every op, which must not cost a pass over its attributes.
        if name in _PLAN_LISTS:
            return getattr(self.message, _PLAN_LISTS[name])[:] or default
        if name == "ge.stream_id":
            return self.message.stream_id or default
        return self.message.id if name == "ge.id" else super().get(name, default)

    def _decode(self) -> dict[str, AttrValue]:
        op = self.message
        # The id is kept even when 0: it also tells the writer that this node came from GE.
        extras = {"ge.id": op.id, **field_extras(op, _OP_FIELDS)}
        if list(op.input) != format_inputs(*parse_inputs(op.input, op.name)):
            extras["ge.input"] = list(op.input)
        return extras


def is_from_ge(node: Node) -> bool:
    return isinstance(node.extras, OpExtras) or "ge.id" in node.extras


def parse_inputs(entries: Iterable[str], consumer: str) -> tuple[tuple[Port | None, ...], tuple[str, ...]]:
    inputs: list[Port | None] = []
    control = []
    for entry in entries:
        if entry.endswith(":-1"):
            control.append(entry.removesuffix(":-1"))
        else:
            inputs.append(parse_port(entry, consumer))
    return tuple(inputs), tuple(control)


def format_inputs(inputs: Iterable[Port | None], control: Iterable[str]) -> list[str]:
    return [str(port) if port else "" for port in inputs] + [f"{name}:-1" for name in control]


def decode_model(model: Message, format_name: str, warnings: Iterable[str] = ()) -> Graph:
    if not model.graph:
        raise FormatError("the model holds no graph.")
    limits.check_node_count(sum(len(graph.op) for graph in model.graph))
    warnings = (*warnings, *expand_attrs(model))
    decoder = _Decoder(list(model.graph))
    root = decoder.graph(0, ())
    # Owners first, so that the subgraph of a detached graph is not itself taken for detached.
    owned = {name for graph in model.graph[1:] for op in graph.op for name in op.subgraph_name}
    rest = sorted(range(1, len(model.graph)), key=lambda position: model.graph[position].name in owned)
    detached = tuple(decoder.graph(position, ()) for position in rest if position not in decoder.done)
    extras = {**root.extras, **field_extras(model, frozenset({"graph"}), MODEL_PREFIX)}
    if model.attr:
        extras[f"{MODEL_PREFIX}attrs"] = NamedAttrs("", LazyAttrs(model))
    return replace(root, extras=extras, detached=detached, format=format_name, warnings=warnings)


class _Decoder:
    """Nests the file's flat list of graphs. A graph that several nodes name is decoded once."""

    def __init__(self, messages: list[Message]) -> None:
        self._messages = messages
        # Of a repeated name the first counts, but the root is nobody's subgraph.
        self._positions = {messages[position].name: position for position in range(len(messages) - 1, 0, -1)}
        self._node_count = 0
        self.done: dict[int, Graph] = {}
        self._extent: dict[int, tuple[int, int]] = {}  # nodes and levels, with everything nested inside

    def graph(self, position: int, enclosing: tuple[int, ...]) -> Graph:
        message = self._messages[position]
        size, levels = self._extent.get(position, (len(message.op), 0))
        limits.check_nesting(len(enclosing) + levels, f"subgraph {message.name!r}")
        before = self._node_count
        self._node_count += size
        limits.check_node_count(self._node_count)
        if position not in self.done:
            within = (*enclosing, position)
            nodes = tuple([self._node(op, within) for op in tracked(message.op, "Building the graph")])
            # A subgraph that is cut on its own inherits the root's extras, but must not inherit these.
            borders: dict[str, AttrValue] = {
                f"ge.{f}": [] for f in ("input", "output") if getattr(self._messages[0], f)
            }
            extras = {"ge.position": position, **borders, **field_extras(message, frozenset({"name", "op"}))}
            self.done[position] = Graph(message.name, nodes, LazyAttrs(message), extras)
            children = (child for node in nodes for child in node.subgraphs if not child.missing)
            levels = max((self._extent[self._positions[child.name]][1] + 1 for child in children), default=0)
            self._extent[position] = self._node_count - before, levels
        return self.done[position]

    def _node(self, op: Message, enclosing: tuple[int, ...]) -> Node:
        name = op.name
        return Node(
            name,
            op.type,
            *parse_inputs(op.input, name),
            attrs=LazyAttrs(op),
            outputs=LazyDescriptors(op, "output_desc"),
            input_descs=LazyDescriptors(op, "input_desc"),
            subgraphs=tuple([self._subgraph(child, enclosing) for child in op.subgraph_name]),
            extras=OpExtras(op),
        )

    def _subgraph(self, name: str, enclosing: tuple[int, ...]) -> Graph:
        position = self._positions.get(name) if name else None
        if position is None or position in enclosing:
            return Graph(name, missing=True)
        return self.graph(position, enclosing)
