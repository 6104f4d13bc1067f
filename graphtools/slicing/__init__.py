"""Binary slicing: one graph into a sliced graph that runs first, a remaining graph, and an IO mapping."""

from graphtools.slicing.extraction import Extraction, extract
from graphtools.slicing.result import Link, Slice, cut_target, slice_flagged, slice_graph
from graphtools.slicing.stages import (
    STAGES,
    Boundary,
    Stage,
    describe_ports,
    map_boundary,
    merge_inputs,
    replace_sources,
)

__all__ = [
    "STAGES",
    "Boundary",
    "Extraction",
    "Link",
    "Slice",
    "Stage",
    "cut_target",
    "describe_ports",
    "extract",
    "map_boundary",
    "merge_inputs",
    "replace_sources",
    "slice_flagged",
    "slice_graph",
]
