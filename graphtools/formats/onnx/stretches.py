"""ONNX's shape inference, run on one stretch of nodes at a time, and only as far as it is needed.

Given a whole model it holds over 2 kB for each node, and slows down once that outgrows the processor's cache.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from math import prod
from threading import Lock

from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, TensorProto, checker, helper, shape_inference

from graphtools.formats.onnx.descriptors import item_type, type_shape, typed_by_name
from graphtools.formats.onnx.slice_guard import define_guard, guard_slices
from graphtools.formats.onnx.values import subgraphs_of, with_subgraphs
from graphtools.formats.plumbing.protobuf import Message

STRETCH = 1000
_MOST_REPEATED, _MOST_REPEATED_PER_READ = 2000, 8
"""A size that takes more nodes to compute is left unknown, or each stretch might repeat all before it."""
_MOST_ELEMENTS = 1024
"""No shape follows from the values of a larger constant, so a stretch is told only its type."""
_FAILURES = (shape_inference.InferenceError, checker.ValidationError, DecodeError, ValueError, RuntimeError)


class Inference:
    """What follows from a model's inputs and records. The results for its subgraphs are written into the model."""

    def __init__(self, model: Message) -> None:
        self.model, graph = model, model.graph
        for dim in (dim for value in graph.input for dim in value.type.tensor_type.shape.dim):
            if dim.dim_value < 0:  # some exporters' way to say unknown
                dim.ClearField("dim_value")
        self._known = typed_by_name(graph.input)
        self._records = typed_by_name([*graph.value_info, *graph.output])
        shapes = (type_shape(item_type(value.type)) or () for value in (*graph.input, *self._records.values()))
        self._size_names = {dim for shape in shapes for dim in shape if isinstance(dim, str)}
        # A default can be overridden, so nothing follows from its value.
        defaults = {value.name for value in graph.input if model.ir_version >= 4}
        self._weights = {each.name: each for each in graph.initializer if each.name not in defaults}
        self._functions: dict[tuple[str, str], list[Message]] = {}
        for function in model.functions:
            self._functions.setdefault((function.domain, function.name), []).append(function)
        self._sparse = {each.values.name: each for each in graph.sparse_initializer if each.values.name not in defaults}
        self._makers: dict[str, int] = {}
        self._done = 0
        self._lock = Lock()  # the page's sessions and downloads are threads

    def value(self, name: str) -> Message | None:
        """The ValueInfoProto of a tensor of the main graph, if anything is known of it."""
        while name not in self._known and name not in self._makers and self._done < len(self.model.graph.node):
            self.run_through(self._done)
        return self._known.get(name) or self._records.get(name)

    def run_through(self, position: int) -> None:
        """Infer at least as far as this node of the main graph."""
        with self._lock:
            while self._done <= min(position, len(self.model.graph.node) - 1):
                self._run_stretch()

    def _run_stretch(self) -> None:
        nodes = self.model.graph.node[self._done : self._done + STRETCH]
        made = {name: position for position, node in enumerate(nodes, self._done) for name in node.output[:] if name}
        reads = set(_reads(nodes)).difference(made)
        repeated = self._size_arithmetic(reads)
        part = self._part([*repeated, *nodes], reads.union(_reads(repeated)))
        given = len(part.graph.value_info)
        part.graph.value_info.extend(self._records[name] for name in made.keys() & self._records.keys())
        with suppress(*_FAILURES):  # the records are then all that is known of these nodes
            part = shape_inference.infer_shapes(part, data_prop=True)
        for position, node in enumerate(nodes, len(repeated)):
            if node.attribute and any(subgraphs_of(node)):
                node.CopyFrom(part.graph.node[position])
        found = GraphProto(value_info=part.graph.value_info[given:])  # a copy, or the whole part would stay in memory
        self._known.update({value.name: value for value in found.value_info})
        self._makers.update(made)
        self._done += len(nodes)

    def _size_arithmetic(self, tensors: set[str]) -> list[Message]:
        """The earlier nodes that make these, if they are constants or integers, and so on backwards.

        Inference follows such values into shapes, but does not hand them out, so it has to see those nodes again.
        """
        nodes, found, queue = self.model.graph.node, set[int](), sorted(self._makers.keys() & tensors)
        most = _MOST_REPEATED + _MOST_REPEATED_PER_READ * len(queue)
        for name in queue:
            position = self._makers.get(name)
            if position is None or position in found or name not in self._known:
                continue
            node, tensor = nodes[position], self._known[name].type.tensor_type
            may_hold_sizes = tensor.elem_type in (TensorProto.INT32, TensorProto.INT64) or node.op_type == "Cast"
            if node.op_type == "Constant":
                if prod(dim.dim_value for dim in tensor.shape.dim) <= _MOST_ELEMENTS:
                    found.add(position)
            elif may_hold_sizes and len(found) < most:
                found.add(position)
                queue += node.input
        return [nodes[position] for position in sorted(found)]

    def _part(self, nodes: list[Message], reads: set[str]) -> Message:
        """A model of these nodes, with the weights and the types of the tensors that they read."""
        model = self.model
        part = ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
        graph = part.graph
        graph.node.extend(nodes)
        for weight in (self._weights[name] for name in reads if name in self._weights):
            if prod(weight.dims) <= _MOST_ELEMENTS:
                graph.initializer.append(weight)
            else:
                graph.value_info.append(helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims))
        graph.sparse_initializer.extend(self._sparse[name] for name in reads if name in self._sparse)
        graph.value_info.extend(self._known[name] for name in reads if name in self._known)
        for value in graph.value_info:
            for dim in item_type(value.type).tensor_type.shape.dim:
                if dim.dim_param and dim.dim_param not in self._size_names:  # each stretch invents the same ones
                    dim.ClearField("dim_param")
        # Inference invents names for unknown sizes, and avoids only the names that it sees.
        graph.value_info.append(helper.make_tensor_value_info("(sizes)", TensorProto.FLOAT, sorted(self._size_names)))
        part.functions.extend(self._called(graph) if self._functions else ())
        for body in with_subgraphs(graph, *part.functions):
            guard_slices(body)
        define_guard(part)
        return part

    def _called(self, graph: Message) -> list[Message]:
        """The functions that the graph calls, at any depth."""
        callers, seen = [graph], set[tuple[str, str]]()
        for caller in callers:
            for node in chain.from_iterable(body.node for body in with_subgraphs(caller)):
                if (key := (node.domain, node.op_type)) not in seen:
                    seen.add(key)
                    callers += self._functions.get(key, ())
        return callers[1:]


def _reads(nodes: list[Message]) -> Iterator[str]:
    """The tensors that the nodes take, and those that their subgraphs take or give."""
    bodies = with_subgraphs(*(child for node in nodes if node.attribute for _, child in subgraphs_of(node)))
    inputs = (node.input[:] for node in chain(nodes, *(body.node for body in bodies)))
    return chain(chain.from_iterable(inputs), (value.name for body in bodies for value in body.output))
