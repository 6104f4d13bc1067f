"""The answer to "does it fit?": live bytes along the running order, their peak, and what is not counted."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from graphtools.errors import GraphToolsError, listing
from graphtools.memory.buffers import Buffer, buffers, live_bytes
from graphtools.memory.operations import node_macs
from graphtools.memory.plan import ALIGNMENT, Plan, memory_plan
from graphtools.memory.shapes import Shapes
from graphtools.model import Graph, Port
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import tensor_name
from graphtools.slicing.order import ORDER_IN_WORDS, running_order
from graphtools.slicing.weights import size_text, weight_bytes


@dataclass(frozen=True, eq=False)
class MemoryUse:
    """What `memory_use` found. Places are those of `order`."""

    shapes: Shapes = field(repr=False)
    order: list[list[int]] = field(repr=False)
    """The positions of the nodes at each place: one, or those of a cycle."""
    buffers: list[Buffer] = field(repr=False)
    plan: Plan | None = field(repr=False)

    @property
    def graph(self) -> Graph:
        return self.shapes.graph

    @property
    def is_planned(self) -> bool:
        """Whether the buffers are the blocks of a compiler's plan."""
        return bool(self.plan and self.plan.order)

    @cached_property
    def live(self) -> list[int]:
        """The bytes that are live at each place."""
        return live_bytes(self.buffers, len(self.order))

    @cached_property
    def peak_bytes(self) -> int:
        return max(self.live, default=0)

    @cached_property
    def peak_place(self) -> int:
        return self.live.index(self.peak_bytes) if self.live else 0

    @property
    def peak_node(self) -> str | None:
        return self.node_at(self.peak_place) if self.peak_bytes else None

    @property
    def weight_bytes(self) -> int:
        return sum(weight_bytes(self.graph))

    @cached_property
    def macs(self) -> list[int | None]:
        """For each node, in the order of the graph's."""
        return node_macs(self.shapes)

    @cached_property
    def uncounted(self) -> list[str]:
        """The nodes whose operations are not known."""
        return [node.name for node, count in zip(self.graph.nodes, self.macs, strict=True) if count is None]

    @cached_property
    def unsized(self) -> list[str]:
        """The tensors that have no size, and so count nothing."""
        unplaced = [tensor_name(self.graph, port) for port in self.plan.unsized] if self.plan else []
        return unplaced + [each.name(self.graph) for each in self.buffers if each.size is None]

    @property
    def is_lower_bound(self) -> bool:
        """Whether the peak leaves out a tensor, or a plan's scratch."""
        return bool(self.unsized or (self.plan and not self.plan.has_scratch))

    @cached_property
    def varying(self) -> list[str]:
        """The tensors whose sizes depend on the data, and are those of one run."""
        return [tensor_name(self.graph, port) for port in self.shapes.measured if port in self.shapes.varying]

    @cached_property
    def buffer_of(self) -> dict[Port, Buffer]:
        return {port: buffer for buffer in self.buffers for port in buffer.ports}

    def node_at(self, place: int) -> str:
        return self.graph.nodes[self.order[place][-1]].name

    def live_at(self, place: int) -> list[Buffer]:
        """The buffers that have a size and are live at a place, largest first."""
        found = [each for each in self.buffers if each.size and each.first <= place <= each.last]
        return sorted(found, key=lambda each: -(each.size or 0))

    def told(self, buffer: Buffer) -> str:
        """A buffer's size, offset and lifetime, for a person."""
        size = "No size" if buffer.size is None else f"{buffer.size:,} bytes"
        offset = "" if buffer.offset is None else f" at offset {buffer.offset:,}"
        ends = (f"{self.node_at(place)} (place {place:,})" for place in (buffer.first, buffer.last))
        return f"{size}{offset}, live from {' to '.join(ends)}"

    @property
    def planned_text(self) -> str:
        """The plan's total, and how far that is above the peak."""
        if not self.plan or self.plan.total is None:
            return "not known"
        above = self.plan.total - self.peak_bytes
        share = f" ({abs(above) / self.peak_bytes:.0%})" if self.peak_bytes else ""
        side = "below" if above < 0 else "above"
        return f"{size_text(self.plan.total)}, {size_text(abs(above))}{share} {side} the peak"

    @property
    def clashes_text(self) -> str:
        if not self.plan or not self.is_planned:
            return "not checked"
        if self.plan.clashes:
            return f"{len(self.plan.clashes):,}"
        return "none in what was checked" if self.plan.not_checked else "none"

    @property
    def notes(self) -> list[str]:
        """Sentences on what the figures assume and leave out."""
        if self.plan and self.is_planned:
            notes = [f"The order is the compiler's, and each block is rounded up to {ALIGNMENT} bytes."]
            notes += [] if self.plan.has_scratch else ["This format drops the scratch, so the peak is too low."]
        else:
            notes = [f"The order is {ORDER_IN_WORDS}. A runtime's scratch and its fusing of nodes are not counted."]
        if self.shapes.measured:
            notes.append("The sizes that do not follow from the file were measured in one run.")
        if self.varying:
            notes.append(f"Other data give other sizes to {listing(self.varying, 3)}.")
        if self.unsized:
            notes.append(f"The peak leaves out what has no size: {listing(self.unsized, 3)}.")
        if self.uncounted:
            notes.append(f"The operations leave out {listing(self.uncounted, 3)}.")
        return notes

    def to_json(self) -> dict[str, Any]:
        """What `graphtools memory --json` prints."""
        found = {
            "peak_bytes": self.peak_bytes,
            "peak_node": self.peak_node,
            "live": [{"tensor": each.name(self.graph), "bytes": each.size} for each in self.live_at(self.peak_place)],
            "weight_bytes": self.weight_bytes,
            "macs": sum(filter(None, self.macs)),
            "unsized": self.unsized,
            "uncounted": self.uncounted,
            "data_dependent": self.varying,
            "measured": bool(self.shapes.measured),
            "dims": dict(self.shapes.dims),
            "notes": self.notes,
        }
        if not (plan := self.plan):
            return found
        clashes = [{"a": each.names[0], "b": each.names[1], "message": str(each)} for each in plan.clashes]
        checked = {"clashes": clashes if self.is_planned else None, "not_checked": plan.not_checked}
        return found | {"planned_bytes": plan.total} | checked


@checks_graphs
def memory_use(graph: Graph, sizes: Shapes | None = None) -> MemoryUse:
    """The graph's live bytes, weights and operations. For a compiled GE graph, they are those of its plan.

    `sizes` come from `graphtools.search.tensor_sizes`. Without them, only tensors of fixed shape have a size.

    >>> from graphtools import load_sample
    >>> from graphtools.search import tensor_sizes
    >>> graph = load_sample("text_classifier")
    >>> use = memory_use(graph, tensor_sizes(graph, {"batch": 1, "tokens": 10}))
    >>> use.peak_bytes, use.peak_node, use.unsized
    (1208, 'activate', [])
    """
    if sizes and sizes.graph is not graph:
        raise GraphToolsError("the sizes given are those of another graph. Call tensor_sizes on this one.")
    shapes, plan = sizes or Shapes(graph), memory_plan(graph)
    if plan and plan.order:
        return MemoryUse(shapes, [[position] for position in plan.order], plan.blocks, plan)
    line = running_order(graph)
    return MemoryUse(shapes, line.blocks, buffers(shapes, line.rank), plan)
