"""What only a run can tell of a region: the types at its border, and the real values of its inputs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graphtools.errors import GraphToolsError
from graphtools.model.arguments import checks_graphs
from graphtools.model.inferred import produced_at
from graphtools.runtime.recovery import is_open, probe_boundary, recover_outputs
from graphtools.slicing import Extraction, slice_graph
from graphtools.slicing.node_sets import needed, region_of
from graphtools.vocabulary import ops


@checks_graphs
def recover_border(
    region: Extraction, feeds: Mapping[str, Any] | None = None, *, sizes: Mapping[str, int] | None = None
) -> Extraction:
    """The region with the types and ranks that an ONNX file leaves open. Other formats are returned as they are.

    Only if one is open does the model run, as far as that tensor, on `feeds` and on seeded inputs.

    >>> from graphtools import extract, load_sample
    >>> region = recover_border(extract(load_sample("text_classifier"), nodes="activate"))
    >>> [str(each) for each in region.inputs.values()]
    ['float32[batch, tokens, 8]']
    """
    if not region.source.traits.can_run:
        return region
    if region.scope.parent:
        every = slice_graph(region.root, region.source.positions, subgraph=region.scope.label)
        region = replace(region, source=probe_boundary(every, sizes=sizes).graph)
    source = region.source
    border = {**region.inputs, **region.outputs}
    if not (ports := [port for port, each in border.items() if is_open(each)]):
        return region
    inputs = {position for position, node in enumerate(source.nodes) if node.type == ops.DATA}
    before = region_of(source, needed(source, ports, ()) | inputs, ports, lambda port: produced_at(source, port))
    better, notes = recover_outputs(before, feeds, sizes)
    return replace(region, recovered=better, notes=(*region.notes, *notes))


@checks_graphs
def region_inputs(
    region: Extraction, feeds: Mapping[str, Any] | None = None, *, sizes: Mapping[str, int] | None = None
) -> dict[str, Any]:
    """The values that reach a region's inputs when the model runs on `feeds`, or on seeded inputs. Raises `CannotRun`.

    >>> from graphtools import extract, load_sample
    >>> [each.shape for each in region_inputs(extract(load_sample("text_classifier"), nodes="activate")).values()]
    [(2, 7, 8)]
    """
    if not region.source.traits.can_run:
        raise GraphToolsError("only an ONNX model can be run here, so the values of the inputs cannot be had.")
    from graphtools.runtime.feeds import refuse_sizes
    from graphtools.runtime.inner import seeded_values_at, subgraph_feeds, values_at

    if feeds is None:
        return seeded_values_at(region.root, region.scope, list(region.inputs), sizes)
    refuse_sizes(sizes)
    return values_at(region.source, list(region.inputs), subgraph_feeds(region.root, region.scope, feeds))
