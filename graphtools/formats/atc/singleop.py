"""One operator as the JSON that `atc --singleop` takes."""

import json
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from graphtools.errors import FormatError, GraphToolsError, listing
from graphtools.formats.atc.command import single_op_command
from graphtools.formats.atc.layouts import is_device_layout, layout_name, origin_of
from graphtools.formats.atc.obstacles import foreign_cause, is_buffer_fused
from graphtools.formats.atc.singleop_attrs import operator_attrs, type_name
from graphtools.formats.saving.staging import staged
from graphtools.model import Descriptor, Graph, Node, Port, Tensor, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.inferred import produced_at, unless_default
from graphtools.model.origins import origins
from graphtools.vocabulary import ops

_MOST_CONSTANT_ELEMENTS = 4096
"""Shapes, axes and the like steer the compiler. A larger constant is a weight, and stays an ordinary input."""
_NO_CONSTANT_FORM = ("bool", "bfloat16")
_NOT_OPERATORS = ops.GRAPH_INPUTS | ops.COPYABLE | {ops.NET_OUTPUT}
_UNUSED = {"format": "RESERVED", "type": "UNDEFINED", "shape": []}


@dataclass(frozen=True, eq=False)
class SingleOp:
    """The file's `text`, and what could not be put into it."""

    graph: Graph = field(repr=False)
    text: str
    warnings: tuple[str, ...]

    def to_json(self, path: str | os.PathLike[str]) -> dict[str, Any]:
        """What there is to say of the file once it is at this path, in the form of `AtcFile.to_json`."""
        command = single_op_command(self.graph, Path(path))
        return {"file": str(path), "command": command, "mended": [], "errors": [], "warnings": list(self.warnings)}


def single_op(graph: Graph) -> SingleOp:
    """Describe each operator of a graph, such as an extracted region, on its own. Refused if one cannot be.

    >>> from graphtools import extract, load_sample
    >>> region = extract(load_sample("residual_network"), nodes="block1/add")
    >>> [entry["op"] for entry in json.loads(single_op(region.graph).text)]
    ['Add']
    """
    if cause := foreign_cause(graph):
        raise FormatError(f"this graph cannot be described to ATC as a single operator: {cause}")
    nodes = [node for node in graph.nodes if node.type not in _NOT_OPERATORS]
    if not nodes:
        raise FormatError("the region holds no operator, only inputs or constants. Name one that computes something.")
    warnings: list[str] = []
    entries = [_entry(graph, node, number, len(nodes), warnings) for number, node in enumerate(nodes)]
    return SingleOp(graph, json.dumps(entries, indent=1, allow_nan=False) + "\n", tuple(warnings))


@checks_graphs
def save_single_op(graph: Graph, path: str | os.PathLike[str]) -> dict[str, Any]:
    """Write what `single_op` gives, and return the file's `command` and `warnings`.

    >>> import tempfile
    >>> from graphtools import extract, load_sample
    >>> region = extract(load_sample("residual_network"), nodes="block1/add")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_single_op(region.graph, f"{folder}/add.json")["command"][:14]
    'atc --singleop'
    """
    target, described = Path(path), single_op(graph)
    with staged(target.parent, target, made_from=[graph]) as folder:
        if target.suffix.lower() != ".json":
            raise FormatError("the description of a single operator must end in .json.")
        (folder / target.name).write_text(described.text, encoding="utf-8")
    return described.to_json(target)


def _entry(graph: Graph, node: Node, number: int, total: int, warnings: list[str]) -> dict[str, Any]:
    _require_one_operator(node)
    ports = [*node.inputs, *[None] * (len(node.input_descs) - len(node.inputs))]
    count = topology(graph).output_counts[graph.positions[node.name]]
    given = (produced_at(graph, Port(node.name, each)) for each in range(count))
    # ATC makes a file name of it.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", node.name)[:100] + (f"_{number}" if total > 1 else "")
    inputs = [_input(graph, node, each, port, warnings) for each, port in enumerate(ports)]
    names = _input_names(node, warnings)
    return {
        "op": node.type,
        "name": name,
        "input_desc": [{"name": names[n], **each} if n in names else each for n, each in enumerate(inputs)],
        "output_desc": [_tensor(each, f"output {n} of {node.name!r}", warnings) for n, each in enumerate(given)],
        "attr": operator_attrs(node, warnings),
    }


def _input_names(node: Node, warnings: list[str]) -> dict[int, str]:
    """By input number. ATC tells the inputs of a variadic operator apart by their names, such as x0 and x1."""
    names, numbers = node.attrs.get("_input_name_key"), node.attrs.get("_input_name_value")
    if isinstance(names, list) and isinstance(numbers, list) and names:
        return {number: str(name) for name, number in zip(names, numbers, strict=False) if isinstance(number, int)}
    if "N" not in node.attrs:
        return {}
    named = {number: each.name for number, each in enumerate(node.input_descs) if each.name}
    if len(set(named.values())) == len(node.inputs):
        return named
    warnings.append(f"{node.name!r} is variadic, and the file does not name its inputs. Add names such as x0 and x1.")
    return {}


def _require_one_operator(node: Node) -> None:
    made_of = f" It stands for {listing(names, 20)}." if (names := origins(node)) else ""
    if node.subgraphs:
        inner = listing(child.name for child in node.subgraphs)
        raise FormatError(f"{node.name!r} is not one operator: it runs {inner}.{made_of} Take a node from inside.")
    if is_buffer_fused(node):
        remedy = "Take one from a dump before buffer fusion."
        raise FormatError(f"{node.name!r} is not one operator: buffer fusion made it of several.{made_of} {remedy}")


def _input(graph: Graph, node: Node, number: int, port: Port | None, warnings: list[str]) -> dict[str, Any]:
    if port is None:
        return _UNUSED
    place, expected = f"input {number} of {node.name!r}", unless_default(graph, node, node.input_desc(number))
    described = expected if expected.dtype and expected.shape is not None else produced_at(graph, port)
    source = graph.node(port.node) if port.node in graph.positions else None
    if not source or source.type not in ops.CONSTANTS:
        return _tensor(described, place, warnings)
    value = source.attrs.get("value")
    if described.is_blank and isinstance(value, Tensor):
        described = value.descriptor
    tensor = _tensor(described, place, warnings)
    if (described.elements or 0) > _MOST_CONSTANT_ELEMENTS:
        warnings.append(f"The constant at {place} has over {_MOST_CONSTANT_ELEMENTS:,} elements, and is a plain input.")
    elif described.dtype in _NO_CONSTANT_FORM:
        warnings.append(f"The constant at {place} is {described.dtype}, whose value ATC drops. It is a plain input.")
    elif (values := _flat_values(value, described)) is None:
        warnings.append(
            f"The constant at {place} has no value that fits {described}, and is a plain input. "
            "If the operator needs the value, dump the graph with its weights (DUMP_GE_GRAPH=1)."
        )
    else:
        tensor |= {"is_const": True, "const_value": values}
    return tensor


def _flat_values(value: object, described: Descriptor) -> list[Any] | None:
    if not isinstance(value, Tensor) or value.descriptor.dtype != described.dtype:
        return None
    try:
        values: list[Any] = value.to_numpy().ravel().tolist()
    except GraphToolsError:
        return None
    are_numbers = all(isinstance(each, int | float) and math.isfinite(each) for each in values)
    return values if are_numbers and len(values) == described.elements else None


def _tensor(described: Descriptor, place: str, warnings: list[str]) -> dict[str, Any]:
    if described.dtype is None or described.shape is None:
        remedy = "Take the node from a dump after shape inference, such as AfterInfershape."
        raise FormatError(f"the type or the rank of {place} is unknown. {remedy}")
    shape = [dim if isinstance(dim, int) else -1 for dim in described.shape]
    tensor = {"format": layout_name(described), "type": type_name(described.dtype), "shape": shape}
    origin = origin_of(described)
    if origin and origin.shape is not None and (is_device_layout(described) or origin.shape != described.shape):
        tensor |= {"origin_format": layout_name(origin), "origin_shape": list(origin.shape)}
    elif is_device_layout(described):
        warnings.append(
            f"The file records no origin for {place}, which is {described}. Add origin_format and origin_shape."
        )
    if -1 in shape:
        tensor["shape_range"] = list(_ranges(described, shape, place, warnings))
    return tensor


def _ranges(described: Descriptor, shape: list[int], place: str, warnings: list[str]) -> Iterator[list[int]]:
    """GE keeps a range for every dimension, and the file has one for each that is open."""
    ranges = described.attrs.get("shape_range")
    if isinstance(ranges, list) and len(ranges) == len(shape):
        return (pair for pair, dim in zip(ranges, shape, strict=True) if dim == -1)
    if isinstance(ranges, list) and len(ranges) == shape.count(-1):
        return iter(ranges)
    warnings.append(f"The file records no range for {place}, so each open dimension has [1, -1]: any size from 1.")
    return ([1, -1] for dim in shape if dim == -1)
