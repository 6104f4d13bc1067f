"""Run a model, and its twin beside it, a stretch of nodes at a time, so that only one stretch's tensors are held."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from graphtools.comparing.local import Local, local_values
from graphtools.comparing.twin import Twin, graph_outputs
from graphtools.model import Graph, Port
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.values import Values, bytes_in
from graphtools.slicing.node_sets import output_ports
from graphtools.slicing.steps import steps

Progress = Callable[[float, str], None]
"""Is told the share done and what is being done. It stops the work by raising."""

_FIRST_STRETCH, _LONGEST_STRETCH = 16, 1000
_STRETCH_BYTES = 2**24


class Seen(NamedTuple):
    """One tensor of the model, with a value for each sample. The twin's are None where it has no such tensor."""

    step: int
    port: Port
    expected: list[Any]
    actual: list[Any] | None = None
    local: Local | None = None


class TwinStops(CannotRun):
    """The twin cannot run the work of this step of the model."""

    def __init__(self, step: int, cause: CannotRun) -> None:
        super().__init__(f"the twin cannot run: {cause}")
        self.step = step


class Walk:
    """Yields every tensor in running order. Up to step `floor` the twin takes the model's values."""

    def __init__(
        self,
        model: Graph,
        twin: Twin | None,
        samples: Sequence[Values],
        *,
        floor: int = 0,
        local: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self._model, self._twin, self._floor, self._local, self._progress = model, twin, floor, local, progress
        self._own = Evaluation(model, samples)
        self.theirs = Evaluation(twin.graph, twin.feeds(samples)) if twin else None

    def __iter__(self) -> Iterator[Seen]:
        order, ports = steps(self._model), self._ports_by_step()
        start, length = 1, _FIRST_STRETCH
        while start <= order.last:
            if self._progress:
                self._progress((start - 1) / order.last, "Running the model")
            is_mended = start <= self._floor
            stop = min(start + length, (self._floor if is_mended else order.last) + 1)
            stretch = {port: step for step in range(start, stop) for port in ports[step]}
            expected = self._own.compute(list(stretch))
            try:
                self._mend(expected, expected if is_mended else filter(self._is_drawn_apart, stretch))
                actual = {} if is_mended else self._twin_values(stretch)
            except CannotRun as error:
                if (length := (stop - start) // 2) > 0:
                    continue
                raise TwinStops(start, error) from error
            local = {}
            if self._local and self._twin and self.theirs:
                local = local_values(self._twin, self._own, self.theirs, list(actual))
            yield from (Seen(step, p, expected[p], actual.get(p), local.get(p)) for p, step in stretch.items())
            size = sum(map(bytes_in, expected.values()))
            length = max(1, min(2 * length, _LONGEST_STRETCH, (stop - start) * _STRETCH_BYTES // (size + 1)))
            start, expected, actual, local = stop, {}, {}, {}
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
        twin, theirs = self._twin, self.theirs
        if theirs:
            theirs.forget_spent()
        # A fused node of the twin may read a value later than the model's own nodes do.
        awaited = (
            {twin.computed[p] for p in theirs.known if p in twin.computed} if self._local and twin and theirs else ()
        )
        self._own.forget_spent(keep=awaited)

    def _twin_values(self, ports: Iterable[Port]) -> dict[Port, list[Any]]:
        if not (self._twin and self.theirs):
            return {}
        paired = {port: self._twin.counterparts[port] for port in ports if port in self._twin.counterparts}
        values = self.theirs.compute(list(paired.values()))
        return {port: values[theirs] for port, theirs in paired.items()}

    def _is_drawn_apart(self, port: Port) -> bool:
        """A random operator's seed follows from its output's name, so a renamed one would draw other numbers."""
        kind, twin = self._model.node(port.node).type, self._twin
        if not (twin and port in twin.counterparts and (kind.startswith("Random") or kind in _ALSO_RANDOM)):
            return False
        return tensor_name(self._model, port) != tensor_name(twin.graph, twin.counterparts[port])

    def _mend(self, expected: Mapping[Port, list[Any]], ports: Iterable[Port]) -> None:
        if self._twin and self.theirs:
            for port in filter(self._twin.counterparts.__contains__, ports):
                theirs = self._twin.counterparts[port]
                self.theirs.override(theirs, expected[port], self.theirs.dtype(theirs))


_ALSO_RANDOM = ("Bernoulli", "Multinomial")
