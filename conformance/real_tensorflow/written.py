"""Graphs that TensorFlow itself writes. Each builder fills the default graph and returns the tensors to compare."""

import inspect

import numpy as np
import tensorflow as tf

v1, raw = tf.compat.v1, tf.raw_ops

UNARY = """Abs Ceil Cos Elu Erf Erfc Exp Floor Identity LeakyRelu Log Log1p LogSoftmax Neg OnesLike Rank Reciprocal Relu
Relu6 Round Rsqrt Selu Shape Sigmoid Sign Sin Softmax Softplus Softsign Sqrt Square StopGradient Tanh ZerosLike"""
BINARY = """Add AddV2 Div Equal FloorDiv FloorMod Greater GreaterEqual Less LessEqual Maximum Minimum Mul NotEqual Pow
RealDiv SquaredDifference Sub"""


def _weight(*shape):
    return tf.constant(np.random.default_rng(sum(shape)).normal(size=shape) / 2, tf.float32)


def network():
    x = v1.placeholder(tf.float32, [None, 9, 9, 4], "image")
    x = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, _weight(3, 3, 4, 6), 1, "SAME"), _weight(6)))
    x = tf.nn.conv2d(x, _weight(2, 3, 3, 4), [1, 2, 1, 1], [[0, 0], [2, 1], [0, 1], [0, 0]])
    x = tf.nn.conv2d(x, _weight(2, 2, 4, 4), 1, "VALID", dilations=2)
    scale = tf.abs(_weight(4))
    x = raw.FusedBatchNormV3(x=x, scale=scale, offset=_weight(4), mean=scale, variance=scale, is_training=False)[0]
    x = tf.nn.avg_pool2d(tf.nn.max_pool2d(x, 2, 1, "SAME"), 2, 1, "VALID")
    tokens = tf.reshape(x, [tf.shape(x)[0], -1, 4])
    attended = tf.nn.softmax(tf.matmul(tokens, tokens, transpose_b=True) / 20) @ tf.nn.gelu(tokens)
    return [tf.matmul(tf.reduce_mean(attended, 1), _weight(3, 4), transpose_b=True)]


def loops():
    """TensorFlow 1 control flow: a loop within a loop, and a condition."""
    v1.disable_control_flow_v2()
    x = v1.placeholder(tf.float32, [3], "x")

    def inner(value):
        return v1.while_loop(lambda j, _: j < 2, lambda j, v: (j + 1, tf.tanh(v) + x), [0, value])[1]

    result = v1.while_loop(lambda i, _: i < 3, lambda i, v: (i + 1, inner(v) * 0.5), [0, x])[1]
    chosen = v1.cond(tf.reduce_sum(result) > 0, lambda: result + 1, lambda: -result)
    v1.enable_control_flow_v2()
    return [result, chosen]


def functions():
    """TensorFlow 2 control flow, whose bodies are in the GraphDef's library."""
    x = v1.placeholder(tf.float32, [3], "x")
    result = tf.while_loop(lambda i, _: i < 3, lambda i, v: (i + 1, tf.sin(v) + x), [0, x])[1]
    return [tf.cond(result[0] > 0, lambda: result * 2, lambda: result - 2)]


def operators():
    """Every other operator of the built-in library."""
    x, y = v1.placeholder(tf.float32, [2, 3], "x"), v1.placeholder(tf.float32, [2, 3], "y")
    graph, mask, axis = v1.get_default_graph(), x > y, tf.constant(1)
    calls = [(op, [x]) for op in UNARY.split()] + [(op, [x, y]) for op in BINARY.split()]
    calls += [(op, [x, axis]) for op in ("Mean", "Sum", "Max", "Min", "Prod", "ArgMax", "ExpandDims")]
    calls += [("LogicalNot", [mask]), ("LogicalAnd", [mask, x > 1]), ("LogicalOr", [mask, x > 1])]
    calls += [("Select", [mask, x, y]), ("SelectV2", [mask, x, y])]
    results = [_call(op, inputs) for op, inputs in calls]
    variable = raw.VariableV2(shape=[2, 3], dtype=tf.float32)
    with graph.control_dependencies([tf.no_op()]):
        results.append(raw.Assign(ref=variable, value=x))
    return [
        *results,
        *tf.split(x, 3, 1),
        *tf.unstack(x),
        *tf.unique(tf.reshape(tf.round(x), [-1])),
        tf.concat([x, y, x], 1),
        tf.stack([x, y], 1),
        tf.add_n([x, y, x]),
        tf.cast(x * 9, tf.int64),
        tf.cast(x, tf.float16) * np.float16([1.5, 2, 2]),
        tf.cast(x, tf.float64) + tf.constant(0.1, tf.float64, [2, 3]),
        tf.nn.leaky_relu(x - 1, 0.3),
        tf.transpose(x),
        tf.slice(x, [0, 1], [2, 1]),
        x[::-1, None, 1:],
        tf.squeeze(x[:1, :1], 0),
        tf.pad(x, [[1, 0], [0, 2]]),
        tf.tile(x, [2, 1]),
        tf.fill(tf.shape(x), 2.0),
        tf.range(tf.shape(x, tf.int64)[1]),
        tf.gather(x, [2, 0], axis=1),
        raw.BatchMatMul(x=x[None], y=y[None], adj_y=True),
        raw.RandomUniform(shape=[2], dtype=tf.float32, seed=1, seed2=2),
        raw.RandomStandardNormal(shape=[2], dtype=tf.float32, seed=1, seed2=2),
    ]


def _call(op, inputs):
    function = getattr(raw, op)
    return function(**dict(zip(inspect.signature(function).parameters, inputs, strict=False)))
