"""TorchAir's .pbtxt: TensorFlow's text around GE ops, with each attribute a string of GE's own text."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from graphtools.errors import FormatError, LimitError, listing
from graphtools.formats.ge.decode import decode_model
from graphtools.formats.ge.ports import PortFiller
from graphtools.formats.ge.schema import AttrDef, ModelDef, TensorDescriptor
from graphtools.formats.plumbing.newer_text import parse_newer_text, parse_snippet, unknown_warnings
from graphtools.formats.plumbing.progress import phase, tracked
from graphtools.formats.plumbing.protobuf import Message
from graphtools.formats.tensorflow.schema import GraphDef
from graphtools.model import Graph

_DESCRIPTOR_KEY = re.compile(r"\[([io])\]([0-9]{1,18})")
_SIDES = {"i": "input_desc", "o": "output_desc"}


def read(path: Path) -> Graph:
    unknown: set[str] = set()
    with phase(0, 0.4):
        nodes = parse_newer_text(GraphDef, path, unknown).node

    @cache  # layers repeat, and so do their descriptors
    def parsed(message_class: Any, text: bytes) -> Message:
        with phase(0, 0):
            return parse_snippet(message_class, text, unknown)

    model, ports, unparsed = ModelDef(), PortFiller(), []
    graph = model.graph.add(name="torchair")
    with phase(0.4, 0.95):
        for position, node in enumerate(tracked(nodes, "Converting")):
            op = graph.op.add(name=node.name, type=node.op, id=position, input=map(_ge_input, node.input))
            for key in sorted(node.attr):
                text = node.attr[key].s
                try:
                    if port := _DESCRIPTOR_KEY.fullmatch(key):
                        ports.descriptor(op, _SIDES[port[1]], int(port[2])).CopyFrom(parsed(TensorDescriptor, text))
                    else:
                        op.attr[key].CopyFrom(parsed(AttrDef, text))
                except LimitError:
                    raise
                except FormatError:
                    op.attr[key].s = text
                    unparsed.append(f"{node.name}.{key}")
    ports.complete(graph)
    warnings = unknown_warnings(unknown)
    if unparsed:
        warnings.append(f"attributes that are not GE's text were kept as strings: {listing(unparsed)}.")
    return decode_model(model, "torchair", warnings)


def _ge_input(entry: str) -> str:
    if entry.startswith("^"):
        return f"{entry[1:]}:-1"
    return entry if not entry or re.search(r":-?\d+$", entry) else f"{entry}:0"
