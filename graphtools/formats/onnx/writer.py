"""Write a model, and say what the halves of a cut cannot carry."""

from collections.abc import Iterator
from pathlib import Path

from graphtools.errors import listing
from graphtools.formats.onnx import views
from graphtools.formats.onnx.encode import encode, model_rest, source_of, unread_constants
from graphtools.formats.onnx.external import write_model
from graphtools.model import Finding, Graph, per_graph
from graphtools.model.dtypes import is_container
from graphtools.model.ports import tensor_names
from graphtools.slicing import Slice
from graphtools.vocabulary import ops


def write(graph: Graph, path: Path) -> None:
    write_model(*encode(graph), path)


def weight_files(graph: Graph) -> list[Path]:
    """The files beside the model that hold its weights."""
    source = source_of(graph)
    return source.weight_files if source else []


def omissions(cut: Slice) -> Iterator[Finding]:
    if cut.links and cut.stage != "describe":
        message = "Before the describe stage the remaining half's inputs have no types, so no runtime will load it."
        yield Finding("unknown-type", "warning", None, message)
    for link in cut.links:
        if link.descriptor.dtype is None:
            message = f"The type of {link.tensor!r} is unknown, so no runtime will load the remaining half. State it."
            yield Finding("unknown-type", "warning", link.source.node, message)
    if cut.graph is not cut.root and (vague := _inputs_of_unknown_rank(cut.graph)):
        message = f"The subgraph takes {listing(vague)} of unknown rank, so onnx.checker will refuse the sliced half."
        yield Finding("unknown-rank", "warning", None, message)
    if cut.is_whole:
        return
    if not cut.links:
        message = "No tensor crosses the cut, so the sliced half has no outputs, and the remaining half runs alone."
        yield Finding("no-outputs", "warning", None, message)
    yield from _left_out(cut.graph)


@per_graph
def _inputs_of_unknown_rank(graph: Graph) -> list[str]:
    inputs = (node.output_desc(0) for node in graph.nodes if node.type == ops.DATA)
    return [each.name for each in inputs if each.shape is None and not is_container(each.dtype)]


@per_graph
def _left_out(graph: Graph) -> list[Finding]:
    """What neither half holds, wherever the cut is."""
    found = []
    if model_rest(graph).training_info:
        message = "The model's training_info describes the whole model, so it is left out of both halves."
        found.append(Finding("left-out", "warning", None, message))
    source = source_of(graph)
    annotated = views.annotation_parameters(source.model.graph) if source else set()
    unread = (graph.nodes[position] for position in sorted(unread_constants(graph)))
    if names := [node.name for node in unread if annotated.isdisjoint(tensor_names(node))]:
        message = f"No node reads {listing(names)}, so neither half holds it."
        found.append(Finding("left-out", "warning", names[0], message))
    return found
