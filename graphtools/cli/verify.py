from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from graphtools import GraphToolsError, runtime, slice_graph
from graphtools.checks import cut_problems, with_rule_errors
from graphtools.cli.chain import add_chain_arguments, chain_from, graph_to_chain
from graphtools.cli.options import add_cut_modifiers, add_type_argument, dimension
from graphtools.cli.source import add_file_arguments
from graphtools.cli.terminal import complain, print_json, print_table
from graphtools.formats import replaceable_files
from graphtools.search import verify_chain_structure


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    add_chain_arguments(parser, "cut after this node; repeatable")
    add_cut_modifiers(parser)
    add_type_argument(parser)
    parser.add_argument("--chain", action="store_true", help="make a chain with a boundary after each --cut")
    numeric = parser.add_argument_group("running an ONNX model")
    numeric.add_argument(
        "--inputs", action="append", metavar="X.npz", help="run on these inputs instead of seeded ones; repeatable"
    )
    numeric.add_argument(
        "--dim", action="append", type=dimension, default=[], metavar="NAME=N", help="fix a symbolic dimension"
    )
    numeric.add_argument("--seed", type=int, default=0, help="the seed of the inputs (default: 0)")
    numeric.add_argument("--tolerance", type=float, metavar="SHARE", help="of an output's largest value (default: 0)")
    numeric.add_argument("--save-boundary", metavar="OUT.npz", help="save the inputs of the last piece")
    numeric.add_argument("--no-run", action="store_true", help="check the structure only")


def run(arguments: Namespace) -> int:
    graph = graph_to_chain(arguments)
    is_run = graph.traits.can_run and not arguments.no_run
    if not is_run and (arguments.inputs or arguments.dim or arguments.save_boundary):
        raise GraphToolsError("--inputs, --dim and --save-boundary need an ONNX model that is run. Leave them out.")
    samples = [sample for path in arguments.inputs or () for sample in runtime.read_samples(path)]
    feeds = samples[0] if samples else None
    if arguments.save_boundary:  # refused now, rather than after a long run
        replaceable_files(graph, [Path(arguments.save_boundary)])
        if len(samples) > 1:
            complain("warning", f"--save-boundary saves the values for {arguments.inputs[0]} alone.")
    check: Callable[..., runtime.NumericReport] | None
    if arguments.chain or not arguments.cut:
        if arguments.exact or arguments.graph:
            raise GraphToolsError("--exact and --graph apply to one cut, not to a chain.")
        chain = chain_from(graph, arguments, feeds=feeds, probe=is_run)
        problems, warnings = verify_chain_structure(chain), chain.warnings
        check = partial(runtime.verify_numeric, graph, chain.pieces, feeds=samples or None) if is_run else None
    else:
        cut = slice_graph(graph, arguments.cut, exact=arguments.exact, subgraph=arguments.graph)
        if cut.is_whole:
            complain("warning", "The cut takes the whole graph, so it is only compared with itself.")
        if cut.scope.parent:
            samples = [runtime.subgraph_feeds(graph, cut.scope, each) for each in samples]
        cut = with_rule_errors(
            runtime.probe_boundary(cut, samples[0] if samples else None, sizes=dict(arguments.dim)) if is_run else cut
        )
        problems, warnings = cut_problems(cut), cut.warnings
        check = partial(runtime.verify_cut, cut, samples) if is_run else None
    for warning in warnings:
        complain("warning", warning.message)
    report = None
    if check:
        report = check(sizes=dict(arguments.dim), seed=arguments.seed, tolerance=arguments.tolerance)
        _save_boundary(report, arguments.save_boundary)
    if arguments.json:
        print_json({"structural": not problems, "problems": problems, "numeric": report and report.to_json()})
    else:
        _print_verdicts(problems, report)
    return int(bool(problems) or (report is not None and (not report.passed or report.is_inconclusive)))


def _save_boundary(report: runtime.NumericReport, path: str | None) -> None:
    if path and report.runs and report.runs[0].crossing:
        runtime.save_feeds(report.runs[0].crossing[-1], path)
    elif path:
        complain("warning", f"no tensor crossed a cut, so {path} was not written.")


def _print_verdicts(problems: list[str], report: runtime.NumericReport | None) -> None:
    rows = [("structural", "failed" if problems else "passed"), *(("", problem) for problem in problems)]
    if report:
        verdict = "inconclusive" if report.is_inconclusive else report.verdict
        rows += [("numeric", verdict), *(("", text) for text in (report.reason, *report.notes) if text)]
    print_table(rows)
    if report is None:
        return
    for run in report.runs:
        print()
        print_table([("inputs", ", ".join(f"{name}{list(shape)}" for name, shape in run.inputs.items()))])
        differences = ((each.name, report.difference_text(each)) for each in run.outputs)
        print_table(differences, ("output", "largest difference"))
        tensors = (
            (
                t.name,
                f"{t.dtype}{list(t.shape)}",
                t.nbytes,
                _number(t.minimum),
                _number(t.maximum),
                t.nan_count,
                t.inf_count,
            )
            for t in run.boundary
        )
        print_table(tensors, ("boundary tensor", "type", "bytes", "min", "max", "NaNs", "Infs") if run.boundary else ())


def _number(value: float | None) -> str | None:
    return None if value is None else f"{value:.6g}"
