"""The sidebar of the Operator mapping page: the graph and the library that go in, and the file that comes out."""

from functools import partial
from pathlib import Path

import streamlit as st

from graphtools import Graph
from graphtools.opmap import DEFAULT_LIBRARY, MappingError, OpMapping, load_library, map_ops, save_mapped
from graphtools.ui.browser_session import send_to_slicer
from graphtools.ui.graph_choice import Chosen, choose_graph
from graphtools.ui.kept import kept_choice, kept_upload, undo_buttons
from graphtools.ui.state import Notes
from graphtools.ui.transfer.outbox import download_button, file_stem, written_bytes
from graphtools.ui.widgets import errors_shown

_SAMPLES = ("small_convnet", "small_transformer", "tensorflow_loop", "data_dependent_shape")
_ENDINGS = {"tf": (".pb", ".pbtxt"), "ir": (".json", ".txt", ".air")}


def choose(notes: Notes) -> tuple[Chosen | None, Path | None]:
    """The graph and the library. A graph that does not open raises, but only once all controls are shown."""
    with st.container(horizontal=True, gap="xsmall"):
        undo_buttons(notes.journal)
    try:
        chosen = choose_graph(notes, "opmap", _SAMPLES)
    finally:
        library = kept_upload("Library", notes, "opmap_library", help="Such as CANN's ir2tf_op_mapping_lib.json.")
    if not library:
        st.caption("Until you give one, the built-in library is used.")
    return chosen, library.files[0] if library else None


def mapped(graph: Graph, library: Path | None) -> OpMapping:
    try:
        return map_ops(graph, load_library(library), strict=False)
    except MappingError as error:
        raise MappingError(str(error)[0].upper() + str(error)[1:]) from error


def offer_result(mapping: OpMapping, notes: Notes) -> None:
    ending = kept_choice("Result", notes, f"opmap_ending_{mapping.to}", _ENDINGS[mapping.to], width="stretch")
    name, is_refused = file_stem(mapping.graph), bool(mapping.errors)
    download_button(
        "Download the GraphDef" if mapping.to == "tf" else "Download the GE graph",
        partial(written_bytes, name + ending, partial(save_mapped, mapping)),
        name + ending,
        key="download_mapped",
        type="primary",
        width="stretch",
        disabled=is_refused,
        help="Every node must convert first. The Findings tab says what to do about each." if is_refused else None,
    )
    if mapping.to == "ir" and st.button(
        "Send to slicer", icon=":material/content_cut:", width="stretch", disabled=is_refused
    ):
        with errors_shown():
            send_to_slicer(mapping.graph, name, notes)
    download_button(
        "Built-in library",
        DEFAULT_LIBRARY.read_bytes,
        DEFAULT_LIBRARY.name,
        type="tertiary",
        help="A start for a library of your own.",
    )
