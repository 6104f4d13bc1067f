"""What a model can be held against, and the one way in which a user names it."""

import os
from dataclasses import dataclass
from pathlib import Path

from graphtools.errors import GraphToolsError, listing
from graphtools.formats import load
from graphtools.formats.data.recordings import holds_tensors
from graphtools.model import Graph
from graphtools.runtime import Runtime, Side
from graphtools.runtime.engines import installed


@dataclass(frozen=True)
class Dump:
    """A folder or an archive of tensors that a run recorded. `compiled` is the graph that ran."""

    folder: str | os.PathLike[str]
    compiled: Graph | None = None


Other = Graph | Side | Runtime | Dump
"""A twin, a twin in some runtime, the model itself in another runtime, or a recorded run."""


def other_side(word: str, compiled: Graph | None = None) -> Other:
    """What the name of a file, a folder or a runtime stands for. A file of that name wins.

    >>> other_side("optimized:basic").option
    'basic'
    """
    is_there = bool(word) and Path(word).exists()
    if is_there and holds_tensors(word):
        return Dump(word, compiled)
    if compiled:
        raise GraphToolsError("a compiled graph goes with the folder that holds the dump of its run.")
    if not is_there and (runtime := Runtime.named(word)):
        return runtime
    if not is_there and not Path(word).suffix and Path(word).name == word:
        raise GraphToolsError(f"{word!r} is no file, and none of the runtimes {listing(installed(), 20)}.")
    return load(word)
