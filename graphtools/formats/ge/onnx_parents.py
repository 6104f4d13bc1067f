"""Guess which node owns each subgraph of a ge_onnx dump. The file keeps nothing but the names to go by.

A subgraph NAME goes to the node NAME_PartitionedCall_N, or else to the If, While, Case, For or call node whose name its
own starts with. If and While branches must also show their role: then or true, else or false, cond, body.
"""

import re
from collections import defaultdict

from graphtools.errors import listing
from graphtools.formats.plumbing.protobuf import Message
from graphtools.vocabulary import ops

_OWNER_TYPES = ops.IF | ops.CASE | ops.WHILE | ops.CALLS | {"For"}
_CALLER_NAME = re.compile(r"(.+)_PartitionedCall_\d+")
_IF_ROLES = {"then": 0, "true": 0, "else": 1, "false": 1}
_WHILE_ROLES = {"cond": 0, "body": 1}


def tie_subgraphs(model: Message) -> list[str]:
    """Fill in `subgraph_name` where exactly one node fits, and return warnings that say so."""
    owners = [(graph.name, op) for graph in model.graph for op in graph.op if op.type in _OWNER_TYPES]
    by_name, by_callee = defaultdict(list), defaultdict(list)
    for number, (_, op) in enumerate(owners):
        by_name[op.name].append(number)
        if found := _CALLER_NAME.fullmatch(op.name):
            by_callee[found[1]].append(number)
    names = [graph.name for graph in model.graph[1:]]
    children = defaultdict(list)
    for name in dict.fromkeys(names):
        # Either the caller is named after the graph, or the graph after its owner; the longest name wins.
        prefixes = (name[: mark.start()] for mark in reversed(list(re.finditer(r"[\W_]|$", name[:1000]))))
        for candidates in (by_callee.get(name, ()), *(by_name.get(prefix, ()) for prefix in prefixes)):
            if fitting := [number for number in candidates[:3] if owners[number][0] != name]:
                if len(fitting) == 1:
                    children[fitting[0]].append(name)
                break
    for number, found_names in children.items():
        op = owners[number][1]
        op.subgraph_name[:] = _in_role_order(op, found_names)
    tied = {name for _, op in owners for name in op.subgraph_name if name}
    warnings = []
    if tied:
        warnings.append(
            f"a ge_onnx dump does not say which node owns a subgraph, so the owners of {listing(sorted(tied))} "
            "are a guess from their names. The ge_proto twin has the facts."
        )
    if loose := [name for name in names if name not in tied]:
        warnings.append(f"no owner could be guessed for {listing(loose)}, so each is shown as a graph of its own.")
    return warnings


def _in_role_order(op: Message, names: list[str]) -> list[str]:
    """Only its position tells a subgraph's role. Names that do not show the roles are left untied."""
    endings = {name: name.removeprefix(op.name).lower() for name in names}
    roles = _IF_ROLES if op.type in ops.IF else _WHILE_ROLES if op.type in ops.WHILE else None
    if roles is None:
        if op.type not in ops.CASE:
            return names if len(names) == 1 else []
        return sorted(names, key=lambda name: [int(number) for number in re.findall(r"[0-9]{1,9}", endings[name])])
    slots = ["", ""]
    for name, ending in endings.items():
        found = {slot for word, slot in roles.items() if word in ending}
        if len(found) != 1 or slots[min(found)]:
            return []
        slots[min(found)] = name
    return slots
