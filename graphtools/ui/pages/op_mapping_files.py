"""The sidebar of the Operator mapping page: the graph and the library that go in, and the file that comes out."""

import re
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from graphtools import Graph, GraphToolsError, list_samples, load, load_sample
from graphtools.opmap import DEFAULT_LIBRARY, MappingError, OpMapping, load_library, map_ops, save_mapped
from graphtools.ui.widgets import errors_shown, plain, uploaded_path
from graphtools.ui.workspace import current, send_to_slicer
from graphtools.weights import weight_bytes

_SAMPLES = ("small_convnet", "small_transformer", "tensorflow_loop", "data_dependent_shape")
_ENDINGS = {"tf": (".pb", ".pbtxt"), "ir": (".json", ".txt", ".air")}
_MOST_EAGER_BYTES, _MOST_EAGER_NODES = 2**25, 5_000

_sample = cache(load_sample)


@dataclass
class Job:
    """One mapping, kept until its graph or library changes. `number` tells it from the session's earlier ones."""

    request: object
    number: int
    title: str
    mapping: OpMapping
    files: dict[str, bytes] = field(default_factory=dict)


def choose() -> Job | str:
    """The mapping that the sidebar asks for, or why there is none."""
    source, title = _choose_graph()
    library = st.file_uploader("Library", key="opmap_library", help="Such as CANN's ir2tf_op_mapping_lib.json.")
    if not library:
        st.caption("Until you give one, the built-in library is used.")
    request = tuple(each.file_id if isinstance(each, UploadedFile) else each for each in (source, library))
    last: Job | None = st.session_state.get("opmap_job")
    if last and last.request == request:
        return last
    paths = {}
    try:
        paths = {each.file_id: uploaded_path(each) for each in (source, library) if isinstance(each, UploadedFile)}
        with st.spinner("Mapping"):
            graph = source if isinstance(source, Graph) else load(paths[source.file_id])
            mapping = map_ops(graph, load_library(paths[library.file_id] if library else None), strict=False)
    except GraphToolsError as error:
        message = str(error)
        for path in paths.values():
            message = message.replace(str(path), path.name)
        return message[0].upper() + message[1:] if isinstance(error, MappingError) else message
    job = st.session_state["opmap_job"] = Job(request, last.number + 1 if last else 0, title, mapping)
    return job


def _choose_graph() -> tuple[Graph | UploadedFile, str]:
    kinds = ("Sample", "Upload", "Slicer")
    kind = st.segmented_control("Graph", kinds, default=kinds[0], required=True, key="opmap_kind", width="stretch")
    samples, name = list_samples(), _SAMPLES[0]
    if kind == "Slicer":
        st.caption(f"The graph that is open in the slicer: {plain(current().title)}.")
        return current().graph, current().title
    if kind == "Sample":
        name = st.selectbox(
            "Sample", _SAMPLES, format_func=lambda each: samples[each].title, label_visibility="collapsed"
        )
    elif file := st.file_uploader("Graph file", key="opmap_graph", label_visibility="collapsed"):
        return file, file.name
    else:
        st.caption("A GE graph goes to TensorFlow, and a GraphDef to GE. Until you give one, a sample is shown.")
    return _sample(name), samples[name].title


def offer_result(job: Job) -> None:
    mapping = job.mapping
    endings = _ENDINGS[mapping.to]
    ending = st.segmented_control("Result", endings, default=endings[0], required=True, width="stretch") or endings[0]
    name = re.sub(r"[^\w-]+", "_", mapping.graph.name, flags=re.ASCII)[:100] or "graph"
    label = "Download the GraphDef" if mapping.to == "tf" else "Download the GE graph"
    with errors_shown():
        if mapping.errors:
            st.button(label, disabled=True, width="stretch", help="Every node must convert first.")
        elif ending in job.files or _is_small(mapping.graph) or st.button("Prepare the download", width="stretch"):
            data = _file(job, ending)
            icon = ":material/download:"
            st.download_button(
                label, data, name + ending, type="primary", icon=icon, width="stretch", on_click="ignore"
            )
        if (
            mapping.to == "ir"
            and not mapping.errors
            and st.button("Send to slicer", icon=":material/content_cut:", width="stretch")
        ):
            send_to_slicer(mapping.graph, name)
    st.download_button(
        "Built-in library",
        DEFAULT_LIBRARY.read_bytes,
        DEFAULT_LIBRARY.name,
        type="tertiary",
        icon=":material/download:",
        on_click="ignore",
        help="A start for a library of your own.",
    )


def _is_small(graph: Graph) -> bool:
    return len(graph.nodes) <= _MOST_EAGER_NODES and sum(weight_bytes(graph)) <= _MOST_EAGER_BYTES


def _file(job: Job, ending: str) -> bytes:
    """Written before its button is shown, so that a graph with no form in this format gets a message."""
    if ending not in job.files:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"result{ending}")
            try:
                save_mapped(job.mapping, path)
            except GraphToolsError as error:
                raise GraphToolsError(str(error).replace(str(path), path.name)) from error
            job.files = {ending: path.read_bytes()}
    return job.files[ending]
