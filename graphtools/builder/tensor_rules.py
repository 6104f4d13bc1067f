"""ATB's rules on when a tensor may be read and written, found by following one level's operations in order."""

from collections.abc import Iterator

from graphtools.builder.draft import WRITTEN_AS, Declaration, borders, id_of
from graphtools.builder.versions import declared_ports
from graphtools.errors import did_you_mean, listing
from graphtools.model import Descriptor, Finding, Graph, Node
from graphtools.model.ports import VIEW_OF

_MAX_HINTS = 20  # each looks through all names


def tensor_findings(graph: Graph, declared: Declaration, operations: list[Node]) -> Iterator[Finding]:
    rules = _Rules(graph, declared)
    for node in operations:
        yield from rules.reads(node)
        yield from rules.writes(node)
    # In half of a cut, the missing reads and writes are in the other half.
    if not graph.rewired:
        yield from rules.hidden_tensors()
        yield from rules.never_written()
        yield from rules.never_read()


class _Rules:
    def __init__(self, graph: Graph, declared: Declaration) -> None:
        self._graph, self._declared = graph, declared
        self._first_writer = {
            id_of(descriptor): node.name for node in reversed(graph.nodes) for descriptor in node.outputs
        }
        self._assigned = set(range(declared.output_ids.start))
        self._read: set[str] = set()
        self._reported: set[int] = set()
        self._in_place: dict[str, str] = {}
        self._hints_left = _MAX_HINTS

    def reads(self, node: Node) -> Iterator[Finding]:
        for number, (port, descriptor) in enumerate(zip(node.inputs, node.input_descs, strict=False)):
            if (tensor := id_of(descriptor)) is None:
                continue
            name = str(descriptor.attrs.get(VIEW_OF, descriptor.name))
            self._read.add(name)
            self._in_place.pop(name, None)
            if not 0 <= tensor < len(self._declared.names):
                yield self._out_of_range(node, tensor, number)
            elif port is None:
                self._reported.add(tensor)
                if later := self._first_writer.get(tensor):
                    cause = f"before {later!r} writes it. Operations run in the order listed."
                else:
                    cause = f"which is not an input and is never written.{self._hint(name)}"
                message = f"{node.name!r} reads {name!r}, {cause}"
                yield Finding("atb-read-before-write", "error", node.name, message, port=number)

    def writes(self, node: Node) -> Iterator[Finding]:
        read = {id_of(descriptor): descriptor for descriptor in node.input_descs}
        for descriptor in declared_ports(node.outputs):
            if (tensor := id_of(descriptor)) is None:
                continue
            name = descriptor.name
            if not 0 <= tensor < len(self._declared.names):
                yield self._out_of_range(node, tensor, None)
            elif tensor in read:
                self._in_place[name] = node.name
                change = _change(read[tensor], descriptor)
                yield Finding("atb-in-place", "warning", node.name, f"{node.name!r} writes {name!r} in place{change}.")
            elif tensor in self._assigned:
                message = f"{node.name!r} overwrites {name!r} without reading it."
                yield Finding("atb-overwrite", "warning", node.name, message)
            if (view := descriptor.attrs.get(WRITTEN_AS)) and all(each.name != view for each in node.input_descs):
                message = (
                    f"{node.name!r} writes {view!r}, which is a view, so it writes {name!r}."
                    f" If {view!r} is meant as a tensor of its own, give the view another name."
                )
                yield Finding("atb-view-name", "warning", node.name, message)
            self._assigned.add(tensor)

    def hidden_tensors(self) -> Iterator[Finding]:
        for name in filter((self._declared.views or {}).__contains__, self._declared.internals):
            message = f"View {name!r} has the name of a tensor, which later operations can no longer name."
            yield Finding("atb-view-name", "warning", None, message)

    def never_written(self) -> Iterator[Finding]:
        declared, results = self._declared, borders(self._graph)[1]
        for tensor in range(declared.output_ids.start, len(declared.names)):
            name, is_output = declared.names[tensor], tensor in declared.output_ids
            if tensor not in self._first_writer and (is_output or tensor not in self._reported):
                message = f"{'Output' if is_output else 'Internal tensor'} {name!r} is never written.{self._hint(name)}"
                node, port = (
                    (results.name, tensor - declared.output_ids.start) if results and is_output else (None, None)
                )
                yield Finding("atb-never-written", "error", node, message, port=port)

    def never_read(self) -> Iterator[Finding]:
        """One finding for all of a kind: real layers leave many placeholder inputs unread."""
        declared = self._declared
        sources, internals = range(declared.output_ids.start), range(declared.output_ids.stop, len(declared.names))
        for kind, tensors in (("Inputs", sources), ("Internal tensors", internals)):
            unread = [n for n in tensors if n in self._first_writer and declared.names[n] not in self._read]
            if unread:
                names = listing(dict.fromkeys(declared.names[tensor] for tensor in unread))
                yield Finding(
                    "atb-never-read", "warning", self._first_writer[unread[0]], f"{kind} never read: {names}."
                )
        outputs = set(declared.outputs)
        for name, writer in self._in_place.items():
            if name not in outputs:
                message = f"{name!r} is never read after {writer!r} writes it in place."
                yield Finding("atb-never-read", "warning", writer, message)

    def _out_of_range(self, node: Node, tensor: int, port: int | None) -> Finding:
        count = len(self._declared.names)
        message = f"{node.name!r} uses tensor id {tensor}, but its graph's ids run from 0 to below {count}."
        return Finding("atb-id-range", "error", node.name, message, port=port)

    def _hint(self, name: str) -> str:
        declared = self._declared
        if declared.views is None or not self._hints_left:
            return ""
        self._hints_left -= 1
        known = [each for tensor, each in enumerate(declared.names) if tensor in self._first_writer]
        known += [view for view, tensor in declared.views.items() if tensor != name]
        return did_you_mean(name, known) or (f" Known tensors: {listing(known)}." if known else "")


def _change(before: Descriptor, after: Descriptor) -> str:
    pairs = ((before.dtype, after.dtype), (before.layout, after.layout), (before.elements, after.elements))
    changes = any(None not in pair and pair[0] != pair[1] for pair in pairs)
    return f", and changes it from {before} to {after}" if changes else ""
