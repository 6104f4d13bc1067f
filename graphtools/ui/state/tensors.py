"""The weights and tensors that the inspector offers for a node, and what it found in them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from graphtools import Graph, GraphToolsError, Port
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Tensor, reads
from graphtools.model.ports import tensor_name
from graphtools.ui.state.jobs import Job, start_job
from graphtools.ui.state.model_inputs import ModelInputs, model_inputs
from graphtools.ui.state.pane import Pane
from graphtools.vocabulary import ops

_MOST_OFFERED = 20


class Offer(NamedTuple):
    name: str
    basis: str
    """Where the numbers come from, for the user."""
    inputs: object
    arrays: Callable[[Progress], list[Any]]
    """One for each sample. They are got again to be saved, rather than held."""

    def npy(self, sample: int) -> bytes:
        from graphtools.formats.data.arrays import npy_bytes

        return npy_bytes(self.arrays(lambda share, doing: None)[sample])


def offers(pane: Pane, position: int) -> list[Offer]:
    """The node's own weights, those that it reads and, in the root of an ONNX model, its outputs."""
    graph = pane.target
    node, found = graph.nodes[position], []
    read = (graph.node(port.node) for port in reads(node)[:_MOST_OFFERED] if port and port.node in graph.positions)
    for holder in (node, *{each.name: each for each in read if each.type in ops.COPYABLE}.values()):
        for key, value in holder.attrs.items():
            if isinstance(value, Tensor):
                name = holder.name if key == "value" and holder.type in ops.COPYABLE else f"{holder.name}.{key}"
                inputs = [position, holder.name, key]
                found.append(Offer(name, f"As stored: {value.descriptor}.", inputs, partial(_stored, value)))
    if graph.traits.can_run and pane.subgraph is None and node.type not in (*ops.COPYABLE, ops.NET_OUTPUT):
        given = model_inputs(pane)
        for port in (Port(node.name, number) for number in range(min(len(node.outputs), _MOST_OFFERED))):
            inputs = [position, port.number, given.identity]
            computed = given.feeding.limited(partial(_computed, graph, port, given))
            found.append(Offer(tensor_name(graph, port), f"In this model, on {given.title}.", inputs, computed))
    return found[:_MOST_OFFERED]


def _stored(tensor: Tensor, progress: Progress) -> list[Any]:
    from graphtools.comparing.contents import stored_array

    return [stored_array(tensor)]


def _computed(graph: Graph, port: Port, given: ModelInputs, progress: Progress) -> list[Any]:
    from graphtools.comparing.tensor_walk import TensorWalk

    samples = given.samples(graph)
    if graph.node(port.node).type == ops.DATA:
        values = [sample.get(tensor_name(graph, port)) for sample in samples]
    else:
        seen = (each.expected for each in TensorWalk(graph, None, samples, progress=progress) if each.port == port)
        values = next(seen, [None])
    if not all(hasattr(each, "dtype") for each in values):
        raise GraphToolsError("It is no tensor that a run gives: a sequence, a map, or an output that is left out.")
    return values


def look_into(pane: Pane, offer: Offer) -> Job[dict[str, Any]]:
    def work(progress: Progress) -> dict[str, Any]:
        from graphtools.comparing.contents import contents_of

        arrays = offer.arrays(progress)
        found = contents_of(arrays)
        shapes = [f"{each.dtype.name}{list(each.shape)}" for each in arrays]
        figures = {name: getattr(found.range, name) for name in ("min", "max", "nans", "infs")}
        return (
            {name: value for name, value in found._asdict().items() if name != "range"} | figures | {"shapes": shapes}
        )

    return start_job(pane.work.notes, "tensor", offer.inputs, f"Looking into {offer.name}", work)


def findings(pane: Pane, position: int) -> list[dict[str, Any]]:
    """For the inspector: each offer, with what has come of it."""
    shown = []
    for offer in offers(pane, position):
        job: Job[dict[str, Any]] | None = pane.work.notes.result("tensor", offer.inputs)
        outcome = {"isRunning": job.is_running, "error": job.error, "contents": job.result} if job else {}
        shown.append({"name": offer.name, "basis": offer.basis, **outcome})
    return shown
