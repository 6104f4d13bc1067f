"""A hybrid is the model with some segments taken from its twin. Experiments and repairs both run hybrids."""

from collections.abc import Collection, Mapping
from functools import cache

from graphtools.comparing.local import severed
from graphtools.comparing.pairing import graph_outputs, input_ports, looking_back
from graphtools.comparing.twin import Twin
from graphtools.formats.onnx.splicing import Piece, spliced
from graphtools.model import Descriptor, Graph, Port
from graphtools.model.ports import tensor_name
from graphtools.runtime.evaluation import Evaluation


class Hybrids:
    """Makes the hybrids of one pair. The evaluations tell the tensors' types, and which inputs are given."""

    def __init__(self, twin: Twin, own: Evaluation, theirs: Evaluation) -> None:
        self._twin, self._own, self._theirs = twin, own, theirs
        self._own_segment, self._their_segment = cache(twin.own_segment), cache(twin.their_segment)
        self._before = cache(self._anchors_read)

    def taking(self, taken: Collection[Port], *, saturate: bool = False) -> Graph:
        """The model with the segments of these anchors from the twin. It has the model's inputs and outputs."""
        twin, model = self._twin, self._twin.model
        used = self.in_use(taken)
        mine, others = [port for port in used if port not in taken], [port for port in used if port in taken]
        given = {name for sample in self._own.samples for name in sample}
        key = {port: tensor_name(model, port) for port in (*used, *input_ports(model))}
        inputs = [
            port for port in input_ports(model) if key[port] in given or "value" not in model.node(port.node).attrs
        ]
        own_piece = _piece(
            self._own,
            {position for port in mine for position in self._own_segment(port)},
            {port: key[port] for port in inputs},
            {port: key[port] for port in others},
            {key[port]: port for port in mine},
        )
        their_piece = _piece(
            self._theirs,
            {position for port in others for position in self._their_segment(port)},
            {twin.counterparts[port]: key[port] for port in inputs if port in twin.counterparts},
            {twin.anchors[port]: key[port] for port in mine if twin.standing_for.get(twin.anchors[port]) == port},
            {key[port]: twin.anchors[port] for port in others},
        )
        return spliced(model, [piece for piece in (own_piece, their_piece) if piece.gives], saturate=saturate)

    def in_use(self, taken: Collection[Port]) -> list[Port]:
        """The anchors on which the outputs depend, when each is computed by the side that was chosen for it."""
        queue = list(dict.fromkeys(graph_outputs(self._twin.model)))
        seen = set(queue)
        for anchor in queue:
            fresh = [port for port in self._before(anchor, anchor in taken) if port not in seen]
            seen.update(fresh)
            queue += fresh
        return queue

    def _anchors_read(self, anchor: Port, is_taken: bool) -> list[Port]:
        twin = self._twin
        if not is_taken:
            return list(dict.fromkeys(looking_back(twin.model, anchor.node, twin.anchors)[1]))
        theirs = looking_back(twin.graph, twin.anchors[anchor].node, twin.standing_for)[1]
        return list(dict.fromkeys(map(twin.standing_for.__getitem__, theirs)))


def _piece(
    side: Evaluation, members: set[int], inputs: Mapping[Port, str], fed: Mapping[Port, str], gives: Mapping[str, Port]
) -> Piece:
    """The members, which take the model's `inputs`, and the `fed` tensors from the other side."""
    graph = side.graph

    def describe(port: Port) -> Descriptor:
        return Descriptor(tensor_name(graph, port), side.dtype(port))

    part, names = severed(graph, members, fed, list(dict.fromkeys(gives.values())), describe)
    takes = {
        key: (tensor_name(graph, p), side.dtype(p)) for p, key in inputs.items() if graph.positions[p.node] in members
    }
    takes |= {fed[port]: (name, side.dtype(port)) for port, name in names.items()}
    return Piece(part, takes, {key: (tensor_name(graph, port), side.dtype(port)) for key, port in gives.items()})
