"""The wire format, against bytes put together here from the field numbers."""

from dataclasses import replace

import pytest

from graphtools import FormatError, Port, check_graph, load, load_sample, save
from graphtools.dataflow import expand_batches, generate_trace, simulate
from graphtools.formats.process_points import PROCESS_POINTS, read_process_points, with_binary_process_points
from graphtools.model import RawString
from tests.dataflow.pipelines import data, flow, pipeline


def field(number, value):
    if isinstance(value, int):
        return bytes([number << 3, value])
    body = value.encode() if isinstance(value, str) else value
    assert len(body) < 128
    return bytes([number << 3 | 2, len(body)]) + body


INVOKED = field(1, "m") + field(2, 2) + field(11, field(1, "k") + field(2, "v"))
BINARY = b"".join(
    [
        field(1, "pp"),
        field(3, "pp.json"),
        field(4, field(1, "f") + field(2, b"\0\1") + field(3, b"\0")),
        field(5, "g"),
        field(6, field(1, "key") + field(2, INVOKED)),
        field(7, field(1, "n")),
        field(7, field(1, "n") + field(2, 1)),
        field(8, field(1, "n")),
        field(9, field(1, "size") + field(2, b"\x18\xc8\x01")),
        field(10, 1),
    ]
)
SPELT = {
    "name": "pp",
    "compile_cfg_file": "pp.json",
    "funcs": [{"name": "f", "in_index": [0, 1], "out_index": [0]}],
    "graphs": ["g"],
    "invoke_pps": {"key": {"name": "m", "type": "inner", "pp_extend_attrs": {"k": "v"}}},
    "in_edges": ["n", {"node_name": "n", "index": 1}],
    "out_edges": ["n:0"],
    "attrs": {"size": 200},
    "is_built_in": True,
}


def holding(*points):
    return pipeline(data("x"), flow("n", "x", "x", points=list(points)))


def test_binary_and_spelt_forms_agree():
    binary, spelt = read_process_points([BINARY, SPELT])
    assert binary == spelt
    assert (binary.type, binary.in_edges, binary.attrs) == ("FUNCTION", (Port("n", 0), Port("n", 1)), {"size": 200})
    assert with_binary_process_points(holding(SPELT)).node("n").attrs[PROCESS_POINTS] == [BINARY]


def test_ge_proto_dump_is_decoded_whether_or_not_the_bytes_are_text(tmp_path):
    entries = " ".join('s: "{}"'.format("".join(f"\\{byte:03o}" for byte in each)) for each in (BINARY, INVOKED))
    attr = f'attr {{ key: "{PROCESS_POINTS}" value {{ list {{ {entries} }} }} }}'
    (tmp_path / "dump.txt").write_text(f'graph {{\n name: "g"\n op {{ name: "n" type: "FlowNode" {attr} }}\n}}\n')
    value = load(tmp_path / "dump.txt").node("n").attrs[PROCESS_POINTS]
    assert list(map(type, value)) == [RawString, str]
    assert [point.name for point in read_process_points(value)] == ["pp", "m"]


@pytest.mark.parametrize("prepare", [lambda graph: graph, expand_batches])
def test_sample_survives_ge_proto(prepare, tmp_path):
    graph = prepare(load_sample("dataflow_pipeline"))
    save(graph, tmp_path / "dump.txt")
    again, trace = load(tmp_path / "dump.txt"), generate_trace(graph, 25, jitter_ms=30, loss=0.1)
    for node in graph.nodes:
        written = again.node(node.name).attrs.get(PROCESS_POINTS, [])
        assert all(isinstance(entry, str | RawString) for entry in written)
        assert read_process_points(written) == read_process_points(node.attrs.get(PROCESS_POINTS, []))
    assert check_graph(again) == ()
    assert simulate(again, trace) == simulate(graph, trace)


def test_nested_points_are_converted_and_other_graphs_are_not_copied():
    inner, plain = holding(SPELT), load_sample("control_flow")
    outer = replace(plain, nodes=(flow("a", subgraphs=(inner,)), flow("b", subgraphs=(inner,))))
    first, second = (node.subgraphs[0] for node in with_binary_process_points(outer).nodes)
    assert first is second
    assert first.node("n").attrs[PROCESS_POINTS] == [BINARY]
    assert with_binary_process_points(plain) is plain


def test_misspelt_key_names_the_node_and_the_right_key():
    with pytest.raises(FormatError, match=r"node 'n'.*'in_edge'.*Did you mean 'in_edges'"):
        with_binary_process_points(holding({"in_edge": []}))


def test_a_number_too_large_for_a_float_is_refused():
    with pytest.raises(FormatError, match="attribute 'v' of 'p' has no form in GE"):
        with_binary_process_points(holding({"name": "p", "attrs": {"v": [1.0, 10**400]}}))
