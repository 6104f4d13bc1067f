"""The chosen node beside its partner, and the way to the Slicer."""

from html import escape

import streamlit as st

from graphtools.changes import Change
from graphtools.changes.sides import Fact, side_by_side
from graphtools.drawing.diagram import elide
from graphtools.ui.browser_session import show_in_slicer
from graphtools.ui.pages.compare.sources import Shown
from graphtools.ui.state.diff_panes import SIDES, Choice
from graphtools.ui.widgets import plain

_MOST_FACTS, _MOST_TITLE = 200, 32


def show(shown: Shown, choice: Choice | None, absent: Choice | None) -> None:
    """`absent` is a chosen node that neither graph has."""
    if choice is None:
        gone = f"Neither graph has {plain(absent.node)}, or anything that stands for it. " if absent else ""
        st.caption(f"{gone}Click a node to see it beside its partner.")
        return
    diff = shown.diff
    side, change, groups = diff.side_of(choice), diff.change_of(choice), diff.groups(choice)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        verdict = change.kind.title() if change else "No change found" if diff.difference.notes else "The same"
        st.markdown(f"**{verdict}** {plain(elide(choice.node.name, _MOST_TITLE))}", width="stretch")
        tip = f"Open {plain(shown.titles[side])} in the Slicer, cut after {plain(choice.node)}"
        if st.button("Cut in Slicer", icon=":material/content_cut:", help=tip):
            show_in_slicer(shown.for_slicer(side), shown.notes, choice.node)
    nodes = [[node for ref in group if (node := diff.node(n, ref))] for n, group in enumerate(groups)]
    facts = side_by_side(nodes, side, change)
    sides = [number for number, own in enumerate(nodes) if own]
    with st.container(height=222, border=False, key="compare_facts", gap="xxsmall"):
        if change and len(sides) > 1:
            st.caption(plain(_story(change)))
        heads = "".join(f"<td><b>{SIDES[each].title()}</b>" for each in sides)
        rows = "".join(_row(fact, sides) for fact in facts[:_MOST_FACTS])
        st.html(f"<table class=facts><tr><th>{heads}{rows}</table>")
        if len(facts) > _MOST_FACTS:
            st.caption(f"And {len(facts) - _MOST_FACTS:,} more.")


def _story(change: Change) -> str:
    by = f"By {', '.join(change.passes)}" if change.passes else ""
    sentences = "" if change.details else change.summary, by, change.why and f"Paired because {change.why}"
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _row(fact: Fact, sides: list[int]) -> str:
    texts = ((fact.a, fact.b)[side] for side in sides)
    cells = "".join(f"<td>{escape('–' if text is None else text)}" for text in texts)
    start = "<tr class=differs><th>≠&nbsp;" if fact.differs else "<tr><th>"
    return f"{start}{escape(fact.subject)}{cells}"
