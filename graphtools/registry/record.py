"""The record that says all there is to say about one file format."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from graphtools.registry.traits import Traits

if TYPE_CHECKING:
    from graphtools.formats.opening.head import Head
    from graphtools.model import Finding, Graph, Node
    from graphtools.model.origins import Provenance
    from graphtools.slicing import Slice


class Encoding(NamedTuple):
    """One way in which a format is stored, such as binary or text."""

    name: str
    recognise: Callable[[Head], bool]
    read: Callable[[Path], Graph]


@dataclass(frozen=True, kw_only=True)
class Format:
    """A kind of graph file: how to recognise, read and write it, and what algorithms may assume of its graphs.

    >>> from graphtools import Graph
    >>> blank = Format(name="blank", recognise=lambda head: head.text == "blank", read=lambda path: Graph())
    >>> blank.ending
    '.json'
    """

    name: str
    """What `Graph.format` holds, and `info` prints."""
    title: str = ""
    """What messages call it, if not its name."""
    recognise: Callable[[Head], bool] | None = None
    """Whether a file that starts like this is one. A format that is only written has neither this nor `read`."""
    read: Callable[[Path], Graph] | None = None
    other_encodings: tuple[Encoding, ...] = ()
    members: Callable[[Path], Sequence[str]] = lambda path: ()
    """The names of the graphs in a file that can hold several. They are listed and chosen as dumps are."""
    read_member: Callable[[Path, int], Graph] | None = None
    """Reads one of those, by its number."""
    write: Callable[[Graph, Path], object] | None = None
    """Writes the files that have this format's `ending`. It may return a tuple of warnings about how that went."""
    ending: str = ".json"
    """The ending of the halves and other parts of its graphs. Without `write`, it is another format's."""
    traits: Traits = Traits()  # noqa: RUF009 (frozen)
    write_warnings: Callable[[Graph], Iterable[str]] = lambda graph: ()
    """What to tell the user about a graph that `write` has written."""
    lost_by_rewriting: Callable[[Path], Iterable[str]] = lambda path: ()
    """What this file holds that its graph does not. If there is anything, the graph is not written back over it."""
    omissions: Callable[[Slice], Iterable[Finding]] = lambda cut: ()
    """What the written halves of a cut cannot carry."""
    findings: Callable[[Graph], Iterable[Finding]] = lambda graph: ()
    """What the format's own rules find wrong with a graph."""
    weight_files: Callable[[Graph], Iterable[Path]] = lambda graph: ()
    """The files from which a graph reads its weights, which must not be overwritten."""
    weight_file: Callable[[Path], Path] | None = None
    """Where `write` may put the weights of the file at this path."""
    provenance: Callable[[Node], Provenance | None] = lambda node: None
    """The modules and the line of source that an exporter recorded for a node."""
    known_values: Callable[[Graph, Node, int], Sequence[float | str] | None] = lambda graph, node, port: None
    """The elements of a scalar or a short list at an output, as numbers or formulas, if they follow from the shapes."""
    function_calls: Callable[[Graph], Collection[str]] = lambda graph: ()
    """The names of the top-level nodes that call a function which the file holds."""
    inlined: Callable[[Graph], Graph] = lambda graph: graph
    """The graph with the nodes of those functions in the place of each call, named CALL/NODE."""

    @property
    def encodings(self) -> tuple[Encoding, ...]:
        first = (Encoding(self.name, self.recognise, self.read),) if self.recognise and self.read else ()
        return (*first, *self.other_encodings)
