"""The sizes of the tensors, which the IO mapping, Plan cuts, Colour by and Memory share."""

from collections.abc import Callable

from graphtools import runtime
from graphtools.memory import MemoryUse, memory_use
from graphtools.search import Sizes, tensor_sizes
from graphtools.search.sizes import assumed_dims
from graphtools.slicing.weights import weight_bytes
from graphtools.ui.state.jobs import QUICK_SECONDS, Job, followed, job_slot
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.run_setup import feeding

SIZING = "Sizing the tensors"
_MOST_WEIGHTS_RUN_UNASKED = 200 * 10**6


def inferred_sizes(pane: Pane) -> Sizes:
    """Those that need no run."""
    return pane.memo.get("sizes", tensor_sizes, pane.target, _dims(pane), probe=False)


def measuring(pane: Pane) -> tuple[object, Callable[[], Sizes]] | None:
    """The work that finds the sizes by a run where need be, after all that decides it. None if nothing may run."""
    graph, notes = pane.target, pane.work.notes
    if not graph.traits.can_run:
        return None
    if "search_runs" not in notes:
        notes["search_runs"] = sum(weight_bytes(graph)) <= _MOST_WEIGHTS_RUN_UNASKED
    if not notes["search_runs"]:
        return None
    fed, root, scope, dims = feeding(pane, of_scope=True), pane.graph, pane.scope, _dims(pane)

    @fed.limited
    def measured() -> Sizes:
        if (given := fed.first()) is None:
            return tensor_sizes(graph, dims)
        return tensor_sizes(graph, feeds=runtime.subgraph_feeds(root, scope, given))

    return (graph, fed.identity), measured


def sizes_so_far(pane: Pane) -> Sizes:
    """For a view that must not wait: the measured sizes once they are there, and until then the inferred ones."""
    if not (asked := measuring(pane)):
        return inferred_sizes(pane)
    inputs, work = asked
    if not (started := job_slot(pane.memo, SIZING, inputs)):
        started.append(followed(Job(SIZING, lambda progress: work()), pane.work.notes, SIZING))
        started[0].wait(QUICK_SECONDS)
    return measured_so_far(pane) or inferred_sizes(pane)


def measured_so_far(pane: Pane) -> Sizes | None:
    """What a run that some view has started has found. This starts none."""
    started = job_slot(pane.memo, SIZING, asked[0]) if (asked := measuring(pane)) else []
    return started[0].result if started else None


def memory_at(pane: Pane, sizes: Sizes) -> MemoryUse:
    return pane.memo.get("memory", memory_use, sizes.graph, sizes)


def _dims(pane: Pane) -> dict[str, int]:
    """At 0, every cut would look free."""
    return {name: max(size, 1) for name, size in pane.opened.dims.items() if name in assumed_dims(pane.target)}
