"""Write both halves of a cut with their IO mapping."""

import io
import json
import os
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from graphtools.errors import FormatError
from graphtools.formats.writing import own_ending, staged, write
from graphtools.model import Graph
from graphtools.slicing import Slice
from graphtools.weights import half_weights

MAPPING_FILE = "io_mapping.json"


def save_slice(cut: Slice, folder: str | os.PathLike[str]) -> list[Path]:
    """Write `sliced.EXT`, `remaining.EXT` and `io_mapping.json`, all or none, and return the paths written.

    An ONNX half with external weights gets them in `NAME.onnx.data`.

    >>> from graphtools import load_sample, slice_graph
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in save_slice(slice_graph(load_sample("text_classifier"), "activate"), folder)]
    ['sliced.onnx', 'remaining.onnx', 'io_mapping.json']
    """
    target, ending = Path(folder), own_ending(cut.graph)
    halves = {target / f"sliced{ending}": cut.sliced, target / f"remaining{ending}": cut.remaining}
    mapping = target / MAPPING_FILE
    holds_earlier_cut = mapping.is_file()
    with staged(target) as scratch:
        files = replaceable_files(cut.graph, [*halves, mapping])
        for path, half in halves.items():
            if half:
                write(half, scratch / path.name)
        (scratch / MAPPING_FILE).write_text(json.dumps(io_mapping(cut), indent=1) + "\n", encoding="utf-8")
        written = [path for path in files if (scratch / path.name).exists()]
    for path in files:
        if holds_earlier_cut and path not in written and path.is_file():
            path.unlink()  # it would pass for a part of this cut
    return written


def io_mapping(cut: Slice) -> dict[str, Any]:
    """What `io_mapping.json` holds: the cut's own JSON, with the export's warnings and the totals.

    >>> from graphtools import load_sample, slice_graph
    >>> io_mapping(slice_graph(load_sample("text_classifier"), "activate"))["weight_bytes"]
    {'sliced': 288, 'remaining': 192}
    """
    sliced, remaining = half_weights(cut)
    return with_export_warnings(cut).to_json() | {
        "crossing_bytes": cut.crossing_bytes,
        "unknown": list(dict.fromkeys(link.tensor for link in cut.links if link.descriptor.nbytes is None)),
        "weight_bytes": {"sliced": sliced, "remaining": remaining},
    }


def replaceable_files(graph: Graph, paths: Sequence[Path]) -> list[Path]:
    """The paths, each model followed by its weight file. Refused if the graph itself was read from one of them."""
    files, sources = list(paths), [graph.source] if graph.source else []
    if graph.format == "onnx":
        from graphtools.formats import onnx

        sources += onnx.weight_files(graph)
        files = []
        for path in paths:
            files += [path, onnx.weight_file(path)] if path.suffix == ".onnx" else [path]
    needed = {source.resolve() for source in sources}
    for path in files:
        if path.resolve() in needed:
            raise FormatError(f"{path.name} is the graph being cut, and would be lost. Choose another folder.")
    return files


def with_export_warnings(cut: Slice) -> Slice:
    """The cut with a warning for whatever its files cannot carry, as `io_mapping.json` lists them.

    >>> from graphtools import load_sample, slice_graph
    >>> early = slice_graph(load_sample("text_classifier"), "activate", stop_after="map")
    >>> [warning.rule for warning in with_export_warnings(early).warnings]
    ['unknown-type']
    """
    if cut.graph.format != "onnx":
        return cut
    from graphtools.formats import onnx

    noted = set(cut.notes)
    new = [finding for finding in onnx.omissions(cut) if finding not in noted]
    return cut.with_descriptors({}, new) if new else cut


def zip_slice(cut: Slice) -> bytes:
    """What `save_slice` writes, as one zip file.

    >>> from graphtools import load_sample, slice_graph
    >>> zipfile.ZipFile(io.BytesIO(zip_slice(slice_graph(load_sample("text_classifier"), "activate")))).namelist()
    ['io_mapping.json', 'remaining.onnx', 'sliced.onnx']
    """
    return zipped(lambda folder: save_slice(cut, folder))


def zipped(save: Callable[[str], object]) -> bytes:
    """A zip file of what `save` writes into a folder."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive, "w") as out:
        try:
            save(folder)
        except FormatError as error:  # the scratch folder means nothing to the user
            raise type(error)(str(error).removeprefix(f"{folder}: ")) from error
        for file in sorted(Path(folder).rglob("*")):
            is_text = file.suffix in (".json", ".txt")  # weights shrink little, and slowly
            out.write(file, file.relative_to(folder), zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED, 1)
    return archive.getvalue()
