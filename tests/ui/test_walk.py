"""Random actions on the Slicer's state, beside plain dictionaries that say what must still be there."""

import copy
import random
from dataclasses import replace
from io import BytesIO

import pytest

from graphtools import list_samples, load_sample, save
from graphtools.model import scopes
from graphtools.session import load_session
from graphtools.ui.state import OpenGraph, Pane, Source, desk
from graphtools.ui.state.desk import Desk
from graphtools.ui.state.saving import session_of
from graphtools.ui.state.slicer import SlicerState
from graphtools.ui.state.uploads import Upload


def new_tab(own, query):
    slicer = SlicerState(Pane(OpenGraph.read(Source.of_sample("residual_network"), journal=own.journal("slicer"))))
    slicer.restore(query)
    return slicer


class Walk:
    """`known` has each thing that the user did, by where it must be found again."""

    def __init__(self, seed, sources, folder):
        self.random, self.sources, self.folder = random.Random(seed), sources, folder
        self.desk, self.known = Desk(), {}
        self.slicer = new_tab(self.desk, {k: [v] for k, v in sources[0].address.items()})

    @property
    def pane(self):
        return self.slicer.pane

    def key(self, what):
        source = self.pane.opened.source
        return source.path, source.member if what == "answers" else None, self.pane.subgraph, what

    def shown(self):
        work = self.pane.work
        return {
            "cut": set(work.names),
            "exact": work.exact,
            "answers": work.answers,
            "parts": work.notes.get("parts"),
        }

    def inputs(self):
        return self.pane.opened.source.path, self.pane.opened.source.member, self.pane.subgraph, self.shown()["parts"]

    def check(self):
        for what, value in self.shown().items():
            # What was never set is empty, but for the cut that a sample or an earlier file gives.
            first = value if what in ("cut", "exact") else {"answers": (), "parts": None}[what]
            assert self.known.setdefault(self.key(what), first) == value
        notes = self.pane.work.notes
        assert notes.result("chain", notes.get("parts")) in (None, self.inputs())

    def change(self, what, value, act):
        """Any change can be undone and done again."""
        before = self.shown()
        act()
        after = self.shown()
        assert after == before | {what: value}
        if after != before and self.random.random() < 0.4:
            place = self.pane.place
            self.step_in_the_run()
            self.pane.undo()
            assert (self.pane.place, self.shown()) == (place, before)
            self.pane.redo()
        self.known[self.key(what)] = value

    def toggle_a_node(self):
        name = self.random.choice(self.pane.target.nodes).name
        self.change("cut", self.shown()["cut"] ^ {name}, lambda: self.pane.toggle(name))

    def toggle_exact(self):
        work = self.pane.work
        self.change("exact", not work.exact, lambda: self.pane.set_cut(work.names, exact=not work.exact))

    def answer_or_start_over(self):
        search = self.pane.bisection
        trials = search.answer(self.random.choice(["good", "bad", "skip"])).trials if search.probe else ()
        self.change("answers", trials, lambda: self.pane.work.set_answers(trials))

    def choose(self):
        parts = self.random.randrange(3)
        self.change("parts", parts, lambda: self.pane.work.notes.choose("parts", parts))

    def make_a_result(self):
        notes = self.pane.work.notes
        notes.keep_result("chain", notes.get("parts"), self.inputs())
        assert notes.result("chain", notes.get("parts")) == self.inputs()

    def enter_a_scope(self):
        self.pane.enter(self.random.choice([None, *(scope.label for scope in scopes(self.pane.graph)[1:])]))

    def step_in_the_run(self):
        opened, subgraph = self.pane.opened, self.pane.subgraph
        if opened.dumps:
            assert self.slicer.open(replace(opened.source, member=self.random.choice(opened.dumps).member))
            if subgraph in [scope.label for scope in scopes(self.pane.graph)[1:]]:
                assert self.pane.subgraph == subgraph

    def open_another(self):
        source, before = self.random.choice(self.sources), self.pane.place
        is_another_run = source.path != self.pane.opened.source.path
        untouched = "cut" not in OpenGraph.read(source, journal=self.pane.journal).work(None).notes
        assert self.slicer.open(source, afresh=self.random.random() < 0.2)
        if is_another_run and untouched:  # it takes the earlier file's cut
            for what in ("cut", "exact"):
                self.known.pop(self.key(what), None)
        if is_another_run and self.random.random() < 0.3:
            self.pane.undo()
            assert self.pane.place == before

    def open_nothing(self):
        assert not self.slicer.open(Source.of_path(str(self.folder / "absent")))

    def reload(self):
        """On the Slicer, whose URL has the cut, or on another page. Perhaps the server has started again."""
        place, query = self.pane.place, self.random.choice([self.slicer.to_query(), {}])
        self.slicer.remember()
        self.desk.save()
        if self.random.random() < 0.5:
            desk._LATEST.clear()
        self.desk = Desk.resume(self.desk.token)
        self.slicer = new_tab(self.desk, query)
        assert self.pane.place == place

    def send_the_session(self):
        """Whoever opens it has all the work on this source, and no other."""
        (file := self.folder / "session.json").write_text(session_of(self.pane).to_text())
        assert load_session(file).scopes == session_of(self.pane).scopes
        other, path = copy.copy(self), self.pane.opened.source.path
        other.slicer = new_tab(Desk(), {})
        other.pane.open(self.pane.opened.source)
        assert other.slicer.open(Source.of_path(str(file)))
        assert other.pane.place == self.pane.place
        for source in (each for each in self.sources if each.path == path):
            other.pane.open(source)
            for scope in (None, *(scope.label for scope in scopes(other.pane.graph)[1:])):
                other.pane.enter(scope)
                assert all(self.known.get(other.key(what), value) == value for what, value in other.shown().items())


ACTIONS = [
    *[Walk.toggle_a_node, Walk.answer_or_start_over, Walk.enter_a_scope, Walk.step_in_the_run] * 2,
    *(Walk.toggle_exact, Walk.choose, Walk.make_a_result, Walk.open_another, Walk.open_nothing),
    *(Walk.reload, Walk.send_the_session),
]


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_lost_on_a_random_walk(seed, run, tmp_path, monkeypatch):
    monkeypatch.setattr("gc.collect", lambda: 0)
    save(load_sample("control_flow"), run[0].path / "4.json")
    save(load_sample("control_flow"), tmp_path / "alone.json")
    file = BytesIO(list_samples()["control_flow"].path.read_bytes())
    file.name = "uploaded.json"
    others = Source.of_path(str(tmp_path / "alone.json")), Source.of_upload(Upload.of([file]))
    sources = [*reversed(run), replace(run[0], member="4.json"), *others, Source.of_sample("control_flow")]
    walk = Walk(seed, sources, tmp_path)
    for _ in range(200):
        walk.check()
        walk.random.choice(ACTIONS)(walk)
