"""Measure every tensor of a model and its twin. The figures fill the table and choose the experiments, and no more."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy

from graphtools.comparing.figures import Gap
from graphtools.comparing.local import local_values
from graphtools.comparing.pairing import graph_outputs
from graphtools.comparing.precision import FULL, Precision, of_dtypes, precision_of
from graphtools.comparing.rounding import beyond_rounding
from graphtools.comparing.setting import Setting
from graphtools.comparing.tensor_walk import Seen, TensorWalk
from graphtools.comparing.tolerance import MASK_VALUE, non_finite, with_masks_alike
from graphtools.comparing.twin import Twin
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Port, reads
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.overlap import overlapped
from graphtools.runtime.ranges import Range

_MOST_ROUNDS = 3


@dataclass
class Row:
    """What is kept of a tensor once its values are gone."""

    range: Range = field(default_factory=Range)
    gap: Gap | None = None
    """With all the error that it inherits."""
    local: Gap | None = None
    precision: Precision = FULL
    """Of its segment."""
    is_copy: bool = False
    """Whether the twin has the very same segment, which then needs no run of its own."""
    is_unexplained: bool = False
    """Whether its segment, fed the model's values, is further off than its precision or the tolerance allows."""
    is_mask: bool = False
    """Whether it holds an attention mask that the twin has clipped."""
    twin_non_finite: str | None = None
    """ "NaN" or "Inf", if the twin has one and the model does not."""
    flags: set[bool] = field(default_factory=set)
    """For a single boolean, the values that it took."""


class Sweep:
    """`twin` is the setting's, without the pairs that the values contradict. `dropped` lists those."""

    def __init__(
        self, setting: Setting, progress: Progress | None = None, *, runs_twin: bool = True, all_locals: bool = True
    ) -> None:
        self._setting, self.twin, self._all_locals = setting, setting.twin, all_locals
        self.rows: dict[Port, Row] = {}
        self.dropped: list[Port] = []
        self.coarse: set[Port] = set()
        self.saturating: list[Port] = []
        """Those whose 8-bit products this processor gets wrong."""
        walk = TensorWalk(setting.model, self.twin, setting.samples, progress=progress)
        self.own, self.theirs, walk.runs_twin = walk.own, walk.theirs, runs_twin
        for stretch in walk.stretches():
            self._measure(walk.own, stretch)
            stretch.clear()  # or its values would be held while the next ones are computed
        self.stop = walk.stop
        for _ in range(_MOST_ROUNDS):
            if not (self.twin and (wrong := self._wrong_pairs(self.twin))):
                break
            self._drop(self.twin, wrong, progress)

    def _measure(self, own: Evaluation, stretch: list[Seen]) -> None:
        """The figures are added up while a worker computes the local values."""
        self.rows |= {seen.port: Row() for seen in stretch}

        def fill_rows() -> None:
            for seen in stretch:
                _fill(self.rows[seen.port], seen)

        overlapped(lambda: self._measure_locally(own, [seen for seen in stretch if seen.actual is not None]), fill_rows)

    def _measure_locally(self, own: Evaluation, stretch: list[Seen]) -> None:
        twin, theirs, setting = self.twin, self.theirs, self._setting
        if not (twin and theirs):
            return
        expected = {seen.port: seen.expected for seen in stretch if seen.port in twin.anchors}
        for port in expected:
            row = self.rows[port]
            row.precision, has_same_types = self._precision(twin, own, theirs, port)
            row.is_copy, row.is_unexplained = has_same_types and twin.is_copy(port), False
            row.local = Gap.none() if row.is_copy else None
        ports = [
            p for p in expected if not self.rows[p].is_copy and (self._all_locals or self.rows[p].precision < FULL)
        ]
        local, narrow = local_values(twin, own, theirs, ports), {}
        for port in ports:
            row = self.rows[port]
            if port not in local:
                row.is_unexplained = True
            elif (gap := Gap.between(expected[port], local[port])).relative:
                if row.precision.is_narrow and not setting.has_own_tolerance:
                    narrow[port] = row.precision, expected[port], local[port]
                else:
                    row.is_unexplained = bool(setting.tolerance.mismatch(expected[port], local[port]))
            row.local = gap if port in local else None
        found = beyond_rounding(twin, own, theirs, narrow)
        self.saturating += sorted(found.saturating)
        self.coarse |= found.coarse
        for port in found.anchors:
            self.rows[port].is_unexplained = True

    def _precision(self, twin: Twin, own: Evaluation, theirs: Evaluation, anchor: Port) -> tuple[Precision, bool]:
        """That of a segment, and whether it takes and gives the same types on both sides."""
        nodes = [twin.graph.nodes[position] for position in twin.their_segment(anchor)]
        fed = {twin.standing_for[p]: p for node in nodes for p in reads(node) if p and p in twin.standing_for}
        types = [(own.dtype(a), theirs.dtype(b)) for a, b in (fed | {anchor: twin.anchors[anchor]}).items()]
        found = min(
            precision_of(twin.graph, nodes),
            precision_of(twin.model, map(twin.model.nodes.__getitem__, twin.own_segment(anchor))),
            of_dtypes(dtype for pair in types for dtype in pair),
            self._setting.computes_in,
        )
        return found, all(a == b for a, b in types)

    def _wrong_pairs(self, twin: Twin) -> set[Port]:
        """Those whose values contradict them, while the twin's reader does better on its own value than the model's."""
        rows, outputs, wrong = self.rows, graph_outputs(twin.model), set[Port]()
        excess: dict[Port, float] = {}
        for port in reversed(twin.anchors):
            row = rows[port]
            if port not in excess and row.gap and row.is_unexplained and not row.is_mask:
                is_better_unfed = not row.local or row.local.relative > 2 * row.gap.relative
                excess |= {port: 2 * row.gap.relative} if is_better_unfed else {}
            for before in self._may_have_misled(twin, port) if port in excess else ():
                gap, least = (
                    rows[before].gap,
                    max(excess[port], rows[before].precision.plain_rounding, self._setting.tolerance.rtol),
                )
                if gap and gap.relative > least and before not in outputs and not rows[before].is_mask:
                    wrong.add(before)
                    excess[before] = excess[port]
        return wrong | self._beaten_claims(twin) | twin.circular()

    def _may_have_misled(self, twin: Twin, port: Port) -> list[Port]:
        """The anchors that a contradicted one reads. A wrong shape, or a failure to run, is no doing of those that fit.

        Their error may be a real fault's, which would be hard to place without them.
        """
        row, read = self.rows[port], twin.anchors_before(port)
        misfits = [before for before in read if (gap := self.rows[before].gap) and gap.misfit]
        return misfits if (row.gap and row.gap.misfit) or (misfits and not row.local) else read

    def _beaten_claims(self, twin: Twin) -> set[Port]:
        """Several tensors of the model may claim one of the twin, as across an Identity. Only equals can be right."""
        claims: defaultdict[Port, dict[Port, float]] = defaultdict(dict)
        for own, theirs in twin.counterparts.items():
            if own in self.rows and (gap := self.rows[own].gap):
                claims[theirs][own] = gap.relative
        beaten = {own for each in claims.values() for own, error in each.items() if error > min(each.values())}
        return beaten.difference(graph_outputs(twin.model))

    def _drop(self, twin: Twin, wrong: Collection[Port], progress: Progress | None) -> None:
        """The segments around a dropped pair become one, which is measured anew."""
        self.twin = rest = twin.without(wrong)
        self.dropped += wrong
        for port in wrong:
            self.rows[port] = Row(self.rows[port].range, flags=self.rows[port].flags)
        lost = twin.anchors.keys() - rest.anchors.keys()
        grown = {p for p in rest.anchors if p not in twin.anchors or not lost.isdisjoint(twin.anchors_before(p))}
        grown = {port for port in grown if self.rows[port].gap}
        walk = TensorWalk(self._setting.model, None, self._setting.samples, progress=progress)
        for stretch in walk.stretches() if grown else ():
            self._measure_locally(walk.own, [seen for seen in stretch if seen.port in grown])
            if not (grown := grown.difference(seen.port for seen in stretch)):
                break

    def passes_nothing_on(self) -> set[Port]:
        """The anchors that are plainly off while all that follows them agrees: masked, or wrongly paired."""
        twin, rows, tolerance = self.twin, self.rows, self._setting.tolerance
        if not twin:
            return set()
        is_off = {p: not (gap := rows[p].gap) or gap.relative > tolerance.rtol for p in twin.anchors}
        felt = set(graph_outputs(twin.model))
        for port in reversed(twin.anchors):
            if port in felt and is_off[port]:
                felt.update(twin.anchors_before(port))
        return {
            p for p in twin.anchors if p not in felt and (gap := rows[p].gap) and gap.relative > 10 * tolerance.rtol
        }


def _fill(row: Row, seen: Seen) -> None:
    row.range = Range.of(seen.expected)
    row.flags = {bool(each) for each in seen.expected if _is_flag(each)}
    if seen.actual is not None:
        row.gap = Gap.between(seen.expected, seen.actual)
        if row.gap.relative and (row.range.infs or (row.range.min or 0) <= MASK_VALUE):
            forgiven = Gap.between(seen.expected, with_masks_alike(seen.expected, seen.actual))
            row.is_mask = forgiven.relative < row.gap.relative / 2
        if row.gap.misfit and not row.is_mask and not row.range.nans:
            kind = non_finite(seen.actual)
            row.twin_non_finite = kind if kind == "NaN" or not row.range.infs else None


def _is_flag(value: Any) -> bool:
    return isinstance(value, numpy.ndarray) and value.dtype == bool and value.size == 1
