"""The source, the cut and the open view in the URL, so that a reload loses nothing."""

import sys

import streamlit as st

from graphtools import GraphToolsError
from graphtools.slicing import STAGES
from graphtools.ui.source import Progress, Source
from graphtools.ui.uploads import recall
from graphtools.ui.workspace import Workspace, current


def read_address(progress: Progress) -> None:
    """Once a session: open what the URL names, or else the file on the command line."""
    if st.session_state.get("address_read"):
        return
    workspace, query = current(), st.query_params
    names = tuple(query.get_all("cut"))
    workspace.view, workspace.layout = query.get("view", workspace.view), query.get("layout", workspace.layout)
    try:
        source = _named_source()
        if source and not workspace.open(source, progress):
            raise GraphToolsError(workspace.error)
        if "cut" in query:
            workspace.cuts[None] = tuple(filter(None, names))
        if "graph" in query:
            workspace.enter(query["graph"])
            workspace.cuts[workspace.subgraph] = tuple(query.get_all("subcut"))
        workspace.exact = "exact" in query
        workspace.stage = next((stage for stage in STAGES if stage == query.get("stage")), "describe")
    except GraphToolsError as error:
        workspace.error = str(error)
        st.session_state["waiting_cut"] = tuple(filter(None, names))
    st.session_state["address_read"] = True


def _named_source() -> Source | None:
    query = st.query_params
    if "sample" in query:
        return Source.of_sample(query["sample"])
    if "upload" in query:
        return Source.of_upload(recall(query["upload"]), query.get("dump"))
    if "path" in query:
        return Source.of_path(query["path"], query.get("dump"))
    return Source.of_path(sys.argv[1]) if sys.argv[1:] else None


def write_address(workspace: Workspace) -> None:
    if workspace.error and st.session_state.get("waiting_cut"):
        return  # The URL still names the source that did not open; keep it for another try.
    source = workspace.source
    query: dict[str, list[str]] = {
        "sample": [source.sample] if source.sample else [],
        "upload": [source.upload.token] if source.upload else [],
        "path": [] if source.sample or source.upload else [str(source.path)],
        "dump": [source.member] if source.member else [],
        # An empty value tells a cleared cut from a sample's preset one.
        "cut": list(workspace.cuts.get(None, ())) or [""],
        "graph": [workspace.subgraph] if workspace.subgraph is not None else [],
        "subcut": list(workspace.cut_names) if workspace.subgraph is not None else [],
        "exact": ["1"] if workspace.exact else [],
        "stage": [workspace.stage] if workspace.stage != "describe" else [],
        "view": [workspace.view] if workspace.view != Workspace.view else [],
        "layout": [workspace.layout] if workspace.layout != Workspace.layout else [],
    }
    wanted = {key: values for key, values in query.items() if values}
    if wanted != {key: st.query_params.get_all(key) for key in st.query_params}:
        st.query_params.from_dict(wanted)
