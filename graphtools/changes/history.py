"""The changes over a run, stage by stage."""

import gc
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from graphtools.changes.change import Difference
from graphtools.changes.difference import diff_graphs
from graphtools.changes.life import Event, Start, arrivals, life_of, start_of
from graphtools.changes.series import FIRST_STAGE, FRAGMENT, Skipped, choose_series, is_fragment_of, recorded_graph_id
from graphtools.errors import FormatError, GraphToolsError
from graphtools.formats import Dump, list_dumps, load
from graphtools.formats.opening.reading import folder_of
from graphtools.matching import NodeRef
from graphtools.model import Graph

_DAMAGED = "damaged"


@dataclass(frozen=True)
class History:
    """`differences[k]` leads to `dumps[k]` from the dump before it. The first has no changes."""

    dumps: tuple[Dump, ...]
    differences: tuple[Difference, ...]
    graph_id: int | None
    skipped: tuple[Skipped, ...]
    errors: tuple[str, ...]
    """Why each damaged dump could not be read."""
    graph_ids: tuple[int, ...]
    """Of every graph that was seen, in a file's name or inside it."""
    _start: Start = field(repr=False)

    def life(self, name: str, at: int | None = None, graph: str | None = None) -> list[Event]:
        """All that happened to a node, to what it was made from and to what it became.

        The name is taken in the first dump that has it, or in `dumps[at]`, in the subgraph labelled `graph`.
        """
        return life_of(self._start, self.differences, name, at, graph)

    @cached_property
    def first_seen(self) -> dict[str, tuple[int, NodeRef]]:
        """For the name of each node of any dump, the first dump that has it, and the node there."""
        return {node.name: (at, node) for at, node in reversed(list(arrivals(self._start, self.differences)))}

    @property
    def notes(self) -> list[str]:
        """What was passed over, in a few sentences."""
        counts = Counter(each.reason for each in self.skipped if each.reason != _DAMAGED)
        passed = [f"Passed over {count} file{'s' if count > 1 else ''}: {reason}." for reason, count in counts.items()]
        unread = next((note for each in self.differences for note in each.notes), None)
        return [*(f"Stepped over a damaged dump. {error}" for error in self.errors), *passed, *filter(None, [unread])]

    def to_json(self, node: str | None = None) -> dict[str, Any]:
        """What `graphtools history --json` prints."""
        named = [{"dump": dump.number, "stage": dump.stage, "member": dump.member} for dump in self.dumps]
        document: dict[str, Any] = {
            "graph_id": self.graph_id,
            "stages": [stage | each.counts() for stage, each in zip(named, self.differences, strict=True)],
            "skipped": [each._asdict() for each in self.skipped],
            "notes": self.notes,
        }
        if node is not None:
            document["events"] = [named[event.step] | event.to_json() for event in self.life(node)]
        return document


def read_history(
    folder: str | os.PathLike[str],
    *,
    graph_id: int | None = None,
    bookkeeping: bool = False,
    progress: Callable[[float, str], None] | None = None,
    read: Callable[[Dump], Graph] | None = None,
) -> History:
    """Compare each dump of a folder or an archive with the one before it, holding two at a time.

    Without `graph_id` the graph with the most dumps is followed, or the first if no file's name has an id.
    Files that GE did not name go in name order.
    `progress` is called with the share done, from 0 to 1, and what is being read. `read` stands in for `load`,
    and then sees to freeing the graphs.
    """
    listed = list_dumps(folder)
    unpacked = folder_of(Path(folder))  # held, so that an archive is unpacked only once
    if not listed or not unpacked:
        raise GraphToolsError("this is not a folder or an archive with graphs in it. To compare two files, use diff.")
    series, skipped = choose_series(listed, graph_id)
    dumps: list[Dump] = []
    differences, errors = [], []
    previous: Graph | None = None
    start = again = None
    ids = {dump.graph_id for dump in listed}
    for done, dump in enumerate(series):
        if progress:
            progress(done / len(series), f"Reading {dump.stage}")
        graph = None
        if not read:
            gc.collect()  # a graph and what is derived from it hold each other
        try:
            graph = read(dump) if read else load(folder, member=dump.member)
        except FormatError as error:
            skipped.append(Skipped(dump.member, _DAMAGED))
            errors.append(str(error))
            continue
        own_id = recorded_graph_id(graph) if dump.graph_id is None and dump.number is not None else dump.graph_id
        ids.add(own_id)
        reason, is_of_ge = None, dump.number is not None
        if own_id is not None and graph_id not in (None, own_id):
            reason = f"of graph {own_id}"
        elif again or (is_of_ge and dump.stage == FIRST_STAGE and any(each.stage == FIRST_STAGE for each in dumps)):
            reason = again = again or f"of a later compile, which begins at dump {dump.number}"
        elif is_of_ge and not graph.nodes:
            reason = "without nodes"
        elif previous and is_of_ge and is_fragment_of(graph, previous):
            reason = FRAGMENT
        elif previous:
            difference = diff_graphs(previous, graph, bookkeeping=bookkeeping)
            if is_of_ge and not difference.same and not any(each.a and each.b for each in difference.changes):
                reason = f"of another graph, with no node of dump {dumps[-1].number}"
        else:
            start = start_of(graph)
            difference = Difference(len(start.nodes))
        if reason:
            skipped.append(Skipped(dump.member, reason))
        else:
            dumps.append(dump)
            differences.append(difference)
            previous, graph_id = graph, graph_id if own_id is None else own_id
    if start is None:
        wanted = "a graph" if graph_id is None else f"graph {graph_id}"
        raise GraphToolsError(errors[0] if errors else f"no dump here is a stage of {wanted}.")
    seen = tuple(sorted(each for each in ids if each is not None))
    return History(tuple(dumps), tuple(differences), graph_id, tuple(skipped), tuple(errors), seen, start)
