"""A mix is the twin with some segments restored from the model. This makes, weighs and judges them."""

from collections.abc import Collection, Iterable
from functools import cached_property

from graphtools.comparing.hybrid import Hybrids
from graphtools.comparing.inquiry import Inquiry
from graphtools.comparing.near_ties import forgiving_near_ties
from graphtools.comparing.setting import Outcome, Setting
from graphtools.errors import FormatError, StorageError
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Graph, Node, Port, Tensor
from graphtools.model.dtypes import BITS
from graphtools.repairing.tidying import without_round_trips
from graphtools.runtime import Runtime, Side
from graphtools.vocabulary import ops

AS_IT_IS, ROUNDED, OPTIMISED = "with the optimiser off", "with every tensor rounded", "with the optimiser on"
Restored = frozenset[Port]


class Mixes:
    """`units` are the anchors whose segments differ, in running order. `ways` are those in which a mix must hold."""

    def __init__(self, inquiry: Inquiry) -> None:
        sweep = self.sweep = inquiry.sweep
        assert sweep.twin and sweep.theirs and inquiry.as_run
        self.twin, self.setting = sweep.twin, inquiry.setting
        self._hybrids = Hybrids(sweep.twin, sweep.own, sweep.theirs)
        used = {*self._hybrids.in_use(()), *self._hybrids.in_use(sweep.twin.anchors)}
        self.units = [port for port in sweep.twin.anchors if port in used and not sweep.rows[port].is_copy]
        self.ways = [ROUNDED, AS_IT_IS, OPTIMISED] if inquiry.rounded else [AS_IT_IS, OPTIMISED]
        self.judged: dict[tuple[Restored, str], Outcome] = {(frozenset(), AS_IT_IS): inquiry.as_run}
        self.judged |= {(frozenset(), ROUNDED): inquiry.rounded} if inquiry.rounded else {}
        self.runs = 1 + len(self.judged)
        self.progress: Progress | None = None
        self.stage = 0.0, "Searching"

    def graph(self, restored: Collection[Port]) -> Graph:
        if not restored:
            return self._hybrids.taking(self.twin.anchors) if self._needs_splicing else self.twin.given
        mixed = self._hybrids.taking(self.twin.anchors.keys() - set(restored))
        return without_round_trips(mixed, self.twin.model.positions)

    @cached_property
    def _needs_splicing(self) -> bool:
        """Whether even the plain twin must be given the model's inputs and outputs."""
        model, twin = (_border(graph) for graph in (self.twin.model, self.twin.given))
        return model != twin

    def outcome(self, restored: Iterable[Port], way: str) -> Outcome:
        """On the search's samples."""
        if (key := (frozenset(restored), way)) not in self.judged:
            self.judged[key] = self.run(key[0], way, self.setting)
        return self.judged[key]

    def run(self, restored: Collection[Port], way: str, setting: Setting) -> Outcome:
        try:
            return self.run_graph(self.graph(restored), way, setting)
        except StorageError:
            raise
        except FormatError as error:
            return Outcome(failure=str(error))

    def run_graph(self, graph: Graph, way: str, setting: Setting) -> Outcome:
        if self.progress:
            self.progress(self.stage[0], f"{self.stage[1]}, run {self.runs + 1}")
        self.runs += 1
        name, seconds = "optimized" if way == OPTIMISED else "onnxruntime", setting.model.runtime.timeout
        side = Side(graph, Runtime(name, timeout=seconds, rounded=way == ROUNDED))
        return forgiving_near_ties(setting, side, setting.try_out(side))

    def names(self, restored: Collection[Port]) -> list[str]:
        """The model's nodes, in running order."""
        nodes = (node for port in self.units if port in restored for node in self.twin.working_nodes(port))
        return list(dict.fromkeys(node.name for node in nodes))

    def weight_bytes(self, restored: Collection[Port]) -> tuple[int, int]:
        """Of a mix: all, and those of under 32 bits. A weight that several segments share counts once."""
        used = self._hybrids.in_use(self.twin.anchors.keys() - set(restored))
        held = {each for port in used for each in self._weights[port][port not in restored]}
        return sum(size for _, size, _ in held), sum(size for _, size, is_low in held if is_low)

    def added_bytes(self, unit: Port) -> int:
        own, theirs = (sum(size for _, size, _ in side) for side in self._weights[unit])
        return max(own - theirs, 0)

    @cached_property
    def _weights(self) -> dict[Port, tuple[list[tuple[Node, int, bool]], ...]]:
        """For each anchor, the weights of the model's segment and of the twin's."""
        twin = self.twin
        return {
            port: (_weights_in(twin.model, twin.own_segment(port)), _weights_in(twin.graph, twin.their_segment(port)))
            for port in twin.anchors
        }


def _weights_in(graph: Graph, positions: Iterable[int]) -> list[tuple[Node, int, bool]]:
    nodes = [graph.nodes[position] for position in positions]
    for node in nodes:
        nodes += (inner for child in node.subgraphs for inner in child.nodes)
    values = ((node, node.attrs.get("value")) for node in nodes if node.type in ops.CONSTANTS)
    tensors = ((node, value.descriptor) for node, value in values if isinstance(value, Tensor))
    return [(node, each.nbytes or 0, BITS.get(each.dtype or "", 32) < 32) for node, each in tensors]


def _border(graph: Graph) -> list[object]:
    from graphtools.formats.onnx.meaning import Meaning

    inputs = [node.output_desc(0) for node in graph.nodes if node.type == ops.DATA and "value" not in node.attrs]
    outputs = [each for node in graph.nodes if node.type == ops.NET_OUTPUT for each in Meaning.declared(node)]
    return [*((each.name, str(each)) for each in inputs), *((each.name, each.dtype) for each in outputs)]
