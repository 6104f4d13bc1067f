"""Downloads for ATC, each with what was mended, what is still wrong, and its command lines."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from graphtools import Graph
from graphtools.formats.atc.files import atc_format, commands_heading, remarks
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.widgets import alert, errors_shown, plain

_MOST_REMARKS = 12
Files = Sequence[Mapping[str, Any]]


def atc_popover(
    label: str, graph: Graph, files: Callable[[], Files], make: Callable[[], bytes | str], file_name: str, **look: Any
) -> None:
    """Absent unless the graph's operators are GE's or TensorFlow's. `files` is called only while it is open."""
    if not atc_format(graph):
        return
    popover = st.popover(label, key=f"atc_{file_name}", on_change="rerun", **look)
    if popover.open:
        with popover, st.container(width=560), errors_shown():
            described = files()
            download_button(f"Download {file_name}", make, file_name, type="primary")
            show_atc_files(described)


def show_atc_files(files: Files) -> None:
    st.caption(plain(commands_heading(files)))
    st.code("\n".join(file["command"] for file in files), language="bash", wrap_lines=True)
    said = sorted((remark for file in files for remark in remarks(file)), key=lambda remark: remark[0] == "note")
    for severity, message in said[:_MOST_REMARKS]:
        if severity == "note":
            st.caption(plain(message))
        else:
            alert(severity, message)
    if len(said) > _MOST_REMARKS:
        st.caption(f"And {len(said) - _MOST_REMARKS:,} more, which the command line lists in full.")
    st.caption("This follows GE's source, and has not been run on CANN.")
