from argparse import ArgumentParser, Namespace

from graphtools import Link, Port, Slice, runtime, save_slice, slice_graph
from graphtools.checks import with_rule_errors
from graphtools.cli.atc import add_format_argument, check_format, print_commands, tell_problems, with_atc
from graphtools.cli.options import (
    add_cut_modifiers,
    add_dim_argument,
    add_run_arguments,
    add_type_argument,
    read_inputs,
)
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table
from graphtools.formats import io_mapping, with_export_warnings
from graphtools.formats.atc.files import asks_for_graphdefs, atc_files
from graphtools.formats.saving.export import halves_by_stem
from graphtools.model.formulas import bytes_formula
from graphtools.search.crossing import CrossingSize, crossing_sizes, crossing_total, measure_crossing
from graphtools.search.sizes import Sizes, check_dims
from graphtools.slicing import STAGES
from graphtools.slicing.passable import passable
from graphtools.slicing.stated import parse_statement, with_types
from graphtools.slicing.weights import half_weights

_MOST_WEIGHTS_TO_SHOW_A_CUT = 400_000_000


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "--cut", action="append", required=True, metavar="NAME", help="cut after this node or block; repeatable"
    )
    add_cut_modifiers(parser)
    parser.add_argument("--stop-after", choices=STAGES, default="describe", help="the last stage to run")
    parser.add_argument("--out", metavar="DIR", help="write both halves and io_mapping.json here")
    add_format_argument(parser, "the halves")
    add_dim_argument(parser, "bytes are a formula")
    add_run_arguments(parser)
    add_type_argument(parser)


def run(arguments: Namespace) -> int:
    cut = slice_graph(
        with_types(open_graph(arguments), dict(map(parse_statement, arguments.types))),
        arguments.cut,
        exact=arguments.exact,
        stop_after=arguments.stop_after,
        subgraph=arguments.graph,
    )
    check_format(arguments, cut.graph)
    if asks_for_graphdefs(arguments.format) and not arguments.exact:
        cut = passable(cut)
    check_dims(cut.graph, dims := dict(arguments.dim))
    feeds = read_inputs(cut.root, arguments.inputs, arguments.graph) if arguments.inputs else None
    measured = None
    if not arguments.no_probe:
        most_weights = None if arguments.out else _MOST_WEIGHTS_TO_SHOW_A_CUT
        cut = runtime.probe_boundary(cut, feeds, sizes=dims, max_weight_bytes=most_weights)
        measured = measure_crossing(cut, dims, feeds)
    cut = with_export_warnings(with_rule_errors(cut))
    written = save_slice(cut, arguments.out, format=arguments.format) if arguments.out else []
    for warning in (*cut.warnings, *(measured.warnings if measured else ())):
        complain("warning", warning.message)
    files = atc_files(halves_by_stem(cut), arguments.out or "") if arguments.format else []
    tell_problems(files)
    if arguments.json:
        print_json(with_atc(io_mapping(cut), files) | ({"at_dims": _at_dims(cut, dims, measured)} if dims else {}))
    else:
        _print_mapping(cut, crossing_sizes(cut, dims, measured))
        print_table(("wrote", path) for path in written)
        print_commands(files if written else [])
    return 0


def _at_dims(cut: Slice, dims: dict[str, int], measured: Sizes | None) -> dict[str, object]:
    found = crossing_sizes(cut, dims, measured)
    sizes = {link.tensor: found[link.source] for link in cut.links}
    remarks = {
        "measured": [tensor for tensor, size in sizes.items() if size.is_measured],
        "data_dependent": [tensor for tensor, size in sizes.items() if size.depends_on_data],
    }
    counts = {tensor: size.descriptor.nbytes for tensor, size in sizes.items()}
    return {"dims": dims, "bytes": counts} | (remarks if any(remarks.values()) else {})


def _print_mapping(cut: Slice, sizes: dict[Port, CrossingSize]) -> None:
    sliced, remaining = (f", {size:,} bytes of weights" if size else "" for size in half_weights(cut))
    known, unknown = crossing_total(sizes.values())
    uncounted = f", not counting {unknown} of unknown size" if unknown else ""
    control = ", ".join(f"{source} -> {target}" for source, target in cut.boundary.control)
    print_table(
        [
            ("sliced", f"{len(cut.sliced.nodes)} nodes{sliced}"),
            ("remaining", f"{len(cut.remaining.nodes)} nodes{remaining}" if cut.remaining else "nothing"),
            ("crossing", f"{bytes_formula(known)} bytes{uncounted}"),
            ("copied", ", ".join(cut.boundary.copied) or None),
            ("control", control or None),
        ]
    )
    if cut.links:
        print()
        print_table(
            (_link_row(link, sizes[link.source]) for link in cut.links),
            ("out", "in", "tensor", "type", "bytes", "consumers"),
        )


def _link_row(link: Link, size: CrossingSize) -> tuple[object, ...]:
    consumers = ", ".join(map(str, link.consumers))
    count = size.text or None if size.remark or size.descriptor.nbytes is None else size.descriptor.nbytes
    tensor = size.descriptor if size.is_measured else link.descriptor
    return link.output_index, link.input_index, link.tensor, tensor, count, consumers
