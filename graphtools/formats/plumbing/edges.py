"""The `node:port` entries in which GE, TensorFlow and native files write a data edge."""

from graphtools import limits
from graphtools.model import Port


def split_port(entry: str) -> Port:
    """Without a number it is port 0. A name may hold colons."""
    name, colon, number = entry.rpartition(":")
    is_numbered = colon and number.isascii() and number.isdecimal() and len(number) < 20
    return Port(name, int(number)) if is_numbered else Port(entry)


def parse_port(entry: str, consumer: str) -> Port | None:
    """A node's input, within the limit on ports. An empty entry is an unconnected one."""
    if not entry:
        return None
    port = split_port(entry)
    limits.check_port_number(port.number, consumer)
    return port
