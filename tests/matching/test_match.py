import numpy
import pytest
from onnx import numpy_helper

from graphtools import Port, Tensor, load
from graphtools.matching import match_graphs
from tests.corpus import CORPUS, needs_corpus
from tests.onnx_models import floats, parse, run, saved
from tests.sketch import graph_of, op


def partners(matching, name):
    found = matching.of_a(name)
    return found and [node.name for node in found.b]


def scalings(first, *lead):
    """Five Muls in a row, named by a counter that starts at `first`."""
    nodes = [op("x", "Data", index=0), *lead]
    for number in range(5):
        factor = op(f"k{first + number}", "Const", value=Tensor.from_numpy(numpy.array([number], "float32")))
        nodes += [factor, op(f"Mul_{first + number}", "Mul", nodes[-1].name, factor.name)]
    return graph_of(*nodes, op("out", "NetOutput", nodes[-1].name))


def test_shifted_counters_do_not_fool_it():
    matching = match_graphs(scalings(0), scalings(1, op("Relu_0", "Relu", "x")))
    assert [partners(matching, f"Mul_{n}") for n in range(5)] == [[f"Mul_{n + 1}"] for n in range(5)]
    assert matching.of_b("Relu_0") is None
    assert "neighbours" in matching.of_a("Mul_0").why


def test_names_settle_what_structure_cannot():
    def relus(*names):
        nodes = [op(name, "Relu", before) for before, name in zip(("x", *names), names, strict=False)]
        return graph_of(op("x", "Data", index=0), *nodes, op("out", "NetOutput", names[-1]))

    matching = match_graphs(relus("a", "b", "c"), relus("a", "new", "b", "c"))
    assert (matching.of_b("new"), partners(matching, "b")) == (None, ["b"])


def test_a_namesake_in_another_place_is_left_unpaired():
    def two_towers(first, second):
        inputs = op("x", "Data", index=0), op("y", "Data", index=1)
        return graph_of(*inputs, *first, *second, op("out", "NetOutput", first[-1].name, second[-1].name))

    a = two_towers([op("n", "Relu", "x"), op("p", "Exp", "n")], [op("q", "Tanh", "y")])
    b = two_towers([op("p", "Exp", "x")], [op("n", "Relu", "y"), op("q", "Tanh", "n")])
    assert match_graphs(a, b).of_a("n") is None


def test_an_expanded_onnx_operator_is_found_by_its_name():
    source = graph_of(op("x", "Data", index=0), op("Noise_3", "RandomNormalLike", "x"))
    parts = "PartitionedCall_Noise_3_Shape_7", "PartitionedCall_Noise_3_random_normal_8"
    compiled = graph_of(op("x", "Data", index=0), op(parts[0], "Shape", "x"), op(parts[1], "Random", parts[0]))
    assert partners(match_graphs(source, compiled), "Noise_3") == list(parts)


def test_cycles_and_dangling_inputs_are_matched_too():
    graph = graph_of(op("a", "Cast", "b"), op("b", "Cast", "a"), op("c", "Add", "a", "gone", None), op("d", "Op", "d"))
    assert [partners(match_graphs(graph, graph), name) for name in "abcd"] == [[name] for name in "abcd"]


@pytest.mark.parametrize("kind", ["QDQ", "dynamic", "extended"])
def test_paired_tensors_hold_the_same_values(kind, tmp_path):
    """By onnxruntime, on twins that its own tools make."""
    import onnx
    import onnxruntime
    from onnxruntime import quantization

    model = parse(
        """g (float[4, 16] x) => (float[4, 16] y) {
        [first] h = MatMul(x, a) [act] r = Relu(h)
        [second] m = MatMul(r, b) [bias] s = Add(m, c) [last] y = Tanh(s) }"""
    )
    del model.opset_import[1:]
    weights = floats(33, 16) / 4
    model.graph.initializer.extend(map(numpy_helper.from_array, (weights[:16], weights[16:32], weights[32]), "abc"))
    source, twin, feeds = saved(model, tmp_path), tmp_path / "twin.onnx", {"x": floats(4, 16)}
    if kind == "QDQ":
        samples = iter([feeds])
        reader = type("Reader", (), {"get_next": lambda _: next(samples, None)})()
        quantization.quantize_static(source, twin, reader)
    elif kind == "dynamic":
        quantization.quantize_dynamic(source, twin)
    else:
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath, options.log_severity_level = str(twin), 4
        onnxruntime.InferenceSession(source, options)

    def every_value(path):
        graph, opened = load(path), onnx.load(path)
        made = {name for node in opened.graph.node for name in node.output} - {"y"}
        opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in made)
        values = dict(run(saved(opened, tmp_path, "all.onnx"), feeds))
        return {
            Port(n.name, k): values[o.name] for n in graph.nodes for k, o in enumerate(n.outputs) if o.name in values
        }

    own, theirs, tensors = every_value(source), every_value(twin), match_graphs(load(source), load(twin)).tensors
    assert {Port("act"), Port("last")} <= tensors.keys()
    for port in own.keys() & tensors.keys():
        assert numpy.abs(own[port] - theirs[tensors[port].port]).max() < 0.1, port


@needs_corpus
def test_the_corpus_exports_pair_across_their_shift():
    matching = match_graphs(*(load(CORPUS / "faults" / f"export{n}.onnx") for n in (1, 2)))
    assert matching.tensors[Port("MatMul_0")].port == Port("MatMul_1")
    assert partners(matching, "Mul_3") == ["Mul_4"]


@needs_corpus
def test_a_real_fused_node_pairs_with_its_originals():
    names = ("data", "conv1", "bn_conv1", "scale_conv1", "conv1_relu", "pool1")
    kinds = ("Conv2D", "BatchNorm", "Scale", "Relu", "Pooling")
    source = graph_of(op("data", "Data", index=0), *map(op, names[1:], kinds, names))
    matching = match_graphs(source, load(CORPUS / "ascend" / "oam_ge_proto_00000062_Build.txt"))
    assert [node.name for node in matching.of_b("conv1conv1_relu").a] == list(names[1:5])
    assert matching.tensors[Port("conv1_relu")].port == Port("conv1conv1_relu")
    assert Port("bn_conv1") not in matching.tensors


def test_carriers_in_a_row_pair_in_their_order():
    def row(first, second, last):
        carriers = op(first, "Identity", "x"), op(second, "Identity", first)
        return graph_of(op("x", "Data", index=0), *carriers, op(last, last, second), op("out", "NetOutput", last))

    matching = match_graphs(row("a", "b", "Relu"), row("c", "d", "Tanh"))
    assert [partners(matching, name) for name in "ab"] == [["c"], ["d"]]
