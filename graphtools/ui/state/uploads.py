"""Uploads on disk, where readers expect them. The latest few outlive their session, so that a reload finds them."""

from __future__ import annotations

import re
import secrets
import shutil
import tempfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from graphtools import Graph, GraphToolsError, save

_PREFIX = "graphtools-upload-"
_FOLDER = re.compile(re.escape(str(Path(tempfile.gettempdir(), _PREFIX))) + r"\w+([/\\])?")


class Upload:
    """A folder that is deleted once nothing refers to this object. Only who knows the token can open it."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix=_PREFIX)
        self.folder = Path(self._scratch.name)
        self.token = secrets.token_urlsafe(12)
        self.files: list[Path] = []

    @classmethod
    def of(cls, files: Sequence[BinaryIO]) -> Upload:
        """Each file is stored under its `name`."""
        upload = cls()
        for file in files:
            upload._store(file.name, file)
        return upload

    @classmethod
    def of_graph(cls, graph: Graph, title: str) -> Upload:
        upload = cls()
        save(graph, upload._new_file(title.removesuffix(".json")[-200:] + ".json"))
        return upload

    def copy_from(self, other: Upload) -> None:
        """Add the other's files, unless there is one of the same name."""
        for path in other.files:
            if not (self.folder / path.name).exists():
                with path.open("rb") as file:
                    self._store(path.name, file)

    def _store(self, name: str, content: BinaryIO) -> None:
        content.seek(0)
        try:
            with self._new_file(name).open("wb") as file:
                shutil.copyfileobj(content, file)
        except OSError as error:
            raise GraphToolsError(f"{name}: cannot be stored: {error.strerror}.") from error

    def _new_file(self, name: str) -> Path:
        # Windows paths split at both kinds of slash.
        base = PureWindowsPath(name.replace("\0", "")).name
        self.files.append(self.folder / (base if base.strip(".") else "upload"))
        return self.files[-1]


def without_folders(message: str) -> str:
    """The user knows an upload by its name, not by where the server put it."""
    return _FOLDER.sub(lambda found: "" if found[1] else "the upload", message)


_LATEST: deque[Upload] = deque(maxlen=6)


def remember(upload: Upload) -> None:
    if upload not in _LATEST:
        _LATEST.append(upload)


def recall(token: str) -> Upload:
    for upload in list(_LATEST):
        if upload.token == token:
            return upload
    raise GraphToolsError("The server no longer has that upload. Upload the file again: the cut is kept.")
