"""A cut that a search proposes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graphtools.search.cost import Cost
from graphtools.search.sizes import Sizes
from graphtools.search.walk import cut_names
from graphtools.slicing import Slice, slice_flagged


@dataclass(frozen=True)
class Suggestion:
    cut: tuple[str, ...]
    """The names to give to `slice_graph`. Those whose outputs cross come first."""
    bytes: int
    """As in the IO mapping: the sum over the crossing tensors of fixed size."""
    estimated_bytes: int
    """The sum over all crossing tensors, at the assumed size of each symbolic dimension."""
    tensors: tuple[str, ...]
    unknown: tuple[str, ...]
    """The crossing tensors of no fixed size, which `bytes` leaves out."""
    unsized: int
    """How many of those do not follow from the dimensions either, so that `estimated_bytes` is only a guess."""
    sliced_nodes: int
    reason: str = ""
    causes: tuple[str, ...] = ()
    """The nodes that cause a shape break."""
    is_middle: bool = False
    """Whether it is the cheapest cut of the graph's middle stretch."""

    @property
    def cost(self) -> Cost:
        return Cost(self.unsized, self.estimated_bytes)

    def to_json(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}


def suggestions_for(sizes: Sizes, sets: Sequence[bytes]) -> list[Suggestion]:
    """The figures come from the slicer itself, so that they are those of the cut that the user then makes."""
    cuts = [slice_flagged(sizes.graph, chosen) for chosen in sets]
    better, _ = sizes.recovered([cut.boundary.outputs for cut in sorted(cuts, key=lambda cut: sum(cut.chosen))])
    return [_described(sizes, cut.with_descriptors(better)) for cut in cuts]


def _names(cut: Slice) -> tuple[str, ...]:
    senders, names = dict.fromkeys(link.source.node for link in cut.links), cut_names(cut.graph, cut.chosen)
    if any(cut.graph.node(name).type == "Send" for name in names):  # it hides the node that it follows
        return tuple(senders | dict.fromkeys(names))
    return tuple(sorted(names, key=lambda name: name not in senders))


def _described(sizes: Sizes, cut: Slice) -> Suggestion:
    cost = sizes.total((link.source, link.descriptor) for link in cut.links)
    return Suggestion(
        cut=_names(cut),
        bytes=cut.crossing_bytes,
        estimated_bytes=cost.bytes,
        tensors=tuple(link.tensor for link in cut.links),
        unknown=tuple(link.tensor for link in cut.links if link.descriptor.nbytes is None),
        unsized=cost.unknown,
        sliced_nodes=sum(cut.chosen),
    )
