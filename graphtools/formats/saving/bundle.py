"""Parts of one graph that are written together, with a JSON file that says how they fit."""

import io
import json
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphtools.formats.atc.files import as_written, asks_for_graphdefs, atc_files, part_ending
from graphtools.formats.opening.reading import note_graph_files
from graphtools.formats.plumbing.ledger import keeping_ledger
from graphtools.formats.plumbing.scratch import Scratch, writing_scratch
from graphtools.formats.saving.earlier import earlier_parts, warn_of_lookalikes
from graphtools.formats.saving.staging import guard, staged
from graphtools.formats.saving.writing import write
from graphtools.model import Graph, Port
from graphtools.registry import format_named
from graphtools.slicing.passable import require_passable


@dataclass(frozen=True)
class Bundle:
    whole: Graph
    parts: Mapping[str, Graph | None]
    """By file name, without the ending. None for a part that must not be there."""
    part_pattern: str
    """Matches the name of any part that a bundle of this kind can have."""
    index_name: str
    index: Mapping[str, Any]
    stems_in: Callable[[Any], Iterable[str]] | None = None
    """The parts that an index of this kind lists, unless they are always the same."""
    format: str | None = None
    """None for the whole graph's own, "air" for files mended for ATC, or "pb" for GraphDefs."""

    def write(self, folder: Path) -> None:
        ending = part_ending(self.whole, self.format)
        if asks_for_graphdefs(self.format):
            for sender in list(filter(None, self.parts.values()))[:-1]:
                results = sender.nodes[-1]
                require_passable(self.whole, [*filter(None, results.inputs), *map(Port, results.control_inputs)])
        for stem, part in self.parts.items():
            if part:
                write(as_written(part, self.format), folder / f"{stem}{ending}")
        write_json({**self.index, **({"atc": atc_files(self.parts)} if self.format else {})}, folder / self.index_name)

    def save(self, folder: Path) -> list[Path]:
        """Write all or none, in place of an earlier bundle of this kind, and return the paths written."""
        ending, index = part_ending(self.whole, self.format), folder / self.index_name
        stale = earlier_parts(index, self.stems_in or (lambda _: self.parts), self.part_pattern, ending)
        with staged(folder, made_from=[self.whole], stale=stale) as scratch:
            files = replaceable_files(self.whole, [*(folder / f"{stem}{ending}" for stem in self.parts), index])
            self.write(scratch)
            written = [path for path in files if (scratch / path.name).exists()]
        warn_of_lookalikes(folder, self.part_pattern, written)
        return written


def write_json(document: Mapping[str, Any], path: Path) -> None:
    path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def replaceable_files(graph: Graph, paths: Sequence[Path]) -> list[Path]:
    """The paths, each model followed by its weight file. Refused if the graph itself was read from one of them.

    >>> from graphtools import load_sample
    >>> [path.name for path in replaceable_files(load_sample("text_classifier"), [Path("half.onnx")])]
    ['half.onnx', 'half.onnx.data']
    """
    record, files = format_named(graph.format), []
    for path in paths:
        files += [path, record.weight_file(path)] if record.weight_file and path.suffix == record.ending else [path]
    with keeping_ledger():
        note_graph_files(graph)
        guard(files)
    return files


def zipped(write_into: Callable[[Path], object]) -> bytes:
    """A zip file of what is written into a folder."""
    archive = io.BytesIO()
    with Scratch() as folder, zipfile.ZipFile(archive, "w") as out:
        with writing_scratch():
            write_into(folder)
        for file in sorted(folder.rglob("*")):
            is_text = file.suffix in (".json", ".txt")  # weights shrink little, and slowly
            out.write(file, file.relative_to(folder), zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED, 1)
    return archive.getvalue()
