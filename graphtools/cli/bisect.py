import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphtools import Graph, GraphToolsError
from graphtools.bisection import (
    Bisection,
    Reproducer,
    Trial,
    check_report_folder,
    command_judge,
    reproduce,
    save_report,
)
from graphtools.bisection.report import reproducers_by_stem
from graphtools.checks import rule_errors
from graphtools.cli.against import SETTINGS, SIDES, add_setting_arguments, setting_from, side_from
from graphtools.cli.atc import add_format_argument, check_format, print_commands, tell_problems, with_atc
from graphtools.cli.options import read_inputs
from graphtools.cli.source import add_file_arguments, open_graph, progress_line
from graphtools.cli.terminal import complain, print_json, print_table, printable
from graphtools.errors import listing
from graphtools.formats.atc.files import atc_files
from graphtools.model import find_scope
from graphtools.session import Session, load_session, save_as_new, save_session, source_hash
from graphtools.slicing import cut_target
from graphtools.slicing.inherited import inherited_faults

_ONLY_WITH = {
    "check": ("on_timeout", "session", "graph", "no_probe", "format"),
    "against": (*SETTINGS, "compiled", "faults", "masked"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    judges = parser.add_mutually_exclusive_group(required=True)
    judges.add_argument("--check", metavar="'CMD {}'", help="judge each probe: exit 0 good, 125 cannot tell, else bad")
    judges.add_argument("--against", metavar="SIDE", help=SIDES)
    parser.add_argument("--out", metavar="DIR", help="write the reproducer and bisection.json here")

    check = parser.add_argument_group("with --check")
    check.add_argument("--on-timeout", choices=("skip", "bad"), help="what running out of time means (default: skip)")
    check.add_argument("--session", metavar="FILE", help="keep the answers here, and go on from those that it has")
    check.add_argument("--graph", metavar="NAME", help="bisect this subgraph as a graph of its own")
    check.add_argument(
        "--no-probe", action="store_true", default=None, help="never run an ONNX model to find its shapes"
    )
    add_format_argument(check, "the probes and the reproducer", ("air",))

    against = parser.add_argument_group("with --against")
    against.add_argument("--faults", type=int, metavar="N", help="go on past the first fault, to at most N")
    against.add_argument("--masked", action="store_true", default=None, help="count faults that reach no output too")
    add_setting_arguments(parser)


def run(arguments: Namespace) -> int:
    other_judge = "check" if arguments.check is None else "against"
    if stray := list(_given(arguments, *_ONLY_WITH[other_judge])):
        raise GraphToolsError(f"--{stray[0].replace('_', '-')} only works with --{other_judge}.")
    if arguments.out:
        read = [arguments.file, arguments.against, arguments.session, *(arguments.inputs or ())]
        check_report_folder(arguments.out, filter(None, read))
    graph = open_graph(arguments)
    check_format(arguments, graph)
    report, reproducers = _against(arguments, graph) if arguments.check is None else _check(arguments, graph)
    written = save_report(report, reproducers, arguments.out, format=arguments.format) if arguments.out else []
    files = atc_files(reproducers_by_stem(reproducers), arguments.out) if arguments.format and reproducers else []
    tell_problems(files)
    if arguments.json:
        print_json(with_atc({**report, "reproducers": [each.to_json() for each in reproducers]}, files))
    else:
        _print_report(report, reproducers, written)
        print_commands(files)
    return int(report["culprit"] is None)


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names if getattr(arguments, name) is not None}


def _check(arguments: Namespace, graph: Graph) -> tuple[dict[str, Any], list[Reproducer]]:
    if len(arguments.inputs or ()) > 1:
        raise GraphToolsError("--check takes one --inputs: the values for the reproducer.")
    target = cut_target(graph, find_scope(graph, arguments.graph))
    feeds = read_inputs(graph, arguments.inputs[0], arguments.graph) if arguments.inputs else None
    if arguments.dim and feeds is None:
        from graphtools.runtime import make_feeds

        feeds = make_feeds(target, sizes=dict(arguments.dim))
    for fault in (*inherited_faults(target), *rule_errors(target)):
        complain("warning", fault.message)
    if arguments.format:
        tell_problems(whole := atc_files({"probe": target}))
        complain("note", f"a probe compiles with: {whole[0]['command']}")
    may_run = not arguments.no_probe
    options = _given(arguments, "timeout", "on_timeout", "format")
    judge = command_judge(arguments.check, feeds=feeds, run=may_run, **options)
    session = _session(arguments, graph) if arguments.session else None

    def on_trial(search: Bisection) -> None:
        _print_trial(search, len(search.trials))
        if session:
            save_session(replace(session, answers=search.trials), arguments.session)

    def on_stale(old: Trial, new: Trial) -> None:
        nonlocal session
        assert session
        copy = save_as_new(session, Path(arguments.session).with_suffix(".earlier"))
        change = f"a probe that was {old.verdict} is now {new.verdict}"
        complain("warning", f"{change}, so the saved answers no longer hold. They are kept in {copy}")
        session = replace(session, sha256=source_hash(graph))

    search = Bisection(target, session.answers if session else ()).resume(judge, on_trial, on_stale)
    wanted = arguments.out and search.has_fault
    return search.to_json(), [reproduce(search, judge, feeds, run=may_run)] if wanted else []


def _session(arguments: Namespace, graph: Graph) -> Session:
    """The saved session or a new one. It is written at once, so that a bad path is refused before the search."""
    session, file = Session(subgraph=arguments.graph), Path(arguments.file)
    if Path(arguments.session).exists():
        saved = load_session(arguments.session)
        if saved.subgraph != arguments.graph:
            remedy = "Leave out --graph" if saved.subgraph is None else f"Add --graph {saved.subgraph!r}"
            raise GraphToolsError(f"the session is about another graph of this file. {remedy}, or start a new one.")
        session, warnings = saved.fit(graph)
        for warning in warnings:
            complain("warning", warning)
        is_same_place = saved.path and (saved.path.resolve(), saved.member) == (file.resolve(), arguments.dump)
        if session != saved or (warnings and not is_same_place):  # perhaps the wrong graph was named
            copy = save_as_new(saved, Path(arguments.session).with_suffix(".earlier"))
            complain("note", f"the session as it was is kept in {copy}")
        complain("note", f"going on from {len(session.answers)} saved answers in {arguments.session}")
    # Old answers keep the old hash, so that the warning stays for as long as they do.
    sha256 = session.sha256 if session.answers else source_hash(graph)
    session = replace(session, path=file, member=arguments.dump, sample=None, sha256=sha256)
    save_session(session, arguments.session)
    return session


def _against(arguments: Namespace, graph: Graph) -> tuple[dict[str, Any], list[Reproducer]]:
    from graphtools.bisection.against import bisect_against

    options = setting_from(arguments, graph) | _given(arguments, "faults", "masked")
    other = side_from(arguments)
    with progress_line() as progress:
        found = bisect_against(graph, other, progress=progress, **options)
    return found.to_json(), [fault.reproducer() for fault in found.faults] if arguments.out else []


def _print_trial(search: Bisection, number: int) -> None:
    after, verdict, detail = search.trials[-1]
    place = "the inputs alone" if after is None else f"up to {after!r}"
    print(printable(f"probe {number}: {verdict:<4} {place}: {detail}"), file=sys.stderr, flush=True)


def _print_report(report: dict[str, Any], reproducers: list[Reproducer], written: list[Path]) -> None:
    print(printable(report["summary"]), end="\n\n")
    effort = ("experiments", report["experiments"]) if "experiments" in report else ("probes", len(report["trials"]))
    rows = [
        ("culprit", report["culprit"]) if len(report["suspects"]) < 2 else ("among", listing(report["suspects"])),
        effort,
    ]
    for number, fault in enumerate(report.get("faults", ())[1:], 2):
        rows.append((f"fault {number}", f"{fault['culprit'] or ' or '.join(fault['suspects'])}: {fault['detail']}"))
    if strange := report.get("first_non_finite"):
        rows.append(("NaN or Inf", f"first at {strange['node']}: {strange['detail']}"))
    if "rtol" in report:
        scaled = " of each tensor's mean magnitude" if report["scaled"] else ""
        rows.append(
            ("compared", f"samples {report['samples']}, rtol {report['rtol']:g}, atol {report['atol']:g}{scaled}")
        )
    rows += [("note", note) for note in report.get("notes", ())]
    rows += [("reproducer", each.summary) for each in reproducers]
    print_table([*rows, *(("wrote", path) for path in written)])
