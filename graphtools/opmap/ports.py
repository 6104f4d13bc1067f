"""Find a node's ports as a library names them: by a number that dynamic ports shift, or by name."""

import re

from graphtools import limits
from graphtools.model import Node
from graphtools.model.ports import input_names, output_names
from graphtools.model.values import int_attr
from graphtools.opmap.entries import Entry, MappingError, Side
from graphtools.opmap.report import NamedPorts


def port_names(node: Node, side: Side) -> dict[int, str]:
    return input_names(node) if side == "input" else output_names(node)


def port_dtype(node: Node, side: Side, number: int) -> str:
    dtype = (node.input_desc if side == "input" else node.output_desc)(number).dtype
    if not dtype:
        is_there = number < len(node.inputs if side == "input" else node.outputs)
        cause = "has no known dtype" if is_there or side == "output" else "is not there"
        raise MappingError(f"{side} {number} {cause}")
    return dtype


def numbered_ports(node: Node, side: Side, stem: str) -> list[int]:
    """The ports named `stem` and digits, in port order."""
    pattern = re.compile(re.escape(stem) + "[0-9]+")
    return sorted(number for number, name in port_names(node, side).items() if pattern.fullmatch(name))


def dynamic_count(node: Node, entry: Entry, side: Side, name: str) -> int | None:
    """How many ports one name stands for, where anything says so."""
    counters = [f"__dynamic_{side}_{name}_cnt"]
    counters += [rule.expression for rule in entry.list_rules.get(side, ()) if rule.source == name]
    for counter in counters:
        if (count := _count(node, counter)) is not None:
            return count
    if named := numbered_ports(node, side, name):
        return len(named)
    # A graph typed by hand has neither GE's counter nor port names, but a sole dynamic port takes all spare ports.
    dynamic = [port.name for port in entry.dynamic if port.side == side]
    return _count(node, "N") if side == "input" and dynamic == [name] else None


def _count(node: Node, counter: str) -> int | None:
    count = int_attr(node.attrs, counter)
    if count is not None and not 0 <= count <= max(len(node.inputs), len(node.outputs)) + limits.MAX_UNUSED_PORTS:
        raise MappingError(f"attribute {counter!r} is {count}, which is no count of ports")
    return count


def shifted(node: Node, entry: Entry, side: Side, number: int) -> int:
    """The port that a library means by `number`, which counts a dynamic port as one."""
    shift = 0
    for port in entry.dynamic:
        if port.side == side and port.number < number:
            count = dynamic_count(node, entry, side, port.name)
            if count is None:
                raise MappingError(f"attribute '__dynamic_{side}_{port.name}_cnt' is missing")
            shift += count - 1
    return max(number + shift, 0)


def named_ports(node: Node, entry: Entry, side: Side) -> list[NamedPorts]:
    """The target's name for each run of ports. Where the node does not name its ports, the rules take them in turn."""
    runs, start = [], 0
    for rule in entry.port_rules.get(side, ()):
        exact = [number for number, name in port_names(node, side).items() if name == rule.source]
        start = min(exact or numbered_ports(node, side, rule.source), default=start)
        count = 1 if exact else dynamic_count(node, entry, side, rule.source)
        stop = start + (1 if count is None else count)
        runs.append(NamedPorts(side, rule.source, rule.target or rule.source, start, stop, rule.is_ref))
        start = stop
    return runs
