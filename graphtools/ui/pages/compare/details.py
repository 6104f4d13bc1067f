"""The chosen node beside its partner, and the way to the Slicer."""

from html import escape

import streamlit as st

from graphtools import Node
from graphtools.changes.sides import Fact, side_by_side
from graphtools.ui.browser_session import show_in_slicer
from graphtools.ui.pages.compare.sources import Shown
from graphtools.ui.state.comparison import Choice
from graphtools.ui.widgets import plain

_MOST_FACTS, _MOST_NAMES = 200, 30


def show(shown: Shown, choice: Choice | None, absent: Choice | None) -> None:
    """`absent` is a chosen node that neither graph has."""
    if choice is None:
        gone = f"Neither graph has {plain(absent.node)}, or anything that stands for it. " if absent else ""
        st.caption(f"{gone}Click a node to see it beside its partner.")
        return
    comparison = shown.comparison
    side, change, groups = comparison.side_of(choice), comparison.change_of(choice), comparison.groups(choice)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        what = "" if not change or change.details else f": {plain(change.summary)}"
        st.markdown(f"**{change.kind.title() if change else 'The same'}**{what}", width="stretch")
        tip = f"Open {plain(shown.titles[side])} in the Slicer, cut after {plain(choice.node)}"
        if st.button("Cut in Slicer", icon=":material/content_cut:", help=tip):
            show_in_slicer(shown.for_slicer(side), choice.node)
    nodes = [[node for ref in group if (node := comparison.node(n, ref))] for n, group in enumerate(groups)]
    # Of a group, the node that is most like the chosen one stands beside it.
    chosen = nodes[side][0]
    partner = max(nodes[1 - side], key=lambda node: node.type == chosen.type, default=None)
    a, b = (partner, chosen) if side else (chosen, partner)
    facts = side_by_side(a, b, change.details if change else ())
    if max(map(len, groups)) > 1:
        facts.insert(0, Fact("nodes", _names(nodes[0]), _names(nodes[1]), True))
    with st.container(height=222, border=False, key="compare_facts", gap="xxsmall"):
        if change and change.passes:
            st.caption(f"By {plain(', '.join(change.passes))}")
        rows = "".join(map(_row, facts[:_MOST_FACTS]))
        st.html(f"<table class=facts><tr><th><td><b>Before</b><td><b>After</b>{rows}</table>")
        if len(facts) > _MOST_FACTS:
            st.caption(f"And {len(facts) - _MOST_FACTS:,} more.")
        if change and change.why:
            st.caption(f"Paired because {change.why}.")


def _names(nodes: list[Node]) -> str:
    rest = [f"and {len(nodes) - _MOST_NAMES:,} more"] * (len(nodes) > _MOST_NAMES)
    return "\n".join([*(node.name for node in nodes[:_MOST_NAMES]), *rest])


def _row(fact: Fact) -> str:
    cells = "".join(f"<td>{escape('–' if text is None else text)}" for text in (fact.a, fact.b))
    return f"<tr{' class=differs' * fact.differs}><th>{'≠ ' * fact.differs}{escape(fact.subject)}{cells}"
