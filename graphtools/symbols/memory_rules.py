"""What rule set `memory` adds: the ports that GE gives one buffer at compile time.

- Merge, StreamMerge: all inputs, and the output of the node in `_next_iteration_node`. For Merge, output 0 too.
- While, NetOutput: input i and output i. Reshape: input 0 and output 0.
- An op with `reference`: an input and an output of one name. Without output names, an output and the inputs in its
  `ref_port_index`, and output 0 and the variable in `ref_var_src_var_name`.
- An output with `reuse_input`: it and input `reuse_input_index`.
- An op with `_output_reuse_input`, and `_no_padding_continuous_input` or `_output`: every output and input 0.
- An output whose `ref_var_src_var_name` is a RefData of its graph: it and that RefData.
- A RefData in a subgraph: it and the Data among its control inputs.
- Any op in a subgraph with `_parent_node_index`: its output 0, its input 0 and that input of the owner, unless the
  owner has `_is_unknown_shape` and no static subgraph encloses it.
"""

from collections.abc import Iterator

from graphtools.model import Finding, Node, Scope, topology
from graphtools.model.ports import input_names, output_names
from graphtools.model.unused_ports import check_unused_ports
from graphtools.model.values import int_attr
from graphtools.symbols.endpoint import Endpoint
from graphtools.symbols.numbering import Join, Numbering
from graphtools.vocabulary import ops

REFERENCED_VARIABLE = "ref_var_src_var_name"


def memory_joins(ids: Numbering) -> Iterator[Join | Finding]:
    for node_id, scope, node in ids:
        if node.attrs.get("_output_reuse_input"):
            check_unused_ports(ids.graph)
        for output, number, reason in _reused_inputs(node, ids.output_count(node_id)):
            yield ids.join_input(Endpoint(node_id, output, "out"), node_id, number, reason)
        if node.type in ops.MERGE:
            yield from _merge_joins(ids, node_id, scope, node)
        if scope.parent:
            yield from _subgraph_joins(ids, node_id, scope, node)
        yield from _variable_joins(ids, node_id, scope, node)


def _reused_inputs(node: Node, output_count: int) -> Iterator[tuple[int, int, str]]:
    """The outputs that live in the buffer of one of the node's own inputs."""
    if node.type in ops.WHILE or node.type == ops.NET_OUTPUT:
        for port in range(min(output_count, len(node.inputs))):
            yield port, port, f"{node.type} passes each input's buffer to the output of the same number"
    if node.type in ("Reshape", "Merge", "RefMerge") and output_count and node.inputs:
        yield 0, 0, f"{node.type} passes its input's buffer on"
    if node.attrs.get("reference"):
        yield from _referenced_inputs(node, output_count)
    for port, descriptor in enumerate(node.outputs):
        # A GE file has these as fields of the descriptor; a native file gives them as its attributes.
        if descriptor.attrs.get("reuse_input") or descriptor.extras.get("ge.reuse_input"):
            index = int_attr(descriptor.attrs, "reuse_input_index")
            yield port, index or int_attr(descriptor.extras, "ge.reuse_input_index") or 0, "reuse_input"
    if node.attrs.get("_output_reuse_input") and (
        node.attrs.get("_no_padding_continuous_input") or node.attrs.get("_no_padding_continuous_output")
    ):
        for port in range(output_count):
            yield port, 0, "_output_reuse_input on a continuous buffer"


def _referenced_inputs(node: Node, output_count: int) -> Iterator[tuple[int, int, str]]:
    inputs, outputs = {name: number for number, name in input_names(node).items()}, output_names(node)
    for port, name in outputs.items():
        if name in inputs and 0 <= port < output_count:
            yield port, inputs[name], f"reference op: input and output are both named {name!r}"
    # A ge_onnx dump has no output names, but it keeps the inputs that GE matched to them.
    for port, descriptor in enumerate(() if outputs else node.outputs):
        numbers = descriptor.attrs.get("ref_port_index")
        for number in numbers if isinstance(numbers, list) else ():
            if isinstance(number, int):
                yield port, number, "reference op: ref_port_index names the input"


def _merge_joins(ids: Numbering, node_id: int, scope: Scope, node: Node) -> Iterator[Join | Finding]:
    first = Endpoint(node_id, 0, "in")
    for port in range(1, len(node.inputs)):
        yield Join(first, Endpoint(node_id, port, "in"), f"all inputs of {node.type} share a buffer")
    if (partner := node.attrs.get("_next_iteration_node")) and node.inputs:
        if (partner_id := ids.find(str(partner), scope)) is None:
            yield ids.problem(node_id, f"has _next_iteration_node {partner!r}, but no node has that name")
        else:
            yield ids.join_output(first, partner_id, 0, "the loop's back edge, by _next_iteration_node")


def _subgraph_joins(ids: Numbering, node_id: int, scope: Scope, node: Node) -> Iterator[Join | Finding]:
    output = Endpoint(node_id, 0, "out")
    index, parent_id = int_attr(node.attrs, ops.PARENT_INDEX), ids.parent_id(scope)
    if index is not None and parent_id is not None and not _has_own_memory(scope):
        reason = f"shares the buffer of the parent's input, by {ops.PARENT_INDEX}"
        yield ids.join_input(output, parent_id, index, reason)
        if node.inputs:
            yield Join(output, Endpoint(node_id, 0, "in"), reason)
    if node.type == "RefData":
        for name in node.control_inputs:
            position = scope.graph.positions.get(name)
            if position is not None and scope.graph.nodes[position].type == ops.DATA:
                data = Endpoint(ids.ids[scope][position], 0, "out")
                yield Join(output, data, "RefData in a subgraph is the Data that precedes it")


def _has_own_memory(scope: Scope) -> bool:
    """A subgraph of unknown shape is given its buffers at run time, unless a static graph encloses it."""
    owner, outer = scope.owner, scope.parent
    if not (owner and outer and owner.attrs.get("_is_unknown_shape")):
        return False
    return outer.owner is None or bool(
        outer.graph.attrs.get("_graph_unknown_flag") or outer.owner.attrs.get("_is_unknown_shape")
    )


def _variable_joins(ids: Numbering, node_id: int, scope: Scope, node: Node) -> Iterator[Join | Finding]:
    positions, nodes = scope.graph.positions, scope.graph.nodes
    for port, descriptor in enumerate(node.outputs if "RefData" in topology(scope.graph).by_type else ()):
        name = descriptor.attrs.get(REFERENCED_VARIABLE)
        if isinstance(name, str) and name in positions and nodes[positions[name]].type == "RefData":
            target = Endpoint(ids.ids[scope][positions[name]], 0, "out")
            yield Join(Endpoint(node_id, port, "out"), target, f"{REFERENCED_VARIABLE} names the RefData")
    # Old dumps have no output names to match, and name the variable on the op instead.
    name = node.attrs.get(REFERENCED_VARIABLE)
    is_old_reference = isinstance(name, str) and node.attrs.get("reference") and not output_names(node)
    if is_old_reference and ids.output_count(node_id) and (variable := ids.find(str(name), scope)) is not None:
        reason = f"reference op: {REFERENCED_VARIABLE} names the variable"
        yield ids.join_output(Endpoint(node_id, 0, "out"), variable, 0, reason)
