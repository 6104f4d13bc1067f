"""A saved session: which graph was open, where it was cut, and the answers of a bisection."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from graphtools import limits
from graphtools.bisection import VERDICTS, Trial
from graphtools.errors import FormatError, GraphToolsError, listing
from graphtools.formats import load
from graphtools.formats.opening.samples import load_sample
from graphtools.formats.plumbing.json_file import read_json
from graphtools.formats.plumbing.json_shape import expect, expect_object
from graphtools.formats.saving.staging import staged
from graphtools.model import Graph, find_scope
from graphtools.slicing import STAGES, Stage, cut_target
from graphtools.slicing.choose import cut_position

__all__ = ["Session", "load_session", "save_session", "source_hash"]

Choice = TypeVar("Choice", bound=str)

_FORMAT, _VERSION = "graphtools-session", 1
_KEYS = ("format", "version", "source", "cut", "exact", "stage", "subgraph", "answers")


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

    def open_source(self) -> Graph:
        return load(self.path, member=self.member) if self.path else load_sample(self.sample or "")

    def fit(self, graph: Graph) -> tuple[Session, list[str]]:
        """What of the session applies to this graph, and a warning for each thing that has changed."""
        warnings = []
        if self.sha256 and self.sha256 != source_hash(graph):
            warnings.append("The source has changed since the session was saved. Its cut and answers may not hold.")
        try:
            target = cut_target(graph, find_scope(graph, self.subgraph))
        except GraphToolsError:
            warnings.append(f"The subgraph {self.subgraph!r} is gone, and with it the cut and the answers.")
            return replace(self, subgraph=None, cut=(), exact=False, answers=()), warnings
        cut = tuple(name for name in self.cut if _can_cut(target, name))
        answers = tuple(each for each in self.answers if each.after is None or each.after in target.positions)
        if lost := sorted({*self.cut} - {*cut}):
            warnings.append(f"The graph no longer has {listing(lost)}, so that is left out of the cut.")
        if lost := sorted(str(each.after) for each in {*self.answers} - {*answers}):
            warnings.append(f"The graph no longer has {listing(lost)}, so the answers about that are left out.")
        return replace(self, cut=cut, answers=answers), warnings

    def to_text(self) -> str:
        """What the session's file holds."""
        source = {"path": self.path and str(self.path), "member": self.member, "sample": self.sample}
        document = {
            "format": _FORMAT,
            "version": _VERSION,
            "source": {key: value for key, value in {**source, "sha256": self.sha256}.items() if value},
            "cut": self.cut,
            "exact": self.exact,
            "stage": self.stage,
            "subgraph": self.subgraph,
            "answers": [answer._asdict() for answer in self.answers],
        }
        return json.dumps(document, indent=1) + "\n"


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
    """Write the session's file, whole or not at all.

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
        placed = replace(session, path=session.path and session.path.absolute())
        (folder / file.name).write_text(placed.to_text(), encoding="utf-8")


def load_session(path: str | os.PathLike[str]) -> Session:
    """Read a session's file. A relative source path in it starts from the file's folder."""
    file = Path(path)
    try:
        limits.check_session_size(file.stat().st_size)
        return _session(expect(read_json(file), dict, "the top level"), file.parent)
    except FormatError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise FormatError(f"{file}: cannot be read: {error.strerror or error}.") from error


def _session(document: dict[str, Any], folder: Path) -> Session:
    if document.get("format") != _FORMAT:
        raise FormatError(f"this is not a session file: its 'format' is not {_FORMAT!r}.")
    version = expect(document.get("version"), int, "'version'")
    if version != _VERSION:
        remedy = " Upgrade graph-slicer to open it." if version > _VERSION else ""
        raise FormatError(f"the session has version {version}, and this release reads version {_VERSION}.{remedy}")
    body = expect_object(document, _KEYS, "the top level")
    source = _texts(body.get("source"), ("path", "member", "sample", "sha256"), "'source'")
    if bool(source.get("path")) == bool(source.get("sample")) or "\0" in source.get("path", ""):
        raise FormatError("'source' must have either a 'path' or a 'sample'.")
    answers = expect(body.get("answers", []), list, "'answers'")
    return Session(
        path=folder / source["path"] if source.get("path") else None,
        member=source.get("member"),
        sample=source.get("sample"),
        sha256=source.get("sha256"),
        cut=tuple(expect(name, str, "a name in 'cut'") for name in expect(body.get("cut", []), list, "'cut'")),
        exact=expect(body.get("exact", False), bool, "'exact'"),
        stage=_one_of(body.get("stage", "describe"), STAGES, "'stage'"),
        subgraph=expect(body["subgraph"], str, "'subgraph'") if "subgraph" in body else None,
        answers=tuple(_answer(answer, f"answer {number}") for number, answer in enumerate(answers, 1)),
    )


def _answer(value: Any, place: str) -> Trial:
    answer = _texts(value, Trial._fields, place)
    verdict = _one_of(answer.get("verdict"), VERDICTS, f"'verdict' of {place}")
    return Trial(answer.get("after"), verdict, answer.get("detail", ""))


def _texts(value: Any, keys: tuple[str, ...], place: str) -> dict[str, str]:
    return {key: expect(text, str, f"{key!r} of {place}") for key, text in expect_object(value, keys, place).items()}


def _one_of(value: Any, choices: tuple[Choice, ...], place: str) -> Choice:
    if value not in choices:
        raise FormatError(f"{place} must be one of {listing(choices)}, not {value!r:.60}.")
    return choices[choices.index(value)]


def _can_cut(graph: Graph, name: str) -> bool:
    try:
        cut_position(graph, name)
    except GraphToolsError:
        return False
    return True
