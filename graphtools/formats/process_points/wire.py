"""Process points to and from protobuf."""

from pathlib import Path

from graphtools.errors import FormatError
from graphtools.formats.ge.schema import AttrDef
from graphtools.formats.ge.values import decode_attr, encode_attr
from graphtools.formats.plumbing.protobuf import Message, message_classes, parse_binary, serialise
from graphtools.formats.process_points.point import TYPES, Function, ProcessPoint
from graphtools.model import Port

_MESSAGE = message_classes(Path(__file__).with_name("process_point.proto"))["ProcessPoint"]


def decode(data: bytes) -> ProcessPoint:
    return _from_message(parse_binary(_MESSAGE, data))


def encode(point: ProcessPoint) -> bytes:
    return serialise(_to_message(point))


def _from_message(message: Message) -> ProcessPoint:
    return ProcessPoint(
        name=message.name,
        type=TYPES[message.type] if 0 <= message.type < len(TYPES) else "INVALID",
        compile_cfg_file=message.compile_cfg_file,
        funcs=tuple(Function(each.name, tuple(each.in_index), tuple(each.out_index)) for each in message.funcs),
        graphs=tuple(message.graphs),
        invoke_pps={key: _from_message(message.invoke_pps[key]) for key in sorted(message.invoke_pps)},
        in_edges=tuple(Port(edge.node_name, edge.index) for edge in message.in_edges),
        out_edges=tuple(Port(edge.node_name, edge.index) for edge in message.out_edges),
        attrs={name: decode_attr(parse_binary(AttrDef, data)) for name, data in sorted(message.attrs.items())},
        is_built_in=message.is_built_in,
        pp_extend_attrs=dict(sorted(message.pp_extend_attrs.items())),
    )


def _to_message(point: ProcessPoint) -> Message:
    attrs = {name: AttrDef() for name in point.attrs}
    for name, value in point.attrs.items():
        try:
            encode_attr(name, value, attrs[name])
        except (TypeError, ValueError, OverflowError) as error:
            raise FormatError(f"attribute {name!r} of {point.name!r} has no form in GE: {error}") from error
    return _MESSAGE(
        name=point.name,
        type=TYPES.index(point.type),
        compile_cfg_file=point.compile_cfg_file,
        funcs=[function._asdict() for function in point.funcs],
        graphs=point.graphs,
        invoke_pps={key: _to_message(invoked) for key, invoked in point.invoke_pps.items()},
        in_edges=[{"node_name": node, "index": number} for node, number in point.in_edges],
        out_edges=[{"node_name": node, "index": number} for node, number in point.out_edges],
        attrs={name: serialise(attr) for name, attr in attrs.items()},
        is_built_in=point.is_built_in,
        pp_extend_attrs=point.pp_extend_attrs,
    )
