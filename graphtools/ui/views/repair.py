"""Which nodes must stay in high precision: a curve of quality against size, and the mixed model of each point."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import altair as alt
import pandas
import streamlit as st

from graphtools.drawing import PALETTES
from graphtools.drawing.diagram import elide
from graphtools.slicing.weights import size_text
from graphtools.ui.state import Pane
from graphtools.ui.state.repairs import Names, RepairMeasure, Repairs
from graphtools.ui.state.run_setup import TWIN, chosen_way
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.views.measuring import run_button, standing
from graphtools.ui.views.run_setup import inputs_button, other_side_panel
from graphtools.ui.widgets import alert, counted, plain, show_error, show_success
from graphtools.ui.widgets.table import Column, selected_row, show_table

if TYPE_CHECKING:
    from graphtools.repairing import Repair
    from graphtools.repairing.report import Point

_LIST = "keep.txt is for onnxruntime's nodes_to_exclude, and for ATC's --keep_dtype, which was not run on CANN."
_WITHOUT_A_FIGURE = {math.inf: "equal", -math.inf: "broken"}


def show(pane: Pane) -> None:
    if not pane.graph.traits.can_run:
        alert("note", "Only an ONNX model can be repaired. Open the model that this graph was compiled from.")
        return
    measure = RepairMeasure(pane)
    repairs, job = measure.report, measure.job
    with st.container(gap="xsmall"):
        with other_side_panel(pane, is_folded=repairs is not None):
            has_twin = measure.settings()["twin"] is not None
            run_button(pane, measure, "Repair the twin" if has_twin else "Repair to float16", None, True)
            inputs_button(pane)
        if not has_twin:
            other = "There is no twin" if chosen_way(pane) == TWIN else "The other side is no twin"
            st.caption(f"{other}, so one is made in float16.")
        if job and job.is_stopped and repairs:
            alert("note", "Stopped before the end. This is the best that was found by then.")
        else:
            standing(measure)
        if repairs:
            _result(pane, measure, repairs)
        elif not job:
            st.caption("Finds a few nodes to restore from the model, and writes the mix. It goes by the target alone.")


def _result(pane: Pane, measure: RepairMeasure, repairs: Repairs) -> None:
    chosen = measure.chosen(repairs)
    proof, job = repairs.proof(chosen), measure.judging(repairs)
    is_judging = bool(job and job.is_running)
    if pane.subgraph is None:
        pane.highlight(chosen)
    _curve(measure, repairs, chosen, proof)
    if proof and proof.met and not chosen:
        alert("note", f"{proof.summary} Click a point to see what more would gain, or give a target.")
    elif proof and proof.met:
        show_success(plain(proof.summary))
    elif proof:
        alert("warning", proof.summary)
    elif job and job.error:
        show_error(job.error)
    else:
        state = "is being judged" if is_judging else "has not been judged yet"
        alert("note", f"The model with {counted(len(chosen), 'node')} restored {state}.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if proof:
            download_button(
                "Model and list", lambda: repairs.zipped(chosen), "repair.zip", type="primary", help=plain(_LIST)
            )
        else:
            st.button(
                "Judge it",
                type="primary",
                icon=":material/fact_check:",
                on_click=measure.judge,
                args=(repairs,),
                disabled=is_judging,
            )
        _toggle_button(pane, measure, repairs, chosen)
        if set(chosen) != set(best := repairs.repairer.best):
            st.button("Back to the best", type="tertiary", on_click=measure.choose, args=(repairs, best))
    _nodes(pane, chosen, proof)
    if proof:
        _judgements(proof)


def _toggle_button(pane: Pane, measure: RepairMeasure, repairs: Repairs, chosen: Names) -> None:
    name = pane.selected if pane.subgraph is None else None
    if name is None:
        st.caption("Select a node to add it or take it out.", width="content")
    elif not repairs.repairer.restored_with(name):
        st.caption(f"{plain(elide(name, 24))} is the same in the twin.", width="content")
    else:
        label, icon = ("Take it out", "remove") if name in chosen else ("Restore it too", "add")
        st.button(
            label,
            key=f"once_{icon}",
            icon=f":material/{icon}:",
            help=plain(name),
            on_click=measure.toggle,
            args=(repairs, name),
        )


def _nodes(pane: Pane, chosen: Names, proof: Repair | None) -> None:
    if not chosen:
        return
    groups = proof.groups if proof else ()
    for group in groups[:3]:
        st.caption(plain(f"{group.title}: {size_text(group.added_bytes)} more."))
    gains = {name: _gain_text(gain) for group in groups for name, gain in group.gains.items()}
    rows = [(name, pane.graph.node(name).type, gains.get(name)) for name in chosen]
    frame = pandas.DataFrame(rows, columns=["restored", "type", "gains"]).dropna(axis="columns", how="all")
    shown = [chosen.index(pane.selected)] if pane.selected in chosen and pane.subgraph is None else []
    selected_row(
        frame, "restored", lambda row: pane.select(None) if row is None else pane.visit(chosen[row], None), shown
    )


def _gain_text(gain: float | None) -> str | None:
    return None if gain is None else "broken without" if gain == math.inf else f"{gain:z.1f} dB"


def _judgements(proof: Repair) -> None:
    with st.expander("How the written file was judged"):
        rows = [(each.way, each.samples, each.outcome.figure, each.is_met) for each in proof.judgements]
        frame = pandas.DataFrame(rows, columns=["run", "samples", "dB", "met"])
        show_table(frame, "judgements", {"dB": Column("SQNR (dB)", "z.1f")})
    for note in proof.notes:
        st.caption(plain(note))


def _curve(measure: RepairMeasure, repairs: Repairs, chosen: Names, proof: Repair | None) -> None:
    from graphtools.repairing.report import Point

    points = repairs.repairer.curve
    on_curve = len(points)
    if proof and not any(set(each.restored) == set(chosen) for each in points):
        points.append(Point(chosen, proof.worst.outcome.figure, proof.weight_bytes[1]))
    # With the choice in its key, the plot forgets a click once other nodes are chosen.
    key = f"curve_{hash((chosen, tuple(points)))}"

    def go() -> None:
        for picked in st.session_state[key]["selection"].get("point", ()):
            measure.choose(repairs, points[picked["number"]].restored)
            if not repairs.proof(measure.chosen(repairs)):
                measure.judge(repairs)

    chart = _chart(points, on_curve, chosen, measure.settings()["sqnr"])
    st.altair_chart(chart, key=key, on_select=go, selection_mode="point", width="stretch")


def _chart(points: Sequence[Point], on_curve: int, chosen: Names, target: float | None) -> Any:
    """What is not finite stands on an edge, as a triangle. Where no node adds weights, the size is the node count."""
    finite = [each.sqnr_db for each in points if math.isfinite(each.sqnr_db)]
    low, high = min([*finite, 0]), max([*finite, target or 0, 0]) + 5
    has_sizes = len({each.weight_bytes for each in points}) > 1
    frame = pandas.DataFrame(
        {
            "number": number,
            "size": size if has_sizes else len(names),
            "height": high if math.isnan(db) else min(max(db, low), high),
            "restored": counted(len(names), "node"),
            "quality": f"{db:z.1f} dB" if math.isfinite(db) else _WITHOUT_A_FIGURE.get(db, "only indexes differ"),
            "weights": size_text(size),
            "shape": "circle" if math.isfinite(db) else "triangle-down" if db < 0 else "triangle-up",
            "isChosen": set(names) == set(chosen),
            "isOnCurve": number < on_curve,
        }
        for number, (names, db, size) in enumerate(points)
    )
    blue, orange = "#4c86e8", PALETTES["dark"]["crossing"]
    axis = alt.Axis(grid=False, tickCount=5, tickMinStep=1, titlePadding=2, format="~s")
    base = alt.Chart(frame).encode(
        x=alt.X(
            "size:Q",
            title="bytes of weights" if has_sizes else "nodes restored",
            axis=axis,
            scale=alt.Scale(zero=False, padding=12, nice=False),
        ),
        y=alt.Y(
            "height:Q", title="output SQNR (dB)", axis=alt.Axis(tickCount=4), scale=alt.Scale(zero=False, padding=8)
        ),
    )
    marks = base.mark_point(filled=True, opacity=1).encode(
        shape=alt.Shape("shape:N", scale=None),
        color=alt.condition("datum.isChosen", alt.value(orange), alt.value(blue)),
        size=alt.condition("datum.isChosen", alt.value(170), alt.value(60)),
        tooltip=["restored:N", "quality:N", "weights:N"],
    )
    layers = [base.transform_filter("datum.isOnCurve").mark_line(color=blue, opacity=0.5).encode(order="number:Q")]
    if target is not None:
        layers.append(alt.Chart(frame.head(1)).mark_rule(color="gray", strokeDash=[4, 4]).encode(y=alt.datum(target)))
    layers.append(marks.add_params(alt.selection_point("point", fields=["number"], nearest=True, toggle=False)))
    return alt.layer(*layers, height=180, padding={"top": 6, "left": 2, "right": 8, "bottom": 2})
