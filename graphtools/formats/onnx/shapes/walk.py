"""Go through a graph's nodes in order, as far as is asked. Nodes that are alike and read alike are inferred once."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from threading import RLock

from onnx import AttributeProto, TensorProto, ValueInfoProto

from graphtools.formats.onnx.descriptors import typed_by_name, value_descriptor
from graphtools.formats.onnx.shapes.disputed import POOLS, without_disputed_sizes
from graphtools.formats.onnx.shapes.facts import (
    FLOATS,
    MOST_VALUES,
    OPEN,
    UNKNOWN,
    Fact,
    Symbols,
    constant_fact,
    filled,
    read_type,
    write_type,
)
from graphtools.formats.onnx.shapes.standard import StandardRules
from graphtools.formats.onnx.values import subgraphs_of, with_subgraphs
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Descriptor
from graphtools.vocabulary.ops import ONNX_BROADCASTS

MOST_SYMBOLIC = 5000
"""Formulas take a millisecond each, so they are worked out for this many distinct nodes at most."""
_STANDARD_DOMAINS = ("", "ai.onnx")
_READS_FLOATS = {"Resize", "Upsample", "Range", "OneHot"}
_PASSES_VALUES = {"Identity", "Cast", "Squeeze", "Unsqueeze", "Reshape", "Gather", "Slice", "Concat", "ConstantOfShape"}
_PASSES_VALUES |= {"Add", "Sub", "Mul", "Div", "Equal", "Where"}
SYMBOLIC = {"Reshape", "Expand", "ConstantOfShape", "Range", "Slice", "Concat", "Flatten", "Split", "Tile", "Pad"}
SYMBOLIC |= {"Conv", "ConvTranspose", "Resize", "STFT", *POOLS, *ONNX_BROADCASTS}
"""The operators whose sizes may be formulas."""


class Inference:
    """What follows from a model's inputs. The types that it records fill gaps, so forget the stale ones first."""

    def __init__(self, model: Message) -> None:
        self.symbols, self.lock = Symbols(), RLock()  # the page's sessions and downloads are threads
        self.rules, self.has_defaults = StandardRules(model), model.ir_version >= 4
        self._opset = next((each.version for each in model.opset_import if each.domain in _STANDARD_DOMAINS), 1)
        self._answers: dict[object, list[Fact]] = {}
        self._described: dict[Fact, Descriptor] = {}
        self._symbolic_count = 0
        inputs = {value.name: read_type(value.type, self.symbols.define) for value in model.graph.input}
        self.root = GraphFacts(self, model.graph, inputs, None)

    def descriptor(self, name: str, fact: Fact) -> Descriptor:
        if (known := self._described.get(fact)) is None or known.extras:
            known = self._described[fact] = value_descriptor(ValueInfoProto(name=name, type=self.type_of(fact)))
        return Descriptor(name, known.dtype, known.shape, extras=known.extras)

    def type_of(self, fact: Fact) -> Message:
        """The TypeProto, in the model's own names."""
        return write_type(read_type(write_type(fact), self.symbols.in_words))

    def outputs(
        self, node: Message, inputs: tuple[Fact | None, ...], attributes: object, made: list[str]
    ) -> list[Fact]:
        key = node.op_type, node.domain, node.overload, attributes, inputs, len(made), "" in made and made.index("")
        if (found := self._answers.get(key)) is None:
            reads = {name: fact for name, fact in zip(node.input, inputs, strict=True) if fact}
            found, _ = self.rules.infer(node, reads)
            if self._symbolic_count < MOST_SYMBOLIC and _may_be_refined(node, inputs, found):
                from graphtools.formats.onnx.shapes.symbolic import refine  # sympy takes a while to load

                self._symbolic_count += 1
                broadcasts = node.op_type in ONNX_BROADCASTS and self._opset >= 7
                found = without_disputed_sizes(node, reads, refine(node, self._opset, inputs, found, broadcasts))
            self._answers[key] = found
        return found


def _may_be_refined(node: Message, inputs: tuple[Fact | None, ...], outputs: list[Fact]) -> bool:
    op, given = node.op_type, [each for each in inputs if each]
    if node.domain not in _STANDARD_DOMAINS or not given or not outputs:
        return False
    if op in ("Shape", "Size"):
        return given[0].shape is not None
    if op in _PASSES_VALUES and (any if op == "Concat" else all)(each.values is not None for each in given):
        return outputs[0].kind not in FLOATS or op == "ConstantOfShape"
    return op in SYMBOLIC and any(each.shape is None or OPEN in each.shape for each in outputs)


class GraphFacts:
    """The facts of one graph's tensors."""

    def __init__(self, inference: Inference, graph: Message, inputs: dict[str, Fact], outer: GraphFacts | None) -> None:
        self._inference, self._graph, self._outer, self._facts = inference, graph, outer, dict(inputs)
        defaults = inputs if inference.has_defaults else ()  # a default can be overridden
        self._weights = {each.name: each for each in graph.initializer if each.name not in defaults}
        for name in self._weights.keys() & inputs.keys():
            del self._facts[name]
        for each in graph.sparse_initializer:
            self._facts.setdefault(each.values.name, Fact(each.values.data_type, tuple(each.dims)))
        self._records = typed_by_name([*graph.value_info, *graph.output])
        self._bodies: dict[int, list[GraphFacts]] = {}
        self._steps = self._run()

    def fact(self, name: str) -> Fact:
        if (found := self._facts.get(name)) is not None:
            return found
        with self._inference.lock:
            if name not in self._facts and name not in self._weights:
                any(name in self._facts for _ in self._steps)
            return self._so_far(name)

    def body(self, position: int, slot: int) -> GraphFacts:
        """The facts of a subgraph of the node at this position."""
        with self._inference.lock:
            if position not in self._bodies:
                any(done == position for done in self._steps)
            return self._bodies[position][slot]

    def _so_far(self, name: str) -> Fact:
        if (found := self._facts.get(name)) is not None:
            return found
        if name in self._weights:
            return self._facts.setdefault(name, constant_fact(self._weights[name]))
        return self._outer._so_far(name) if self._outer else UNKNOWN

    def _run(self) -> Iterator[int]:
        facts, records, find = self._facts, self._records, self._inference.symbols.find
        for position, node in enumerate(self._graph.node):
            made = node.output[:]
            for name, fact in zip(made, self._outputs(position, node, made), strict=False):
                if name in records:
                    fact = filled(fact, read_type(records[name].type, find))
                facts.setdefault(name, fact)
            yield position

    def _outputs(self, position: int, node: Message, made: list[str]) -> list[Fact]:
        attributes, op = node.attribute[:], node.op_type
        if attributes:
            if op == "Constant" and node.domain in _STANDARD_DOMAINS and (constant := _constant(attributes[0])):
                return [constant]
            if any(each.HasField("g") or each.graphs for each in attributes):
                return self._owner_outputs(position, node)
        inputs = [self._so_far(name) if name else None for name in node.input[:]]
        for number, fact in enumerate(inputs):
            if fact and fact.values and fact.kind in FLOATS and op not in _READS_FLOATS:
                inputs[number] = Fact(fact.kind, fact.shape)  # or each bias would make its node distinct
        return self._inference.outputs(
            node, tuple(inputs), tuple([each.SerializeToString() for each in attributes]), made
        )

    def _owner_outputs(self, position: int, node: Message) -> list[Fact]:
        children = [child for _, child in subgraphs_of(node)]
        graphs = with_subgraphs(*children)
        names = chain(node.input, *(each.input for graph in graphs for each in graph.node))
        reads = {*names, *(value.name for graph in graphs for value in graph.output)} - {""}
        outputs, inputs = self._inference.rules.infer(node, {name: self._so_far(name) for name in reads})
        bodies = [
            GraphFacts(self._inference, child, given, self) for child, given in zip(children, inputs, strict=True)
        ]
        self._bodies[position] = bodies
        if node.op_type == "If" and node.domain in _STANDARD_DOMAINS and len(bodies) == 2:
            branches = ([body.fact(value.name) for value in body._graph.output] for body in bodies)
            for number, (ours, then, otherwise) in enumerate(zip(outputs, *branches, strict=False)):
                outputs[number] = filled(ours, _either(then, otherwise))
        return outputs


def _constant(attribute: Message) -> Fact | None:
    match attribute.type:
        case AttributeProto.TENSOR:
            return constant_fact(attribute.t)
        case AttributeProto.INT:
            return Fact(TensorProto.INT64, (), (attribute.i,))
        case AttributeProto.FLOAT:
            return Fact(TensorProto.FLOAT, (), (attribute.f,))
        case AttributeProto.INTS if len(attribute.ints) <= MOST_VALUES:
            return Fact(TensorProto.INT64, (len(attribute.ints),), tuple(attribute.ints))
        case AttributeProto.FLOATS if len(attribute.floats) <= MOST_VALUES:
            return Fact(TensorProto.FLOAT, (len(attribute.floats),), tuple(attribute.floats))
    return None


def _either(one: Fact, other: Fact) -> Fact:
    """What holds for both."""
    kind = one.kind if one.kind == other.kind else 0
    if one.shape is None or other.shape is None or len(one.shape) != len(other.shape):
        return Fact(kind)
    return Fact(kind, tuple(a if a == b else OPEN for a, b in zip(one.shape, other.shape, strict=True)))
