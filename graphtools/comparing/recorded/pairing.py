"""Which tensor of the model each recorded tensor should equal."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from graphtools.comparing.pairing import ports_by_tensor
from graphtools.errors import GraphToolsError, listing
from graphtools.formats.data.recordings import Recording
from graphtools.matching.device_names import DeviceNames
from graphtools.matching.sources import Sources, nodes_by_name
from graphtools.model import Descriptor, Graph, Node, Port, reads, topology
from graphtools.model.origins import tensor_origin
from graphtools.model.ports import graph_inputs
from graphtools.model.scopes import find_scope
from graphtools.runtime.ties import input_shapes
from graphtools.vocabulary import ops
from graphtools.vocabulary.carriers import CARRIERS


class Unpaired(GraphToolsError):
    """A recorded tensor cannot be set against one of the model's. The message says why."""


class Pair(NamedTuple):
    """`node` is the device's, and `described` what the compiled graph says of the tensor. A weight has no pair."""

    recording: Recording
    port: Port
    node: str | None = None
    described: Descriptor | None = None


def _mangled(name: str) -> str:
    return re.sub(r"[ ./\\]", "_", name)


class _Names:
    """Finds a name from its spelling in a file's name, where separators have become underscores or gone."""

    def __init__(self, names: Iterable[str]) -> None:
        self._spelt: list[defaultdict[str, list[str]]] = [defaultdict(list) for _ in range(3)]
        for name in names:
            for spelt, spelling in zip(self._spelt, self._spellings(name), strict=True):
                spelt[spelling].append(name)

    @staticmethod
    def _spellings(name: str) -> tuple[str, str, str]:
        return name, _mangled(name), re.sub(r"[\W_]+", "_", name).strip("_")

    def find(self, text: str) -> str | None:
        exact, mangled, loose = self._spelt
        spellings = self._spellings(text)
        # A name that mangling leaves alone may still be another one mangled.
        found = (text != spellings[1] and exact.get(text)) or mangled.get(spellings[1]) or loose.get(spellings[2], [])
        if len(found) > 1:
            raise Unpaired(f"its name could stand for {listing(found)}.")
        return found[0] if found else None


class Pairing:
    """By a tensor's name, else through the compiled graph's origins, else by the dump's own, else by a node's name."""

    def __init__(self, model: Graph, compiled: Graph | None) -> None:
        self._model, self._sources = model, Sources(model, compiled or model)
        self._ports = ports_by_tensor(model)
        self._tensors, self._nodes = _Names(self._ports), _Names(nodes_by_name(compiled or model))
        self._on_device = DeviceNames(model, _mangled)

    def pair(self, recording: Recording) -> Pair | None:
        """None for a weight that a node reads, which a compiler is free to change. Raises `Unpaired`."""
        if port := self._by_tensor(recording):
            return Pair(recording, port)
        if recording.is_of_graph and not recording.stem:
            return Pair(recording, self._at_border(recording))
        text = recording.node or recording.stem or ""
        name, is_compiled = self._nodes.find(text), self._sources.compiled is not self._model
        is_traced = is_compiled and name and recording.kind in CARRIERS  # its origin may be the node after it
        if not is_traced and (origin := self._in_model(recording.origin)):
            return self._checked(Pair(recording, origin, name or text, self._described(name, recording)))
        if not is_compiled and (members := self._on_device.nodes(text)):
            if len(members) > 1:
                last = Port(members[-1], recording.number)
                return None if recording.is_input else self._checked(Pair(recording, last, text))
            name = members[0]
        if name is None:
            hint = " The compiled graph would tell." if recording.node and not is_compiled else ""
            raise Unpaired(f"the {'compiled graph' if is_compiled else 'model'} has nothing named {text!r}.{hint}")
        place, node = nodes_by_name(self._sources.compiled)[name]
        if not recording.is_input:
            port = Port(name, recording.number)
        elif not (port := next(islice(filter(None, node.inputs), recording.number, None), None)):
            return None
        if is_compiled:
            port = self._value_at(find_scope(self._sources.compiled, place.graph).graph, port)
        elif place.graph:
            raise Unpaired("tensors inside a subgraph are not compared.")
        elif recording.is_input and not self._keeps_its_place(node, port):
            return None
        return port and self._checked(Pair(recording, port, name, self._described(name, recording)))

    def _in_model(self, origin: Port | None) -> Port | None:
        found = origin and self._sources.named(origin.node)
        return Port(found.name, origin.number) if origin and found and found.graph is None else None

    def _by_tensor(self, recording: Recording) -> Port | None:
        """A name with slashes may have become folders."""
        if recording.stem is None:
            return None
        parts = [*recording.folder.split("/"), recording.stem]
        paths = ("/".join(parts[start:]) for start in range(len(parts)) if parts[start] != ".")
        return next((self._ports[name] for path in paths if (name := self._tensors.find(path))), None)

    def _at_border(self, recording: Recording) -> Port:
        """The input or output of the model that a tensor without a name stands for, by its number."""
        model = self._model
        if recording.is_input:
            ports = [Port(graph_inputs(model)[name].name) for name in input_shapes(model)]
        else:
            ports = [port for p in topology(model).of_type([ops.NET_OUTPUT]) for port in model.nodes[p].inputs if port]
        if recording.number >= len(ports):
            raise Unpaired(f"the model has no {'input' if recording.is_input else 'output'} {recording.number}.")
        return ports[recording.number]

    def _described(self, name: str | None, recording: Recording) -> Descriptor | None:
        if name is None or self._sources.compiled is self._model:
            return None
        node = nodes_by_name(self._sources.compiled)[name][1]
        if not recording.is_input:
            return node.output_desc(recording.number)
        wired = [number for number, port in enumerate(node.inputs) if port]  # a dump counts only these
        return node.input_desc(wired[recording.number]) if recording.number < len(wired) else None

    def _checked(self, pair: Pair) -> Pair | None:
        node = self._model.node(pair.port.node)
        if pair.port.number >= len(node.outputs):
            raise Unpaired(f"the model's {node.name!r} has no output {pair.port.number}.")
        return None if node.type in ops.CONSTANTS else pair

    def _keeps_its_place(self, node: Node, port: Port) -> bool:
        """Without the compiled graph, an input's number is trusted only where it cannot mean another."""
        model = self._model
        computed = {each for each in node.inputs if each and model.node(each.node).type not in ops.CONSTANTS}
        return len(computed) == 1 or model.node(port.node).type == ops.DATA

    def _value_at(self, graph: Graph, port: Port) -> Port | None:
        """The model's tensor that an output of the compiled graph holds. A conversion holds that of its input."""
        for _ in graph.nodes:
            if port.node not in graph.positions:
                break
            node = graph.node(port.node)
            if node.type in ops.COPYABLE:
                return None
            origin = None if graph.traits.names_tensors else tensor_origin(node.output_desc(port.number))
            origin = self._in_model(origin)
            if origin and not (node.type in CARRIERS and self._is_followed_by(graph, node.name, origin.node)):
                return origin
            if members := [each.name for each in self._sources.of(node.name) if each.graph is None]:
                return self._result_of(graph, port, members)
            if node.type not in CARRIERS or not (source := next(iter(node.inputs), None)):
                break
            port = source
        raise Unpaired(f"no node of the model is known to stand behind {port.node!r}.")

    def _result_of(self, graph: Graph, port: Port, members: list[str]) -> Port:
        model = self._model
        if self._is_followed_by(graph, port.node, members[-1]):
            raise Unpaired(f"it is a step inside the model's {members[-1]!r}.")
        if len(members) == 1:
            return Port(members[0], port.number)
        readers = {each for name in members for each in topology(model).consumers[model.positions[name]]}
        outside = (model.nodes[position] for position in readers if model.nodes[position].name not in members)
        results = {each for node in outside for each in reads(node) if each and each.node in members}
        if len(results) != 1 or port.number:
            raise Unpaired(f"it is not recorded which result of {listing(members)} it is.")
        return results.pop()

    def _is_followed_by(self, graph: Graph, name: str, original: str) -> bool:
        """Whether a later node goes on with the same original's work."""
        queue, consumers = [graph.positions[name]], topology(graph).consumers
        for position in queue:
            for reader in (each for each in consumers[position] if each not in queue):
                behind = [each.name for each in self._sources.of(graph.nodes[reader].name)]
                if graph.nodes[reader].type in CARRIERS:
                    queue.append(reader)
                elif original in behind:
                    return True
        return False
