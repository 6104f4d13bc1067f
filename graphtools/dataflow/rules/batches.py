"""The rules of batched inputs."""

from collections.abc import Iterator

from graphtools.dataflow import attributes as table
from graphtools.dataflow.batching import awaits_expansion, built_in_attrs, expansion_faults, own_batch_node
from graphtools.dataflow.pipeline import sent_descriptor
from graphtools.dataflow.rules.values import Place, value_findings
from graphtools.dataflow.settings import FIELDS, CountBatch, TimeBatch, read_batching
from graphtools.model import Attrs, Finding, Graph, Node


def input_findings(graph: Graph, node: Node) -> Iterator[Finding]:
    """What is wrong with the settings themselves."""
    for number, descriptor in enumerate(node.input_descs):
        place = Place.of(node, number)
        yield from _setting_findings(descriptor.attrs, place)
        if batcher := own_batch_node(graph, node, number):
            asked, done = read_batching(descriptor.attrs), read_batching(built_in_attrs(batcher))
            if asked and done and asked != done:
                cause = f"asks for {asked!r}, but its batch node does {done!r}."
                yield place.finding("batch-node-differs", cause, "warning")
        elif awaits_expansion(graph, node, number):
            yield from _axis_findings(graph, node, number, descriptor.attrs)
    if settings := built_in_attrs(node):
        yield from _setting_findings(settings, Place.of(node, 0))
        yield from _axis_findings(graph, node, 0, settings)


def batch_node_findings(graph: Graph, node: Node) -> Iterator[Finding]:
    """What stops GE from giving each batched input its node."""
    for number, descriptor in enumerate(node.input_descs):
        place = Place.of(node, number)
        if read_batching(descriptor.attrs) and table.EXCEPTION_CATCH.read(graph.attrs):
            yield place.finding("exception-catch", f"is batched, which {table.EXCEPTION_CATCH.name} rules out.")
        if awaits_expansion(graph, node, number):
            yield from (place.finding(rule, cause) for rule, cause in expansion_faults(graph, node, number))


def _setting_findings(attrs: Attrs, place: Place) -> Iterator[Finding]:
    yield from value_findings(attrs, "input", place)
    for switch, *others in (FIELDS[CountBatch], FIELDS[TimeBatch]):
        if switch.name not in attrs and (idle := [each.name for each in others if each.read(attrs) != each.default]):
            cause = f"sets {', '.join(idle)} without {switch.name}, so it is not batched that way."
            yield place.finding("batch-no-effect", cause, "warning")
    match read_batching(attrs):
        case CountBatch(size, stride, timeout, padding):
            if stride > size > 0:
                yield place.finding("batch-stride", f"slides by {stride}, more than its batch size of {size}.")
            if padding and not timeout:
                cause = "asks for padding but has no timeout, so a short batch is never sent."
                yield place.finding("batch-no-effect", cause, "warning")
        case TimeBatch(window=-1, drop_remainder=True):
            cause = "drops the remainder, but with a window of -1 no batch is ever short."
            yield place.finding("batch-no-effect", cause, "warning")


def _axis_findings(graph: Graph, node: Node, number: int, attrs: Attrs) -> Iterator[Finding]:
    sent, batching = sent_descriptor(graph, node, number).shape, read_batching(attrs)
    shape = node.input_desc(number).shape if sent is None else sent
    if isinstance(batching, TimeBatch) and shape is not None and batching.batch_dim >= len(shape):
        cause = f"joins messages along axis {batching.batch_dim}, but they have rank {len(shape)}."
        yield Place.of(node, number).finding("batch-axis", cause)
