"""Functions become subgraphs again."""

import pytest

from graphtools import LimitError, check_graph, find_symbols, load, save, slice_graph
from graphtools.model import scopes
from graphtools.opmap import MappingError, map_ops, save_mapped
from tests.corpus import CORPUS, needs_corpus
from tests.opmap.rules import data, op


@pytest.fixture
def home(tmp_path):
    def travel(graph):
        save_mapped(map_ops(graph), tmp_path / "there.pb")
        back = map_ops(load(tmp_path / "there.pb"))
        assert "function" not in [finding.rule for finding in back.findings]
        save(back.graph, tmp_path / "back.txt")
        return load(tmp_path / "back.txt")

    return travel


def body(name, parent_input, *nodes):
    return {
        "name": name,
        "nodes": [op("v", "Data", _parent_node_index=parent_input), *nodes, op("out", "NetOutput", "y")],
    }


def computed(graph):
    """Each graph's name, and each operator with the input of the parent, or the port, that it reads."""

    def origin(inner, port):
        return inner.node(port.node).attrs.get("_parent_node_index", str(port))

    return [
        (
            scope.graph.name,
            node.name * (node.type != "NetOutput"),
            node.type,
            [origin(scope.graph, port) for port in node.inputs if port],
        )
        for scope in scopes(graph)[1:]
        for node in scope.graph.nodes
        if node.type != "Data"
    ]


@pytest.mark.parametrize(
    ("op_type", "first"), [("If", "flag"), ("Case", "which"), ("While", "x"), ("PartitionedCall", "x")]
)
def test_each_kind_of_call_comes_back_wired_as_it_was(native, home, op_type, first):
    inner = op("y", "PartitionedCall", "v") | {"subgraphs": [body("deep", 0, op("y", "Tanh", "v"))]}
    split = op("parts", "Unpack", "v", num=2, axis=0), op("y", "Neg", "parts:1")
    subgraphs = [body("one", 1, inner), body("two", 1, *split)][: 1 if op_type == "PartitionedCall" else 2]
    call = op("call", op_type, first, "x") | {"subgraphs": subgraphs}
    graph = native(data("flag", "bool"), data("which", "int32"), data("x"), call, op("out", "NetOutput", "call"))
    back = home(graph)
    assert computed(back) == computed(graph)
    assert not find_symbols(back).problems


@needs_corpus
def test_a_real_dump_gets_its_five_graphs_back(home):
    graph = load(CORPUS / "ascend/oam_ge_proto_00000001_Build.txt")
    back = home(graph)
    assert [scope.graph.name for scope in scopes(back)[1:]] == [scope.graph.name for scope in scopes(graph)[1:]]
    assert len(scopes(back)) == 5
    assert [finding for finding in check_graph(back) if finding.severity == "error"] == []
    gather = [[row for row in computed(each) if row[2] == "GatherV2"] for each in (graph, back)]
    assert gather[0] == gather[1] != []


def calling(name, function):
    attrs = f'attr {{ key: "f" value {{ func {{ name: "{function}" }} }} }}'
    return f'{{ name: "{name}" op: "PartitionedCall" {attrs} }}'


def graphdef(tmp_path, functions):
    library = " ".join(f'function {{ signature {{ name: "{name}" {text} }}' for name, text in functions.items())
    (tmp_path / "g.pbtxt").write_text(f"node {calling('call', 'f0')} library {{ {library} }}")
    return load(tmp_path / "g.pbtxt")


def test_a_function_that_calls_itself_is_refused(tmp_path):
    with pytest.raises(MappingError, match="'f0' calls itself"):
        map_ops(graphdef(tmp_path, {"f0": f"}} node_def {calling('again', 'f0')}"}))


def test_calls_that_multiply_past_the_limit_are_refused(tmp_path):
    twice = {
        f"f{n}": f"}} node_def {calling('a', f'f{n + 1}')} node_def {calling('b', f'f{n + 1}')}" for n in range(40)
    }
    with pytest.raises(LimitError, match="past the limit"):
        map_ops(graphdef(tmp_path, twice))


def test_a_template_stays_tensorflows_with_a_warning(tmp_path):
    mapping = map_ops(graphdef(tmp_path, {"f0": 'attr { name: "T" type: "type" } }'}))
    assert "function" in [finding.rule for finding in mapping.findings]
    assert "tf.library" in mapping.graph.extras


def test_a_call_that_tensorflow_lacks_names_a_way_on_that_works(native):
    graph = native(data("x"), op("loop", "For", "x") | {"subgraphs": [body("step", 0, op("y", "Tanh", "v"))]})
    with pytest.raises(MappingError, match="cut inside its subgraph"):
        map_ops(graph)
    assert map_ops(slice_graph(graph, "y", subgraph="step").sliced).outputs
