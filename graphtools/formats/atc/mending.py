"""Put right what ATC would refuse or misread, where the graph itself says what is right."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from graphtools.errors import listing
from graphtools.formats.atc.descriptors import Lacks, with_whole_descriptors
from graphtools.formats.atc.layouts import is_device_layout, layout_name, origin_of
from graphtools.model import Attrs, AttrValue, Descriptor, Graph, Node, Port, topology
from graphtools.model.inferred import produced_at, unless_default
from graphtools.model.names import NameAllocator
from graphtools.model.topology import reads, rebind
from graphtools.model.values import BLANK, int_attr
from graphtools.vocabulary import ops

_ADDED = "_graph_has_been_added"
_TYPED_RANKS = f"ge.attr.{ops.PEER_RANKS}"
_DESCRIPTOR_CURES = {
    "layout": ("atc-no-layout", "it gets ND"),
    "dtype": ("atc-no-dtype", "it gets that of the edge's other end, or of the constant's value"),
    "origin shape": ("atc-no-origin-shape", "it gets its own shape"),
}


class Mend(NamedTuple):
    """One thing that was wrong, and what was done about it."""

    rule: str
    node: str | None
    fault: str
    cure: str


def mended(root: Graph) -> tuple[Graph, list[Mend]]:
    """The graph as ATC needs it, as far as that can be had, and what was changed."""
    mends: list[Mend] = []
    graph = _without_marks(_with_origin_inputs(_with_described_inputs(root, mends), mends), mends)
    done: dict[Graph, Graph] = {}
    bare: list[str] = []
    ranked: list[str] = []
    lacks: Lacks = defaultdict(dict)

    def complete(each: Graph) -> Graph:
        if each not in done:
            described = replace(each, nodes=tuple(_with_all_descriptors(each, bare)))
            whole = list(with_whole_descriptors(described, lacks))
            nodes = (
                replace(node, subgraphs=tuple(map(complete, node.subgraphs))) if node.subgraphs else node
                for node in _without_typed_ranks(whole, ranked)
            )
            done[each] = replace(each, nodes=tuple(nodes), attrs=_without(each.attrs, _ADDED))
        return done[each]

    graph = complete(graph)
    if any(_ADDED in each.attrs for each in done):
        mends.append(Mend("atc-added-mark", None, f"The graph is marked {_ADDED}", "the mark is removed"))
    if bare:
        fault = f"A port of {listing(bare)} is used but has no descriptor"
        mends.append(Mend("atc-no-descriptor", bare[0], fault, "it gets that of the edge's other end, or a blank one"))
    for part, (rule, cure) in _DESCRIPTOR_CURES.items():
        if names := list(lacks[part]):
            mends.append(Mend(rule, names[0], f"A descriptor of {listing(names)} has no {part}, which GE needs", cure))
    if ranked:
        fault = f"{listing(ranked)} has {ops.PEER_RANKS} as a typed list, by which GE can lose an edge"
        mends.append(Mend("atc-peer-ranks", ranked[0], fault, "the attribute is removed"))
    return graph, mends


def _without_typed_ranks(nodes: list[Node], ranked: list[str]) -> list[Node]:
    """The reader keeps a typed list whole among the extras, since the writer would leave its type out."""
    typed = [node.name for node in nodes if ops.PEER_RANKS in node.attrs and _TYPED_RANKS in node.extras]
    ranked += typed
    return [replace(node, attrs=_without(node.attrs, ops.PEER_RANKS)) for node in nodes] if typed else nodes


def input_descriptor(graph: Graph, data: Node) -> Descriptor:
    """What a Data takes. ATC reads that from its first input descriptor, which may be missing or only a default."""
    stated = unless_default(graph, data, data.input_desc(0))
    produced = unless_default(graph, data, data.output_desc(0))
    is_vague = stated.dtype is None or stated.shape is None or (stated.dtype, stated.shape) == ("float32", ())
    return produced if is_vague and not produced.is_blank else stated


def _with_described_inputs(graph: Graph, mends: list[Mend]) -> Graph:
    nodes, lacking = list(graph.nodes), []
    for position in topology(graph).of_type(ops.GRAPH_INPUTS):
        data = nodes[position]
        stated, taken = data.input_desc(0), input_descriptor(graph, data)
        if not taken.is_blank and (stated.dtype, stated.shape) != (taken.dtype, taken.shape):
            taken = replace(taken, layout=taken.layout or "ND")
            nodes[position] = replace(data, input_descs=(taken, *data.input_descs[1:]))
            # The writer gives one to each Data that a cut has made, in any case.
            lacking += [data.name] if data.input_descs or "ge.id" in data.extras or not graph.rewired else []
    if lacking:
        fault = f"Input {listing(lacking)} has no type in input_desc[0], where ATC looks for it"
        mends.append(Mend("atc-input-descriptor", lacking[0], fault, "it gets that of its output"))
    return replace(graph, nodes=tuple(nodes))


def _with_origin_inputs(graph: Graph, mends: list[Mend]) -> Graph:
    """An input in a device layout takes the logical tensor instead. A TransData gives its readers what they had."""
    names, inputs = NameAllocator(graph.positions), {}
    for data in map(graph.nodes.__getitem__, topology(graph).of_type(ops.GRAPH_INPUTS)):
        device = data.input_desc(0)
        if is_device_layout(device) and (origin := origin_of(device)):
            name = names.take(f"{data.name}_to_{layout_name(device)}")
            inputs[data.name] = _conversion(name, Port(data.name), origin, device)
            fault = f"Input {data.name!r} is {device}, a device layout, which ATC would misread"
            cure = f"it takes {origin} instead, and the new TransData {name!r} converts that"
            mends.append(Mend("atc-device-layout", data.name, fault, cure))
    if not inputs:
        return graph
    nodes: list[Node] = []
    moved = {Port(name): Port(new.name) for name, new in inputs.items()}
    for node in graph.nodes:
        sources = {number: moved[port] for number, port in enumerate(reads(node)) if port in moved}
        if new := inputs.get(node.name):
            nodes += [replace(node, input_descs=new.input_descs, outputs=new.input_descs), new]
        else:
            nodes.append(rebind(node, sources) if sources else node)
    return replace(graph, nodes=tuple(nodes), rewired=True)


def _conversion(name: str, source: Port, origin: Descriptor, device: Descriptor) -> Node:
    attrs: dict[str, AttrValue] = {"src_format": layout_name(origin), "dst_format": layout_name(device)}
    if (groups := (int_attr(device.attrs, "format_for_int") or 0) >> 8 & 0xFFFF) > 1:
        attrs["groups"] = groups
    return Node(name, "TransData", (source,), attrs=attrs, outputs=(device,), input_descs=(origin,))


def _without_marks(graph: Graph, mends: list[Mend]) -> Graph:
    marked = [node.name for node in graph.nodes if node.type in ops.GRAPH_INPUTS and ops.PARENT_INDEX in node.attrs]
    if not marked:
        return graph
    fault = f"Input {listing(marked)} has {ops.PARENT_INDEX}, though the graph has no parent"
    mends.append(Mend("atc-parent-index", marked[0], fault, "the attribute is removed"))
    nodes = (
        replace(node, attrs=_without(node.attrs, ops.PARENT_INDEX)) if node.type in ops.GRAPH_INPUTS else node
        for node in graph.nodes
    )
    return replace(graph, nodes=tuple(nodes))


def _without(attrs: Attrs, name: str) -> Attrs:
    return {key: attrs[key] for key in attrs if key != name} if name in attrs else attrs


def _with_all_descriptors(graph: Graph, bare: list[str]) -> Iterator[Node]:
    readers: defaultdict[str, dict[int, tuple[Node, int]]] = defaultdict(dict)
    for node in graph.nodes:
        for number, port in enumerate(node.inputs):
            if port:
                readers[port.node].setdefault(port.number, (node, number))
    for node, count in zip(graph.nodes, topology(graph).output_counts, strict=True):
        used = max((number + 1 for number, port in enumerate(node.inputs) if port), default=0)
        taken = [produced_at(graph, port) if port else BLANK for port in node.inputs[len(node.input_descs) : used]]
        # A port past the last that a node describes is a broken edge, and must stay one.
        ends = [readers[node.name].get(number) for number in range(0 if node.outputs else count)]
        if not taken and not any(ends):
            yield node
            continue
        bare.append(node.name)
        given = tuple(end[0].input_desc(end[1]) if end else BLANK for end in ends)
        yield replace(node, input_descs=(*node.input_descs, *taken), outputs=node.outputs or given)
