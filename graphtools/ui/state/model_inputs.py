"""The inputs on which a model runs when the user asks for the value of one of its tensors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphtools import Extraction, Graph, runtime
from graphtools.ui.state.measures import ErrorMeasure
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.run_setup import DEVICE, Feeding, chosen_way, feeding

Samples = Sequence[dict[str, Any]]


class ModelInputs(NamedTuple):
    """The user's own inputs; or else those that the comparison ran on; or else made-up ones."""

    title: str
    """What they are, for the user. It follows "on"."""
    identity: object
    """Plain data that changes with them."""
    feeding: Feeding
    compared: Samples = ()

    def samples(self, graph: Graph) -> Samples:
        from graphtools.runtime.samples import seeded_samples

        own = [runtime.fit_feeds(graph, sample) for sample in self.feeding.samples()]
        return own or self.compared or seeded_samples(graph, 1, sizes=self.feeding.sizes)


def model_inputs(pane: Pane) -> ModelInputs:
    fed, comparison = feeding(pane), ErrorMeasure(pane)
    if fed.is_made_up and (report := comparison.report) and report.samples:
        title = "the inputs in the dump" if chosen_way(pane) == DEVICE else "the made-up inputs of the comparison"
        return ModelInputs(title, comparison.inputs, fed, report.samples)
    return ModelInputs(fed.title, fed.identity, fed)


def inputs_of_region(region: Extraction, given: ModelInputs) -> dict[str, Any]:
    """The values that reach the region on the first sample. Made-up inputs need only run that far."""
    run, first = given.feeding.limited(runtime.region_inputs), given.feeding.first() or next(iter(given.compared), None)
    return run(region, sizes=given.feeding.sizes) if first is None else run(region, first)
