"""Write a chain's pieces with their description."""

import io
import json
import os
import re
import tempfile
import zipfile
from pathlib import Path

from graphtools.errors import FormatError
from graphtools.formats.writing import own_ending, staged, write
from graphtools.search.chain import Chain

CHAIN_FILE = "chain.json"


def save_chain(chain: Chain, folder: str | os.PathLike[str]) -> list[Path]:
    """Write `piece_0.EXT` and on, and `chain.json`, all or none, and return their paths."""
    target, ending = Path(folder), own_ending(chain.graph)
    files = [target / f"piece_{number}{ending}" for number in range(len(chain.pieces))]
    source = chain.graph.source.resolve() if chain.graph.source else None
    # The further pieces of an earlier, longer chain would pass for this one's.
    earlier = target.glob(f"piece_*{ending}") if (target / CHAIN_FILE).is_file() else ()
    stale = {path for path in earlier if re.fullmatch(r"piece_\d+", path.stem) and path.is_file()} - set(files)
    with staged(target) as scratch:
        for path in (*files, *stale, target / CHAIN_FILE):
            if path.resolve() == source:
                raise FormatError(f"{path.name} is the graph being cut, and would be lost. Choose another folder.")
        for path, piece in zip(files, chain.pieces, strict=True):
            write(piece, scratch / path.name)
        (scratch / CHAIN_FILE).write_text(json.dumps(chain.to_json(), indent=1) + "\n", encoding="utf-8")
    for path in stale:
        path.unlink()
    return [*files, target / CHAIN_FILE]


def zip_chain(chain: Chain) -> bytes:
    """What `save_chain` writes, as one zip file."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, True, 1) as out:
        save_chain(chain, folder)
        for file in sorted(Path(folder).rglob("*")):
            out.write(file, file.relative_to(folder))
    return archive.getvalue()
