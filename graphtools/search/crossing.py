"""The size of each tensor that crosses a cut, at the dimensions that the user has set."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from graphtools.memory.shapes import Shapes
from graphtools.model import Descriptor, Graph, Port, topology
from graphtools.model.formulas import bytes_formula, names_in, sized
from graphtools.model.ports import graph_inputs
from graphtools.search.shape_rules import data_dependent
from graphtools.search.sizes import Sizes, assumed_dims, measured_sizes
from graphtools.slicing import Slice


class CrossingSize(NamedTuple):
    descriptor: Descriptor
    """With a number for each dimension that is settled, and no name that the user cannot set."""
    is_measured: bool = False
    depends_on_data: bool = False

    @property
    def remark(self) -> str:
        if self.depends_on_data:
            return "depends on the data" + ("; measured in one run" if self.is_measured else "")
        return "measured" if self.is_measured else ""

    @property
    def text(self) -> str:
        """The bytes as a number or a formula, with how they are known."""
        formula = bytes_formula([self.descriptor])
        return f"{formula} ({self.remark})" if formula and self.remark else formula or self.remark


def crossing_sizes(cut: Slice, dims: Mapping[str, int], sizes: Sizes | None = None) -> dict[Port, CrossingSize]:
    """For each output that crosses. What `sizes` measured is taken only where no assumed dimension went into it.

    >>> from graphtools import load_sample, slice_graph
    >>> cut = slice_graph(load_sample("text_classifier"), "hidden")
    >>> source = cut.links[0].source
    >>> [crossing_sizes(cut, dims)[source].text for dims in ({"batch": 2}, {"batch": 2, "tokens": 5})]
    ['64 × tokens', '320']
    """
    described = {link.source: link.descriptor for link in cut.links}
    known = Shapes(cut.graph, dims).worked_out
    found = {port: CrossingSize(_settled(cut.graph, known.get(port, each), dims)) for port, each in described.items()}
    open_ports = [port for port, size in found.items() if bytes_formula([size.descriptor]) is None]
    if not open_ports or not cut.graph.traits.infers_shapes:
        return found
    varying, measured = data_dependent(cut.graph), sizes.measured if sizes else {}
    settled = set(open_ports if sizes and sizes.feeds is not None else _settled_by(cut.graph, open_ports, dims))
    for port in open_ports:
        seen = measured.get(port) if port in settled else None
        found[port] = CrossingSize(seen or found[port].descriptor, seen is not None, port in varying)
    return found


def measure_crossing(cut: Slice, dims: Mapping[str, int], feeds: Mapping[str, Any] | None = None) -> Sizes | None:
    """Run as much of an ONNX model as makes the crossing tensors that are settled but have no formula, if any."""
    if not cut.graph.traits.can_run or (not dims and feeds is None):
        return None
    ports = [port for port, size in crossing_sizes(cut, dims).items() if bytes_formula([size.descriptor]) is None]
    wanted = ports if feeds is not None else _settled_by(cut.graph, ports, dims)
    return measured_sizes(cut.graph, dims, feeds, wanted) if wanted else None


def crossing_total(sizes: Iterable[CrossingSize]) -> tuple[list[Descriptor], int]:
    """The tensors whose bytes are a number or a formula, and how many others there are."""
    tensors = [each.descriptor for each in sizes]
    known = [each for each in tensors if bytes_formula([each])]
    return known, len(tensors) - len(known)


def _settled(graph: Graph, descriptor: Descriptor, dims: Mapping[str, int]) -> Descriptor:
    """Exporters make up a name for each size that they cannot tell, which is as good as none."""
    known = sized(descriptor, dims)
    if not graph.traits.infers_shapes or not any(isinstance(dim, str) for dim in known.shape or ()):
        return known
    names = assumed_dims(graph).keys()
    shape = (dim if dim in names or names_in(dim) <= names else -1 for dim in known.shape or ())
    return replace(known, shape=tuple(shape))


def _settled_by(graph: Graph, ports: Iterable[Port], dims: Mapping[str, int]) -> list[Port]:
    """The outputs that follow from no input with a dimension that `dims` leaves open."""
    from graphtools.runtime.dimensions import own_sizes
    from graphtools.runtime.ties import input_shapes

    known = own_sizes(graph, dims)
    unset = (name for name, shape in input_shapes(graph).items() if {*filter(_is_name, shape)} - known.keys())
    following = topology(graph).descendants(graph.positions[graph_inputs(graph)[name].name] for name in unset)
    return [port for port in ports if not following[graph.positions[port.node]]]


def _is_name(dim: object) -> bool:
    return isinstance(dim, str)
