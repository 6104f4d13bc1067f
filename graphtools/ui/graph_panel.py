"""A pane's canvas, with its toolbar and inspector. The canvas counts nodes by position, and the pane names them."""

from dataclasses import asdict
from functools import partial
from itertools import compress

from graphtools import Port
from graphtools.drawing import View
from graphtools.inspection import inspect_node
from graphtools.model import Scope, topology
from graphtools.navigation import name_prefixes
from graphtools.ui.canvas import Overlay, mount
from graphtools.ui.state import Pane
from graphtools.ui.state.gestures import apply_gesture

_MOST_SCOPES_SOUGHT = 200


def show(pane: Pane, height: str) -> None:
    """`height` is a CSS length. Panes that share a page need keys of their own."""
    graph, focus, cut = pane.target, pane.focus, pane.cut
    positions, selected = graph.positions, focus.selected.position(graph) if focus.selected else None
    lit_names = (each.node if isinstance(each, Port) else each for each in pane.lit)
    lit = [positions[name] for name in lit_names if name in positions]
    is_tracing = focus.trace is not None and selected is not None
    if focus.trace and selected is not None:
        lit = list(compress(range(len(graph.nodes)), getattr(topology(graph), focus.trace)([selected])))
    overlay = Overlay(
        sliced=cut.chosen if cut else None,
        cut=[positions[name] for name in pane.cut_names],
        lit=lit,
        lit_ports=[(positions[p.node], p.number) for p in pane.lit if isinstance(p, Port) and p.node in positions],
        dims_unlit=is_tracing,
        search_in=(pane.graph, pane.scope.label),
        selected=selected,
        inspector=None if selected is None else _inspector(pane, selected),
        controls={
            "around": focus.around,
            "steps": focus.steps,
            "trace": focus.trace,
            "isExact": pane.work.exact,
            "copies": pane.opened.stage != "map",
            "isCollapsed": bool(focus.collapsed),
            "hasScopes": any(
                "/" in node.name[1:] for node in graph.nodes[:: len(graph.nodes) // _MOST_SCOPES_SOUGHT + 1]
            ),
        },
    )
    view = View(focus.collapsed, pane.visible())
    mount(graph, pane.key, height, view, overlay, partial(apply_gesture, pane))


def _inspector(pane: Pane, position: int) -> dict[str, object]:
    scope, target = pane.scope, pane.target
    if position < len(scope.graph.nodes):
        report = inspect_node(pane.graph, scope, position, pane.rules)
    else:  # a Data that stands for a value of an enclosing graph
        report = inspect_node(target, Scope(target, target.name), position, pane.rules)
    return {**asdict(report), "scopes": name_prefixes(report.name)}
