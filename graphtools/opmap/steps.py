"""The steps that convert one node by one entry. The first value given to an attribute stays."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from graphtools.formats.tensorflow import DTYPE_NUMBERS, is_shape, signature
from graphtools.model import AttrValue, Descriptor, DType, Node, Port
from graphtools.model.text import value_text
from graphtools.opmap.bookkeeping import reason_to_drop
from graphtools.opmap.entries import Default, Direction, Entry, FieldRule, MappingError, MissingAttribute, Side
from graphtools.opmap.ports import dynamic_count, named_ports, numbered_ports, port_dtype, port_names, shifted
from graphtools.opmap.report import AttrFate, Fate, NodeReport, Problem, assumption
from graphtools.opmap.values import as_dtype, is_ints, translated

EXPRESSION = re.compile(r"|tf_shape|tf_enum|(input|output)_([0-9]{1,9})")

Rule = TypeVar("Rule", FieldRule, Default)
MakeConst = Callable[[AttrValue, str], tuple[Port, Descriptor]]
"""Adds a Const with this value, named after this port."""

_Source = tuple[str | None, AttrValue]
_NO_SOURCE: _Source = (None, None)


class Steps:
    """Converts `node`, whose descriptors are filled in, and records what it does in `report`."""

    def __init__(self, node: Node, entry: Entry, to: Direction, report: NodeReport) -> None:
        self._node, self._entry, self._to, self._report = node, entry, to, report
        self._signature = signature(entry.target_type if to == "tf" else entry.source_type)
        self._attrs: dict[str, AttrValue] = {}
        self._given_by: dict[str, str] = {}
        self._consumed: set[str] = set()
        self._where_ge_stops: str | None = None

    def run(self, make_const: MakeConst) -> Node:
        entry = self._entry
        # Ports first, so that `input_K` and `output_K` see them.
        self._each(entry.to_inputs, lambda rule: self._attr_to_input(rule, make_const))
        self._each(entry.to_outputs, self._attr_to_output)
        self._each(entry.attr_rules, self._map_attr)
        self._each(entry.list_rules.get("input", ()), lambda rule: self._list_ports(rule, "input"))
        self._each(entry.list_rules.get("output", ()), lambda rule: self._list_ports(rule, "output"))
        self._copy_the_rest()
        self._each(entry.defaults, self._add_default)
        return replace(
            self._node,
            type=entry.target_type,
            attrs=self._attrs,
            input_descs=self._named("input", self._node.input_descs),
            outputs=self._named("output", self._node.outputs),
        )

    def _each(self, rules: Iterable[Rule], apply: Callable[[Rule], None]) -> None:
        for rule in rules:
            try:
                apply(rule)
            except MappingError as error:
                cause = f"{rule.label} of {self._entry.label} cannot be applied: {error}"
                remedy = "correct that rule"
                if isinstance(error, MissingAttribute):
                    remedy = f"give that entry a value for {error.name!r} under srcDefaults"
                self._report.fail("rule-failed", cause, f"{remedy} in a copy of the library")

    def _read(self, name: str) -> tuple[AttrValue, str]:
        """A source attribute, with a note if it is only implied."""
        if (value := self._node.attrs.get(name)) is not None:
            return value, ""
        # TensorFlow may leave out whatever has its default value.
        implied = self._signature.defaults if self._signature and self._to == "ir" else {}
        if (value := self._entry.source_defaults.get(name)) is not None:
            self._report.assumed[name] = value
            return value, assumption(name)
        if (value := implied.get(name)) is not None:
            return value, "The node leaves it out, so this is its default."
        raise MissingAttribute(name)

    def _give(
        self, fate: Fate, rule: str, target: str, value: AttrValue, source: _Source = _NO_SOURCE, note: str = ""
    ) -> None:
        if target in self._attrs:
            note = f"{target!r} already has its value from {self._given_by[target]}."
            self._report.attrs.append(AttrFate("dropped", rule, *source, note=note))
            return
        self._attrs[target], self._given_by[target] = translated(value, self._to), rule
        self._report.attrs.append(AttrFate(fate, rule, *source, target, self._attrs[target], note))

    def _attr_to_input(self, rule: FieldRule, make_const: MakeConst) -> None:
        value, note = self._read(rule.source)
        node, number = self._node, len(self._node.inputs)
        port, described = make_const(value, rule.target or rule.source)
        descs = (*map(node.input_desc, range(number)), replace(described, name=rule.target))
        self._node = replace(node, inputs=(*node.inputs, port), input_descs=descs)
        self._consumed.add(rule.source)
        note = f"Now the Const {port.node!r}, which feeds input {number}. {note}".strip()
        self._report.attrs.append(AttrFate("moved", rule.label, rule.source, value, note=note))

    def _attr_to_output(self, rule: FieldRule) -> None:
        node, (value, _) = self._node, self._read(rule.source)
        dtype = _dtype_of(rule.source, value)
        names = port_names(node, "output")
        numbers = [number for number, name in names.items() if name == rule.target]
        numbers += numbered_ports(node, "output", rule.target)
        if not numbers:
            runs = (run for run in named_ports(node, self._entry, "output") if rule.target in (run.source, run.name))
            numbers = [number for run in runs for number in range(run.start, run.stop)]
        if not numbers and len(node.outputs) > 1:
            raise MappingError(f"output {rule.target!r} is missing")
        numbers = numbers or [0]
        outputs = [node.output_desc(number) for number in range(max(len(node.outputs), max(numbers) + 1))]
        for number in numbers:
            outputs[number] = replace(outputs[number], dtype=dtype.name)
        self._node = replace(node, outputs=tuple(outputs))
        note = f"Output {', '.join(map(str, numbers))} is now {dtype}."
        self._report.attrs.append(AttrFate("used", rule.label, rule.source, value, note=note))

    def _map_attr(self, rule: FieldRule) -> None:
        parsed = EXPRESSION.fullmatch(rule.expression)
        if not parsed:
            raise MappingError(f"the expression {rule.expression!r} is unknown")
        label = f"{rule.label}: {rule.expression or 'copy'}"
        if parsed[1]:
            side: Side = "input" if parsed[1] == "input" else "output"
            number = shifted(self._node, self._entry, side, int(parsed[2]))
            dtype = DType(port_dtype(self._node, side, number))
            self._give("derived", label, rule.target, dtype, note=f"The dtype of {side} {number}.")
            return
        value, note = self._read(rule.source)
        self._consumed.add(rule.source)
        fate: Fate = "converted" if rule.expression else "copied" if rule.source == rule.target else "renamed"
        result = _CONVERSIONS[rule.expression](rule.source, value) if rule.expression else value
        if rule.source in self._report.assumed and rule.source not in self._node.attrs:
            fate = "assumed"
        self._give(fate, label, rule.target, result, (rule.source, value), note)

    def _list_ports(self, rule: FieldRule, side: Side) -> None:
        node, label = self._node, f"{rule.label}: {rule.expression}"
        if side == "input" and rule.expression != "list":
            return
        numbers = numbered_ports(node, side, rule.source)
        if rule.expression != "list" or not (numbers or port_names(node, side)):
            numbers = self._counted_ports(rule, side, numbers)
        if rule.expression != "list" and rule.expression not in node.attrs:
            self._give("derived", label, rule.expression, len(numbers), note=f"The count of {rule.source!r} outputs.")
        if rule.target and rule.target != rule.expression:
            dtypes = [DType(port_dtype(node, side, number)) for number in numbers]
            self._give("derived", label, rule.target, dtypes, note=f"The dtypes of {side}s {value_text(numbers)}.")

    def _counted_ports(self, rule: FieldRule, side: Side, named: list[int]) -> list[int]:
        """The ports of a list by their count, which is all that tells them apart on a node without port names."""
        node, entry = self._node, self._entry
        place = next((port.number for port in entry.dynamic if (port.side, port.name) == (side, rule.source)), 0)
        start = named[0] if named else shifted(node, entry, side, place)
        count = dynamic_count(node, entry, side, rule.source)
        if count is None:
            counter = f"__dynamic_{side}_{rule.source}_cnt" if rule.expression == "list" else rule.expression
            raise MappingError(f"no {side} is named '{rule.source}0', and attribute {counter!r} is missing")
        return list(range(start, start + count))

    def _copy_the_rest(self) -> None:
        node, declared = self._node, self._signature.kinds if self._signature else ()
        for name, value in node.attrs.items():
            if name in self._consumed:
                continue
            if rule := reason_to_drop(name, self._report.source, self._entry, declared):
                self._report.attrs.append(AttrFate("dropped", rule, name, value))
            elif value is None:
                self._report.attrs.append(AttrFate("dropped", "copy", name, note="It has no value."))
            else:
                self._give("copied", "copy", name, value, (name, value))

    def _add_default(self, default: Default) -> None:
        if self._attrs.get(default.name, "") != "":
            self._where_ge_stops = self._where_ge_stops or default.name
            return
        if default.value is None:
            raise MappingError(f"the default of {default.name!r} is not of its dataType")
        note = ""
        if self._where_ge_stops:
            note = f"GE would not add it: it stops at {self._where_ge_stops!r}, which is already set."
            self._report.problems.append(Problem("note", "differs-from-ge", f"{default.name!r} is added. {note}"))
        source = _NO_SOURCE
        if self._attrs.pop(default.name, None) is not None:
            told = next(each for each in self._report.attrs if each.target == default.name)
            self._report.attrs.remove(told)
            source = (told.source, told.source_value)
        value = self._node.name if default.value == "resource_name" else default.value
        self._give("added", default.label, default.name, value, source, note)

    def _named(self, side: Side, descs: Iterable[Descriptor]) -> tuple[Descriptor, ...]:
        """The descriptors under the target's port names, as far as the entry gives any."""
        runs = named_ports(self._node, self._entry, side)
        self._report.ports += runs
        dynamic = {port.name for port in self._entry.dynamic if port.side == side}
        names = {
            number: f"{run.name}{number - run.start}" if run.stop - run.start > 1 or run.source in dynamic else run.name
            for run in runs
            for number in range(run.start, run.stop)
        }
        return tuple(
            desc if desc.name == names.get(number, "") else replace(desc, name=names.get(number, ""))
            for number, desc in enumerate(descs)
        )


def _dtype_of(name: str, value: AttrValue) -> DType:
    if not (dtype := as_dtype(value)):
        raise MappingError(f"attribute {name!r} is {value_text(value)}, not a dtype")
    return dtype


def _tf_shape(name: str, value: AttrValue) -> AttrValue:
    dims = translated(value, "ir") if is_shape(value) else value
    if not is_ints(dims):
        raise MappingError(f"attribute {name!r} is {value_text(value)}, not a list of ints")
    return Descriptor(shape=None if any(dim <= 0 for dim in dims) else tuple(dims))


def _tf_enum(name: str, value: AttrValue) -> AttrValue:
    dtype = _dtype_of(name, value)
    if dtype.name not in DTYPE_NUMBERS:
        raise MappingError(f"TensorFlow has no number for the {dtype} of attribute {name!r}")
    return DTYPE_NUMBERS[dtype.name]


_CONVERSIONS = {"tf_shape": _tf_shape, "tf_enum": _tf_enum}
