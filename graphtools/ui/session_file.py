"""The sidebar's controls that save the session to a file and reopen it."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from graphtools import GraphToolsError
from graphtools.bisection import Bisection
from graphtools.session import Session, load_session, source_hash
from graphtools.ui.outbox import download_button
from graphtools.ui.source import Source
from graphtools.ui.upload_widgets import drop_box, uploaded_path
from graphtools.ui.views.bisect import by_hand, keep
from graphtools.ui.widgets import alert
from graphtools.ui.workspace import Workspace

_WARNINGS = "session_warnings"


def show(workspace: Workspace) -> None:
    with st.popover("Session", width="stretch"):
        st.caption("The source, the cut and your bisection answers, in a small file. The graph itself is not in it.")
        download_button("Save session", partial(_text, workspace), "session.json", icon=":material/save:")
        drop_box("Reopen a session", "session_file", partial(_reopen, workspace))
    with st.container():
        for warning in workspace.notes.get(_WARNINGS, ()):
            alert("warning", warning)


def _text(workspace: Workspace) -> str:
    source = workspace.source
    path, member = source.path, source.member
    if source.upload:  # only its name will outlast the server
        is_folder = path == source.upload.folder
        path, member = (Path(member or ""), None) if is_folder else (Path(path.name), member)
    return Session(
        path=None if source.sample else path,
        member=member,
        sample=source.sample,
        sha256=source_hash(workspace.graph),
        cut=workspace.cut_names,
        exact=workspace.exact,
        stage=workspace.stage,
        subgraph=workspace.subgraph,
        answers=by_hand(workspace).trials,
    ).to_text()


def _reopen(workspace: Workspace, files: list[UploadedFile]) -> None:
    try:
        session = load_session(uploaded_path(files[0]))
        if not workspace.open(_source(session, workspace)):
            return
    except GraphToolsError as error:
        workspace.error = str(error)
        return
    session, warnings = session.fit(workspace.graph)
    workspace.cuts = {}
    workspace.enter(session.subgraph)
    workspace.set_cut(session.cut, exact=session.exact)
    workspace.stage, workspace.history, workspace.notes[_WARNINGS] = session.stage, [], warnings
    keep(workspace, Bisection(workspace.target, session.answers))


def _source(session: Session, workspace: Workspace) -> Source:
    """The session's own source; or, if that is not on this machine, the open one if it has its name or content."""
    if session.path is None:
        return Source.of_sample(session.sample or "")
    if os.path.exists(session.path):  # noqa: PTH110  (Path.exists raises on a name that is too long)
        return Source.of_path(str(session.path), session.member)
    source, name = workspace.source, PureWindowsPath(session.path).name  # either kind of slash
    if name == source.path.name:
        return replace(source, member=session.member or source.member)
    if any(dump.member == name for dump in workspace.dumps):
        return replace(source, member=name)
    if session.sha256 and session.sha256 == source_hash(workspace.graph):
        return source
    raise GraphToolsError(f"The session is about {name!r}, which is not here. Open that graph first, then the session.")
