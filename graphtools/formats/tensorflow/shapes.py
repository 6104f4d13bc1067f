"""Infer the shapes that a GraphDef does not record. A frozen graph records only those of its inputs and constants."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphtools.formats.tensorflow.shape_rules import MOST_VALUES, OPEN, RULES, Fact
from graphtools.formats.tensorflow.signatures import signature
from graphtools.model import Descriptor, Dim, Graph, Node, Port, Tensor, topology
from graphtools.vocabulary import ops

_INTEGER_CODES = {"int32": "i", "int64": "q"}
_MOST_PASSES = 8
_UNKNOWN = Fact()


def with_inferred_shapes(graph: Graph) -> tuple[Node, ...]:
    """The nodes, with a shape on each output of unknown rank that a rule covers."""
    facts = _facts(graph, {})

    def shaped(node: Node) -> Node:
        shapes = [facts.get(Port(node.name, number), _UNKNOWN).shape for number in range(len(node.outputs))]
        pairs = list(zip(node.outputs, shapes, strict=True))
        if all(each.shape is not None or shape is None for each, shape in pairs):
            return node
        outputs = (Descriptor(each.name, each.dtype, shape) if each.shape is None else each for each, shape in pairs)
        return replace(node, outputs=tuple(outputs))

    return tuple(map(shaped, graph.nodes))


def open_axes(graph: Graph) -> dict[str, int]:
    """The axis of each size that the inputs leave open, by its name: `INPUT[AXIS]`, unless the user stated one."""
    return {dim: axis for shape in _input_shapes(graph).values() for axis, dim in enumerate(shape) if type(dim) is str}


def _input_shapes(graph: Graph) -> dict[str, list[Dim]]:
    inputs = (graph.nodes[position] for position in topology(graph).of_type([ops.DATA]))
    shapes = {node.name: shape for node in inputs if (shape := node.output_desc(0).shape)}
    return {
        name: [f"{name}[{axis}]" if dim == OPEN else dim for axis, dim in enumerate(shape)]
        for name, shape in shapes.items()
    }


def outputs_at(graph: Graph, dims: Mapping[str, int]) -> dict[Port, Descriptor]:
    """The outputs of which more is known once the `open_axes` have these sizes."""
    fed = {name: _fact([dims.get(str(dim), dim) for dim in shape]) for name, shape in _input_shapes(graph).items()}
    found = {}
    for port, fact in _facts(graph, fed).items():
        known = graph.node(port.node).output_desc(port.number)
        if fact.shape is not None and (known.shape is None or fact.shape != _fact(known.shape).shape):
            found[port] = replace(known, shape=fact.shape)
    return found


def _is_open(dim: Dim) -> bool:
    return isinstance(dim, str) or dim < 0


def _fact(shape: Sequence[Dim]) -> Fact:
    return Fact(tuple(dim if isinstance(dim, int) else OPEN for dim in shape))


def _facts(graph: Graph, fed: Mapping[str, Fact]) -> dict[Port, Fact]:
    """A loop's values may change shape, so its Merge starts from the first round and is widened until all fit."""
    facts: dict[Port, Fact] = {}
    nodes = [graph.nodes[position] for position in topology(graph).order]
    merges = [node for node in nodes if node.type in ops.MERGE]
    for _ in range(_MOST_PASSES):
        for node in nodes:
            given = [_merged(node, facts), Fact(())] if node.type in ops.MERGE else _given(node, facts, fed)
            facts.update({Port(node.name, number): fact for number, fact in enumerate(given)})
        if all(_merged(node, facts) == facts[Port(node.name)] for node in merges):
            return facts
    return {}


def _merged(merge: Node, facts: dict[Port, Fact]) -> Fact:
    shapes = [facts[port].shape for port in (Port(merge.name), *merge.inputs) if port and port in facts]
    if None in shapes or len(set(map(len, shapes))) != 1:
        return _UNKNOWN
    return Fact(tuple(dims[0] if len(set(dims)) == 1 else OPEN for dims in zip(*shapes, strict=True)))


def _given(node: Node, facts: dict[Port, Fact], fed: Mapping[str, Fact]) -> list[Fact]:
    """What is recorded holds, and the rule adds what that leaves open."""
    inferred: Sequence[Fact] = [fed[node.name]] if node.name in fed else ()
    try:
        if node.type in ops.CONSTANTS:
            inferred = [_constant(node)]
        elif (rule := RULES.get(node.type)) and (known := signature(node.type)):
            inputs = [facts.get(port, _UNKNOWN) if port else _UNKNOWN for port in node.inputs]
            inferred = rule(inputs, {**known.defaults, **node.attrs})
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        pass
    given = []
    for number in range(len(node.outputs) or 1):
        fact, recorded = inferred[number] if number < len(inferred) else _UNKNOWN, node.output_desc(number).shape
        shape = fact.shape if recorded is None else recorded
        if recorded and fact.shape and len(recorded) == len(fact.shape):
            shape = [new if _is_open(old) else old for old, new in zip(recorded, fact.shape, strict=True)]
        if shape is None or len(shape) > MOST_VALUES:
            given.append(_UNKNOWN)
        else:
            given.append(Fact(_fact(shape).shape, fact.values))
    return given


def _constant(node: Node) -> Fact:
    value = node.attrs["value"]
    if not isinstance(value, Tensor) or not (code := _INTEGER_CODES.get(value.descriptor.dtype or "")):
        return _UNKNOWN
    if (count := value.descriptor.elements) is None or count > MOST_VALUES:
        return _UNKNOWN
    return Fact(value.descriptor.shape, struct.unpack(f"<{count}{code}", value.read()))
