"""Everything about one node, as text for a person: its ports with their peers and symbols, and its attributes."""

from dataclasses import dataclass

from graphtools.dataflow import explain_attribute
from graphtools.errors import GraphToolsError
from graphtools.model import Attrs, AttrValue, Descriptor, Graph, Node, Opaque, Port, Scope, Tensor, reads, topology
from graphtools.model.compiled import engine, stream
from graphtools.model.origins import origins, passes
from graphtools.model.ports import input_names, output_names
from graphtools.model.text import shortened, value_text
from graphtools.symbols import Endpoint, RuleSet, find_symbols, format_symbol

_MOST_PORTS, _MOST_PEERS = 100, 20
_MOST_PREVIEWED_BYTES = 4096


@dataclass(frozen=True)
class PortDetails:
    number: int
    name: str
    descriptor: str
    symbol: str | None
    peers: list[Port]
    peer_count: int
    attrs: dict[str, str]


@dataclass(frozen=True)
class NodeDetails:
    """Long lists are cut short; the counts are whole."""

    name: str
    type: str
    inputs: list[PortDetails]
    input_count: int
    outputs: list[PortDetails]
    output_count: int
    control_inputs: list[str]
    control_outputs: list[str]
    subgraphs: list[str]
    """The labels of those that the file holds."""
    attrs: dict[str, str]
    extras: dict[str, str]
    origins: tuple[str, ...] | None = None
    """The originals behind it: None if it is itself, and empty if the compiler made it."""
    passes: tuple[str, ...] = ()
    engine: str | None = None
    stream: int | None = None


def inspect_node(root: Graph, scope: Scope, position: int, rules: RuleSet = "edges") -> NodeDetails:
    """The node at this position of a scope's graph.

    >>> from graphtools import load_sample
    >>> from graphtools.model import find_scope
    >>> graph = load_sample("residual_network")
    >>> inspect_node(graph, find_scope(graph, None), 0).outputs[0].descriptor
    'float32[1, 3, 32, 32] NCHW'
    """
    graph, symbols = scope.graph, find_symbols(root, rules, strict=False)
    node, edges = graph.nodes[position], topology(graph)
    node_id = symbols.endpoint(node.name, "out", graph=scope.label).node_id

    def report(end: Endpoint, name: str, descriptor: Descriptor, peers: list[Port]) -> PortDetails:
        symbol = symbols.symbol(end)
        described = "" if descriptor.is_blank else str(descriptor)
        shown = None if symbol is None else format_symbol(symbol)
        return PortDetails(end.port, name, described, shown, peers[:_MOST_PEERS], len(peers), _texts(descriptor.attrs))

    sources, in_names, out_names = reads(node), input_names(node), output_names(node)
    inputs = []
    for number, port in enumerate(sources[:_MOST_PORTS]):
        name = in_names.get(number, "") if number < len(node.inputs) else "read inside a subgraph"
        descriptor = _input_descriptor(scope, node.input_desc(number), port)
        inputs.append(report(Endpoint(node_id, number, "in"), name, descriptor, [port] if port else []))
    consumers = [graph.nodes[consumer] for consumer in dict.fromkeys(edges.consumers[position])]
    readers = _readers(node, consumers)
    output_count = max(len(node.outputs), max(readers, default=-1) + 1)
    return NodeDetails(
        name=node.name,
        type=node.type,
        inputs=inputs,
        input_count=len(sources),
        outputs=[
            report(Endpoint(node_id, n, "out"), out_names.get(n, ""), node.output_desc(n), readers.get(n, []))
            for n in range(min(output_count, _MOST_PORTS))
        ],
        output_count=output_count,
        control_inputs=list(node.control_inputs),
        control_outputs=[consumer.name for consumer in consumers if node.name in consumer.control_inputs],
        subgraphs=[child.label for child in scope.children.get(position, ())],
        attrs=_texts(node.attrs),
        # Serialised leftovers mean nothing to a reader, and may be large.
        extras=_texts({key: value for key, value in node.extras.items() if not isinstance(value, bytes | Opaque)}),
        origins=origins(node),
        passes=passes(node),
        engine=engine(node),
        stream=stream(graph, node),
    )


def _input_descriptor(scope: Scope, own: Descriptor, source: Port | None) -> Descriptor:
    """The input's own, or its producer's where that says nothing."""
    if source and own.is_blank and not own.attrs and (found := scope.resolve(source.node)):
        home, position = found
        return home.graph.nodes[position].output_desc(source.number)
    return own


def _readers(node: Node, consumers: list[Node]) -> dict[int, list[Port]]:
    """The inputs that read each output of the node."""
    readers: dict[int, list[Port]] = {}
    for consumer in consumers:
        for number, port in enumerate(reads(consumer)):
            if port and port.node == node.name:
                readers.setdefault(port.number, []).append(Port(consumer.name, number))
    return readers


def _texts(attrs: Attrs) -> dict[str, str]:
    return {name: explain_attribute(name, value) or _in_full(value) for name, value in attrs.items()}


def _in_full(value: AttrValue) -> str:
    """With a row to itself, a string needs no quotes and a small tensor can show its data."""
    if isinstance(value, Tensor):
        return f"{value.descriptor} {_preview(value)}".rstrip()
    return shortened(value) if isinstance(value, str) else value_text(value)


def _preview(tensor: Tensor) -> str:
    if not 0 < (tensor.descriptor.nbytes or 0) <= _MOST_PREVIEWED_BYTES:
        return ""
    try:
        return "= " + value_text(tensor.to_numpy().ravel().tolist())
    except GraphToolsError:
        return "(no data)"
