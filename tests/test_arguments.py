"""Every documented function says so when it is given a path in place of a graph or a cut."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from unittest.mock import sentinel

import pytest

from graphtools import GraphToolsError, load, load_sample, save, save_slice, slice_graph, to_onnx
from tests.released.surface import MODULES, public_names

GRAPH = load_sample("text_classifier")
RIGHT = {"Graph": GRAPH, "Slice": slice_graph(GRAPH, "activate")}
CALLED_CLASSES = {"Bisection", "Runner"}  # the others are results, which graphtools makes


def public_functions():
    for module in map(import_module, MODULES):
        for name in public_names(module):
            if inspect.isfunction(value := getattr(module, name)) or name in CALLED_CLASSES:
                yield value


def kind_of(parameter):
    found = re.match(r"(?:<class ')?(?:[\w.]*Sequence\[)?(?:\w+\.)*(Graph|Slice)\b", str(parameter.annotation))
    return found and found[1]


def cases():
    for function in sorted(set(public_functions()), key=lambda each: (each.__module__, each.__name__)):
        yield from ((function, p.name) for p in inspect.signature(function).parameters.values() if kind_of(p))


def test_a_path_in_place_of_a_graph():
    unchecked = []
    for function, name in cases():
        needed = [p for p in inspect.signature(function).parameters.values() if p.default is p.empty]
        given = {p.name: RIGHT.get(kind_of(p), sentinel.unused) for p in needed if p.kind is not p.VAR_KEYWORD}
        with pytest.raises(Exception) as raised:
            function(**given | {name: Path("model.onnx")})
        if not (raised.errisinstance(GraphToolsError) and "not the path 'model.onnx'" in str(raised.value)):
            unchecked.append(f"{function.__module__}.{function.__name__}({name})")
    assert unchecked == []
    assert len(list(cases())) > 50


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: slice_graph("model.onnx", "a"),
            "slice_graph takes a Graph as 'graph', not the path .* graphtools.load",
        ),
        (lambda: slice_graph(to_onnx(GRAPH), "a"), "not a ModelProto. Open it with graphtools.load"),
        (lambda: save(RIGHT["Slice"], "half.onnx"), r"not a Slice. Give its \.sliced"),
        (lambda: save_slice(GRAPH, "halves"), "not a Graph. Cut it with slice_graph"),
        (lambda: load(GRAPH), "load takes a path or an onnx.ModelProto, not a Graph"),
    ],
)
def test_the_message_says_what_to_do(call, message):
    with pytest.raises(GraphToolsError, match=message):
        call()
