"""Write a bisection's report and its reproducers."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from graphtools.bisection.probes import Probe
from graphtools.bisection.reproducer import Reproducer
from graphtools.errors import FormatError
from graphtools.formats import weight_files
from graphtools.formats.atc.files import as_written, atc_files, part_ending
from graphtools.formats.plumbing.scratch import Scratch
from graphtools.formats.saving.bundle import write_json, zipped
from graphtools.formats.saving.earlier import earlier_parts, warn_of_lookalikes
from graphtools.formats.saving.staging import staged
from graphtools.formats.saving.writing import write
from graphtools.model import Graph

REPORT_FILE = "bisection.json"
_STEM = r"reproducer(_\d+)?"
_BESIDE = ("_twin.onnx", "_twin.onnx.data", "_inputs.npz", "_outputs.npz", "_twin_inputs.npz")
_OURS = re.compile(r"reproducer(_\d+)?(_twin)?(_inputs\.npz|_outputs\.npz|\.onnx|\.onnx\.data|\.json|\.txt|\.air)")


def check_report_folder(folder: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse, before a long search, a folder that is a file or where the report would replace one of its inputs.

    >>> check_report_folder("found", ["found/reproducer.onnx"])
    Traceback (most recent call last):
    graphtools.errors.FormatError: found: reproducer.onnx is being read, and would be lost. Choose another folder.
    """
    target = Path(folder)
    if target.exists() and not target.is_dir():
        raise FormatError(f"{target}: this is a file, not a folder. Choose another place.")
    for file in map(Path, inputs):
        if (file.name == REPORT_FILE or _OURS.fullmatch(file.name)) and file.parent.resolve() == target.resolve():
            raise FormatError(f"{target}: {file.name} is being read, and would be lost. Choose another folder.")


def save_report(
    report: Mapping[str, Any],
    reproducers: Sequence[Reproducer],
    folder: str | os.PathLike[str],
    *,
    format: str | None = None,
) -> list[Path]:
    """Write `bisection.json` and each reproducer with its values, all or none, and return their paths.

    >>> import tempfile
    >>> from graphtools import load_sample
    >>> from graphtools.bisection import bisect, reproduce
    >>> search = bisect(load_sample("residual_network"), lambda probe: "bad" if probe.step > 1 else "good")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in save_report(search.to_json(), [reproduce(search)], folder)]
    ['bisection.json', 'reproducer.json']
    """
    target = Path(folder)
    graphs = (graph for each in reproducers for graph in (each.graph, each.twin) if graph)
    ending = part_ending(reproducers[0].graph, format) if reproducers else ".json"
    stale = earlier_parts(target / REPORT_FILE, _stems_in, _STEM, ending)
    beside = (target / f"{model.stem}{tail}" for model in stale for tail in _BESIDE)
    with staged(target, made_from=graphs, stale=[*stale, *filter(Path.is_file, beside)]) as scratch:
        _write_report(report, reproducers, scratch, format)
        written = [target / file.name for file in sorted(scratch.iterdir())]
    warn_of_lookalikes(target, _STEM, written)
    return written


def _stems_in(report: Mapping[str, Any]) -> list[str]:
    return _stems(len(report["reproducers"]))


def _stems(count: int) -> list[str]:
    return [f"reproducer_{number + 1}" if number else "reproducer" for number in range(count)]


def reproducers_by_stem(reproducers: Sequence[Reproducer]) -> dict[str, Graph]:
    return {stem: each.graph for stem, each in zip(_stems(len(reproducers)), reproducers, strict=True)}


def _write_report(
    report: Mapping[str, Any], reproducers: Sequence[Reproducer], folder: Path, format: str | None
) -> None:
    for stem, reproducer in zip(_stems(len(reproducers)), reproducers, strict=True):
        _write_reproducer(reproducer, folder, stem, format)
    if format:
        report = {**report, "atc": atc_files(reproducers_by_stem(reproducers))}
    write_json({"version": 1, **report, "reproducers": [each.to_json() for each in reproducers]}, folder / REPORT_FILE)


def _write_reproducer(reproducer: Reproducer, folder: Path, stem: str, format: str | None) -> None:
    write(as_written(reproducer.graph, format), folder / f"{stem}{part_ending(reproducer.graph, format)}")
    if reproducer.twin:
        write(reproducer.twin, folder / f"{stem}_twin.onnx")
    values = {"inputs": reproducer.inputs, "outputs": reproducer.outputs, "twin_inputs": reproducer.twin_inputs}
    for role, arrays in values.items():
        if arrays is not None:
            from graphtools.runtime import npz_bytes

            (folder / f"{stem}_{role}.npz").write_bytes(npz_bytes(arrays))


def zip_report(report: Mapping[str, Any], reproducers: Sequence[Reproducer], *, format: str | None = None) -> bytes:
    """What `save_report` writes, as one zip file.

    >>> import io, zipfile
    >>> zipfile.ZipFile(io.BytesIO(zip_report({"culprit": None}, []))).namelist()
    ['bisection.json']
    """
    return zipped(lambda folder: _write_report(report, reproducers, folder, format))


def probe_ending(probe: Probe, *, format: str | None = None) -> str:
    """The ending for `probe_bytes`: the format's own, or .zip where a weight file comes with the model.

    >>> from graphtools import load_sample
    >>> probe_ending(Probe(load_sample("text_classifier"), 1))
    '.onnx'
    """
    return ".zip" if not format and weight_files(probe.source) else part_ending(probe.source, format)


def probe_bytes(probe: Probe, *, format: str | None = None) -> bytes:
    """The probe as one file.

    >>> from graphtools import load_sample
    >>> import json
    >>> json.loads(probe_bytes(Probe(load_sample("residual_network"), 1)))["nodes"][-1]["type"]
    'NetOutput'
    """
    if probe_ending(probe, format=format) == ".zip":
        return probe.zipped()
    with Scratch() as folder:
        return probe.save(folder, format=format).read_bytes()
