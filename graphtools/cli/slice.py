from argparse import ArgumentParser, Namespace

from graphtools import Slice, save_slice, slice_graph
from graphtools.cli.source import add_cut_arguments, add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table
from graphtools.slicing import STAGES


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    add_cut_arguments(parser)
    parser.add_argument("--stop-after", choices=STAGES, default="describe", help="the last stage to run")
    parser.add_argument("--out", metavar="DIR", help="write both halves and io_mapping.json here")
    parser.add_argument("--no-probe", action="store_true", help="do not run an ONNX model to recover shapes")


def run(arguments: Namespace) -> int:
    cut = slice_graph(
        open_graph(arguments),
        arguments.cut,
        exact=arguments.exact,
        stop_after=arguments.stop_after,
        subgraph=arguments.graph,
    )
    written = save_slice(cut, arguments.out) if arguments.out else []
    for warning in cut.warnings:
        complain("warning", warning.message)
    if arguments.json:
        print_json(cut.to_json())
    else:
        _print_mapping(cut)
        print_table(("wrote", path) for path in written)
    return 0


def _print_mapping(cut: Slice) -> None:
    print_table(
        [
            ("sliced", f"{len(cut.sliced.nodes)} nodes"),
            ("remaining", f"{len(cut.remaining.nodes)} nodes" if cut.remaining else "nothing"),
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
