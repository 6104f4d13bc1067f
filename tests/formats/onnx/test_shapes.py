"""Inferred shapes, against those of real runs at several sizes."""

import itertools
import random
import subprocess
import sys
from unittest.mock import patch

import numpy
import onnx
import pytest
from onnx import shape_inference

from graphtools import load
from graphtools.formats.onnx.inference import forget_shapes
from graphtools.formats.onnx.shapes import walk
from graphtools.formats.onnx.values import with_subgraphs
from tests.corpus import CORPUS, needs_corpus
from tests.onnx_models import parse, saved, sparse_weight
from tests.real_shapes import false_claims, inferred, real_shapes

NUMBERS = {"zero": 0, "one": 1, "two": 2, "three": 3, "five": 5, "minus": -1, "less": -3, "end": 2**63 - 1}
NUMBERS |= {"start": -(2**63)}
CONSTANTS = ", ".join(f"int64[1] {name} = {{{number}}}" for name, number in NUMBERS.items())
INPUTS = "float[n, m, 4] x, float[k, 1, 4] other, int64[1] free"
SIZES = "s = Shape(x)  n = Gather(s, zero)  m = Gather(s, one)"


def checked(tmp_path, nodes, functions=""):
    """What is inferred, once every run that the model accepts has borne it out."""
    weights = f"{CONSTANTS}, float[1, 1, 3] kernel = {{1, 2, 3}}"
    path = saved(f"g ({INPUTS}) => (float[n, m, 4] x) <{weights}> {{ {SIZES} {nodes} }} {functions}", tmp_path)
    claims, run, runs = inferred(load(path)), real_shapes(path), 0
    joined = [name for node in onnx.load(path).graph.node if node.op_type == "Concat" for name in node.input]
    for n, m, free in itertools.product((1, 2, 7), (1, 3, 6), (-1, 0, 1, 2)):
        dims = {"n": n, "m": m, "k": 7 if n == 1 else 1}
        feeds = {"x": numpy.ones((n, m, 4), "f"), "other": numpy.ones((dims["k"], 1, 4), "f")}
        seen = run(feeds | {"free": numpy.array([free])})
        # onnxruntime joins an empty tensor to any other, which ONNX forbids.
        if seen and not any(0 in seen.get(name, ()) for name in joined):
            assert not false_claims(claims, seen, dims), nodes
            runs += 1
    return claims if runs else None


@pytest.mark.parametrize(
    ("nodes", "shape"),
    [
        ("t = Concat<axis = 0>(n, m, two, minus)  y = Reshape(x, t)", "[n, m, 2, 2]"),
        ("t = Concat<axis = 0>(minus, two)  y = Reshape(x, t)", "[2*n*m, 2]"),
        ("y = Concat<axis = 1>(x, x)", "[n, 2*m, 4]"),
        ("y = Flatten<axis = 2>(x)", "[n*m, 4]"),
        ("h = Div(m, two)  y = ConstantOfShape(h)", "[floor(m/2)]"),
        ("a = Squeeze(m)  b = Squeeze(zero)  c = Squeeze(one)  y = Range(b, a, c)", "[m]"),
        ("d = Div(m, less)  a = Squeeze(d)  b = Squeeze(zero)  c = Squeeze(one)  y = Range(a, b, c)", "[?]"),
        ("y = Slice(x, zero, five, one)", "[n, Min(5, m), 4]"),
        ("y = Slice(x, zero, one, one)", "[n, ?, 4]"),
        ("y = Slice(x, free, five, one)", "[n, ?, 4]"),
        ("y = Slice(x, zero, two, free)", "[?, ?, ?]"),
        ("d = Slice(s, free, three)  y = ConstantOfShape(d)", "[*]"),
        ("y = Add(x, other)", "[Max(n, k), m, 4]"),
        ("f = Flatten(x)  a = Squeeze(two)  t = STFT(f, a, , a)  y = Transpose(t)", "[2, ?, ?, n]"),
        ("y = Squeeze(x)", "[*]"),
        ("y = Squeeze(x, free)", "[*]"),
        ("t = Sub(n, one)  u = Concat<axis = 0>(t, minus)  y = Reshape(x, u)", "[?, ?]"),
        (
            "z = Slice(x, one, end, one)  t = Shape(z)  f = Gather(t, one)  u = Concat<axis = 0>(f, minus, zero)"
            "  y = Reshape(z, u)",
            "[?, ?, 4]",
        ),
        (
            "t = Transpose<perm = [1, 0, 2]>(x)  a = Add(x, t)  u = Concat<axis = 0>(minus, two)  y = Reshape(a, u)",
            "[2*Max(n, m)**2, 2]",
        ),
        ("y = Slice(x, minus, end, two, minus)", "[n, m, ?]"),
        ('w = ReduceSum(x, one)  y = ConvTranspose<strides = [3], auto_pad = "SAME_UPPER">(w, kernel)', "[n, 1, 12]"),
        ('w = ReduceSum(x, one)  y = ConvTranspose<strides = [4], auto_pad = "SAME_UPPER">(w, kernel)', "[n, 1, ?]"),
        (
            'w = ReduceSum(x, one)  y = ConvTranspose<strides = [3], output_padding = [2], auto_pad = "SAME_UPPER">'
            "(w, kernel)",
            "[n, 1, ?]",
        ),
        ("a = NonZero(x)  b = NonZero(other)  y = Concat<axis = 1>(a, b)", "[3, ?]"),
        (
            "t = Concat<axis = 0>(minus, m, minus)  l = Shape(t)  u = ConstantOfShape<value = int64[1] {1}>(l)"
            "  e = Equal(t, minus)  w = Where(e, u, t)  y = Expand(other, w)",
            "[k, m, 4]",
        ),
        ("t = Transpose<perm = [2, 1, 0]>(other)  y = Conv<strides = [2]>(t, kernel)", "[4, 1, floor(k/2 - 3/2) + 1]"),
        (
            "c = Cast<to = 9>(free)  y = If(c) <then_branch = t () => (float[?] a) { a = ConstantOfShape(s) },"
            " else_branch = e () => (float[?] b) { b = Concat<axis = 0>(x, x) }>",
            "[?, m, 4]",
        ),
    ],
)
def test_what_is_known_and_what_stays_open(tmp_path, nodes, shape):
    assert checked(tmp_path, nodes)["y"].shape_text == shape


def random_nodes(chance):
    numbers, tensors, lines = [*NUMBERS, "n", "m", "n", "m", "free"], ["x"], []
    for step in range(chance.randint(1, 4)):
        a, b, c = (chance.choice(numbers) for _ in range(3))
        small = [name for name in numbers if name not in ("start", "end")]
        p, q, pad = chance.choice(small), chance.choice(small), chance.choice(["zero", "two", "n", "m"])
        x, y, z = chance.choice(tensors), chance.choice(tensors), f"t{step}"
        axis, stride = (chance.choice(["zero", "one", "minus"]), chance.choice(["one", "one", "two", "minus"]))
        listed = f"l{step} = Concat<axis = 0>"
        window = f"strides = [{chance.randint(1, 3)}], " + chance.choice(
            ["pads = [1, 1]", "pads = [0, 1]", 'auto_pad = "SAME_UPPER"', 'auto_pad = "VALID"']
        )
        turned = f"r{step} = ReduceSum({x}, minus)  w{step} = Transpose<perm = [0, 2, 1]>(r{step})"
        pool = f"{chance.choice(['MaxPool', 'AveragePool'])}<kernel_shape = [2], ceil_mode = {chance.randint(0, 1)}"
        choices = [
            f"{z} = Slice({x}, {a}, {b}, {axis}, {stride})",
            f"{z} = Slice({x}, {a}, {c}, {axis})",
            f"{z} = Add({x}, {y})",
            f"{z} = Concat<axis = 1>({x}, {y})",
            f"{listed}({p}, {q}, minus)  {z} = Reshape({x}, l{step})",
            f"{listed}({p}, {q}, one)  {z} = Expand({x}, l{step})",
            f"{listed}({p}, one, two)  {z} = Tile({x}, l{step})",
            # onnxruntime 1.23 crashes if a Pad crops more than there is.
            f"{listed}({pad}, m, zero, {'minus' if x == 'x' else pad}, one, zero)  {z} = Pad({x}, l{step})",
            f"{z}, rest{step} = Split<axis = 1, num_outputs = 2>({x})",
            f"{turned}  {z} = {chance.choice(['Conv', 'ConvTranspose'])}<{window}>(w{step}, kernel)",
            f"{turned}  c{step} = Concat<axis = 2>(w{step}, w{step}, w{step})"  # so that a window fits
            f"  {z} = {pool}, dilations = [{chance.randint(1, 2)}], {window}>(c{step})",
        ]
        sizes = [
            f"v{step} = {chance.choice(['Add', 'Sub', 'Mul'])}({p}, {q})",
            f"v{step} = Div({p}, {chance.choice(['two', 'less', 'm'])})",
            f"s{step} = Shape({x})  v{step} = Gather(s{step}, {axis})",
        ]
        lines += [chance.choice(choices), chance.choice(sizes)]
        tensors.append(z)
        numbers += [f"v{step}"] * 4
    return "  ".join(lines)


def test_no_random_model_is_said_to_have_a_shape_that_a_run_belies(tmp_path):
    chance, ran = random.Random(0), 0
    for _ in range(150):
        try:
            ran += checked(tmp_path, random_nodes(chance)) is not None
        except Exception as error:
            if "onnxruntime" not in type(error).__module__:  # it refuses to load some
                raise
    assert ran > 50


@needs_corpus
@pytest.mark.parametrize("path", sorted(CORPUS.glob("onnx/*.onnx")), ids=lambda path: path.stem)
def test_real_files_get_every_size_that_onnx_finds_in_the_whole_model(path):
    model = onnx.load(path, load_external_data=False)
    defaults = {value.name for value in model.graph.input if model.ir_version >= 4}
    kept = [tensor for tensor in model.graph.initializer if tensor.name not in defaults]
    del model.graph.initializer[:]
    model.graph.initializer.extend(kept)
    for graph in with_subgraphs(model.graph):
        forget_shapes(graph)
    ours = walk.Inference(model).root
    for value in shape_inference.infer_shapes(model, data_prop=True).graph.value_info:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            assert not dim.HasField("dim_value") or ours.fact(value.name).shape[axis] == dim.dim_value, value.name


def shapes(tmp_path, model):
    return {name: str(each) for name, each in inferred(load(saved(model, tmp_path))).items()}


def test_a_name_that_looks_like_a_formula_is_only_a_name(tmp_path):
    model = parse(
        "g (float[a] x, float[n] z) => (float[?] y)"
        " { y = Neg(x) u = Concat<axis = 0>(x, x) v = Concat<axis = 0>(z, z) }"
    )
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "2*n"
    assert shapes(tmp_path, model) == {"y": "float32[2*n]", "u": "float32[?]", "v": "float32[?]"}


def test_a_size_that_was_recorded_on_some_data_does_not_count(tmp_path):
    text = "g (float[3] x) => (float[1, 2] y) <int64[1, 2] i> { i = NonZero(x)  y = Cast<to = 1>(i) }"
    assert str(load(saved(text, tmp_path)).node("i").outputs[0]) == "int64[1, ?]"


@pytest.mark.parametrize("name", ["?", "None", "-1"])
def test_dimensions_with_a_placeholder_for_a_name_may_differ(tmp_path, name):
    model = parse(
        "g (float[a, b] x) => (float[?] y)"
        " { p = Shape<end = 1>(x)  q = Shape<start = 1>(x)  d = Sub(q, p)  y = ConstantOfShape(d) }"
    )
    for dim in model.graph.input[0].type.tensor_type.shape.dim:
        dim.dim_param = name
    assert shapes(tmp_path, model)["y"] == "float32[?]"


def test_a_sparse_weight_and_a_function_are_followed(tmp_path):
    function = '<domain: "local", opset_import: ["" : 21]> F (p) => (q) { q = Neg(p) }'
    model = parse("g (float[n] x) => (float[?] y) { b = Identity(w) y = local.F(x) }" + function)
    model.graph.sparse_initializer.append(sparse_weight("w"))
    assert shapes(tmp_path, model) == {"b": "float32[4]", "y": "float32[n]"}


def test_like_nodes_are_inferred_once_and_later_ones_not_at_all(tmp_path):
    graph = load(saved("g (float[4] x) => (float[4] y) { a = Neg(x) b = Neg(a) c = Abs(b) y = Exp(c) }", tmp_path))
    with patch.object(shape_inference, "infer_shapes", wraps=shape_inference.infer_shapes) as infer:
        assert (str(graph.node("c").outputs[0]), infer.call_count) == ("float32[4]", 2)


def test_past_the_limit_sizes_stay_open(tmp_path):
    text = "g (float[n] x) => (float[?] y) { a = Concat<axis = 0>(x, x) y = Concat<axis = 0>(a, x) }"
    with patch.object(walk, "MOST_SYMBOLIC", 1):
        assert shapes(tmp_path, text) == {"a": "float32[2*n]", "y": "float32[?]"}


def test_a_model_without_size_arithmetic_does_not_load_sympy(tmp_path):
    path = saved("g (float[n] x) => (float[n] y) { y = Add(x, x) }", tmp_path)
    script = "import sys, graphtools; print(graphtools.load(sys.argv[1]).node('y').outputs[0], 'sympy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "float32[n] False\n"
