"""The Slicer page's state, and its form in the URL."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from graphtools import GraphToolsError
from graphtools.errors import listing
from graphtools.formats.plumbing.progress import Progress
from graphtools.navigation.names import positions_named
from graphtools.session import is_session, load_session
from graphtools.slicing import STAGES
from graphtools.ui.state.notes import Notes
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.saving import reopen
from graphtools.ui.state.source import Source
from graphtools.ui.state.uploads import Upload
from graphtools.ui.state.weight_uploads import are_weights_of
from graphtools.ui.state.work import MOST_LISTED_NAMES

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
    was_large: bool = False
    """Whether the graph shown last was too large to start on its halves."""

    @property
    def notes(self) -> Notes:
        """Those that belong to no graph."""
        return Notes(self.pane.journal)

    def remember(self) -> None:
        """Note where the user is looking, for a reload on this page or any other."""
        pane = self.pane
        pane.remember_focus()
        if not (pane.error and self.waiting_cut):
            self.notes.update(place=pane.place, title=pane.opened.source.title)
        self.notes.update(view=self.view, layout=self.layout)

    def open(self, source: Source, progress: Progress | None = None, *, afresh: bool = False) -> bool:
        """Open the source in the pane, and give it the cut that is waiting. A session's file is reopened."""
        if is_session(source.path):
            return self.reopen(source.path, progress)
        if not self.pane.open(source, progress, afresh=afresh):
            return False
        waiting, self.waiting_cut = self.waiting_cut, ()
        if waiting and not source.sample and not self.pane.work.names:
            self.pane.set_cut(name for name in waiting if positions_named(self.pane.graph, name))
        return True

    def open_upload(self, upload: Upload, progress: Progress | None = None) -> bool:
        """Open uploaded files: a graph or several, weights that the open model lacks, a session, or a mixture."""
        sessions = upload.take_out(is_session)
        if len(sessions.files) > 1:
            raise GraphToolsError(f"{len(sessions.files)} of these files are sessions. Upload one at a time.")
        if upload.files and not self.open(self._source_of(upload), progress):
            return False
        packed = list(filter(is_session, upload.packed_files()))
        chosen = sessions.files or (packed if len(packed) == 1 else [])
        is_open = not chosen or self.reopen(chosen[0], progress, is_with_graph=bool(upload.files))
        if unused := [file.name for file in packed if file not in chosen]:
            told = f"Sessions in the archive that were not opened: {listing(unused, 3)}. Upload one by itself."
            self.pane.notices = [*self.pane.notices, ("warning", told)]
        return is_open

    def _source_of(self, upload: Upload) -> Source:
        shown = self.pane.opened.source
        if shown.upload and are_weights_of(self.pane.graph, upload):
            upload.copy_from(shown.upload)
            return Source.of_upload(upload, shown.member or shown.path.name)
        upload.unpack_archives()
        return Source.of_upload(upload)

    def reopen(self, file: Path, progress: Progress | None = None, *, is_with_graph: bool = False) -> bool:
        """Reopen a session's file, and say what came back. `is_with_graph` says that the open graph came with it."""
        pane = self.pane
        try:
            session = load_session(file)
            warnings = reopen(pane, session, progress, is_with_graph=is_with_graph)
        except GraphToolsError as error:
            pane.error = str(error)
            return False
        here, elsewhere = len(pane.work.answers), sum(len(scope.answers) for scope in session.scopes)
        told = "The session is back."
        if here:
            told += f" Answers in the Bisect tab: {here}."
        if elsewhere:
            told += f" Answers in other subgraphs or dumps: {elsewhere}."
        pane.notices, self.waiting_cut = [("note", told), *(("warning", each) for each in warnings)], ()
        return True

    def restore(self, query: Query, default_path: str | None = None, progress: Progress | None = None) -> None:
        """Open what the URL names, or else what was open last, or else the default path.

        The URL outranks the journal, as a change that can be undone. What goes wrong becomes the pane's error.
        """
        pane, notes, last = self.pane, self.notes, {key: values[-1] for key, values in query.items()}
        names = tuple(filter(None, query.get("cut", ())))
        self.view, self.layout = (last.get(name, notes.get(name, getattr(self, name))) for name in ("view", "layout"))
        try:
            if last.keys() & {"sample", "upload", "path"}:
                pane.go_to({key: last[key] for key in ("sample", "upload", "path", "dump") if key in last}, progress)
            elif "place" not in notes and default_path and is_session(Path(default_path)):
                self.reopen(Path(default_path).absolute(), progress)
            elif place := notes.get("place") or (default_path and {"path": default_path}):
                pane.go_to(place, progress)
            if "graph" in query:
                pane.enter(last["graph"])
            with pane.journal.step("the cut in the address", pane.place):
                root, exact = pane.opened.work(None), last.get("exact")
                if "cut" in query or exact:
                    root.set_cut(names if "cut" in query else root.names, exact=exact not in (None, "subcut"))
                if "graph" in query and "long" not in query:
                    pane.work.set_cut(query.get("subcut", ()), exact=exact not in (None, "cut"))
                if "cut" in query or "stage" in query:
                    pane.opened.stage = next((stage for stage in STAGES if stage == last.get("stage")), "describe")
        except GraphToolsError as error:
            pane.error, self.waiting_cut = str(error), names

    def return_to(self, query: Query, progress: Progress | None = None) -> None:
        """Go back to an address from `to_query`, in which a view or a layout that is left out is the usual one."""
        if "cut" in query:
            self.restore({"view": [SlicerState.view], "layout": [SlicerState.layout], **query}, None, progress)

    def to_query(self) -> Query | None:
        """None while the URL names a source that did not open: it is kept for another try."""
        pane, opened = self.pane, self.pane.opened
        if pane.error and self.waiting_cut:
            return None
        source, root = opened.source, opened.work(None)
        # One of the two cuts is named only if the other is not exact.
        exact = {(True, True): ["1"], (True, False): ["cut"], (False, True): ["subcut"], (False, False): []}
        query: Query = {
            **{key: [value] for key, value in source.address.items()},
            # An empty value tells a cleared cut from a sample's preset one.
            "cut": list(root.names) or [""],
            "graph": [pane.subgraph] if pane.subgraph is not None else [],
            "subcut": list(pane.work.names) if pane.subgraph is not None else [],
            "exact": exact[root.exact, pane.work.exact],
            "stage": [opened.stage] if opened.stage != "describe" else [],
            "view": [self.view] if self.view != SlicerState.view else [],
            "layout": [self.layout] if self.layout != SlicerState.layout else [],
        }
        if max(len(root.names), len(pane.work.names)) > MOST_LISTED_NAMES:  # too long for an address; the desk has it
            query = {**query, "cut": [], "subcut": [], "exact": [], "long": ["1"]}
        return {key: values for key, values in query.items() if values}
