"""Values on nodes: what a picture is coloured by."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True, eq=False)
class NodeValues:
    """A number or a category for some of a graph's nodes, by name. The canvas and `to_svg` colour a graph by it.

    Texts are categories. Numbers may be infinite or NaN, and a node that is left out, or given None, has no value.
    The legend depends on these values alone, so two graphs that are coloured by the same ones can be compared.
    What is derived from them is kept, so make new values rather than change `by_node`.

    >>> from graphtools import load_sample
    >>> from graphtools.drawing import to_svg
    >>> graph = load_sample("residual_network")
    >>> inputs = NodeValues("Inputs", {node.name: len(node.inputs) for node in graph.nodes})
    >>> "Inputs" in to_svg(graph, values=inputs)
    True
    """

    title: str
    by_node: Mapping[str, float | None] | Mapping[str, str | None]
    unit: str = ""
    """Follows each number. Numbers in "B" or "MAC" are shown in kB, MB, or kMAC, MMAC, and so on."""
    _: KW_ONLY
    combine: Literal["max", "min", "sum"] = "max"
    """The number of a collapsed name scope, from those of its nodes. With "min", low numbers get the strong colours."""
    categories: Sequence[str] = ()
    """These come first in the legend and keep their colours, used or not. The rest follow, commonest first."""
    missing: str = "no value"
    """What the legend calls a node without a value."""
    flawless: str = ""
    """A word for the infinity at the weak end, such as an exact match's SQNR. Its nodes get no tag and no point."""

    @property
    def weakest(self) -> float:
        return math.inf if self.combine == "min" else -math.inf
