"""The Dataflow page's tuning of one graph."""

from dataclasses import dataclass
from typing import TypeVar

from graphtools import Graph, Port
from graphtools.dataflow import (
    Alignment,
    CountBatch,
    TimeBatch,
    alignment_of,
    batched_inputs,
    with_alignment,
    with_batching,
)
from graphtools.ui.state.memo import Memo
from graphtools.ui.state.notes import Notes

Settings = TypeVar("Settings", bound=CountBatch | TimeBatch | Alignment)

_SETTING = "setting "


def setting_name(port: Port | None, field: str) -> str:
    """Of a field of an input's batching, or with None of the graph's alignment."""
    return f"{_SETTING}{port or ''} {field}"


@dataclass
class PipelineTuning:
    """A graph as it was opened, and in `notes` each setting that the user has changed.

    >>> from graphtools import load_sample
    >>> pipeline, port = PipelineTuning(load_sample("dataflow_pipeline"), Notes(), Memo()), Port("detect", 0)
    >>> pipeline.notes.choose(setting_name(port, "batch_size"), 2)
    >>> batched_inputs(pipeline.tuned)[port].batch_size
    2
    """

    original: Graph
    notes: Notes
    memo: Memo

    @property
    def tuned(self) -> Graph:
        return self.memo.get("tuned", _tuned, self.original, self._changes())

    def reset(self) -> None:
        with self.notes.step("Reset settings"):
            self.notes.update(dict.fromkeys(self._changes()))

    def _changes(self) -> dict[str, int]:
        return {name: value for name, value in self.notes.items() if name.startswith(_SETTING)}


def _tuned(graph: Graph, changes: dict[str, int]) -> Graph:
    def changed(port: Port | None, settings: Settings) -> Settings:
        own = zip(settings._fields, settings, strict=True)
        return type(settings)(*(changes.get(setting_name(port, field), value) for field, value in own))  # type: ignore[arg-type]

    for port, batching in batched_inputs(graph).items():
        if (wanted := changed(port, batching)) != batching:
            graph = with_batching(graph, port, wanted)
    return with_alignment(graph, changed(None, alignment_of(graph)))
