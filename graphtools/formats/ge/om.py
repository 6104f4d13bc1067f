""".om files: a model's graph, with its constants pointing into the weights partition."""

from dataclasses import replace
from pathlib import Path

from graphtools.errors import FormatError, listing
from graphtools.formats.ge.air import decode_binary
from graphtools.formats.ge.file_constants import file_constant_warnings
from graphtools.formats.ge.om_layout import Model, find_models
from graphtools.formats.ge.schema import GraphDef, ModelDef
from graphtools.formats.ge.stored_weights import map_constants, on_disk
from graphtools.formats.plumbing.wire import Buffer, Span, mapped, parts
from graphtools.model import Graph, Node, Tensor
from graphtools.model.values import int_attr


def model_names(path: Path) -> list[str]:
    """The name of each model's graph, in the file's order."""
    with mapped(path) as data:
        return [_graph_name(data, model) or "model" for model in find_models(data)]


def read(path: Path, number: int | None = None) -> Graph:
    """The model with this number. With None, the first, and a warning if there are others."""
    with mapped(path) as data:
        models = find_models(data)
        if not models:
            raise FormatError("this .om holds no graph, only what runs it. Open the .air or a dump that it came from.")
        others = list(models)
        chosen = others.pop(number or 0)
        graph = decode_binary(data[slice(*chosen.definition)], "om")
        # A dynamic-shape model's subgraphs are compiled into models of their own, each with its own weights.
        partitions = {_graph_name(data, model): model.weights for model in others} | {graph.name: chosen.weights}
    empty = []

    def attach(owner: Graph, node: Node, value: Tensor) -> Node:
        stored = value.descriptor.extras
        offset, size = int_attr(stored, "ge.data_offset") or 0, int_attr(stored, "ge.weight_size")
        if not size or value.read():
            return node
        weights = partitions.get(owner.name, chosen.weights) or Span(0, 0)
        if offset >= 0 and 0 < size <= weights.end - weights.start - offset:
            return replace(node, attrs={**node.attrs, "value": on_disk(value, path, weights.start + offset, size)})
        if weights.end > weights.start and not others:
            raise FormatError(
                f"node {node.name!r} has {size:,} bytes of weights at offset {offset:,}, past the end of the "
                f"weights partition at {weights.end - weights.start:,}. The file is damaged."
            )
        empty.append(node.name)
        return node

    graph = map_constants(graph, attach)
    warnings = [*graph.warnings, *file_constant_warnings(graph, path)]
    if others and number is None:
        warnings.append(
            f"the file holds {len(models)} models, and this is the first. Choose another as you would a dump."
        )
    if empty:
        warnings.append(f"the file lacks the weights of {listing(empty)}. Those constants are empty.")
    return replace(graph, warnings=tuple(warnings))


def _graph_name(data: Buffer, model: Model) -> str | None:
    graphs = parts(data, model.definition, ModelDef.GRAPH_FIELD_NUMBER)
    names = (name for graph in graphs for name in parts(data, graph, GraphDef.NAME_FIELD_NUMBER))
    return next((data[start : min(end, start + 4096)].decode(errors="replace") for start, end in names), None)
