"""What GE records of where a node or a tensor comes from. An origin is a node of the graph that it was first given."""

from collections.abc import Container
from typing import NamedTuple

from graphtools.model.graph import Node, Port
from graphtools.model.values import AttrValue, Descriptor, int_attr

_EXPANDED = "PartitionedCall_"


class Provenance(NamedTuple):
    """What an exporter recorded of a node: the modules around it, outermost first, and their classes."""

    modules: tuple[str, ...]
    classes: tuple[str, ...]
    source: str | None
    """The Python file and line that made it, as `FILE:LINE`."""


def origins(node: Node) -> tuple[str, ...] | None:
    """The names of the originals behind a node: None if it is itself, and empty if the compiler made it.

    >>> origins(Node("convrelu", "Conv2D", attrs={"_datadump_original_op_names": ["conv", "relu", "conv"]}))
    ('conv', 'relu')
    """
    listed = node.attrs.get("_datadump_original_op_names")
    return None if listed is None else _names(listed)


def passes(node: Node) -> tuple[str, ...]:
    """The fusion passes that made a node, graph fusion first. Many fused nodes name none."""
    return tuple(dict.fromkeys((*_names(node.attrs.get("pass_name")), *_names(node.attrs.get("pass_name_ub")))))


def tensor_origin(output: Descriptor) -> Port | None:
    """The original node and port whose value an output holds, where that is recorded."""
    name = output.attrs.get("_datadump_origin_name")
    number = int_attr(output.attrs, "_datadump_origin_output_index") or 0
    return Port(name, number) if isinstance(name, str) and name else None


def expanded_from(name: str, known: Container[str]) -> str | None:
    """Which of the known ONNX nodes GE expanded into the node of this name.

    >>> expanded_from("PartitionedCall_Noise_3_random_normal_170", {"Noise", "Noise_3"})
    'Noise_3'
    """
    if not name.startswith(_EXPANDED):
        return None
    # The name goes on with a type and a counter, and the type may hold underscores too.
    stem = name.removeprefix(_EXPANDED).rpartition("_")[0]
    while stem := stem.rpartition("_")[0]:
        if stem in known:
            return stem
    return None


def _names(value: AttrValue) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    return tuple(dict.fromkeys(item for item in items if isinstance(item, str) and item))
