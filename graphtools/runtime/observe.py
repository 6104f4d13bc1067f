"""Learn the types and ranks of tensors by running the graph that makes them.

A run shows a rank, but never that a size is fixed: a dimension padded to 256 looks fixed on every small input.
So sizes come only from inference, repeated with the ranks that the runs showed.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy

from graphtools.formats import onnx
from graphtools.model import Descriptor, Graph, Node, Port, topology
from graphtools.model.dtypes import is_container
from graphtools.runtime.compare import summarise_value
from graphtools.runtime.dimensions import SIZES, own_sizes
from graphtools.runtime.feeds import feeds_to_try, fit_feeds
from graphtools.runtime.runner import CannotRun, Runner
from graphtools.runtime.samples import Runs, first_runs
from graphtools.runtime.ties import symbolic_dims
from graphtools.runtime.values import Values
from graphtools.vocabulary import ops
from graphtools.vocabulary.ops import ONNX_DATA_DEPENDENT

_HIDES_RANK = ("Reshape", "Expand")


def observe(
    sliced: Graph, feeds: Mapping[str, Any] | None, sizes: Mapping[str, int] | None = None
) -> tuple[dict[Port, Descriptor], str | None]:
    """What holds on any input for the outputs of a sliced half, and why it could not be run, if so."""
    *nodes, net_output = sliced.nodes
    wanted = [port for port in net_output.inputs if port]
    hiding = [sliced.nodes[position] for position in topology(sliced).of_type(_HIDES_RANK)]
    ports = list(dict.fromkeys([*wanted, *(Port(node.name) for node in hiding if node.output_desc(0).shape is None)]))
    exposed = replace(sliced, nodes=(*nodes, replace(net_output, inputs=tuple(ports), input_descs=())))
    given = [] if feeds is None else [fit_feeds(sliced, feeds)]
    hints: dict[Port, Descriptor] = {}
    try:
        with Runner(exposed, keep_shapes=False) as runner:
            named, disputed = symbolic_dims(sliced), _after_open_pooling(sliced)
            for port, output in zip(ports, runner.outputs, strict=True):
                shape = output.shape and tuple(d if isinstance(d, int) or d in named else -1 for d in output.shape)
                if shape and disputed[sliced.positions[port.node]]:
                    shape = (-1,) * len(shape)
                hints[port] = replace(output, shape=None if is_container(output.dtype) else shape)
            unranked = {
                port: hint for port, hint in hints.items() if hint.shape is None and not is_container(hint.dtype)
            }
            if unranked:
                runs = _runs(runner, sliced, given, sizes or {})
                for port, hint in unranked.items():  # only onnxruntime tells types without a run
                    if not hint.dtype and isinstance(value := runs[0][1][hint.name], numpy.ndarray):
                        hints[port] = unranked[port] = replace(hint, dtype=summarise_value("", value).dtype)
                hints |= _with_ranks(sliced, unranked, runs, len(given))
    except CannotRun as error:
        return {port: hints[port] for port in wanted if port in hints}, str(error)
    inferred = onnx.infer_with(sliced, list(hints.values()))
    return {port: inferred.get(hints[port].name, hints[port]) for port in wanted}, None


def _with_ranks(
    graph: Graph, unranked: Mapping[Port, Descriptor], runs: Sequence[tuple[Values, Values]], given: int
) -> dict[Port, Descriptor]:
    """Those of the descriptors whose rank the runs settle, with that rank. The first `given` runs are the user's."""
    if not _varied_shape_inputs(graph, runs):
        return {}
    unsettled, by_axes, ranked = _after_rank_chosen_by_data(graph), _after_axes_from_inputs(graph), {}
    for port, hint in unranked.items():
        ranks = {numpy.ndim(outputs[hint.name]) for _, outputs in runs}
        if by_axes[graph.positions[port.node]]:
            # Seeded axes may repeat, so only the file can give the rank. The user's own inputs may yet refute it.
            declared = graph.node(port.node).output_desc(port.number).shape
            real = {numpy.ndim(outputs[hint.name]) for _, outputs in runs[:given]}
            ranks = set() if declared is None else {len(declared), *real}
        if len(ranks) == 1 and not unsettled[graph.positions[port.node]]:
            ranked[port] = replace(hint, shape=(-1,) * ranks.pop())
    return ranked


def _runs(runner: Runs, graph: Graph, given: list[Values], sizes: Mapping[str, int]) -> list[tuple[Values, Values]]:
    """One ordinary run, and if it can be had, one with other sizes and flags. A Squeeze acts only at size 1."""
    own = own_sizes(graph, sizes)
    runs = first_runs(runner, given or feeds_to_try(graph, sizes=own), 1)
    if given or own:  # they may have size 1 themselves
        with suppress(CannotRun):
            runs += first_runs(runner, feeds_to_try(graph), 1)
    others = sorted(pair for pair in SIZES if pair[1] != SIZES[0][1])
    with suppress(CannotRun):
        runs += first_runs(runner, feeds_to_try(graph, seed=1, pairs=others), 1)
    return runs


def _varied_shape_inputs(graph: Graph, runs: Sequence[tuple[Values, Values]]) -> bool:
    """A list of integers of any length may be a shape. Then a rank counts only if several lengths gave it."""
    for position in topology(graph).of_type([ops.DATA]):
        described = graph.nodes[position].output_desc(0)
        may_be_list = described.shape is None or len(described.shape) == 1
        may_be_shape = described.dtype == "int64" and described.elements is None and may_be_list
        lengths = {numpy.size(inputs.get(described.name, ())) for inputs, _ in runs} if may_be_shape else set()
        if len(lengths) == 1 and _reaches_shape_operand(graph, position):
            return False
    return True


def _reaches_shape_operand(graph: Graph, position: int) -> bool:
    reached = _by_value(graph, [position])
    operands = (graph.nodes[each].inputs[-1] for each in topology(graph).of_type((*_HIDES_RANK, "ConstantOfShape")))
    return any(port and graph.positions.get(port.node) in reached for port in operands)


def _by_value(graph: Graph, starts: list[int]) -> set[int]:
    """The nodes that depend on the values of these, and not merely on their shapes."""
    queue, reached = list(starts), set(starts)
    for position in queue:
        for consumer in topology(graph).consumers[position]:
            if consumer not in reached and graph.nodes[consumer].type not in ("Shape", "Size"):
                reached.add(consumer)
                queue.append(consumer)
    return reached


def _after_rank_chosen_by_data(graph: Graph) -> bytearray:
    """A flag for all after an input of any rank, an If whose branches differ in rank, or a Squeeze that data steer."""
    edges = topology(graph)
    inputs = {position: graph.nodes[position].output_desc(0) for position in edges.of_type([ops.DATA])}
    unranked = [
        position
        for position, each in inputs.items()
        if onnx.item_shape(each) is None and "map" not in (each.dtype or "")
    ]
    uneven = [position for position in edges.of_type(["If"]) if len(_branch_ranks(graph.nodes[position])) > 1]
    by_value = _by_value(graph, edges.of_type([ops.DATA])) if uneven else set()
    branches = [position for position in uneven if edges.producers[position][0] in by_value]
    counted = _by_value(graph, edges.of_type(ONNX_DATA_DEPENDENT))
    squeezes = [p for p in edges.of_type(["Squeeze"]) if p in counted and _squeezes_any_axis(graph.nodes[p])]
    return edges.descendants([*unranked, *branches, *squeezes])


def _after_axes_from_inputs(graph: Graph) -> bytearray:
    """A flag for all that follows a node that drops the axes which the values of an input name."""
    edges = topology(graph)
    by_value = _by_value(graph, edges.of_type([ops.DATA]))

    def drops_axes(node: Node) -> bool:
        drops = node.type == "Squeeze" or (node.type.startswith("Reduce") and node.attrs.get("keepdims") == 0)
        return drops and any(port and graph.positions.get(port.node) in by_value for port in node.inputs[1:])

    return edges.descendants(position for position, node in enumerate(graph.nodes) if drops_axes(node))


def _after_open_pooling(graph: Graph) -> bytearray:
    """A flag for all that follows a window of open size, where onnxruntime may infer one size and make another."""
    edges = topology(graph)
    unpooled = (p for p in edges.of_type(["ConvTranspose"]) if "SAME" in str(graph.nodes[p].attrs.get("auto_pad")))
    pooled = {position: graph.nodes[position].output_desc(0) for position in (*edges.of_type(onnx.POOLS), *unpooled)}
    return edges.descendants(
        p for p, known in pooled.items() if -1 in (known.shape or ()) or onnx.UNCONFIRMED in known.extras
    )


def _squeezes_any_axis(node: Node) -> bool:
    return "axes" not in node.attrs and not any(node.inputs[1:]) and node.output_desc(0).nbytes is None


def _branch_ranks(node: Node) -> set[tuple[int, ...]]:
    """The ranks of the outputs, for each branch that knows them all."""
    found = set()
    for branch in node.subgraphs:
        ports = [port for port in branch.nodes[-1].inputs if port and port.node in branch.positions]
        shapes = [branch.node(port.node).output_desc(port.number).shape for port in ports]
        if len(ports) == len(node.outputs) and None not in shapes:
            found.add(tuple(len(shape or ()) for shape in shapes))
    return found
