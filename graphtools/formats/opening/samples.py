"""The sample graphs. Each has a `NAME.toml` beside it with its title, what it shows and a preset cut."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from graphtools.errors import GraphToolsError, did_you_mean
from graphtools.formats import load
from graphtools.model import Graph

# A wheel carries the samples inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parents[2]
_INSTALLED = _PACKAGE / "sample_graphs"
SAMPLE_FOLDER = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.with_name("sample_graphs")


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    shows: str
    path: Path
    cut: tuple[str, ...]
    twin: Path | None = None
    """A model to hold it against."""


@cache
def list_samples() -> dict[str, Sample]:
    """The samples by name, in the order that the page offers them.

    >>> list_samples()["residual_network"].path.name
    'residual_network.json'
    """
    entries = {file.stem: tomllib.loads(file.read_text("utf-8")) for file in SAMPLE_FOLDER.glob("*.toml")}
    return {
        name: Sample(
            name,
            entry["title"],
            entry["shows"],
            SAMPLE_FOLDER / entry["file"],
            tuple(entry["cut"]),
            SAMPLE_FOLDER / entry["twin"] if "twin" in entry else None,
        )
        for name, entry in sorted(entries.items(), key=lambda pair: (pair[1]["order"], pair[0]))
    }


def load_sample(name: str) -> Graph:
    """The graph of one of `list_samples()`.

    >>> load_sample("residual_network").name
    'residual_network'
    """
    if name not in list_samples():
        raise GraphToolsError(f"there is no sample {name!r}.{did_you_mean(name, list_samples())}")
    return load(list_samples()[name].path)
