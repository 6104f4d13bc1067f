"""Read the blocks of a compiled GE graph's arena: where each lies, and which nodes write and read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from graphtools.errors import listing
from graphtools.memory.buffers import gathers_in_place, shared_outputs
from graphtools.model import Attrs, Descriptor, Graph, NamedAttrs, Node, Port, reads
from graphtools.model.values import int_attr
from graphtools.symbols.memory_rules import REFERENCED_VARIABLE
from graphtools.vocabulary import ops

_STORED = ops.COPYABLE | {"ConstPlaceHolder"}
_CLEANERS = ("AtomicAddrClean", "MemSet")
_ON_CHIP, _PEER_TO_PEER = (65536, 32768), 17
_PADDING = 32

_OTHER_ARENA, _NO_OFFSET, _NO_SIZE = "in an arena or a pool of their own", "without an offset", "without a size"


@dataclass(eq=False, slots=True)
class Block:
    """The addresses from `start` up to `end`. Nodes are known by their places in the order of their ids."""

    ports: list[Port]
    """The outputs that it holds: none if it is scratch."""
    start: int
    end: int
    sure_end: int
    """Where its data end, if its padding is only assumed."""
    writers: list[int]
    readers: list[int]
    is_input: bool = False
    is_output: bool = False

    def take_in(self, other: "Block") -> None:
        self.end, self.sure_end = max(self.end, other.end), max(self.sure_end, other.sure_end)
        self.ports += other.ports
        self.writers += other.writers
        self.readers += other.readers
        self.is_input |= other.is_input
        self.is_output |= other.is_output


def integers(attrs: Attrs, name: str) -> list[int]:
    """A list of whole numbers, which is empty if the attribute is missing or is something else."""
    value = attrs.get(name)
    return value if isinstance(value, list) and {int}.issuperset(map(type, value)) else []


def model_total(graph: Graph, name: str) -> int:
    """One of the totals that a compiled model records, or 0."""
    model = graph.extras.get("ge.model.attrs")
    return (int_attr(model.attrs, name) if isinstance(model, NamedAttrs) else None) or 0


class Arena:
    """The blocks of a graph whose `nodes` are in the order of their ids, and what could not be placed."""

    def __init__(self, graph: Graph, nodes: Sequence[Node]) -> None:
        self._graph, self._nodes = graph, nodes
        self._own: dict[Port, Block] = {}
        self._stored: set[Port] = set()
        self._left_out: dict[str, list[Port]] = {}
        self._scratch: dict[int, list[Block]] = {}
        self.unsized: list[Port] = self._left_out.setdefault(_NO_SIZE, [])
        self.has_sizes = False
        """Whether the file records the sizes. ATC's JSON does not, and drops the scratch too."""
        for place, node in enumerate(nodes):
            self._place_outputs(place, node)
            if node.type not in _CLEANERS and node.extras.get("ge.workspace_bytes"):
                self._scratch[place] = list(self._scratch_of(place, node))
        self._find_readers()
        self._share()
        self.blocks = [*dict.fromkeys(self._own.values()), *chain.from_iterable(self._scratch.values())]
        self._clean()

    @property
    def gaps(self) -> list[str]:
        """Words on each kind of tensor or scratch that has no block."""
        return [f"what lies {why} ({listing(map(str, ports), 3)})" for why, ports in self._left_out.items() if ports]

    def _place_outputs(self, place: int, node: Node) -> None:
        if node.type in _STORED:
            self._stored.add(Port(node.name))
            return
        attrs, offsets = node.attrs, integers(node.extras, "ge.output_i")
        kinds = integers(attrs, "_output_memory_type")
        for number, described in enumerate(node.outputs):
            port, kind = Port(node.name, number), kinds[number] if number < len(kinds) else 0
            if REFERENCED_VARIABLE in attrs or _is_a_variable(described):
                self._stored.add(port)
            elif kind in _ON_CHIP:
                continue
            elif kind == _PEER_TO_PEER or "_buffer_pool_id" in attrs:
                self._left_out.setdefault(_OTHER_ARENA, []).append(port)
            elif number >= len(offsets) or offsets[number] < 0:
                if node.type != ops.NET_OUTPUT:
                    self._left_out.setdefault(_NO_OFFSET, []).append(port)
            elif (sizes := self._sizes(described)) is None:
                self.unsized.append(port)
            else:
                start, is_input = offsets[number], node.type in ops.GRAPH_INPUTS
                self._own[port] = Block([port], start, start + sizes[0], start + sizes[1], [place], [], is_input)

    def _sizes(self, described: Descriptor) -> tuple[int, int] | None:
        """The size with its padding, and as much of that as is sure."""
        if (size := int_attr(described.extras, "ge.size") or 0) > 0:
            self.has_sizes = True
            return size, size
        if (raw := described.nbytes) is None:
            return None
        return (raw and -(-raw // _PADDING) * _PADDING + _PADDING), raw

    def _scratch_of(self, place: int, node: Node) -> Iterator[Block]:
        lists = (integers(node.extras, "ge.workspace"), integers(node.extras, "ge.workspace_bytes"))
        is_apart = model_total(self._graph, "session_scope_memory_size") > 0  # no field says which scratch that is
        for start, size, kind in zip_longest(*lists, integers(node.attrs, "tvm_workspace_type"), fillvalue=-1):
            if size <= 0 or kind in _ON_CHIP:
                continue
            if start < 0 or is_apart or kind == _PEER_TO_PEER:
                self._left_out.setdefault(_NO_OFFSET if start < 0 else _OTHER_ARENA, []).append(Port(node.name))
            else:
                yield Block([], start, start + size, start + size, [place], [])

    def _find_readers(self) -> None:
        for place, node in enumerate(self._nodes):
            is_packed = gathers_in_place(node)
            for port in reads(node):
                if port and (block := self._own.get(port)):
                    block.readers.append(place)
                    block.is_output |= node.type == ops.NET_OUTPUT
                    if is_packed and (raw := self._graph.node(port.node).output_desc(port.number).nbytes):
                        block.end = block.sure_end = block.start + raw

    def _share(self) -> None:
        """Make one block of the outputs that may share a buffer and do. What shares a weight's is not in the arena."""
        own = self._own
        for group in shared_outputs(self._graph):
            members = sorted((port for port in group if port in own), key=lambda port: own[port].start)
            is_stored, current = not self._stored.isdisjoint(group), None
            for port in members:
                if is_stored and self._graph.node(port.node).type != ops.NET_OUTPUT:
                    del own[port]
                elif current and own[port].start < current.end:
                    current.take_in(own[port])
                    own[port] = current
                else:
                    current = own[port]

    def _clean(self) -> None:
        """A cleaner is the first writer of the blocks that it zeroes for the nodes that wait on it."""
        cleaners = {node.name: place for place, node in enumerate(self._nodes) if node.type in _CLEANERS}
        ranges = {name: _cleaned_ranges(self._nodes[place]) for name, place in cleaners.items()}
        for place, node in enumerate(self._nodes if cleaners else ()):
            for name in cleaners.keys() & node.control_inputs:
                ports = [Port(node.name, number) for number in range(len(node.outputs))]
                ports += filter(None, node.inputs) if "atomic_input_index" in node.attrs else ()
                for block in (*filter(None, map(self._own.get, ports)), *self._scratch.get(place, ())):
                    if any(start < block.end and block.start < start + size for start, size in ranges[name]):
                        block.writers.append(cleaners[name])


def _is_a_variable(described: Descriptor) -> bool:
    return REFERENCED_VARIABLE in described.attrs or "_assign_var_name" in described.attrs


def _cleaned_ranges(node: Node) -> list[tuple[int, int]]:
    starts = integers(node.attrs, "automic_add_addr_start") or integers(node.extras, "ge.workspace")
    sizes = integers(node.attrs, "automic_add_mem_size") or integers(node.extras, "ge.workspace_bytes")
    return list(zip(starts, sizes, strict=False))
