"""Turn each level of a dump into the builder's draft. A dump that breaks ATB's rules opens all the same."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from graphtools import limits
from graphtools.builder.draft import BuildError, Declaration, draft_graph
from graphtools.builder.versions import connect
from graphtools.errors import FormatError, listing
from graphtools.formats.atb.entries import Entry, EntryReader
from graphtools.formats.atb.names import list_borders, list_borrowed
from graphtools.formats.plumbing.json_file import read_json
from graphtools.model import Graph, Node
from graphtools.model.names import repeated

_Ports: TypeAlias = list[tuple[list[int], list[int]]]
"""For each operation, the ids that it reads and those that it writes."""


def read(path: Path) -> Graph:
    top = EntryReader().entry(read_json(path))
    if top.children is None:
        top = _around(top)
    warnings = [] if top.is_numbered else [*list_borrowed(top, ChainMap()), *list_borders(top)]
    warnings += _repeated_names(top)
    try:
        graph = connect(_draft(top, limits.UnusedPorts()))
    except BuildError as error:
        raise FormatError(str(error)) from error
    return replace(
        graph, attrs=top.attrs, extras={**top.extras, **graph.extras}, format="atb", warnings=tuple(warnings)
    )


def _around(operation: Entry) -> Entry:
    """A dump of one plain operation is shown as a graph that holds it."""
    if not operation.type or not (operation.counts or operation.names) or "internalTensorNum" in operation.counts:
        raise FormatError("the top level has no 'nodes'.")
    if operation.names:
        return replace(operation, attrs={}, names=dict(operation.names), children=[operation])
    inputs, outputs = _port_counts(operation)
    limits.check_node_count(inputs + outputs)
    limits.UnusedPorts().add(inputs + outputs, operation.name)
    ids = {"inTensorIds": list(range(inputs)), "outTensorIds": list(range(inputs, inputs + outputs))}
    return replace(operation, attrs={}, children=[replace(operation, ids=ids)])


def _repeated_names(level: Entry) -> Iterator[str]:
    if twice := repeated(child.name for child in level.children or () if child.name):
        yield f"Several operations of {level.name!r} are named {listing(twice)}; the later ones were numbered."
    for child in level.children or ():
        yield from _repeated_names(child)


def _draft(level: Entry, unused: limits.UnusedPorts) -> Graph:
    declared, ports = _numbered(level, unused) if level.is_numbered else _named(level)
    operations = [
        Node(
            child.name,
            child.type,
            attrs=child.attrs,
            input_descs=tuple(map(declared.descriptor, reads)),
            outputs=tuple(map(declared.descriptor, writes)),
            subgraphs=() if child.children is None else (_draft(child, unused),),
            extras=child.extras,
        )
        for child, (reads, writes) in zip(level.children or (), ports, strict=True)
    ]
    return draft_graph(level.name, declared, operations)


def _port_counts(level: Entry) -> tuple[int, int]:
    """As stated, or else as many as the caller gives."""

    def count(side: str) -> int:
        given = level.ids.get(f"{side}TensorIds", level.names.get(f"{side}Tensors"))
        if f"{side}TensorNum" not in level.counts and given is None:
            raise FormatError(f"{level.place} has no '{side}TensorNum', so its tensor ids have no meaning.")
        return level.counts.get(f"{side}TensorNum", len(given or ()))

    return count("in"), count("out")


def _numbered(level: Entry, unused: limits.UnusedPorts) -> tuple[Declaration, _Ports]:
    ports: _Ports = []
    for child in level.children or ():
        if child.names and not child.ids:
            raise FormatError(f"{child.place} names its tensors, but the operations beside it give 'inTensorIds'.")
        ports.append((child.ids.get("inTensorIds", []), child.ids.get("outTensorIds", [])))
    inputs, outputs = _port_counts(level)
    highest = max((tensor for _, writes in ports for tensor in writes), default=-1)
    internals = level.counts.get("internalTensorNum", max(0, highest + 1 - inputs - outputs))
    limits.check_node_count(internals)
    unused.add(inputs + outputs + internals - sum(len(reads) + len(writes) for reads, writes in ports), level.name)

    def named(stem: str, first: int, count: int) -> list[str]:
        return [f"{stem}_{tensor}" for tensor in range(first, first + count)]

    names = named("in", 0, inputs), named("out", inputs, outputs), named("internal", inputs + outputs, internals)
    return Declaration(inputs=names[0], outputs=names[1], internals=names[2]), ports


def _named(level: Entry) -> tuple[Declaration, _Ports]:
    operations, weights = level.children or [], level.names.get("weightTensors", [])
    border = {*level.reads, *weights, *level.writes}
    mentioned = (name for operation in operations for name in (*operation.reads, *operation.writes))
    internals = dict.fromkeys((*level.names.get("internalTensors", ()), *mentioned))
    declared = Declaration(level.reads, weights, level.writes, [name for name in internals if name not in border])
    # A name can be listed more than once. Reads take the first, until a write takes the output of that name.
    ids = _first_ids(enumerate(declared.names))
    output_ids = _first_ids(zip(declared.output_ids, declared.outputs, strict=True))
    ports: _Ports = []
    for operation in operations:
        reads = [ids[name] for name in operation.reads]
        ids.update((name, output_ids[name]) for name in operation.writes if name in output_ids)
        ports.append((reads, [ids[name] for name in operation.writes]))
    return declared, ports


def _first_ids(tensors: Iterable[tuple[int, str]]) -> dict[str, int]:
    return {name: tensor for tensor, name in reversed(list(tensors))}
