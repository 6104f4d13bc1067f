"""What stands between a graph and ATC, and cannot be mended from the graph alone. Each finding has its remedy."""

from collections.abc import Iterator
from dataclasses import replace

from graphtools.errors import listing
from graphtools.formats.atc.layouts import is_device_layout, layout_name, origin_of
from graphtools.formats.atc.mending import input_descriptor
from graphtools.formats.ge.file_constants import file_constant_warnings
from graphtools.formats.ge.stored_weights import constants_of
from graphtools.formats.plumbing.operators import ONNX, TENSORFLOW, foreign_operators
from graphtools.model import Descriptor, Finding, Graph, Node, Tensor, scopes, topology
from graphtools.model.faults import wiring_faults
from graphtools.model.inferred import produced_at
from graphtools.vocabulary import ops

_EARLY = "Cut a dump of an early stage, such as PreRunBegin or AfterInfershape, instead."
_REMEDIES = {
    ONNX: "ATC takes an .onnx file as it is, with --framework=5.",
    TENSORFLOW: "Map its operators to GE first, or write it as .pb, which ATC takes with --framework=3.",
}
_FUSED_MARKS = ("pass_name_ub", "_is_fusion_op", "_is_compiled_fusion_op")
_BUILT_MARKS = ("_ge_attr_op_kernel_lib_name", "tvm_magic")


def foreign_cause(graph: Graph) -> str | None:
    """Why a graph cannot be an .air that ATC takes: its operators are not GE's."""
    owner = foreign_operators(graph)
    if owner in _REMEDIES:
        return f"its operators are {owner}'s, not GE's. {_REMEDIES[owner]}"
    return f"its operators are {owner}'s, which ATC does not compile." if owner else None


def is_buffer_fused(node: Node) -> bool:
    """Whether the node is several operators in one kernel. Old dumps show that only by a scope number."""
    scope = node.attrs.get("fusion_scope")
    return any(node.attrs.get(mark) for mark in _FUSED_MARKS) or (isinstance(scope, int) and scope > 0)


def graph_inputs(graph: Graph) -> dict[str, Descriptor]:
    """What ATC is to be given for each input: the logical tensor, where one is known."""
    nodes = map(graph.nodes.__getitem__, topology(graph).of_type(ops.GRAPH_INPUTS))
    taken = {data.name: input_descriptor(graph, data) for data in nodes}
    return {name: (is_device_layout(each) and origin_of(each)) or each for name, each in taken.items()}


def obstacles(graph: Graph) -> Iterator[Finding]:
    as_ge = replace(graph, format="air")
    for scope in scopes(graph):
        yield from (fault for fault in wiring_faults(as_ge, scope) if fault.severity == "error")
        yield from _border_entries(scope.graph, scope.label)
    yield from _inputs(graph_inputs(graph))
    yield from _constants(constants_of(graph))
    for warning in file_constant_warnings(graph, graph.source):
        yield Finding("atc-file-constant", "warning", None, warning[0].upper() + warning[1:])
    yield from _stage(graph)
    yield from _outputs(graph)


def _border_entries(graph: Graph, label: str) -> Iterator[Finding]:
    """The writer brings these lists up to date after a cut. Listed outputs are checked with the wiring."""
    sides = ("input", "output") if topology(graph).of_type([ops.NET_OUTPUT]) else ("input",)
    for side in () if graph.rewired else sides:
        entries = graph.extras.get(f"ge.{side}")
        names = map(str, entries if isinstance(entries, list) else ())
        if gone := [entry for entry in names if entry.rpartition(":")[0] not in graph.positions]:
            message = f"The graph's {side} list has {listing(gone)}, which no node makes. Remove that from the list."
            yield Finding("atc-border-entry", "error", None, message, label)


def _inputs(inputs: dict[str, Descriptor]) -> Iterator[Finding]:
    if vague := [name for name, each in inputs.items() if each.dtype is None or each.shape is None]:
        message = (
            f"The type or the rank of input {listing(vague)} is unknown, and ATC takes both from the file. "
            "Cut a dump from after shape inference, such as AfterInfershape, or cut where they are known."
        )
        yield Finding("atc-unknown-input", "error", vague[0], message)
    if tiled := [name for name, each in inputs.items() if is_device_layout(each)]:
        message = (
            f"Input {listing(tiled)} is in a device layout ({layout_name(inputs[tiled[0]])}), which ATC would misread, "
            "and the file records no origin shape. Cut where the layout is a plain one, or cut an earlier stage."
        )
        yield Finding("atc-device-layout", "error", tiled[0], message)
    if loose := [name for name, each in inputs.items() if each.shape and each.elements is None]:
        message = (
            f"Input {listing(loose)} has open dimensions, so the model will be dynamic. For a static one, add "
            f"--input_shape={input_shape(inputs, 'N')!r} with a size for every N. ATC ignores it if one is -1."
        )
        yield Finding("atc-open-dimension", "warning", loose[0], message)
    if len(layouts := named_layouts(inputs)) > 1:
        message = (
            f"The inputs are in {listing(layouts)}, but ATC gives all of them the one layout of --input_format. "
            "Cut where they agree."
        )
        yield Finding("atc-mixed-layouts", "warning", None, message)


def input_shape(inputs: dict[str, Descriptor], open_size: str) -> str:
    """The value of ATC's --input_shape for the inputs of known rank."""
    shapes = {name: each.shape for name, each in inputs.items() if each.shape is not None}
    return ";".join(
        f"{name}:{','.join(str(dim) if isinstance(dim, int) and dim >= 0 else open_size for dim in dims)}"
        for name, dims in shapes.items()
    )


def untyped_outputs(mended: Graph) -> Iterator[Finding]:
    """The outputs whose dtype neither end of an edge gives. Those of inputs are an error of their own."""
    nodes = (node for scope in scopes(mended) for node in scope.graph.nodes if node.type not in ops.GRAPH_INPUTS)
    read = {port for scope in scopes(mended) for node in scope.graph.nodes for port in node.inputs}
    names = [
        node.name
        for node in nodes
        if any(not each.dtype and (node.name, number) in read for number, each in enumerate(node.outputs))
    ]
    if names:
        message = f"An output of {listing(names)} has no dtype. Give it one, unless GE's inference is sure to."
        yield Finding("atc-unknown-dtype", "warning", names[0], message)


def named_layouts(inputs: dict[str, Descriptor]) -> list[str]:
    """The plain layouts of the inputs, ND aside."""
    return sorted({layout_name(each) for each in inputs.values() if not is_device_layout(each)} - {"ND"})


def _constants(constants: list[Node]) -> Iterator[Finding]:
    empty, misfits = [], []
    for node in (node for node in constants if node.type != "FileConstant"):
        value = node.attrs.get("value")
        held, described = (len(value.read()), value.descriptor) if isinstance(value, Tensor) else (0, None)
        if not held and not (described and described.elements == 0):
            empty.append(node.name)
        elif described and described.nbytes not in (None, held):
            misfits.append(
                (node.name, f"{node.name!r} holds {held:,} bytes, and {described} takes {described.nbytes:,}")
            )
    if empty:
        message = (
            f"{len(empty):,} of {len(constants):,} constants have no bytes: {listing(empty, 3)}. "
            "Dump the graph with its weights (DUMP_GE_GRAPH=1), or open the .air or .om that has them."
        )
        yield Finding("atc-empty-constant", "error", empty[0], message)
    if misfits:
        message = (
            f"The bytes of constant {listing(name for name, _ in misfits)} do not fit the shape: {misfits[0][1]}. "
            "Correct the value, or dump the graph again."
        )
        yield Finding("atc-constant-size", "error", misfits[0][0], message)


def _stage(graph: Graph) -> Iterator[Finding]:
    nodes = [node for scope in scopes(graph) for node in scope.graph.nodes]
    if graph.traits.is_lossy:
        message = "A ge_onnx dump can lack attributes that ATC needs. Use the ge_proto dump of the same stage."
        yield Finding("atc-lossy-dump", "warning", None, message)
    if fused := [node.name for node in nodes if is_buffer_fused(node)]:
        message = f"Buffer fusion made {listing(fused, 3)} of several operators, and ATC would see only one. {_EARLY}"
        yield Finding("atc-fused-node", "warning", fused[0], message)
    if graph.traits.is_compiled or any(mark in node.attrs for node in nodes for mark in _BUILT_MARKS):
        message = f"The graph has been compiled already, and may not compile again. {_EARLY}"
        yield Finding("atc-compiled", "warning", None, message)


def _outputs(graph: Graph) -> Iterator[Finding]:
    exits = map(graph.nodes.__getitem__, topology(graph).of_type([ops.NET_OUTPUT]))
    ports = (port for node in exits for port in node.inputs if port)
    if tiled := [str(port) for port in ports if is_device_layout(produced_at(graph, port))]:
        message = (
            f"Output {listing(tiled)} is in a device layout, while a file for ATC takes its inputs in the origin "
            "layout. Look at what the compiled model gives before feeding it to the next piece."
        )
        yield Finding("atc-device-output", "note", None, message)
