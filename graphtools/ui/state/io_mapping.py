"""The IO mapping as the user has set it up, for its view and its downloads alike."""

import pandas

from graphtools import Slice
from graphtools.tables import mapping_table
from graphtools.ui.state.journal import as_data
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.run_setup import Feeding


def wants_recovery(pane: Pane) -> bool:
    """Whether Recover shapes was pressed for this very cut."""
    return bool(pane.work.notes.get("cut_to_probe") == as_data(pane.cut_inputs))


def is_symbolic(cut: Slice) -> bool:
    return any(isinstance(dim, str) for link in cut.links for dim in link.descriptor.shape or ())


def mapping_frame(cut: Slice, dims: dict[str, int], recovers_on: Feeding | None = None) -> pandas.DataFrame:
    """The table of links, with their bytes at the user's dimensions."""
    described = recovers_on.recovered(cut) if recovers_on else cut
    return mapping_table(described, dims if is_symbolic(described) else None)
