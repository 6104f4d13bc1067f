"""Faults to plant in a twin. Each changes one node, or what that node alone reads, and keeps every shape."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy
import onnx
from onnx import NodeProto, helper, numpy_helper

WEIGHTED = {"Conv", "FusedConv", "ConvTranspose", "MatMul", "FusedMatMul", "Gemm", "MatMulInteger", "Attention"}
WEIGHTED |= {"QLinearConv"}
_WRONG_OPERATORS = {
    "Add": "Sub",
    "Sub": "Add",
    "Mul": "Add",
    "Relu": "Abs",
    "Erf": "Tanh",
    "Tanh": "Sigmoid",
    "Sigmoid": "Tanh",
    "Sqrt": "Abs",
    "LeakyRelu": "Elu",
    "ReduceMean": "ReduceMax",
    "GlobalAveragePool": "GlobalMaxPool",
}
_QUANTISED = {"DequantizeLinear": 1, "QLinearConv": 1, "QLinearAdd": 1, "QLinearMatMul": 1}
"""The operand that holds a scale. Its zero point follows it."""


class Victim:
    """A twin that is open for editing. Its large weights stay in their file, which the faulty twin shares."""

    def __init__(self, path: Path) -> None:
        self.model, self._folder = onnx.load(path, load_external_data=False), path.parent
        graph = self.model.graph
        self._constants = {each.name: each for each in graph.initializer}
        self._constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
        self._readers = Counter(name for node in graph.node for name in node.input)
        self.computed = {each.name for each in graph.input} - self._constants.keys()
        """The tensors that depend on the inputs' values, and not merely on their shapes."""
        for node in graph.node:
            if node.op_type != "Shape" and self.computed.intersection(node.input):
                self.computed.update(node.output)

    def candidates(self) -> list[str]:
        """The nodes that have a name of their own, and work on values."""
        names = Counter(node.name for node in self.model.graph.node)
        working = (n for n in self.model.graph.node if n.output[0] in self.computed or n.op_type in _QUANTISED)
        return [node.name for node in working if node.name and names[node.name] == 1]

    def node(self, name: str) -> NodeProto:
        return next(node for node in self.model.graph.node if node.name == name)

    def constant(self, node: NodeProto, number: int) -> Any:
        """The value of an operand that is a constant, or None."""
        tensor = self._constants.get(node.input[number]) if number < len(node.input) else None
        if tensor is None or not tensor.data_type:
            return None
        copy = onnx.TensorProto()
        copy.CopyFrom(tensor)
        return numpy_helper.to_array(copy, str(self._folder))

    def set_constant(self, node: NodeProto, number: int, value: Any) -> bool:
        """A constant that other nodes read too is left as it is for them."""
        name = node.input[number]
        array = numpy.asarray(value).astype(helper.tensor_dtype_to_np_dtype(self._constants[name].data_type))
        if self._readers[name] == 1:
            self._constants[name].CopyFrom(numpy_helper.from_array(array, self._constants[name].name))
        else:
            node.input[number] = f"{name}_own"
            self.model.graph.initializer.append(numpy_helper.from_array(array, node.input[number]))
        return True

    def insert_after(self, node: NodeProto, kind: str) -> bool:
        """Put a node between this one and its readers."""
        added = helper.make_node(kind, [f"{node.output[0]}_before"], [node.output[0]], f"{node.name}_{kind}")
        node.output[0] = added.input[0]
        self.model.graph.node.insert(list(self.model.graph.node).index(node) + 1, added)
        return True


def _set_attribute(node: NodeProto, name: str, value: Any) -> bool:
    kept = [each for each in node.attribute if each.name != name]
    del node.attribute[:]
    node.attribute.extend([*kept, helper.make_attribute(name, value)])
    return True


def _wrong_operator(_: Victim, node: NodeProto) -> bool:
    if node.op_type not in _WRONG_OPERATORS:
        return False
    node.op_type = _WRONG_OPERATORS[node.op_type]
    return True


def _swapped_operands(_: Victim, node: NodeProto) -> bool:
    if node.op_type not in ("Sub", "Div"):
        return False
    node.input.reverse()
    return True


def _lost_residual(victim: Victim, node: NodeProto) -> bool:
    if node.op_type not in ("Add", "SkipLayerNormalization") or not victim.computed.issuperset(node.input[:2]):
        return False
    node.input[1] = node.input[0]
    return True


def _wrong_epsilon(_: Victim, node: NodeProto) -> bool:
    return "Normalization" in node.op_type and _set_attribute(node, "epsilon", 0.1)


def _wrong_axis(_: Victim, node: NodeProto) -> bool:
    return node.op_type == "Softmax" and _set_attribute(node, "axis", -2)


def _shifted_padding(_: Victim, node: NodeProto) -> bool:
    pads = next((list(each.ints) for each in node.attribute if each.name == "pads"), [])
    starts, ends = pads[: len(pads) // 2], pads[len(pads) // 2 :]
    shifted = [0] * len(starts) + [start + end for start, end in zip(starts, ends, strict=True)]
    return "Conv" in node.op_type and any(starts) and _set_attribute(node, "pads", shifted)


def _weight_fault(spoil: Callable[[Any], Any]) -> Callable[[Victim, NodeProto], bool]:
    def plant(victim: Victim, node: NodeProto) -> bool:
        number = {"QLinearConv": 3, "DequantizeLinear": 0}.get(node.op_type, 1 if node.op_type in WEIGHTED else None)
        weight = None if number is None else victim.constant(node, number)
        return weight is not None and weight.ndim > 1 and victim.set_constant(node, number or 0, spoil(weight))

    return plant


def _wrong_layout(weight: Any) -> Any:
    return weight.swapaxes(0, 1).reshape(weight.shape)


def _truncated(weight: Any) -> Any:
    """The last quarter of its bytes was never written."""
    return numpy.where(numpy.arange(weight.size).reshape(weight.shape) < weight.size * 3 // 4, weight, 0)


def _lost_bias(victim: Victim, node: NodeProto) -> bool:
    numbers = {"Add": (0, 1), "Conv": (2,), "FusedConv": (2,), "Gemm": (2,), "LayerNormalization": (2,)}
    for number in numbers.get(node.op_type, ()):
        if (bias := victim.constant(node, number)) is not None and bias.size > 1:
            return victim.set_constant(node, number, numpy.zeros_like(bias))
    return False


def _wrong_scalar(victim: Victim, node: NodeProto) -> bool:
    value = victim.constant(node, 1) if node.op_type in ("Mul", "Div") else None
    if value is None or value.size != 1 or value.dtype.kind != "f":
        return False
    with numpy.errstate(over="ignore"):
        return victim.set_constant(node, 1, value * 2)


def _wrong_scale(victim: Victim, node: NodeProto) -> bool:
    scale = victim.constant(node, _QUANTISED[node.op_type]) if node.op_type in _QUANTISED else None
    return scale is not None and victim.set_constant(node, _QUANTISED[node.op_type], scale * 4)


def _lost_zero_point(victim: Victim, node: NodeProto) -> bool:
    number = _QUANTISED.get(node.op_type, len(node.input)) + 1
    point = victim.constant(node, number)
    return point is not None and point.any() and victim.set_constant(node, number, numpy.zeros_like(point))


def _stray_activation(victim: Victim, node: NodeProto) -> bool:
    return node.op_type in WEIGHTED - {"MatMulInteger", "QLinearConv"} and victim.insert_after(node, "Relu")


FAULTS: dict[str, Callable[[Victim, NodeProto], bool]] = {
    "wrong operator": _wrong_operator,
    "swapped operands": _swapped_operands,
    "lost residual": _lost_residual,
    "wrong epsilon": _wrong_epsilon,
    "wrong axis": _wrong_axis,
    "shifted padding": _shifted_padding,
    "negated weight": _weight_fault(numpy.negative),
    "weight in the wrong layout": _weight_fault(_wrong_layout),
    "truncated weight": _weight_fault(_truncated),
    "lost bias": _lost_bias,
    "wrong scalar": _wrong_scalar,
    "wrong scale": _wrong_scale,
    "lost zero point": _lost_zero_point,
    "stray activation": _stray_activation,
}
"""Each plants its fault and returns True, or leaves a node that cannot have it alone."""


@contextmanager
def saved_beside(victim: Victim, twin: Path) -> Iterator[Path]:
    """The faulty twin as a file, for as long as it is needed. It must lie beside the weights that it shares."""
    with tempfile.NamedTemporaryFile(dir=twin.parent, prefix="faulty-", suffix=".onnx") as file:
        file.write(victim.model.SerializeToString())
        file.flush()
        yield Path(file.name)
