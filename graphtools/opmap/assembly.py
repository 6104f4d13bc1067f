"""Put together the nodes that one source node becomes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from graphtools.formats.tensorflow import signature
from graphtools.model import Attrs, AttrValue, Descriptor, DType, Node, Port, Tensor
from graphtools.model.names import NameAllocator
from graphtools.model.text import value_text
from graphtools.model.values import BLANK
from graphtools.opmap.bookkeeping import reason_to_drop
from graphtools.opmap.entries import Direction, Entry, MappingError
from graphtools.opmap.fit import fit_to_tensorflow
from graphtools.opmap.report import AttrFate, Fate, NodeReport, assumption
from graphtools.opmap.steps import Steps
from graphtools.opmap.values import constant, is_ints

_MADE_FROM = {"padding": "pads", "explicit_paddings": "pads"}


@dataclass
class Target:
    """The graph being made: its names, and what is known of each node's outputs."""

    to: Direction
    names: NameAllocator
    has_frames: bool
    outputs: dict[str, Sequence[Descriptor]] = field(default_factory=dict)

    def describe(self, port: Port | None) -> Descriptor:
        outputs = self.outputs.get(port.node, ()) if port else ()
        return outputs[port.number] if port and port.number < len(outputs) else BLANK


def filled(own: Descriptor, other: Descriptor, name: str = "") -> Descriptor:
    """`own` with its gaps filled from `other`, and without either side's private notes."""
    shape = other.shape if own.shape is None else own.shape
    return Descriptor(name, own.dtype or other.dtype, shape, own.layout or other.layout)


class Assembly:
    """`node` is the source node, wired to the target graph. The last node added takes its name and consumers."""

    def __init__(self, node: Node, target: Target, report: NodeReport) -> None:
        self.node, self.target, self.report = node, target, report
        self.entry = report.entry or Entry(node.type, node.type)
        self._rule = f"rewrite {self.entry.rewrite}" if self.entry.rewrite else "built in"
        self._taken: set[str] = set()

    def take(self, name: str, default: Any, *, matters: bool = True) -> Any:
        """A source attribute that the steps will not see. It must be of the type of `default`.

        Where the node lacks one that `matters`, the report has the default as assumed.
        """
        self._taken.add(name)
        value = self.node.attrs.get(name)
        if value is None:
            known = signature(self.node.type) if self.target.to == "ir" else None
            if matters and not (known and name in known.defaults):  # a GraphDef may leave out its defaults
                self.report.assumed[name] = default
            return default
        kinds = (int, float) if isinstance(default, float) else type(default)
        if not isinstance(value, kinds) or (isinstance(value, list) and not is_ints(value)):
            raise MappingError(f"attribute {name!r} is {value_text(value)}, not of the type of {default!r}")
        self.report.attrs.append(AttrFate("used", self._rule, name, value))
        return value

    def mark_used(self, name: str, note: str) -> None:
        self._taken.add(name)
        self.report.attrs.append(AttrFate("used", self._rule, name, self.node.attrs[name], note=note))

    def input(self, number: int) -> Port:
        if not (port := self.optional_input(number)):
            raise MappingError(f"input {number} is not connected")
        return port

    def optional_input(self, number: int) -> Port | None:
        return self.node.inputs[number] if number < len(self.node.inputs) else None

    def dtype(self, port: Port) -> str:
        if not (dtype := self._describe(port).dtype):
            raise MappingError(f"the dtype of {str(port)!r} is unknown")
        return dtype

    def const(self, value: AttrValue, label: str, dtype: str | None = None) -> Port:
        held, described = constant(value, dtype)
        # Inside a TensorFlow 1 loop, a node with no input would run outside the loop's frame.
        anchor = tuple(port.node for port in self.node.inputs[:1] if port and self.target.has_frames)
        attrs = {"value": held} | ({"dtype": DType(described.dtype or "")} if self.target.to == "tf" else {})
        return self.place(Node(self._name(label), "Const", (), anchor, attrs, (described,)))

    def add(self, op_type: str, *inputs: Port, **attrs: AttrValue) -> Port:
        """A TensorFlow node. Its dtype attributes follow from its inputs."""
        known = signature(op_type)
        assert known
        held = known.dtype_attrs(attrs, [self.dtype(port) for port in inputs])
        return self.place(Node(self._name(op_type), op_type, inputs, self.node.control_inputs, held | attrs))

    def convert(self, *inputs: Port, **attrs: AttrValue) -> Port:
        """Apply the entry's steps to the node, with these inputs if any are given, and these further attributes."""
        node, report = self.node, self.report
        if inputs:
            node = replace(node, inputs=inputs, input_descs=tuple(map(self._describe, inputs)))
        if attrs or self._taken:
            node = replace(node, attrs={k: v for k, v in node.attrs.items() if k not in self._taken} | attrs)
        self._taken.update(self.node.attrs)
        first = len(report.attrs)
        converted = Steps(node, self.entry, self.target.to, report).run(self._const_input)
        if attrs:
            self._credit_rewrite(first, attrs)
        if self.target.to == "tf":
            converted = fit_to_tensorflow(converted, report)
        report.target = replace(converted, name=self._name(converted.type)) if self.entry.rewrite else converted
        return self.place(report.target)

    def become(self, op_type: str, attrs: Attrs, **changes: Any) -> None:
        """The node itself under another type and attributes, with no entry's say."""
        own = self.node.attrs
        for name, value in attrs.items():
            source, was = name if name in own else None, own.get(name)
            fate: Fate = "copied" if isinstance(value, Tensor) or was == value else "derived"
            told = AttrFate(fate, self._rule, source, was, name, value)
            is_assumed = name in self.report.assumed
            self.report.attrs.append(told._replace(fate="assumed", note=assumption(name)) if is_assumed else told)
        self._taken.update(attrs)
        self.report.target = replace(self.node, type=op_type, attrs=attrs, **changes)
        self.place(self.report.target)

    def place(self, node: Node) -> Port:
        outputs = node.outputs
        is_typed = outputs and all(desc.dtype for desc in outputs)
        if self.target.to == "tf" and not is_typed and (known := signature(node.type)):
            implied = known.dtype_attrs(node.attrs, [desc.dtype for desc in node.input_descs])
            typed = [Descriptor(dtype=port.dtype) for port in known.outputs({**implied, **node.attrs}) or ()]
            outputs = [filled(*pair) for pair in zip_longest(outputs, typed, fillvalue=BLANK)]
        self.target.outputs[node.name] = outputs
        self.report.nodes.append(node)
        return Port(node.name)

    def finish(self) -> None:
        report, node = self.report, self.node
        for name, value in node.attrs.items():
            if name not in self._taken:
                rule = reason_to_drop(name, report.source, self.entry) or self._rule
                report.attrs.append(AttrFate("dropped", rule, name, value))
                if self.entry.rewrite and rule == self._rule:
                    report.warn("unknown-attribute", f"{rule} does not know {name!r}, and computes without.")
        noted = [told.note for told in report.attrs if told.fate == "assumed"]
        for name, value in report.assumed.items():
            if not any(assumption(name) in note for note in noted):
                report.attrs.append(AttrFate("assumed", self._rule, name, value, note=assumption(name)))
        read = {port for each in report.nodes for port in each.inputs}
        for number, port in enumerate(node.inputs if self.entry.rewrite else ()):
            if port and port not in read:
                report.warn("unused-input", f"{self._rule} has no use for input {number}, and computes without.")
        last = report.nodes[-1]
        if all(each.name != node.name for each in report.nodes):
            typed = (Descriptor(dtype=made.dtype) for made in self.target.outputs[last.name])
            self.target.outputs[node.name] = [filled(node.output_desc(n), made) for n, made in enumerate(typed)]
            report.nodes[-1] = replace(last, name=node.name)
        if report.target in (None, last):
            report.target = report.nodes[-1]

    def _credit_rewrite(self, first: int, supplied: Attrs) -> None:
        """The steps, from fate `first` on, took the supplied attributes for the source's own."""
        fates = self.report.attrs
        used = {told.source: told for told in fates[:first]}
        later = []
        for told in fates[first:]:
            if told.source not in supplied:
                later.append(told)
            elif told.source in used:
                fate: Fate = "copied" if used[told.source].source_value == told.value else "converted"
                used[told.source] = used[told.source]._replace(fate=fate, target=told.target, value=told.value)
            elif told.target and (name := _MADE_FROM.get(told.target, told.target)) in self.report.assumed:
                later.append(AttrFate("assumed", self._rule, None, None, told.target, told.value, assumption(name)))
            elif told.target:
                later.append(AttrFate("derived", self._rule, target=told.target, value=told.value))
        fates[:] = [*used.values(), *later]

    def _describe(self, port: Port) -> Descriptor:
        own = self.node.inputs
        return self.node.input_desc(own.index(port)) if port in own else self.target.describe(port)

    def _const_input(self, value: AttrValue, label: str) -> tuple[Port, Descriptor]:
        port = self.const(value, label)
        return port, self.target.describe(port)

    def _name(self, label: str) -> str:
        return self.target.names.take(f"{self.node.name}/{legal_name(label)}")


def legal_name(name: str) -> str:
    """The name with whatever TensorFlow refuses replaced."""
    name = re.sub(r"[^A-Za-z0-9_./>-]", "_", name)
    return name if re.match("[A-Za-z0-9.]", name) else f"n{name}"
