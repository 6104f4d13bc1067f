"""Compare a converted node with what TensorFlow's operator declares, so that no import is needed to find a fault."""

from dataclasses import replace

from graphtools.errors import listing
from graphtools.formats.tensorflow import Signature, signature
from graphtools.model import AttrValue, Node
from graphtools.model.text import value_text
from graphtools.opmap.report import NodeReport
from graphtools.opmap.values import fitted

_CHANGE_THE_RESULT = {"axis", "batch_dims", "data_format", "epsilon", "is_training", "keep_dims"}


def fit_to_tensorflow(node: Node, report: NodeReport) -> Node:
    """The node with each attribute of the declared kind: GE often has an int where TensorFlow wants a dtype."""
    if None in node.inputs:
        report.warn(
            "unconnected-input", f"input {node.inputs.index(None)} is not connected, so the later ones move up."
        )
        node = replace(node, inputs=tuple(filter(None, node.inputs)))
    known = signature(node.type)
    if not known:
        report.warn("unknown-op", f"TensorFlow has no operator {node.type!r} built in.")
        return node
    node = replace(node, attrs=_fitted_attrs(node, known, report))
    if report.severity != "error":
        _check(node, known, report)
        _note_defaults(node, known, report)
    return node


def _note_defaults(node: Node, known: Signature, report: NodeReport) -> None:
    """TensorFlow fills in what neither the source nor the entry gives."""
    for name, value in known.defaults.items():
        matters = name in _CHANGE_THE_RESULT or name.endswith("_mask")
        if matters and name not in node.attrs and name not in report.source.attrs:
            report.assumed.setdefault(name, value)


def _fitted_attrs(node: Node, known: Signature, report: NodeReport) -> dict[str, AttrValue]:
    attrs = dict(node.attrs)
    for position, told in enumerate(report.attrs):
        if told.target is None or told.target not in known.kinds:
            continue
        kind = known.kinds[told.target]
        value = fitted(told.value, kind)
        if value is None:
            cause = f"{told.target!r} is {value_text(told.value)}, but TensorFlow's {node.type} takes a {kind} there."
            report.warn("wrong-kind", cause)
        elif value is not told.value:
            attrs[told.target] = value
            report.attrs[position] = told._replace(value=value, note=f"{told.note} TensorFlow takes a {kind}.".strip())
    return attrs


def _check(node: Node, known: Signature, report: NodeReport) -> None:
    op = f"TensorFlow's {node.type}"
    if missing := [name for name in known.kinds if name not in node.attrs and name not in known.defaults]:
        report.warn("missing-attribute", f"{op} cannot be imported without {listing(missing)}.")
    if unknown := [name for name in node.attrs if name not in known.kinds and not name.startswith("_")]:
        report.warn("unknown-attribute", f"{op} has no {listing(unknown)}, and will compute without.")
    ports = known.inputs(node.attrs)
    if ports is None:
        return
    if len(ports) != len(node.inputs):
        report.warn("input-count", f"the count of inputs is {len(node.inputs)}, but {op} takes {len(ports)}.")
        return
    for number, (port, given) in enumerate(zip(ports, node.input_descs, strict=False)):
        if port.dtype and given.dtype and port.dtype != given.dtype:
            report.warn("input-dtype", f"{op} takes {port.dtype} at input {number}, not {given.dtype}.")


def check_layouts(node: Node, report: NodeReport) -> None:
    """A compiled graph holds tensors in tiles that no TensorFlow kernel reads."""
    if any((desc.layout or "").startswith(("NC1", "NDC1", "C1", "FRACTAL")) for desc in node.input_descs):
        report.warn("device-layout", "an input has a layout of the device. Map a dump from before GE's layout passes.")
