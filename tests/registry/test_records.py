import ast
from dataclasses import replace
from pathlib import Path

import pytest

import graphtools
from graphtools import FormatError, Graph, load, load_sample, save, save_slice, slice_graph, zip_slice
from graphtools.registry.built_in import BUILT_IN

PACKAGE = Path(graphtools.__file__).parent
NAMES = {encoding.name for record in BUILT_IN for encoding in record.encodings}


def name_tests(source):
    """The lines that compare or look up a `.format`, compare with a format's name, or list such names."""

    def is_name(node):
        return isinstance(node, ast.Constant) and node.value in NAMES

    def is_format(node):
        return isinstance(node, ast.Attribute) and node.attr == "format"

    def deciding(node):
        match node:
            case ast.Compare():
                return [node.left, *node.comparators]
            case ast.Subscript(slice=key) | ast.Match(subject=key) | ast.Call(ast.Attribute(attr="get"), [key, *_]):
                return [key]
            case ast.Call(ast.Attribute(value=text, attr="startswith" | "endswith")):
                return [text]
        return []

    def listed(node):
        return node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", [])

    return [
        getattr(node, "lineno", 0)
        for node in ast.walk(ast.parse(source))
        if any(is_format(part) or is_name(part) for part in deciding(node)) or sum(map(is_name, listed(node))) > 1
    ]


@pytest.mark.parametrize(
    "source",
    [
        "graph.format == ONNX",
        "kind != 'onnx'",
        "cut.graph.format in SOME",
        "SOME = ('native', 'onnx')",
        "{'onnx': 1, 'atb': 2}",
        "ENDINGS.get(graph.format, '.txt')",
        "graph.format.startswith('ge')",
    ],
)
def test_the_search_finds_each_way_to_ask_for_a_name(source):
    assert name_tests(source) == [1]


def test_only_the_registry_asks_for_a_format_by_name():
    files = [file for file in PACKAGE.rglob("*.py") if file.parent != PACKAGE / "registry"]
    assert len(files) > 200
    assert [f"{file}:{line}" for file in files for line in name_tests(file.read_text("utf-8"))] == []


def test_a_graph_made_by_a_program_has_the_traits_of_the_format_that_it_names(tmp_path):
    read = load_sample("text_classifier")
    made = Graph(read.name, read.nodes, extras=read.extras, format="onnx")
    cut = slice_graph(made, "hidden")  # a tensor's name, which only ONNX knows
    assert cut.to_json()["links"] == slice_graph(read, "hidden").to_json()["links"]
    assert load(save_slice(cut, tmp_path)[0]).format == "onnx"


@pytest.mark.parametrize("name", ["caffe", "ONNX", "svg"])
def test_an_unknown_format_is_cut_but_not_written_as_another(name, tmp_path):
    cut = slice_graph(replace(load_sample("residual_network"), format=name), "block1/conv1")
    for export in (zip_slice, lambda cut: save_slice(cut, tmp_path / "halves")):
        with pytest.raises(FormatError, match=f"format, '{name}', is unknown.*'ge_proto'"):
            export(cut)
    assert list(tmp_path.iterdir()) == []
    save(cut.sliced, tmp_path / "asked_for.json")
    assert len(load(tmp_path / "asked_for.json").nodes) == len(cut.sliced.nodes)
