"""The Slicer page's state, and its form in the URL, which is what a reload starts from."""

from collections.abc import Mapping
from dataclasses import dataclass

from graphtools import GraphToolsError
from graphtools.slicing import STAGES
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.source import Progress, Source
from graphtools.ui.state.uploads import recall

Query = Mapping[str, list[str]]
"""A URL's parameters, each with all of its values."""


@dataclass
class SlicerState:
    """One pane, and the view that is open beside or below it.

    >>> from graphtools.ui.state import OpenGraph
    >>> slicer = SlicerState(Pane(OpenGraph.read(Source.of_sample("control_flow"))), view="Checks")
    >>> slicer.to_query()
    {'sample': ['control_flow'], 'cut': ['choose'], 'view': ['Checks']}
    """

    pane: Pane
    view: str = "Halves"
    layout: str = "beside"
    waiting_cut: tuple[str, ...] = ()
    """The cut of a URL whose source did not open. It goes to the next graph that does."""

    def open(self, source: Source, progress: Progress | None = None) -> bool:
        """Open the source in the pane, and give it the cut that is waiting."""
        if not self.pane.open(source, progress):
            return False
        waiting, self.waiting_cut = self.waiting_cut, ()
        if waiting and not source.sample:
            self.pane.set_cut(name for name in waiting if name in self.pane.graph.positions)
        return True

    def restore(self, query: Query, default_path: str | None = None, progress: Progress | None = None) -> None:
        """Open what the URL names, or else the default path. What goes wrong becomes the pane's error."""
        pane, last = self.pane, {key: values[-1] for key, values in query.items()}
        names = tuple(filter(None, query.get("cut", ())))
        self.view, self.layout = last.get("view", self.view), last.get("layout", self.layout)
        try:
            source = _named_source(last, default_path)
            if source and not pane.open(source, progress):
                raise GraphToolsError(pane.error)
            root = pane.opened.work(None)
            if "cut" in query:
                root.names = names
            if "graph" in query:
                pane.enter(last["graph"])
                pane.work.names = tuple(query.get("subcut", ()))
            pane.work.exact = last.get("exact") not in (None, "cut")
            root.exact = last.get("exact") not in (None, "subcut")
            pane.opened.stage = next((stage for stage in STAGES if stage == last.get("stage")), "describe")
        except GraphToolsError as error:
            pane.error, self.waiting_cut = str(error), names

    def to_query(self) -> Query | None:
        """None while the URL names a source that did not open: it is kept for another try."""
        pane, opened = self.pane, self.pane.opened
        if pane.error and self.waiting_cut:
            return None
        source, root = opened.source, opened.work(None)
        # One of the two cuts is named only if the other is not exact.
        exact = {(True, True): ["1"], (True, False): ["cut"], (False, True): ["subcut"], (False, False): []}
        query: Query = {
            "sample": [source.sample] if source.sample else [],
            "upload": [source.upload.token] if source.upload else [],
            "path": [] if source.sample or source.upload else [str(source.path)],
            "dump": [source.member] if source.member else [],
            # An empty value tells a cleared cut from a sample's preset one.
            "cut": list(root.names) or [""],
            "graph": [pane.subgraph] if pane.subgraph is not None else [],
            "subcut": list(pane.cut_names) if pane.subgraph is not None else [],
            "exact": exact[root.exact, pane.work.exact],
            "stage": [opened.stage] if opened.stage != "describe" else [],
            "view": [self.view] if self.view != SlicerState.view else [],
            "layout": [self.layout] if self.layout != SlicerState.layout else [],
        }
        return {key: values for key, values in query.items() if values}


def _named_source(query: Mapping[str, str], default_path: str | None) -> Source | None:
    if "sample" in query:
        return Source.of_sample(query["sample"])
    if "upload" in query:
        return Source.of_upload(recall(query["upload"]), query.get("dump"))
    if "path" in query:
        return Source.of_path(query["path"], query.get("dump"))
    return None if default_path is None else Source.of_path(default_path)
