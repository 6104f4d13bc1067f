"""A graph in pieces that run one after another: each piece's outputs are the next one's inputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

from graphtools.checks import rule_errors
from graphtools.checks.structure import verify_structure
from graphtools.formats import with_export_warnings
from graphtools.model import Descriptor, Finding, Graph, Port, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import listed_outputs, tensor_name
from graphtools.search.cost import Cost
from graphtools.search.peaks import piece_peaks
from graphtools.search.sizes import Sizes
from graphtools.search.tensors import tensor_uses
from graphtools.search.walk import boundary_names
from graphtools.slicing import Slice, slice_flagged
from graphtools.slicing.inherited import inherited_faults
from graphtools.slicing.weights import weight_bytes
from graphtools.vocabulary import ops

CHAIN_VERSION = 1


@dataclass(frozen=True)
class Joint:
    """The boundary between one piece and the next. Names and ports are those of the original graph."""

    cut: tuple[str, ...]
    """The names for which `slice_graph` slices all the pieces up to here."""
    reason: str
    sources: tuple[Port, ...]
    """What output i of the one piece, and input i of the next, carries."""
    descriptors: tuple[Descriptor, ...]
    cost: Cost
    step: Slice = field(repr=False)
    """The binary cut that made this boundary, in the run of pieces that it divided."""

    @property
    def unknown(self) -> int:
        """How many of the tensors have no fixed size."""
        return sum(descriptor.nbytes is None for descriptor in self.descriptors)


@dataclass(frozen=True, eq=False)
class Chain:
    graph: Graph
    pieces: tuple[Graph, ...]
    joints: tuple[Joint, ...]
    sizes: Sizes = field(repr=False)
    numbers: Sequence[int] = field(repr=False)
    """The piece of each node of the graph."""
    notes: tuple[Finding, ...] = ()
    times_us: tuple[float, ...] = ()
    """The measured time of each piece, if the chain was balanced by it."""

    @cached_property
    def warnings(self) -> tuple[Finding, ...]:
        steps = (with_export_warnings(joint.step) for joint in self.joints)
        # A weight that one run of pieces does not read may have a copy in another: only the first cut can tell.
        found = (w for step in steps for w in step.warnings if w.rule != "left-out" or step.graph is self.graph)
        return tuple(dict.fromkeys((*inherited_faults(self.graph), *rule_errors(self.graph), *self.notes, *found)))

    @property
    def weights(self) -> list[int]:
        """The bytes of weights in each piece, copies included."""
        return [sum(weight_bytes(piece)) for piece in self.pieces]

    @cached_property
    def peaks(self) -> list[int]:
        """The most bytes of tensors that are live in each piece, of those that have a size."""
        return piece_peaks(self.sizes, self.numbers, len(self.pieces))

    @property
    def needs(self) -> list[int]:
        """Each piece's weights and peak together."""
        return [weight + peak for weight, peak in zip(self.weights, self.peaks, strict=True)]

    def to_json(self) -> dict[str, Any]:
        """What `chain.json` holds."""
        return {
            "version": CHAIN_VERSION,
            "pieces": [
                {"name": f"piece_{number}", "nodes": [node.name for node in piece.nodes], "weight_bytes": weight}
                | {"peak_bytes": self.peaks[number]}
                | ({"time_us": self.times_us[number]} if self.times_us else {})
                for number, (piece, weight) in enumerate(zip(self.pieces, self.weights, strict=True))
            ],
            "boundaries": [
                {
                    "cut": list(joint.cut),
                    "reason": joint.reason,
                    "bytes": joint.step.crossing_bytes,
                    "estimated_bytes": joint.cost.bytes,
                    "links": list(self._links(joint)),
                }
                for joint in self.joints
            ],
            "warnings": [warning.message for warning in self.warnings],
        }

    def _links(self, joint: Joint) -> Iterator[dict[str, Any]]:
        for source, link in zip(joint.sources, joint.step.links, strict=True):
            described = link.to_json()
            yield {
                "index": link.output_index,
                "producer": source.node,
                "port": source.number,
                "tensor": tensor_name(self.graph, source),
                **{key: described[key] for key in ("dtype", "shape", "bytes")},
            }


def build_chain(sizes: Sizes, numbers: Sequence[int], reasons: Sequence[str], notes: Sequence[Finding] = ()) -> Chain:
    """Cut by a piece number per node. Halving again and again costs n log k, where peeling would cost n k."""
    graph, last = sizes.graph, len(reasons)
    names = boundary_names(graph, numbers, last)
    better, failures = sizes.recovered(_first_sent(graph, numbers, last))
    pieces: list[Graph] = []
    joints: dict[int, Joint] = {}

    def divide(part: Graph, own: Sequence[int], origins: Mapping[Port, Port], low: int, high: int) -> None:
        """`origins` says what each inserted Data of the part stands for."""
        if low == high:
            pieces.append(part)
            return
        middle, edges = (low + high) // 2, topology(part)
        wanted = [position for position, number in enumerate(own) if number <= middle]
        step = slice_flagged(part, bytes(edges.ancestors(wanted + edges.of_type(ops.GRAPH_INPUTS))))
        sources = {port: origins.get(port, port) for port in step.boundary.outputs}
        step = step.with_descriptors({port: better[at] for port, at in sources.items() if at in better})
        descriptors = tuple(link.descriptor for link in step.links)
        cost = sizes.total(zip(sources.values(), descriptors, strict=True))
        joints[middle] = Joint(names[middle], reasons[middle], tuple(sources.values()), descriptors, cost, step)
        assert step.remaining is not None
        # The new NetOutput goes last; the new inputs first; a copy wherever it is first read.
        early = [min(number, middle) for number in compress(own, step.chosen)]
        divide(step.sliced, [*early, middle], origins, low, middle)
        entries = {Port(node.name): at for node, at in zip(step.remaining.nodes, sources.values(), strict=False)}
        rest = (number for number, is_sliced in zip(own, step.chosen, strict=True) if not is_sliced)
        inserted = [middle + 1] * len(sources) + [high] * len(step.boundary.copied)
        divide(step.remaining, [*inserted, *rest, *([high] if listed_outputs(part) else ())], entries, middle + 1, high)

    divide(graph, numbers, {}, 0, last)
    in_order = tuple(joints[number] for number in range(last))
    return Chain(graph, tuple(pieces), in_order, sizes, numbers, (*notes, *sizes.warnings, *failures))


def _first_sent(graph: Graph, numbers: Sequence[int], count: int) -> list[list[Port]]:
    """For each boundary, the tensors that cross it and no earlier one."""
    sent: list[list[Port]] = [[] for _ in range(count)]
    for port, use in tensor_uses(graph).items():
        last_read = count if use.is_listed else max(numbers[reader] for reader in use.consumers)
        if last_read > numbers[use.producer]:
            sent[numbers[use.producer]].append(port)
    return sent


@checks_graphs
def verify_chain_structure(chain: Chain) -> list[str]:
    """Every way in which the pieces, stitched together, differ from the graph; empty if the chain is sound.

    >>> from graphtools import load_sample
    >>> from graphtools.search import chain_in_parts
    >>> verify_chain_structure(chain_in_parts(load_sample("residual_network"), 3))
    []
    """
    if len(chain.pieces) != len(chain.joints) + 1:
        return [f"{len(chain.pieces)} pieces do not fit {len(chain.joints)} boundaries"]
    steps = {joint.step.graph: number for number, joint in enumerate(chain.joints)}
    problems = []

    def stitched(whole: Graph, low: int, high: int) -> Graph:
        """What stands for `whole`: the piece itself, or `whole` once its pieces have been checked against it."""
        middle = steps.get(whole)
        if middle is None or not low <= middle < high:
            if low != high:
                problems.append(f"nothing joins pieces {low} to {high}")
            return chain.pieces[low]
        step = chain.joints[middle].step
        first = stitched(step.sliced, low, middle)
        second = stitched(step.remaining, middle + 1, high) if step.remaining else None
        found = verify_structure(whole, first, second, step.to_json())
        problems.extend(f"between pieces {middle} and {middle + 1}: {problem}" for problem in found)
        return whole

    whole = stitched(chain.graph, 0, len(chain.joints))
    return problems + (verify_structure(chain.graph, whole, None, {}) if whole is not chain.graph else [])
