"""Which dumps of a folder follow one graph through the compiler."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from graphtools.errors import GraphToolsError
from graphtools.formats import Dump
from graphtools.model import Graph, topology

_FRAGMENT = re.compile(r"partition\d+_rank\d+|OptimizeSubGraph(Before|After)$|SecondPartitioning|_Subgraph(_|$)")
_EXECUTION = re.compile(r"Exe(cute)?Graph")
_FRAGMENT_BORDERS = ("PlaceHolder", "End")
FRAGMENT = "a fragment of the graph"
FIRST_STAGE = "PreRunBegin"


class Skipped(NamedTuple):
    """A file that a history passes over, and why."""

    member: str
    reason: str


class _Series(NamedTuple):
    is_ge_onnx: bool
    folder: str
    is_single_operator: bool
    graph_id: int | None


def choose_series(dumps: list[Dump], graph_id: int | None) -> tuple[list[Dump], list[Skipped]]:
    """One folder, one kind of file and one graph id, in order. Of several, the longest; ge_proto holds more."""
    if not any(dump.number is not None for dump in dumps):
        if graph_id is not None:
            raise GraphToolsError("no file here is named as GE names its dumps, so none has a graph id.")
        return sorted(dumps, key=lambda dump: _natural(dump.member)), []
    skipped = [Skipped(dump.member, reason) for dump in dumps if (reason := _not_a_stage(dump))]
    every: defaultdict[_Series, list[Dump]] = defaultdict(list)
    for dump in (dump for dump in dumps if not _not_a_stage(dump)):
        path = PurePosixPath(dump.member)
        name = path.name.lower()
        every[_Series("ge_onnx_" in name, str(path.parent), "_aclop_" in name, dump.graph_id)].append(dump)
    fitting = [key for key in every if graph_id in (None, key.graph_id)] or [k for k in every if k.graph_id is None]
    if not fitting:
        known = sorted({key.graph_id for key in every if key.graph_id is not None})
        others = f" The graph ids here are {', '.join(map(str, known[:20]))}." if known else ""
        wanted = "a graph" if graph_id is None else f"graph {graph_id}"
        raise GraphToolsError(f"no dump is a whole stage of {wanted}.{others}")
    chosen = max(fitting, key=lambda key: (not key.is_single_operator, len(every[key]), not key.is_ge_onnx))
    skipped += (Skipped(dump.member, _apart(key, chosen)) for key in every if key != chosen for dump in every[key])
    return every[chosen], skipped


def _not_a_stage(dump: Dump) -> str | None:
    if dump.number is None:
        return "not named as a GE dump"
    if _EXECUTION.match(dump.stage):
        return "an execution graph"
    return FRAGMENT if _FRAGMENT.search(dump.stage) else None


def _apart(series: _Series, chosen: _Series) -> str:
    if series.folder != chosen.folder:
        return f"in another folder, {series.folder!r}"
    if series.is_single_operator != chosen.is_single_operator:
        return "of a single-operator compile" if series.is_single_operator else "of a whole graph's compile"
    if series.graph_id != chosen.graph_id:
        return "without a graph id" if series.graph_id is None else f"of graph {series.graph_id}"
    return f"the same run as {'ge_onnx' if series.is_ge_onnx else 'ge_proto'}"


def _natural(name: str) -> list[tuple[int, str]]:
    """Sorts `step2` before `step10`."""
    return [(len(part), part) if part.isdecimal() else (0, part) for part in re.split(r"0*(\d+)", name)]


def recorded_graph_id(graph: Graph) -> int | None:
    """The id in `_session_graph_id`, which older dumps have only inside."""
    recorded = graph.attrs.get("_session_graph_id")
    found = re.match(r"-?\d+_(\d{1,18})", recorded) if isinstance(recorded, str) else None
    return int(found[1]) if found else None


def is_fragment_of(graph: Graph, whole: Graph) -> bool:
    """Whether it has the borders that partitioning gives a piece, which the stage before had not."""
    return bool(topology(graph).of_type(_FRAGMENT_BORDERS)) and not topology(whole).of_type(_FRAGMENT_BORDERS)
