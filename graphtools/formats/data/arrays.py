"""Named tensors in NumPy's .npz files. The items of a sequence are stored as `name[0]`, `name[1]` and on."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy

from graphtools.errors import FormatError
from graphtools.formats.opening.reading import reading_file
from graphtools.formats.saving.staging import staged


def read_feeds(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The arrays of an .npz file by name. Pickled objects are refused, since loading them would run code.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_feeds({"x": numpy.arange(3)}, f"{folder}/x.npz")
    ...     read_feeds(f"{folder}/x.npz")
    {'x': array([0, 1, 2])}
    """
    with reading_file(path):
        try:
            with zipfile.ZipFile(path) as archive:
                return {
                    member.removesuffix(".npy"): numpy.lib.format.read_array(archive.open(member), allow_pickle=False)
                    for member in archive.namelist()
                }
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError, RuntimeError) as error:
            raise FormatError(
                f"not an .npz file of plain arrays ({error}). Write it with numpy.savez(path, NAME=array)."
            ) from error


def gathered(feeds: Mapping[str, Any], sequences: set[str]) -> dict[str, Any]:
    """The feeds with the stored items of these sequences joined into lists."""
    joined: dict[str, Any] = {name: [] for name in sequences} | dict(feeds)
    items = (found for name in feeds if (found := re.fullmatch(r"(.*)\[(\d{1,9})\]", name)) and found[1] in sequences)
    for item in sorted(items, key=lambda found: int(found[2])):
        joined[item[1]] = [*joined[item[1]], joined.pop(item[0])]
    return joined


def npz_bytes(values: Mapping[str, Any]) -> bytes:
    """The content of an .npz file. An empty optional is left out.

    >>> list(numpy.load(io.BytesIO(npz_bytes({"s": [numpy.ones(1), numpy.ones(2)]}))))
    ['s[0]', 's[1]']
    """
    content = io.BytesIO()
    # numpy.savez takes names as keywords, so it cannot store a tensor named "file".
    with zipfile.ZipFile(content, "w") as archive:
        for name, value in values.items():
            items = {f"{name}[{n}]": item for n, item in enumerate(value)} if isinstance(value, list) else {name: value}
            for key, item in items.items():
                if isinstance(item, numpy.ndarray):
                    with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                        numpy.lib.format.write_array(member, _storable(item), allow_pickle=False)
                elif item is not None:
                    raise FormatError(f"{key!r} is a {type(item).__name__}, which an .npz file cannot hold.")
    return content.getvalue()


def npy_bytes(array: Any) -> bytes:
    content = io.BytesIO()
    numpy.lib.format.write_array(content, _storable(array), allow_pickle=False)
    return content.getvalue()


def _storable(array: Any) -> Any:
    """Strings without pickling; bfloat16 and its kin as float32, which holds each of their values."""
    if array.dtype == object:
        return array.astype(str)
    return array.astype("float32") if array.dtype.type.__module__ == "ml_dtypes" else array


def save_feeds(values: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Write an .npz file that `read_feeds` reads back.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_feeds({"x": numpy.arange(3)}, f"{folder}/x.npz")
    ...     os.listdir(folder)
    ['x.npz']
    """
    with saving_feeds(values, path):
        pass


@contextmanager
def saving_feeds(values: Mapping[str, Any], path: str | os.PathLike[str]) -> Iterator[None]:
    """The same, but the file moves into place only if the block succeeds, such as by writing the model that it feeds.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder, saving_feeds({}, f"{folder}/x.npz"):
    ...     os.path.exists(f"{folder}/x.npz")
    False
    """
    file = Path(path)
    with staged(file.parent, file) as folder:
        (folder / file.name).write_bytes(npz_bytes(values))
        yield
