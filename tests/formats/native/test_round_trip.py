import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtools import Descriptor, DType, FormatError, Graph, Node, Port, Tensor, load, save
from graphtools.model import NamedAttrs, Opaque, RawString, scopes
from tests.random_graphs import graphs
from tests.sketch import graph_of, op

# Released files must keep opening, so this one is never rewritten.
FROZEN = Path(__file__).with_name("version_1.json")
EVERY_KIND = {
    "nothing": None,
    "flag": False,
    "whole": 2**53 + 1,
    "real": 1.0,
    "minus_infinity": -math.inf,
    "text": '"é"\n',
    "nested": [[1], [], {"k": "v"}],
    "bytes": b"\0\xff",
    "raw": RawString(b"\xff"),
    "dtype": DType("bfloat16"),
    "descriptor": Descriptor(shape=()),
    "tensor": Tensor.from_bytes(Descriptor(dtype="int16", shape=(2,)), b"\1\0\2\0"),
    "named": NamedAttrs("f", {"T": DType("int8")}),
    "opaque": Opaque("ge.AttrDef", b"\x08\1"),
    "like_a_tag": {"$bytes": 1},
}


def reloaded(graph, folder):
    save(graph, folder / "graph.json")
    return load(folder / "graph.json")


def test_a_version_1_file_reads_as_it_always_has():
    graph = load(FROZEN)
    data, const, branch = graph.nodes
    assert const.attrs == EVERY_KIND
    assert list(map(type, const.attrs.values())) == list(map(type, EVERY_KIND.values()))
    assert data.outputs == (Descriptor("x", "float16", (-1, "n", 3), "NHWC", {"k": 1}), Descriptor())
    assert (branch.inputs, branch.control_inputs) == ((Port("a:1", 1), None, Port("值")), ("a:1",))
    assert [child.missing for child in branch.subgraphs] == [False, True]
    assert (graph.attrs, graph.rewired, graph.detached[0].name) == ({"kept": True}, True, "spare")


def test_a_version_1_file_is_written_back_unchanged(tmp_path):
    save(load(FROZEN), tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text("utf-8") == FROZEN.read_text("utf-8")


KEYS = st.sampled_from(["k", "", "$", "$bytes", "$byte", "$object", "$tensor"])
VALUES = st.recursive(
    st.sampled_from(list(EVERY_KIND.values())) | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary(),
    lambda inner: st.one_of(
        st.lists(inner, max_size=2),
        members := st.dictionaries(KEYS, inner, max_size=2),
        members.map(lambda attrs: NamedAttrs("n", attrs)),
        members.map(lambda attrs: Descriptor(attrs=attrs)),
    ),
    max_leaves=6,
)


@given(attrs=st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_nesting_of_values_survives(tmp_path, attrs):
    assert reloaded(graph_of(Node("a", "Op", attrs=attrs)), tmp_path).nodes[0].attrs == attrs


def test_nan_and_negative_zero_survive(tmp_path):
    graph = reloaded(graph_of(op("a", "Op", values=[math.nan, -0.0])), tmp_path)
    assert repr(graph.nodes[0].attrs["values"]) == "[nan, -0.0]"


@settings(max_examples=50)
@given(graph=graphs())
def test_random_graphs_survive(tmp_path, graph):
    def content(root):
        nodes = ((scope.label, node) for scope in scopes(root) for node in scope.graph.nodes)
        return [(label, n.name, n.type, n.inputs, n.control_inputs, n.attrs, n.outputs) for label, n in nodes]

    assert content(reloaded(graph, tmp_path)) == content(graph)


def test_an_empty_graph_survives(tmp_path):
    assert reloaded(Graph(), tmp_path).nodes == ()


@pytest.mark.parametrize("value", [object(), "\ud800"], ids=["object", "surrogate"])
def test_what_cannot_be_written_names_its_node_and_keeps_the_old_file(tmp_path, value):
    file = tmp_path / "graph.json"
    file.write_text("old")
    with pytest.raises(FormatError, match="node 'b' holds something"):
        save(graph_of(op("a", "Op"), op("b", "Op", k=value)), file)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")
