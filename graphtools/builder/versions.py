"""Give a draft its edges.

A draft lists operations in running order, and each names the tensors that it reads and writes by id. In ATB such a
tensor is a buffer, which may be written many times. In a graph, each value has one producer. So every write to a
buffer makes a new version of it, and a reader gets an edge from whichever operation wrote the latest:

    a: writes t     makes version 0 of t
    b: reads t      a data edge from a
    c: writes t     makes version 1, with a control edge from b, which must read version 0 before it is overwritten
    d: reads t      a data edge from c

A nested graph works on its caller's buffers. If it writes to one of its inputs, the calling node gets an extra output
for the new version, so that later readers have a port to take it from.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from graphtools import limits
from graphtools.builder.draft import TENSOR_ID, borders, declaration_of, id_of
from graphtools.model import Attrs, AttrValue, Descriptor, Graph, Node, Port
from graphtools.vocabulary import ops

VERSION = "_tensor_version"
"""On a port: which version of its buffer it reads or writes, counted from 0."""
WRITTEN_INPUT = "_written_input"
"""Marks such an extra output. Its value is the number of the input that the nested graph wrote to."""

_DERIVED = frozenset({VERSION, WRITTEN_INPUT, ops.PARENT_INDEX, "reuse_input", "reuse_input_index"})
"""The attributes that `connect` puts on descriptors."""


def connect(graph: Graph) -> Graph:
    """Give a draft, and the graphs nested in it, their edges."""
    return _Level(_Tally(), 0, None).connect(graph)


def declared_ports(descriptors: Sequence[Descriptor]) -> list[Descriptor]:
    """The ports that the operation has in ATB: all but the extra outputs for inputs that a nested graph wrote to."""
    return [descriptor for descriptor in descriptors if WRITTEN_INPUT not in descriptor.attrs]


class _Call(NamedTuple):
    """The caller's buffers that a nested graph is given."""

    inputs: list[int]
    outputs: list[int]


class _Version(NamedTuple):
    """One content of a buffer, and the output that gives it."""

    port: Port
    descriptor: Descriptor
    number: int


@dataclass
class _Tally:
    """The nodes met so far on all levels together, for the limit on their number."""

    nodes: int = 0


@dataclass
class _Level:
    """The state of the buffers while one graph is gone through in running order. `call` is None for the root."""

    tally: _Tally
    depth: int
    call: _Call | None
    shared: dict[int, int] = field(default_factory=dict)
    """The buffer of each input and output, by tensor id. Those given one buffer by the caller share the lowest id."""
    first: dict[int, _Version] = field(default_factory=dict)
    """The first version of each tensor, by id. A tensor that is missing here has no value yet."""
    latest: dict[int, _Version] = field(default_factory=dict)
    """The latest version of each buffer that an operation has written."""
    counts: dict[int, int] = field(default_factory=dict)
    """How many versions each buffer has had."""
    readers: dict[int, list[str]] = field(default_factory=dict)
    """The operations that have read each buffer since it was last written."""

    def connect(self, graph: Graph) -> Graph:
        limits.check_nesting(self.depth, f"graph {graph.name!r}")
        self.tally.nodes += len(graph.nodes)
        limits.check_node_count(self.tally.nodes)
        declared = declaration_of(graph)
        if declared is None or not _runs_by_ids(graph):
            return _with_parent_indexes(graph, self.call) if self.call else graph
        if self.call:
            lowest: dict[int, int] = {}
            arguments = zip(range(len(declared.inputs)), self.call.inputs, strict=False)
            for tensor, outer in (*arguments, *zip(declared.output_ids, self.call.outputs, strict=False)):
                self.shared[tensor] = lowest.setdefault(outer, tensor)
        visitors = {ops.DATA: self._input, ops.NET_OUTPUT: self._results}
        connected = replace(graph, nodes=tuple(visitors.get(node.type, self._operation)(node) for node in graph.nodes))
        return _with_parent_indexes(connected, self.call) if self.call else connected

    def _buffer(self, descriptor: Descriptor) -> int:
        return self.shared.get(_id(descriptor), _id(descriptor))

    def _current(self, descriptor: Descriptor) -> _Version | None:
        """The version that a reader of this tensor gets now, or None if the tensor has no value yet."""
        first = self.first.get(_id(descriptor))
        return first and self.latest.get(self._buffer(descriptor), first)

    def _input(self, node: Node) -> Node:
        """A Data, which gives version 0 of its tensor."""
        descriptor = _marked(node.outputs[0], {VERSION: 0})
        self.first[_id(descriptor)] = _Version(Port(node.name), descriptor, 0)
        self.counts[self._buffer(descriptor)] = 1
        return replace(node, outputs=(descriptor,))

    def _operation(self, node: Node) -> Node:
        """The operation with a data edge for each read, and control edges from all that its writes must wait for."""
        sources = list(map(self._current, node.input_descs))
        read = list(map(self._buffer, node.input_descs))
        written = [_marked(descriptor, {}) for descriptor in declared_ports(node.outputs)]
        call = _Call(read, list(map(self._buffer, written)))
        bodies = tuple(_Level(self.tally, self.depth + 1, call).connect(body) for body in node.subgraphs)
        for number in (number for body in bodies for number in _written_inputs(body) if number < len(read)):
            source = sources[number]
            whole = source.descriptor if source else node.input_descs[number]
            written.append(_marked(whole, {WRITTEN_INPUT: number, TENSOR_ID: _id(node.input_descs[number])}))
        for buffer in read:
            self.readers.setdefault(buffer, []).append(node.name)
        earlier = [name for descriptor in written for name in self._users(self._buffer(descriptor))]
        ordered = {node.name, *(source.port.node for source in sources if source)}
        read_at = {buffer: number for number, buffer in reversed(list(enumerate(read)))}
        return replace(
            node,
            inputs=tuple(source and source.port for source in sources),
            control_inputs=tuple(name for name in dict.fromkeys(earlier) if name not in ordered),
            input_descs=tuple(
                _marked(descriptor, {VERSION: source.number} if source else {})
                for descriptor, source in zip(node.input_descs, sources, strict=True)
            ),
            outputs=tuple(self._write(Port(node.name, n), each, read_at) for n, each in enumerate(written)),
            subgraphs=bodies,
        )

    def _users(self, buffer: int) -> list[str]:
        """What must finish before the next write: the readers, which follow the last writer, or else that writer."""
        return self.readers.pop(buffer, None) or ([self.latest[buffer].port.node] if buffer in self.latest else [])

    def _write(self, port: Port, descriptor: Descriptor, read_at: Mapping[int, int]) -> Descriptor:
        """Record a new version, and return its descriptor. `read_at` has the input at which each buffer is read."""
        buffer = self._buffer(descriptor)
        number = self.counts.get(buffer, 0)
        self.counts[buffer] = number + 1
        attrs = {**descriptor.attrs, VERSION: number}
        if buffer in read_at:  # as GE says it, so that the memory symbols show one buffer
            attrs |= {"reuse_input": True, "reuse_input_index": read_at[buffer]}
        self.latest[buffer] = _Version(port, _with_attrs(descriptor, attrs), number)
        self.first.setdefault(_id(descriptor), self.latest[buffer])
        return self.latest[buffer].descriptor

    def _results(self, node: Node) -> Node:
        """The NetOutput, which reads the last version of each output."""
        ports: list[Port | None] = []
        descriptors = []
        for wanted in declared_ports(node.input_descs):
            source = self._current(wanted)
            ports.append(source and source.port)
            known = replace(source.descriptor, name=wanted.name) if source else wanted
            descriptors.append(_marked(known, {TENSOR_ID: _id(wanted)} | ({VERSION: source.number} if source else {})))
        # The caller must learn of a write to one of its tensors, unless that tensor is an output anyway.
        handed_on = set(map(self._buffer, descriptors))
        for number, buffer in self.shared.items():
            if buffer in self.latest and buffer not in handed_on:
                handed_on.add(buffer)
                source = self.latest[buffer]
                ports.append(source.port)
                descriptors.append(_marked(source.descriptor, {WRITTEN_INPUT: number, VERSION: source.number}))
        return replace(node, inputs=tuple(ports), input_descs=tuple(descriptors))


def _id(descriptor: Descriptor) -> int:
    return id_of(descriptor) or 0


def _marked(descriptor: Descriptor, marks: Attrs) -> Descriptor:
    """The descriptor with these marks and no older ones: a built graph is connected anew wherever it is nested."""
    kept = {name: value for name, value in descriptor.attrs.items() if name not in _DERIVED}
    return _with_attrs(descriptor, {**kept, **marks})


def _with_attrs(old: Descriptor, attrs: Attrs) -> Descriptor:
    # Several times a port, and `replace` takes three times as long.
    return Descriptor(old.name, old.dtype, old.shape, old.layout, attrs, old.extras)


def _runs_by_ids(graph: Graph) -> bool:
    """Whether tensor ids still say all about the edges. If not, as after a cut, the edges stay as they are."""
    return not graph.rewired and all(
        len(node.inputs) <= len(node.input_descs)
        and (node.type != ops.DATA or node.outputs)
        and all(id_of(descriptor) is not None for descriptor in (*node.input_descs, *node.outputs))
        for node in graph.nodes
    )


def _written_inputs(body: Graph) -> list[int]:
    """The numbers of the inputs that a connected nested graph writes to."""
    _, results = borders(body)
    numbers = (descriptor.attrs.get(WRITTEN_INPUT) for descriptor in (results.input_descs if results else ()))
    return [number for number in numbers if isinstance(number, int)]


def _with_parent_indexes(graph: Graph, call: _Call) -> Graph:
    """Mark each input and output of a nested graph with the number of its caller's port, if there is one."""

    def tied(attrs: Attrs, index: int | None) -> dict[str, AttrValue]:
        others = {name: value for name, value in attrs.items() if name != ops.PARENT_INDEX}
        return others if index is None else {**others, ops.PARENT_INDEX: index}

    inputs, results = borders(graph)
    changed = {
        node: replace(node, attrs=tied(node.attrs, index if index < len(call.inputs) else None))
        for index, node in enumerate(inputs)
    }
    if results:
        descriptors = list(map(results.input_desc, range(len(results.inputs))))
        count = len(declared_ports(descriptors))
        indexes = [index if index < len(call.outputs) else None for index in range(count)]
        indexes += range(len(call.outputs), len(call.outputs) + len(descriptors) - count)
        pairs = zip(descriptors, indexes, strict=True)
        changed[results] = replace(results, input_descs=tuple(_with_attrs(d, tied(d.attrs, n)) for d, n in pairs))
    return replace(graph, nodes=tuple(changed.get(node, node) for node in graph.nodes))
