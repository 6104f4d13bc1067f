"""A clear error for a path, or anything else, that is given where a graph or a cut belongs."""

import inspect
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from types import SimpleNamespace, UnionType
from typing import ParamSpec, TypeVar, get_args, get_origin, get_type_hints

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
    """Make a documented function or class refuse a wrong value for a Graph, or for something made of one.

    >>> from graphtools import check_graph
    >>> check_graph([])
    Traceback (most recent call last):
    graphtools.model.arguments.WrongArgument: check_graph takes a Graph as 'graph', not a list.
    """
    if isinstance(function, type):
        function.__init__ = checks_graphs(function.__init__)  # type: ignore[misc]
        return function
    title = function.__qualname__.removesuffix(".__init__")
    checked = []
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        with suppress(NameError):  # a type that is imported only for type checkers is none of ours
            alone = SimpleNamespace(__annotations__={name: parameter.annotation})
            annotation = get_type_hints(alone, function.__globals__)[name]
            if kind := _graph_class(annotation):
                checked.append((place, name, kind, annotation))

    @wraps(function)
    def checking(*args: P.args, **kwargs: P.kwargs) -> T:
        for place, name, kind, annotation in checked:
            if place < len(args) or name in kwargs:
                given = args[place] if place < len(args) else kwargs[name]
                is_list = annotation is not kind and isinstance(given, list | tuple)
                others = [each for each in get_args(annotation) if isinstance(each, type)]
                for value in given if is_list else (given,):  # type: ignore[attr-defined]
                    if not isinstance(value, (kind, *others)):
                        raise WrongArgument(title, name, kind.__name__, value)
        return function(*args, **kwargs)

    return checking


def _graph_class(annotation: object) -> type | None:
    """The class to check for a parameter that is declared as `Graph`, `Graph | None`, `Sequence[Graph]` or the like."""
    first = annotation
    while get_origin(first) in (Sequence, UnionType):
        first = get_args(first)[0]
    # By name, because the layer of Slice lies above this module.
    return first if isinstance(first, type) and first.__name__ in ("Graph", *_MADE_BY) else None
