"""Refuse a graph or trace that cannot be simulated, and say where the device would differ."""

from graphtools.dataflow import attributes as table
from graphtools.dataflow.batching import batched_inputs
from graphtools.dataflow.checks import dataflow_findings
from graphtools.dataflow.pipeline import graph_inputs, is_dataflow
from graphtools.dataflow.rules.graphs import n_mapping_reason
from graphtools.dataflow.settings import TimeBatch, alignment_of
from graphtools.errors import FormatError, GraphToolsError, did_you_mean, listing
from graphtools.formats.data.trace import Trace, check_message_count
from graphtools.model import Finding, Graph, scopes, topology

_MEANINGLESS = {"attribute-type", "attribute-range", "batch-stride", "batch-both-kinds", "batch-unconnected"}
_MOST_REPEATED = 5


def preflight(graph: Graph, trace: Trace) -> list[str]:
    """The warnings for this run."""
    _require_pipeline(graph)
    findings = [each for each in dataflow_findings(graph) if each.graph == scopes(graph)[0].label]
    for finding in findings:
        if _is_fatal(graph, finding):
            raise GraphToolsError(f"{finding.message} Nothing can be simulated until that is mended.")
    _require_inputs(graph, trace)
    # A simulation needs no process points, and a sketch has none.
    faults = [each for each in findings if each.severity != "note" and each.rule != "process-point-missing"]
    warnings = [*trace.warnings, *(each.message for each in faults[:_MOST_REPEATED])]
    if len(faults) > _MOST_REPEATED:
        warnings.append(f"The check has {len(faults) - _MOST_REPEATED} more errors and warnings.")
    return warnings + _trace_warnings(graph, trace)


def _is_fatal(graph: Graph, finding: Finding) -> bool:
    """Whether it leaves the batching of an input, or an alignment that is on, without a meaning."""
    is_about_run = finding.port is not None or (finding.node is None and alignment_of(graph).max_cache != 0)
    return finding.rule in _MEANINGLESS and is_about_run


def _require_pipeline(graph: Graph) -> None:
    if not is_dataflow(graph):
        raise GraphToolsError("the graph has no FlowNode, so it is not a dataflow graph. There is nothing to simulate.")
    if len(graph.positions) < len(graph.nodes):
        raise GraphToolsError("node names repeat, so edges are ambiguous. The check lists them.")
    seen = set()
    for node in (graph.nodes[position] for position in topology(graph).order):
        for number, source in enumerate(node.inputs):
            if source and source.node not in seen:
                cause = "which closes a cycle" if source.node in graph.positions else "but no node has that name"
                raise GraphToolsError(f"input {number} of {node.name!r} reads {str(source)!r}, {cause}.")
        seen.add(node.name)


def _require_inputs(graph: Graph, trace: Trace) -> None:
    check_message_count(len(trace.messages))
    names = dict.fromkeys(graph_inputs(graph))
    can_raise = table.EXCEPTION_CATCH.read(graph.attrs)
    for row, message in enumerate(trace.messages):
        if message.input not in names:
            hint = did_you_mean(message.input, names) or f" The inputs are {listing(names) or 'none'}."
            cause = f"{message.input!r:.200} is not a Data node of the graph.{hint}"
        elif "RAISE" in message.flags and not can_raise:
            cause = f"the flag RAISE needs a graph with {table.EXCEPTION_CATCH.name}."
        elif not abs(message.time_ms) < 2**52:  # beyond it, a float cannot count milliseconds
            cause = f"time_ms is {message.time_ms:g}, too large for milliseconds. Count from the start of the trace."
        else:
            continue
        place = f"line {message.line}" if message.line else f"row {row}"
        raise FormatError(f"{trace.source}: {place}: {cause}")


def _trace_warnings(graph: Graph, trace: Trace) -> list[str]:
    messages, warnings = trace.messages, []
    if not messages:
        return ["The trace has no messages."]
    has_window = any(isinstance(each, TimeBatch) and each.window > 0 for each in batched_inputs(graph).values())
    if has_window and all(each.start_ms is None and each.end_ms is None for each in messages):
        warnings.append("Time batching reads start_ms and end_ms. The trace has neither, so time_ms stands for both.")
    is_n_mapping = table.N_MAPPING.read(graph.attrs) or n_mapping_reason(graph)
    if not is_n_mapping and any(each.transaction is not None for each in messages):
        warnings.append(
            f"The trace's transactions are used as given, but GE ignores a caller's without {table.N_MAPPING.name}."
        )
    return warnings
