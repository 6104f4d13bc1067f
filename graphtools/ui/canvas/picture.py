"""One view of a graph on its way to the browser: a small one whole, a large one the part in view first.

The rest of a large one is laid out in a thread, and the browser fetches it by itself. A run of the page for that
purpose would interrupt whatever the user had started.

Finished chunks keep their distance, and the viewport is moored to an item, so nothing in view jumps.
"""

import secrets
import threading
import time
import weakref
from collections.abc import Iterable

from graphtools import Graph
from graphtools.drawing import NodeValues, View, make_diagram
from graphtools.drawing.diagram import HIDDEN, wire_labels
from graphtools.drawing.layout import Plan
from graphtools.drawing.shading import items_by_position
from graphtools.model import per_graph
from graphtools.ui.canvas import payload
from graphtools.ui.canvas.payload import Piece
from graphtools.ui.streamlit_private import publish, withdraw

_MOST_VIEWS = 4
_MOST_ITEMS_AT_ONCE = 500
_MOST_PLACES_FIRST = 8
_HEAD_START_SECONDS = 0.3
"""For the first layout to reach the browser, before the rest competes with it."""

_finishing = threading.Lock()
"""Each picture takes all cores, so they take turns."""


class Picture:
    """The pieces of one view. It holds no reference to the graph, which holds it."""

    def __init__(self, graph: Graph, view: View) -> None:
        diagram = make_diagram(graph, view, labelled=False)
        plan = Plan(diagram)
        self._item_of = items_by_position(graph, diagram)
        self._shadings: weakref.WeakKeyDictionary[NodeValues, Piece] = weakref.WeakKeyDictionary()
        self._plan: Plan | None = plan
        self._shown: set[int] = set()
        self.geometry = payload.geometry(diagram, plan.hosts)
        self.first: Piece | None = None
        """The layout in which only what has been looked at is in its final place."""
        self.whole: Piece | None = None
        self.address: str | None = None
        """Where the browser finds `whole` once that is there, and `null` until then."""
        self._part_of = view.part_of
        # The first picture of a large graph does not wait for its shapes to be inferred.
        has_shapes = len(graph.nodes) <= _MOST_ITEMS_AT_ONCE or _labelled(view.part_of or graph).is_set()
        self._is_small = len(diagram.items) <= _MOST_ITEMS_AT_ONCE
        if self._is_small and has_shapes:
            self._finish(graph, plan, is_behind=False)

    def layout(self, graph: Graph, positions: Iterable[int], items: Iterable[int]) -> Piece:
        """The whole layout if it is ready, or else one that is final around these nodes and items, and at the top."""
        if not (plan := self._plan):
            assert self.whole
            return self.whole
        of_nodes = [int(item) for item in self._item_of[list(positions)] if item != HIDDEN][:_MOST_PLACES_FIRST]
        wanted = range(len(plan.diagram.items)) if self._is_small else [*of_nodes, *items]
        shown = self._shown | plan.chunks_around(wanted)
        if not self.first or shown != self._shown:
            plan.place(shown)
            self.first, self._shown = payload.layout(graph, self._part_of, plan.diagram, plan.layout(shown)), shown
        if not self.address:
            name = secrets.token_hex(16)
            self.address = publish(name, b"null")
            weakref.finalize(self, withdraw, name)
            threading.Thread(target=self._finish_behind, args=(graph, plan, name), daemon=True).start()
        return self.first

    def shading(self, graph: Graph, values: NodeValues) -> Piece:
        """The colours of the items. They are kept for as long as the caller keeps the values."""
        if values not in self._shadings:
            self._shadings[values] = payload.shading(graph, values, self._item_of)
        return self._shadings[values]

    def _finish(self, graph: Graph, plan: Plan, is_behind: bool) -> Piece:
        # Shapes are inferred while Graphviz works in its own processes.
        placing = threading.Thread(target=plan.place, kwargs={"is_behind": is_behind}, daemon=True)
        placing.start()
        labels = wire_labels(graph, plan.diagram)
        _labelled(self._part_of or graph).set()
        placing.join()
        self.whole = payload.layout(graph, self._part_of, plan.diagram, plan.layout(), labels)
        self._plan = None
        return self.whole

    def _finish_behind(self, graph: Graph, plan: Plan, name: str) -> None:
        time.sleep(_HEAD_START_SECONDS)
        with _finishing:
            publish(name, self._finish(graph, plan, is_behind=True).json.encode())


@per_graph
def _labelled(graph: Graph) -> threading.Event:
    return threading.Event()


@per_graph
def _pictures(graph: Graph) -> dict[View, Picture]:
    return {}


def picture(graph: Graph, view: View) -> Picture:
    known = _pictures(graph)
    known[view] = found = known.pop(view, None) or Picture(graph, view)
    # The flat view of the whole graph is the dearest to make again, so it is never the one to go.
    for stale in [each for each in known if each != View(folds_plumbing=view.folds_plumbing)][:-_MOST_VIEWS]:
        del known[stale]
    return found
