"""What is known of each tensor without running the model.

Recorded shapes outlive edits to a model, and a stale one at a cut would make a half refuse good input.
So shapes are inferred afresh from the inputs, and the records only fill gaps.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from graphtools.formats.onnx.descriptors import item_type, type_shape, typed_by_name, value_descriptor
from graphtools.formats.onnx.shapes.walk import GraphFacts, Inference
from graphtools.formats.onnx.storage import Blobs
from graphtools.formats.onnx.values import subgraphs_of, with_subgraphs, without
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Descriptor, Dim
from graphtools.model.ports import disagreements
from graphtools.vocabulary.ops import ONNX_DATA_DEPENDENT

GraphPath: TypeAlias = tuple[tuple[int, int], ...]
"""The way from the root to a subgraph, by node position and slot."""

UNCONFIRMED = "onnx.unconfirmed"
"""In a descriptor's extras: some of its shape rests on the file's word alone."""


@dataclass(eq=False)
class Source:
    """A model as it was read, its weights left on disk."""

    model: Message
    blobs: Blobs
    weight_files: list[Path]
    scopes: list[Types] = field(default_factory=list)
    unsorted: list[str] = field(default_factory=list)
    """The names of the graphs whose nodes the file has out of running order."""

    @cached_property
    def rest(self) -> bytes:
        """The model without its graph, serialised."""
        return bytes(without(self.model, ["graph"]).SerializeToString())

    @cached_property
    def inference(self) -> Inference:
        model = without(self.model, ["training_info"])
        for scope in self.scopes:
            if scope.path:
                forget_input_sizes(scope.within(model))
            forget_shapes(scope.within(model))
        return Inference(model)

    @cached_property
    def trusts_records(self) -> bool:
        """Recorded sizes count if the inputs are fixed, no size follows from data, and inference contradicts none."""
        dims = (dim for value in self.model.graph.input for dim in type_shape(value.type) or ())
        is_fixed = all(isinstance(dim, int) and dim >= 0 for dim in dims)
        nodes = (node for graph in with_subgraphs(self.model.graph) for node in graph.node)
        is_fixed = is_fixed and not any(node.op_type in ONNX_DATA_DEPENDENT for node in nodes)
        return is_fixed and not any(chain.from_iterable(scope.contradictions() for scope in self.scopes))


def forget_input_sizes(body: Message) -> None:
    """A Loop runs on values of any size, whatever sizes its body was traced with."""
    for value in body.input:
        for dim in value.type.tensor_type.shape.dim:
            dim.ClearField("value")


def forget_shapes(graph: Message) -> None:
    del graph.value_info[:]
    inputs = {value.name: value for value in graph.input}
    for value in graph.output:
        if value.name in inputs:
            value.CopyFrom(inputs[value.name])
        else:
            _forget_shape(value.type)


def _forget_shape(kind: Message) -> None:
    if (item := item_type(kind)).HasField("tensor_type"):
        item.tensor_type.ClearField("shape")


class Types:
    """The descriptors of one graph's tensors."""

    def __init__(self, source: Source, path: GraphPath) -> None:
        self.source, self.path = source, path

    def within(self, model: Message) -> Message:
        graph = model.graph
        for position, slot in self.path:
            graph = list(subgraphs_of(graph.node[position]))[slot][1]
        return graph

    @cached_property
    def _recorded(self) -> dict[str, Message]:
        return _values(self.within(self.source.model))

    @cached_property
    def _walk(self) -> GraphFacts:
        walk = self.source.inference.root
        for position, slot in self.path:
            walk = walk.body(position, slot)
        return walk

    def _infer(self, name: str) -> Descriptor:
        return self.source.inference.descriptor(name, self._walk.fact(name)) if name else Descriptor()

    def values(self, name: str) -> tuple[float | str, ...] | None:
        """The elements of a scalar or a short list, where known. Sizes are in the model's own names."""
        values, in_words = self._walk.fact(name).values, self.source.inference.symbols.in_words
        return None if values is None else tuple(in_words(each) if isinstance(each, str) else each for each in values)

    def contradictions(self) -> Iterator[str]:
        for name, value in self._recorded.items():
            yield from disagreements(self._infer(name), value_descriptor(value))

    def describe(self, name: str) -> Descriptor:
        inferred = self._infer(name)
        if name not in self._recorded:
            return inferred
        recorded = value_descriptor(self._recorded[name])
        shape = self._filled(inferred.shape, recorded.shape)
        extras = {**recorded.extras}
        if (recorded.dtype or "").startswith(("sequence(", "optional(")):
            # Its items' shapes lie in the extras, and may be as stale as any.
            value = without(self._recorded[name], ())
            _forget_shape(value.type)
            if inferred.dtype == recorded.dtype:
                value.type.MergeFrom(self.source.inference.type_of(self._walk.fact(name)))
            extras = {**value_descriptor(value).extras}
        if shape != inferred.shape:
            extras[UNCONFIRMED] = True
        return Descriptor(name, inferred.dtype or recorded.dtype, shape, extras=extras)

    def _filled(self, inferred: tuple[Dim, ...] | None, recorded: tuple[Dim, ...] | None) -> tuple[Dim, ...] | None:
        if recorded is None or (inferred is not None and len(inferred) != len(recorded)):
            return inferred
        return tuple(
            record if known == -1 and (isinstance(record, str) or self.source.trusts_records) else known
            for known, record in zip(inferred or (-1,) * len(recorded), recorded, strict=True)
        )


def _values(graph: Message) -> dict[str, Message]:
    return {value.name: value for value in graph.value_info} | typed_by_name([*graph.output, *graph.input])
