"""A verdict on a twin or a runtime, the node to blame, and figures for every tensor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from graphtools.comparing.blame import Blame
from graphtools.comparing.branches import differing_subgraphs, idle_branches
from graphtools.comparing.costs import costliest
from graphtools.comparing.differences import differences_text, file_differences
from graphtools.comparing.figures import Gap
from graphtools.comparing.inquiry import Inquiry
from graphtools.comparing.non_finite import Birth
from graphtools.comparing.recorded.compare import compare_recorded
from graphtools.comparing.report import TensorFigures, ValueReport
from graphtools.comparing.setting import NO_FIGURE, Setting, Terms
from graphtools.comparing.sides import Dump, Other
from graphtools.errors import GraphToolsError, listing
from graphtools.formats import onnx
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Graph, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import tensor_name
from graphtools.outline import whereabouts
from graphtools.runtime import Side

MADE_UP = (
    "The inputs were made up, so a fault that needs other values, such as one in a single embedding row, stays unseen."
)


@checks_graphs
def compare_values(
    model: Graph | Side,
    twin: Other | None = None,
    *,
    inputs: Sequence[Mapping[str, Any]] = (),
    samples: int = 3,
    seed: int = 0,
    sizes: Mapping[str, int] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    sqnr: float | None = None,
    costs: int = 3,
    on_outputs: Callable[[str], None] | None = None,
    progress: Progress | None = None,
) -> ValueReport:
    """Run an ONNX model for every tensor's range. With a twin or another runtime, also judge that, and find its fault.

    Each of `inputs` is a sample; without any, `samples` seeded ones are made. `sqnr` is a target for the outputs.
    Of a sound twin of lower precision, `costs` nodes are tried alone. `on_outputs` is told early what the outputs show.

    >>> from graphtools import load_sample
    >>> report = compare_values(load_sample("text_classifier"), load_sample("text_classifier"))
    >>> report.verdict, report.tensors[-1].gap.cosine
    ('agrees', 1.0)
    """
    terms = Terms(inputs, samples, seed, sizes, rtol, atol, sqnr)
    report, _, inquiry = investigate(model, twin, terms, on_outputs=on_outputs, progress=progress)
    is_costly = report.verdict == "agrees" and any(each.mismatch for each in report.outputs)
    return replace(report, costs=costliest(inquiry, costs)) if inquiry and is_costly else report


class Findings(NamedTuple):
    """The report, each fault that was found, and the inquiry. A recorded run has none: it cannot be asked again."""

    report: ValueReport
    blames: list[Blame]
    inquiry: Inquiry | None


def investigate(
    model: Graph | Side,
    other: Other | None,
    terms: Terms,
    *,
    faults: int = 1,
    masked: bool = False,
    on_outputs: Callable[[str], None] | None = None,
    progress: Progress | None = None,
) -> Findings:
    """Judge any kind of other side, and find up to so many `faults`. With `masked`, also those that reach no output."""
    if isinstance(other, Dump):
        report = _against_dump(Side.of(model).graph, other, terms, progress)
        return Findings(report, [report.blame] if report.blame else [], None)
    inquiry = Inquiry(Setting.of(model, other, terms), progress)
    _tell_outputs(inquiry, on_outputs)
    blames, rest = inquiry.faults(faults, masked=masked)
    birth = inquiry.non_finite.first if masked else inquiry.non_finite.harmful
    report = _report(inquiry, blames, birth)
    if report.verdict == "unjudged":
        blames = list(map(_only_suspected, blames))
    if birth and len(blames) < faults:
        blames.append(_blame_for(birth))
    elif blames and rest:
        report = replace(report, notes=(f"With those faults mended, {rest}.", *report.notes))
    return Findings(report, blames, inquiry)


def _against_dump(model: Graph, dump: Dump, terms: Terms, progress: Progress | None) -> ValueReport:
    if len(terms.inputs) > 1 or terms.sizes:
        raise GraphToolsError("a folder holds one run, so it takes one set of inputs at most, and no dimensions.")
    given = terms.inputs[0] if terms.inputs else None
    limits: dict[str, Any] = {"rtol": terms.rtol, "atol": terms.atol, "sqnr": terms.sqnr}
    return compare_recorded(model, dump.folder, compiled=dump.compiled, inputs=given, progress=progress, **limits)


def _tell_outputs(inquiry: Inquiry, listener: Callable[[str], None] | None) -> None:
    """Say what the outputs show, before any tensor is measured."""
    if listener and (outcome := inquiry.deciding):
        is_broken = inquiry.setting.is_broken(outcome)
        listener(f"The other side differs: {outcome}." if is_broken else f"So far, {outcome}. Its nodes come next.")


def _report(inquiry: Inquiry, faults: Sequence[Blame], birth: Birth | None) -> ValueReport:
    """`birth` is the model's own NaN or Inf, if that is to blame."""
    setting, sweep, outcome = inquiry.setting, inquiry.sweep, inquiry.deciding
    model, own = setting.model.graph, inquiry.non_finite
    blame = faults[0] if faults else birth and _blame_for(birth)
    idle = sweep.passes_nothing_on()
    # Only namesakes are surely the same tensor, whose difference is then masked. Others are taken for wrong pairs.
    named = {
        p for p in idle if sweep.twin and tensor_name(model, p) == tensor_name(sweep.twin.graph, sweep.twin.anchors[p])
    }
    tensors = tuple(
        TensorFigures(
            port.node,
            model.node(port.node).type,
            tensor_name(model, port),
            row.range,
            *((None, None) if port in idle - named else (row.gap, row.local)),
            is_ranked=port not in idle and not row.is_mask,
        )
        for port, row in sweep.rows.items()
    )
    is_broken = bool(faults) or bool(outcome and setting.is_broken(outcome))
    doubts, notes = _doubts(inquiry, faults, birth), list(inquiry.notes)
    is_proven = is_broken and not _may_be_calibration(inquiry, faults) and not _draws_its_own(inquiry)
    if faults and not is_proven:
        blame = _only_suspected(faults[0])
    verdict = None if not outcome else "differs" if is_proven else "unjudged" if doubts or is_broken else "agrees"
    if verdict == "agrees" and named:
        first = next(port for port in sweep.rows if port in named)
        notes.append(f"A difference at {first.node!r} is masked before the outputs: it {sweep.rows[first].gap}.")
    differences = None
    if verdict == "agrees" and setting.twin and not setting.twin.is_runtime and not _is_narrow(inquiry):
        notes.append(differences_text(differences := file_differences(setting.twin)))
    strange = next(
        (Birth(t.node, t.tensor, f"holds {kind} in the twin") for t, kind in _twin_births(inquiry, tensors)), None
    )
    order = {each.tensor: number for number, each in enumerate(tensors)}
    return ValueReport(
        tensors,
        verdict,
        blame,
        min(filter(None, (own.first, strange)), key=lambda each: order[each.tensor], default=None),
        outcome.outputs if outcome else (),
        sum((each.gap for each in outcome.outputs), Gap()) if outcome and outcome.outputs else None,
        _finding(inquiry),
        () if verdict == "differs" else tuple(doubts),
        (*notes, *_caveats(inquiry, verdict)),
        where=str(whereabouts(model, model.positions[blame.nodes[-1]])) if blame and blame.nodes else "",
        passes=inquiry.passes() if verdict == "differs" else None,
        rounded=inquiry.rounded.outputs if inquiry.rounded else (),
        differences=differences,
        unexplained=tuple(
            p.node for p, row in sweep.rows.items() if row.is_unexplained and not row.is_mask and p not in idle
        ),
        target_db=setting.sqnr,
        runs=inquiry.experiments.runs if outcome else 0,
        samples=setting.samples,
    )


def _only_suspected(fault: Blame) -> Blame:
    """For outputs that may be wrong through no fault of the twin."""
    return replace(fault, culprit=None, proof=None, detail="the outputs turn wrong there")


def _blame_for(birth: Birth) -> Blame:
    """The model's own NaN or Inf needs no experiment: it was seen where it arose."""
    return Blame((birth.node,), birth.node, f"In the model itself {birth}, and the inputs of its node do not.")


def _twin_births(inquiry: Inquiry, tensors: Sequence[TensorFigures]) -> list[tuple[TensorFigures, str]]:
    rows = inquiry.sweep.rows.values()
    return [(each, row.twin_non_finite) for each, row in zip(tensors, rows, strict=True) if row.twin_non_finite]


def _is_narrow(inquiry: Inquiry) -> bool:
    return bool(inquiry.as_run and any(each.precision.is_narrow for each in inquiry.as_run.outputs))


def _finding(inquiry: Inquiry) -> str:
    """What the outputs show."""
    outcome, target = inquiry.deciding, inquiry.setting.sqnr
    if not outcome:
        return ""
    way = "with each float16 tensor really rounded, as on a device, " if inquiry.is_rounded_worse else ""
    return f"{way}{outcome}" + ("" if target is None or outcome.failure else f", and the target is {target:g} dB")


def _may_be_calibration(inquiry: Inquiry, faults: Sequence[Blame]) -> bool:
    """Whether made-up values may have broken a twin whose fixed ranges were never meant for them."""
    setting, outcome, twin = inquiry.setting, inquiry.deciding, inquiry.setting.twin
    if not (setting.is_made_up and twin and outcome) or outcome.failure or twin.is_runtime or setting.sqnr is not None:
        return False
    blamed = [anchor for fault in faults for anchor in fault.anchors if anchor not in inquiry.sweep.coarse]
    is_odd = any(inquiry.sweep.rows[anchor].is_unexplained for anchor in blamed)
    return bool(topology(twin.given).of_type(["QuantizeLinear"])) and not is_odd and not setting.has_own_tolerance


def _draws_its_own(inquiry: Inquiry) -> bool:
    """Whether the other side is a runtime whose random operators cannot be made to draw the model's numbers."""
    twin, outcome = inquiry.setting.twin, inquiry.deciding
    if not (twin and outcome) or outcome.failure or twin.side.runtime.is_onnxruntime:
        return False
    return any(onnx.is_random(node.type, len(node.inputs)) for node in twin.model.nodes)


def _doubts(inquiry: Inquiry, faults: Sequence[Blame], birth: Birth | None) -> list[str]:
    """What could not be judged."""
    setting, outcome, twin = inquiry.setting, inquiry.deciding, inquiry.sweep.twin
    if not (outcome and twin):
        return []
    doubts = [f"The output {each.name!r} cannot be judged: {each.doubt}." for each in outcome.outputs if each.doubt]
    is_odd = any(row.is_unexplained and not row.is_mask for row in inquiry.sweep.rows.values())
    if outcome.near_ties and is_odd and not faults:
        doubts.append("A ranking is reshuffled, and more than rounding may be the cause.")
    if setting.sqnr is not None and outcome.only_labels_differ:
        doubts.append(f"{NO_FIGURE}.")
    if birth:
        doubts.append("The model's own NaN or Inf hides what the other side would do with numbers.")
    if (faults or setting.is_broken(outcome)) and _may_be_calibration(inquiry, faults):
        doubts.append("Made-up inputs need not fit the ranges that the twin was calibrated for. Give real ones.")
    if setting.is_broken(outcome) and _draws_its_own(inquiry):
        doubts.append("The model draws random numbers, and another runtime draws other ones.")
    differing = set() if faults else differing_subgraphs(twin, _is_narrow(inquiry))
    for scope in idle_branches(twin.model, inquiry.sweep, setting.samples, differing):
        assert scope.owner
        text = f"The branch {scope.label!r} of {scope.owner.name!r} never ran"
        if scope.label in differing:
            doubts.append(f"{text}, and it differs in the twin. Give inputs that take it.")
        else:
            inquiry.notes.append(f"{text}.")
    return doubts


def _caveats(inquiry: Inquiry, verdict: str | None) -> list[str]:
    """Why the verdict or the table may not be the whole truth."""
    setting, sweep, notes = inquiry.setting, inquiry.sweep, []
    model, as_run = setting.model.graph, inquiry.as_run
    if given := inquiry.non_finite.inputs:
        notes.append(f"The inputs given hold NaN or Inf in {listing(given)}, which can hide a fault.")
    if as_run and inquiry.rounded:
        other, way = (as_run, "As onnxruntime runs it") if inquiry.is_rounded_worse else (inquiry.rounded, "Rounded")
        notes.append(f"{way}{'' if inquiry.is_rounded_worse else ' after every node, as on a device'}, {other}.")
    if inquiry.deciding and inquiry.deciding.near_ties:
        notes.append(inquiry.deciding.near_ties)
    if masks := [tensor_name(model, port) for port, row in sweep.rows.items() if row.is_mask]:
        notes.append(f"The twin clips the attention mask in {listing(masks, 2)}. That is forgiven, and left unranked.")
    if sweep.saturating:
        names = listing(dict.fromkeys(port.node for port in sweep.saturating), 3)
        notes.append(f"This processor's 8-bit products saturate in {names}. Unsigned or 7-bit weights avoid that.")
    if sweep.dropped:
        names = listing((tensor_name(model, port) for port in sweep.dropped), 3)
        notes.append(f"The values showed that the twin has no counterpart of {names}.")
    if sweep.stop and as_run:
        notes.append(f"No tensor from {sweep.stop[0].node!r} on was compared: {sweep.stop[1]:.120}")
    if setting.twin and setting.twin.is_runtime:
        notes.append("The table exposes every tensor, which stops fusions. The verdict is of an ordinary run.")
    is_costly = as_run and any(each.mismatch and each.precision.is_narrow for each in as_run.outputs)
    if verdict == "agrees" and is_costly and setting.sqnr is None:
        notes.append("Whether that cost is too much is yours to say: give a target in dB to hold it to one.")
    if verdict != "differs" and setting.is_made_up and not inquiry.non_finite.harmful:
        notes.append(MADE_UP)
    return notes
