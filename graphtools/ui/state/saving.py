"""A pane's work in the forms that outlast the server: a session, and a command line."""

import os
import shlex
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from graphtools import GraphToolsError
from graphtools.session import Session, source_hash
from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.source import Source


def session_of(pane: Pane) -> Session:
    """The source, and the work on the scope that the pane shows."""
    source = pane.opened.source
    path, member = _as_the_user_knows_it(source)
    return Session(
        path=None if source.sample else path,
        member=member,
        sample=source.sample,
        sha256=source_hash(pane.graph),
        cut=pane.cut_names,
        exact=pane.work.exact,
        stage=pane.opened.stage,
        subgraph=pane.subgraph,
        answers=pane.work.answers,
    )


def reopen(pane: Pane, session: Session) -> list[str]:
    """Show the session's graph with the session's work. Returns a warning for each thing that has changed since."""
    opened = OpenGraph.read(_source(session, pane.opened), journal=pane.journal)
    session, warnings = session.fit(opened.graph)
    with pane.journal.step("reopening the session", pane.place, opened.place(session.subgraph)):
        work, opened.stage = opened.work(session.subgraph), session.stage
        work.set_cut(session.cut, exact=session.exact)
        work.set_answers(session.answers)
    pane.look_at(opened, session.subgraph)
    pane.error = None
    return warnings


def command_line(pane: Pane) -> str:
    """The command that repeats the pane's cut."""
    (path, member), stage = _as_the_user_knows_it(pane.opened.source), pane.opened.stage
    options = [
        ("--dump", member),
        ("--graph", pane.subgraph),
        *(("--cut", name) for name in pane.cut_names),
        ("--stop-after", None if stage == "describe" else stage),
    ]
    words = ["graphtools", "slice", f"./{path}" if str(path).startswith("-") else str(path)]
    for flag, value in options:
        if value is not None:
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return shlex.join([*words, *["--exact"] * pane.work.exact, "--out", "halves"])


def _as_the_user_knows_it(source: Source) -> tuple[Path, str | None]:
    """The path and the member. Of an upload, only the file's name will outlast the server."""
    if not source.upload:
        return source.path, source.member
    if source.path == source.upload.folder:
        return Path(source.member or ""), None
    return Path(source.path.name), source.member


def _source(session: Session, shown: OpenGraph) -> Source:
    """The session's own source; or, if that is not on this machine, the open one if it has its name or content."""
    if session.path is None:
        return Source.of_sample(session.sample or "")
    if os.path.exists(session.path):  # noqa: PTH110  (Path.exists raises on a name that is too long)
        return Source.of_path(str(session.path), session.member)
    source, name = shown.source, PureWindowsPath(session.path).name  # either kind of slash
    if name == source.path.name:
        return replace(source, member=session.member or source.member)
    if any(dump.member == name for dump in shown.dumps):
        return replace(source, member=name)
    if session.sha256 and session.sha256 == source_hash(shown.graph):
        return source
    raise GraphToolsError(f"The session is about {name!r}, which is not here. Open that graph first, then the session.")
