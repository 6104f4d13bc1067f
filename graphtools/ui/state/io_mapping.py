"""The IO mapping as the user has set it up, for its view and its downloads alike."""

import pandas

from graphtools import Slice
from graphtools.model.formulas import bytes_formula
from graphtools.search import Sizes
from graphtools.search.crossing import crossing_sizes
from graphtools.tables import mapping_table
from graphtools.ui.state.journal import as_data
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.run_setup import Feeding


def wants_recovery(pane: Pane) -> bool:
    """Whether Recover shapes was pressed for this very cut."""
    return bool(pane.work.notes.get("cut_to_probe") == as_data(pane.cut_inputs))


def is_symbolic(cut: Slice) -> bool:
    return any(isinstance(dim, str) for link in cut.links for dim in link.descriptor.shape or ())


def mapping_frame(
    cut: Slice, dims: dict[str, int], recovers_on: Feeding | None = None, sizes: Sizes | None = None
) -> pandas.DataFrame:
    """The table of links, with their bytes at the user's dimensions, and a remark on those that were measured."""
    described = recovers_on.recovered(cut) if recovers_on else cut
    frame = mapping_table(described, dims if is_symbolic(described) else None)
    found = crossing_sizes(described, dims, sizes)
    rows = [found[link.source] for link in described.links]
    if any(each.remark for each in rows):
        frame["remark"] = [each.remark for each in rows]
    for number, each in enumerate(rows):
        if each.is_measured:
            frame.loc[number, "shape"], frame.loc[number, "bytes"] = each.descriptor.shape_text, each.descriptor.nbytes
        if "formula" in frame and (each.is_measured or not bytes_formula([each.descriptor])):
            frame.loc[number, "formula"] = None
    return frame
