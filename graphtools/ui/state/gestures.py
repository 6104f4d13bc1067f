"""What a click or a key on a pane's canvas does to the pane."""

from collections.abc import Mapping
from typing import Any

from graphtools.navigation import name_scopes, scope_exits
from graphtools.outline import outline
from graphtools.ui.state.focus import NodeName
from graphtools.ui.state.pane import Pane


def apply_gesture(pane: Pane, event: Mapping[str, Any]) -> None:
    """`event` is as the canvas sends it: it gives a node by its position in the graph being shown."""
    graph, focus = pane.target, pane.focus
    match event:
        case {"type": "select", "position": None}:
            pane.select(None)
            focus.block = event.get("block")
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
        case {"type": "cutAfter", "scope": path} if path in name_scopes(graph):
            pane.set_cut(scope_exits(graph, path))
        case {"type": "cutOnly"} if focus.selected:
            pane.set_cut([focus.selected.name])
        case {"type": "link", "position": position, "port": port} if cut := pane.cut:
            pane.pick_link(
                next((each for each in cut.links if each.source == (graph.nodes[position].name, port)), None)
            )
        case {"type": "openCall", "position": position}:
            pane.open_call(graph.nodes[position].name)
        case _:
            apply_view_gesture(pane, event)


def apply_view_gesture(pane: Pane, event: Mapping[str, Any]) -> None:
    """Those that only change how the graph is drawn, which every canvas with an outline takes."""
    graph, focus = pane.target, pane.focus
    match event:
        case {"type": "expand", "scope": path} if block := outline(graph).blocks.get(path):
            pane.open_paths(each.path for each in block.lineage)
            focus.block = None
        case {"type": "collapse", "scope": path} if block := outline(graph).blocks.get(path):
            pane.open_paths(each.path for each in block.lineage)
            pane.is_flat, focus.opened = False, pane.open_blocks - {path}
            pane.select(None)
        case {"type": "drawn", "isFlat": bool(is_flat)}:
            if not is_flat and not pane.is_flat and focus.around == "all":  # a second press returns to the first screen
                focus.opened = None
                pane.select(None)
            pane.is_flat, focus.around = is_flat, "all"
            if focus.selected:
                pane.select(*focus.selected)
        case {"type": "plumbing", "isShown": bool(is_shown)}:
            pane.shows_plumbing = is_shown
