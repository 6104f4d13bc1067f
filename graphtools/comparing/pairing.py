"""Which tensor of a twin stands for which of the model, as far as the two files tell."""

from collections.abc import Container
from dataclasses import replace

from graphtools.comparing.quantised import (
    as_float_operators,
    past_quantiser,
    quantised_source,
    scale_of,
    with_real_values,
)
from graphtools.errors import GraphToolsError, listing
from graphtools.formats import onnx
from graphtools.matching import match_graphs
from graphtools.model import Graph, Port, per_graph, reads, topology
from graphtools.model.ports import graph_inputs, readers, tensor_name, tensor_names
from graphtools.slicing.node_sets import SOURCES
from graphtools.vocabulary import ops
from graphtools.vocabulary.carriers import QUANTISE
from graphtools.vocabulary.quantised import INTEGER_OPS, QUANTISED

_BLOCKED_DOMAIN, _UNBLOCKS = "com.microsoft.nchwc", "ReorderOutput"
_CLIPS = ("Relu", "Clip")

Pairs = dict[Port, Port]


def graph_outputs(graph: Graph) -> list[Port]:
    return [port for p in topology(graph).of_type([ops.NET_OUTPUT]) for port in graph.nodes[p].inputs if port]


def input_ports(graph: Graph) -> list[Port]:
    return [Port(node.name) for node in graph_inputs(graph).values()]


@per_graph
def ports_by_tensor(graph: Graph) -> dict[str, Port]:
    return {name: Port(node.name, n) for node in graph.nodes for n, name in enumerate(tensor_names(node)) if name}


def looking_back(model: Graph, name: str, compared: Container[Port]) -> tuple[list[int], list[Port]]:
    """The nodes between this one and the nearest compared tensors before it, and those tensors."""
    queue, found, seen = [model.positions[name]], set(), []
    for position in queue:
        for port in filter(None, reads(model.nodes[position])):
            producer = model.positions[port.node]
            if port in compared:
                seen.append(port)
            elif producer not in found and model.nodes[producer].type not in SOURCES:
                found.add(producer)
                queue.append(producer)
    return queue[1:], seen


def pair_with_twin(model: Graph, twin: Graph) -> tuple[Graph, Pairs]:
    """The twin with its integer tensors also in real numbers, and its tensor for each of the model's that has one."""
    found = match_graphs(as_float_operators(model), as_float_operators(twin)).tensors
    present = set(ports_by_tensor(model).values()), set(ports_by_tensor(twin).values())
    pairs = {own: each.port for own, each in found.items() if own in present[0] and each.port in present[1]}
    pairs = _by_names(model, twin, _in_one_layout(twin, pairs))
    inputs = _at_border(model, twin, input_ports(model), input_ports(twin), pairs)
    outputs = _at_border(model, twin, graph_outputs(model), graph_outputs(twin), pairs)
    if lacking := [tensor_name(model, port) for port in graph_outputs(model) if port not in outputs]:
        raise GraphToolsError(f"the twin has no output {listing(lacking)}. Is it a version of this model?")
    inner = {own: _past_conversions(model, twin, own, theirs) for own, theirs in pairs.items()}
    pairs = _past_folded_clips(model, twin, inner | inputs | outputs, outputs)
    return _as_real(model, _drawing_alike(model, twin, pairs), pairs, {*outputs, *inputs})


def pair_with_itself(model: Graph) -> tuple[Graph, Pairs]:
    """The same for another runtime, which fuses a quantised operator only with the quantisers on both its sides."""
    ports, outputs = list(ports_by_tensor(model).values()), graph_outputs(model)
    integers = {p: source for p in ports if (source := quantised_source(model, p))}
    graph, real = with_real_values(model, dict.fromkeys(integers.values()))

    def is_inside_one(port: Port) -> bool:
        is_quantiser = model.node(port.node).type in ("QuantizeLinear", "DequantizeLinear")
        return is_quantiser or any(node.type == "QuantizeLinear" for node, _ in readers(model, port))

    pairs = {port: port for port in ports if not is_inside_one(port)} | {p: real[q] for p, q in integers.items()}
    return graph, pairs | {port: port for port in (*input_ports(model), *outputs)}


def _at_border(model: Graph, twin: Graph, own: list[Port], theirs: list[Port], matched: Pairs) -> Pairs:
    """By name, else as the matcher has them, else by position."""
    named = {tensor_name(twin, port): port for port in theirs}
    pairs = {}
    for number, port in enumerate(own):
        by_position = theirs[number] if len(own) == len(theirs) else None
        by_matcher = matched[port] if matched.get(port) in theirs and len(theirs) >= len(own) > 1 else None
        if found := named.get(tensor_name(model, port)) or by_matcher or by_position:
            pairs[port] = found
    return pairs


def _in_one_layout(twin: Graph, pairs: Pairs) -> Pairs:
    blocked = _blocked(twin)
    plain = ((own, blocked.get(theirs.node, theirs)) for own, theirs in pairs.items())
    return {own: theirs for own, theirs in plain if theirs}


def _blocked(twin: Graph) -> dict[str, Port | None]:
    """The nodes whose images onnxruntime keeps in blocks of channels, each with its plain copy if there is one."""
    edges, blocked = topology(twin), dict[str, Port | None]()
    for node in map(twin.nodes.__getitem__, edges.order if edges.of_type([_UNBLOCKS]) else ()):
        sources = [port.node for port in node.inputs if port and port.node in blocked]
        if node.type == _UNBLOCKS:
            blocked.update(dict.fromkeys(sources, Port(node.name)))
        elif sources or node.extras.get("onnx.domain") == _BLOCKED_DOMAIN:
            blocked[node.name] = None
    return blocked


def _by_names(model: Graph, twin: Graph, pairs: Pairs) -> Pairs:
    """A node that does the next nodes' work too bears the name of their result. A node's namesake gets a chance too."""
    named, moved, taken = ports_by_tensor(model), {}, set(pairs.values())
    for own, theirs in pairs.items():
        namesake = ports_by_tensor(twin).get(tensor_name(model, own))
        if namesake and namesake not in taken and looking_back(twin, namesake.node, taken)[1] == [theirs]:
            theirs = namesake  # the twin has put nodes in between
        later = named.get(tensor_name(twin, theirs))
        is_last = later and later not in pairs and looking_back(model, later.node, pairs)[1] == [own]
        moved[later if later and is_last else own] = theirs
    blocked, by_quantiser = _blocked(twin), {}
    for name, theirs in ports_by_tensor(twin).items():
        is_namesake = named.get(name) == theirs and model.node(theirs.node).type == twin.node(theirs.node).type
        if is_namesake and theirs not in pairs and theirs.node not in blocked:
            moved.setdefault(theirs, theirs)
        # onnxruntime's quantiser names an integer tensor after the real one that it replaces.
        real = name.removesuffix("_quantized")
        if real != name and real in named and twin.node(theirs.node).type not in ops.CONSTANTS | QUANTISE:
            by_quantiser[named[real]] = theirs
    claimed = set(by_quantiser.values())
    return {own: theirs for own, theirs in moved.items() if theirs not in claimed} | by_quantiser


def _past_conversions(model: Graph, twin: Graph, own: Port, theirs: Port) -> Port:
    """The twin's tensor before the Casts, and behind the quantiser, that only the twin has."""
    kind = model.node(own.node).type
    if kind in SOURCES or kind in QUANTISE or any(node.type in QUANTISE for node, _ in readers(model, own)):
        return theirs
    while kind != "Cast" and (cast := twin.node(theirs.node)).type == "Cast" and (source := cast.inputs[0]):
        if cast.attrs.get("to") not in (1, 10, 16) or cast.name in model.positions:
            break
        theirs = source
    return past_quantiser(twin, theirs)


def _past_folded_clips(model: Graph, twin: Graph, pairs: Pairs, outputs: Pairs) -> Pairs:
    """A quantiser whose range starts at 0 does a Relu's work, so its tensor stands for the Relu's."""
    moved = dict(pairs)
    for own, theirs in pairs.items():
        taking = readers(model, own)
        is_clipped = len(taking) == 1 and taking[0][0].type in _CLIPS and own not in outputs
        if is_clipped and twin.node(theirs.node).type in QUANTISED:
            clipped = Port(taking[0][0].name)
            if pairs.get(clipped, theirs) == theirs and not any(n.type in _CLIPS for n, _ in readers(twin, theirs)):
                moved[clipped] = moved.pop(own)
    return moved


def _drawing_alike(model: Graph, twin: Graph, pairs: Pairs) -> Graph:
    """A random operator's seed follows from its output's name, so a renamed one would draw other numbers."""
    nodes, is_changed = list(twin.nodes), False
    for own, theirs in pairs.items():
        mine, other = model.node(own.node), twin.node(theirs.node)
        is_renamed = list(tensor_names(mine)) != list(tensor_names(other)) and mine.type == other.type
        if is_renamed and onnx.is_random(other.type, len(other.inputs)) and "seed" not in other.attrs:
            seed = onnx.seed_for(mine.type, tensor_names(mine))
            nodes[twin.positions[other.name]], is_changed = replace(other, attrs={**other.attrs, "seed": seed}), True
    return replace(twin, nodes=tuple(nodes), rewired=True) if is_changed else twin


def _as_real(model: Graph, twin: Graph, pairs: Pairs, border: set[Port]) -> tuple[Graph, Pairs]:
    if not (topology(model).of_type(QUANTISED) or topology(twin).of_type(QUANTISED)):
        return twin, pairs
    kept, integers = {}, {}
    for own, theirs in pairs.items():
        is_integer = scale_of(model, own) is not None, scale_of(twin, theirs) is not None
        if model.node(own.node).type in ops.CONSTANTS and own not in border and is_integer[0] != is_integer[1]:
            continue
        is_unread = not topology(twin).consumers[twin.positions[theirs.node]]
        if is_unread and twin.node(theirs.node).type in INTEGER_OPS and model.node(own.node).type not in INTEGER_OPS:
            continue  # only a reader tells what its integers stand for
        if own in border or is_integer[0] == is_integer[1]:
            kept[own] = theirs
        elif is_integer[1]:
            integers[own] = theirs
    graph, real = with_real_values(twin, dict.fromkeys(integers.values()))
    return graph, kept | {own: real[theirs] for own, theirs in integers.items()}
