"""From a graph and a trace to a `Simulation`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from graphtools.dataflow.batching import absorbed_nodes, batched_inputs, node_inputs
from graphtools.dataflow.pipeline import graph_inputs, survivors
from graphtools.dataflow.settings import alignment_of
from graphtools.dataflow.simulation.clock import Clock
from graphtools.dataflow.simulation.packet import Packet, exact, rows_of
from graphtools.dataflow.simulation.preflight import preflight
from graphtools.dataflow.simulation.result import Delivery, Incident, Simulation
from graphtools.dataflow.simulation.stage import Record, Stage
from graphtools.formats.data.trace import Trace
from graphtools.model import Graph, Port, topology
from graphtools.model.arguments import checks_graphs
from graphtools.vocabulary import ops


@checks_graphs
def simulate(graph: Graph, trace: Trace) -> Simulation:
    """Run a trace through a pipeline. Nodes take no time; only batching and alignment make messages wait.

    Raises `GraphToolsError` if the graph's settings have no meaning, or the trace names an input that it lacks.

    >>> from graphtools import load_sample
    >>> from graphtools.dataflow import generate_trace
    >>> graph = load_sample("dataflow_pipeline")
    >>> run = simulate(graph, generate_trace(graph, rate=25, count=3))
    >>> [(each.time_ms, each.padding, each.shape) for each in run.deliveries if each.node == "detect"]
    [(480.0, 3, (4, 512))]
    """
    warnings = preflight(graph, trace)
    record = Record()
    stages = _stages(graph, record)
    clock = Clock(list(stages.values()), record)
    _play(graph, trace, stages, clock)
    before_tail = len(record.deliveries)
    clock.advance()
    waiting = sorted(_waiting(list(stages.values()), record), key=lambda incident: incident.time_ms)
    _cut_tail(record, before_tail)
    gave_up = {incident.node for incident in chain(record.dropped, record.errors)}
    inputs = (*(Port(name) for name in graph_inputs(graph) if name in gave_up), *node_inputs(graph))
    events = tuple(record.deliveries), tuple(record.dropped), tuple(record.errors), tuple(waiting)
    return Simulation(trace, inputs, frozenset(inputs).intersection(batched_inputs(graph)), *events, tuple(warnings))


def _stages(graph: Graph, record: Record) -> dict[str, Stage]:
    """From upstream to downstream. A batch node is part of its consumer's stage, as it was before expansion."""
    absorbed, alive, alignment = absorbed_nodes(graph), survivors(graph), alignment_of(graph)
    stages: dict[str, Stage] = {}
    for position in topology(graph).order:
        node = graph.nodes[position]
        is_input = node.type in ops.GRAPH_INPUTS
        if node.name in absorbed or not (alive[position] or is_input):
            continue
        sources: dict[int, Port] = {}
        for number, source in enumerate(() if is_input else node.inputs):
            while source and source.node in absorbed:
                source = graph.node(source.node).inputs[0]
            if source:
                sources[number] = source
        stage = stages[node.name] = Stage(node, list(sources), alignment, record)
        for number, source in sources.items():
            producer = graph.node(source.node)
            output = producer.output_desc(source.number)
            is_described = output.shape is not None
            stages[source.node].consumers.append((output if is_described else None, stage, number))
            if batching := batched_inputs(graph).get(Port(node.name, number)):
                stage.add_batcher(number, batching, is_strict=is_described or producer.type in ops.GRAPH_INPUTS)
    return stages


def _play(graph: Graph, trace: Trace, stages: dict[str, Stage], clock: Clock) -> None:
    messages = trace.messages
    described = {name: graph.node(name).output_desc(0) for name in {message.input for message in messages}}
    transactions = dict.fromkeys(described, 0)
    for row in sorted(range(len(messages)), key=lambda row: messages[row].time_ms):
        name, time, start, end, flags, transaction, label, shape, dtype, _ = messages[row]
        source, now = stages[name], exact(time)
        transactions[name] = transactions[name] + 1 if transaction is None else transaction
        if start is None:
            start = now if end is None else end
        packet = Packet((row,), (transactions[name], label), now, start, start if end is None else end, flags)
        if "EMPTY" in flags:
            packet.size = 0
        else:
            packet.shape = described[name].shape if shape is None else shape
            packet.dtype = dtype or described[name].dtype
        clock.advance(now)
        if "RAISE" in flags:
            source.fail(0, [packet], f"transaction {transactions[name]} raised an exception")
            clock.cancel(transactions[name])
        elif source.consumers:
            clock.feed(source, packet)
        else:
            source.drop(0, [packet], "nothing that reaches an output reads this input")


def _settled_rows(
    events: Iterable[Delivery | Incident], inputs: set[tuple[str, int]]
) -> dict[tuple[str, int], set[int]]:
    settled: dict[tuple[str, int], set[int]] = {port: set() for port in inputs}
    for event in events if inputs else ():
        if (rows := settled.get(event[:2])) is not None:
            rows.update(event.items)
    return settled


def _waiting(stages: Sequence[Stage], record: Record) -> Iterator[Incident]:
    """What is still held, but for the rows that a sliding window has already sent once."""
    held = [(stage.name, *each) for stage in stages for each in stage.held()]
    events: Iterator[Delivery | Incident] = chain(record.deliveries, record.dropped, record.errors)
    settled = _settled_rows(events, {(name, port) for name, port, _, _ in held})
    for name, port, packets, reason in held:
        known = settled[name, port]
        if fresh := [packet for packet in packets if not known.issuperset(packet.items)]:
            items = tuple(row for row in rows_of(fresh) if row not in known)
            known.update(items)
            yield Incident(name, port, fresh[0].time, items, reason)


def _cut_tail(record: Record, start: int) -> None:
    """The timers ran dry after the last row. Forget the end of that run, where they only sent old rows again."""
    tail = record.deliveries[start:]
    settled = _settled_rows(record.deliveries[:start], {delivery[:2] for delivery in tail})
    stop = max((each[-1].time_ms for each in (record.dropped, record.errors) if each), default=-float("inf"))
    for delivery in tail:
        if not settled[delivery[:2]].issuperset(delivery.items) or not delivery.items:
            settled[delivery[:2]].update(delivery.items)
            stop = max(stop, delivery.time_ms)
    record.deliveries[start:] = [delivery for delivery in tail if delivery.time_ms <= stop]
