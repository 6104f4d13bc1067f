"""The list of changes, with next and previous."""

import pandas
import streamlit as st

from graphtools.changes.rows import CHANGE_COLUMNS, change_rows
from graphtools.ui.browser_session import session_memo
from graphtools.ui.kept import kept
from graphtools.ui.state import Notes
from graphtools.ui.state.diff_panes import Choice, DiffPanes
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.widgets import counted, plain, show_success
from graphtools.ui.widgets.table import selected_row

_SORT, _ALL = "compare_sort", "all"
_MOST_GIST = 60


def listed(notes: Notes, diff: DiffPanes) -> list[int]:
    """The places of the changes of the chosen sort, or of all if there is none of it."""
    return diff.sorts.get(str(notes.get(_SORT))) or list(range(len(diff.difference.changes)))


def followed(notes: Notes, diff: DiffPanes, numbers: list[int]) -> Choice | None:
    """The chosen node. At first, and whenever another sort is listed, it is that of the first change."""
    choice = Choice.from_data(notes.get("chosen"), len(diff.differences))
    if choice is None or notes.get("chosen among") != notes.get(_SORT):
        notes["is first"] = choice is None or None
        choice = diff.first_of(numbers)
        notes.update({"chosen": choice and choice.to_data(), "chosen among": notes.get(_SORT)})
    return choice


def show(notes: Notes, diff: DiffPanes, numbers: list[int], choice: Choice | None) -> None:
    difference = diff.difference
    if not difference.differs:
        show_success(plain(difference.verdict))
    elif numbers:
        _table(notes, diff, numbers, choice)
    else:
        st.markdown(plain(difference.verdict))
    for detail in difference.of_the_whole[:20]:
        st.caption(f"In the graph as a whole, {plain(detail)}")


def _table(notes: Notes, diff: DiffPanes, numbers: list[int], choice: Choice | None) -> None:
    difference = diff.difference
    number = diff.sides.numbers[diff.side_of(choice)].get(choice.node) if choice else None
    row = numbers.index(number) if number is not None and number in numbers else None

    def go(to: int | None) -> None:
        if to is not None:
            notes["is first"] = None
            notes["chosen"] = diff.choice_of(difference.changes[numbers[to % len(numbers)]]).to_data()

    sorts = {_ALL: f"{counted(len(difference.changes), 'change')}, {difference.same:,} the same"}
    sorts |= {sort: f"{len(own):,} {sort}" for sort, own in diff.sorts.items()}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button("Previous", on_click=go, args=(-1 if row is None else row - 1,))
        st.button("Next", on_click=go, args=(0 if row is None else row + 1,))
        csv_download(lambda: pandas.DataFrame(change_rows(difference), columns=CHANGE_COLUMNS), "changes.csv")
        looks = {"format_func": sorts.get, "label_visibility": "collapsed", "width": "stretch"}
        kept(st.selectbox, "Sort of change", notes, _SORT, _ALL, options=sorts, **looks)
    frame = session_memo().get("changes", _frame, diff).iloc[numbers]
    # The table also reports the row that it was given, which must not take the choice to another node of that change.
    rows = [] if row is None else [row]
    selected_row(frame, "compare_changes", on_pick=lambda to: None if to == row else go(to), rows=rows)


def _frame(diff: DiffPanes) -> pandas.DataFrame:
    rows = [
        (
            change.kind,
            gist if len(gist) <= _MOST_GIST else f"{gist[:_MOST_GIST]}…",
            diff.choice_of(change).node.name,
        )
        for change, gist in zip(diff.difference.changes, diff.gists, strict=True)
    ]
    return pandas.DataFrame(rows, columns=["change", "what", "node"])
