"""Binary slicing: one graph into a sliced graph that runs first, a remaining graph, and an IO mapping."""

from graphtools.slicing.extraction import Extraction, extract
from graphtools.slicing.result import Link, Slice, slice_graph
from graphtools.slicing.result import cut_target as cut_target
from graphtools.slicing.result import slice_flagged as slice_flagged
from graphtools.slicing.stages import STAGES as STAGES
from graphtools.slicing.stages import Stage as Stage
from graphtools.slicing.stages import (
    describe_ports,
    map_boundary,
    merge_inputs,
    replace_sources,
)

__all__ = [
    "Extraction",
    "Link",
    "Slice",
    "describe_ports",
    "extract",
    "map_boundary",
    "merge_inputs",
    "replace_sources",
    "slice_graph",
]
