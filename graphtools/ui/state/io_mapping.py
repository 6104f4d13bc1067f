"""The IO mapping as the user has set it up, for its view and its downloads alike."""

import pandas

from graphtools import Slice
from graphtools.runtime.recovery import probe_boundary
from graphtools.tables import mapping_table
from graphtools.ui.state.journal import as_data
from graphtools.ui.state.pane import Pane


def wants_recovery(pane: Pane) -> bool:
    """Whether Recover shapes was pressed for this very cut."""
    return bool(pane.work.notes.get("cut_to_probe") == as_data(pane.cut_inputs))


def is_symbolic(cut: Slice) -> bool:
    return any(isinstance(dim, str) for link in cut.links for dim in link.descriptor.shape or ())


def mapping_frame(cut: Slice, dims: dict[str, int], *, recovers: bool = False) -> pandas.DataFrame:
    """The table of links, with their bytes at the user's dimensions."""
    described = probe_boundary(cut, sizes=dims) if recovers else cut
    return mapping_table(described, dims if is_symbolic(described) else None)
