"""What there is to say of a TensorFlow part once it is a .pb file: what to feed and fetch, and its `atc` line."""

import os
from pathlib import Path
from typing import Any

from graphtools.errors import listing
from graphtools.formats.atc.command import graphdef_command
from graphtools.formats.tensorflow.pieces import awaited
from graphtools.model import Graph, topology
from graphtools.model.ports import graph_inputs
from graphtools.vocabulary import ops


def graphdef_json(graph: Graph, path: str | os.PathLike[str]) -> dict[str, Any]:
    """As `AtcFile.to_json`, and the tensors' names in order, which a GraphDef does not record."""
    consumers = topology(graph).consumers
    # Freezing a loop leaves Placeholders that nothing reads, and that need no value.
    read = (node for node in graph_inputs(graph).values() if consumers[graph.positions[node.name]])
    inputs = {node.name: node.output_desc(0) for node in read}
    exits = [node for node in graph.nodes if node.type == ops.NET_OUTPUT]
    outputs = [str(port) for node in exits for port in node.inputs if port]
    errors, warnings = [], []
    if vague := [name for name, each in inputs.items() if each.shape is None]:
        errors.append(f"The rank of input {listing(vague)} is unknown. State its type, or add it to --input_shape.")
    if loose := [name for name, each in inputs.items() if each.shape and each.elements is None]:
        warnings.append(f"Input {listing(loose)} has open dimensions. For a static model, fill in every -1.")
    return {
        "file": str(path),
        "command": graphdef_command(graph, inputs, outputs, Path(path)),
        "inputs": [f"{name}:0" for name in inputs],
        "outputs": outputs,
        "targets": [node.name for node in exits if awaited(graph, node)],
        "mended": [],
        "errors": errors,
        "warnings": warnings,
    }
