"""A model's inputs in files. In an .npz file the items of a sequence are stored as `name[0]`, `name[1]` and on."""

import base64
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy

from graphtools.errors import FormatError
from graphtools.formats.opening.reading import reading_file
from graphtools.formats.plumbing.ledger import note_source
from graphtools.formats.saving.kinds import require_same_kind
from graphtools.formats.saving.staging import staged


def read_feeds(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The arrays of one run by name: the first of `read_samples`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_feeds({"x": numpy.arange(3)}, f"{folder}/x.npz")
    ...     read_feeds(f"{folder}/x.npz")
    {'x': array([0, 1, 2])}
    """
    return read_samples(path)[0]


def read_samples(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """For each run that a file or folder holds, its arrays by name. Those without a name are `arr_0`, `arr_1` and on.

    It takes .npz, .npy, Polygraphy's JSON, and ONNX's `test_data_set_N` or the folder that holds those.
    Pickled objects are refused, since loading them would run code.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     numpy.save(f"{folder}/x.npy", numpy.arange(3))
    ...     read_samples(f"{folder}/x.npy")
    [{'arr_0': array([0, 1, 2])}]
    """
    file = Path(path)
    with reading_file(path):
        if file.is_dir():
            return _read_test_data(file)
        read, kind = _READERS.get(file.suffix.lower(), _READERS[".npz"])
        try:
            return read(file)
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError, RuntimeError) as error:
            raise FormatError(f"not {kind} ({error}). Write inputs with numpy.savez(path, NAME=array).") from error


def _array(stream: IO[bytes]) -> Any:
    return numpy.lib.format.read_array(stream, allow_pickle=False)


def _read_npz(file: Path) -> list[dict[str, Any]]:
    with zipfile.ZipFile(file) as archive:
        return [{member.removesuffix(".npy"): _array(archive.open(member)) for member in archive.namelist()}]


def _read_npy(file: Path) -> list[dict[str, Any]]:
    with file.open("rb") as stream:
        return [{unnamed(0): _array(stream)}]


def _read_polygraphy(file: Path) -> list[dict[str, Any]]:
    """A list of runs, in which each array is an .npy file in Base64."""

    def decoded(members: dict[str, Any]) -> Any:
        text = members.get("array")
        return _array(io.BytesIO(base64.b64decode(text))) if isinstance(text, str) else members

    runs = json.loads(file.read_bytes(), object_hook=decoded)
    if not isinstance(runs, list) or not runs or not all(isinstance(run, dict) for run in runs):
        raise ValueError("it is no list of runs")
    if others := [name for run in runs for name, value in run.items() if not isinstance(value, numpy.ndarray)]:
        raise ValueError(f"{others[0]!r} is no NumPy array")
    return runs


def _read_tensor(file: Path, number: int = 0) -> list[dict[str, Any]]:
    from graphtools.formats.onnx.values import read_tensor_file

    name, array = read_tensor_file(file)
    return [{name or unnamed(number): array}]


_READERS: dict[str, tuple[Callable[[Path], list[dict[str, Any]]], str]] = {
    ".npz": (_read_npz, "an .npz file of plain arrays"),
    ".npy": (_read_npy, "an .npy file of a plain array"),
    ".json": (_read_polygraphy, "the JSON of Polygraphy's inputs"),
    ".pb": (_read_tensor, "an ONNX tensor"),
}


def _read_test_data(folder: Path) -> list[dict[str, Any]]:
    samples = []
    for each in _numbered(folder, r"test_data_set_(\d+)").values() or [folder]:
        files = _numbered(each, r"input_(\d+)\.pb")
        if not files:
            raise FormatError(f"{each.name!r} holds no input_0.pb. A folder of inputs is one of ONNX's test data sets.")
        for file in files.values():
            note_source(file)
        samples.append({name: array for n, file in files.items() for name, array in _read_tensor(file, n)[0].items()})
    return samples


def _numbered(folder: Path, pattern: str) -> dict[int, Path]:
    names = (re.fullmatch(pattern, each.name, re.IGNORECASE) for each in folder.iterdir())
    return dict(sorted((int(name[1]), folder / name[0]) for name in names if name))


def unnamed(number: int) -> str:
    """What `numpy.savez` calls an array that was given no name."""
    return f"arr_{number}"


def named(feeds: Mapping[str, Any], order: Sequence[str], known: Container[str]) -> dict[str, Any]:
    """The feeds with each unnamed array called as the input at its place in `order`. A `known` name is left alone."""
    names = {unnamed(n): name for n, name in enumerate(order) if unnamed(n) not in known and name not in feeds}
    return {names.get(key, key): value for key, value in feeds.items()}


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
        require_same_kind(file, folder / file.name)  # now, before the block writes anything
        yield
