"""Recover the types and ranks that an ONNX file leaves open at a border, so that what is cut out is a valid model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graphtools.errors import listing
from graphtools.model import Descriptor, Finding, Port
from graphtools.model.arguments import checks_graphs
from graphtools.model.dtypes import is_container
from graphtools.slicing import Slice, slice_graph
from graphtools.slicing.halves import sliced_region
from graphtools.slicing.region import Region
from graphtools.slicing.weights import half_weights

_MOST_TOLD = 5


@checks_graphs
def probe_boundary(
    cut: Slice,
    feeds: Mapping[str, Any] | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    max_weight_bytes: int | None = None,
) -> Slice:
    """The cut with the types and ranks that only onnxruntime can tell. Dynamic dimensions stay dynamic.

    The sliced half runs, on `feeds` and on seeded inputs, only if inference left something open, and its weights
    are within `max_weight_bytes`. `sizes` fixes symbolic dimensions of the seeded inputs. If it cannot run, the cut
    gets a warning. Other formats are returned as they are.

    >>> from graphtools import load_sample, slice_graph
    >>> cut = slice_graph(load_sample("text_classifier"), "hidden")
    >>> [str(link.descriptor) for link in probe_boundary(cut).links][0]
    'float32[batch, tokens, 8]'
    """
    if not cut.graph.traits.can_run:
        return cut
    cut = _with_outer_values_recovered(cut, sizes, max_weight_bytes)
    if not any(map(is_open, cut.boundary.produced.values())):
        return cut
    weights, _ = half_weights(cut)
    if max_weight_bytes is not None and weights > max_weight_bytes:
        return cut.with_descriptors(
            {}, [_not_run(f"the half's {weights:,} bytes of weights are loaded only to export it.")]
        )
    return cut.with_descriptors(*recover_outputs(sliced_region(cut.graph, cut.chosen, cut.boundary), feeds, sizes))


def what_was_recovered(before: Slice, after: Slice) -> str:
    """For a person: what `probe_boundary` changed, confirmed and left open."""
    pairs = [(known, after.boundary.produced[port]) for port, known in before.boundary.produced.items()]
    pairs = [(old, new) for old, new in pairs if is_open(old)]
    changed = [f"{new.name} is {new} (was {old})" for old, new in pairs if str(old) != str(new)]
    confirmed = [new.name for old, new in pairs if str(old) == str(new) and not is_open(new)]
    left = [new.name for _, new in pairs if is_open(new)]
    more = f"; and {len(changed) - _MOST_TOLD:,} more" if len(changed) > _MOST_TOLD else ""
    sentences = [
        f"Recovered: {'; '.join(changed[:_MOST_TOLD])}{more}." if changed else "No shape has changed.",
        f"Confirmed as the file has it: {listing(confirmed)}." if confirmed else "",
        f"Still open: {listing(left)}." if left else "",
        *(note.message for note in after.notes if note not in before.notes),
    ]
    return " ".join(filter(None, sentences))


def recover_outputs(
    region: Region, feeds: Mapping[str, Any] | None, sizes: Mapping[str, int] | None = None
) -> tuple[dict[Port, Descriptor], tuple[Finding, ...]]:
    """Better descriptors for those outputs of a region whose type or rank is open, and a warning if it did not run."""
    if not region.graph.traits.can_run:
        return {}, ()
    doubtful = {port: known for port, known in region.described.items() if is_open(known)}
    if not doubtful:
        return {}, ()
    from graphtools.formats.onnx import UNCONFIRMED
    from graphtools.runtime.observe import observe

    seen, failure = observe(region.build(), feeds, sizes)
    better = {}
    for port, known in doubtful.items():
        if port in seen:
            # Where the model cannot run, the file's word is the best there is.
            shape = known.shape if failure and seen[port].shape is None else seen[port].shape
            extras = {key: value for key, value in known.extras.items() if failure or key != UNCONFIRMED}
            better[port] = replace(known, dtype=seen[port].dtype, shape=shape, extras=extras)
    return better, (_not_run(failure),) if failure else ()


def is_open(known: Descriptor) -> bool:
    """Whether a run could add to this descriptor: its type or rank is unknown, or rests on the file's word."""
    from graphtools.formats.onnx import UNCONFIRMED

    return not known.dtype or UNCONFIRMED in known.extras or (known.shape is None and not is_container(known.dtype))


def _with_outer_values_recovered(cut: Slice, sizes: Mapping[str, int] | None, max_weight_bytes: int | None) -> Slice:
    """What a subgraph reads from the root becomes its input, which only a run of the root can describe."""
    nodes = list(cut.graph.nodes)
    borrowed = {
        own: Port(outer.graph.nodes[position].name, number)
        for own, (outer, position, number) in enumerate(cut.scope.borrowed, len(cut.scope.graph.nodes))
        if outer.graph is cut.root and is_open(nodes[own].output_desc(0))
    }
    if not borrowed:
        return cut
    before = slice_graph(cut.root, [port.node for port in borrowed.values()])
    known = probe_boundary(before, sizes=sizes, max_weight_bytes=max_weight_bytes).boundary.produced
    for own, port in borrowed.items():
        nodes[own] = replace(nodes[own], outputs=(known.get(port, nodes[own].output_desc(0)),))
    return replace(cut, graph=replace(cut.graph, nodes=tuple(nodes)))


def _not_run(cause: str) -> Finding:
    return Finding("not-probed", "warning", None, f"The model was not run to confirm the types at the border: {cause}")
