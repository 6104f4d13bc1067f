"""Which tensor of a twin stands for which of the model."""

from collections.abc import Container, Sequence
from functools import cached_property

from graphtools.comparing.quantised import as_float_operators, least_bits, quantised_count, scale_of, with_real_values
from graphtools.errors import GraphToolsError, listing
from graphtools.matching import match_graphs
from graphtools.model import AttrValue, Graph, Port, per_graph, reads, topology
from graphtools.model.ports import tensor_name
from graphtools.runtime import fit_feeds
from graphtools.runtime.values import Values
from graphtools.slicing.node_sets import SOURCES, output_ports
from graphtools.vocabulary import ops
from graphtools.vocabulary.quantised import INTEGER_OPS

_RUNTIME_DOMAIN, _BLOCKED_DOMAIN, _UNBLOCKS = "com.microsoft", "com.microsoft.nchwc", "ReorderOutput"


def graph_outputs(graph: Graph) -> list[Port]:
    return [port for p in topology(graph).of_type([ops.NET_OUTPUT]) for port in graph.nodes[p].inputs if port]


def graph_inputs(graph: Graph) -> list[Port]:
    return [Port(graph.nodes[position].name) for position in topology(graph).of_type([ops.DATA])]


@per_graph
def ports_by_tensor(graph: Graph) -> dict[str, Port]:
    return {tensor_name(graph, port): port for p in range(len(graph.nodes)) for port in output_ports(graph, p)}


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


class Twin:
    """`counterparts` holds, for each tensor of the model that has one, the tensor of `graph` with its real value.

    `graph` is the twin as it was `given`, but that its integer tensors can be seen dequantised.
    """

    def __init__(self, model: Graph, given: Graph) -> None:
        self._model, self.given = model, given
        self.bits = least_bits(given) if quantised_count(given) > quantised_count(model) else None
        """How narrow its integers are, if it is quantised where the model is not."""
        found = match_graphs(as_float_operators(model), as_float_operators(given)).tensors
        present = set(ports_by_tensor(model).values()), set(ports_by_tensor(given).values())
        pairs = {own: each.port for own, each in found.items() if own in present[0] and each.port in present[1]}
        pairs = self._past_fusions(self._in_one_layout(pairs))
        pairs |= self._at_border(graph_inputs(model), graph_inputs(given), pairs)
        outputs = self._at_border(graph_outputs(model), graph_outputs(given), pairs)
        if lacking := [tensor_name(model, port) for port in graph_outputs(model) if port not in outputs]:
            raise GraphToolsError(f"the twin has no output {listing(lacking)}. Is it a version of this model?")
        self.graph, self.counterparts = self._as_real(pairs | outputs, set(outputs))

    def _at_border(self, own: list[Port], theirs: list[Port], matched: dict[Port, Port]) -> dict[Port, Port]:
        """By name, else as the matcher has them, else by position."""
        named = {tensor_name(self.given, port): port for port in theirs}
        pairs = {}
        for number, port in enumerate(own):
            by_position = theirs[number] if len(own) == len(theirs) else None
            by_matcher = matched[port] if matched.get(port) in theirs and len(theirs) >= len(own) > 1 else None
            if found := named.get(tensor_name(self._model, port)) or by_matcher or by_position:
                pairs[port] = found
        return pairs

    def _in_one_layout(self, pairs: dict[Port, Port]) -> dict[Port, Port]:
        """onnxruntime keeps images in blocks of channels from one convolution to the next. Those cannot be compared."""
        graph, edges = self.given, topology(self.given)
        if not edges.of_type([_UNBLOCKS]):
            return pairs
        blocked: dict[str, Port | None] = {}
        for node in map(graph.nodes.__getitem__, edges.order):
            sources = [port.node for port in node.inputs if port and port.node in blocked]
            if node.type == _UNBLOCKS:
                blocked.update(dict.fromkeys(sources, Port(node.name)))
            elif sources or node.extras.get("onnx.domain") == _BLOCKED_DOMAIN:
                blocked[node.name] = None
        plain = ((own, blocked.get(theirs.node, theirs)) for own, theirs in pairs.items())
        return {own: theirs for own, theirs in plain if theirs}

    def _past_fusions(self, pairs: dict[Port, Port]) -> dict[Port, Port]:
        """onnxruntime's own operators may do the next nodes' work too, and then bear the name of their result."""
        model, named, moved = self._model, ports_by_tensor(self._model), {}
        for own, theirs in pairs.items():
            is_fused = str(self.given.node(theirs.node).extras.get("onnx.domain")).startswith(_RUNTIME_DOMAIN)
            later = named.get(tensor_name(self.given, theirs)) if is_fused else None
            is_last = later and later not in pairs and looking_back(model, later.node, pairs)[1] == [own]
            moved[later if later and is_last else own] = theirs
        return moved

    def _as_real(self, pairs: dict[Port, Port], outputs: set[Port]) -> tuple[Graph, dict[Port, Port]]:
        model, given = self._model, self.given
        if not (quantised_count(model) or quantised_count(given)):
            return given, pairs
        kept, integers = {}, {}
        for own, theirs in pairs.items():
            is_integer = scale_of(model, own) is not None, scale_of(given, theirs) is not None
            if model.node(own.node).type in ops.CONSTANTS and _is_float(model, own) != _is_float(given, theirs):
                continue
            is_unread = not topology(given).consumers[given.positions[theirs.node]]
            if (
                is_unread
                and given.node(theirs.node).type in INTEGER_OPS
                and model.node(own.node).type not in INTEGER_OPS
            ):
                continue  # only a reader tells what its integers stand for
            if own in outputs or is_integer[0] == is_integer[1] or model.node(own.node).type == ops.DATA:
                kept[own] = theirs
            elif is_integer[1]:
                integers[own] = theirs
        graph, real = with_real_values(given, dict.fromkeys(integers.values()))
        return graph, kept | {own: real[theirs] for own, theirs in integers.items()}

    @cached_property
    def computed(self) -> dict[Port, Port]:
        """For each tensor that the twin computes, and the model too, the model's. Of several, the last to run."""
        model, graph = self._model, self.graph
        place = {position: number for number, position in enumerate(topology(model).order)}
        pairs = sorted(self.counterparts.items(), key=lambda pair: place[model.positions[pair[0].node]])
        return {
            theirs: own
            for own, theirs in pairs
            if model.node(own.node).type not in SOURCES and graph.node(theirs.node).type not in SOURCES
        }

    def feeds(self, samples: Sequence[Values]) -> list[Values]:
        """The samples under the twin's names and in its dtypes."""
        graph, ports, inputs = self.graph, ports_by_tensor(self._model), set(graph_inputs(self.graph))
        paired = ((name, self.counterparts.get(ports[name])) for sample in samples for name in sample)
        names = {name: tensor_name(graph, port) for name, port in paired if port and port in inputs}
        try:
            return [fit_feeds(graph, {names[n]: v for n, v in sample.items() if n in names}) for sample in samples]
        except GraphToolsError as error:
            raise GraphToolsError(f"the twin does not take the model's inputs: {error}") from error

    def unseen_before(self, name: str) -> list[int]:
        """The nodes that feed this one through tensors that the twin lacks, so that their faults show only here."""
        return looking_back(self._model, name, self.counterparts)[0]

    def seen_before(self, name: str) -> list[Port]:
        """The nearest tensors before this node that the twin has too."""
        return looking_back(self._model, name, self.counterparts)[1]

    def weight_pairs(self, name: str) -> list[tuple[str, AttrValue, AttrValue]]:
        """The weights that this node reads: each one's name, and its value in the model and in the twin."""
        model = self._model
        pairs: list[tuple[str, AttrValue, AttrValue]] = []
        for port in dict.fromkeys(reads(model.node(name))):
            if port and port in self.counterparts and model.node(port.node).type == "Const":
                own = model.node(port.node).attrs.get("value")
                theirs = self.graph.node(self.counterparts[port].node).attrs.get("value")
                if own is not None and theirs is not None:
                    pairs.append((tensor_name(model, port), own, theirs))
        return pairs


def _is_float(graph: Graph, port: Port) -> bool:
    return "float" in (graph.node(port.node).output_desc(port.number).dtype or "")
