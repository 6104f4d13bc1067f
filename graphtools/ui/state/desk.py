"""One browser tab's work on all pages. It is kept on disk, so it outlasts the tab and the server."""

from __future__ import annotations

import errno
import json
import os
import re
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_state_path

from graphtools import GraphToolsError
from graphtools.ui.state.earlier_setups import share_setups
from graphtools.ui.state.journal import Journal
from graphtools.ui.state.notes import Notes

DAYS_KEPT = 90
MOST_DESKS = 200
"""How many desks with work are kept on disk. As many spare ones are kept besides."""
MOST_DESK_BYTES, MOST_BYTES = 16 * 2**20, 256 * 2**20
_SPARE = ".spare"
"""The ending of a desk that holds no work, or whose work went on in a copy. These cannot crowd out the others."""
_VERSION, _MOST_STEPS_ON_DISK = 1, 10
_LATEST: deque[Desk] = deque(maxlen=30)
_SAVING = threading.Lock()
"""A run of the page that a click has overtaken may still be saving when the next one does."""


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
    had_work: bool = False
    """Known even if the steps did not fit on disk."""
    _saved: object = None

    def journal(self, page: str) -> Journal:
        return self.journals.setdefault(page, Journal())

    def notes(self, page: str) -> Notes:
        return Notes(self.journal(page), page)

    @classmethod
    def resume(cls, token: str) -> Desk:
        """A copy of the desk with this token."""
        earlier = next((desk for desk in list(_LATEST) if desk.token == token), None) or cls._read(token)
        journals = {page: journal.copy() for page, journal in list(earlier.journals.items())}
        return cls(journals, copied_from=token, had_work=earlier.has_work)

    @property
    def has_work(self) -> bool:
        return self.had_work or any(journal.done or journal.undone for journal in self.journals.values())

    def save(self) -> None:
        """Cheap if nothing has changed. A desk that cannot be written is still kept in memory."""
        with _SAVING:
            self._save()

    def _save(self) -> None:
        with suppress(ValueError):
            _LATEST.remove(self)
        _LATEST.append(self)
        editions = {page: journal.edition for page, journal in self.journals.items()}
        if editions == self._saved:
            return
        try:
            self._write()
        except OSError as error:
            raise GraphToolsError(
                f"Your work cannot be kept in {desk_folder()}: {error.strerror}. It lasts only until the server stops."
            ) from error
        is_first, self._saved = self._saved is None, editions
        if is_first:
            self._retire_original()
            forget_old_desks()

    def _write(self) -> None:
        for steps in (_MOST_STEPS_ON_DISK, 0):
            pages = {page: journal.to_data(steps) for page, journal in self.journals.items()}
            text = json.dumps({"version": _VERSION, "has_work": self.has_work, "pages": pages})
            if len(text) <= MOST_DESK_BYTES:
                break
        else:
            raise OSError(errno.EFBIG, f"it is past the limit of {MOST_DESK_BYTES // 2**20} MiB")
        file = _file(self.token)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = file.with_suffix(".draft")
        try:
            draft.touch(0o600)
            draft.write_text(text)
            draft.replace(file if self.has_work else file.with_suffix(_SPARE))
        finally:
            draft.unlink(missing_ok=True)

    def _retire_original(self) -> None:
        """If the original's tab is still open, its next change writes it anew."""
        if self.copied_from:
            with suppress(OSError):
                _file(self.copied_from).replace(_file(self.copied_from).with_suffix(_SPARE))

    @classmethod
    def _read(cls, token: str) -> Desk:
        for file in (_file(token), _file(token).with_suffix(_SPARE)) if re.fullmatch("[0-9a-f]{16}", token) else ():
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                if (data := json.loads(file.read_bytes()))["version"] == _VERSION:
                    journals = {page: Journal.from_data(each) for page, each in data["pages"].items()}
                    for journal in journals.values():
                        share_setups(journal)
                    return cls(journals, token, None, file.stat().st_mtime, bool(data.get("has_work")))
        raise GraphToolsError(
            "The rest of this address's work is not on this machine, or is damaged, or was too old to keep."
            " Only what the address itself says is shown."
        )


def earlier_desks() -> Iterator[Desk]:
    """Those on disk that hold work, newest first."""
    for *_, file in _files(".json"):
        with suppress(GraphToolsError):
            yield Desk._read(file.stem)


def earlier_notes(page: str, section: str, name: str) -> tuple[float, Notes] | None:
    """The latest notes on disk that have a value of this name, and when they were saved."""
    found = ((desk.saved_at, Notes(desk.journal(page), section)) for desk in earlier_desks())
    return next((pair for pair in found if name in pair[1]), None)


def forget_old_desks() -> None:
    """Keep the folder within its limits. Spare desks go first, and then the oldest."""
    room, oldest = MOST_BYTES, time.time() - DAYS_KEPT * 86400
    for ending in (".json", _SPARE, ".draft"):
        for number, (saved_at, size, file) in enumerate(_files(ending)):
            if saved_at < oldest or number >= MOST_DESKS or size > room:
                with suppress(OSError):
                    file.unlink()
            else:
                room -= size


def _file(token: str) -> Path:
    return desk_folder() / f"{token}.json"


def _files(ending: str) -> list[tuple[float, int, Path]]:
    """Each with its time and size, newest first."""
    found = []
    for file in desk_folder().glob("[0-9a-f]" * 16 + ending):
        with suppress(OSError):
            status = file.stat()
            found.append((status.st_mtime, status.st_size, file))
    return sorted(found, reverse=True)
