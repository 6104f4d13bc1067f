"""The two pictures of the Memory view: live bytes along the running order, and a plan's addresses against time."""

from heapq import nlargest
from math import ceil
from typing import Any

import pandas

from graphtools.drawing.diagram import elide
from graphtools.memory import MemoryUse
from graphtools.slicing.weights import size_text

MOST_BLOCKS = 3000
_MOST_BARS = 400
BYTES_LABEL = "replace(format(datum.value, '~s'), /([kMGTP]?)$/, ' $1B')"
_BLUE, _GREY, _RED, _ORANGE = "#5b8bf5", "#8892a6", "#e5484d", "#f08c1e"
_KINDS = {"tensor": _BLUE, "scratch": _GREY, "clash": _RED}


def live_bars(use: MemoryUse) -> pandas.DataFrame:
    """A bar for each stretch of the order, as high as its highest place, so that thinning hides no peak."""
    live, length = use.live, ceil(len(use.live) / _MOST_BARS)
    stretches = [range(start, min(start + length, len(live))) for start in range(0, len(live), length)]
    highest = [max(stretch, key=live.__getitem__) for stretch in stretches]
    return pandas.DataFrame(
        {
            "number": place,
            "start": stretch.start,
            "stop": stretch.stop,
            "low": 0.0,
            "high": float(live[place]),
            "kind": "tensor",
            "name": elide(use.node_at(place), 200),
            "bytes": size_text(live[place]),
        }
        for stretch, place in zip(stretches, highest, strict=True)
    )


def plan_blocks(use: MemoryUse) -> pandas.DataFrame:
    """The blocks that clash, and then the largest."""
    clashing = {block for clash in (use.plan.clashes if use.plan else ()) for block in (clash.a, clash.b)}
    shown = nlargest(MOST_BLOCKS, enumerate(use.buffers), key=lambda pair: (pair[1] in clashing, pair[1].size or 0))
    return pandas.DataFrame(
        {
            "number": number,
            "start": block.first,
            "stop": block.last + 1,
            "low": float(block.offset or 0),
            "high": float((block.offset or 0) + (block.size or 0)),
            "kind": "clash" if block in clashing else "tensor" if block.ports else "scratch",
            "name": elide(block.name(use.graph), 200),
            "bytes": f"{size_text(block.size or 0)} at {block.offset:,}",
        }
        for number, block in sorted(shown, key=lambda pair: pair[1] in clashing)
    )


def chart(title: str, places: int, cut: int | None, picked: int | None, *, is_map: bool) -> dict[str, Any]:
    """Rectangles that take clicks, with the picked one in orange and the cut as a dashed line."""
    x = {
        "field": "start",
        "type": "quantitative",
        "title": None,
        "scale": {"domain": [0, places], "nice": False},
        "axis": {"tickMinStep": 1, "tickCount": 6, "format": ",d", "grid": False},
    }
    axis = {"labelExpr": BYTES_LABEL, "tickCount": 4, "minExtent": 52, "titlePadding": 2}
    span = {"x": x, "x2": {"field": "stop"}}
    pointing: dict[str, Any] = {
        "params": [{"name": "clicked", "select": {"type": "point", "fields": ["number"], "toggle": False}}],
        "encoding": {**span, "tooltip": [{"field": "name"}, {"field": "bytes"}]},
    }
    rectangles = {
        **span,
        "y": {"field": "low", "type": "quantitative", "title": title, "axis": axis},
        "y2": {"field": "high"},
        "color": {
            "condition": {"test": f"datum.number === {-1 if picked is None else picked}", "value": _ORANGE},
            "field": "kind",
            "scale": {"domain": list(_KINDS), "range": list(_KINDS.values())},
            "legend": None,
        },
    }
    marker = {
        "data": {"values": [] if cut is None else [{"start": cut}]},
        "mark": {"type": "rule", "color": _RED, "strokeWidth": 2, "strokeDash": [5, 3]},
        "encoding": {"x": x},
    }
    if is_map:
        outlined = {"type": "rect", "cursor": "pointer", "fillOpacity": 0.75, "stroke": "#33507f", "strokeWidth": 0.6}
        layers = [{**pointing, "mark": outlined, "encoding": pointing["encoding"] | rectangles}, marker]
    else:  # a column of full height takes the clicks on a low bar
        column = {**pointing, "mark": {"type": "rect", "cursor": "pointer", "opacity": 0.001}}
        layers = [{"mark": {"type": "rect"}, "encoding": rectangles}, marker, column]
    return {"layer": layers, "padding": {"bottom": 0, "top": 4, "right": 10}}
