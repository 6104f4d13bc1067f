"""Write a chain's pieces with their description."""

import json
import os
import re
from pathlib import Path

from graphtools.formats.export import replaceable_files, zipped
from graphtools.formats.writing import own_ending, staged, write
from graphtools.search.chain import Chain

CHAIN_FILE = "chain.json"


def save_chain(chain: Chain, folder: str | os.PathLike[str]) -> list[Path]:
    """Write `piece_0.EXT` and on, and `chain.json`, all or none, and return the paths written.

    >>> import tempfile
    >>> from graphtools import load_sample
    >>> from graphtools.search import chain_by_shape
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in save_chain(chain_by_shape(load_sample("data_dependent_shape")), folder)]
    ['piece_0.json', 'piece_1.json', 'chain.json']
    """
    target, ending = Path(folder), own_ending(chain.graph)
    pieces = {target / f"piece_{number}{ending}": piece for number, piece in enumerate(chain.pieces)}
    holds_earlier_chain = (target / CHAIN_FILE).is_file()
    earlier = target.glob(f"piece_*{ending}") if holds_earlier_chain else ()
    surplus = [path for path in earlier if re.fullmatch(r"piece_\d+", path.stem) and path not in pieces]
    with staged(target) as scratch:
        files = replaceable_files(chain.graph, [*pieces, *surplus, target / CHAIN_FILE])
        for path, piece in pieces.items():
            write(piece, scratch / path.name)
        (scratch / CHAIN_FILE).write_text(json.dumps(chain.to_json(), indent=1) + "\n", encoding="utf-8")
        written = [path for path in files if (scratch / path.name).exists()]
    for path in set(files).difference(written) if holds_earlier_chain else ():
        if path.is_file():
            path.unlink()  # it would pass for a part of this chain
    return written


def zip_chain(chain: Chain) -> bytes:
    """What `save_chain` writes, as one zip file.

    >>> import io, zipfile
    >>> from graphtools import load_sample
    >>> from graphtools.search import chain_in_parts
    >>> zipfile.ZipFile(io.BytesIO(zip_chain(chain_in_parts(load_sample("residual_network"), 2)))).namelist()
    ['chain.json', 'piece_0.json', 'piece_1.json']
    """
    return zipped(lambda folder: save_chain(chain, folder))
