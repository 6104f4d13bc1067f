"""The one run that a folder records: its tensors, paired with the model's, and the inputs that it was given."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graphtools.comparing.recorded.judging import recorded_value
from graphtools.comparing.recorded.pairing import Pair, Pairing, Unpaired
from graphtools.errors import FormatError, GraphToolsError, listing
from graphtools.formats.data.recordings import list_recordings
from graphtools.model import Graph, Port
from graphtools.model.ports import tensor_name
from graphtools.runtime import fit_feeds
from graphtools.runtime.values import Values
from graphtools.vocabulary import ops
from graphtools.vocabulary.carriers import CARRIERS


class RecordedRun:
    """`pairs` has each tensor's recordings as the device met them: made, converted, then read."""

    def __init__(self, model: Graph, folder: str | os.PathLike[str], compiled: Graph | None) -> None:
        self._model, self._folder = model, folder
        recordings, self.left_out = list_recordings(folder)
        self.notes: list[str] = []
        pairing, found = Pairing(model, compiled), list[Pair]()
        for recording in recordings:
            try:
                found += filter(None, [pairing.pair(recording)])
            except Unpaired as why:
                self.left_out.append((recording.label, str(why)))
        self.pairs: defaultdict[Port, list[Pair]] = defaultdict(list)
        for pair in self._of_one_iteration(found):
            # A conversion before a node can have that node as its origin, so it counts only behind the node's own.
            is_early = (
                pair.recording.kind in CARRIERS and pair.recording.origin == pair.port and pair.port not in self.pairs
            )
            if is_early and not compiled and model.node(pair.port.node).type not in CARRIERS | {ops.DATA}:
                self.left_out.append((pair.recording.label, f"it may be a conversion before {pair.port.node!r}."))
            else:
                self.pairs[pair.port].append(pair)
        self.require_any([port for port in self.pairs if model.node(port.node).type != ops.DATA])

    def require_any(self, compared: list[Port]) -> None:
        if not compared:
            causes = "".join(f" {label}: {why}" for label, why in self.left_out[:3])
            count = f" Files or tensors left out: {len(self.left_out):,}." if self.left_out else ""
            raise FormatError(
                f"{self._folder}: nothing in it pairs with a tensor that the model computes.{count}{causes}"
            )

    def _of_one_iteration(self, pairs: list[Pair]) -> list[Pair]:
        """A dump has a folder for each iteration, and a file for each time that a node ran."""

        def role(pair: Pair) -> tuple[object, ...]:
            return pair.port, pair.node, pair.recording.is_input, pair.recording.number

        folders: defaultdict[tuple[object, ...], set[str]] = defaultdict(set)
        for pair in pairs:
            folders[role(pair)].add(pair.recording.folder)
        if rivals := set().union(*(each for each in folders.values() if len(each) > 1)):
            sizes = Counter(pair.recording.folder for pair in pairs)
            chosen = max(
                sorted(rivals, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name)), key=sizes.__getitem__
            )
            self.notes.append(f"The folder holds {len(rivals)} runs, and only the one in {chosen!r} was compared.")
            pairs = [pair for pair in pairs if pair.recording.folder == chosen or pair.recording.folder not in rivals]
        first: dict[tuple[object, ...], Pair] = {}
        for pair in pairs:
            if (earlier := first.setdefault(role(pair), pair)) is not pair:
                self.left_out.append((pair.recording.label, f"it repeats {earlier.recording.label}."))
        return list(first.values())

    def feeds(self, given: Mapping[str, Any] | None) -> Values:
        """The inputs of the run. Made-up ones would differ from the device's, and so would every value after them."""
        model, feeds = self._model, dict(given or {})
        inputs = {tensor_name(model, port): port for port in self.pairs if model.node(port.node).type == ops.DATA}
        for name, port in inputs.items():
            described = model.node(port.node).output_desc(0)
            shape = tuple(map(int, described.shape or ())) if described.elements is not None else None
            for pair in self.pairs[port]:
                with suppress(Unpaired):
                    if name not in feeds:
                        feeds[name] = recorded_value(pair, shape)
        try:
            return fit_feeds(model, feeds)
        except GraphToolsError as error:
            held = f"holds only {listing(inputs)}" if inputs else "holds none of them"
            raise GraphToolsError(
                f"the model must run on the inputs that the device had, and {self._folder} {held}."
                f" Give them as an .npz file. ({error})"
            ) from error
