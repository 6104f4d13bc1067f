"""One browser tab's work on all pages. It is kept on disk, so it outlasts the tab and the server."""

from __future__ import annotations

import json
import os
import re
import secrets
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_state_path

from graphtools import GraphToolsError
from graphtools.ui.state.journal import Journal
from graphtools.ui.state.notes import Notes, Results

DAYS_KEPT = 90
_VERSION = 1
_LATEST: deque[Desk] = deque(maxlen=30)
_PAGE_RESULTS: Results = {}


def desk_folder() -> Path:
    return Path(os.environ.get("GRAPHTOOLS_STATE") or user_state_path("graphtools", appauthor=False), "desks")


@dataclass(eq=False)
class Desk:
    """A journal for each page. The URL holds the `token`.

    A tab that arrives with a token gets a copy under a new one, so two tabs never write to one desk.
    """

    journals: dict[str, Journal] = field(default_factory=dict)
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    copied_from: str | None = None
    saved_at: float = 0
    _saved: object = None

    def journal(self, page: str) -> Journal:
        return self.journals.setdefault(page, Journal())

    def notes(self, page: str) -> Notes:
        return Notes(self.journal(page), page, results=_PAGE_RESULTS)

    @classmethod
    def resume(cls, token: str) -> Desk:
        """A copy of the desk with this token."""
        earlier = next((desk for desk in list(_LATEST) if desk.token == token), None) or cls._read(token)
        return cls({page: journal.copy() for page, journal in list(earlier.journals.items())}, copied_from=token)

    @property
    def has_work(self) -> bool:
        return any(journal.done or journal.undone for journal in self.journals.values())

    def save(self) -> None:
        """Cheap if nothing has changed. A desk that cannot be written is still kept in memory."""
        with suppress(ValueError):
            _LATEST.remove(self)
        _LATEST.append(self)
        editions = {page: journal.edition for page, journal in self.journals.items()}
        if editions == self._saved:
            return
        pages = {page: journal.to_data() for page, journal in self.journals.items()}
        file = desk_folder() / f"{self.token}.json"
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = file.with_suffix(".draft")
            draft.write_text(json.dumps({"version": _VERSION, "copied_from": self.copied_from, "pages": pages}))
            draft.replace(file)
        except OSError as error:
            raise GraphToolsError(
                f"Your work cannot be kept in {file.parent}: {error.strerror}. It lasts only until the server stops."
            ) from error
        self._saved = editions

    @classmethod
    def _read(cls, token: str) -> Desk:
        file = desk_folder() / f"{token}.json"
        try:
            if re.fullmatch("[0-9a-f]{16}", token) and (data := json.loads(file.read_bytes()))["version"] == _VERSION:
                journals = {page: Journal.from_data(each) for page, each in data["pages"].items()}
                return cls(journals, token, data["copied_from"], file.stat().st_mtime)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass
        raise GraphToolsError(
            "The rest of this address's work is not on this machine, or is damaged, or is older than"
            f" {DAYS_KEPT} days. Only what the address itself says is shown."
        )


def earlier_desks(most: int = 200) -> Iterator[Desk]:
    """Of the latest desks on disk, those that hold work, newest first."""
    for _, file in sorted(_files(), reverse=True)[:most]:
        with suppress(GraphToolsError):
            if (desk := Desk._read(file.stem)).has_work:
                yield desk


def earlier_notes(page: str, section: str, name: str) -> tuple[float, Notes] | None:
    """The latest notes on disk that have a value of this name, and when they were saved."""
    found = ((desk.saved_at, Notes(desk.journal(page), section)) for desk in earlier_desks())
    return next((pair for pair in found if name in pair[1]), None)


def forget_old_desks() -> None:
    for saved_at, file in _files():
        if saved_at < time.time() - DAYS_KEPT * 86400:
            with suppress(OSError):
                file.unlink()


def _files() -> Iterator[tuple[float, Path]]:
    with suppress(OSError):
        for file in desk_folder().glob("?" * 16 + ".json"):
            yield file.stat().st_mtime, file
