"""The `node:port` entries in which GE and TensorFlow both write a data edge."""

from graphtools import limits
from graphtools.model import Port


def parse_port(entry: str, consumer: str) -> Port | None:
    """Without a number it is port 0, and an empty entry is an unconnected input. A name may hold colons."""
    name, colon, number = entry.rpartition(":")
    if colon and number.isdecimal() and len(number) < 20:
        limits.check_port_number(int(number), consumer)
        return Port(name, int(number))
    return Port(entry) if entry else None
