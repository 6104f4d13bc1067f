"""Run a model, and its twin beside it, a stretch of nodes at a time, so that only one stretch's tensors are held."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from graphtools.comparing.pairing import graph_outputs
from graphtools.comparing.twin import Twin
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Graph, Port
from graphtools.runtime import CannotRun, Side
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.values import Values, bytes_in
from graphtools.runtime.worker import TimedOut
from graphtools.slicing.node_sets import output_ports
from graphtools.slicing.steps import steps

_FIRST_STRETCH, _LONGEST_STRETCH = 16, 1000
_STRETCH_BYTES = 2**25


class Seen(NamedTuple):
    """One tensor of the model, with a value for each sample. The twin's are None where it has no such tensor."""

    port: Port
    expected: list[Any]
    actual: list[Any] | None = None


class TensorWalk:
    """Yields every tensor in running order. If the twin cannot go on, the model goes on alone."""

    def __init__(
        self, model: Graph | Side, twin: Twin | None, samples: Sequence[Values], *, progress: Progress | None = None
    ) -> None:
        self._model, self._twin, self._progress = Side.of(model).graph, twin, progress
        self.own = Evaluation(model, samples)
        self.theirs = Evaluation(twin.side, twin.feeds(samples)) if twin else None
        self.runs_twin = True
        self.stop: tuple[Port, str] | None = None
        """The tensor at which the twin could not go on, and why."""

    def __iter__(self) -> Iterator[Seen]:
        return (seen for stretch in self.stretches() for seen in stretch)

    def stretches(self) -> Iterator[list[Seen]]:
        """While one is looked at, `own` still holds the values that its nodes read."""
        last, ports = steps(self._model).last, self._ports_by_step()
        start, length = 1, _FIRST_STRETCH
        while start <= last:
            if self._progress:
                self._progress((start - 1) / last, "Measuring each tensor")
            stop = min(start + length, last + 1)
            stretch = [port for step in range(start, stop) for port in ports[step]]
            expected, actual = self.own.compute(stretch), {}
            try:
                actual = self._twin_values(stretch)
            except CannotRun as error:
                if not isinstance(error, TimedOut) and (length := (stop - start) // 2) > 0:
                    continue
                self.stop, length = (stretch[0], str(error)), _FIRST_STRETCH
            yield [Seen(port, expected[port], actual.get(port)) for port in stretch]
            size = sum(map(bytes_in, expected.values()))
            length = max(1, min(2 * length, _LONGEST_STRETCH, (stop - start) * _STRETCH_BYTES // (size + 1)))
            start, expected, actual = stop, {}, {}
            self._forget()

    def _ports_by_step(self) -> list[list[Port]]:
        model, order = self._model, steps(self._model)
        ports = [[port for p in group for port in output_ports(model, p)] for group in order.nodes]
        for port in graph_outputs(model):  # an output may be an input or a weight
            step = max(1, order.joins_at[model.positions[port.node]])
            if port not in ports[step]:
                ports[step].append(port)
        return ports

    def _forget(self) -> None:
        awaited = set()
        if self._twin and self.theirs:
            self.theirs.forget_spent()
            # A fused node of the twin may read a value later than the model's own nodes do.
            awaited = {self._twin.standing_for[port] for port in self.theirs.known if port in self._twin.standing_for}
        self.own.forget_spent(keep=awaited)

    def _twin_values(self, ports: list[Port]) -> dict[Port, list[Any]]:
        if not (self._twin and self.theirs) or self.stop or not self.runs_twin:
            return {}
        paired = {port: self._twin.counterparts[port] for port in ports if port in self._twin.counterparts}
        values = self.theirs.compute(list(paired.values()))
        return {port: values[theirs] for port, theirs in paired.items()}
