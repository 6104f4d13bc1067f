"""Write a chain's pieces with their description."""

import os
from pathlib import Path
from typing import Any

from graphtools.formats.saving.bundle import Bundle, zipped
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.search.chain import Chain

CHAIN_FILE = "chain.json"


@checks_graphs
def save_chain(chain: Chain, folder: str | os.PathLike[str], *, format: str | None = None) -> list[Path]:
    """Write `piece_0.EXT` and on, and `chain.json`, all or none, and return the paths written.

    With `format="air"`, GE pieces are written for ATC.

    >>> import tempfile
    >>> from graphtools import load_sample
    >>> from graphtools.search import chain_by_shape
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in save_chain(chain_by_shape(load_sample("data_dependent_shape")), folder)]
    ['piece_0.json', 'piece_1.json', 'chain.json']
    """
    return _bundle(chain, format).save(Path(folder))


def pieces_by_stem(chain: Chain) -> dict[str, Graph]:
    return {f"piece_{number}": piece for number, piece in enumerate(chain.pieces)}


def _bundle(chain: Chain, format: str | None) -> Bundle:
    return Bundle(chain.graph, pieces_by_stem(chain), r"piece_\d+", CHAIN_FILE, chain.to_json(), _pieces_in, format)


def _pieces_in(description: dict[str, Any]) -> list[str]:
    return [piece["name"] for piece in description["pieces"]]


@checks_graphs
def zip_chain(chain: Chain, *, format: str | None = None) -> bytes:
    """What `save_chain` writes, as one zip file.

    >>> import io, zipfile
    >>> from graphtools import load_sample
    >>> from graphtools.search import chain_in_parts
    >>> zipfile.ZipFile(io.BytesIO(zip_chain(chain_in_parts(load_sample("residual_network"), 2)))).namelist()
    ['chain.json', 'piece_0.json', 'piece_1.json']
    """
    return zipped(_bundle(chain, format).write)
