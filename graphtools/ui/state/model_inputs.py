"""The inputs on which a model runs when the user asks for the value of one of its tensors."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from graphtools import Extraction, Graph, GraphToolsError, runtime
from graphtools.errors import listing
from graphtools.ui.state.measures import ErrorMeasure, file_notes, given_feeds, given_file, model_sizes
from graphtools.ui.state.notes import Notes
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.readings import file_stamp

Samples = Sequence[dict[str, Any]]
_FIELDS = ("error_inputs", "bisect_inputs", "verify_inputs", "time_inputs")


class ModelInputs(NamedTuple):
    title: str
    """What they are, for the user. It follows "on"."""
    identity: object
    """Plain data that changes with them."""
    samples: Callable[[], Samples]
    sizes: dict[str, int] | None = None
    """Set if any inputs of these sizes will do."""


def model_inputs(pane: Pane) -> ModelInputs:
    """Those that the comparison ran on; or else the user's own, from any view; or else made-up ones."""
    comparison = ErrorMeasure(pane)
    if (report := comparison.report) and report.samples and "samples" not in comparison.settings():
        return ModelInputs("the inputs of the comparison", comparison.inputs, lambda: report.samples)
    for notes in (file_notes(pane), pane.work.notes):
        for field in _FIELDS:
            if own := _own(notes, field):
                return own
    if report and report.samples:
        return ModelInputs("the made-up inputs of the comparison", comparison.inputs, lambda: report.samples)
    sizes = model_sizes(pane.opened)
    return ModelInputs("made-up inputs", sizes, partial(_made_up, pane.graph, sizes), sizes)


def inputs_of_region(region: Extraction, given: ModelInputs) -> dict[str, Any]:
    """The values that reach the region on the first sample. Made-up inputs need only run that far."""
    if given.sizes is None:
        return runtime.region_inputs(region, given.samples()[0])
    return runtime.region_inputs(region, sizes=given.sizes)


def _own(notes: Notes, field: str) -> ModelInputs | None:
    try:
        given = given_file(notes, field)
    except GraphToolsError:  # the upload has gone: say so when the values are asked for, and make none up
        return ModelInputs("your inputs", field, lambda: given_feeds(given_file(notes, field)))
    if given is None:
        return None
    files = given.upload.files if given.upload else [given.path]
    title = f"your inputs in {listing((file.name for file in files), 3)}"
    return ModelInputs(title, [[str(file), file_stamp(file)] for file in files], partial(given_feeds, given))


def _made_up(graph: Graph, sizes: dict[str, int]) -> Samples:
    from graphtools.runtime.samples import seeded_samples

    return seeded_samples(graph, 1, sizes=sizes)
