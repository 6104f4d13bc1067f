"""Figures for every tensor of a model, alone or beside a twin."""

from collections.abc import Mapping, Sequence
from typing import Any

from graphtools.comparing.figures import Gap, Range
from graphtools.comparing.notes import caveats, differences_text, file_differences
from graphtools.comparing.report import TensorFigures, ValueReport
from graphtools.comparing.setting import Setting
from graphtools.comparing.sweep import Sweep
from graphtools.comparing.walk import Progress, Seen
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import tensor_name
from graphtools.slicing.node_sets import in_order


@checks_graphs
def compare_values(
    model: Graph,
    twin: Graph | None = None,
    *,
    inputs: Sequence[Mapping[str, Any]] = (),
    samples: int = 3,
    seed: int = 0,
    sizes: Mapping[str, int] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    progress: Progress | None = None,
) -> ValueReport:
    """Run an ONNX model for every tensor's range; with a twin, also for its error there, inherited and local.

    Each of `inputs` is a sample; without any, `samples` seeded ones are made. The figures are over all samples.

    >>> from graphtools import load_sample
    >>> report = compare_values(load_sample("text_classifier"), load_sample("text_classifier"))
    >>> report.first_divergence, report.tensors[-1].gap.cosine
    (None, 1.0)
    """
    setting = Setting.of(model, twin, inputs=inputs, samples=samples, seed=seed, sizes=sizes, rtol=rtol, atol=atol)
    tensors = []

    def measure(seen: Seen) -> None:
        gap = None if seen.actual is None else Gap.between(seen.expected, seen.actual)
        local = Gap.between(seen.expected, seen.local.values) if seen.local else None
        node, name = model.node(seen.port.node), tensor_name(model, seen.port)
        tensors.append(TensorFigures(node.name, node.type, name, Range.of(seen.expected), gap, local))

    sweep = Sweep(setting, watch=measure, progress=progress)
    fault, notes = sweep.fault, caveats(setting, sweep)
    unseen = setting.twin.unseen_before(fault.node) if setting.twin and fault and fault is sweep.difference else []
    if twin and not fault and not (setting.twin and setting.twin.bits):
        notes.append(differences_text(file_differences(setting)))
    if sweep.stop:
        notes.append(f"Nothing from {sweep.stop.node!r} on was compared: {sweep.stop}.")
    strange = min(filter(None, (sweep.shared_non_finite, sweep.twin_non_finite)), default=None)
    return ValueReport(
        tuple(tensors),
        twin is not None,
        fault.node if fault else None,
        str(fault or ""),
        tuple(model.nodes[position].name for position in in_order(model, unseen)),
        strange.node if strange else None,
        sweep.output_error if twin and not sweep.stop else None,
        tuple(notes),
        samples=setting.samples,
        unjudged=tuple(dict.fromkeys(sweep.rounding.unjudged if sweep.rounding else ())),
    )
