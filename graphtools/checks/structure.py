"""The structural check: stitch the halves by their mapping, and compare with the original.

It shares nothing with the slicer but the model's classes, so that one bug cannot hide in both.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from graphtools.checks.borders import border_problems, outer_constant_problems, unreported_faults
from graphtools.model import Graph, Node, Port, Tensor
from graphtools.model.arguments import checks_graphs

_INPUTS = ("Data", "RefData", "AippData", "AnnData")
_COPYABLE = ("Const", "Constant", "Variable", "VariableV2", "FileConstant")
_EDGE_BOOKKEEPING = {"_src_out_peer_index_for_ge_txt_load"}

_Translate = Callable[[Port], Port | None]


@checks_graphs
def verify_structure(
    original: Graph,
    sliced: Graph,
    remaining: Graph | None,
    mapping: Mapping[str, Any],
    *,
    nesting: Sequence[Graph] = (),
) -> list[str]:
    """Every way in which the stitched halves differ from the original; empty if the cut is sound.

    `mapping` is the content of `io_mapping.json`. Where `original` stands for a subgraph, `nesting` holds the
    graphs of the file from the root down to that subgraph.

    >>> from graphtools import load_sample, slice_graph
    >>> cut = slice_graph(load_sample("residual_network"), "block1/conv1")
    >>> verify_structure(cut.graph, cut.sliced, cut.remaining, cut.to_json())
    []
    """
    problems = [*outer_constant_problems(original, nesting), *unreported_faults(original, mapping)]
    if remaining is None:
        return [*problems, *_graph_differences(original, sliced, lambda port: port)]
    return [*problems, *_stitching_problems(original, sliced, remaining, mapping)]


def _stitching_problems(original: Graph, sliced: Graph, remaining: Graph, mapping: Mapping[str, Any]) -> Iterator[str]:
    exits = [node for node in sliced.nodes if node.type == "NetOutput"]
    if len(exits) != 1:
        yield f"the sliced graph has {len(exits)} NetOutput nodes instead of one"
        return
    first = {node.name: node for node in sliced.nodes if node is not exits[0]}
    entries = {node.name: node for node in remaining.nodes if node.type in _INPUTS}
    second = {node.name: node for node in remaining.nodes if node.name not in entries}
    if len({*first, exits[0].name}) < len(sliced.nodes) or len(entries) + len(second) < len(remaining.nodes):
        yield "names repeat within a half"

    yield from _link_problems(exits[0], entries, second, mapping["links"])
    outputs = dict(enumerate(exits[0].inputs))
    sent = {link["input_index"]: outputs.get(link["output_index"]) for link in mapping["links"]}
    names = {node.name for node in original.nodes}

    def from_first(port: Port) -> Port | None:
        is_dangling = port.node not in names and port.node != exits[0].name
        return port if port.node in first or is_dangling else None

    def from_second(port: Port) -> Port | None:
        if port.node in entries:
            source = sent.get(entries[port.node].attrs.get("index")) if port.number == 0 else None
            return source and from_first(source)
        return port if port.node in second or port.node not in names else None

    yield from border_problems(original, exits[0], entries, mapping["links"])
    if listed_outputs := _listed_outputs(original):
        added = [second.pop(name) for name, node in list(second.items()) if node.type == "NetOutput"]
        if [str(port and from_second(port)) for node in added for port in node.inputs] != listed_outputs:
            yield f"the remaining graph does not give the graph's outputs, {', '.join(listed_outputs)}"

    finished_first = {*exits[0].control_inputs, *(port.node for port in exits[0].inputs if port)}
    if unknown := finished_first.difference(first):
        yield f"the sliced graph's NetOutput waits for {min(unknown)!r}, which is not in it"
    copied, listed = set(mapping["copied"]), {(source, target) for source, target in mapping["control"]}
    crossing_edges = set()
    for node in original.nodes:
        if node.name in first:
            yield from _node_differences(node, first[node.name], from_first)
            yield from _control_differences(node, first[node.name], set())
            if unmet := names.intersection(node.control_inputs).difference(first):
                yield f"{node.name!r} runs before its control input {min(unmet)!r}"
            if node.name in second:
                yield from _copy_problems(node, second[node.name], copied)
                if node.name not in finished_first:
                    yield f"nothing keeps the original of the copy {node.name!r} in the sliced graph"
        elif node.name in second:
            yield from _node_differences(node, second[node.name], from_second)
            crossing = {name for name in node.control_inputs if name in first}
            yield from _control_differences(node, second[node.name], crossing)
            crossing_edges |= {(name, node.name) for name in crossing}
        else:
            yield f"{node.name!r} is in neither half"
    for name in sorted({*first, *second} - names):
        yield f"{name!r} is not in the original graph"
    for source, target in sorted(crossing_edges):
        if source not in finished_first or (source, target) not in listed:
            yield f"nothing keeps {source!r} before {target!r}"
    for source, target in sorted(listed - crossing_edges):
        yield f"the mapping lists a control edge from {source!r} to {target!r} that does not cross the cut"
    for name in sorted(copied - (first.keys() & second.keys())):
        yield f"the mapping lists {name!r} as copied, but it is not in both halves"


def _listed_outputs(graph: Graph) -> list[str]:
    listed = graph.extras.get("ge.output")
    if not isinstance(listed, list) or any(node.type == "NetOutput" for node in graph.nodes):
        return []
    return [entry for entry in map(str, listed) if entry.rpartition(":")[2].isdecimal() and ":" in entry]


def _link_problems(exit_node: Node, entries: dict[str, Node], second: dict[str, Node], links: Any) -> Iterator[str]:
    """Whether the links say what the two borders really are."""
    outputs = dict(enumerate(exit_node.inputs))
    if {link["output_index"] for link in links} != set(outputs):
        yield "the sliced graph's outputs are not those of the links"
    indexes = Counter(repr(node.attrs.get("index")) for node in entries.values())
    if not indexes == Counter(repr(link["input_index"]) for link in links) == Counter(map(repr, range(len(links)))):
        yield "the remaining graph's inputs are not those of the links"
    for node in entries.values():
        if any(node.inputs) or node.control_inputs:
            yield f"input {node.name!r} of the remaining graph has incoming edges"
    fed: dict[object, set[tuple[str, int]]] = {}
    for node in second.values():
        for number, port in enumerate(node.inputs):
            if port and port.node in entries:
                fed.setdefault(entries[port.node].attrs.get("index"), set()).add((node.name, number))
    for link in links:
        if outputs.get(link["output_index"]) != (link["producer"], link["port"]):
            yield f"output {link['output_index']} of the sliced graph is not what its link says"
        # A consumer numbered past a node's inputs is a read by its subgraphs, which stitching compares.
        direct = {
            (name, number)
            for name, number in link["consumers"]
            if name not in second or not second[name].subgraphs or number < len(second[name].inputs)
        }
        if direct != fed.get(link["input_index"], set()):
            yield f"input {link['input_index']} of the remaining graph does not feed what its link says"


def _control_differences(before: Node, after: Node, crossing: set[str]) -> Iterator[str]:
    if set(after.control_inputs) != set(before.control_inputs) - crossing:
        yield f"the control inputs of {before.name!r} differ"


def _copy_problems(source: Node, copy: Node, copied: set[str]) -> Iterator[str]:
    if source.type not in _COPYABLE or source.name not in copied:
        yield f"{source.name!r} is in both halves, but is not a copied source"
    if any(copy.inputs) or copy.control_inputs:
        yield f"the copy of {source.name!r} has incoming edges"
    yield from _content_differences(source, copy)


def _node_differences(before: Node, after: Node, translate: _Translate) -> Iterator[str]:
    yield from _content_differences(before, after)
    if len(before.inputs) != len(after.inputs):
        yield f"{before.name!r} has {len(after.inputs)} inputs instead of {len(before.inputs)}"
    for number, (wanted, port) in enumerate(zip(before.inputs, after.inputs, strict=False)):
        if (wanted is None) != (port is None) or (port and translate(port) != wanted):
            yield f"input {number} of {before.name!r} is no longer fed by {str(wanted)!r}"
    if len(before.subgraphs) != len(after.subgraphs):
        yield f"{before.name!r} has {len(after.subgraphs)} subgraphs instead of {len(before.subgraphs)}"
    for child_before, child_after in zip(before.subgraphs, after.subgraphs, strict=False):
        yield from _graph_differences(child_before, child_after, translate)


def _graph_differences(before: Graph, after: Graph, outer: _Translate) -> Iterator[str]:
    names = [node.name for node in after.nodes]
    if [node.name for node in before.nodes] != names:
        yield f"the nodes of graph {before.name!r} differ"
        return
    own = set(names)

    def translate(port: Port) -> Port | None:
        if port.node in own:
            return port
        source = outer(port)
        return None if source and source.node in own else source  # here that name means another node

    for node_before, node_after in zip(before.nodes, after.nodes, strict=True):
        yield from _node_differences(node_before, node_after, translate)
        yield from _control_differences(node_before, node_after, set())


def _content_differences(before: Node, after: Node) -> Iterator[str]:
    if before is after:
        return
    if before.type != after.type:
        yield f"{before.name!r} is a {after.type} instead of a {before.type}"
    if not _same(before.attrs, after.attrs):
        yield f"the attributes of {before.name!r} differ"
    for one, other in ((before.outputs, after.outputs), (before.input_descs, after.input_descs)):
        if one is not other and not _same(list(one), list(other)):
            yield f"the descriptors of {before.name!r} differ"


def _same(one: Any, other: Any) -> bool:
    """Equality under which a NaN equals itself."""
    if one is other:
        return True
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        keys = set(one) - _EDGE_BOOKKEEPING
        return keys == set(other) - _EDGE_BOOKKEEPING and all(_same(one[key], other[key]) for key in keys)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if is_dataclass(one) and type(one) is type(other) and not isinstance(one, Tensor):
        return all(_same(getattr(one, f.name), getattr(other, f.name)) for f in fields(one) if f.compare)
    return bool(one == other or (one != one and other != other))
