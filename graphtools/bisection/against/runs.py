"""The runs that a comparison made, as the trials of a bisection."""

from collections.abc import Iterator
from typing import NamedTuple

from graphtools.bisection.search import Verdict
from graphtools.comparing.inquiry import Inquiry
from graphtools.comparing.report import ValueReport
from graphtools.model import Graph
from graphtools.slicing.steps import steps

_OF_THE_WHOLE: dict[str | None, Verdict] = {"agrees": "good", "differs": "bad"}
_OF_A_HYBRID: dict[bool | None, Verdict] = {False: "good", True: "bad", None: "skip"}


class Run(NamedTuple):
    """One run in which the other side did the work of so many of the model's `nodes`, the last of which is `after`."""

    after: str | None
    verdict: Verdict
    detail: str
    nodes: int


def runs_of(model: Graph, report: ValueReport, inquiry: Inquiry | None) -> Iterator[Run]:
    """The other side's whole run, and then each experiment."""
    last, verdict = model.nodes[steps(model).nodes[-1][-1]].name, _OF_THE_WHOLE.get(report.verdict, "skip")
    yield Run(last, verdict, report.finding, len(model.nodes))
    if not (inquiry and (twin := inquiry.sweep.twin)):
        return
    for anchors, outcome, is_wrong in inquiry.experiments.done:
        ordered = [anchor for anchor in twin.anchors if anchor in anchors]
        names = {node.name for anchor in ordered for node in twin.working_nodes(anchor)}
        yield Run(ordered[-1].node if ordered else None, _OF_A_HYBRID[is_wrong], str(outcome), len(names))
