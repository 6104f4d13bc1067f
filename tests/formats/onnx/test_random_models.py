"""Random models with dynamic sizes, nested control flow, functions, stale records and shuffled nodes."""

import tempfile
from itertools import count
from pathlib import Path

import numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from graphtools import load, save, slice_graph, verify_structure
from graphtools.runtime import probe_boundary
from tests.onnx_models import assert_same_outputs, assert_valid, export, floats, parse, saved

KINDS = ["unary", "binary", "weight", "constant", "split", "sequence", "reshape", "function", "contrib"]
CONTROL_FLOW = ["If", "Loop", "Scan"]
FUNCTION = parse('g () => () {} <domain: "local", opset_import: ["" : 21]> Twice (a) => (b) { b = Add(a, a) }')


def value(name, dtype=TensorProto.FLOAT, shape=("n", 4)):
    return helper.make_tensor_value_info(name, dtype, shape)


class Body:
    """The nodes of one graph. Every tensor in `visible` is float[n, 4]."""

    def __init__(self, draw, visible, numbers, depth):
        self.draw, self.visible, self.numbers, self.depth = draw, list(visible), numbers, depth
        self.nodes, self.weights, self.made = [], [], []
        for _ in range(draw(st.integers(1, 2) if depth else st.integers(2, 8))):
            self.made.append(self.step(draw(st.sampled_from(KINDS + CONTROL_FLOW * (2 - depth)))))
            self.visible.append(self.made[-1])

    def fresh(self):
        return f"t{next(self.numbers)}"

    def pick(self):
        return self.draw(st.sampled_from(self.visible[::-1]))

    def node(self, op_type, *inputs, outputs=1, **attributes):
        made = [self.fresh() for _ in range(outputs)]
        # A node may have no name, or that of a tensor or of a node in another graph.
        name = self.draw(st.sampled_from([f"node_{made[0]}", "", f"t{len(self.nodes)}"]))
        self.nodes.append(helper.make_node(op_type, inputs, made, name, **attributes))
        return made[0] if outputs == 1 else made

    def weight(self, array):
        self.weights.append(numpy_helper.from_array(array, self.fresh()))
        return self.weights[-1].name

    def inner(self, *inputs):
        return Body(self.draw, [*self.visible, *inputs], self.numbers, self.depth + 1)

    def graph(self, inputs, outputs):
        return helper.make_graph(self.nodes, "body", inputs, outputs, self.weights)

    def step(self, kind):
        node, x = self.node, self.pick()
        match kind:
            case "unary":
                return node(self.draw(st.sampled_from(["Tanh", "Neg", "Abs"])), x)
            case "binary":
                return node(self.draw(st.sampled_from(["Add", "Sub", "Max"])), x, self.pick())
            case "weight":
                return node("Mul", x, self.draw(st.sampled_from(["shared", "default", None])) or self.weight(floats(4)))
            case "constant":
                return node("Clip", x, "", node("Constant", value_float=0.5))
            case "split":
                return node("Concat", *reversed(node("Split", x, outputs=2, axis=1, num_outputs=2)), axis=1)
            case "sequence":
                return node("SequenceAt", node("SequenceConstruct", x, self.pick()), self.weight(numpy.array(1)))
            case "reshape":  # inference cannot follow a shape through Abs
                return node("Reshape", x, node("Abs", node("Shape", self.pick())))
            case "function":
                return node("Twice", x, domain="local")
            case "contrib":
                return node("Gelu", x, domain="com.microsoft")
            case "If":
                then, otherwise = (body.graph([], [value(body.made[-1])]) for body in (self.inner(), self.inner()))
                return node("If", "flag", then_branch=then, else_branch=otherwise)
            case "Loop":
                turn, go, carried = self.fresh(), self.fresh(), self.fresh()
                body = self.inner(carried)
                inputs = [value(turn, TensorProto.INT64, ()), value(go, TensorProto.BOOL, ()), value(carried)]
                outputs = [value(body.node("Identity", go), TensorProto.BOOL, ()), value(body.made[-1])]
                return node("Loop", self.weight(numpy.array(2)), "", x, body=body.graph(inputs, outputs))
        state, row = self.fresh(), self.fresh()
        body = self.inner(state)
        graph = body.graph([value(state), value(row, shape=[4])], [value(body.node("Add", body.made[-1], row))])
        return node("Scan", x, self.pick(), body=graph, num_scan_inputs=1)


@st.composite
def models(draw):
    body = Body(draw, ["x", "z"], count(), 0)
    outputs = dict.fromkeys([body.made[-1], *draw(st.lists(st.sampled_from(body.visible), max_size=2))])
    inputs = [value("x"), value("z"), value("flag", TensorProto.BOOL, ()), value("default", shape=[4])]
    body.weights += [numpy_helper.from_array(floats(4) + 1, name) for name in ("shared", "default")]
    if draw(st.booleans()):
        body.nodes = draw(st.permutations(body.nodes))
    graph = body.graph(inputs, list(map(value, outputs)))
    # onnxruntime holds control flow to the recorded shapes, so the model itself would not run.
    can_be_stale = all(node.op_type not in CONTROL_FLOW for node in body.nodes)
    stale = [name for name in body.made if can_be_stale and name not in outputs and draw(st.booleans())]
    graph.value_info.extend(value(name, shape=[1, 4]) for name in stale)
    return helper.make_model(graph, ir_version=10, opset_imports=FUNCTION.opset_import, functions=FUNCTION.functions)


def feeds(rows, flag):
    given = {"x": floats(rows, 4), "z": floats(rows, 4)[::-1] * 2, "flag": numpy.array(flag)}
    return given | ({"default": floats(4) * 3} if flag else {})


def operations(graph):
    return st.sampled_from([node.name for node in graph.nodes if node.type not in ("NetOutput", "Const")][::-1])


@settings(max_examples=60)
@given(models(), st.data())
def test_any_cut_gives_valid_halves_that_are_bit_equal_at_any_size(model, data):
    with tempfile.TemporaryDirectory() as scratch:
        path = saved(model, Path(scratch))
        names = data.draw(st.lists(operations(load(path)), min_size=1, max_size=2))
        halves = export(path, names, Path(scratch))
        assert_valid(*halves)
        assert_same_outputs(path, halves, feeds(1, True))
        assert_same_outputs(path, halves, feeds(5, False))
        cut = slice_graph(load(path), names)
        assert verify_structure(cut.graph, cut.sliced, cut.remaining, cut.to_json()) == []


@settings(max_examples=25)
@given(models(), st.data())
def test_a_half_of_a_half_survives_the_native_format(model, data):
    with tempfile.TemporaryDirectory() as scratch:
        path = saved(model, Path(scratch))
        first = probe_boundary(slice_graph(graph := load(path), data.draw(operations(graph))))
        second = probe_boundary(slice_graph(first.remaining, data.draw(operations(first.remaining))))
        pieces = [Path(scratch, f"{number}.onnx") for number in range(3)]
        for piece, file in zip((first.sliced, second.sliced, second.remaining), pieces, strict=True):
            save(piece, file.with_suffix(".json"))
            save(load(file.with_suffix(".json")), file)
        assert_valid(*pieces)
        assert_same_outputs(path, pieces, feeds(3, True))
