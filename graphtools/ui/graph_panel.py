"""The slicer's main canvas: what it shows of the workspace, and what its gestures do to it."""

from dataclasses import asdict
from itertools import compress

from graphtools import Port
from graphtools.drawing import View
from graphtools.inspection import inspect_node
from graphtools.model import Scope, topology
from graphtools.navigation import name_prefixes, name_scopes, neighbourhood, scope_exits
from graphtools.ui.canvas import Event, Overlay, mount
from graphtools.ui.workspace import Workspace

_MOST_SCOPES_SOUGHT = 200


def show(workspace: Workspace, height: str) -> None:
    graph, focus, cut = workspace.target, workspace.focus, workspace.cut
    positions = graph.positions
    lit_names = (each.node if isinstance(each, Port) else each for each in workspace.lit)
    lit = [positions[name] for name in lit_names if name in positions]
    is_tracing = focus.trace is not None and focus.selected is not None
    if focus.trace and focus.selected is not None:
        lit = list(compress(range(len(graph.nodes)), getattr(topology(graph), focus.trace)([focus.selected])))
    overlay = Overlay(
        sliced=cut.chosen if cut else None,
        cut=[positions[name] for name in workspace.cut_names],
        lit=lit,
        lit_ports=[(positions[p.node], p.number) for p in workspace.lit if isinstance(p, Port) and p.node in positions],
        dims_unlit=is_tracing,
        selected=focus.selected,
        inspector=_inspector(workspace),
        controls={
            "around": focus.around,
            "steps": focus.steps,
            "trace": focus.trace,
            "isCollapsed": bool(focus.collapsed),
            "hasScopes": any(
                "/" in node.name[1:] for node in graph.nodes[:: len(graph.nodes) // _MOST_SCOPES_SOUGHT + 1]
            ),
        },
    )
    view = View(focus.collapsed, _visible(workspace))
    mount(graph, "graph", height, view, overlay, lambda event: _handle(workspace, event))


def _visible(workspace: Workspace) -> frozenset[int] | None:
    graph, focus, cut = workspace.target, workspace.focus, workspace.cut
    if focus.around == "node" and focus.centre is not None:
        return neighbourhood(graph, [focus.centre], focus.steps)
    if focus.around == "cut" and cut:
        ends = (port.node for link in cut.links for port in (link.source, *link.consumers))
        centres = dict.fromkeys(graph.positions[name] for name in (*workspace.cut_names, *ends))
        return neighbourhood(graph, centres, focus.steps)
    return None


def _inspector(workspace: Workspace) -> dict[str, object] | None:
    position, scope, target = workspace.focus.selected, workspace.scope, workspace.target
    if position is None:
        return None
    if position < len(scope.graph.nodes):
        report = inspect_node(workspace.graph, scope, position, workspace.rules)
    else:  # a Data that stands for a value of an enclosing graph
        report = inspect_node(target, Scope(target, target.name), position, workspace.rules)
    return {**asdict(report), "scopes": name_prefixes(report.name)}


def select(workspace: Workspace, position: int | None) -> None:
    """Inspect a node, and see to it that the view shows it."""
    focus = workspace.focus
    focus.selected = position
    if position is None:
        focus.trace = None
        return
    name = workspace.target.nodes[position].name
    focus.collapsed -= {name, *name_prefixes(name)}
    visible = _visible(workspace)
    if visible is not None and position not in visible:
        focus.around, focus.centre = "node", position


def _handle(workspace: Workspace, event: Event) -> None:
    graph, focus = workspace.target, workspace.focus
    match event:
        case {"type": "select", "position": position}:
            select(workspace, position)
        case {"type": "toggle", "position": position}:
            workspace.toggle(graph.nodes[position].name)
        case {"type": "undo"}:
            workspace.undo()
        case {"type": "enter", "label": label}:
            workspace.enter(label)
        case {"type": "trace", "direction": "ancestors" | "descendants" as direction}:
            focus.trace = None if focus.trace == direction else direction
        case {"type": "around", "around": around, "steps": steps}:
            focus.around, focus.steps = around, steps
            if around == "node" and focus.selected is not None:
                focus.centre = focus.selected
        case {"type": "collapse", "scope": prefix}:
            focus.collapsed |= {prefix}
            focus.selected = focus.trace = None
        case {"type": "expand", "scope": prefix}:
            focus.collapsed -= {prefix}
        case {"type": "collapseAll"}:
            # A scope that holds nearly everything would leave one box.
            parts = (name for name, members in name_scopes(graph).items() if len(members) < 0.8 * len(graph.nodes))
            focus.collapsed, focus.selected, focus.trace = frozenset(parts), None, None
        case {"type": "expandAll"}:
            focus.collapsed = frozenset()
        case {"type": "cutAfter", "scope": prefix} if prefix in name_scopes(graph):
            workspace.set_cut(scope_exits(graph, prefix))
        case {"type": "cutOnly" | "cutAfter"} if focus.selected is not None:  # or the node is alone in its scope
            workspace.set_cut([graph.nodes[focus.selected].name])
