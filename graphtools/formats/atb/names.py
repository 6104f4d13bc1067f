"""What a model dump leaves unsaid about its named tensors."""

import re
from collections import ChainMap
from collections.abc import Iterator

from graphtools.errors import listing
from graphtools.formats.atb.entries import Entry

_WEIGHT, _OUTPUT = re.compile(r"_weight_\d+$"), re.compile(r"_output_\d+$")


def first_uses(operations: list[Entry]) -> tuple[list[str], list[str]]:
    """The names that are read before any write, and those that are written."""
    needed: dict[str, None] = {}
    written: dict[str, None] = {}
    for operation in operations:
        needed.update((name, None) for name in operation.reads if name not in written)
        written.update(dict.fromkeys(operation.writes))
    return list(needed), list(written)


def list_borrowed(level: Entry, outer: ChainMap[str, None]) -> Iterator[str]:
    """Names are global, so an operation can use a tensor that the graph around it does not list. Add those ports."""
    if not level.children or level.is_numbered:
        return
    own = dict.fromkeys(name for names in level.names.values() for name in names)
    ports = dict.fromkeys(name for child in level.children for name in (*child.reads, *child.writes))
    visible = outer.new_child(own | ports)
    for child in level.children:
        yield from list_borrowed(child, visible)
    for key, used in zip(("inTensors", "outTensors"), first_uses(level.children), strict=True):
        if borrowed := [name for name in used if name not in own and name in outer]:
            level.names[key] = [*level.names.get(key, ()), *borrowed]
            yield f"{level.name!r} uses {listing(borrowed)} from outside, so that was added to its {key!r}."


def list_borders(model: Entry) -> Iterator[str]:
    """Fill in the lists that the top level lacks, from how its tensors are used and named."""
    operations = model.children or []
    needed, written = first_uses(operations)
    listed = {name for names in model.names.values() for name in names}
    unread: set[str] = set()
    for operation in operations:
        unread.difference_update(operation.reads)
        unread.update(operation.writes)
    sources = set(needed)
    guesses = {
        "inTensors": [name for name in needed if not _WEIGHT.search(name)],
        "weightTensors": [name for name in needed if _WEIGHT.search(name)],
        "outTensors": [name for name in written if name not in sources and (name in unread or _OUTPUT.search(name))],
    }
    guessed = {
        key: [name for name in names if name not in listed] for key, names in guesses.items() if key not in model.names
    }
    model.names |= guessed
    if keys := [key for key, names in guessed.items() if names]:
        yield f"The dump lacks {listing(keys)}, so they were worked out from how its tensors are used and named."
