"""A table whose rows select nodes on a pane's canvas."""

from collections.abc import Callable, Sequence

import pandas

from graphtools.matching import NodeRef
from graphtools.ui.state import Pane
from graphtools.ui.widgets.table import selected_row


def node_rows(
    pane: Pane, frame: pandas.DataFrame, key: str, nodes_of: Callable[[int], Sequence[NodeRef]]
) -> int | None:
    """Show the frame, and return the number of its selected row, however the user has sorted it.

    `nodes_of` gives a row's nodes. Choosing the row selects the first, in whichever scope, and lights them all.
    """

    def go(row: int | None) -> None:
        if row is not None and (nodes := nodes_of(row)):
            pane.visit(*nodes[0])

    row = selected_row(frame, key, on_pick=go)
    if row is not None:
        pane.highlight(node.name for node in nodes_of(row) if node.graph == pane.subgraph)
    return row
