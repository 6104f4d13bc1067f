"""Everything about one node, as text for a person: its ports with their peers and symbols, and its attributes."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from graphtools.dataflow import explain_attribute
from graphtools.errors import GraphToolsError
from graphtools.model import (
    Attrs,
    AttrValue,
    Descriptor,
    Graph,
    NamedAttrs,
    Opaque,
    Port,
    Scope,
    Tensor,
    reads,
    topology,
)
from graphtools.model.ports import input_names, output_names
from graphtools.symbols import Endpoint, RuleSet, find_symbols, format_symbol

_MOST_PORTS, _MOST_PEERS, _MOST_ITEMS, _MOST_CHARACTERS = 100, 20, 16, 400
_MOST_PREVIEWED_BYTES = 4096


@dataclass(frozen=True)
class PortReport:
    number: int
    name: str
    descriptor: str
    symbol: str | None
    peers: list[Port]
    peer_count: int
    attrs: dict[str, str]


@dataclass(frozen=True)
class NodeReport:
    """Long lists are cut short; the counts are whole."""

    name: str
    type: str
    inputs: list[PortReport]
    input_count: int
    outputs: list[PortReport]
    output_count: int
    control_inputs: list[str]
    control_outputs: list[str]
    subgraphs: list[str]
    """The labels of those that the file holds."""
    attrs: dict[str, str]
    extras: dict[str, str]


def inspect_node(root: Graph, scope: Scope, position: int, rules: RuleSet = "edges") -> NodeReport:
    """
    >>> from graphtools import load_sample
    >>> from graphtools.model import find_scope
    >>> graph = load_sample("residual_network")
    >>> inspect_node(graph, find_scope(graph, None), 0).outputs[0].descriptor
    'float32[1, 3, 32, 32] NCHW'
    """
    graph, symbols = scope.graph, find_symbols(root, rules, strict=False)
    node, edges = graph.nodes[position], topology(graph)
    node_id = symbols.endpoint(node.name, "out", graph=scope.label).node_id

    def report(end: Endpoint, name: str, descriptor: Descriptor, peers: list[Port]) -> PortReport:
        symbol = symbols.symbol(end)
        described = "" if descriptor.is_blank else str(descriptor)
        shown = None if symbol is None else format_symbol(symbol)
        return PortReport(end.port, name, described, shown, peers[:_MOST_PEERS], len(peers), _texts(descriptor.attrs))

    inputs, names = [], input_names(node)
    for number, port in enumerate(reads(node)[:_MOST_PORTS]):
        descriptor, found = node.input_desc(number), port and scope.resolve(port.node)
        if port and found and descriptor.is_blank and not descriptor.attrs:
            descriptor = found[0].graph.nodes[found[1]].output_desc(port.number)
        name = names.get(number, "") if number < len(node.inputs) else "read inside a subgraph"
        inputs.append(report(Endpoint(node_id, number, "in"), name, descriptor, [port] if port else []))
    consumers = [graph.nodes[consumer] for consumer in dict.fromkeys(edges.consumers[position])]
    readers: dict[int, list[Port]] = {}
    for consumer in consumers:
        for number, port in enumerate(reads(consumer)):
            if port and port.node == node.name:
                readers.setdefault(port.number, []).append(Port(consumer.name, number))
    names, output_count = output_names(node), max(len(node.outputs), max(readers, default=-1) + 1)
    return NodeReport(
        name=node.name,
        type=node.type,
        inputs=inputs,
        input_count=len(reads(node)),
        outputs=[
            report(Endpoint(node_id, n, "out"), names.get(n, ""), node.output_desc(n), readers.get(n, []))
            for n in range(min(output_count, _MOST_PORTS))
        ],
        output_count=output_count,
        control_inputs=list(node.control_inputs),
        control_outputs=[consumer.name for consumer in consumers if node.name in consumer.control_inputs],
        subgraphs=[child.label for child in scope.children.get(position, ())],
        attrs=_texts(node.attrs),
        # Serialised leftovers mean nothing to a reader, and may be large.
        extras=_texts({key: value for key, value in node.extras.items() if not isinstance(value, bytes | Opaque)}),
    )


def _texts(attrs: Attrs) -> dict[str, str]:
    return {name: explain_attribute(name, value) or value_text(value) for name, value in attrs.items()}


def value_text(value: AttrValue) -> str:
    """A short reading of an attribute. Only a small tensor's data is fetched.

    >>> value_text([0.10000000149, b"abc"])
    '[0.1, 3 bytes]'
    """
    match value:
        case bool():
            text = str(value).lower()
        case float():
            text = f"{value:.7g}"
        case bytes():
            text = f"{len(value):,} bytes"
        case Opaque():
            text = f"{value.kind}, {len(value.data):,} bytes"
        case list():
            more = f", … {len(value):,} in all" if len(value) > _MOST_ITEMS else ""
            text = f"[{', '.join(map(value_text, value[:_MOST_ITEMS]))}{more}]"
        case NamedAttrs():
            text = value.name + value_text(dict(value.attrs))
        case Mapping():
            text = "{" + ", ".join(f"{k}: {value_text(v)}" for k, v in islice(value.items(), _MOST_ITEMS)) + "}"
        case Tensor():
            text = f"{value.descriptor} {_preview(value)}".rstrip()
        case _:
            text = str(value)
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"


def _preview(tensor: Tensor) -> str:
    if not 0 < (tensor.descriptor.nbytes or 0) <= _MOST_PREVIEWED_BYTES:
        return ""
    try:
        return "= " + value_text(tensor.to_numpy().ravel().tolist())
    except GraphToolsError:
        return "(no data)"
