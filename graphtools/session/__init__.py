"""A saved session: which graph was open, and the cuts, bisection answers and choices in each of its scopes."""

from __future__ import annotations

import hashlib
import json
import os
import re
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

from graphtools import limits
from graphtools.bisection import Trial
from graphtools.errors import FormatError, GraphToolsError, listing
from graphtools.formats import load
from graphtools.formats.opening.samples import load_sample
from graphtools.formats.plumbing.json_file import read_json
from graphtools.formats.plumbing.json_shape import expect, expect_object
from graphtools.formats.saving.staging import staged
from graphtools.model import Graph, find_scope
from graphtools.model.arguments import checks_graphs
from graphtools.navigation.names import node_named
from graphtools.session.scope_work import ANSWERED_ON, ScopeWork, one_of, read_scope_work, texts
from graphtools.slicing import STAGES, Stage, cut_target

__all__ = ["ScopeWork", "Session", "load_session", "save_session", "source_hash"]

_FORMAT, _VERSION = "graphtools-session", 2
_MARK = re.compile(rb'"format"\s*:\s*"%b"' % _FORMAT.encode())
_KEYS = ("format", "version", "source", "cut", "exact", "stage", "subgraph", "answers", "scopes")
_SCOPE_KEYS = ("subgraph", "dump", "cut", "exact", "answers", "choices")


@dataclass(frozen=True)
class Session:
    """The source is a `sample` or a `path`, with a `member` if the path is a folder or an archive.

    >>> session = Session(sample="residual_network", cut=("stem/relu", "gone"))
    >>> fitted, warnings = session.fit(session.open_source())
    >>> fitted.cut, warnings
    (('stem/relu',), ["The graph no longer has 'gone', so that is left out of the cut."])
    """

    path: Path | None = None
    member: str | None = None
    sample: str | None = None
    sha256: str | None = None
    """Of the graph's file when the session was saved; see `source_hash`."""
    cut: tuple[str, ...] = ()
    exact: bool = False
    stage: Stage = "describe"
    subgraph: str | None = None
    answers: tuple[Trial, ...] = ()
    scopes: tuple[ScopeWork, ...] = ()
    """The rest of the work: in other subgraphs and dumps, and the choices of the page's views."""

    def open_source(self) -> Graph:
        return load(self.path, member=self.member) if self.path else load_sample(self.sample or "")

    def fit(self, graph: Graph) -> tuple[Session, list[str]]:
        """What of the session applies to this graph, and a warning for each thing that has changed."""
        warnings = []
        if self.sha256 and self.sha256 != source_hash(graph):
            warnings.append("The source has changed since the session was saved. Its cut and answers may not hold.")
        elif self.answers and any(self._is_open(each) and ANSWERED_ON in each.choices for each in self.scopes):
            warnings.append("The source has changed since the answers were given, so they may not hold.")
        try:
            target = cut_target(graph, find_scope(graph, self.subgraph))
        except GraphToolsError:
            warnings.append(f"The subgraph {self.subgraph!r} is gone, and with it the cut and the answers.")
            return replace(self, subgraph=None, cut=(), exact=False, answers=()), warnings
        cut = tuple(name for name in self.cut if node_named(target, name) is not None)
        answers = tuple(each for each in self.answers if each.after is None or each.after in target.positions)
        if lost := sorted({*self.cut} - {*cut}):
            warnings.append(f"The graph no longer has {listing(lost)}, so that is left out of the cut.")
        if lost := sorted(str(each.after) for each in {*self.answers} - {*answers}):
            warnings.append(f"The graph no longer has {listing(lost)}, so the answers about that are left out.")
        return replace(self, cut=cut, answers=answers), warnings

    def _is_open(self, scope: ScopeWork) -> bool:
        return (scope.subgraph, scope.dump) == (self.subgraph, self.member or "")

    def to_text(self) -> str:
        """What the session's file holds. Without `scopes` it is of version 1, which earlier releases open too."""
        source = {"path": self.path and self.path.as_posix(), "member": self.member, "sample": self.sample}
        document = {
            "format": _FORMAT,
            "version": _VERSION if self.scopes else 1,
            "source": {key: value for key, value in {**source, "sha256": self.sha256}.items() if value},
            "cut": self.cut,
            "exact": self.exact,
            "stage": self.stage,
            "subgraph": self.subgraph,
            "answers": [answer._asdict() for answer in self.answers],
        }
        if self.scopes:
            document["scopes"] = [each.to_json() for each in self.scopes]
        return json.dumps(document, indent=1) + "\n"


@checks_graphs
def source_hash(graph: Graph) -> str | None:
    """The SHA-256 of the file that the graph was read from, if that is still there. Weight files do not count.

    >>> len(source_hash(load_sample("residual_network")))
    64
    """
    if not graph.source or not graph.source.is_file():
        return None
    with graph.source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def save_session(session: Session, path: str | os.PathLike[str]) -> None:
    """Write the session's file, whole or not at all. A source beside or below it is named by a relative path.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_session(Session(sample="residual_network", cut=("stem/relu",)), f"{folder}/session.json")
    ...     load_session(f"{folder}/session.json").cut
    ('stem/relu',)
    """
    file = Path(path)
    if session.path and file.resolve() == session.path.resolve():
        raise FormatError(f"{file}: this is the graph itself, and would be lost. Choose another name.")
    with staged(file.parent, file) as folder:
        placed = replace(session, path=session.path and _as_seen_from(file.parent, session.path))
        (folder / file.name).write_text(placed.to_text(), encoding="utf-8")


def save_as_new(session: Session, stem: Path) -> Path:
    """Write it to STEM.json, or to STEM-2.json and so on: the first name that is free."""
    names = (stem.parent / (f"{stem.name}-{number}.json" if number > 1 else f"{stem.name}.json") for number in count(1))
    file = next(name for name in names if not os.path.lexists(name))
    save_session(session, file)
    return file


def _as_seen_from(folder: Path, source: Path) -> Path:
    # The source itself may be a link, which travels with the folder.
    start, place = folder.resolve(), source.absolute().parent.resolve() / source.name
    return place.relative_to(start) if place.is_relative_to(start) and ".." not in place.parts else source.absolute()


def is_session(path: Path) -> bool:
    """Whether the file is a saved session, with its keys in any order. One that is damaged counts too."""
    try:
        if not path.is_file() or path.stat().st_size > limits.MAX_SESSION_BYTES:
            return False
        with path.open("rb") as file:
            if b"{" not in (start := file.read(200)):
                return False
            data = start + file.read()
    except (OSError, ValueError):
        return False
    if not _MARK.search(data.replace(b"\0", b"")):  # UTF-16 too
        return False
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return True
    return isinstance(document, dict) and document.get("format") == _FORMAT


def load_session(path: str | os.PathLike[str]) -> Session:
    """Read a session's file. A relative source path in it starts from the file's folder.

    If nothing is at that path, a file or folder of the same name beside the session is the source.
    """
    file = Path(path)
    try:
        limits.check_session_size(file.stat().st_size)
        return _session(expect(read_json(file), dict, "the top level"), file)
    except FormatError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise FormatError(f"{file}: cannot be read: {error.strerror or error}.") from error


def _session(document: dict[str, Any], file: Path) -> Session:
    if document.get("format") != _FORMAT:
        raise FormatError(f"this is not a session file: its 'format' is not {_FORMAT!r}.")
    version = expect(document.get("version"), int, "'version'")
    if not 1 <= version <= _VERSION:
        remedy = " Upgrade graph-slicer to open it." if version > _VERSION else ""
        raise FormatError(f"the session has version {version}, and this release reads up to {_VERSION}.{remedy}")
    body = expect_object(document, _KEYS, "the top level")
    source = texts(body.get("source"), ("path", "member", "sample", "sha256"), "'source'")
    if bool(source.get("path")) == bool(source.get("sample")) or "\0" in source.get("path", ""):
        raise FormatError("'source' must have either a 'path' or a 'sample'.")
    own, others = read_scope_work(body), enumerate(expect(body.get("scopes", []), list, "'scopes'"), 1)
    return Session(
        path=_found(source["path"], file) if source.get("path") else None,
        member=source.get("member"),
        sample=source.get("sample"),
        sha256=source.get("sha256"),
        cut=own.cut,
        exact=own.exact,
        stage=one_of(body.get("stage", "describe"), STAGES, "'stage'"),
        subgraph=own.subgraph,
        answers=own.answers,
        scopes=tuple(read_scope_work(expect_object(v, _SCOPE_KEYS, f"scope {n}"), f" of scope {n}") for n, v in others),
    )


def _found(path: str, session_file: Path) -> Path:
    named, beside = session_file.parent / path, session_file.parent / PureWindowsPath(path).name
    # Path.exists raises on a name that is too long.
    is_moved = not os.path.exists(named) and os.path.exists(beside)  # noqa: PTH110
    return beside if is_moved and beside not in (session_file, session_file.parent) else named
