"""Where a model makes its own first NaN or Inf."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from graphtools.comparing.pairing import graph_outputs, input_ports
from graphtools.comparing.sweep import Row
from graphtools.comparing.tolerance import non_finite, weight_array
from graphtools.model import Graph, Port, reads
from graphtools.model.ports import tensor_name
from graphtools.runtime.values import Values
from graphtools.vocabulary import ops


class Birth(NamedTuple):
    """A tensor that holds a NaN or an Inf which its node was not given."""

    node: str
    tensor: str
    text: str

    def __str__(self) -> str:
        return f"{self.tensor!r} {self.text}"


class NonFinite:
    """`inputs` hold one from the start. `first` is the first that a node makes, and `harmful` the first of those that
    get to an output.
    """

    def __init__(self, model: Graph, rows: Mapping[Port, Row], samples: Sequence[Values]) -> None:
        self._model = model
        given = {p: non_finite([each.get(tensor_name(model, p)) for each in samples]) for p in input_ports(model)}
        made = {port: "NaN" if row.range.nans else "Inf" if row.range.infs else None for port, row in rows.items()}
        self._holding = {port: kind for port, kind in (given | made).items() if kind}
        self.inputs = [tensor_name(model, port) for port, kind in given.items() if kind]
        born = [port for port, kind in made.items() if kind and port not in given and self._is_born_at(port.node, kind)]
        felt = set(self._behind(graph_outputs(model)))
        self.first = next(map(self._birth, born), None)
        self.harmful = next((self._birth(port) for port in born if port in felt), None)

    def _birth(self, port: Port) -> Birth:
        return Birth(port.node, tensor_name(self._model, port), f"holds {self._holding[port]}")

    def _behind(self, outputs: list[Port]) -> Iterator[Port]:
        """The tensors from which an unbroken line of NaNs and Infs leads to these."""
        queue, seen = [port for port in outputs if port in self._holding], set(outputs)
        for port in queue:
            yield port
            fresh = {each for each in reads(self._model.node(port.node)) if each in self._holding and each} - seen
            seen |= fresh
            queue += fresh

    def _is_born_at(self, name: str, kind: str) -> bool:
        """An Inf that comes from a constant is meant, as in an attention mask."""
        node = self._model.node(name)
        read = [port for port in reads(node) if port]
        if kind == "NaN":
            return all(self._holding.get(port) != "NaN" for port in read)
        holders = [node, *(self._model.node(port.node) for port in read)]
        constants = (each.attrs.get("value") for each in holders if each.type != ops.DATA)
        is_meant = any(non_finite(weight_array(value)) for value in constants)
        return node.type not in ops.CONSTANTS and not is_meant and self._holding.keys().isdisjoint(read)
