"""A clear error for a path, or anything else, that is given where a graph or a cut belongs."""

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from graphtools.errors import GraphToolsError

P = ParamSpec("P")
T = TypeVar("T")

_MADE_BY = {
    "Slice": "slice_graph",
    "Extraction": "extract",
    "Chain": "chain_at",
    "Symbols": "find_symbols",
    "OpMapping": "map_ops",
}
_KINDS = "|".join(["Graph", *_MADE_BY])
_ANNOTATION = re.compile(rf"(?:<class ')?(?P<several>[\w.]*Sequence\[)?(?:\w+\.)*(?P<kind>{_KINDS})\b(?P<rest>.*)")


class WrongArgument(GraphToolsError, TypeError):
    def __init__(self, function: str, parameter: str, kind: str, value: object) -> None:
        given, is_path = type(value).__name__, isinstance(value, str | os.PathLike)
        remedy = ""
        if is_path or given == "ModelProto":
            remedy = (
                f" Load it, and call {_MADE_BY[kind]}." if kind in _MADE_BY else " Open it with graphtools.load first."
            )
        elif (given, kind) == ("Slice", "Graph"):
            remedy = " Give its .sliced or its .remaining."
        elif (given, kind) == ("Graph", "Slice"):
            remedy = " Cut it with slice_graph first."
        elif given == "Graph" and kind in _MADE_BY:
            remedy = f" Call {_MADE_BY[kind]} first."
        what = f"the path {str(value)!r:.200}" if is_path else "None" if value is None else _a(given)
        super().__init__(f"{function} takes {_a(kind)} as {parameter!r}, not {what}.{remedy}")


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0].lower() in "aeio" else f"a {noun}"


def checks_graphs(function: Callable[P, T]) -> Callable[P, T]:
    """For a public function or class: refuse a wrong value where a parameter is a Graph, or something made of one.

    >>> from graphtools import check_graph
    >>> check_graph([])
    Traceback (most recent call last):
    graphtools.model.arguments.WrongArgument: check_graph takes a Graph as 'graph', not a list.
    """
    if isinstance(function, type):
        function.__init__ = checks_graphs(function.__init__)  # type: ignore[misc]
        return function
    code, title = function.__code__, function.__qualname__.removesuffix(".__init__")
    places = {name: place for place, name in enumerate(code.co_varnames[: code.co_argcount])}
    annotated = ((name, _ANNOTATION.fullmatch(str(each))) for name, each in function.__annotations__.items())
    checked = [(name, places.get(name, 999), found) for name, found in annotated if found and name != "return"]

    @wraps(function)
    def checking(*args: P.args, **kwargs: P.kwargs) -> T:
        for name, place, found in checked:
            if place < len(args) or name in kwargs:
                given = args[place] if place < len(args) else kwargs[name]
                is_list = found["several"] and isinstance(given, list | tuple)
                for value in given if is_list else (given,):  # type: ignore[attr-defined]
                    # By name, because the layers of Graph and Slice lie above this module.
                    is_right = any(
                        each.__name__ == found["kind"] and each.__module__.startswith("graphtools.")
                        for each in type(value).__mro__
                    )
                    if not is_right and not (value is None and "None" in found["rest"]):
                        raise WrongArgument(title, name, found["kind"], value)
        return function(*args, **kwargs)

    return checking
