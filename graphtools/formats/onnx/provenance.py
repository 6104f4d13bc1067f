"""What PyTorch's exporter records of a node's place in the Python model."""

import re
from functools import lru_cache

from onnx import NodeProto

from graphtools.formats.onnx.descriptors import unpacked
from graphtools.formats.onnx.views import NODE, NodeExtras
from graphtools.model import Node
from graphtools.model.origins import Provenance

_SCOPES, _CLASSES, _TRACE = (f"pkg.torch.onnx.{key}" for key in ("name_scopes", "class_hierarchy", "stack_trace"))
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_IN_TORCH = re.compile(r"[\\/]torch[\\/]")


def provenance(node: Node) -> Provenance | None:
    extras = node.extras
    if type(extras) is not NodeExtras and NODE not in extras:
        return None
    proto = extras.proto if type(extras) is NodeExtras else unpacked(NodeProto, extras[NODE])
    if not proto.metadata_props:
        return None
    record = {entry.key: entry.value for entry in proto.metadata_props if isinstance(entry.value, str)}
    if _SCOPES not in record and _TRACE not in record:
        return None
    # The last of each list is the node itself.
    scopes, classes = (record.get(key, "").rpartition(",")[0] for key in (_SCOPES, _CLASSES))
    return Provenance(*_modules(scopes, classes), _source(record.get(_TRACE, "")))


@lru_cache(maxsize=1024)
def _modules(scopes: str, classes: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    paths, names = ([text for _, text in _QUOTED.findall(listed)] for listed in (scopes, classes))
    names += [""] * (len(paths) - len(names))
    named = {path: name.rpartition(".")[2] for path, name in zip(paths, names, strict=False) if path}
    return tuple(named), tuple(named.values())


@lru_cache(maxsize=1024)
def _source(trace: str) -> str | None:
    """The innermost line outside PyTorch itself, whose own `linear.py` would say nothing of the model."""
    frames = _FRAME.findall(trace)
    own = [frame for frame in frames if not _IN_TORCH.search(frame[0])] or frames
    return ":".join(own[-1]) if own else None
