"""Files that are not graphs but lie beside them, and what to tell whoever opens one."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from graphtools.errors import listing
from graphtools.formats.native.reader import ROOT_KEYS
from graphtools.formats.opening.head import Head

_BY_KEYS = {
    ("sliced_nodes",): ("the IO mapping of a cut", " Open the sliced or the remaining file."),
    ("pieces.name", "pieces.nodes"): ("the description of a chain", " Open one of its pieces."),
    ("culprit",): ("the report of a bisection", " Open its reproducer."),
    ("op", "input_desc"): ("the description of one operator for ATC", ""),
    ("answers",): ("a saved session", " Open it as a session, in the Slicer or for a bisection."),
}
_FUSION_KEYS = {"graph_fusion", "ub_fusion"}


def json_kind(head: Head) -> str | None:
    """Which of graphtools' own JSON files this is, other than a graph."""
    return (_own_json(head) or [None])[0]


def _own_json(head: Head) -> tuple[str, str] | None:
    # A long cut or many answers can push either sign of a session out of the head.
    if head.json_keys and re.search(r'"format"\s*:\s*"graphtools-session"', head.text):
        return _BY_KEYS["answers",]
    return next((known for signs, known in _BY_KEYS.items() if head.json_keys.issuperset(signs)), None)


def what_else(head: Head) -> str | None:
    """What a file of no known format is. None if that is unknown, or if it may be a mistyped native graph."""
    keys = head.json_keys
    if known := _own_json(head):
        return f"this is {known[0]}, not a graph.{known[1]}"
    if any(_FUSION_KEYS.intersection(key.split(".")) for key in keys):
        return "this is GE's count of fusion passes (fusion_result.json), not a graph. Open a ge_proto dump of the run."
    if head.path.name.casefold().startswith("ge_readable"):
        return "this is a ge_readable dump, a listing that leaves too much out. Open the ge_proto dump of its stage."
    if not keys and re.match(r'\[\s*[-\d"]+[\w.]*"?\s*[,\]]', head.text):
        return "this is JSON, but not a graph: it is a list of plain values."
    top = sorted(key for key in keys if "." not in key) or sorted(keys)
    if _may_be_native(top, keys):
        return None
    return (
        f"this is JSON, but not a graph: it holds {listing(key[:40] for key in top)}. "
        "A graph typed by hand has a list of 'nodes'."
    )


def _may_be_native(top: list[str], keys: set[str]) -> bool:
    """All its keys are near those of a native file, or it has something like nodes that have names."""
    if all(_is_near(key, ROOT_KEYS) for key in top):
        return True
    nested = (key.partition(".") for key in keys)
    return any(_is_near(outer, ["nodes"]) and _is_near(inner, ["name", "type"]) for outer, _, inner in nested)


def _is_near(key: str, known: Iterable[str]) -> bool:
    return bool(get_close_matches(key.casefold()[:40], list(known), n=1, cutoff=0.7))
