"""Load a mapping library, and check it."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphtools import limits
from graphtools.errors import FormatError, did_you_mean, first_errors, listing
from graphtools.formats.native.values import read_attrs
from graphtools.formats.opening.reading import reading_file
from graphtools.formats.plumbing.json_file import read_json
from graphtools.formats.plumbing.json_shape import expect
from graphtools.model import AttrValue, DType
from graphtools.opmap.entries import SECTIONS, Default, DynamicPort, Entry, FieldRule, Library, PortRule
from graphtools.opmap.rewrites import REWRITES
from graphtools.opmap.steps import EXPRESSION
from graphtools.vocabulary.ge_dtypes import BY_GE_NAME

DEFAULT_LIBRARY = Path(__file__).with_name("default_library.json")

_FIELD_KEYS = ("srcFieldName", "dstFieldName", "parserExpress")
_PORT_KEYS = ("srcInOutputName", "dstInOutputName", "isRef")
_RULE_KEYS = {
    "attrsMapDesc": _FIELD_KEYS,
    "inputAttrMapDesc": _FIELD_KEYS,
    "outputAttrMapDesc": _FIELD_KEYS,
    "attrsInputMapDesc": _FIELD_KEYS,
    "attrsOutputMapDesc": _FIELD_KEYS,
    "inputRefMapDesc": _PORT_KEYS,
    "outputRefDesc": _PORT_KEYS,
    "attrsDynamicDesc": ("index", "type", "name"),
    "attrExtDesc": ("fieldName", "dataType", "defaultValue"),
}
_ENTRY_KEYS = ("srcOpType", "dstOpType", "attrsBlacklist", *_RULE_KEYS, "srcDefaults", "rewrite")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False, "": False}
_DEFAULT_TYPES: dict[str, Callable[[str], AttrValue]] = {
    "string": str,
    "int": lambda text: int(text or 0),
    "float": lambda text: float(text or 0),
    "bool": lambda text: _TRUTHS[text.strip().lower()],
    "type": lambda text: DType(BY_GE_NAME[text.strip() or "DT_FLOAT"]),
    "list": lambda text: [],
}


def load_library(path: str | os.PathLike[str] | None = None) -> Library:
    """Read a library such as CANN's `ir2tf_op_mapping_lib.json`; without a path, the one that graphtools ships.

    Raises `FormatError` with the errors found.

    >>> load_library().entries["tf"]["SoftmaxV2"].target_type
    'Softmax'
    """
    file = Path(DEFAULT_LIBRARY if path is None else path)
    with reading_file(file):
        limits.check_file_size(file.stat().st_size)
        return _Checker().library(read_json(file), file.name)


class _Object:
    """One JSON object of the library. A null member is as good as none."""

    def __init__(self, value: Any, place: str, label: str) -> None:
        self.members = {key: item for key, item in expect(value, dict, place).items() if item is not None}
        self.place, self.label = place, label

    def text(self, key: str) -> str:
        return expect(self.members.get(key, ""), str, f"{self.place}: {key}")

    def literal(self, key: str) -> str:
        """A number or a truth value, which libraries write with or without quotes."""
        value = self.members.get(key, "")
        if isinstance(value, int | float):
            return str(value).lower()
        return "" if value == [] else self.text(key)

    def items(self, key: str) -> list[Any]:
        return expect(self.members.get(key, []), list, f"{self.place}: {key}")


class _Checker:
    def __init__(self) -> None:
        self._errors: list[str] = []
        self._warnings: list[str] = []

    def library(self, document: Any, name: str) -> Library:
        top = _Object(document, "the top level", "")
        if top.members.keys() - {"version"} and not top.members.keys() & SECTIONS.values():
            raise FormatError(f"this is not a mapping library: it has none of {listing(SECTIONS.values())}.")
        self._note_ignored(top, ("version", *SECTIONS.values()))
        entries = {direction: self._section(top, section) for direction, section in SECTIONS.items()}
        if self._errors:
            raise FormatError(" ".join(first_errors(self._errors)))
        return Library(name, entries, tuple(self._warnings))

    def _section(self, top: _Object, section: str) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for number, value in enumerate(top.items(section)):
            label = f"{section}[{number}]"
            op_type = _Object(value, label, label).text("srcOpType")
            body = _Object(value, f"{label} ({op_type:.80})" if op_type else label, label)
            entry = self._entry(body, section)
            if (first := entries.setdefault(op_type, entry)) is not entry:
                self._warnings.append(f"{body.place} repeats the srcOpType of {first.label}. The first wins.")
        return entries

    def _entry(self, body: _Object, section: str) -> Entry:
        self._note_ignored(body, _ENTRY_KEYS)
        self._require(body, "srcOpType", "dstOpType")
        rewrite = body.text("rewrite")
        if rewrite and rewrite not in REWRITES[section]:
            hint = did_you_mean(rewrite, REWRITES[section]) or f" There are {listing(REWRITES[section], 20)}."
            self._errors.append(f"{body.place}: there is no rewrite {rewrite!r}.{hint}")
        return Entry(
            source_type=body.text("srcOpType"),
            target_type=body.text("dstOpType"),
            label=body.label,
            blacklist=frozenset(name.strip() for name in body.text("attrsBlacklist").split(",")),
            attr_rules=tuple(map(self._attr_rule, self._rules(body, "attrsMapDesc"))),
            list_rules={
                "input": tuple(map(self._input_list_rule, self._rules(body, "inputAttrMapDesc"))),
                "output": tuple(map(self._list_rule, self._rules(body, "outputAttrMapDesc"))),
            },
            to_inputs=tuple(self._to_port_rules(body, "attrsInputMapDesc")),
            to_outputs=tuple(self._to_port_rules(body, "attrsOutputMapDesc")),
            port_rules={
                "input": tuple(self._port_rule(rule, section) for rule in self._rules(body, "inputRefMapDesc")),
                "output": tuple(self._output_rule(rule, section) for rule in self._rules(body, "outputRefDesc")),
            },
            dynamic=tuple(map(self._dynamic_port, self._rules(body, "attrsDynamicDesc"))),
            defaults=tuple(map(self._default, self._rules(body, "attrExtDesc"))),
            source_defaults=read_attrs(body.members.get("srcDefaults"), f"{body.place}: srcDefaults"),
            rewrite=rewrite,
            text=body.members,
        )

    def _rules(self, body: _Object, key: str) -> Iterator[_Object]:
        for number, value in enumerate(body.items(key)):
            rule = _Object(value, f"{body.place}, {key}[{number}]", f"{key}[{number}]")
            self._note_ignored(rule, _RULE_KEYS[key])
            yield rule

    def _note_ignored(self, body: _Object, known: Collection[str]) -> None:
        for key in body.members:
            if key not in known:
                self._warnings.append(f"{body.place}: key {key!r:.80} is ignored, as in GE.{did_you_mean(key, known)}")

    def _require(self, body: _Object, *keys: str) -> None:
        for key in keys:
            if not body.text(key):
                self._errors.append(f"{body.place}: {key} is empty or missing.")

    def _attr_rule(self, body: _Object) -> FieldRule:
        rule = _field_rule(body)
        self._require(body, "dstFieldName")
        if not rule.source and not rule.expression:
            self._errors.append(f"{body.place} needs a srcFieldName or a parserExpress.")
        elif not EXPRESSION.fullmatch(rule.expression):
            self._warnings.append(
                f"{body.place}: {rule.expression!r:.80} is no expression, so the op cannot be mapped."
            )
        return rule

    def _list_rule(self, body: _Object) -> FieldRule:
        self._require(body, "srcFieldName", "parserExpress")
        return _field_rule(body)

    def _input_list_rule(self, body: _Object) -> FieldRule:
        self._require(body, "dstFieldName")
        if body.text("parserExpress") not in ("list", ""):
            self._warnings.append(f"{body.place} is ignored: the only expression for inputs is 'list'.")
        return self._list_rule(body)

    def _to_port_rules(self, entry: _Object, key: str) -> Iterator[FieldRule]:
        for body in self._rules(entry, key):
            if body.text("srcFieldName"):
                yield _field_rule(body)
            else:
                self._warnings.append(f"{body.place} is ignored: it names no attribute in srcFieldName.")

    def _port_rule(self, body: _Object, section: str) -> PortRule:
        is_ref = _TRUTHS.get(body.literal("isRef").lower())
        if is_ref is None:
            self._errors.append(f"{body.place}: isRef must be true or false.")
        elif is_ref and section == SECTIONS["ir"]:
            self._errors.append(f"{body.place}: isRef cannot be true in {section}.")
        return PortRule(body.text("srcInOutputName"), body.text("dstInOutputName"), bool(is_ref))

    def _output_rule(self, body: _Object, section: str) -> PortRule:
        self._require(body, "srcInOutputName", "dstInOutputName")
        return self._port_rule(body, section)

    def _dynamic_port(self, body: _Object) -> DynamicPort:
        index, side = re.fullmatch(r"\s*([0-9]{1,9})\s*", body.literal("index")), body.text("type")
        if not index:
            self._errors.append(f'{body.place}: index must be a port number, such as "0".')
        if side not in ("input", "output"):
            self._errors.append(f"{body.place}: type must be 'input' or 'output', not {side!r:.80}.")
        return DynamicPort("input" if side == "input" else "output", int(index[1]) if index else 0, body.text("name"))

    def _default(self, body: _Object) -> Default:
        self._require(body, "fieldName")
        kind, text = body.text("dataType"), body.literal("defaultValue")
        value: AttrValue = None
        with suppress(KeyError, ValueError):
            value = _DEFAULT_TYPES[kind](text)
        if value is None:
            cause = (
                f"{text!r:.80} is not of type {kind}"
                if kind in _DEFAULT_TYPES
                else f"there is no dataType {kind!r:.80}"
            )
            self._warnings.append(f"{body.place}: {cause}, so a node that needs this default cannot be mapped.")
        return Default(body.label, body.text("fieldName"), value)


def _field_rule(body: _Object) -> FieldRule:
    return FieldRule(body.label, *map(body.text, _FIELD_KEYS))
