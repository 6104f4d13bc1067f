"""What a comparison must say beside its verdict, above all when it has found nothing."""

from graphtools.changes import diff_graphs
from graphtools.comparing.setting import MADE_UP, Setting
from graphtools.comparing.sweep import Sweep
from graphtools.errors import listing


def caveats(setting: Setting, sweep: Sweep) -> list[str]:
    """Why the verdict may not be the whole truth."""
    notes = []
    if not sweep.fault and (first := sweep.first_difference):
        notes.append(f"A difference at {first.node!r} is masked before the outputs: {first}.")
    if sweep.non_finite_inputs:
        notes.append(f"The inputs given hold NaN or Inf in {listing(sweep.non_finite_inputs)}, which can hide a fault.")
    if sweep.rounding and (unjudged := list(dict.fromkeys(sweep.rounding.unjudged))):
        remedy = " Inputs like those that it was calibrated on may tell." * setting.is_made_up
        notes.append(
            f"The twin is far off at {listing(unjudged)}, where the values do not fit its calibrated range or steps."
            f" That can hide a fault.{remedy}"
        )
    if not sweep.fault and sweep.rounding and setting.twin and setting.twin.bits:
        notes.append("The twin is quantised: a node counts as faulty only if its own error is more than that explains.")
    if not sweep.fault and setting.is_made_up:
        notes.append(MADE_UP)
    return notes


def file_differences(setting: Setting) -> dict[str, list[str]]:
    """The model's `nodes` and `weights` that are not the same in the twin, and the nodes that the twin has `added`."""
    found: dict[str, list[str]] = {"nodes": [], "weights": [], "added": []}
    for change in diff_graphs(setting.model, setting.twin.given).changes if setting.twin else ():
        for node in change.a:
            found["weights" if node in change.constants else "nodes"].append(node.name)
        found["added"] += (node.name for node in change.b if not change.a and node not in change.constants)
    return found


def differences_text(found: dict[str, list[str]]) -> str:
    titles = {"nodes": "the nodes", "weights": "the weights", "added": "the twin's own nodes"}
    parts = [f"{title} {listing(found[key])}" for key, title in titles.items() if found[key]]
    return f"The files differ in {'; '.join(parts)}." if parts else "The files have the same nodes and weights."
