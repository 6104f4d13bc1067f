"""The narrowest number format that a node computes in, and that reaches a tensor."""

from collections.abc import Iterable
from typing import NamedTuple

from graphtools.model import Graph, Node, Tensor, per_graph, scopes, topology
from graphtools.model.dtypes import BITS
from graphtools.vocabulary import ops
from graphtools.vocabulary.quantised import QUANTISED, WEIGHT_ONLY

_STEPS = 8
_CAST_TARGETS = {10: "float16", 16: "bfloat16"}


class Precision(NamedTuple):
    """A number format, by the bits that it keeps of a value. The narrower of two is the lesser."""

    bits: int
    name: str

    @property
    def is_narrow(self) -> bool:
        return self < FULL

    @property
    def is_half(self) -> bool:
        return self in HALVES.values()

    @property
    def plain_rounding(self) -> float:
        """The relative error of a few steps. Up to this, an error needs no explaining."""
        return _STEPS * 2.0**-self.bits


FULL = Precision(24, "float32")
HALVES = {"float16": Precision(11, "float16"), "bfloat16": Precision(8, "bfloat16")}


def precision_of(graph: Graph, nodes: Iterable[Node]) -> Precision:
    """What these nodes show by themselves: their types, their constants and their subgraphs."""
    return min((_of_node(graph, node) for node in nodes), default=FULL)


def of_dtypes(dtypes: Iterable[str | None]) -> Precision:
    return min((HALVES.get(dtype or "", FULL) for dtype in dtypes), default=FULL)


@per_graph
def reaching(graph: Graph) -> list[Precision]:
    """For each node, the narrowest format in which anything that it depends on was held. A shape passes on none."""
    edges, found = topology(graph), [FULL] * len(graph.nodes)
    for position in edges.order:
        if (node := graph.nodes[position]).type not in ("Shape", "Size"):
            found[position] = min([_of_node(graph, node), *(found[each] for each in edges.producers[position])])
    return found


def _of_node(graph: Graph, node: Node) -> Precision:
    if node.type in QUANTISED:
        return _of_quantised(graph, node)
    if node.type == "Cast":
        return of_dtypes([_CAST_TARGETS.get(to) if isinstance(to := node.attrs.get("to"), int) else None])
    if node.type == ops.DATA:
        return of_dtypes([node.output_desc(0).dtype])
    if node.type in ops.CONSTANTS:
        return of_dtypes([_stored_dtype(node)])
    inner = (scope.graph for child in node.subgraphs for scope in scopes(child))
    return min((precision_of(each, (n for n in each.nodes if n.type != ops.DATA)) for each in inner), default=FULL)


def _of_quantised(graph: Graph, node: Node) -> Precision:
    """By the narrowest constant that it reads, but for the 32 bits of a bias."""
    if node.type in WEIGHT_ONLY:
        return Precision(bits := b if isinstance(b := node.attrs.get("bits"), int) else 4, f"int{bits}")
    read = (graph.node(port.node) for port in node.inputs if port and port.node in graph.positions)
    dtypes = [dtype for each in read if (dtype := _stored_dtype(each)) in BITS and dtype]
    integers = [Precision(BITS[each], f"int{BITS[each]}") for each in dtypes if "int" in each]
    floats = [Precision(3, each) for each in dtypes if "float" in each and BITS[each] <= 8]
    return min([*integers, *floats], default=Precision(8, "int8"))


def _stored_dtype(node: Node) -> str | None:
    return value.descriptor.dtype if isinstance(value := node.attrs.get("value"), Tensor) else None
