"""A pane's work in the forms that outlast the server: a session, and a command line."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from graphtools import GraphToolsError
from graphtools.formats.plumbing.progress import Progress
from graphtools.session import ScopeWork, Session, save_as_new, source_hash
from graphtools.session.scope_work import ANSWERED_ON
from graphtools.ui.state.earlier_setups import share_setups
from graphtools.ui.state.notes import MADE_FROM, Notes
from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.readings import stamp_of
from graphtools.ui.state.source import Source
from graphtools.ui.state.work import Work

_STALE = "an earlier file"


def session_of(pane: Pane) -> Session:
    """The source, and all the work on it."""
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
        scopes=tuple(_scopes(pane)),
    )


def _scopes(pane: Pane) -> Iterator[ScopeWork]:
    opened = pane.opened
    for subgraph, dump in opened.sections():
        notes, work = opened.notes(subgraph, dump), opened.work(subgraph)
        choices = _with_paths({name: value for name, value in notes.items() if _is_choice(name)}, opened, _from_folder)
        if dump is None:
            yield ScopeWork(subgraph, None, work.names, work.exact, choices=choices)
            continue
        if _is_about_an_earlier_file(notes, opened, dump):
            choices[ANSWERED_ON] = _STALE
        answers = () if (subgraph, dump) == (pane.subgraph, opened.dump) else Work(dump_notes=notes).answers
        if answers or choices:
            yield ScopeWork(subgraph, dump, answers=answers, choices=choices)


def _is_about_an_earlier_file(notes: Notes, opened: OpenGraph, dump: str) -> bool:
    """By the file on disk, which is what the session names. The page may not have read it again yet."""
    if "answers" not in notes or (seen := notes.get(ANSWERED_ON)) is None:
        return False
    if dump == opened.dump:
        return bool(seen != stamp_of(opened.source, opened.graph))
    return bool(seen[:1] != stamp_of(replace(opened.source, member=dump)))


def _with_paths(choices: dict[str, Any], opened: OpenGraph, change: Callable[[Path, str], Path]) -> dict[str, Any]:
    """Typed paths, such as a twin's, travel with the folder of the graph."""
    source = opened.source
    for name, text in choices.items():
        if name.endswith("_path") and isinstance(text, str) and text.strip() and not (source.sample or source.upload):
            with suppress(GraphToolsError):
                choices[name] = change(source.path.parent, text).as_posix()
    return choices


def _from_folder(folder: Path, text: str) -> Path:
    path = Source.of_path(text).path
    return path.relative_to(folder) if path.is_relative_to(folder) else path


def _is_choice(name: str) -> bool:
    """The others have a field of their own, or are true of this server alone."""
    own = ("cut", "exact", "stage", "answers", ANSWERED_ON)
    return not (name in own or name.startswith("focus ") or name.endswith(MADE_FROM))


def save_beside(pane: Pane) -> Path:
    """Write the session next to the source, under a name that is free."""
    path = pane.opened.source.path
    return save_as_new(session_of(pane), path.parent / f"{path.name}.session")


def reopen(pane: Pane, saved: Session, progress: Progress | None = None, *, is_with_graph: bool = False) -> list[str]:
    """Show the session's graph with the session's work, as one step that can be undone.

    With `is_with_graph`, the open graph goes before the file that the session names.
    Returns a warning for each thing that has changed since.
    """
    opened = OpenGraph.read(_source(saved, pane.opened, is_with_graph), progress, pane.journal)
    session, warnings = saved.fit(opened.graph)
    # A single graph of an upload has no member, and the same file in a folder has one.
    own = dict.fromkeys([saved.member] if saved.member else ["", saved.path and saved.path.name], opened.dump)
    with pane.journal.step("reopening the session", pane.place, opened.place(session.subgraph)):
        opened.stage = session.stage
        shown = opened.work(saved.subgraph)
        is_changed = saved.sha256 not in (None, source_hash(opened.graph))
        shown.dump_notes[ANSWERED_ON] = _STALE if is_changed else shown.version
        for scope in session.scopes:
            dump = scope.dump if scope.dump is None else own.get(scope.dump, scope.dump)
            _restore(opened, replace(scope, dump=dump), is_changed)
        share_setups(pane.journal)
        pane.look_at(opened, session.subgraph)
        if session.subgraph == saved.subgraph:
            # The scope's entry has the names as they were chosen, in whichever dump. The session's own cut outranks it.
            if not any((scope.subgraph, scope.dump) == (saved.subgraph, None) for scope in session.scopes):
                pane.set_cut(session.cut)
            pane.edit_cut(session.cut)
            pane.set_cut(pane.work.names, exact=session.exact)
            pane.work.dump_notes["answers"] = session.answers or None
    pane.error = None
    return warnings


def _restore(opened: OpenGraph, scope: ScopeWork, is_changed: bool) -> None:
    notes = opened.notes(scope.subgraph, scope.dump)
    notes.update({name: None for name in notes if _is_choice(name)})
    choices = {name: value for name, value in scope.choices.items() if _is_choice(name)}
    notes.update(_with_paths(choices, opened, Path.joinpath))
    if scope.dump is None:
        opened.work(scope.subgraph).set_cut(scope.cut, exact=scope.exact)
    elif scope.answers:
        version = opened.work(scope.subgraph).version if scope.dump == opened.dump else None
        notes.update(answers=scope.answers, answered_on=version)
    if ANSWERED_ON in scope.choices or (is_changed and scope.answers):
        notes[ANSWERED_ON] = _STALE


def command_line(pane: Pane) -> str:
    """The command that repeats the pane's cut."""
    (path, member), stage = _as_the_user_knows_it(pane.opened.source), pane.opened.stage
    options = [
        ("--dump", member),
        ("--graph", pane.subgraph),
        *(("--cut", name) for name in pane.cut_names),
        *(("--type", line) for line in pane.stated_types),
        ("--stop-after", None if stage == "describe" else stage),
    ]
    words = ["graphtools", "slice", f"./{path}" if str(path).startswith("-") else str(path)]
    for flag, value in options:
        if value is not None:
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return shlex.join([*words, *(["--exact"] if pane.work.exact else []), "--out", "halves"])


def _as_the_user_knows_it(source: Source) -> tuple[Path, str | None]:
    """The path and the member. Of an upload, only the file's name will outlast the server."""
    if not source.upload:
        return source.path, source.member
    if source.path == source.upload.folder:
        return Path(source.member or ""), None
    return Path(source.path.name), source.member


def _source(session: Session, shown: OpenGraph, prefers_shown: bool) -> Source:
    """The session's own source; or, if that is not on this machine, the open one if it has its name or content."""
    if session.path is None:
        return Source.of_sample(session.sample or "")
    is_there = os.path.exists(session.path)  # noqa: PTH110  (Path.exists raises on a name that is too long)
    name = PureWindowsPath(session.path).name  # either kind of slash
    if (prefers_shown or not is_there) and (source := _among_shown(session, name, shown)):
        return source
    if is_there:
        return Source.of_path(str(session.path), session.member)
    raise GraphToolsError(f"The session is about {name!r}, which is not here. Open that graph first, then the session.")


def _among_shown(session: Session, name: str, shown: OpenGraph) -> Source | None:
    source = shown.source
    if name == source.path.name:
        return replace(source, member=session.member or source.member)
    # The dumps of a folder are uploaded without it.
    for member in (name, session.member if source.upload else None):
        if any(dump.member == member for dump in shown.dumps):
            return replace(source, member=member)
    # In an archive, the graph may lie in a folder.
    if len(named := [dump.member for dump in shown.dumps if PureWindowsPath(dump.member).name == name]) == 1:
        return replace(source, member=named[0])
    return source if session.sha256 and session.sha256 == source_hash(shown.graph) else None
