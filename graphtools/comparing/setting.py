"""What a comparison starts from: the two models, the samples and the tolerance, each checked or chosen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graphtools.comparing.quantised import grid_of
from graphtools.comparing.tolerance import Tolerance, default_tolerance, has_half_precision
from graphtools.comparing.twin import Twin
from graphtools.errors import GraphToolsError
from graphtools.model import Graph
from graphtools.model.ports import tensor_name
from graphtools.runtime import fit_feeds
from graphtools.runtime.feeds import refuse_sizes
from graphtools.runtime.samples import seeded_samples
from graphtools.runtime.values import Values
from graphtools.vocabulary import ops

MADE_UP = (
    "The inputs were made up, so a fault that needs other values, such as one in a single embedding row, stays unseen."
)


@dataclass(frozen=True, eq=False)
class Setting:
    model: Graph
    twin: Twin | None
    samples: Sequence[Values]
    tolerance: Tolerance
    is_made_up: bool
    is_lossy: bool
    """Whether the twin has a lower precision, and no tolerance was given, so that its rounding is to be allowed for."""

    @classmethod
    def of(
        cls,
        model: Graph,
        twin: Graph | None = None,
        *,
        inputs: Sequence[Mapping[str, Any]] = (),
        samples: int = 3,
        seed: int = 0,
        sizes: Mapping[str, int] | None = None,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> Setting:
        """Each of `inputs` is a sample; without any, `samples` seeded ones are made."""
        require_runnable(model, "model")
        require_runnable(twin or model, "twin")
        if samples < 1:
            raise GraphToolsError("the number of samples must be at least 1.")
        if inputs:
            refuse_sizes(sizes)
        usual = default_tolerance(model, twin)
        tolerance = Tolerance(usual.rtol if rtol is None else rtol, usual.atol if atol is None else atol, atol is None)
        pairing = Twin(model, twin) if twin else None
        fed = [fit_feeds(model, each) for each in inputs] or seeded_samples(model, samples, seed, sizes)
        if pairing and pairing.bits and not inputs:
            fed = [_within_range(model, pairing, sample) for sample in fed]
        is_narrow = bool(pairing and (pairing.bits or has_half_precision(model) or has_half_precision(pairing.given)))
        return cls(model, pairing, fed, tolerance, not inputs, is_narrow and rtol is None and atol is None)


def require_runnable(graph: Graph, role: str) -> None:
    if not graph.traits.can_run:
        raise GraphToolsError(f"only ONNX models can be run and compared, and the {role} is {graph.format}.")


def _within_range(model: Graph, twin: Twin, sample: Values) -> Values:
    """Made-up values must fit the range that the twin was calibrated for."""
    inputs = (pair for pair in twin.counterparts.items() if model.node(pair[0].node).type == ops.DATA)
    grids = {tensor_name(model, own): grid_of(twin.graph, theirs) for own, theirs in inputs}
    return {name: value.clip(*grid[:2]) if (grid := grids.get(name)) else value for name, value in sample.items()}
