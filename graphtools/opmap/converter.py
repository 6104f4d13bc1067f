"""Convert one graph, producers first, so that each node knows the dtypes of its inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from graphtools import limits
from graphtools.errors import listing
from graphtools.formats.tensorflow import ARGUMENT, RESULT, STORED_OP, signature
from graphtools.model import Descriptor, DType, Graph, Node, Port, topology
from graphtools.model.names import NameAllocator
from graphtools.model.ports import input_names, output_names
from graphtools.model.unused_ports import check_unused_ports
from graphtools.model.values import BLANK, int_attr
from graphtools.opmap import borders
from graphtools.opmap.assembly import Assembly, Target, filled, legal_name
from graphtools.opmap.assumptions import check_assumptions
from graphtools.opmap.calls import called_functions, convert_call, restore_call, with_parent_indexes
from graphtools.opmap.entries import SECTIONS, Direction, Library, MappingError, MissingAttribute, NoCounterpart
from graphtools.opmap.fit import check_layouts
from graphtools.opmap.report import NodeReport, Problem
from graphtools.opmap.rewrites import REWRITES
from graphtools.vocabulary import ops

_FUNCTION_PREFIX = "graph_"


@dataclass
class Job:
    """What all graphs of one file share. With `is_verbatim`, the operators are TensorFlow's already."""

    library: Library
    to: Direction
    is_verbatim: bool
    reports: list[NodeReport] = field(default_factory=list)
    function_names: NameAllocator = field(default_factory=NameAllocator)
    functions: Mapping[str, Graph | None] = field(default_factory=dict)
    """Those of a GraphDef that goes to GE."""


class Converter:
    def __init__(self, graph: Graph, job: Job, label: str | None = None, callers: tuple[str, ...] = ()) -> None:
        if len(graph.positions) < len(graph.nodes):
            repeated = {node.name for n, node in enumerate(graph.nodes) if graph.positions[node.name] != n}
            raise MappingError(
                f"names repeat, so edges are ambiguous: {listing(sorted(repeated))}. Rename them to map."
            )
        self._graph, self._job, self._label = graph, job, label
        self._callers = callers
        self._edges = topology(graph)
        self._ranks = {graph.nodes[position].name: rank for rank, position in enumerate(self._edges.order)}
        self._target = Target(job.to, NameAllocator(graph.positions), bool(self._edges.of_type(ops.ENTER)))
        illegal = [name for name in graph.positions if legal_name(name) != name] if job.to == "tf" else []
        self._renamed = {name: self._target.names.take(legal_name(name)) for name in illegal}
        self._expected = {
            port: desc
            for node in reversed(graph.nodes)
            for port, desc in zip(node.inputs, self._declared_inputs(node) or node.input_descs, strict=False)
            if port and desc.dtype
        }

    def reports(self, skipped: frozenset[str] = frozenset()) -> list[NodeReport]:
        """Convert every node but those of the skipped types."""
        nodes = (self._graph.nodes[position] for position in self._edges.order)
        return [self._convert(node) for node in nodes if node.type not in skipped]

    def _convert(self, source: Node) -> NodeReport:
        job = self._job
        called = called_functions(source, job.functions) if job.functions else {}
        is_built_in = job.is_verbatim or source.subgraphs or called or source.type in borders.SOURCES | {ops.NET_OUTPUT}
        entry = None if is_built_in else job.library.entries[job.to].get(source.type)
        report = NodeReport(source, "built in" if is_built_in else "entry" if entry else "no entry", entry, self._label)
        job.reports.append(report)
        if report.how == "no entry":
            report.warn("no-entry", f"{SECTIONS[job.to]} has no entry, so the type is kept and attributes are copied.")
        try:
            at = Assembly(self._wired(source), self._target, report)
            if called:
                restore_call(at, called, self._subgraph)
            else:
                self._assemble(at)
            at.finish()
            check_layouts(at.node, report)
            if report.assumed and job.to == "tf" and report.severity != "error":
                check_assumptions(_as_recorded(source, at.node), report)
        except MappingError as error:
            report.fail("cannot-convert", str(error), _remedy(error, report))
            self._target.outputs[self._renamed.get(source.name, source.name)] = source.outputs
        if source.name in self._renamed:
            cause = "TensorFlow refuses some characters of the name, so they are replaced."
            report.problems.append(Problem("note", "renamed", cause))
        return report

    def _assemble(self, at: Assembly) -> None:
        node, job = at.node, self._job
        if job.to == "ir" and node.type in borders.SOURCES:
            borders.source_to_ge(at)
        elif job.to == "tf" and node.type == ops.NET_OUTPUT:
            borders.identities(at)
        elif job.is_verbatim and STORED_OP in node.extras:
            borders.restore_placeholder(at)
        elif node.type == ops.NET_OUTPUT or (job.is_verbatim and node.type != ops.DATA):
            at.become(node.type, node.attrs)
        elif node.type in borders.SOURCES:
            borders.source_to_tensorflow(at)
        elif node.subgraphs:
            convert_call(at, lambda child, *call: Converter(child, job, child.name).function(*call))
        elif at.entry.rewrite:
            REWRITES[SECTIONS[job.to]][at.entry.rewrite](at)
        else:
            at.convert()

    def _subgraph(self, function: Graph, first_input: int) -> Graph:
        """A function in GE's operators. Each call gets a copy, since a subgraph has one parent."""
        job = self._job
        if function.name in self._callers:
            raise MappingError(f"function {function.name!r} calls itself, which a subgraph cannot")
        limits.check_nesting(len(self._callers) + 1, f"function {function.name!r}")
        limits.check_node_count(len(job.reports) + len(function.nodes))
        name = job.function_names.take(function.name.removeprefix(_FUNCTION_PREFIX) or function.name)
        reports = Converter(function, job, name, (*self._callers, function.name)).reports()
        return Graph(name, tuple(with_parent_indexes(node, first_input) for each in reports for node in each.nodes))

    def _declared_inputs(self, node: Node) -> list[Descriptor]:
        """What TensorFlow's operator says of its inputs. Nothing else tells the dtypes that a custom operator makes."""
        known = signature(node.type) if self._job.to == "ir" else None
        return [Descriptor(port.name, port.dtype) for port in (known and known.inputs(node.attrs)) or ()]

    def _wired(self, node: Node) -> Node:
        """The node under the target graph's names, with all that is known of its ports."""
        inputs = list(node.inputs)
        while inputs and not inputs[-1]:  # GE lists optional inputs that are not used
            inputs.pop()
        for name in (*(port.node for port in inputs if port), *node.control_inputs):
            if name not in self._graph.positions:
                raise MappingError(f"it reads {name!r}, which is not in its graph")
            if self._ranks[name] >= self._ranks[node.name] and self._graph.node(name).type not in ops.NEXT_ITERATION:
                raise MappingError(f"it is on a cycle through {name!r}, and only a TensorFlow 1 loop may be one")
        renamed = self._renamed
        inputs = [port and Port(renamed.get(port.node, port.node), port.number) for port in inputs]
        in_names, out_names = input_names(node), output_names(node)
        if declared := self._declared_inputs(node):
            in_names = dict(enumerate(each.name for each in declared))
        input_descs = tuple(
            filled(node.input_desc(number), self._target.describe(port), in_names.get(number, ""))
            for number, port in enumerate(inputs)
        )
        check_unused_ports(self._graph)
        outputs = tuple(
            filled(node.output_desc(n), self._expected.get(Port(node.name, n), BLANK), out_names.get(n, ""))
            for n in range(self._edges.output_counts[self._graph.positions[node.name]])
        )
        return Node(
            renamed.get(node.name, node.name),
            node.type,
            tuple(inputs),
            tuple(renamed.get(name, name) for name in node.control_inputs),
            dict(node.attrs),
            outputs,
            input_descs,
            node.subgraphs,
            node.extras,
        )

    def function(self, arguments: Sequence[Descriptor], first_input: int) -> Graph:
        """The graph as a TensorFlow function."""
        graph, target = self._graph, self._target
        heads = [Node(target.names.take(f"arg{n}"), ARGUMENT, attrs=_typed(each)) for n, each in enumerate(arguments)]
        target.outputs.update({head.name: [described] for head, described in zip(heads, arguments, strict=True)})
        for place, position in enumerate(self._edges.of_type(ops.GRAPH_INPUTS)):
            data = graph.nodes[position]
            parent_input, index = int_attr(data.attrs, ops.PARENT_INDEX), int_attr(data.attrs, "index")
            number = (place if index is None else index) if parent_input is None else parent_input - first_input
            if not 0 <= number < len(heads):
                raise MappingError(f"{data.name!r} of subgraph {graph.name!r} stands for an input that is not there")
            self._renamed[data.name] = heads[number].name
        body = [node for report in self.reports(ops.GRAPH_INPUTS | {ops.NET_OUTPUT}) for node in report.nodes]
        name = self._job.function_names.take(_FUNCTION_PREFIX + legal_name(graph.name).replace("/", "_"))
        return Graph(name, (*heads, *body, *self._results({head.name for head in heads})))

    def _results(self, arguments: set[str]) -> list[Node]:
        results = []
        for source in (self._graph.nodes[position] for position in self._edges.of_type([ops.NET_OUTPUT])):
            node = self._wired(source)
            for number in sorted(range(len(node.inputs)), key=partial(_parent_output, source)):
                name = self._target.names.take(f"result{number}")
                results.append(Node(name, RESULT, (node.inputs[number],), attrs=_typed(node.input_desc(number))))
            waited_for = tuple(name for name in dict.fromkeys(node.control_inputs) if name not in arguments)
            results.append(Node(node.name, RESULT, (), waited_for))
        return results


def _remedy(error: MappingError, report: NodeReport) -> str:
    if isinstance(error, MissingAttribute):
        return "map a dump that has this attribute"
    if report.entry and report.entry.rewrite:
        return f"correct the node, give {report.source.type} an entry without a rewrite in a copy of the library"
    if isinstance(error, NoCounterpart):
        return "cut inside its subgraph and map those halves"
    return "correct the graph, whose faults a check lists"


def _as_recorded(source: Node, wired: Node) -> Node:
    """The source with the shapes that its inputs' producers record, where it has none. Its own keep their origins."""
    pairs = ((source.input_desc(number), known) for number, known in enumerate(wired.input_descs))
    return replace(source, input_descs=tuple(known if own.shape is None else own for own, known in pairs))


def _parent_output(results: Node, number: int) -> int:
    stated = int_attr(results.input_desc(number).attrs, ops.PARENT_INDEX)
    return number if stated is None else stated


def _typed(described: Descriptor) -> dict[str, DType]:
    if not described.dtype:
        raise MappingError("a subgraph's result has no known dtype")
    return {"T": DType(described.dtype)}
