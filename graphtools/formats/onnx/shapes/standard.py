"""ONNX's own inference, asked about one node. It knows every standard operator, and does no arithmetic on names."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain

from google.protobuf.message import DecodeError
from onnx import ModelProto, checker, helper, shape_inference

from graphtools.formats.onnx.descriptors import item_type, type_shape, typed_by_name
from graphtools.formats.onnx.shapes.disputed import without_disputed_sizes
from graphtools.formats.onnx.shapes.facts import FLOATS, INTEGERS, OPEN, UNKNOWN, Fact, read_type, write_type
from graphtools.formats.onnx.values import subgraphs_of, with_subgraphs
from graphtools.formats.plumbing.protobuf import Message

_FAILURES = (shape_inference.InferenceError, checker.ValidationError, DecodeError, ValueError, RuntimeError)


class StandardRules:
    def __init__(self, model: Message) -> None:
        self._empty = ModelProto(ir_version=model.ir_version, opset_import=model.opset_import).SerializeToString()
        self._functions: dict[tuple[str, str], list[Message]] = {}
        for function in model.functions:
            self._functions.setdefault((function.domain, function.name), []).append(function)

    def infer(self, node: Message, reads: Mapping[str, Fact]) -> tuple[list[Fact], list[dict[str, Fact]]]:
        """The node's outputs, and the inputs of each of its subgraphs. `reads` covers what those read too."""
        part = ModelProto.FromString(self._empty)
        graph, names = part.graph, set[object]()
        graph.node.append(node)
        for name, fact in reads.items():
            if fact.is_fixed and fact.kind in (*INTEGERS, *FLOATS):
                graph.initializer.append(helper.make_tensor(name, int(fact.kind), fact.shape, fact.values))  # type: ignore[arg-type]
            elif fact.kind:
                value = graph.value_info.add(name=name, type=write_type(fact))
                names.update(fact.shape or type_shape(item_type(value.type)) or ())
        part.functions.extend(self._called(graph) if self._functions else ())
        with suppress(*_FAILURES):
            graph = shape_inference.infer_shapes(part).graph

        def read(value: Message) -> Fact:  # ONNX invents a name for each size that it does not know
            return read_type(value.type, lambda name: name if name in names else OPEN)

        found = typed_by_name(graph.value_info)
        outputs = [read(found[name]) if name in found else UNKNOWN for name in node.output]
        bodies = [{value.name: read(value) for value in body.input} for _, body in subgraphs_of(graph.node[0])]
        return without_disputed_sizes(node, reads, outputs), bodies

    def _called(self, graph: Message) -> list[Message]:
        """The functions that the graph calls, at any depth."""
        callers, seen = [graph], set[tuple[str, str]]()
        for caller in callers:
            for node in chain.from_iterable(body.node for body in with_subgraphs(caller)):
                if (key := (node.domain, node.op_type)) not in seen:
                    seen.add(key)
                    callers += self._functions.get(key, ())
        return callers[1:]
