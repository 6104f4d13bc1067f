"""Where the gauntlet keeps its files.

Each model has a folder, which holds `model.onnx`, its twins, and its samples as `inputs/0.npz` and on.
"""

import os
from pathlib import Path
from typing import Any

import numpy

Feeds = dict[str, Any]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graphtools-gauntlet"


def sample_paths(folder: Path) -> list[Path]:
    return sorted((folder / "inputs").glob("*.npz"))


def read_samples(folder: Path) -> list[Feeds]:
    return [dict(numpy.load(path)) for path in sample_paths(folder)]


def write_samples(folder: Path, samples: list[Feeds]) -> None:
    (folder / "inputs").mkdir(parents=True, exist_ok=True)
    for number, feeds in enumerate(samples):
        numpy.savez(folder / "inputs" / f"{number}.npz", **feeds)
