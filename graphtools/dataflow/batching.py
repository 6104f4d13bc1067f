"""Which inputs are batched, whether by their attributes or by a built-in node, and the pass from one to the other."""

from dataclasses import replace

from graphtools.dataflow.attributes import COUNT_PREFIX, COUNT_SIZE, N_MAPPING, TIME_PREFIX, TIME_WINDOW
from graphtools.dataflow.pipeline import FLOW_NODE, flow_nodes, producer_of, sent_descriptor, survivors
from graphtools.dataflow.settings import FIELDS, Batching, CountBatch, TimeBatch, read_batching, to_attrs
from graphtools.errors import FormatError, GraphToolsError
from graphtools.formats.process_points import PROCESS_POINTS, read_process_points
from graphtools.model import Attrs, Descriptor, Graph, Node, Port, per_graph, topology
from graphtools.model.arguments import checks_graphs
from graphtools.slicing.batch_nodes import BATCH_NODE_NAME, BATCHED_BY
from graphtools.vocabulary import ops

AFFINITY = "_deploy_affinity"
"""On a batch node: the consumer that it is deployed with."""

MAX_NAME_BYTES = 128

_FUNCTIONS: dict[type[Batching], str] = {CountBatch: "_BuiltIn_CountBatch", TimeBatch: "_BuiltIn_TimeBatch"}


def batch_node_name(port: Port, kind: type[Batching]) -> str:
    return f"{port.node}_{_FUNCTIONS[kind]}_{port.number}"


def own_batch_node(graph: Graph, node: Node, number: int) -> Node | None:
    """The node that an earlier expansion put before this input."""
    producer = producer_of(graph, node, number)
    names = (batch_node_name(Port(node.name, number), kind) for kind in _FUNCTIONS)
    return producer if producer and producer.type == FLOW_NODE and producer.name in names else None


def built_in_attrs(node: Node) -> Attrs:
    """The settings of a batch node, under the names that they have on an input. Empty for any other node."""
    if not BATCH_NODE_NAME.fullmatch(node.name):
        return {}
    try:
        points = read_process_points(node.attrs.get(PROCESS_POINTS))
    except FormatError:  # `check` reports it
        return {}
    return {
        attribute.name: point.attrs.get(field, attribute.default)
        for point in points
        for kind, function in _FUNCTIONS.items()
        if any(each.name == function for each in point.funcs)
        for field, attribute in zip(kind._fields, FIELDS[kind], strict=True)
    }


def awaits_expansion(graph: Graph, node: Node, number: int) -> bool:
    """Whether an input asks for batching that nothing before it has done."""
    producer = producer_of(graph, node, number)
    was_cut_off = (
        producer and producer.type in ops.GRAPH_INPUTS and BATCHED_BY in sent_descriptor(graph, node, number).attrs
    )
    is_asked = node.type == FLOW_NODE and read_batching(node.input_desc(number).attrs) is not None
    return is_asked and not was_cut_off and not own_batch_node(graph, node, number)


@per_graph
def absorbed_nodes(graph: Graph) -> dict[str, Port]:
    """Each batch node that feeds only the input that it was made for, with that input."""
    edges = topology(graph)
    return {
        batcher.name: Port(node.name, number)
        for node in flow_nodes(graph)
        for number in range(len(node.inputs))
        if (batcher := own_batch_node(graph, node, number))
        and len(batcher.inputs) == len(edges.consumers[graph.positions[batcher.name]]) == 1
    }


@per_graph
def batched_inputs(graph: Graph) -> dict[Port, Batching]:
    """The batching that this graph does, by input: the same before and after `expand_batches`.

    A batch node that a cut has parted from its consumer is listed under its own name.

    >>> from graphtools import load_sample
    >>> batched_inputs(load_sample("dataflow_pipeline"))[Port("detect", 0)]
    CountBatch(batch_size=4, slide_stride=0, timeout=400, padding=True)
    """
    found: dict[Port, Batching | None] = {}
    for node in flow_nodes(graph):
        if node.name not in absorbed_nodes(graph):
            found[Port(node.name, 0)] = read_batching(built_in_attrs(node))
        for number, descriptor in enumerate(node.input_descs):
            if awaits_expansion(graph, node, number):
                found[Port(node.name, number)] = read_batching(descriptor.attrs)
    for name, port in absorbed_nodes(graph).items():
        asked = graph.node(port.node).input_desc(port.number).attrs
        found[port] = read_batching(built_in_attrs(graph.node(name)) or asked)
    return {port: batching for port, batching in found.items() if batching}


@checks_graphs
def node_inputs(graph: Graph) -> list[Port]:
    """The connected inputs that a simulation reports on, from upstream to downstream.

    >>> from graphtools import load_sample
    >>> [str(port) for port in node_inputs(expand_batches(load_sample("dataflow_pipeline")))]
    ['fuse:0', 'fuse:1', 'clip:0', 'detect:0', 'result:0']
    """
    alive, absorbed = survivors(graph), absorbed_nodes(graph)
    return [
        Port(node.name, number)
        for node in (graph.nodes[position] for position in topology(graph).order if alive[position])
        if node.name not in absorbed and node.type not in ops.GRAPH_INPUTS
        for number, source in enumerate(node.inputs)
        if source
    ]


@checks_graphs
def with_batching(graph: Graph, port: Port, batching: Batching) -> Graph:
    """A copy of the graph in which one input is batched in another way. Its batch node, if any, changes too.

    >>> from graphtools import load_sample
    >>> tuned = with_batching(load_sample("dataflow_pipeline"), Port("detect", 0), CountBatch(2))
    >>> print(batched_inputs(tuned)[Port("detect", 0)])
    batch 2
    """
    node, before = graph.node(port.node), batched_inputs(graph).get(port)
    if node.type != FLOW_NODE or not 0 <= port.number < len(node.inputs):
        raise GraphToolsError(f"{str(port)!r} is not an input of a FlowNode, so it cannot be batched.")
    if batching == before:
        return graph
    changed = {}
    batcher = node if built_in_attrs(node) else own_batch_node(graph, node, port.number)
    if batcher:
        if type(batching) is not type(before):
            raise GraphToolsError(f"{batcher.name!r} does another kind of batching. Change the unexpanded graph.")
        points = [_built_in_point(batcher.name, batching)]
        changed[batcher] = replace(batcher, attrs={**batcher.attrs, PROCESS_POINTS: points})
    if batcher is not node:
        other_kind = TIME_PREFIX if isinstance(batching, CountBatch) else COUNT_PREFIX
        kept = {k: v for k, v in node.input_desc(port.number).attrs.items() if not k.startswith(other_kind)}
        changed[node] = _with_input_attrs(node, port.number, {**kept, **to_attrs(batching)})
    return replace(graph, nodes=tuple(changed.get(each, each) for each in graph.nodes))


def expansion_faults(graph: Graph, node: Node, number: int) -> list[tuple[str, str]]:
    """Why GE could not put a batch node before this input: pairs of a rule and a cause."""
    attrs = node.input_desc(number).attrs
    name = batch_node_name(Port(node.name, number), CountBatch if COUNT_SIZE.name in attrs else TimeBatch)
    faults = []
    if COUNT_SIZE.name in attrs and TIME_WINDOW.name in attrs:
        faults.append(("batch-both-kinds", "has both count and time batching. Keep one."))
    if not producer_of(graph, node, number):
        faults.append(("batch-unconnected", "is batched but not connected."))
    if (size := len(name.encode())) > MAX_NAME_BYTES:
        cause = f"needs a batch node whose name has {size} bytes, past the limit of {MAX_NAME_BYTES}."
        faults.append(("batch-node-name", f"{cause} Shorten the node's name."))
    if name in graph.positions:
        faults.append(("batch-node-name", f"needs a batch node named {name!r}, and another node has that name."))
    return faults


@checks_graphs
def expand_batches(graph: Graph) -> Graph:
    """Put a built-in batch node before each batched input that survives pruning, as GE's compiler does.

    The attributes stay on the input. An input that has its node already gets no second one.

    >>> from graphtools import load_sample
    >>> print(expand_batches(load_sample("dataflow_pipeline")).node("detect"))
    detect = FlowNode(detect__BuiltIn_CountBatch_0:0)
    """
    nodes: list[Node] = []
    for node, survives in zip(graph.nodes, survivors(graph), strict=True):
        nodes += _expanded(graph, node) if survives and node.type == FLOW_NODE else [node]
    if len(nodes) == len(graph.nodes):
        return graph if tuple(nodes) == graph.nodes else replace(graph, nodes=tuple(nodes))
    return replace(graph, nodes=tuple(nodes), attrs={**graph.attrs, N_MAPPING.name: True}, rewired=True)


def _expanded(graph: Graph, node: Node) -> list[Node]:
    """The batch nodes of a node, then the node itself, with the pipelines nested in it expanded too."""
    if (subgraphs := tuple(map(expand_batches, node.subgraphs))) != node.subgraphs:
        node = replace(node, subgraphs=subgraphs)
    batchers = {
        number: _batch_node(graph, node, number, batching)
        for number, descriptor in enumerate(node.input_descs)
        if (batching := read_batching(descriptor.attrs)) and awaits_expansion(graph, node, number)
    }
    if not batchers:
        return [node]
    inputs = tuple(Port(batchers[n].name) if n in batchers else port for n, port in enumerate(node.inputs))
    return [*batchers.values(), replace(node, inputs=inputs)]


def _batch_node(graph: Graph, consumer: Node, number: int, batching: Batching) -> Node:
    if faults := expansion_faults(graph, consumer, number):
        _, cause = faults[0]
        raise GraphToolsError(f"input {number} of {consumer.name!r} {cause}")
    name = batch_node_name(Port(consumer.name, number), type(batching))
    return Node(
        name,
        FLOW_NODE,
        inputs=(consumer.inputs[number],),
        attrs={PROCESS_POINTS: [_built_in_point(name, batching)], AFFINITY: consumer.name},
        # No shape: it varies from batch to batch.
        outputs=(Descriptor(dtype=sent_descriptor(graph, consumer, number).dtype),),
    )


def _built_in_point(name: str, batching: Batching) -> dict[str, object]:
    return {
        "name": name,
        "is_built_in": True,
        "funcs": [{"name": _FUNCTIONS[type(batching)]}],
        "in_edges": [f"{name}:0"],
        "out_edges": [f"{name}:0"],
        "attrs": batching._asdict(),
    }


def _with_input_attrs(node: Node, number: int, attrs: Attrs) -> Node:
    descriptors = list(map(node.input_desc, range(max(len(node.input_descs), number + 1))))
    descriptors[number] = replace(descriptors[number], attrs=attrs)
    return replace(node, input_descs=tuple(descriptors))
