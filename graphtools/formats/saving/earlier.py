"""Tell the parts that an earlier run wrote into a folder from a user's files of like names."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from graphtools.errors import FormatError, listing
from graphtools.formats.atc.files import PB
from graphtools.formats.ge.stored_weights import WEIGHT_FOLDER
from graphtools.formats.opening.recognise import holds_graph
from graphtools.formats.plumbing.json_file import read_json
from graphtools.formats.plumbing.ledger import keeping_ledger
from graphtools.registry import format_writing
from graphtools.registry.built_in import BUILT_IN

_ENDINGS = sorted({record.ending for record in BUILT_IN if record.read} | {f".{PB}"})


def earlier_parts(index: Path, stems_in: Callable[[Any], Iterable[str]], pattern: str, ending: str) -> list[Path]:
    """The parts that the index file lists, with their weights. `ending` is that of the run that replaces them.

    An index does not say in which format its parts are. It was written right after them, so they are the last
    whole set of graphs that is no newer than it. A copy that the user converted or edited is newer.
    """
    try:
        stems = [stem for stem in stems_in(read_json(index)) if re.fullmatch(pattern, stem)] if index.is_file() else []
        written = index.stat().st_mtime_ns
    except (OSError, FormatError, LookupError, TypeError):
        return []
    sets = {each: [index.with_name(f"{stem}{each}") for stem in stems] for each in (*_ENDINGS, ending)}
    graphs = {each: [part for part in parts if part.is_file() and holds_graph(part)] for each, parts in sets.items()}
    whole = [each for each in sets if stems and graphs[each] == sets[each]]
    times = {each: max(part.stat().st_mtime_ns for part in sets[each]) for each in whole}
    theirs = max((each for each in whole if times[each] <= written), key=times.__getitem__, default=ending)
    return [file for part in graphs[theirs] for file in (part, *_weights_of(part)) if file.is_file()]


def _weights_of(part: Path) -> list[Path]:
    if weight_file := format_writing(part.suffix).weight_file:
        return [weight_file(part)]
    return sorted((part.parent / WEIGHT_FOLDER / part.name).glob("*.bin"))


def warn_of_lookalikes(folder: Path, pattern: str, written: Iterable[Path]) -> None:
    """Name the graphs that would pass for parts of this run, and that no earlier run is known to have written."""
    named = (file for file in folder.iterdir() if file.suffix in _ENDINGS and re.fullmatch(pattern, file.stem))
    if others := sorted(file.name for file in set(named).difference(written) if file.is_file() and holds_graph(file)):
        with keeping_ledger() as ledger:
            ledger.warnings.append(f"{folder} also holds {listing(others)}, which this run did not write.")
