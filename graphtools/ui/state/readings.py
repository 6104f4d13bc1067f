"""The one cache of graphs, in which every page, a reload, an undo or a step back finds those read last."""

from __future__ import annotations

import gc
import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from graphtools import Graph, limits
from graphtools.formats import weight_files
from graphtools.formats.plumbing.progress import Progress
from graphtools.ui.state.source import Source

MOST_GRAPHS, _MOST_FILES = 32, 4
"""A run counts as one file, so that stepping through its dumps reads few of them again."""
_MOST_NODES, _MOST_BYTES = 150_000, 500 * 10**6
"""Of all graphs but the newest, together."""
_SMALL_DUMP = 10**6
"""Up to so many bytes, a collection for each dump of a run takes longer than reading it."""


@dataclass(eq=False)
class Reading:
    """A graph as it was read. `stamp` has the size and time of its file and weight files, which tell a rewrite."""

    graph: Graph
    stamp: list[list[int]] = field(default_factory=list)
    changed_at: int = 0
    """When the system saw the file change. A copy that keeps the size and the time moves only this."""


_LATEST: dict[tuple[Path, str | None], Reading] = {}
_IN_USE: WeakValueDictionary[tuple[Path, str | None], Reading] = WeakValueDictionary()
"""Also those past the limits, for as long as a page shows them."""
_LOCK = threading.Lock()


def read(source: Source, progress: Progress | None = None, *, afresh: bool = False) -> Reading:
    """The source as it is now. It is read again only if it has changed, or `afresh`."""
    key = source.path, source.member
    reading = _IN_USE.get(key)
    if afresh or not reading or reading.stamp != stamp_of(source, reading.graph):
        before, changed_at = stamp_of(source), _changed_at(source)
        # What is derived from a graph refers back to it, so only a collection frees the graphs shown earlier.
        if not source.member or before[0][0] > _SMALL_DUMP:
            gc.collect()
        graph = source.load(progress)
        reading = Reading(graph, before + stamp_of(source, graph)[1:], changed_at)
    with _LOCK:
        _LATEST.pop(key, None)
        while _is_full(source.path):
            del _LATEST[next(iter(_LATEST))]
        _LATEST[key] = _IN_USE[key] = reading
    return reading


def _changed_at(source: Source) -> int:
    try:
        return (source.path / (source.member or "") if source.path.is_dir() else source.path).stat().st_ctime_ns
    except (OSError, ValueError):
        return 0


def _is_full(coming: Path) -> bool:
    files = {coming, *(path for path, _ in _LATEST)}
    nodes = sum(len(each.graph.nodes) for each in _LATEST.values())
    size = sum(each.stamp[0][0] for each in _LATEST.values())
    return len(_LATEST) >= MOST_GRAPHS or len(files) > _MOST_FILES or nodes > _MOST_NODES or size > _MOST_BYTES


def stamp_of(source: Source, graph: Graph | None = None) -> list[list[int]]:
    own = file_stamp(source.path / source.member) if source.member else [0, 0]
    return [own if any(own) else file_stamp(source.path), *map(file_stamp, weight_files(graph) if graph else ())]


def file_stamp(file: Path | str) -> list[int]:
    try:
        status = os.stat(file)  # noqa: PTH116  (making a Path takes longer, and a device's folder has thousands)
    except (OSError, ValueError):
        return [0, 0]
    return [status.st_size, status.st_mtime_ns]


def folder_stamp(path: Path) -> object:
    """Plain data that changes when a file, or any file in a folder, comes, goes or is rewritten."""
    stamps: dict[str, list[int]] = {}
    count = 0
    for place, folders, files in os.walk(path):
        limits.check_member_count(count := count + len(folders) + len(files))
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (place + os.sep + name for name in files if not name.startswith("."))
        stamps.update((file, file_stamp(file)) for file in paths)
    return stamps or file_stamp(path)
