"""Plant 30 faults in five kinds of twin of MiniLM, and see whom `bisect --against` blames on its own seeded inputs.

Arguments: the kinds to try (default: all).
"""

import logging
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.float16 import convert_float_to_float16

from benchmarks.faults import make_inputs, nodes_by_place, plant, run, shows
from benchmarks.models import model_path
from graphtools import load
from graphtools.bisection.against import bisect_against

PLACES = ("main", "main", "weight", "mask", "operator", "row")
OTHER_OPERATOR = {"Add": "Sub", "Sub": "Add", "Mul": "Div", "Div": "Mul"}


def float16(model: onnx.ModelProto, path: Path) -> None:
    onnx.save(convert_float_to_float16(model, keep_io_types=True), path)


def optimised(model: onnx.ModelProto, path: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath, options.log_severity_level = str(path), 4
    onnxruntime.InferenceSession(model.SerializeToString(), options)


def renamed(model: onnx.ModelProto, path: Path) -> None:
    graph, names = model.graph, {"": ""}
    for each in (*graph.input, *graph.initializer, *graph.output, *graph.value_info):
        each.name = names.setdefault(each.name, f"t{len(names)}")
    for number, node in enumerate(graph.node):
        node.name = f"n{number}"
        for tensors in (node.input, node.output):
            tensors[:] = [names.setdefault(name, f"t{len(names)}") for name in tensors]
    onnx.save(model, path)


KINDS = {"plain": onnx.save, "float16": float16, "optimised": optimised, "quantised": quantize_dynamic}
KINDS["renamed"] = renamed


def copy_of(model: onnx.ModelProto) -> onnx.ModelProto:
    return onnx.ModelProto.FromString(model.SerializeToString())


def faulty(model: onnx.ModelProto, place: str, golden: dict, chance: random.Random) -> tuple[onnx.ModelProto, set[str]]:
    """A twin with one fault, and the names that are right to give for it."""
    nodes, places = model.graph.node, nodes_by_place(model, golden)
    if place == "row":
        twin = copy_of(model)
        table = max(twin.graph.initializer, key=lambda weight: weight.dims[:1])
        rows = numpy_helper.to_array(table).copy()
        rows[chance.randrange(2000, len(rows))] = 0
        table.CopyFrom(numpy_helper.from_array(rows, table.name))
        return twin, {table.name, next(node.name for node in nodes if table.name in node.input)}
    while True:
        if place == "operator":
            index = chance.choice([index for index in places["main"] if nodes[index].op_type in OTHER_OPERATOR])
            twin = copy_of(model)
            twin.graph.node[index].op_type = OTHER_OPERATOR[nodes[index].op_type]
        else:
            twin = plant(model, index := chance.choice(places[place]), place, golden)
        if shows(twin, make_inputs(), golden):
            return twin, {nodes[index].name, *(set(nodes[index].input) - set(golden) if place == "weight" else ())}


def main() -> None:
    logging.disable(logging.WARNING)
    path = model_path("minilm")
    model, graph, inputs, tally = onnx.load(path), load(path), make_inputs(), Counter()
    golden = inputs | run(model, inputs, [name for node in model.graph.node for name in node.output])
    with tempfile.TemporaryDirectory() as folder:
        for kind in sys.argv[1:] or KINDS:
            chance = random.Random(kind)
            for place in (None, *PLACES):
                twin, right = faulty(model, place, golden, chance) if place else (copy_of(model), set())
                KINDS[kind](twin, file := Path(folder, f"{kind}-{place}.onnx"))
                found = bisect_against(graph, load(file))
                search, listed = found.searches[0], {n for names in (found.differences or {}).values() for n in names}
                if search.has_fault:
                    named = "named" if search.culprit else "named among several"
                    verdict = named if right & set(search.suspects) else "WRONGLY BLAMED"
                else:
                    verdict = "faultless" if not place else "not reached, listed" if right & listed else "MISSED"
                tally[verdict] += 1
                print(f"{kind:<10}{place or '-':<9}{verdict:<21}{max(right, default='', key=len):<60}", flush=True)
                if verdict != "named" and search.has_fault:
                    print(f"    {search.summary} {found.faults[0].detail}")
                file.unlink()
    print(", ".join(f"{verdict}: {count}" for verdict, count in tally.items()))


if __name__ == "__main__":
    main()
