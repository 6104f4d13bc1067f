"""Cuts that once looked sound and were not: each right value, and that the structural check sees the wrong one."""

from dataclasses import replace

import numpy
import onnx
import pytest

from graphtools import Descriptor, Port, check_graph, extract, load, save, slice_graph, verify_structure
from graphtools.bisection.probes import Probe
from graphtools.model import scopes
from graphtools.model.inferred import produced_at
from graphtools.search import chain_in_parts, crossing_profile, verify_chain_structure
from tests import onnx_models
from tests.corpus import CORPUS, needs_corpus
from tests.formats.ge.files import om, opened, partitions
from tests.formats.ge.test_om import compressed
from tests.sketch import graph_of, op

ROWS = "dtype: DT_INT32 shape { dim: 3 dim: 4 }"
DEFAULT = "dtype: DT_FLOAT shape { }"


def dump(folder, *steps, head="", first=ROWS):
    """A line of nodes after `x`, each as a name, its input's descriptor and its output's."""
    lines, before = [f'op {{ name: "x" type: "Data" output_desc {{ {first} }} }}'], "x"
    for name, taken, given in steps:
        ports = f'input: "{before}:0" input_desc {{ {taken} }} output_desc {{ {given} }}'
        lines.append(f'op {{ name: "{name}" type: "Op" {ports} }}')
        before = name
    (path := folder / "dump.txt").write_text(f'graph {{ name: "g" {head} {" ".join(lines)} }}')
    return path


def problems(cut, mapping=None, **halves):
    halves = {"sliced": cut.sliced, "remaining": cut.remaining, **halves}
    return " ".join(verify_structure(cut.graph, mapping=mapping or cut.to_json(), **halves))


def with_node(graph, position, **changes):
    nodes = list(graph.nodes)
    nodes[position] = replace(nodes[position], **changes)
    return replace(graph, nodes=tuple(nodes))


@pytest.fixture
def listing_outputs(tmp_path):
    head = 'output: "s:0" output: "p:0" output: "q:0" output: "p:0"'
    return dump(tmp_path, *((name, ROWS, ROWS) for name in "pqrs"), head=head)


@pytest.mark.parametrize("stage", ["map", "replace", "merge", "describe"])
@pytest.mark.parametrize("name", "xpqr")
def test_listed_outputs_are_given_in_their_order(listing_outputs, name, stage):
    cut = slice_graph(load(listing_outputs), name, stop_after=stage)
    origins = {f"Data_{link.input_index}": link.source.node for link in cut.links}
    assert [origins.get(port.node, port.node) for port in cut.remaining.nodes[-1].inputs] == ["s", "p", "q", "p"]
    assert problems(cut) == ""


def test_listed_outputs_are_written_and_counted(listing_outputs, tmp_path, cli):
    assert cli("slice", listing_outputs, "--cut", "r", "--out", tmp_path / "h").code == 0
    assert load(tmp_path / "h/remaining.txt").extras["ge.output"] == ["s:0", "Data_0:0", "Data_1:0", "Data_0:0"]
    graph = load(listing_outputs)
    assert slice_graph(graph, "s").remaining is None
    chain = chain_in_parts(graph, 4)
    assert [len(joint.sources) for joint in chain.joints] == [1, 2, 3]
    assert len(chain.pieces[-1].nodes[-1].inputs) == 4
    assert verify_chain_structure(chain) == []
    assert crossing_profile(graph).bytes[:3] == [48, 96, 144]
    assert Probe(graph, 3).graph.nodes[-1].inputs == (Port("p"), Port("q"), Port("r"))
    assert list(extract(graph, nodes=["p", "q"]).outputs) == [Port("p"), Port("q")]


def test_a_lost_output_fails_the_check(listing_outputs):
    cut = slice_graph(load(listing_outputs), "q")
    swapped = with_node(cut.remaining, -1, inputs=cut.remaining.nodes[-1].inputs[::-1])
    for remaining in (swapped, replace(cut.remaining, nodes=cut.remaining.nodes[:-1])):
        assert "does not give the graph's outputs" in problems(cut, remaining=remaining)


@pytest.fixture
def half_inferred(tmp_path):
    return load(dump(tmp_path, ("p", ROWS, ROWS), *((name, DEFAULT, DEFAULT) for name in "qrs")))


def test_a_default_descriptor_is_unknown(half_inferred, tmp_path):
    for name in "qr":
        cut = slice_graph(half_inferred, name)
        assert [cut.to_json()["links"][0][key] for key in ("dtype", "shape", "bytes")] == [None] * 3
        assert [warning.rule for warning in cut.warnings] == ["unknown-rank"]
        save(cut.remaining, tmp_path / "half.air")
        assert load(tmp_path / "half.air").nodes[0].outputs[0].is_blank
        assert problems(cut) == ""
    assert [joint.unknown for joint in chain_in_parts(half_inferred, 4).joints] == [0, 1, 1]
    assert Probe(half_inferred, 2).graph.nodes[-1].input_descs[0].is_blank
    assert extract(half_inferred, nodes="r").graph.nodes[0].outputs[0].is_blank
    assert check_graph(half_inferred) == ()


def test_a_default_does_not_overrule_the_producer(half_inferred):
    cut = slice_graph(half_inferred, "p")
    assert str(cut.links[0].descriptor) == str(cut.remaining.nodes[0].outputs[0]) == "int32[3, 4]"
    assert (cut.warnings, problems(cut)) == ((), "")


def test_a_real_scalar_stays_one(tmp_path):
    graph = load(dump(tmp_path, ("p", ROWS, ROWS), ("sum", ROWS, DEFAULT), ("r", DEFAULT, DEFAULT)))
    cut = slice_graph(graph, "sum")
    assert (cut.crossing_bytes, cut.warnings, problems(cut)) == (4, (), "")


def test_a_default_taken_for_a_scalar_fails_the_check(half_inferred):
    scalar = Descriptor(dtype="float32", shape=())
    cut = slice_graph(half_inferred, "p")
    assert "in the remaining graph" in problems(cut, remaining=with_node(cut.remaining, 0, outputs=(scalar,)))
    assert "GE's default" in problems(slice_graph(half_inferred, "r").with_descriptors({Port("r"): scalar}))


def test_the_plain_one_of_two_keys_is_current(tmp_path):
    message = compressed()
    message.attr["attr_name_enum"].list.s[3] = b"format_for_int"
    described = message.graph[0].op[2].output_desc[0]
    described.layout, described.shape.dim[:] = "NC1HWC0", [1, 1, 2, 2, 16]
    described.attr["\0\x04"].i, described.attr["format_for_int"].i = 0, 3
    cut = slice_graph(opened(tmp_path, om(partitions(message))), "scale")
    save(cut.sliced, tmp_path / "half.txt")
    written = load(tmp_path / "half.txt").node("scale").outputs[0]
    assert (cut.links[0].descriptor.layout, written.layout, written.attrs["format_for_int"]) == (*["NC1HWC0"] * 2, 3)
    stale = replace(written, layout="NCHW", extras={"ge.layout": "NC1HWC0"})
    assert "five dimensions" in problems(cut.with_descriptors({Port("scale"): stale}))


NESTED = """
g (float[n, 2] x, bool flag) => (float[n, 2] y) <float[2, 2] w = {1, 2, 3, 4}, int64[2] form = {0, 2}> {
  h = Relu(x)
  turns = Constant<value = int64 {2}>()
  half = Constant<value = float {0.5}>()
  y = If(flag) <
    then_branch = taken () => (float[n, 2] t) {
      a = MatMul(h, w)
      t = Loop(turns, , a) <body = body (int64 i, bool on, float[n, 2] v) => (bool go, float[n, 2] next) {
        go = Identity(on)
        b = MatMul(v, w)
        c = Mul(b, half)
        d = Add(c, h)
        next = Reshape(d, form)
      }>
    },
    else_branch = other () => (float[n, 2] e) { e = Neg(h) }>
}"""


@pytest.mark.parametrize(("graph", "name", "inputs"), [("taken", "a", ["h"]), ("body", "b", ["i", "on", "v", "h"])])
def test_a_subgraph_gets_copies_of_outer_constants(graph, name, inputs, tmp_path, cli):
    model, cut = onnx_models.saved(NESTED, tmp_path), ("--graph", graph, "--cut", name)
    assert cli("slice", model, *cut, "--out", tmp_path / "h").code == 0
    onnx_models.assert_valid(tmp_path / "h/sliced.onnx", tmp_path / "h/remaining.onnx")
    assert onnx_models.names(onnx.load(tmp_path / "h/sliced.onnx").graph.input) == inputs
    assert cli("verify", model, *cut, "--json").json["numeric"]["verdict"] == "equal"

    x, given, boundary = onnx_models.floats(3, 2), tmp_path / "x.npz", tmp_path / "boundary.npz"
    numpy.savez(given, x=x, flag=True)
    assert cli("verify", model, *cut, "--inputs", given, "--save-boundary", boundary).code == 0
    expected = x.clip(0) @ numpy.linalg.matrix_power(numpy.array([[1, 2], [3, 4]]), 1 + (graph == "body"))
    numpy.testing.assert_allclose(numpy.load(boundary)[name], expected, rtol=1e-5)
    assert cli("slice", model, *cut, "--inputs", given).code == 0
    numpy.savez(given, x=x, flag=False)
    assert "does not run 'taken'" in cli("verify", model, *cut, "--inputs", given).err


def test_an_outer_constant_taken_as_an_input_fails_the_check(tmp_path):
    cut = slice_graph(load(onnx_models.saved(NESTED, tmp_path)), "a", subgraph="taken")
    wrong, nesting = with_node(cut.graph, cut.graph.positions["w"], type="Data"), [cut.root, cut.scope.graph]
    assert "has become an input" in verify_structure(wrong, wrong, None, {}, nesting=nesting)[0]


BROKEN = {
    "'lost:0'": op("b", "Op", "a", "lost"),
    "'later'": op("b", "Op", "a", after=["later"]),
    "'a:3'": op("b", "Op", ("a", 3)),
    "cycle": op("b", "Op", "a", "b"),
    "'body'": op("b", "Op", "a", subgraphs=[graph_of(name="body", missing=True)]),
    "'deep:0'": op("b", "Op", "a", subgraphs=[graph_of(op("inner", "Op", "deep"), name="body")]),
}


@pytest.mark.parametrize("named", BROKEN)
def test_an_inherited_error_is_a_warning(named):
    graph = graph_of(op("x", "Data"), op("a", "Op", "x"), BROKEN[named])
    cuts = (slice_graph(graph, "a"), slice_graph(graph, "b"), chain_in_parts(graph, 2))
    for result in (*cuts, extract(graph, nodes=["a", "b"])):
        assert any(named in each.message for each in result.warnings)


def test_silence_on_a_dangling_edge_fails_the_check():
    cut = slice_graph(graph_of(op("a", "Op", "lost"), op("b", "Op", "a")), "a")
    assert (problems(cut), "'lost:0'" in problems(cut, {**cut.to_json(), "warnings": []})) == ("", True)


def test_four_bit_numbers_are_counted_packed(tmp_path, cli):
    text = """g (float[3, 5] x) => (float[3, 5] y) <float s = {0.5}> {
        q = QuantizeLinear<output_dtype = 22>(x, s)
        y = DequantizeLinear(q, s) }"""
    model = onnx_models.saved(text, tmp_path)
    (sent,) = cli("verify", model, "--cut", "q", "--json").json["numeric"]["runs"][0]["boundary"]
    assert sent["nbytes"] == cli("slice", model, "--cut", "q", "--json").json["links"][0]["bytes"] == 8


@pytest.mark.parametrize(
    ("taken", "severity"),
    [
        ("DT_INT32 shape { dim: 12 }", "note"),
        ("DT_INT32 shape { dim: 11 }", "warning"),
        ("DT_INT8 shape { dim: 12 }", "warning"),
    ],
)
def test_a_removed_reshape_is_only_a_note(taken, severity, tmp_path):
    graph = load(dump(tmp_path, ("p", f"dtype: {taken}", ROWS)))
    assert [finding.severity for finding in check_graph(graph)] == [severity]


@needs_corpus
@pytest.mark.parametrize("name", ["a3c_pong*", "atc_msit_test*", "atc_tf*", "autoencoder*", "ncf*", "unet*00001*"])
def test_compiled_graphs_have_no_faulty_edge_and_keep_their_scalars(name):
    (path,) = (CORPUS / "ascend").glob(name)
    root = load(path)
    assert {each.severity for each in check_graph(root) if each.rule == "descriptor-mismatch"} <= {"note"}
    for graph in (scope.graph for scope in scopes(root)):
        for node in graph.nodes:
            assert all(
                produced_at(graph, Port(node.name, n)).shape == each.shape for n, each in enumerate(node.outputs)
            )


def test_a_reference_to_nothing_is_warned_of_in_a_graph_without_subgraphs():
    lost = replace(op("a", "Neg", "x"), outputs=(Descriptor(attrs={"RefFromNode": "gone", "RefFromIndex": 0}),))
    graph = graph_of(op("x", "Data"), lost, op("b", "Neg", "a"))
    (error,) = check_graph(graph)
    for part in (slice_graph(graph, "x"), extract(graph, nodes="a")):
        assert any(error.message in warning.message for warning in part.warnings)
