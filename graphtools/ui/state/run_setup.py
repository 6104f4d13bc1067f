"""How an open model is run: its inputs, its time limit and its other side. Every view reads them from here."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from graphtools import GraphToolsError, Slice, list_samples, runtime
from graphtools.errors import listing
from graphtools.formats.opening.archive import unpack
from graphtools.formats.opening.reading import reading_file
from graphtools.formats.opening.recognise import is_archive
from graphtools.runtime.recovery import is_open
from graphtools.runtime.side import DEFAULT_TIMEOUT, Runtime, running_in
from graphtools.search.sizes import assumed_dims
from graphtools.ui.state.notes import Notes
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.readings import file_stamp, folder_stamp
from graphtools.ui.state.source import Source
from graphtools.ui.state.uploads import recall

P = ParamSpec("P")
T = TypeVar("T")

TWIN, RUNTIME, DEVICE, ALONE = WAYS = "A twin", "A runtime", "A device", "Alone"
USUAL_RUNTIME = "optimized"
MOST_SAMPLES, LEAST_SECONDS, MOST_SECONDS = 100, 1, 86400
_ARRAYS = (".npz", ".npy")


def file_notes(pane: Pane) -> Notes:
    """Those of the whole file, whichever scope is shown. An undo stays in that scope."""
    return replace(pane.opened.notes(None), place=pane.place)


def given_file(notes: Notes, name: str) -> Source | None:
    """What was uploaded under this name, or else the path that was typed for it."""
    match notes.get(name), notes.get(f"{name}_path"):
        case {"upload": str(token)}, _:
            return Source.of_upload(recall(token))
        case _, str(path) if path.strip():
            return Source.of_path(path)
    return None


def given_number(notes: Notes, name: str, least: float, most: float = math.inf) -> Any:
    """None unless it is a number in this range, and whole if `least` is. A session file can hold anything."""
    value: Any = notes.get(name)
    return value if type(value) in (int, type(least)) and least <= value <= most else None


def file_names(source: Source) -> str:
    files = source.upload.files if source.upload else [source.path]
    name = f"{files[0].name}/" if os.path.isdir(files[0]) else files[0].name  # noqa: PTH112  (Path raises on a long name)
    return name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def as_input(value: object) -> object:
    """A setting as plain data. A file that has been rewritten is another input."""
    if isinstance(value, Source):
        return [str(value.path), folder_stamp(value.path)]
    return value.identity if isinstance(value, Feeding) else value


@dataclass(frozen=True)
class Feeding:
    """The user's own inputs, or else the sizes and the number of made-up ones, and the time limit of a run."""

    given: Source | None
    sizes: dict[str, int]
    count: int | None
    timeout: float
    refusal: str | None = None
    """Why the inputs given cannot be had. None are made up in their place."""

    @property
    def is_made_up(self) -> bool:
        return not (self.given or self.refusal)

    @property
    def title(self) -> str:
        """What they are, for the user. It follows "on"."""
        return file_names(self.given) if self.given else "your inputs" if self.refusal else "made-up inputs"

    @property
    def identity(self) -> object:
        return [self.given and _stamps_of_inputs(self.given.path), self.sizes, self.count, self.timeout, self.refusal]

    def samples(self) -> list[dict[str, Any]]:
        """The user's own, if there are any."""
        if self.refusal:
            raise GraphToolsError(self.refusal)
        if not (given := self.given):
            return []
        files = given.upload.files if given.upload else [given.path]
        if given.upload and all(file.suffix.lower() == ".pb" for file in files):  # the content of a test_data_set_N
            files = [given.upload.folder]
        if not (samples := [sample for file in files for sample in _samples_in(file)]):
            raise GraphToolsError(f"There are no inputs in {listing(file.name for file in files)}.")
        return samples

    def first(self) -> dict[str, Any] | None:
        return next(iter(self.samples()), None)

    def options(self) -> dict[str, Any]:
        """The arguments that `compare_values`, `bisect_against` and `Repairer` share."""
        return {"inputs": self.samples(), "sizes": self.sizes} | ({"samples": self.count} if self.count else {})

    def recovered(self, cut: Slice) -> Slice:
        """The cut with the types and ranks that only a run can tell. The model runs only if one is open."""
        if not cut.graph.traits.can_run:
            return cut
        with running_in(Runtime(timeout=self.timeout)):
            is_needed = any(map(is_open, cut.boundary.produced.values()))
            given = self.first() if is_needed else None
            feeds = None if given is None else runtime.subgraph_feeds(cut.root, cut.scope, given)
            return runtime.probe_boundary(cut, feeds, sizes=self.sizes)

    def limited(self, work: Callable[P, T]) -> Callable[P, T]:
        """The work under the time limit, in whichever thread it is done."""

        def run(*arguments: P.args, **options: P.kwargs) -> T:
            with running_in(Runtime(timeout=self.timeout)):
                return work(*arguments, **options)

        return run


def feeding(pane: Pane, *, of_scope: bool = False) -> Feeding:
    """The sizes are of the whole model's dimensions, or of those of the scope that is shown."""
    notes = file_notes(pane)
    timeout = given_number(notes, "run_timeout", LEAST_SECONDS, MOST_SECONDS) or DEFAULT_TIMEOUT
    try:
        if pane.graph.traits.can_run and (given := given_file(notes, "run_inputs")):
            return Feeding(given, {}, None, timeout)
    except GraphToolsError as error:
        return Feeding(None, {}, None, timeout, str(error))
    known = assumed_dims(pane.target if of_scope else pane.graph) if (dims := pane.opened.dims) else {}
    sizes = {name: size for name, size in dims.items() if name in known}
    return Feeding(None, sizes, given_number(notes, "run_samples", 1, MOST_SAMPLES), timeout)


def _stamps_of_inputs(path: Path) -> object:
    """Only of what would be read, since this is asked on every run of the page, and the folder may be any."""
    patterns = ("*.npz", "*.pb", "test_data_set_*/*.pb") if os.path.isdir(path) else ()  # noqa: PTH112
    files = map(path.glob, patterns)
    return {str(file): file_stamp(file) for file in chain([path], *files)}


def _samples_in(path: Path) -> list[dict[str, Any]]:
    """What `read_samples` takes, and also a folder of array files, and any folder as an archive."""
    with reading_file(path):
        if path.is_file() and path.suffix.lower() not in _ARRAYS and is_archive(path):
            path = unpack(path)
            while len(inside := list(path.iterdir())) == 1 and inside[0].is_dir():
                path = inside[0]
        runs = sorted(file for file in path.iterdir() if file.suffix.lower() == ".npz") if path.is_dir() else []
    return [sample for file in runs or [path] for sample in runtime.read_samples(file)]


def chosen_way(pane: Pane) -> str:
    return way if (way := file_notes(pane).get("run_against")) in WAYS else TWIN


def chosen_runtime(pane: Pane) -> str:
    word = file_notes(pane).get("run_runtime")
    return word if isinstance(word, str) and word else USUAL_RUNTIME


def sample_twin(pane: Pane) -> Source | None:
    """The twin that comes with a sample. It serves until the user gives another."""
    name = pane.opened.source.sample
    return Source(twin) if name and (twin := list_samples()[name].twin) else None


def other_side_settings(pane: Pane) -> dict[str, Any]:
    """Those that bear on the chosen way, and no others. Files are sources, and None until they are given."""
    notes, way = file_notes(pane), chosen_way(pane)
    settings: dict[str, Any] = {"way": way}
    if way != ALONE:
        settings |= {name: given_number(notes, f"run_{name}", 0.0) for name in ("sqnr", "rtol", "atol")}
    if way == TWIN:
        settings["twin"] = given_file(notes, "run_twin") or sample_twin(pane)
    elif way == RUNTIME:
        settings["runtime"] = chosen_runtime(pane)
    elif way == DEVICE:
        settings |= {name: given_file(notes, f"run_{name}") for name in ("folder", "compiled")}
    return settings


def other_side_title(settings: dict[str, Any]) -> str | None:
    """None if there is no other side yet."""
    file = settings.get("twin") or settings.get("folder")
    return file_names(file) if file else settings.get("runtime")
