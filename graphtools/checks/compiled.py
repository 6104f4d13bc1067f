"""Faults in the memory plan of a compiled graph, and notes on what is legal in one but often slow."""

from collections.abc import Iterator

from graphtools.memory.plan import memory_plan
from graphtools.model import Finding, Graph, Scope
from graphtools.model.compiled import AI_CPU, engine
from graphtools.vocabulary.carriers import CONVERSIONS


def compiled_findings(scope: Scope) -> Iterator[Finding]:
    for node in scope.graph.nodes:
        if node.attrs and engine(node) == AI_CPU:
            message = f"{node.name!r} ({node.type}) runs on the AI CPU, which is usually far slower than the AI Core."
            yield Finding("ai-cpu", "note", node.name, message, scope.label)
        source = node.inputs[0] if node.type in CONVERSIONS and node.inputs else None
        found = scope.resolve(source.node) if source else None
        if found and (producer := found[0].graph.nodes[found[1]]).type in CONVERSIONS:
            pair = f"{producer.name!r} ({producer.type}) feeds {node.name!r} ({node.type})"
            message = f"{pair}, so the tensor is converted twice in a row."
            yield Finding("conversion-chain", "note", producer.name, message, found[0].label)


def plan_findings(graph: Graph) -> Iterator[Finding]:
    """An error for each two blocks that share addresses while both may be live, and a note on what was not checked."""
    if plan := memory_plan(graph):
        for clash in plan.clashes:
            yield Finding("memory-clash", "error", clash.b.node, str(clash))
        for gap in plan.not_checked:
            yield Finding("memory-not-checked", "note", None, f"Not checked for clashes in memory: {gap}.")
