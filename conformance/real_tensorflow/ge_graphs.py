"""GE graphs with the operators and forms that a GraphDef never turns into, each beside its value in numpy."""

import math

import numpy as np

from conformance.real_tensorflow.references import conv, gelu, normalised, softmax


def node(name, op_type, *inputs, subgraphs=(), **attrs):
    return {"name": name, "type": op_type, "inputs": inputs, "attrs": attrs, "subgraphs": subgraphs}


def const(name, array, layout=None):
    tensor = {"dtype": array.dtype.name, "shape": array.shape, "values": array.ravel().tolist()}
    return node(name, "Const", value={"$tensor": tensor}) | {"outputs": [{"layout": layout}]}


def data(name, index, dtype="float32"):
    return node(name, "Data", index=index) | {"outputs": [{"dtype": dtype}]}


def operators(x):
    """No shape is given anywhere, and only the input has a dtype. `x` is 2 by 4 by 5 by 5."""
    kernel = np.random.default_rng(1).normal(size=(3, 4, 2, 3)).astype("float32")
    row, flat = x[0, 0, 0], x.reshape(2, 100)
    cases = [
        (["Conv2D", "x", "oihw"], {"data_format": "NCHW", "pads": [0, 1, 2, 0]}, conv(x, kernel, (0, 1, 2, 0))),
        (["Conv2D", "x", "hwio"], {"data_format": "NCHW", "padding": "SAME"}, conv(x, kernel, (0, 1, 1, 1))),
        (["Conv2D", "x", "ohwi"], {"data_format": "NCHW", "strides": [1, 1, 2, 2]}, conv(x, kernel, (0,) * 4, 2)),
        (
            ["AvgPool", "x"],
            {"data_format": "NCHW", "ksize": [1, 1, 5, 1], "padding": "VALID"},
            x.mean(2, keepdims=True),
        ),
        (["SoftmaxV2", "x"], {"axes": [1]}, softmax(x, 1)),
        (["LogSoftmaxV2", "x"], {"axes": [1, 2]}, np.log(softmax(x, (1, 2)))),
        (["LayerNorm", "x", "row", "row"], {"begin_norm_axis": 2}, normalised(x, (2, 3), 1e-7) * row + row),
        (["Gelu", "x"], {}, gelu(x)),
        (["GeluV2", "x"], {}, x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))),
        (["Flatten", "x"], {}, flat),
        (["Flatten", "x"], {"axis": -1}, x.reshape(40, 5)),
        (["LeakyRelu", "x"], {}, np.maximum(x, 0)),
        (["Adds", "x"], {"value": 2}, x + 2),
        (["Muls", "x"], {"value": 0.5}, x / 2),
        (["AddV2", "x", "row"], {}, x + row),
        (["MatMulV2", "flat", "flat", "pair"], {"transpose_x2": True}, flat @ flat.T + row[:2]),
        (["BatchMatMul", "x", "x"], {"adj_x1": True}, x.swapaxes(2, 3) @ x),
        (["TransposeD", "x"], {"perm": [3, 0, 2, 1]}, x.transpose(3, 0, 2, 1)),
        (["PadD", "flat"], {"paddings": [[1, 0], [0, 2]]}, np.pad(flat, [[1, 0], [0, 2]])),
        (["StridedSliceD", "flat"], {"begin": [0, 1], "end": [1, 9], "strides": [1, 3]}, flat[:1, 1:9:3]),
        (["SplitD", "x"], {"split_dim": 1, "num_split": 2}, x[:, :2]),
        (["ConcatD", "x", "x", "x"], {"concat_dim": 1}, np.concatenate([x] * 3, 1)),
        (["ConcatV2D", "x", "x"], {"concat_dim": -1, "N": 2}, np.concatenate([x] * 2, -1)),
        (["Cast", "x"], {"dst_type": 3}, x.astype("int32")),
        *(
            ([f"Reduce{name}D", "x"], {"axes": [0, 3], "keep_dims": 1}, reduce(x, (0, 3), keepdims=True))
            for name, reduce in {"Mean": np.mean, "Sum": np.sum, "Max": np.max, "Min": np.min, "Prod": np.prod}.items()
        ),
    ]
    nodes = [
        data("x", 0),
        const("oihw", kernel),
        const("hwio", kernel.transpose(2, 3, 1, 0), "HWCN"),
        const("ohwi", kernel.transpose(0, 2, 3, 1), "NHWC"),
        const("row", row),
        const("pair", row[:2]),
        const("flat", flat),
        node("send", "Send", event_id=0),
        node("receive", "Recv", event_id=0),
        # TensorFlow refuses these names as they are.
        *(node(f"_case [{number}]", *call, **attrs) for number, (call, attrs, _) in enumerate(cases)),
        node("out", "NetOutput", *(f"_case [{number}]" for number in range(len(cases)))),
    ]
    return nodes, [expected for _, _, expected in cases]


def control_flow(x):
    def graph(name, inputs, *nodes, results):
        heads = [node(each, "Data", index=index) for index, each in enumerate(inputs)]
        return {"name": name, "nodes": [*heads, *nodes, node("out", "NetOutput", *results)]}

    def unary(op_type):
        return graph(op_type, "v", node("y", op_type, "v"), results=["y"])

    cond = graph("cond", "iv", const("three", np.int32(3)), node("go", "Less", "i", "three"), results=["go"])
    body = graph(
        "body",
        "iv",
        node("next", "Adds", "i", value=1),
        node("called", "PartitionedCall", "v", subgraphs=[unary("Sin")]),
        results=["next", "called"],
    )
    nodes = [
        data("x", 0),
        const("zero", np.int32(0)),
        const("one", np.int32(1)),
        const("no", np.bool_(False)),
        node("loop", "While", "zero", "x", subgraphs=[cond, body]),
        node("choice", "If", "no", "loop:1", subgraphs=[unary("Abs"), unary("Neg")]),
        node("case", "Case", "one", "choice", subgraphs=[unary("Abs"), unary("Exp"), unary("Cos")]),
        node("out", "NetOutput", "case", "loop:0"),
    ]
    return nodes, [np.exp(-np.sin(np.sin(np.sin(x)))), np.int32(3)]


def loop_with_attribute_inputs(x):
    """A Const made from an attribute must run in the frame of the TensorFlow 1 loop around it."""
    nodes = [
        data("x", 0),
        node("enter", "Enter", "x", frame_name="loop"),
        node("merge", "Merge", "enter", "next"),
        node("total", "ReduceMaxD", "merge", axes=[0, 1, 2, 3]),
        node("excess", "Adds", "total", value=-100.0),
        node("short", "Less", "excess", "zero"),
        node("zero", "ZerosLike", "total"),
        node("cond", "LoopCond", "short"),
        node("switch", "Switch", "merge", "cond"),
        node("double", "Muls", "switch:1", value=2.0),
        node("next", "NextIteration", "double"),
        node("exit", "Exit", "switch:0"),
        node("out", "NetOutput", "exit"),
    ]
    return nodes, [x * 2 ** math.ceil(math.log2(100 / x.max()))]
