"""Which tensor of a twin stands for which of the model."""

from collections.abc import Sequence

from graphtools.errors import GraphToolsError, listing
from graphtools.model import AttrValue, Graph, Port, per_graph, reads, topology
from graphtools.model.ports import tensor_name
from graphtools.runtime import fit_feeds
from graphtools.runtime.values import Values
from graphtools.slicing.node_sets import SOURCES, output_ports
from graphtools.vocabulary import ops


def graph_outputs(graph: Graph) -> list[Port]:
    return [port for p in topology(graph).of_type([ops.NET_OUTPUT]) for port in graph.nodes[p].inputs if port]


@per_graph
def _tensors(graph: Graph) -> dict[str, Port]:
    return {tensor_name(graph, port): port for p in range(len(graph.nodes)) for port in output_ports(graph, p)}


class Twin:
    """Tensors pair up by name, else by their node's name and type, and outputs else by position."""

    def __init__(self, model: Graph, graph: Graph) -> None:
        self._model, self.graph = model, graph
        own, theirs = _tensors(model), _tensors(graph)
        self.counterparts: dict[Port, Port] = {}
        for name, port in own.items():
            if name in theirs:
                self.counterparts[port] = theirs[name]
            elif port.node in graph.positions and graph.node(port.node).type == model.node(port.node).type:
                renamed = graph.node(port.node).output_desc(port.number).name
                if renamed and renamed not in own:
                    self.counterparts[port] = port
        outputs, their_outputs = graph_outputs(model), graph_outputs(graph)
        for number, port in enumerate(outputs):
            if self.counterparts.get(port) not in their_outputs and len(outputs) == len(their_outputs):
                self.counterparts[port] = their_outputs[number]
        if lacking := [tensor_name(model, port) for port in outputs if port not in self.counterparts]:
            raise GraphToolsError(f"the twin has no output {listing(lacking)}. Is it a version of this model?")

    def feeds(self, samples: Sequence[Values]) -> list[Values]:
        """The samples under the twin's names and in its dtypes."""
        graph, ports = self.graph, _tensors(self._model)
        inputs = {Port(graph.nodes[position].name) for position in topology(graph).of_type([ops.DATA])}
        paired = ((name, self.counterparts.get(ports[name])) for sample in samples for name in sample)
        names = {name: tensor_name(graph, port) for name, port in paired if port and port in inputs}
        try:
            return [fit_feeds(graph, {names[n]: v for n, v in sample.items() if n in names}) for sample in samples]
        except GraphToolsError as error:
            raise GraphToolsError(f"the twin does not take the model's inputs: {error}") from error

    def unseen_before(self, name: str) -> list[int]:
        """The nodes that feed this one through tensors that the twin lacks, so that their faults show only here."""
        model = self._model
        queue, found = [model.positions[name]], set()
        for position in queue:
            unpaired = (port for port in reads(model.nodes[position]) if port and port not in self.counterparts)
            for producer in (model.positions[port.node] for port in unpaired):
                if producer not in found and model.nodes[producer].type not in SOURCES:
                    found.add(producer)
                    queue.append(producer)
        return queue[1:]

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
