"""Uploads on disk, where readers expect them. The latest few outlive their session, so that a reload finds them."""

from __future__ import annotations

import hashlib
import os
import re
import secrets
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from typing import BinaryIO
from weakref import WeakValueDictionary

from graphtools import Graph, GraphToolsError, save
from graphtools.errors import listing
from graphtools.formats.opening.archive import unpack
from graphtools.formats.opening.reading import reading_file
from graphtools.formats.opening.recognise import is_archive

_PREFIX = "graphtools-upload-"
_FOLDER = re.compile(re.escape(str(Path(tempfile.gettempdir(), _PREFIX))) + r"\w+([/\\])?")


class Upload:
    """A folder that is deleted once nothing refers to this object. Only who knows the token can open it."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix=_PREFIX)
        self.folder = Path(self._scratch.name)
        self.token = secrets.token_urlsafe(12)
        self.files: list[Path] = []
        self.size = 0
        self._digests: dict[Path, bytes] = {}
        self.identity = self.token
        """A digest of the content, by which the user's work is found when the same files are uploaded again."""
        _ALIVE[self.token] = self

    @classmethod
    def of(cls, files: Sequence[BinaryIO]) -> Upload:
        """Each file is stored under its `name`: in a folder "copy 2" and so on, if an earlier one has that."""
        names = Counter(_base_name(file.name) for file in files)
        # A model and its weights find each other by name.
        if len(repeated := [name for name, uses in names.items() if uses > 1]) > 1:
            raise GraphToolsError(
                f"There are several files each of {listing(repeated, 3)}, and no telling which belong together."
                " Upload their folders as one archive."
            )
        upload = cls()
        for file in files:
            upload._store(file.name, file)
        upload._identify()
        return upload

    @classmethod
    def of_graph(cls, graph: Graph, title: str) -> Upload:
        upload = cls()
        save(graph, upload._new_file(title.removesuffix(".json")[-200:] + ".json"))
        with upload.files[0].open("rb") as file:
            upload.identity = hashlib.sha256(hashlib.file_digest(file, "sha256").digest()).hexdigest()
            upload.size = file.tell()
        return upload

    def take_out(self, is_wanted: Callable[[Path], bool]) -> Upload:
        """Move some files to an upload of their own. This one is then as if they had never come with it."""
        taken = Upload()
        for path in list(filter(is_wanted, self.files)):
            self.files.remove(path)
            del self._digests[path]
            path.rename(taken._new_file(path.name))
        self._identify()
        return taken

    def packed_files(self) -> list[Path]:
        """The files of its archives, whether or not those have become folders."""
        found: list[Path] = []
        for file in self.files:
            with reading_file(file):
                if file.is_dir() or is_archive(file):
                    found += sorted((file if file.is_dir() else unpack(file)).rglob("*"))
        return found

    def _identify(self) -> None:
        self.identity = hashlib.sha256(b"".join(sorted(self._digests.values()))).hexdigest()

    def unpack_archives(self) -> None:
        """A folder's dumps do not include those in its archives, so an archive among other files becomes a folder."""
        for file in self.files if len(self.files) > 1 else ():
            if file.is_file() and is_archive(file):
                with reading_file(file):
                    unpacked = unpack(file)
                    file.unlink()
                    shutil.copytree(unpacked, file)
                self.size += sum(each.stat().st_size for each in file.rglob("*"))

    def copy_from(self, other: Upload) -> None:
        """Add the other's files, unless there is one of the same name. The work on them carries over."""
        self.identity = other.identity
        own = {path.name for path in self.files}
        for path in other.files:
            if path.is_dir():
                self.files.append(shutil.copytree(path, self.folder / path.name, dirs_exist_ok=True))
            elif path.name not in own:
                with path.open("rb") as file:
                    self._store(path.name, file)

    def _store(self, name: str, content: BinaryIO) -> None:
        content.seek(0)
        digest = hashlib.sha256()
        try:
            with self._new_file(name).open("wb") as file:
                while block := content.read(2**20):
                    digest.update(block)
                    self.size += file.write(block)
        except OSError as error:
            raise GraphToolsError(f"{name}: cannot be stored: {error.strerror}.") from error
        self._digests[self.files[-1]] = digest.digest()

    def _new_file(self, name: str) -> Path:
        base = _base_name(name)
        places = chain([self.folder], (self.folder / f"copy {number}" for number in count(2)))
        folder = next(place for place in places if not os.path.lexists(place / base))
        folder.mkdir(exist_ok=True)
        self.files.append(folder / base)
        return self.files[-1]


def _base_name(name: str) -> str:
    base = PureWindowsPath(name.replace("\0", "")).name  # Windows paths split at both kinds of slash
    return base if base.strip(".") else "upload"


def without_folders(message: str) -> str:
    """The user knows an upload by its name, not by where the server put it."""
    return _FOLDER.sub(lambda found: "" if found[1] else "the upload", message)


_MOST_UPLOADS, _MOST_BYTES = 40, 8 * 2**30
_LATEST: dict[str, Upload] = {}
_ALIVE: WeakValueDictionary[str, Upload] = WeakValueDictionary()
_LOCK = threading.Lock()


def remember(upload: Upload) -> None:
    """Keep the upload for as long as it is among those used last."""
    with _LOCK:
        _LATEST[upload.token] = _LATEST.pop(upload.token, upload)
        while len(_LATEST) > _MOST_UPLOADS or sum(each.size for each in _LATEST.values()) > _MOST_BYTES:
            del _LATEST[next(iter(_LATEST))]


def recall(token: str) -> Upload:
    if (upload := _ALIVE.get(token)) is None:
        raise GraphToolsError("The server no longer has that upload. Upload the file again: your work on it is kept.")
    remember(upload)
    return upload
