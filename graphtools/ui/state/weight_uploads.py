"""A model and its weight files, when they are uploaded one after the other."""

from graphtools import Graph, GraphToolsError
from graphtools.formats import weight_files
from graphtools.formats.opening.recognise import holds_graph
from graphtools.ui.state import readings
from graphtools.ui.state.source import Source
from graphtools.ui.state.uploads import Upload


def are_weights_of(graph: Graph, upload: Upload) -> bool:
    """Whether the graph names each of the upload's files for its weights."""
    return {path.name for path in weight_files(graph)}.issuperset(path.name for path in upload.files)


def with_earlier(upload: Upload, earlier: Upload) -> Upload:
    """The upload, to which the earlier files are added if the one is a model and the other its weights."""
    if _completes(upload, earlier) or _completes(earlier, upload):
        upload.copy_from(earlier)
    return upload


def _completes(weights: Upload, model: Upload) -> bool:
    if any(path.is_dir() or holds_graph(path) for path in weights.files):
        return False
    try:
        return are_weights_of(readings.read(Source.of_upload(model)).graph, weights)
    except GraphToolsError:
        return False
