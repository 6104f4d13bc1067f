"""What to draw: a graph seen through a view, as items and the wires between them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from graphtools.model import Dim, Graph, Node, reads, topology
from graphtools.model.names import name_prefixes
from graphtools.model.ports import BUILT_TENSORS, VIEW_OF
from graphtools.vocabulary import ops

HIDDEN = -1
CONTROL = -1

_MOST_TITLE, _MOST_SUBTITLE, _MOST_SIZE = 28, 30, 24


@dataclass(frozen=True)
class View:
    """`only` limits the picture to some node positions. `unfolded` constants keep a box of their own."""

    collapsed: frozenset[str] = frozenset()
    only: frozenset[int] | None = None
    unfolded: frozenset[int] = frozenset()


class Item(NamedTuple):
    """A node, or a collapsed name scope, in which case `position` is that of its first member."""

    position: int
    title: str
    subtitle: str
    is_foldable: bool = False
    scope: str | None = None


class Wire(NamedTuple):
    """An edge between items. An end may be HIDDEN; `producer` and `port` say which output it carries."""

    source: int
    target: int
    producer: int
    port: int
    label: str


@dataclass(frozen=True)
class Diagram:
    items: list[Item]
    wires: list[Wire]
    item_of: dict[int, int]
    """The item that shows each visible node."""


def make_diagram(graph: Graph, view: View = View(), *, labelled: bool = True) -> Diagram:
    """The top level of a graph, with scopes collapsed and nodes hidden as the view says.

    Labels need the shapes, which may have to be inferred. Without `labelled`, they are left to `wire_labels`.

    >>> from graphtools import load_sample
    >>> diagram = make_diagram(load_sample("residual_network"), View(frozenset({"stem", "block1", "head"})))
    >>> [item.title for item in diagram.items]
    ['Data', 'stem', 'block1', 'head', 'NetOutput']
    """
    visible = range(len(graph.nodes)) if view.only is None else sorted(view.only)
    scope_of = _collapsed_scopes(graph, view) if view.collapsed else {}
    groups: dict[str, list[int]] = {}
    items: list[Item] = []
    item_of: dict[int, int] = {}
    for position in visible:
        members = groups.setdefault(scope_of[position], []) if position in scope_of else []
        members.append(position)
        item_of[position] = item_of.get(members[0], len(items))
        if len(members) == 1:
            items.append(_node_item(graph.nodes[position], position, view))
    for scope, members in groups.items():
        title = elide(scope.rpartition("/")[2] or scope, _MOST_TITLE)
        items[item_of[members[0]]] = Item(members[0], title, f"{len(members):,} nodes", scope=scope)
    wires = _wires(graph, item_of, items, is_partial=view.only is not None)
    if labelled:
        wires = [Wire(*wire[:4], label) for wire, label in zip(wires, wire_labels(graph, wires), strict=True)]
    return Diagram(items, wires, item_of)


def wire_labels(graph: Graph, wires: list[Wire]) -> list[str]:
    """The shape that each wire of an unlabelled diagram carries, and the views through which its target reads it."""
    nodes = graph.nodes
    return [
        ""
        if HIDDEN in (target, producer) or port == CONTROL
        else f"{_shape_label(nodes[producer].output_desc(port).shape)} {views}".strip()
        for _, target, producer, port, views in wires
    ]


def elide(text: str, most: int) -> str:
    """Shorten from the front: the end of a scoped name says the most."""
    text = text if len(text) <= most else "…" + text[1 - most :]
    return text if text.isprintable() else "".join(c if c.isprintable() else "�" for c in text)


def _node_item(node: Node, position: int, view: View) -> Item:
    is_source = node.type in ops.CONSTANTS and not any(node.inputs) and not node.control_inputs
    title = elide(node.type, _MOST_TITLE)
    return Item(position, title, elide(node.name, _MOST_SUBTITLE), is_source and position not in view.unfolded)


def _collapsed_scopes(graph: Graph, view: View) -> dict[int, str]:
    scope_of = {}
    for position, node in enumerate(graph.nodes):
        for prefix in (*name_prefixes(node.name), node.name):
            if prefix in view.collapsed:
                scope_of[position] = prefix
                break
    # Exporters name weights apart from the layers that use them.
    edges = topology(graph)
    for position in edges.of_type(ops.CONSTANTS):
        users = {scope_of.get(consumer) for consumer in edges.consumers[position]}
        if position not in scope_of and len(users) == 1 and (scope := users.pop()):
            scope_of[position] = scope
    return scope_of


def _wires(graph: Graph, item_of: dict[int, int], items: list[Item], is_partial: bool) -> list[Wire]:
    nodes, positions = graph.nodes, graph.positions
    wires: dict[Wire, None] = {}
    is_built = BUILT_TENSORS in graph.extras  # no other graph has views, and its descriptors may be slow to decode
    for position, target in item_of.items():
        node = nodes[position]
        views = _view_labels(node) if is_built and items[target].scope is None else None
        for name, port in (*filter(None, reads(node)), *((name, CONTROL) for name in node.control_inputs)):
            producer = positions.get(name, HIDDEN)
            source = item_of.get(producer, HIDDEN)
            if source == target and items[target].scope is not None:
                continue
            wires[Wire(source, target, producer, port, views.get((name, port), "") if views else "")] = None
        if is_partial and any(consumer not in item_of for consumer in topology(graph).consumers[position]):
            wires[Wire(target, HIDDEN, position, 0, "")] = None
    return list(wires)


def _view_labels(node: Node) -> dict[tuple[str, int], str]:
    """Such as `→ rows 16×64`, for each output that the node reads in another shape."""
    seen: dict[tuple[str, int], dict[str, None]] = {}
    for port, each in zip(node.inputs, node.input_descs, strict=False):
        if port and VIEW_OF in each.attrs:
            seen.setdefault(port, {})[f"{elide(each.name, _MOST_SIZE)} {_shape_label(each.shape)}".strip()] = None
    return {port: "→ " + elide(", ".join(views), 64) for port, views in seen.items()}


@lru_cache(maxsize=4096)
def _shape_label(shape: tuple[Dim, ...] | None) -> str:
    if shape is None:
        return ""
    return elide("×".join(map(_size_label, shape)), 64) or "scalar"


def _size_label(dim: Dim) -> str:
    """Part of a formula would mislead, so one that does not fit is left out."""
    if isinstance(dim, int):
        return "?" if dim == -1 else str(dim)
    if not any(sign in dim for sign in "+-*/("):
        return elide(dim, _MOST_SIZE)
    return f"({dim})" if len(dim := dim.replace(" ", "")) <= _MOST_SIZE + 8 else "…"
