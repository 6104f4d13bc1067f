"""Where a page or a view keeps the user's choices, and the results made from them."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Iterator, MutableMapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from graphtools.ui.state.journal import Journal

MOST_RESULTS = 40
"""Of one name, such as "error", over all graphs."""
MADE_FROM = " made from"

RESULTS: dict[str, dict[str, Any]] = {}
"""By name, and then by a digest of the inputs, oldest first. They are apart from the graphs, and outlast those.

Browser tabs share them, since equal inputs give equal results.
"""
_LOCK = threading.Lock()


@dataclass(eq=False)
class Notes(MutableMapping[str, Any]):
    """One section of a journal. Values are plain data, and are replaced, never changed in place.

    `choose` can be undone. Plain assignment cannot, and is for where the user is looking, such as the open tab.

    >>> notes = Notes()
    >>> notes.choose("parts", 4)
    >>> notes.keep_result("chain", [notes["parts"]], "four pieces")
    >>> notes.result("chain", [4]), notes.result("chain", [5])
    ('four pieces', None)
    """

    journal: Journal = field(default_factory=Journal)
    section: str = ""
    place: Any = None
    """Where an undo leads, so that the user sees what it did."""
    basis: object = None
    """An input of every result here, such as the file as it was read."""

    def __getitem__(self, name: str) -> Any:
        return self.journal.values[self.section, name]

    def __setitem__(self, name: str, value: object) -> None:
        self.journal.set((self.section, name), value)

    def __delitem__(self, name: str) -> None:
        self[name] = None

    def __iter__(self) -> Iterator[str]:
        return iter([name for section, name in self.journal.values if section == self.section])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def texts(self, name: str) -> list[str]:
        """A value that should be a list of strings. A session file can hold anything."""
        value = self.get(name)
        return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []

    def step(self, what: str) -> AbstractContextManager[None]:
        """All that is assigned inside is undone together. `what` names it on the Undo button."""
        return self.journal.step(what, self.place)

    def choose(self, name: str, value: object, what: str | None = None) -> None:
        with self.step(what or name):
            self[name] = value

    def keep_result(self, name: str, inputs: object, result: object, most: int = MOST_RESULTS) -> None:
        """`inputs` is plain data that holds all that the result depends on. The result may be any object.

        Of results that are large or refer to their graph, give in `most` how few to keep.
        """
        digest = self._digest(inputs)
        with _LOCK:
            others = [pair for pair in RESULTS.get(name, {}).items() if pair[0] != digest]
            RESULTS[name] = dict([*others, (digest, result)][-most:])
        earlier = (each for each in self.get(name + MADE_FROM, ()) if each != digest)
        self[name + MADE_FROM] = [*earlier, digest][-MOST_RESULTS:]

    def result(self, name: str, inputs: object) -> Any:
        """What these very inputs gave the user, or None."""
        return RESULTS.get(name, {}).get(self._digest(inputs)) if self.was_made(name, inputs) else None

    def was_made(self, name: str, inputs: object) -> bool:
        """Also true of a result that has since left the server's memory."""
        return self._digest(inputs) in self.get(name + MADE_FROM, ())

    def _digest(self, inputs: object) -> str:
        return hashlib.sha256(json.dumps([self.section, self.basis, inputs], sort_keys=True).encode()).hexdigest()[:20]
