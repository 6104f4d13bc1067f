"""The sidebar of the Operator mapping page: the graph and the library that go in, and the file that comes out."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import streamlit as st

from graphtools import Graph, list_samples, load, load_sample
from graphtools.opmap import DEFAULT_LIBRARY, MappingError, OpMapping, load_library, map_ops, save_mapped
from graphtools.ui.browser_session import send_to_slicer, session_memo, slicer_state
from graphtools.ui.transfer.inbox import uploaded_path
from graphtools.ui.transfer.outbox import download_button, file_stem, written_bytes
from graphtools.ui.widgets import errors_shown, plain

_SAMPLES = ("small_convnet", "small_transformer", "tensorflow_loop", "data_dependent_shape")
_ENDINGS = {"tf": (".pb", ".pbtxt"), "ir": (".json", ".txt", ".air")}

_sample = cache(load_sample)


def choose() -> tuple[Callable[[], OpMapping], str]:
    """The mapping that the sidebar asks for, and its title. It is made when called, so that errors go in the page."""
    source, title = _choose_graph()
    library = st.file_uploader("Library", key="opmap_library", help="Such as CANN's ir2tf_op_mapping_lib.json.")
    if not library:
        st.caption("Until you give one, the built-in library is used.")
    return partial(session_memo().get, "mapping", _mapped, source, uploaded_path(library) if library else None), title


def _mapped(source: Graph | Path, library: Path | None) -> OpMapping:
    graph = source if isinstance(source, Graph) else load(source)
    try:
        return map_ops(graph, load_library(library), strict=False)
    except MappingError as error:
        raise MappingError(str(error)[0].upper() + str(error)[1:]) from error


def _choose_graph() -> tuple[Graph | Path, str]:
    kinds = ("Sample", "Upload", "Slicer")
    kind = st.segmented_control("Graph", kinds, default=kinds[0], required=True, key="opmap_kind", width="stretch")
    samples, name = list_samples(), _SAMPLES[0]
    if kind == "Slicer":
        opened = slicer_state().pane.opened
        st.caption(f"The graph that is open in the slicer: {plain(opened.source.title)}.")
        return opened.graph, opened.source.title
    if kind == "Sample":
        name = st.selectbox(
            "Sample", _SAMPLES, format_func=lambda each: samples[each].title, label_visibility="collapsed"
        )
    elif file := st.file_uploader("Graph file", key="opmap_graph", label_visibility="collapsed"):
        return uploaded_path(file), file.name
    else:
        st.caption("A GE graph goes to TensorFlow, and a GraphDef to GE. Until you give one, a sample is shown.")
        st.caption("For one dump of an archive, open it in the slicer and choose **Slicer** here.")
    return _sample(name), samples[name].title


def offer_result(mapping: OpMapping) -> None:
    endings = _ENDINGS[mapping.to]
    ending = st.segmented_control("Result", endings, default=endings[0], required=True, width="stretch")
    name, is_refused = file_stem(mapping.graph), bool(mapping.errors)
    download_button(
        "Download the GraphDef" if mapping.to == "tf" else "Download the GE graph",
        partial(written_bytes, name + ending, partial(save_mapped, mapping)),
        name + ending,
        key="download_mapped",
        type="primary",
        width="stretch",
        disabled=is_refused,
        help="Every node must convert first." if is_refused else None,
    )
    if mapping.to == "ir" and st.button(
        "Send to slicer", icon=":material/content_cut:", width="stretch", disabled=is_refused
    ):
        with errors_shown():
            send_to_slicer(mapping.graph, name)
    download_button(
        "Built-in library",
        DEFAULT_LIBRARY.read_bytes,
        DEFAULT_LIBRARY.name,
        type="tertiary",
        help="A start for a library of your own.",
    )
