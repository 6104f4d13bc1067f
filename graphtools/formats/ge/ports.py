"""Descriptors for the formats that number them one by one, and may skip some."""

from graphtools import limits
from graphtools.formats.ge.decode import parse_inputs
from graphtools.formats.plumbing.protobuf import Message


class PortFiller:
    """Adds blank descriptors where a file has none. One number can ask for millions, so they are counted."""

    def __init__(self) -> None:
        self._unused = limits.UnusedPorts()

    def descriptor(self, op: Message, side: str, port: int) -> Message:
        descriptors = getattr(op, side)
        if port >= len(descriptors):
            self._unused.add(port - len(descriptors), op.name)
            for _ in range(len(descriptors), port + 1):
                descriptors.add()
        return descriptors[port]

    def complete(self, graph: Message) -> None:
        """GE's loader insists on a descriptor for every port in use."""
        by_name = {op.name: op for op in graph.op}
        for op in graph.op:
            for number, port in enumerate(parse_inputs(op.input, op.name)[0]):
                self.descriptor(op, "input_desc", number)
                if port and port.node in by_name:
                    self.descriptor(by_name[port.node], "output_desc", port.number)
