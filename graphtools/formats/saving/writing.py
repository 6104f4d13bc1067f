"""Write files whole or not at all."""

import os
from pathlib import Path

from graphtools.errors import FormatError, listing
from graphtools.formats.plumbing.ledger import is_derived
from graphtools.formats.saving.staging import staged
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.registry import Format, format_named, format_writing, known_format


@checks_graphs
def save(graph: Graph, path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Write a graph in the format that the path's ending names, such as .json, .txt, .air, .onnx, .dot or .svg.

    Returns warnings about the file that was written. The graph's own file is replaced only in its own format.

    >>> import tempfile
    >>> from graphtools import load_sample
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(load_sample("residual_network"), f"{folder}/network.air")
    ()
    """
    file = Path(path)
    try:
        rewrites = is_rewrite(graph, file, format_writing(file.suffix))
    except FormatError as error:
        raise FormatError(f"{file}: {error}") from error
    with staged(file.parent, file, made_from=[graph], rewrites=rewrites) as folder:
        warnings = write(graph, folder / file.name)
    return (*warnings, *format_writing(file.suffix).write_warnings(graph))


def is_rewrite(graph: Graph, file: Path, target: Format) -> bool:
    """Whether this puts a graph back into its own file, in its own format. A command may not change it on the way.

    Refused if the file holds more than the graph.
    """
    if format_named(graph.format) is not target or not graph.source or is_derived(graph):
        return False
    try:
        lost = list(target.lost_by_rewriting(file)) if file.samefile(graph.source) else None
    except OSError:
        return False
    if lost:
        raise FormatError(f"writing over {file.name} would lose its {listing(lost)}. Write elsewhere.")
    return lost is not None


def write(graph: Graph, path: Path) -> tuple[str, ...]:
    """Write straight to the path, and return the writer's own warnings. A writer may put weight files beside it."""
    writer = format_writing(path.suffix).write
    assert writer
    warnings = writer(graph, path)
    return warnings if isinstance(warnings, tuple) else ()


def own_ending(graph: Graph) -> str:
    """The ending under which the parts of this graph are written. Refused if its format is unknown."""
    return known_format(graph.format).ending
