"""The sidebar's three ways to say what is compared. Each draws its controls, and returns how to read the graphs."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import streamlit as st

from graphtools import Graph, GraphToolsError, list_samples
from graphtools.changes import Difference, History, diff_graphs, read_history
from graphtools.formats import Dump, list_dumps, weight_files
from graphtools.runtime.optimiser import optimised
from graphtools.runtime.side import LEVELS
from graphtools.ui.browser_session import open_graph, session_memo, slicer_choice
from graphtools.ui.kept import kept, kept_choice, kept_upload
from graphtools.ui.pages.compare import stages
from graphtools.ui.state import Notes, OpenGraph, Progress, Source, readings
from graphtools.ui.state.diff_panes import DiffPanes
from graphtools.ui.state.readings import folder_stamp
from graphtools.ui.state.uploads import Upload
from graphtools.ui.views.waiting import awaited
from graphtools.ui.widgets import errors_shown, plain

T = TypeVar("T")

_KINDS = ("Sample", "Upload", "Path", "Slicer")
_MOST_DIFFERENCES = 4


class Shown(NamedTuple):
    diff: DiffPanes
    notes: Notes
    """For where the user is looking in these very graphs."""
    titles: tuple[str, str]
    remarks: list[str]
    history: History | None = None
    is_optimised: bool = False

    def for_slicer(self, side: int) -> OpenGraph:
        """The optimiser's model lies in a scratch folder, so the Slicer gets a copy that lasts."""
        opened = self.diff.panes[side].opened
        if not (side and self.is_optimised and (model := opened.graph.source)):
            return opened
        with ExitStack() as stack:
            upload = Upload.of([stack.enter_context(path.open("rb")) for path in (model, *weight_files(opened.graph))])
        return open_graph(Source.of_upload(upload))


Read = Callable[[bool, Progress], Shown]
"""Takes whether bookkeeping counts."""


def a_run(notes: Notes) -> Read | None:
    about = "Six made-up dumps of a small network. Click a bar to step, and a node to follow it through the run."
    if not (source := _source(notes, "run", "Dumps", _sample_run(), about, "A folder or an archive")):
        return None
    source, dumps = replace(source, member=None), _dumps(source)
    stepper = st.container()

    def read(bookkeeping: bool, progress: Progress) -> Shown:
        def graph_of(dump: Dump) -> Graph:
            return readings.read(replace(source, member=dump.member)).graph

        def history_of(graph_id: int | None) -> History:
            make = partial(read_history, source.path, progress=progress, read=graph_of)
            inputs = [source.run, folder_stamp(source.path), graph_id, bookkeeping]
            return _once(notes, "history", inputs, lambda: make(graph_id=graph_id, bookkeeping=bookkeeping))

        if not dumps:
            cause = "holds no dumps. For single graphs, choose Two files" if source.path.exists() else "does not exist"
            raise GraphToolsError(f"{source.path} {cause}.")
        history = history_of(None)
        if len(ids := history.graph_ids) > 1:  # older dumps have their id only inside, so it takes a reading to know
            with stepper:
                wanted = kept(st.selectbox, "Graph id", notes, "compare_id", history.graph_id, options=ids)
            history = history if wanted == history.graph_id else history_of(wanted)
        if len(history.dumps) < 2:
            raise GraphToolsError(" ".join([f"{source.path} has one stage, so nothing to compare.", *history.notes]))
        own = replace(notes, section=f"{source.run} {history.graph_id}")
        with stepper:
            step = stages.stepper(own, history)
        ends = history.dumps[step - 1], history.dumps[step]
        before, after = (open_graph(replace(source, member=dump.member), progress) for dump in ends)
        diff = session_memo().get("diff", DiffPanes, before, after, history.differences, step)
        return Shown(diff, own, (stages.label(ends[0]), stages.label(ends[1])), history.notes, history)

    return read


def two_files(notes: Notes) -> Read | None:
    a = _one_graph(notes, "a", "Before", _sample_run())
    b = _one_graph(notes, "b", "After", replace(_sample_run(), member=list_samples()["compiled_network"].path.name))

    def read(bookkeeping: bool, progress: Progress) -> Shown:
        assert a and b
        before, after = open_graph(a, progress), open_graph(b, progress)
        return _pair(notes, before, after, (a.title, b.title), bookkeeping)

    return read if a and b else None


def an_optimiser(notes: Notes) -> Read | None:
    source = _one_graph(notes, "model", "ONNX model", Source.of_sample("text_classifier"))
    level = kept_choice("onnxruntime's level", notes, "compare_level", LEVELS, "extended", width="stretch")

    def read(bookkeeping: bool, progress: Progress) -> Shown:
        assert source
        before = open_graph(source, progress)
        after = awaited(session_memo(), notes, "Optimising", (before, level), lambda: _optimised(before, level))
        return _pair(notes, before, after, (source.title, f"optimized:{level}"), bookkeeping)._replace(
            is_optimised=True
        )

    return read if source else None


def _optimised(model: OpenGraph, level: str) -> OpenGraph:
    return OpenGraph(model.source, optimised(model.graph, level), stamp=model.stamp)


def _pair(notes: Notes, before: OpenGraph, after: OpenGraph, titles: tuple[str, str], bookkeeping: bool) -> Shown:
    def make() -> tuple[Difference, Difference]:
        with st.spinner("Comparing", show_time=True):
            return Difference(0), diff_graphs(before.graph, after.graph, bookkeeping=bookkeeping)

    inputs = [[each.source.address, each.stamp] for each in (before, after)], titles, bookkeeping
    diff = session_memo().get("diff", DiffPanes, before, after, _once(notes, "difference", inputs, make))
    warnings = [*before.graph.warnings, *after.graph.warnings]
    own = replace(notes, section=repr([[each.source.run, each.source.member] for each in (before, after)]))
    return Shown(diff, own, titles, list(dict.fromkeys([*diff.difference.notes, *warnings])))


def _once(notes: Notes, name: str, inputs: object, make: Callable[[], T]) -> T:
    if notes.result(name, inputs) is None:
        notes.keep_result(name, inputs, make(), _MOST_DIFFERENCES)
    result: T = notes.result(name, inputs)
    return result


def _sample_run() -> Source:
    return Source(list_samples()["compiled_network"].path.parent)


def _dumps(source: Source) -> list[Dump]:
    with errors_shown():
        return list_dumps(source.path)
    return []


def _one_graph(notes: Notes, name: str, label: str, sample: Source) -> Source | None:
    source = _source(notes, name, label, sample, sample.title if sample.sample else None, "A file, folder or archive")
    if source is None or not (dumps := {dump.member: dump.label for dump in _dumps(source)}):
        return source
    first = source.member if source.member in dumps else next(iter(dumps))
    if len(dumps) > 1:
        looks = {"options": dumps, "format_func": dumps.get, "label_visibility": "collapsed"}
        first = kept(st.selectbox, f"{label}: dump", notes, f"compare_{name}_dump", first, **looks)
    return replace(source, member=first)


def _source(notes: Notes, name: str, label: str, sample: Source, about: str | None, wanted: str) -> Source | None:
    """None until the user has given one: no other graph stands in for it."""
    key = f"compare_{name}"
    kind = kept_choice(label, notes, f"{key}_source", _KINDS, width="stretch")
    with st.container(), errors_shown():
        if kind == "Sample":
            if about:
                st.caption(about)
            return sample
        if kind == "Slicer":
            source = slicer_choice(notes)[0].source
            st.caption(f"From the Slicer: {plain(source.title)}")
            return source
        hidden = {"label_visibility": "collapsed"}
        if kind == "Upload":
            upload = kept_upload(
                f"{label}: files", notes, f"{key}_files", is_graph=True, accept_multiple_files=True, **hidden
            )
            if upload is None:
                return None
            upload.unpack_archives()
            return Source.of_upload(upload)
        text = kept(st.text_input, f"{label}: path", notes, f"{key}_path", "", placeholder=wanted, **hidden)
        return Source.of_path(text) if text.strip() else None
    return None
