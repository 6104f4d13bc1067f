"""Write both halves of a cut with their IO mapping."""

import os
from pathlib import Path
from typing import Any

from graphtools.formats.saving.bundle import Bundle, zipped
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.registry import format_named
from graphtools.slicing import Slice
from graphtools.slicing.weights import half_weights

MAPPING_FILE = "io_mapping.json"


@checks_graphs
def save_slice(cut: Slice, folder: str | os.PathLike[str], *, format: str | None = None) -> list[Path]:
    """Write `sliced.EXT`, `remaining.EXT` and `io_mapping.json`, all or none, and return the paths written.

    An ONNX half with external weights gets them in `NAME.onnx.data`. `format="air"` writes GE halves for ATC,
    and `format="pb"` TensorFlow's as GraphDefs.

    >>> import tempfile
    >>> from graphtools import load_sample, slice_graph
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in save_slice(slice_graph(load_sample("text_classifier"), "activate"), folder)]
    ['sliced.onnx', 'remaining.onnx', 'io_mapping.json']
    """
    return _bundle(cut, format).save(Path(folder))


def halves_by_stem(cut: Slice) -> dict[str, Graph | None]:
    return {"sliced": cut.sliced, "remaining": cut.remaining}


def _bundle(cut: Slice, format: str | None) -> Bundle:
    return Bundle(cut.graph, halves_by_stem(cut), "sliced|remaining", MAPPING_FILE, io_mapping(cut), _halves_in, format)


def _halves_in(mapping: dict[str, Any]) -> list[str]:
    return [half for half in ("sliced", "remaining") if mapping[f"{half}_nodes"]]


@checks_graphs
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


def with_export_warnings(cut: Slice) -> Slice:
    """The cut with a warning for whatever its files cannot carry, as `io_mapping.json` lists them.

    >>> from graphtools import load_sample, slice_graph
    >>> early = slice_graph(load_sample("text_classifier"), "activate", stop_after="map")
    >>> [warning.rule for warning in with_export_warnings(early).warnings]
    ['unknown-type']
    """
    noted = set(cut.notes)
    new = [finding for finding in format_named(cut.graph.format).omissions(cut) if finding not in noted]
    return cut.with_descriptors({}, new) if new else cut


@checks_graphs
def zip_slice(cut: Slice, *, format: str | None = None) -> bytes:
    """What `save_slice` writes, as one zip file.

    >>> import io, zipfile
    >>> from graphtools import load_sample, slice_graph
    >>> zipfile.ZipFile(io.BytesIO(zip_slice(slice_graph(load_sample("text_classifier"), "activate")))).namelist()
    ['io_mapping.json', 'remaining.onnx', 'sliced.onnx']
    """
    return zipped(_bundle(cut, format).write)
