"""Differences and histories as rows of text, for a terminal, a page or a CSV file."""

from collections.abc import Iterator, Sequence

from graphtools.changes.change import Change, Difference
from graphtools.changes.history import History
from graphtools.matching import NodeRef

CHANGE_COLUMNS = ("change", "before", "after", "how", "passes", "paired because")
STAGE_COLUMNS = ("dump", "stage", "same", "removed", "added", "changed", "fused")
EVENT_COLUMNS = ("dump", "stage", *CHANGE_COLUMNS[:5])
_MOST_ALIKE = 3


def change_rows(difference: Difference, *, brief: bool = False) -> Iterator[tuple[str, ...]]:
    """A row for each change. If `brief`, a group is named by one node, and only a few details are given."""
    yield from (("changed", "the graph", "", str(detail), "", "") for detail in difference.of_the_whole)
    yield from (_row(change, brief) for change in difference.changes)


def grouped_rows(difference: Difference) -> Iterator[tuple[str, ...]]:
    """Brief rows with the rarest changes first. Of many like changes, one stands for all."""
    yield from (("changed", "the graph", "", str(detail), "", "") for detail in difference.of_the_whole)
    for group in difference.rarest_first():
        if len(group) <= _MOST_ALIKE:
            yield from (_row(change, brief=True) for change in group)
        else:
            kind, *rest = _row(group[0], brief=True)
            yield f"{kind} ×{len(group):,}", *rest


def stage_rows(history: History) -> Iterator[tuple[object, ...]]:
    for dump, difference in zip(history.dumps, history.differences, strict=True):
        yield dump.number, dump.stage, *difference.counts().values()


def event_rows(history: History, node: str) -> Iterator[tuple[object, ...]]:
    for step, change in history.life(node):
        dump = history.dumps[step]
        before, after = (_names(change.main_nodes(side), brief=False) for side in (change.a, change.b))
        yield dump.number, dump.stage, change.kind, before, after, change.summary, ", ".join(change.passes)


def _row(change: Change, brief: bool) -> tuple[str, ...]:
    before, after = (_names(change.main_nodes(side) if brief else side, brief) for side in (change.a, change.b))
    how = change.summary if brief or not change.details else "; ".join(map(str, change.details))
    return change.kind, before, after, how, ", ".join(change.passes), change.why


def _names(nodes: Sequence[NodeRef], brief: bool) -> str:
    return f"{nodes[-1]} and {len(nodes) - 1} more" if brief and len(nodes) > 1 else ", ".join(map(str, nodes))
