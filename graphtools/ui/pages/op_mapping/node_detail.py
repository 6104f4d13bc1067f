"""One node before and after mapping, side by side."""

import json
from collections.abc import Sequence

import pandas
import streamlit as st

from graphtools import Node
from graphtools.model import AttrValue, value_text
from graphtools.opmap import AttrFate, NodeReport, OpMapping
from graphtools.opmap.report import Fate
from graphtools.ui.widgets import alert, plain

_MOST_PORTS = 6
_FATE_COLOURS = {"copied": "green", "renamed": "blue", "converted": "blue", "dropped": "gray", "assumed": "orange"}
_FATES: dict[Fate, str] = {
    "copied": "carries over as it is",
    "renamed": "carries over under another name",
    "converted": "carries over with another value",
    "derived": "is worked out from the node",
    "assumed": "the node lacks it, so a default stands in",
    "added": "is set by the library",
    "moved": "becomes an input",
    "used": "steers the conversion",
    "dropped": "is left out",
}


def side_names(mapping: OpMapping) -> tuple[str, str]:
    return "TensorFlow" if mapping.is_from_tensorflow else "GE", "TensorFlow" if mapping.to == "tf" else "GE"


def show(mapping: OpMapping, report: NodeReport) -> None:
    source, target = side_names(mapping)
    left, right = st.columns(2, gap="small", border=True)
    with left:
        _card(source, report.source)
    with right:
        if report.target:
            _card(target, report.target)
        else:
            st.markdown(f":gray[{target}]  \nNot converted")
    for problem in report.problems:
        alert(problem.severity, problem.cause[0].upper() + problem.cause[1:])
    columns = [f"{source} attribute", "Fate", f"As {target} attribute", "Rule"]
    if own := [told for told in report.attrs if told.rule != "bookkeeping"]:
        wrapped_table([_fate_row(told) for told in sorted(own, key=lambda each: each.fate == "dropped")], columns)
        shown = {told.fate for told in own}
        st.caption(" &nbsp; ".join(f"{_badge(fate)} {meaning}" for fate, meaning in _FATES.items() if fate in shown))
    else:
        st.caption("The operator has no attributes on either side.")
    if bookkeeping := [told for told in report.attrs if told.rule == "bookkeeping"]:
        with st.expander(f"Dropped as bookkeeping ({len(bookkeeping)})"):
            wrapped_table([[_setting(told.source, told.source_value)] for told in bookkeeping], columns[:1])
    if report.ports:
        rows = [
            (
                plain(run.source),
                plain(run.name),
                f"{run.side} {value_text(list(range(run.start, run.stop)))}",
                "yes" if run.is_ref else "",
            )
            for run in report.ports
        ]
        wrapped_table(rows, [f"{source} port", f"As {target} port", "Range", "Reference"])
    if len(report.nodes) > 1:
        with st.expander(f"All {len(report.nodes)} nodes that it becomes"):
            st.code("\n".join(map(str, report.nodes)), language=None)
    if report.entry:
        with st.expander(f"Library entry {plain(report.entry.label)}"):
            st.code(json.dumps(report.entry.text, indent=1), language="json")


def _card(side: str, node: Node) -> None:
    ports = [
        *(f":gray[in] {plain(port or 'not connected')}" for port in node.inputs),
        *(f":gray[after] {plain(name)}" for name in node.control_inputs),
    ]
    if len(ports) > _MOST_PORTS:
        ports[_MOST_PORTS:] = [f":gray[and {len(ports) - _MOST_PORTS:,} more]"]
    lines = [
        f":gray[{side}]",
        f"**{plain(node.type)}** &nbsp; {plain(node.name)}",
        *(f":small[{line}]" for line in ports),
    ]
    st.markdown("  \n".join(lines))


def _fate_row(told: AttrFate) -> tuple[str, ...]:
    return (
        "" if told.fate == "assumed" and told.target else _setting(told.source, told.source_value),
        _badge(told.fate),
        _setting(told.target, told.value),
        plain(told.rule) + (f"  \n:small[:gray[{plain(told.note)}]]" if told.note else ""),
    )


def _badge(fate: Fate) -> str:
    return f":{_FATE_COLOURS.get(fate, 'violet')}-badge[{fate}]"


def _setting(name: str | None, value: AttrValue) -> str:
    return f"**{plain(name)}** {plain(value_text(value))}" if name else ""


def wrapped_table(rows: Sequence[Sequence[str]], columns: list[str]) -> None:
    """Cells are Markdown, and wrap where a data frame would cut them off."""
    st.table(pandas.DataFrame(rows, columns=columns), border="horizontal", hide_index=True)
