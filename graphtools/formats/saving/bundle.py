"""Parts of one graph that are written together, with a JSON file that says how they fit."""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphtools.errors import FormatError
from graphtools.formats.opening.reading import weight_files
from graphtools.formats.saving.writing import own_ending, staged, write
from graphtools.model import Graph
from graphtools.registry import format_named


@dataclass(frozen=True)
class Bundle:
    whole: Graph
    parts: Mapping[str, Graph | None]
    """By file name, without the ending. None for a part that must not be there."""
    part_pattern: str
    """Matches the name of any part that a bundle of this kind can have."""
    index_name: str
    index: Mapping[str, Any]

    def write(self, folder: Path) -> None:
        for stem, part in self.parts.items():
            if part:
                write(part, folder / f"{stem}{own_ending(self.whole)}")
        write_json(self.index, folder / self.index_name)

    def save(self, folder: Path) -> list[Path]:
        """Write all or none, in place of an earlier bundle of this kind, and return the paths written."""
        ending, index = own_ending(self.whole), folder / self.index_name
        paths = [folder / f"{stem}{ending}" for stem in self.parts]
        with staged(folder) as scratch:
            has_earlier = index.is_file()
            others = folder.glob(f"*{ending}") if has_earlier else ()
            surplus = [path for path in others if re.fullmatch(self.part_pattern, path.stem) and path not in paths]
            files = replaceable_files(self.whole, [*paths, *surplus, index])
            self.write(scratch)
            written = [path for path in files if (scratch / path.name).exists()]
        for path in set(files).difference(written) if has_earlier else ():
            if path.is_file():
                path.unlink()  # it would pass for a part of this bundle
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
    needed = {source.resolve() for source in (graph.source, *weight_files(graph)) if source}
    for path in files:
        if path.resolve() in needed:
            raise FormatError(f"{path.name} is the graph being cut, and would be lost. Choose another folder.")
    return files


def zipped(write_into: Callable[[Path], object]) -> bytes:
    """A zip file of what is written into a folder."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive, "w") as out:
        try:
            write_into(Path(folder))
        except OSError as error:
            raise FormatError(f"the files cannot be written: {error.strerror or error}.") from error
        for file in sorted(Path(folder).rglob("*")):
            is_text = file.suffix in (".json", ".txt")  # weights shrink little, and slowly
            out.write(file, file.relative_to(folder), zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED, 1)
    return archive.getvalue()
