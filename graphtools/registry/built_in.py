"""The records of the formats that come with graphtools.

A new one also needs its `recognise` in `formats/opening/signs.py`.
"""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

from graphtools.registry.record import Encoding, Format
from graphtools.registry.traits import Traits


def _lazy(name: str) -> Callable[..., Any]:
    """A function that is imported when first called, so that no format pays for the libraries of another."""
    resolved = cache(lambda: resolve_name(f"graphtools.{name}"))
    return lambda *arguments: resolved()(*arguments)


def _sign(name: str) -> Callable[..., Any]:
    return _lazy(f"formats.opening.signs:{name}")


NATIVE = Format(
    name="native",
    title="native JSON",
    recognise=_sign("is_native"),
    read=_lazy("formats.native:read"),
    write=_lazy("formats.native:write"),
    ending=".json",
    traits=Traits(reads_outer_values=True, spells_dtypes=True),
)

BUILT_IN = (
    NATIVE,
    Format(
        name="ge_proto",
        recognise=_sign("is_ge_proto"),
        read=_lazy("formats.ge.text:read"),
        write=_lazy("formats.ge.text:write"),
        lost_by_rewriting=_lazy("formats.ge.text:lost_by_rewriting"),
        ending=".txt",
        write_warnings=_lazy("formats.ge.encode:write_warnings"),
    ),
    Format(
        name="ge_onnx",
        recognise=_sign("is_ge_onnx"),
        read=_lazy("formats.ge.onnx_dump:read"),
        other_encodings=(
            Encoding("ge_onnx_binary", _sign("is_ge_onnx_binary"), _lazy("formats.ge.onnx_dump:read_binary")),
        ),
        ending=".txt",
        traits=Traits(is_lossy=True),
    ),
    Format(
        name="air",
        title=".air",
        recognise=_sign("is_air"),
        read=_lazy("formats.ge.air:read"),
        write=_lazy("formats.ge.air:write"),
        ending=".air",
        write_warnings=_lazy("formats.ge.encode:write_warnings"),
    ),
    Format(
        name="om",
        title=".om",
        recognise=_sign("is_om"),
        read=_lazy("formats.ge.om:read"),
        members=_lazy("formats.ge.om:model_names"),
        read_member=_lazy("formats.ge.om:read"),
        ending=".txt",
        traits=Traits(is_compiled=True),
    ),
    Format(
        name="atc_json",
        title="ATC JSON",
        recognise=_sign("is_atc_json"),
        read=_lazy("formats.ge.atc_json:read"),
        ending=".txt",
        traits=Traits(is_compiled=True),
    ),
    Format(
        name="torchair",
        title="TorchAir",
        recognise=_sign("is_torchair"),
        read=_lazy("formats.ge.torchair:read"),
        ending=".txt",
    ),
    Format(
        name="onnx",
        title="ONNX",
        recognise=_sign("is_onnx"),
        read=_lazy("formats.onnx:read"),
        other_encodings=(Encoding("onnx_text", _sign("is_onnx_text"), _lazy("formats.onnx:read_text")),),
        write=_lazy("formats.onnx:write"),
        ending=".onnx",
        traits=Traits(
            can_run=True,
            infers_shapes=True,
            names_tensors=True,
            has_stand_ins=True,
            shares_buffers=False,
            reads_outer_values=True,
            own_operators="ONNX",
        ),
        omissions=_lazy("formats.onnx:omissions"),
        findings=_lazy("formats.onnx.checking:checker_findings"),
        weight_files=_lazy("formats.onnx:weight_files"),
        weight_file=_lazy("formats.onnx:weight_file"),
        provenance=_lazy("formats.onnx.provenance:provenance"),
        known_values=_lazy("formats.onnx.views:known_values"),
        function_calls=_lazy("formats.onnx.functions:calls"),
        inlined=_lazy("formats.onnx.functions:inlined"),
    ),
    Format(
        name="atb",
        title="ATB JSON",
        recognise=_sign("is_atb"),
        read=_lazy("formats.atb:read"),
        ending=".json",
        traits=Traits(own_operators="ATB"),
    ),
    Format(
        name="tf_graphdef",
        title="TensorFlow GraphDef",
        recognise=_sign("is_graphdef"),
        read=_lazy("formats.tensorflow:read"),
        lost_by_rewriting=_lazy("formats.tensorflow.reader:lost_by_rewriting"),
        other_encodings=(
            Encoding("tf_graphdef_text", _sign("is_graphdef_text"), _lazy("formats.tensorflow:read_text")),
        ),
        ending=".json",
    ),
    Format(name="pb", title="TensorFlow GraphDef", write=_lazy("formats.tensorflow.pieces:write"), ending=".pb"),
    Format(name="dot", write=_lazy("drawing.dot:write_dot"), ending=".dot"),
    Format(name="svg", write=_lazy("drawing.svg:write_svg"), ending=".svg"),
)
