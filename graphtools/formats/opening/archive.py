"""Unpack a .gz, .zip, .tar or .tar.gz into a scratch folder that lasts as long as it is needed."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.opening.recognise import GZIP_START, ZIP_STARTS, is_tar
from graphtools.formats.plumbing.progress import report
from graphtools.formats.plumbing.scratch import Scratch, writing_scratch

_CHUNK = 1 << 20
_DAMAGE: tuple[Any, ...] = (  # isal's stubs declare its error as an instance
    tarfile.TarError,
    zipfile.BadZipFile,
    igzip.BadGzipFile,
    isal_zlib.error,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    ValueError,
)


class UnpackedPath(type(Path())):  # type: ignore[misc]
    """A path that keeps its scratch folder on disk. As a graph's `source` it passes to every half of the graph."""

    folder: Path | Scratch


def unpack(archive: Path) -> Path:
    """The folder with the archive's files. It is deleted when nothing refers to it any more."""
    status = archive.stat()
    return _unpack(Path(archive).resolve(), status.st_size, status.st_mtime_ns)


def inside(folder: Path, member: str) -> Path:
    """A file of a folder, which keeps the folder alive if that was unpacked."""
    file = folder / member
    if isinstance(file, UnpackedPath):
        file.folder = folder
    return file


# Stepping through the dumps of an archive must not unpack it each time. Two, for an archive inside another.
@lru_cache(maxsize=2)
def _unpack(archive: Path, size: int, modified: int) -> Path:
    """The size and the time are part of the cache's key, so that a replaced archive is unpacked again."""
    scratch = Scratch()
    folder = UnpackedPath(scratch.path)
    folder.folder = scratch
    try:
        with archive.open("rb") as packed:
            _extract(packed, _Writer(scratch.path, lambda: packed.tell() / size), archive.stem)
    except BaseException as error:
        scratch.close()
        if isinstance(error, _DAMAGE):
            raise FormatError(f"the archive is damaged or cut short: {error}. Copy or pack it again.") from error
        raise
    return folder


class _Writer:
    """Writes plain files only, inside one folder, within the limits."""

    def __init__(self, folder: Path, share_read: Callable[[], float]) -> None:
        self._folder, self._share_read = folder, share_read
        self._bytes = self._entries = 0

    def expect(self, size: int) -> None:
        self._entries, self._bytes = self._entries + 1, self._bytes + size
        limits.check_member_count(self._entries)
        limits.check_unpacked_size(self._bytes)

    def add(self, name: str, content: IO[bytes]) -> None:
        parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
        file = self._folder.joinpath(*parts)
        if not parts or ".." in parts or not file.is_relative_to(self._folder):
            raise FormatError(f"the archive's member {name!r} lies outside the archive. Pack it again.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("wb", buffering=0) as out:
            while chunk := content.read(_CHUNK):
                with writing_scratch():
                    while chunk:  # a write may take only a part
                        chunk = chunk[out.write(chunk) :]
                report(self._share_read(), "Unpacking")


def _extract(packed: IO[bytes], writer: _Writer, stem: str) -> None:
    magic = _peek(packed)
    if magic.startswith(ZIP_STARTS):
        _extract_zip(packed, writer)
        return
    # isal is quicker than Python's own gzip; benchmarks/archives.py measures by how much.
    content = igzip.open(packed) if magic.startswith(GZIP_START) else packed  # type: ignore[no-untyped-call]
    if not is_tar(_peek(content)):
        _check_stream(content)
        writer.add(stem.lstrip(".") or "graph", content)
        return
    with tarfile.open(fileobj=content, mode="r:") as tar:
        for entry in tar:
            writer.expect(entry.size)
            if entry.isfile() and (file := tar.extractfile(entry)):
                writer.add(entry.name, file)
    # gzip's checksum comes after the last member.
    content.read(_CHUNK)


def _check_stream(content: IO[bytes]) -> None:
    """gzip cannot record a size past 4 GiB, so measure before filling the disk."""
    size = 0
    while chunk := content.read(_CHUNK):
        size += len(chunk)
        limits.check_unpacked_size(size)
        report(0, "Unpacking")
    content.seek(0)


def _extract_zip(packed: IO[bytes], writer: _Writer) -> None:
    try:
        with zipfile.ZipFile(packed) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
            for entry in entries:
                writer.expect(entry.file_size)
                if entry.flag_bits & 1:
                    raise FormatError("the archive is encrypted. Unpack it with its password, and open the folder.")
            for entry in entries:
                with archive.open(entry) as file:
                    writer.add(entry.filename, file)
    except NotImplementedError as error:
        raise FormatError(f"the archive cannot be unpacked here: {error}. Unpack it, and open the folder.") from error


def _peek(stream: IO[bytes]) -> bytes:
    start = stream.read(512)
    stream.seek(0)
    return start
