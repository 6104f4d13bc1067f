"""Write both halves of a cut with their IO mapping."""

import io
import json
import os
import tempfile
import zipfile
from pathlib import Path

from graphtools.errors import FormatError
from graphtools.formats.writing import own_ending, staged, write
from graphtools.slicing import Slice

MAPPING_FILE = "io_mapping.json"


def save_slice(cut: Slice, folder: str | os.PathLike[str]) -> list[Path]:
    """Write `sliced.EXT`, `remaining.EXT` and `io_mapping.json`, all or none, and return their paths."""
    target, ending = Path(folder), own_ending(cut.graph)
    halves = {target / f"sliced{ending}": cut.sliced, target / f"remaining{ending}": cut.remaining}
    mapping = target / MAPPING_FILE
    holds_earlier_cut = mapping.is_file()
    with staged(target) as scratch:
        for path, half in halves.items():
            if cut.graph.source and path.resolve() == cut.graph.source.resolve():
                raise FormatError(f"{path.name} is the graph being cut, and would be lost. Choose another folder.")
            if half:
                write(half, scratch / path.name)
        (scratch / MAPPING_FILE).write_text(json.dumps(cut.to_json(), indent=1) + "\n", encoding="utf-8")
    if cut.remaining is None and holds_earlier_cut:
        # It would pass for this cut's remaining graph.
        (target / f"remaining{ending}").unlink(missing_ok=True)
    return [*(path for path, half in halves.items() if half), mapping]


def zip_slice(cut: Slice) -> bytes:
    """What `save_slice` writes, as one zip file."""
    archive = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, True, 1) as out,
    ):
        save_slice(cut, folder)
        for file in sorted(Path(folder).rglob("*")):
            out.write(file, file.relative_to(folder))
    return archive.getvalue()
