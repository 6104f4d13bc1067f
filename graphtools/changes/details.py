"""How the two nodes of a pair differ."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import TYPE_CHECKING

from graphtools.changes.change import Detail, What
from graphtools.errors import FormatError, GraphToolsError
from graphtools.formats.process_points import PROCESS_POINTS, read_process_points
from graphtools.matching.content import Weight, comparable, significant
from graphtools.matching.flat import CONSTANT, NOWHERE, Flat, Output
from graphtools.matching.pairing import FREE, A, B, Pairing
from graphtools.model import Attrs, AttrValue, Descriptor, Node, Tensor, topology, value_text
from graphtools.model.values import BLANK, LazyDescriptors
from graphtools.vocabulary import ops
from graphtools.vocabulary.bookkeeping import is_bookkeeping

if TYPE_CHECKING:
    from graphtools.formats.onnx.meaning import Meaning

_MOST_NUMBERS = 8


class PairReader:
    """Compares pairs, and keeps the names of the constants whose bytes a file lacks."""

    def __init__(self, pairing: Pairing, *, bookkeeping: bool) -> None:
        self._pairing, self._bookkeeping = pairing, bookkeeping
        self._a, self._b = pairing.sides
        self.unread: list[str] = []
        self.meanings: list[Meaning] = []
        if all(side.root.traits.can_run for side in pairing.sides):
            from graphtools.formats.onnx import meaning

            self.meanings = [meaning.Meaning(side.root) for side in pairing.sides]

    def details(self, a: int, b: int) -> list[Detail]:
        own, theirs, found = self._a.nodes[a], self._b.nodes[b], []
        if self._a.kinds[a] != self._b.kinds[b]:
            found.append(Detail("type", "type", own.type, theirs.type))
        elif self.meanings and (one := self.meanings[A].domain(own)) != (other := self.meanings[B].domain(theirs)):
            found.append(Detail("type", "domain", one or "ai.onnx", other or "ai.onnx"))
        if self._a.attrs[a] or self._b.attrs[b]:
            found += self._attributes(own, theirs, self._a.attrs[a], self._b.attrs[b])
        if self.meanings and len(own.attrs) + len(theirs.attrs) > len(self._a.attrs[a]) + len(self._b.attrs[b]):
            # ONNX keeps no books in attributes, even if one is named as GE's are.
            found += _differing("attribute", own.attrs, theirs.attrs, _kept_in_books)
        # What is inferred follows from other changes, and would repeat them at every node downstream.
        if not (type(own.outputs) is LazyDescriptors and type(theirs.outputs) is LazyDescriptors):
            found += self._descriptors("output", own.outputs, theirs.outputs)
            found += self._descriptors("input", own.input_descs, theirs.input_descs)
        elif len(own.outputs.names) != len(theirs.outputs.names):
            found.append(Detail("edge", "outputs", str(len(own.outputs)), str(len(theirs.outputs))))
        partners = self._pairing.partners[A]
        if [(partners[producer], port) for producer, port in self._a.inputs[a]] != self._b.inputs[b]:
            found += self._inputs(a, b)
        if a in self._a.controls or b in self._b.controls:
            found += self._controls(a, b)
        if a >= len(self._a.root.nodes) or b >= len(self._b.root.nodes):
            found += self._homes(a, b)
        if self._bookkeeping:
            found += (each for each in _books(own, theirs) if each._replace(what="attribute") not in found)
        return found

    def declared_outputs(self) -> Iterator[Detail]:
        """How the outputs that two ONNX models promise differ."""
        ends = [
            side.root.nodes[n] for side in (self._a, self._b) for n in topology(side.root).of_type([ops.NET_OUTPUT])
        ]
        if self.meanings and len(ends) == 2:
            own, theirs = map(self.meanings[A].declared, ends)
            if len(own) == len(theirs):  # a piece that was cut out may declare none
                yield from self._descriptors("the graph's output", own, theirs)

    def _attributes(self, own: Node, theirs: Node, a: dict[str, Hashable], b: dict[str, Hashable]) -> Iterator[Detail]:
        for name in a | b:
            one, other = a.get(name), b.get(name)
            if isinstance(one, Weight) and isinstance(other, Weight):
                if one.digest is None or other.digest is None:
                    self.unread.append(own.name)
                    one, other = one._replace(digest=None), other._replace(digest=None)
                if one != other:
                    yield Detail("weight", name, *_weight_texts((one, other), (own.attrs[name], theirs.attrs[name])))
            elif (one != other or (name in a) != (name in b)) and not self._mean_the_same(name, own, theirs):
                yield _attribute("attribute", name, name, own.attrs, theirs.attrs)

    def _mean_the_same(self, name: str, own: Node, theirs: Node) -> bool:
        """Whether one file spells out what the other leaves to a default, or holds in binary."""
        if self.meanings:
            one, other = (each.attribute(node, name) for each, node in zip(self.meanings, (own, theirs), strict=True))
            return one is not None and comparable(one) == comparable(other)
        try:
            values = own.attrs.get(name), theirs.attrs.get(name)
            return name == PROCESS_POINTS and read_process_points(values[A]) == read_process_points(values[B])
        except FormatError:
            return False

    def _descriptors(self, end: str, own: Sequence[Descriptor], theirs: Sequence[Descriptor]) -> Iterator[Detail]:
        for number, (one, other) in enumerate(zip_longest(own, theirs, fillvalue=BLANK)):
            if one.dtype != other.dtype:
                yield Detail("dtype", f"dtype of {end} {number}", one.dtype, other.dtype)
            if one.shape != other.shape:
                yield Detail("shape", f"shape of {end} {number}", one.shape_text, other.shape_text)
            # GE's files must give a layout even where nothing is known, and ND means any.
            if one.layout != other.layout and not (one.is_blank and {one.layout, other.layout} == {None, "ND"}):
                yield Detail("layout", f"layout of {end} {number}", one.layout, other.layout)
            if one.attrs or other.attrs:
                yield from attribute_details(one.attrs, other.attrs, f" of {end} {number}", self._bookkeeping)

    def _inputs(self, a: int, b: int) -> Iterator[Detail]:
        for number, (own, theirs) in enumerate(zip_longest(self._a.inputs[a], self._b.inputs[b], fillvalue=NOWHERE)):
            if not self._pairing.same_source(own, theirs) and not self._are_equal_constants(own[0], theirs[0]):
                yield Detail("edge", f"input {number}", _output_text(self._a, own), _output_text(self._b, theirs))

    def _are_equal_constants(self, a: int, b: int) -> bool:
        """An optimiser keeps one of several equal constants. Its removal is the change, not each reader's edge."""
        if min(a, b) < 0 or FREE not in (self._pairing.place(A, a), self._pairing.place(B, b)):
            return False
        value = self._a.attrs[a].get("value") if self._a.kinds[a] == CONSTANT == self._b.kinds[b] else None
        return isinstance(value, Weight) and value.digest is not None and value == self._b.attrs[b].get("value")

    def _controls(self, a: int, b: int) -> Iterator[Detail]:
        own, theirs = (
            {self._pairing.place(side, each): nodes.nodes[each].name for each in nodes.controls.get(number, ())}
            for side, nodes, number in ((A, self._a, a), (B, self._b, b))
        )
        for place in sorted((own.keys() ^ theirs.keys()) - {FREE}):
            yield Detail("edge", "control input", own.get(place), theirs.get(place))

    def _homes(self, a: int, b: int) -> Iterator[Detail]:
        own, theirs, owner, other = self._a.scopes[a], self._b.scopes[b], self._a.owner(a), self._b.owner(b)
        is_same = self._pairing.place(A, owner) == self._pairing.place(B, other) and own.slot == theirs.slot
        if not is_same or (owner < 0) != (other < 0):
            homes = (
                f"{scope.label} (subgraph {scope.slot} of {scope.owner.name})" if scope.owner else scope.label
                for scope in (own, theirs)
            )
            yield Detail("graph", "lies in", *homes)


def attribute_details(own: Attrs, theirs: Attrs, suffix: str, bookkeeping: bool) -> Iterator[Detail]:
    """For attributes that are not a node's own."""
    yield from _differing("attribute", own, theirs, significant, suffix)
    if bookkeeping:
        yield from _differing("bookkeeping", own, theirs, _kept_in_books, suffix)


def _books(own: Node, theirs: Node) -> Iterator[Detail]:
    if own.type != theirs.type:
        yield Detail("bookkeeping", "type as spelt", own.type, theirs.type)
    yield from _differing("bookkeeping", own.attrs, theirs.attrs, _kept_in_books)
    yield from _differing("bookkeeping", own.extras, theirs.extras, lambda a: {k: comparable(a[k]) for k in a})


def _kept_in_books(attrs: Attrs) -> dict[str, Hashable]:
    return {name: comparable(attrs[name]) for name in attrs if is_bookkeeping(name)}


def _differing(
    what: What, own: Attrs, theirs: Attrs, chosen: Callable[[Attrs], Mapping[str, Hashable]], suffix: str = ""
) -> Iterator[Detail]:
    one, other = chosen(own), chosen(theirs)
    for name in {**one, **other} if one != other else ():
        if name not in one or name not in other or one[name] != other[name]:
            yield _attribute(what, name + suffix, name, own, theirs)


def _attribute(what: What, subject: str, name: str, own: Attrs, theirs: Attrs) -> Detail:
    a, b = (value_text(attrs[name]) if name in attrs else None for attrs in (own, theirs))
    return Detail(what, subject, a, f"{b}, with other content" if a == b else b)


def _weight_texts(weights: Sequence[Weight], tensors: Sequence[AttrValue]) -> list[str]:
    """A few numbers are shown, if that tells the two apart. A digest stands for more."""
    types = [str(Descriptor(dtype=each.dtype, shape=each.shape)) for each in weights]
    if not all(each.digest for each in weights):
        return types
    few = [_few_numbers(each) for each in tensors]
    if all(few) and (types[A], few[A]) != (types[B], few[B]):
        return [f"{kind} {numbers}" for kind, numbers in zip(types, few, strict=True)]
    return [f"{kind}, SHA-256 {(each.digest or b'').hex()[:8]}" for kind, each in zip(types, weights, strict=True)]


def _few_numbers(tensor: AttrValue) -> str | None:
    if isinstance(tensor, Tensor) and 0 < (tensor.descriptor.elements or 0) <= _MOST_NUMBERS:
        with suppress(GraphToolsError):
            return value_text(tensor.to_numpy().tolist())
    return None


def _output_text(nodes: Flat, output: Output) -> str | None:
    return None if output == NOWHERE else f"{nodes.nodes[output[0]].name}:{output[1]}"
