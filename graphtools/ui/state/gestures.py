"""What a click or a key on a pane's canvas does to the pane."""

from collections.abc import Mapping
from typing import Any

from graphtools.navigation import name_scopes, scope_exits
from graphtools.ui.state.focus import NodeName
from graphtools.ui.state.pane import Pane


def apply_gesture(pane: Pane, event: Mapping[str, Any]) -> None:
    """`event` is as the canvas sends it: it gives a node by its position in the graph being shown."""
    graph, focus = pane.target, pane.focus
    match event:
        case {"type": "select", "position": None}:
            pane.select(None)
        case {"type": "select", "position": position}:
            pane.select(*NodeName.at(graph, position))
        case {"type": "visit", "name": name, "graph": label}:
            pane.visit(name, label)
        case {"type": "toggle", "position": position}:
            pane.toggle(graph.nodes[position].name)
        case {"type": "cutOnly", "position": int(position)}:
            pane.set_cut([graph.nodes[position].name])
        case {"type": "undo"}:
            pane.undo()
        case {"type": "redo"}:
            pane.redo()
        case {"type": "enter", "label": label}:
            pane.enter(label)
        case {"type": "trace", "direction": "ancestors" | "descendants" as direction}:
            focus.trace = None if focus.trace == direction else direction
        case {"type": "around", "around": around, "steps": steps}:
            focus.around, focus.steps = around, steps
            if around == "node" and focus.selected:
                focus.centre = focus.selected
        case {"type": "collapse", "scope": prefix}:
            focus.collapsed |= {prefix}
            pane.select(None)
        case {"type": "expand", "scope": prefix}:
            focus.collapsed -= {prefix}
        case {"type": "collapseAll"}:
            # A prefix that nearly every name has would leave one box.
            parts = (name for name, members in name_scopes(graph).items() if len(members) < 0.8 * len(graph.nodes))
            focus.collapsed = frozenset(parts)
            pane.select(None)
        case {"type": "expandAll"}:
            focus.collapsed = frozenset()
        case {"type": "cutAfter", "scope": prefix} if prefix in name_scopes(graph):
            pane.set_cut(scope_exits(graph, prefix))
        case {"type": "cutOnly" | "cutAfter"} if focus.selected:  # or the node is alone under its prefix
            pane.set_cut([focus.selected.name])
