"""Rule set `edges`: the joins across subgraph borders, and reference outputs.

That an output joins the inputs it feeds needs no rule here: `Symbols` follows edges itself.

- The output of InnerData joins the owner's input `index`, and input j of InnerNetOutput the owner's output j.
- An output with `RefFromNode` and `RefFromIndex` joins that output, in any graph: the nearest, if the name repeats.
- A subgraph's Data joins the owner's input `_parent_node_index`. An input of its NetOutput joins the owner's output
  that its descriptor's `_parent_node_index` gives. Without those, the owner's type decides:

    Owner             Data k takes input               NetOutput input j gives output
    If, Case          k + 1                            j
    While             k                                j in the body, none in the condition
    For               0 for k = 0, then k + 2          j
    PartitionedCall   k                                j
    ONNX Loop         k, for carried values            j - 1, for carried values
    ONNX Scan         k for states (k + 1 in opset 8)  j, for states

The Stateless, Stateful and `_` spellings count as the same ops.
"""

from collections.abc import Iterator

from graphtools.model import Finding, Graph, Node, Scope, per_graph, topology
from graphtools.model.values import int_attr
from graphtools.symbols.endpoint import Endpoint
from graphtools.symbols.numbering import Join, Numbering, numbering
from graphtools.vocabulary import ops


@per_graph
def edge_joins(graph: Graph) -> list[Join | Finding]:
    ids = numbering(graph)
    borders = [join for scope in ids.scopes for join in _border_joins(ids, scope, graph.traits.is_lossy)]
    # ONNX descriptors have no attributes, and not decoding them all keeps large models quick.
    return [*borders, *_reference_joins(ids)] if graph.traits.shares_buffers else borders


def _border_joins(ids: Numbering, scope: Scope, is_lossy: bool) -> Iterator[Join | Finding]:
    """A lossy format may lack the owner, or all attributes. Its reader has warned, and the graph is not at fault."""
    parent_id = ids.parent_id(scope)
    borders = {ops.INNER_DATA, ops.INNER_NET_OUTPUT}
    if parent_id is not None:
        borders |= {*ops.GRAPH_INPUTS, ops.NET_OUTPUT}
    for position in topology(scope.graph).of_type(borders):
        node_id, node = ids.ids[scope][position], scope.graph.nodes[position]
        if parent_id is None:
            if not is_lossy:
                yield ids.problem(node_id, "has no parent node")
        elif node.type in (ops.INNER_NET_OUTPUT, ops.NET_OUTPUT):
            for port, parent_port, reason in _results(node, ids.node(parent_id), scope):
                yield ids.join_output(Endpoint(node_id, port, "in"), parent_id, parent_port, reason)
        elif node.attrs or not is_lossy:
            yield from _argument_join(ids, node_id, parent_id, scope)


def _argument_join(ids: Numbering, node_id: int, parent_id: int, scope: Scope) -> Iterator[Join | Finding]:
    node, parent = ids.node(node_id), ids.node(parent_id)
    index, stated = int_attr(node.attrs, "index"), int_attr(node.attrs, ops.PARENT_INDEX)
    port: int | None
    if node.type == ops.INNER_DATA:
        port, reason = index, "InnerData takes the parent's input numbered by its index"
    elif stated is not None:
        port, reason = stated, f"subgraph input, by {ops.PARENT_INDEX}"
    elif node.type != ops.DATA or parent.type not in _MAPPED_PARENTS:
        return
    else:
        port = None if index is None else _parent_input(parent, scope, index)
        reason = f"subgraph input, by its index under {parent.type}"
    if port is not None:
        yield ids.join_input(Endpoint(node_id, 0, "out"), parent_id, port, reason)
    elif index is None:
        yield ids.problem(
            node_id, "has no 'index' attribute, a whole number, to say which input of its parent it takes"
        )


_MAPPED_PARENTS = ops.IF | ops.CASE | ops.WHILE | ops.CALLS | {"For", "Loop", "Scan"}


def _parent_input(parent: Node, scope: Scope, index: int) -> int | None:
    if parent.type in ops.IF | ops.CASE:
        return index + 1
    if parent.type == "For":
        return index + 2 if index else 0
    if parent.type == "Loop":
        return index if index >= 2 else None
    if parent.type == "Scan":
        # Scan-8 has one more input than its body, the sequence lengths, in front.
        offset = max(0, len(parent.inputs) - _argument_count(scope))
        return index + offset if index < _scan_state_count(parent, scope) else None
    return index


def _results(node: Node, parent: Node, scope: Scope) -> list[tuple[int, int, str]]:
    """Which inputs of a subgraph's output node give which outputs of the parent."""
    ports = range(len(node.inputs))
    if node.type == ops.INNER_NET_OUTPUT:
        return [(port, port, "InnerNetOutput gives the parent's output of the same number") for port in ports]
    stated = {port: int_attr(node.input_desc(port).attrs, ops.PARENT_INDEX) for port in ports}
    if any(index is not None for index in stated.values()):
        reason = f"subgraph output, by {ops.PARENT_INDEX}"
        return [(port, index, reason) for port, index in stated.items() if index is not None]
    is_condition = parent.type in ops.WHILE and scope.slot == 0
    if is_condition or parent.type not in _MAPPED_PARENTS:
        return []
    reason = f"subgraph output, by its position under {parent.type}"
    if parent.type == "Loop":
        return [(port, port - 1, reason) for port in ports[1 : max(1, len(parent.inputs) - 1)]]
    if parent.type == "Scan":
        ports = ports[: _scan_state_count(parent, scope)]
    return [(port, port, reason) for port in ports]


def _argument_count(scope: Scope) -> int:
    return len(topology(scope.graph).by_type.get(ops.DATA, ()))


def _scan_state_count(parent: Node, scope: Scope) -> int:
    return max(0, _argument_count(scope) - (int_attr(parent.attrs, "num_scan_inputs") or 0))


def _reference_joins(ids: Numbering) -> Iterator[Join | Finding]:
    for node_id, scope, node in ids:
        for port, descriptor in enumerate(node.outputs):
            name = descriptor.attrs.get("RefFromNode")
            if name is None:
                continue
            index, target = int_attr(descriptor.attrs, "RefFromIndex"), ids.find(str(name), scope)
            if index is None:
                yield ids.problem(node_id, f"has RefFromNode on output {port}, but no RefFromIndex")
            elif target is None:
                yield ids.problem(node_id, f"has RefFromNode {name!r} on output {port}, but no node has that name")
            else:
                reason = "reference output, by RefFromNode and RefFromIndex"
                yield ids.join_output(Endpoint(node_id, port, "out"), target, index, reason)
