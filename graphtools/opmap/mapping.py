"""Convert a whole graph, and save the result."""

import os
from collections.abc import Container
from pathlib import Path

from graphtools import limits
from graphtools.errors import first_errors
from graphtools.formats import save
from graphtools.formats.opening.reading import note_graph_files
from graphtools.formats.plumbing.ledger import keeping_ledger
from graphtools.formats.plumbing.operators import foreign_operators
from graphtools.formats.tensorflow import ENDINGS, FUNCTIONS, TENSORFLOW_OPS, is_tensorflow, save_graphdef
from graphtools.formats.tensorflow.functions import functions_of
from graphtools.model import Graph, NamedAttrs, Node
from graphtools.model.arguments import checks_graphs
from graphtools.model.names import NameAllocator
from graphtools.model.values import int_attr
from graphtools.opmap.calls import count_with_calls
from graphtools.opmap.converter import Converter, Job
from graphtools.opmap.entries import SECTIONS, Direction, Library, MappingError
from graphtools.opmap.library import load_library
from graphtools.opmap.report import NodeReport, OpMapping
from graphtools.vocabulary import ops


@checks_graphs
def map_ops(
    graph: Graph, library: Library | None = None, *, to: Direction | None = None, strict: bool = True
) -> OpMapping:
    """Convert GE's operators to TensorFlow's (`to="tf"`) or back (`to="ir"`); by default, to whichever they are not.

    Raises `MappingError` if a node cannot be converted. With `strict=False` that is a finding instead, and the
    result can be read but not saved.

    >>> from graphtools import load_sample
    >>> mapping = map_ops(load_sample("small_convnet"))
    >>> mapping.inputs, mapping.outputs, mapping.unmapped
    (('image:0',), ('probabilities:0',), {})
    """
    has_tensorflow_ops = is_tensorflow(graph)
    to = to or ("ir" if has_tensorflow_ops else "tf")
    if to not in SECTIONS:
        raise MappingError(f"there is no direction {to!r}. Choose 'tf' or 'ir'.")
    if not has_tensorflow_ops and (owner := foreign_operators(graph)):
        raise MappingError(f"this graph has {owner} operators. Only GE's and TensorFlow's map.")
    if to == "ir" and not has_tensorflow_ops:
        raise MappingError("this is not a TensorFlow GraphDef, so it cannot go to GE. To make one, write a .pb file.")
    job = Job(library or load_library(), to, has_tensorflow_ops and to == "tf")
    if to == "ir":
        job.functions = functions_of(graph)
        limits.check_node_count(count_with_calls(graph, job.functions))
    else:
        job.function_names = NameAllocator(functions_of(graph))
    reports = Converter(graph, job).reports()
    left_out = {TENSORFLOW_OPS}
    if job.functions and not _note_functions(job.reports, job.functions):
        left_out.add(FUNCTIONS)  # all that are called have become subgraphs
    fed = sorted((each for each in reports if each.source.type in ops.GRAPH_INPUTS and each.nodes), key=_input_rank)
    # A GraphDef keeps the order of its inputs only as the order of its Placeholders.
    nodes = [node for report in dict.fromkeys([*fed, *reports]) for node in report.nodes]
    kept = {key: value for key, value in graph.extras.items() if key.startswith("tf.") and key not in left_out}
    mapping = OpMapping(
        source=graph,
        graph=Graph(graph.name, tuple(nodes), extras=kept),
        to=to,
        library=job.library,
        nodes=tuple(job.reports),
        inputs=tuple(f"{node.name}:0" for node in nodes if node.type in (ops.DATA, "Placeholder", "PlaceholderV2")),
        outputs=tuple(name for each in reports if each.source.type == ops.NET_OUTPUT for name in _fetched(each.nodes)),
    )
    if strict:
        _require_no_errors(mapping)
    return mapping


def direction_for(path: str | os.PathLike[str]) -> Direction:
    """The direction that a result's file name implies.

    >>> direction_for("model.pb"), direction_for("model.json")
    ('tf', 'ir')
    """
    return "tf" if Path(path).suffix.lower() in ENDINGS else "ir"


@checks_graphs
def save_mapped(mapping: OpMapping, path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Write the result: a GraphDef as .pb or .pbtxt, a GE graph under any ending that `save` takes.

    Returns warnings about the file, as `save` does.

    >>> from tempfile import TemporaryDirectory
    >>> from graphtools import load, load_sample
    >>> with TemporaryDirectory() as folder:
    ...     save_mapped(map_ops(load_sample("small_convnet")), f"{folder}/model.pb")
    ...     load(f"{folder}/model.pb").format
    ()
    'tf_graphdef'
    """
    _require_no_errors(mapping)
    if mapping.source.source and Path(path).resolve() == mapping.source.source.resolve():
        raise MappingError(f"{path} is the graph being mapped, and would be lost. Choose another name.")
    with keeping_ledger():
        note_graph_files(mapping.source)
        if mapping.to == "ir":
            return save(mapping.graph, path)
        save_graphdef(mapping.graph, path)
    return ()


def _require_no_errors(mapping: OpMapping) -> None:
    if errors := mapping.errors:
        raise MappingError(" ".join(first_errors([error.message for error in errors], 3)))


def _input_rank(report: NodeReport) -> float:
    index = int_attr(report.source.attrs, "index")
    return float("inf") if index is None else index


def _fetched(nodes: list[Node]) -> list[str]:
    identities = [f"{node.name}:0" for node in nodes if node.type == "Identity"]
    return identities + [str(port) for node in nodes if node.type == ops.NET_OUTPUT for port in node.inputs if port]


def _note_functions(reports: list[NodeReport], functions: Container[str]) -> bool:
    """Whether any node still needs the library of functions."""
    is_needed = False
    for report in reports:
        values = (
            item for told in report.attrs for item in (told.value if isinstance(told.value, list) else [told.value])
        )
        if report.source.type in functions or any(isinstance(value, NamedAttrs) for value in values):
            is_needed = True
            report.warn(
                "function", "the functions that it calls stay TensorFlow's, and only a .json result keeps them."
            )
    return is_needed
