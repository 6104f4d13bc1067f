"""What to draw: a graph seen through a view, as items and the wires between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphtools.drawing.gathering import Form, Group, View, gather
from graphtools.drawing.labels import (
    block_summary,
    block_title,
    edge_label,
    elide,
    rounding_title,
    row_title,
    view_labels,
)
from graphtools.model import Graph, reads, topology
from graphtools.model.ports import BUILT_TENSORS
from graphtools.outline import Block
from graphtools.outline.plumbing import Role
from graphtools.vocabulary import ops

__all__ = ["CONTROL", "HIDDEN", "Diagram", "Item", "View", "Wire", "elide", "make_diagram", "wire_labels"]

HIDDEN = -1
CONTROL = -1

_MOST_TITLE, _MOST_SUBTITLE = 28, 30
_FLAT = View()


class Item(NamedTuple):
    """A node, or several of which the one at `position` stands for the rest."""

    position: int
    title: str
    subtitle: str
    is_foldable: bool = False
    """It is drawn as a row of the first box that reads it."""
    block: Block | None = None
    """The shut block that it is."""
    frame: Block | None = None
    """The innermost open block around it."""
    form: Form | None = None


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
    quiet: set[tuple[int, int, int, int]] = field(default_factory=set)
    """The wires, without their labels, that only serve folded plumbing: drawn when they cross or are picked."""
    marks: dict[int, int] = field(default_factory=dict)
    """For each mark, the item that it hangs under. The wires of a mark start at that item."""


def make_diagram(graph: Graph, view: View = _FLAT, *, labelled: bool = True) -> Diagram:
    """The top level of a graph, with blocks shut, plumbing folded and nodes hidden as the view says.

    Labels need the shapes, which may have to be inferred. Without `labelled`, they are left to `wire_labels`.

    >>> from graphtools import load_sample
    >>> diagram = make_diagram(load_sample("residual_network"), View(opened=frozenset()))
    >>> [item.title for item in diagram.items]
    ['Data', 'stem', 'block1', 'head', 'NetOutput']
    """
    visible = range(len(graph.nodes)) if view.only is None else view.only
    groups, frames, role = gather(graph, view, visible)
    sizes = Counter(groups.values())
    items: list[Item] = []
    item_of: dict[int, int] = {}
    numbers: dict[Group, int] = {}
    for position in sorted(visible):
        group = groups.get(position)
        item_of[position] = number = numbers.setdefault(group, len(items)) if group else len(items)
        if number == len(items):
            item = _group_item(graph, view, group, sizes[group]) if group else _node_item(graph, position, view)
            items.append(item._replace(frame=frames[item.position]) if frames else item)
    marks = {n: item_of[topology(graph).producers[g.position][0]] for g, n in numbers.items() if g.form == Form.MARK}
    diagram = Diagram(items, [], item_of, marks=marks)
    _add_wires(graph, view, role, diagram)
    if labelled:
        labels = wire_labels(graph, diagram)
        diagram.wires[:] = [Wire(*wire[:4], label) for wire, label in zip(diagram.wires, labels, strict=True)]
    return diagram


def wire_labels(graph: Graph, diagram: Diagram) -> list[str]:
    """What each wire of an unlabelled diagram carries, and the views through which its target reads it."""
    rows = {number for number, item in enumerate(diagram.items) if item.form == Form.ROW}
    # A row of several inputs or constants has no one shape.
    sizes, sources = Counter(diagram.item_of.values()), ops.GRAPH_INPUTS | ops.CONSTANTS
    several = {n for n in rows if sizes[n] > 1 and graph.nodes[diagram.items[n].position].type in sources}
    return [
        ""
        if HIDDEN in (target, producer) or port == CONTROL or source in several
        else f"{edge_label(graph, graph.nodes[producer], port, source in rows)} {views}".strip()
        for source, target, producer, port, views in diagram.wires
    ]


def _node_item(graph: Graph, position: int, view: View) -> Item:
    node = graph.nodes[position]
    is_source = node.type in ops.CONSTANTS and not any(node.inputs) and not node.control_inputs
    title = elide(node.type, _MOST_TITLE)
    return Item(position, title, elide(node.name, _MOST_SUBTITLE), is_source and position not in view.unfolded)


def _group_item(graph: Graph, view: View, group: Group, size: int) -> Item:
    form, position, block = group
    if block:
        whole = view.part_of or graph
        summary = block_summary(whole, block, size if view.part_of or view.only else None)
        return Item(position, elide(block_title(whole, block), _MOST_TITLE), summary, block=block, form=form)
    title = rounding_title(graph, position) if form == Form.MARK else row_title(graph, position, size)
    return Item(position, elide(title, _MOST_SUBTITLE), "", is_foldable=form == Form.ROW, form=form)


def _add_wires(graph: Graph, view: View, role: Sequence[Role], diagram: Diagram) -> None:
    nodes, positions = graph.nodes, graph.positions
    items, item_of, marks = diagram.items, diagram.item_of, diagram.marks
    producers, dangling = topology(graph).producers, topology(graph).dangling
    is_quiet: dict[Wire, bool] = {}
    is_built = BUILT_TENSORS in graph.extras  # no other graph has views, and its descriptors may be slow to decode
    for position, target in item_of.items():
        node, form = nodes[position], items[target].form
        if form and not dangling and {*map(item_of.get, producers[position]), target} == {target} and view.only is None:
            continue  # most nodes of a shut block read only from that block
        views = view_labels(node) if is_built and not form else None
        for name, port in (*filter(None, reads(node)), *((name, CONTROL) for name in node.control_inputs)):
            producer = positions.get(name, HIDDEN)
            source = item_of.get(producer, HIDDEN)
            if source == target and form:
                continue
            label = views.get((name, port), "") if views else ""
            wire = Wire(marks.get(source, source), target, producer, port, label)
            serves = form in (Form.ROW, Form.MARK)
            if role and source != HIDDEN and (form or items[source].block):
                serves = serves or Role.STATIC in (role[position], role[producer])
            is_quiet[wire] = serves and is_quiet.get(wire, True)
        if view.only is not None and any(consumer not in item_of for consumer in topology(graph).consumers[position]):
            is_quiet[Wire(marks.get(target, target), HIDDEN, position, 0, "")] = False
    diagram.wires.extend(is_quiet)
    diagram.quiet.update(wire[:4] for wire, serves in is_quiet.items() if serves)
