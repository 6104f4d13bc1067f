import math
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from graphtools import Graph, GraphToolsError, load
from graphtools.cli.against import add_setting_arguments, setting_from
from graphtools.cli.source import add_file_arguments, open_graph, progress_line
from graphtools.cli.terminal import print_json, print_table, printable
from graphtools.formats import replaceable_files
from graphtools.formats.saving.staging import staged
from graphtools.repairing import Repair, in_float16, repair
from graphtools.repairing.report import plain_db

_NOT_ON_CANN = "That flag is from ATC's guide, and was not run on CANN."


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    twin = parser.add_mutually_exclusive_group(required=True)
    twin.add_argument("--against", metavar="TWIN", help="the edited, quantised or 16-bit ONNX model to mend")
    twin.add_argument("--to", choices=["float16"], help="make that twin here, with onnxruntime's converter")
    parser.add_argument("--out", required=True, metavar="OUT.onnx", help="where to write the mixed model")
    parser.add_argument("--list", metavar="FILE", help="write the restored nodes' names, for a quantiser or for ATC")
    add_setting_arguments(parser, is_repair=True)


def run(arguments: Namespace) -> int:
    out, listed = Path(arguments.out), arguments.list and Path(arguments.list)
    if out.suffix.lower() != ".onnx":
        raise GraphToolsError(f"{out}: the mixed model is ONNX, so its name must end in .onnx.")
    if listed and listed.resolve() == out.resolve():
        raise GraphToolsError(f"{out}: --list and --out name one file.")
    model = open_graph(arguments)
    setting, twin = setting_from(arguments, model), load(arguments.against) if arguments.against else None
    replaceable_files(model, [out, *([listed] if listed else [])])  # refused now, rather than after a long search
    if listed and listed.is_file() and not _is_list_of_nodes(listed, model):
        raise GraphToolsError(
            f"{listed}: this file is no list of the model's nodes, and would be lost. Choose another."
        )
    with progress_line() as progress:
        found = repair(model, twin or in_float16(model), out, progress=progress, **setting)
    flag = listed and f"--keep_dtype={shlex.quote(str(listed))}"
    if listed:
        with staged(listed.parent) as scratch:
            (scratch / listed.name).write_text(found.name_list, "utf-8")
    if arguments.json:
        print_json(found.to_json() | ({"atc_flag": flag, "atc_note": _NOT_ON_CANN} if flag else {}))
    else:
        _print(found)
        print_table([("wrote", out), *([("wrote", listed), ("for atc", f"{flag}  {_NOT_ON_CANN}")] if flag else [])])
    return int(not found.met)


def _is_list_of_nodes(file: Path, model: Graph) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        return all(line.rstrip("\n") in model.positions for line in lines)


def _print(found: Repair) -> None:
    print(printable(found.summary), end="\n\n")
    if found.groups:
        groups = ((each.title, len(each.gains), each.gain_text, each.added_bytes) for each in found.groups)
        print_table(groups, ("restored", "nodes", "each gains", "bytes added"))
        print()
    judged = (
        (each.way, each.samples, _db(each.outcome.figure), "yes" if each.is_met else "no") for each in found.judgements
    )
    print_table(judged, ("the written file", "samples", "dB", "met"))
    if further := [
        each for each in found.curve if set(each.restored) > set(found.restored) and found.target_db is None
    ]:
        print()
        rows = ((_db(each.sqnr_db), len(each.restored), each.weight_bytes) for each in further[-6:])
        print_table(rows, ("further dB", "nodes restored", "weight bytes"))
    print("", *map(printable, found.notes), sep="\n")


def _db(db: float) -> str:
    if math.isnan(db):
        return "-"
    return "broken" if (plain := plain_db(db)) is None else f"{plain:.1f}"
