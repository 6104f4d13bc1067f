"""An operator's attributes and element types, as `atc --singleop` spells them."""

import math
import re
from typing import Any

from graphtools.errors import FormatError, listing
from graphtools.model import DType, Node
from graphtools.vocabulary import ge_dtypes

_SCALARS = {bool: "bool", int: "int", float: "float", str: "string"}
_EMPTY_LISTS = {1: "list_string", 3: "list_float", 4: "list_bool"}
_COMPILERS_OWN = re.compile(
    r"_.*|tvm_.*|tbe_.*|ub_.*|pass_name.*|.*_(kernelname|pattern)|(INPUT|OUTPUT)_IS_VAR|LxFusionOptimized"
    r"|OwnerGraphIsUnknown|continuous_(in|out)put|fusion_scope|imply_type|isCheckSupported|is_(first|last)_node"
    r"|is_input_const|op_para_size|(in|out)put_format|compile_info.*|NodeDef|node_def|op_def|opDef"
)


def type_name(dtype: str) -> str:
    if dtype not in ge_dtypes.PROTO_NUMBERS:
        raise FormatError(f"GE has no dtype {dtype!r}.")
    return {"float32": "float", "float64": "double"}.get(dtype, dtype)


def operator_attrs(node: Node, warnings: list[str]) -> list[dict[str, Any]]:
    """Those that the operator's definition has. Where the node does not list them, all but the compiler's own."""
    listed = node.attrs.get("_ir_attr_names")
    if isinstance(listed, list):
        names = [name for name in listed if isinstance(name, str) and name in node.attrs]
    else:
        names = [name for name in node.attrs if not _COMPILERS_OWN.fullmatch(name)]
        if names and "ge.id" in node.extras:
            warnings.append(
                f"{node.name!r} does not say which attributes are its operator's, so {listing(names, 20)} are kept. "
                "Remove any that the operator does not define."
            )
    typed = {name: _typed(node, name) for name in names}
    if lost := [name for name in names if typed[name] is None]:
        warnings.append(f"Attribute {listing(lost)} of {node.name!r} has no form in this file, and is left out.")
    return [{"name": name, "type": each[0], "value": each[1]} for name, each in typed.items() if each]


def _typed(node: Node, name: str) -> tuple[str, Any] | None:
    value = node.attrs[name]
    if isinstance(value, DType):
        return ("data_type", ge_dtypes.RUNTIME_NUMBERS[value.name]) if value.name in ge_dtypes.RUNTIME_NUMBERS else None
    items = value if isinstance(value, list) else [value]
    if not items:
        return _empty_list_type(node, name), []
    if all(isinstance(row, list) and all(type(each) is int for each in row) for row in items):
        return "list_list_int", value
    kinds = {_SCALARS.get(type(each)) for each in items}
    kind = "float" if kinds == {"int", "float"} else kinds.pop() if len(kinds) == 1 else None
    if kind is None or any(isinstance(each, float) and not math.isfinite(each) for each in items):
        return None
    return (f"list_{kind}" if isinstance(value, list) else kind), value


def _empty_list_type(node: Node, name: str) -> str:
    """The reader keeps an attribute whole where its plain value has lost the type."""
    if not isinstance(whole := node.extras.get(f"ge.attr.{name}"), bytes):
        return "list_int"
    from graphtools.formats.ge.schema import AttrDef

    attr = AttrDef.FromString(whole)
    return "list_list_int" if attr.HasField("list_list_int") else _EMPTY_LISTS.get(attr.list.val_type, "list_int")
