"""Which nodes of a source model each node of its compiled graph does the work of."""

from functools import cached_property

from graphtools.matching.device_names import DeviceNames
from graphtools.matching.flat import NodeRef
from graphtools.matching.match import Matching, match_graphs
from graphtools.model import Graph, Node, per_graph, topology
from graphtools.model.origins import expanded_from, origins
from graphtools.model.scopes import scopes
from graphtools.vocabulary import ops
from graphtools.vocabulary.carriers import CARRIERS


@per_graph
def nodes_by_name(graph: Graph) -> dict[str, tuple[NodeRef, Node]]:
    """The nodes of all of a file's graphs. Of several with one name, the outermost."""
    return {
        node.name: (NodeRef(node.name, scope.label if number else None), node)
        for number, scope in reversed(list(enumerate(scopes(graph))))
        for node in scope.graph.nodes
    }


class Sources:
    """GE records origins. For a compiler that records none, such as onnxruntime, the matcher works them out."""

    def __init__(self, source: Graph, compiled: Graph) -> None:
        self.source, self.compiled = source, compiled
        self._known = nodes_by_name(source)
        self._labelled = {scope.label: scope.graph for scope in scopes(source)}
        self.is_recorded = any(origins(node) is not None for _, node in nodes_by_name(compiled).values())

    @cached_property
    def matching(self) -> Matching:
        return match_graphs(self.source, self.compiled)

    def named(self, origin: str) -> NodeRef | None:
        """The source's node of this name, or the one that GE expanded into a node of this name."""
        name = origin if origin in self._known else expanded_from(origin, self._known)
        found = [name] if name else self.on_device.nodes(origin)
        return self._known[found[0]][0] if len(found) == 1 else None

    @cached_property
    def on_device(self) -> DeviceNames:
        return DeviceNames(self.source)

    def _runs_by_itself(self, origin: str) -> bool:
        """Origins can list a node that is still there, and a conversion can bear the name of the node after it."""
        own = nodes_by_name(self.compiled).get(origin)
        return bool(own) and origins(nodes_by_name(self.compiled)[origin][1]) in (None, (origin,))

    def of(self, name: str) -> tuple[NodeRef, ...]:
        """In running order, and without their constants. None stand behind a node that the compiler made."""
        place, node = nodes_by_name(self.compiled)[name]
        if self.compiled is self.source:
            return (place,)
        if self.is_recorded or not self.compiled.traits.can_run:
            listed = origins(node)
            kept = [each for each in listed or () if each == name or not self._runs_by_itself(each)]
            listed = listed if listed is None or not (kept or node.type in CARRIERS) else tuple(kept)
            found = tuple(dict.fromkeys(filter(None, map(self.named, (name,) if listed is None else listed))))
        else:
            match = self.matching.of_b(*place)
            found = match.a if match else ()
        working = [each for each in found if self._graph(each).node(each.name).type not in ops.CONSTANTS]
        return tuple(sorted(working or found, key=lambda each: _ranks(self._graph(each))[each.name]))

    def _graph(self, node: NodeRef) -> Graph:
        return self.source if node.graph is None else self._labelled[node.graph]


@per_graph
def _ranks(graph: Graph) -> dict[str, int]:
    running = {graph.nodes[position].name: rank for rank, position in enumerate(topology(graph).order)}
    return dict.fromkeys(graph.positions, len(running)) | running
