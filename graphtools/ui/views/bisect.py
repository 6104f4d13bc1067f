"""Find the first faulty node, with the user as the judge. An ONNX model can be compared instead."""

import time
from functools import partial

import streamlit as st

from graphtools import Graph
from graphtools.bisection import Bisection, Probe, Verdict, probe_bytes, probe_ending, reproduce, zip_report
from graphtools.formats.atc.files import AIR, atc_files
from graphtools.formats.atc.obstacles import foreign_cause
from graphtools.ui.kept import kept, kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.state.desk import earlier_notes
from graphtools.ui.state.earlier_setups import BY_HAND, JUDGES
from graphtools.ui.state.run_setup import feeding
from graphtools.ui.transfer.atc import show_atc_files
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.views import bisect_against
from graphtools.ui.views.bisect_parts import adopt_button, show_outcome, trials_table
from graphtools.ui.widgets import alert, counted, plain

_ANSWERS: dict[Verdict, tuple[str, str]] = {
    "good": (":material/check:", "The probe works."),
    "bad": (":material/close:", "The probe shows the fault."),
    "skip": (":material/skip_next:", "You cannot tell, for instance because it fails for another reason."),
}


def show(pane: Pane) -> None:
    judge = BY_HAND
    if pane.target.traits.can_run:
        judge = kept_choice("Judge", pane.work.notes, "bisect_judge", JUDGES, label_visibility="collapsed")
    if judge == BY_HAND:
        _by_hand(pane, pane.bisection)
    else:
        bisect_against.show(pane)


def _by_hand(pane: Pane, search: Bisection) -> None:
    if pane.work.are_answers_stale:
        alert("warning", "The file has changed since these answers were given, so they may not hold.")
    if not pane.work.answers:
        _offer_earlier_answers(pane)
    if search.trials:
        pane.highlight(search.suspects)
    for_atc = not foreign_cause(pane.graph) and kept(st.toggle, "Files for ATC", pane.work.notes, "bisect_atc", False)
    format = AIR if for_atc else None
    if search.probe:
        _question(pane, search, search.probe, format)
    else:
        show_outcome(search)
    if search.has_fault:
        with st.container(horizontal=True, gap="small"):
            adopt_button(pane, search, key="bisect_adopt")
            make = feeding(pane).limited(lambda: _reproducer_zip(search, format))
            download_button("Reproducer", make, "reproducer.zip")
        if for_atc:
            _atc_details("reproducer", pane.memo.get("reproducer", reproduce, search).graph)
    with st.container(horizontal=True, gap="small"):
        back = partial(st.button, type="tertiary", on_click=pane.work.set_answers, disabled=not search.trials)
        back("Undo answer", icon=":material/undo:", args=(search.undo().trials,))
        back("Start over", icon=":material/replay:", args=((),))
    if search.trials:
        trials_table(search.to_json()["trials"], "trials")
    else:
        st.caption("Each answer halves the suspects, which light up in the graph.")


def _offer_earlier_answers(pane: Pane) -> None:
    """Those given in a tab that has since been closed, perhaps to a server that has since stopped."""
    notes = pane.work.dump_notes
    if any((notes.section, "answers") in step.values for step in (*notes.journal.done, *notes.journal.undone)):
        return  # Undo leads to this tab's own
    if found := pane.memo.get("earlier answers", earlier_notes, "slicer", notes.section, "answers"):
        saved_at, earlier = found

        def bring_back() -> None:
            with notes.step("bringing back the answers"):
                notes.update(answers=earlier["answers"], answered_on=earlier.get("answered_on"))

        when = time.strftime("%d %b, %H:%M", time.localtime(saved_at))
        label = f"Bring back {counted(len(earlier['answers']), 'answer')} from {when}"
        st.button(label, icon=":material/history:", on_click=bring_back)


def _reproducer_zip(search: Bisection, format: str | None) -> bytes:
    return zip_report(search.to_json(), [reproduce(search)], format=format)


def _atc_details(stem: str, graph: Graph) -> None:
    files = atc_files({stem: graph})
    is_unfit = bool(files[0]["errors"])
    with st.expander(":orange[ATC cannot take it as it is]" if is_unfit else "The command, and what was mended"):
        show_atc_files(files)


def _question(pane: Pane, search: Bisection, probe: Probe, format: str | None) -> None:
    number, left, count = len(search.trials) + 1, search.probes_left, len(search.suspects)
    standing = f"{counted(count, 'suspect')} · at most {counted(left, 'more probe')}"
    st.progress((number - 1) / (number - 1 + left), standing)
    with st.container(border=True):
        if probe.is_whole:
            holds = "the whole graph, to confirm that there is a fault."
        elif probe.after is None:
            holds = "the graph's inputs alone, to confirm that your test can pass."
        else:
            holds = f"{probe.size:,} of {len(search.graph.nodes):,} nodes, up to **{plain(probe.after)}**."
        st.markdown(f"**Probe {number}** holds {holds}")
        name = f"probe_{number}{probe_ending(probe, format=format)}"
        make = feeding(pane).limited(lambda: probe_bytes(probe, format=format))
        download_button(f"Download probe {number}", make, name, type="primary")
        if format:
            _atc_details(f"probe_{number}", probe.graph)
        st.caption("Compile it or run it as you would the whole graph. How does it do?")
        with st.container(horizontal=True, gap="small"):
            for verdict, (icon, meaning) in _ANSWERS.items():
                st.button(
                    verdict.capitalize(),
                    icon=icon,
                    help=meaning,
                    # A second click, on the old button or the new, must not answer for the next probe.
                    key=f"once_bisect_{verdict}_{number}",
                    on_click=pane.work.set_answers,
                    args=(search.answer(verdict).trials,),
                    width="stretch",
                )
