"""ATB's rules, applied to each level of a graph that came from an ATB dump or from the builder."""

import re
from collections.abc import Iterator
from dataclasses import replace

from graphtools.builder.draft import Declaration, borders, declaration_of, operations_of
from graphtools.builder.tensor_rules import tensor_findings
from graphtools.builder.versions import declared_ports
from graphtools.model import Descriptor, Finding, Graph, Node, scopes
from graphtools.model.ports import disagreements
from graphtools.model.values import int_attr

LIMIT_RULES = frozenset({"atb-name", "atb-limit", "atb-rank", "atb-size"})
"""Errors in ATB that still leave a sound graph, so the builder does not refuse them."""

_MAX_NAME, _MAX_TENSORS, _MAX_OPERATIONS, _MAX_RANK, _MAX_BYTES = 128, 256, 1024, 8, 256 * 2**30


def atb_findings(graph: Graph) -> list[Finding]:
    """Nothing for a graph of any other origin."""
    findings = []
    for scope in scopes(graph):
        if declared := declaration_of(scope.graph):
            # Each level numbers and names its tensors anew, so a message alone must say which it means.
            place = f"In subgraph {scope.label!r}: " if scope.parent else ""
            found = _level_findings(scope.graph, declared)
            findings += [replace(each, message=place + each.message, graph=scope.label) for each in found]
    return findings


def _level_findings(graph: Graph, declared: Declaration) -> Iterator[Finding]:
    operations = operations_of(graph, declared)
    if len(graph.name) > _MAX_NAME or not re.fullmatch(r"\w*", graph.name, re.ASCII):
        message = f"ATB takes a name of up to {_MAX_NAME} letters, digits and underscores, not {graph.name!r:.140}."
        yield Finding("atb-name", "error", None, message)
    for kind, count, most in passed_limits(graph, declared):
        yield Finding("atb-limit", "error", None, f"The graph has {count} {kind}; ATB allows {most} in one graph.")
    for node in operations:
        yield from _operation_findings(node)
    yield from tensor_findings(graph, declared, operations)
    yield from _shape_findings(graph, operations)


def passed_limits(graph: Graph, declared: Declaration) -> list[tuple[str, int, int]]:
    """What one level has too many of, with the count and the limit."""
    counts = [("operations", len(operations_of(graph, declared)), _MAX_OPERATIONS)]
    if not graph.rewired:  # a cut has other tensors than those declared
        groups = {"inputs": declared.inputs, "outputs": declared.outputs, "internal tensors": declared.internals}
        counts += [(kind, len(names), _MAX_TENSORS) for kind, names in groups.items()]
    return [(kind, count, most) for kind, count, most in counts if count > most]


def _operation_findings(node: Node) -> Iterator[Finding]:
    if not node.type:
        yield Finding("atb-no-operation", "error", node.name, f"{node.name!r} has no operation. Give it an op type.")
    expected = [int_attr(node.extras, "atb.inTensorNum"), int_attr(node.extras, "atb.outTensorNum")]
    for body in node.subgraphs[:1]:
        inputs, results = borders(body)
        described = list(map(results.input_desc, range(len(results.inputs)))) if results else []
        expected = [len(inputs), len(declared_ports(described))]
        for number, (own, given) in enumerate(zip(inputs, node.input_descs, strict=False)):
            if disagreements(given, own.output_desc(0)):
                message = (
                    f"{node.name!r} is given {given.name!r}, which is {given},"
                    f" but its graph describes {own.name!r} as {own.output_desc(0)}."
                )
                yield Finding("descriptor-mismatch", "warning", node.name, message, port=number)
    for kind, listed, wanted in zip(
        ("inputs", "outputs"), (len(node.inputs), len(declared_ports(node.outputs))), expected, strict=True
    ):
        if wanted is not None and listed != wanted:
            message = f"The number of {kind} of {node.name!r} is {listed}, but its operation has {wanted}."
            yield Finding("atb-port-count", "error", node.name, message)


def _shape_findings(graph: Graph, operations: list[Node]) -> Iterator[Finding]:
    inputs = [(node, node.output_desc(0)) for node in borders(graph)[0]]
    inputs += [(node, descriptor) for node in operations for descriptor in node.input_descs]
    judged = set()
    for node, descriptor in inputs:
        if descriptor.shape is not None and (descriptor.name, descriptor.shape) not in judged:
            judged.add((descriptor.name, descriptor.shape))
            yield from _input_findings(node.name, descriptor, len(descriptor.shape))


def _input_findings(node: str, descriptor: Descriptor, rank: int) -> Iterator[Finding]:
    subject = f"{descriptor.name!r} is {descriptor}"
    if 0 in (descriptor.shape or ()):
        message = f"{subject}, which is empty. ATB refuses that unless the operation permits an empty tensor."
        yield Finding("atb-size", "warning", node, message)
    elif not 1 <= rank <= _MAX_RANK:
        yield Finding("atb-rank", "error", node, f"{subject}, of rank {rank}; ATB takes ranks 1 to {_MAX_RANK}.")
    is_countless = (
        rank and descriptor.elements is None and all(isinstance(d, int) and d > 0 for d in descriptor.shape or ())
    )
    if is_countless or (descriptor.nbytes or descriptor.elements or 0) > _MAX_BYTES:
        yield Finding("atb-size", "error", node, f"{subject}, which is past ATB's limit of 256 GiB an input.")
