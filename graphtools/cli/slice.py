from argparse import ArgumentParser, Namespace

from graphtools import GraphToolsError, Slice, runtime, save_slice, slice_graph
from graphtools.cli.source import add_cut_arguments, add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table
from graphtools.formats.export import io_mapping, with_export_warnings
from graphtools.slicing import STAGES
from graphtools.weights import half_weights

_MOST_WEIGHTS_TO_SHOW_A_CUT = 400_000_000


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    add_cut_arguments(parser)
    parser.add_argument("--stop-after", choices=STAGES, default="describe", help="the last stage to run")
    parser.add_argument("--out", metavar="DIR", help="write both halves and io_mapping.json here")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--inputs", metavar="X.npz", help="recover an ONNX model's shapes on these inputs")
    how.add_argument("--no-probe", action="store_true", help="do not run an ONNX model to recover shapes")


def run(arguments: Namespace) -> int:
    cut = slice_graph(
        open_graph(arguments),
        arguments.cut,
        exact=arguments.exact,
        stop_after=arguments.stop_after,
        subgraph=arguments.graph,
    )
    if arguments.inputs and cut.graph.format != "onnx":
        raise GraphToolsError("--inputs is for ONNX models; no other format can be run here.")
    feeds = runtime.fit_feeds(cut.graph, runtime.read_feeds(arguments.inputs)) if arguments.inputs else None
    if not arguments.no_probe:
        cut = runtime.probe_boundary(
            cut, feeds, max_weight_bytes=None if arguments.out else _MOST_WEIGHTS_TO_SHOW_A_CUT
        )
    cut = with_export_warnings(cut)
    written = save_slice(cut, arguments.out) if arguments.out else []
    for warning in cut.warnings:
        complain("warning", warning.message)
    if arguments.json:
        print_json(io_mapping(cut))
    else:
        _print_mapping(cut)
        print_table(("wrote", path) for path in written)
    return 0


def _print_mapping(cut: Slice) -> None:
    sliced, remaining = (f", {size:,} bytes of weights" if size else "" for size in half_weights(cut))
    unsized = len({link.output_index for link in cut.links if link.descriptor.nbytes is None})
    print_table(
        [
            ("sliced", f"{len(cut.sliced.nodes)} nodes{sliced}"),
            ("remaining", f"{len(cut.remaining.nodes)} nodes{remaining}" if cut.remaining else "nothing"),
            (
                "crossing",
                f"{cut.crossing_bytes:,} bytes" + f", not counting {unsized} of no fixed size" * bool(unsized),
            ),
            ("copied", ", ".join(cut.boundary.copied) or None),
            (
                "control",
                ", ".join(f"{source} -> {target}" for source, target in cut.boundary.control) or None,
            ),
        ]
    )
    if cut.links:
        print()
        rows = (
            (
                k.output_index,
                k.input_index,
                k.tensor,
                k.descriptor,
                k.descriptor.nbytes,
                ", ".join(map(str, k.consumers)),
            )
            for k in cut.links
        )
        print_table(rows, ("out", "in", "tensor", "type", "bytes", "consumers"))
