"""Dataflow graphs: pipelines of FlowNodes joined by queues. Read, check, expand and simulate them."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

__all__ = [
    "ATTRIBUTES",
    "Alignment",
    "CountBatch",
    "Delivery",
    "Incident",
    "InputSummary",
    "Message",
    "Simulation",
    "TimeBatch",
    "Trace",
    "alignment_of",
    "batched_inputs",
    "expand_batches",
    "explain_attribute",
    "explain_setting",
    "generate_trace",
    "is_dataflow",
    "node_badges",
    "node_inputs",
    "read_process_points",
    "read_trace",
    "row_ranges",
    "simulate",
    "with_alignment",
    "with_batching",
]

if TYPE_CHECKING:
    from graphtools.dataflow.attributes import ATTRIBUTES
    from graphtools.dataflow.batching import batched_inputs, expand_batches, node_inputs, with_batching
    from graphtools.dataflow.explain import explain_attribute, explain_setting, node_badges
    from graphtools.dataflow.pipeline import is_dataflow
    from graphtools.dataflow.settings import Alignment, CountBatch, TimeBatch, alignment_of, with_alignment
    from graphtools.dataflow.simulation.result import Delivery, Incident, InputSummary, Simulation, row_ranges
    from graphtools.dataflow.simulation.run import simulate
    from graphtools.dataflow.traffic import generate_trace
    from graphtools.formats.data.trace import Message, Trace, read_trace
    from graphtools.formats.process_points import read_process_points
else:
    # Every command imports this package for `check_graph`, and few need more of it than that.
    _NAMES_BY_MODULE = {
        "dataflow.attributes": ("ATTRIBUTES",),
        "dataflow.batching": ("batched_inputs", "expand_batches", "node_inputs", "with_batching"),
        "dataflow.explain": ("explain_attribute", "explain_setting", "node_badges"),
        "dataflow.pipeline": ("is_dataflow",),
        "dataflow.settings": ("Alignment", "CountBatch", "TimeBatch", "alignment_of", "with_alignment"),
        "dataflow.simulation.result": ("Delivery", "Incident", "InputSummary", "Simulation", "row_ranges"),
        "dataflow.simulation.run": ("simulate",),
        "dataflow.traffic": ("generate_trace",),
        "formats.process_points": ("read_process_points",),
        "formats.data.trace": ("Message", "Trace", "read_trace"),
    }

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return resolve_name(f"graphtools.{module}:{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
