"""A pane's canvas, with its toolbar and inspector. The canvas counts nodes by position, and the pane names them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import compress
from typing import Any

from graphtools import Port
from graphtools.inspection import inspect_node
from graphtools.model import Scope, topology
from graphtools.outline import contents, likeness, outline, whereabouts
from graphtools.ui.canvas import Event, Overlay, early_canvas, mount
from graphtools.ui.state import Pane
from graphtools.ui.state.colours import CHOICES, CUT, MADE_IN, colour_by, colour_choice, colours
from graphtools.ui.state.gestures import apply_gesture
from graphtools.ui.state.tensors import findings, look_into, offers
from graphtools.ui.transfer.outbox import order_download

FULL_HEIGHT = "calc(100vh - 128px - var(--notice-height, 0px))"
_MOST_TYPES = 12
_QUICK_SECONDS = 0.5
"""A look that ends within this needs no progress bar."""


def show(pane: Pane, height: str, open_view: Callable[[str], None] = lambda view: None) -> None:
    """`height` is a CSS length. Panes that share a page need keys of their own.

    `open_view` is called with the view in which to provide the values of a colouring that has none.
    """
    pane.is_drawn = True
    pane.light_link()
    mount(pane.target, pane.key, height, pane.view(), _overlay(pane), partial(_handle, pane, open_view))


def early(pane: Pane) -> dict[str, Any]:
    """The same canvas, for a browser whose page is not there yet."""
    return early_canvas(pane.target, pane.key, FULL_HEIGHT, pane.view(), _overlay(pane))


def _overlay(pane: Pane) -> Overlay:
    graph, focus, cut = pane.target, pane.focus, pane.cut
    positions, selected = graph.positions, focus.selected.position(graph) if focus.selected else None
    lit_names = (each.node if isinstance(each, Port) else each for each in pane.lit)
    lit = [positions[name] for name in lit_names if name in positions]
    is_tracing = focus.trace is not None and selected is not None
    if focus.trace and selected is not None:
        lit = list(compress(range(len(graph.nodes)), getattr(topology(graph), focus.trace)([selected])))
    choice, values = colour_choice(pane), colours(pane)
    return Overlay(
        values=values,
        sliced=cut.chosen if cut else None,
        cut=[positions[name] for name in pane.cut_names],
        lit=lit,
        lit_ports=[(positions[p.node], p.number) for p in pane.lit if isinstance(p, Port) and p.node in positions],
        dims_unlit=is_tracing,
        search_in=(pane.graph, pane.scope.label),
        selected=selected,
        has_switches=True,
        inspector=_block_inspector(pane) if selected is None else _inspector(pane, selected),
        controls={
            "around": focus.around,
            "steps": focus.steps,
            "trace": focus.trace,
            "isExact": pane.work.exact,
            "copies": pane.opened.stage != "map",
            "colourBy": choice,
            "colourings": CHOICES,
            "hasColours": choice == CUT or values is not None,
        },
    )


def _handle(pane: Pane, open_view: Callable[[str], None], event: Event) -> None:
    match event:
        case {"type": "colour", "choice": choice}:
            colour_by(pane, choice)
            if choice != CUT and colours(pane) is None:
                open_view(MADE_IN.get(choice, "Ranking"))
        case {"type": "lookInto", "position": position, "offer": number}:
            for offer in offers(pane, position)[number : number + 1]:
                look_into(pane, offer).wait(_QUICK_SECONDS)
        case {"type": "save", "position": position, "offer": number, "sample": sample}:
            for offer in offers(pane, position)[number : number + 1]:
                stem = re.sub(r"[^\w.-]+", "_", offer.name, flags=re.ASCII).strip("._")[-100:] or "tensor"
                order_download(partial(offer.npy, sample), f"{stem}{f'_{sample + 1}' * bool(sample)}.npy")
        case _:
            apply_gesture(pane, event)


def _block_inspector(pane: Pane) -> dict[str, object] | None:
    if (block := outline(pane.target).blocks.get(pane.focus.block or "")) is None:
        return None
    types = Counter(pane.target.nodes[position].type for position in block.positions())
    facts = contents(pane.target)[block]._asdict() | likeness(pane.target)[block]._asdict()
    return {"block": block.path, **facts, "types": types.most_common(_MOST_TYPES)}


def _inspector(pane: Pane, position: int) -> dict[str, object]:
    scope, target = pane.scope, pane.target
    if position < len(scope.graph.nodes):
        report = inspect_node(pane.graph, scope, position, pane.rules)
    else:  # a Data that stands for a value of an enclosing graph
        report = inspect_node(target, Scope(target, target.name), position, pane.rules)
    return {
        **asdict(report),
        "scopes": [block.path for block in outline(target).block_of[position].lineage if not block.is_whole],
        **whereabouts(target, position)._asdict(),
        "position": position,
        "tensors": findings(pane, position),
    }
