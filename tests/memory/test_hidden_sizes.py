"""Sizes that a graph does not show: those inside a called function, and those that a GraphDef leaves open."""

import onnx
import pytest
from onnx import parser

from graphtools import SliceError, load, slice_graph
from graphtools.memory import memory_use
from graphtools.search import chain_at, chain_within, tensor_sizes
from graphtools.search.crossing import crossing_sizes
from graphtools.search.passable import passable_chain

CALLING = """<ir_version: 9, opset_import: ["": 18, "f": 1]>
g (float[4, 8] x, bool c) => (float[4, 8] y) {{ a = Relu(x) {} y = Tanh(b) }}
<domain: "f", opset_import: ["": 18]> Big (p) => (q) {{
    s = Constant <value = int64[3] {{1000, 4, 8}}> () e = Expand(p, s)
    z = Constant <value = int64[1] {{0}}> () q = ReduceSum <keepdims = 0> (e, z) }}"""
IN_A_BRANCH = """b = If(c) <
    then_branch = t () => (float[4, 8] u) { u = f.Big(a) }, else_branch = e () => (float[4, 8] v) { v = Neg(a) }>"""
FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
FROZEN = f"""
node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }}
    attr {{ key: "shape" value {{ shape {{ dim {{ size: -1 }} dim {{ size: 8 }} }} }} }} }}
node {{ name: "w" op: "Const" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} attr {{ key: "value" value {{
    tensor {{ dtype: DT_FLOAT tensor_shape {{ dim {{ size: 8 }} dim {{ size: 100 }} }} float_val: 1 }} }} }} }}
node {{ name: "w/read" op: "Identity" input: "w" {FLOAT} }}
node {{ name: "a" op: "MatMul" input: "x" input: "w/read" {FLOAT} }}
node {{ name: "b" op: "Relu" input: "a" {FLOAT} }}
"""
CALL = """node { name: "call" op: "PartitionedCall" input: "b" attr { key: "f" value { func { name: "f" } } }
    attr { key: "Tin" value { list { type: DT_FLOAT } } } attr { key: "Tout" value { list { type: DT_FLOAT } } } }"""
BRANCH = f"""
node {{ name: "p" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_BOOL }} }}
    attr {{ key: "shape" value {{ shape {{ }} }} }} }}
node {{ name: "switch" op: "Switch" input: "b" input: "p" {FLOAT} }}
node {{ name: "no" op: "Tanh" input: "switch" {FLOAT} }}
node {{ name: "yes" op: "Neg" input: "switch:1" {FLOAT} }}
node {{ name: "merge" op: "Merge" input: "no" input: "yes" {FLOAT} attr {{ key: "N" value {{ i: 2 }} }} }}
node {{ name: "c" op: "Relu" input: "merge" {FLOAT} }}
versions {{ producer: 1000 }}
"""


def calling(folder, call):
    onnx.save(parser.parse_model(CALLING.format(call)), folder / "m.onnx")
    return folder / "m.onnx"


def frozen(folder, more=""):
    (folder / "m.pbtxt").write_text(FROZEN + more)
    return load(folder / "m.pbtxt")


def test_a_call_holds_its_constants_and_its_inner_tensors(tmp_path):
    graph = load(calling(tmp_path, "b = f.Big(a)"))
    x_a_b, flag, constants = 3 * 128, 1, 8 * (3 + 1)
    assert chain_within(graph, 200_000).peaks == [1000 * 128 + x_a_b + flag + constants]


def test_nothing_is_promised_of_a_call_that_cannot_be_opened(tmp_path):
    graph = load(calling(tmp_path, IN_A_BRANCH))
    assert tensor_sizes(graph).has_gaps
    with pytest.raises(SliceError, match="what fits cannot be told"):
        chain_within(graph, 2000)


@pytest.mark.parametrize("command", ["chain", "verify"])
def test_a_budget_counts_what_a_function_holds(cli, tmp_path, command):
    path = calling(tmp_path, "b = f.Big(a)")
    assert "'b/Expand' (Expand) needs 128.2 kB" in cli(command, path, "--max-bytes", "2kB").err
    assert cli(command, path, "--max-bytes", "129kB").code == 0


def test_the_open_sizes_of_a_graphdef_can_be_set(tmp_path):
    graph = frozen(tmp_path)
    use = memory_use(graph, tensor_sizes(graph, {"x[0]": 5}))
    assert (use.peak_bytes, sum(use.macs), use.unsized) == (4 * 5 * (8 + 100 + 100), 5 * 8 * 100, [])
    cut = slice_graph(graph, "a")
    assert [each.text for each in crossing_sizes(cut, {"x[0]": 5}).values()] == ["2,000"]
    assert cut.remaining.nodes[0].outputs[0].shape == (-1, 100)


def test_a_function_of_a_graphdef_is_not_counted_as_empty(tmp_path):
    graph = frozen(tmp_path, CALL)
    use = memory_use(graph, tensor_sizes(graph))
    assert ("call (subgraphs)" in use.unsized, use.uncounted) == (True, ["call"])


def test_a_boundary_that_leaves_a_branch_keeps_to_the_budget(tmp_path):
    graph = frozen(tmp_path, BRANCH)
    sizes = tensor_sizes(graph)
    chain = chain_at(graph, ["no"], sizes=sizes)
    need = max(passable_chain(chain, sizes).needs)
    assert max(passable_chain(chain, sizes, need).needs) == need
    with pytest.raises(SliceError, match="cannot cut inside"):
        passable_chain(chain, sizes, need - 1)


def test_a_peak_that_is_only_a_lower_bound_is_not_exit_0(cli, tmp_path):
    nodes = '[{"name": "x", "type": "Data"}, {"name": "y", "type": "Mystery", "inputs": ["x"]}]'
    (file := tmp_path / "g.json").write_text(f'{{"nodes": {nodes}}}')
    done = cli("memory", file, "--json")
    assert (done.code, bool(done.json["unsized"])) == (1, True)
