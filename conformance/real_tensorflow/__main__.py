"""Have TensorFlow import and run what `graphtools map-ops` writes, and compare the results.

Usage: python -m conformance.real_tensorflow GRAPHTOOLS, where GRAPHTOOLS is the command's path.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

from conformance.real_tensorflow import frozen, ge_graphs, references, written

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_graphs"
v1 = tf.compat.v1
random = np.random.default_rng(0)
entries_used = set()


def graphtools(*words):
    done = subprocess.run([sys.argv[1], *map(str, words), "--json"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def mapped(source, out, *, may_warn=False):
    report = graphtools("map-ops", source, "--out", out)
    assert may_warn or not report["unmapped"], report["unmapped"]
    problems = [each for node in report["nodes"] for each in node["problems"] if each["severity"] != "note"]
    assert may_warn or not problems, report["warnings"]
    entries_used.update(node["entry"] for node in report["nodes"])
    return report


def parsed(path):
    if path.suffix == ".pb":
        return v1.GraphDef.FromString(path.read_bytes())
    return text_format.Parse(path.read_text("utf-8"), v1.GraphDef())


def run(path, feeds, fetches):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(parsed(path), name="")
        return session.run(list(fetches), feeds)


def difference(results, expected, tolerance):
    for result, wanted in zip(results, expected, strict=True):
        assert np.shape(result) == np.shape(wanted), (np.shape(result), np.shape(wanted))
        np.testing.assert_allclose(result, wanted, rtol=tolerance, atol=tolerance)
    return max(np.abs(np.float64(a) - np.float64(b)).max() for a, b in zip(results, expected, strict=True))


def against_numpy(source, inputs, expected, out):
    report = mapped(source, out)
    return difference(run(out, dict(zip(report["inputs"], inputs, strict=True)), report["outputs"]), expected, 2e-5)


def sample_networks(folder):
    shapes = {"small_convnet": [(3, 3, 12, 12)], "small_transformer": [(3, 4, 8), (4, 4)]}
    for name, input_shapes in shapes.items():
        source = SAMPLES / f"{name}.json"
        inputs = [random.normal(size=shape).astype("float32") for shape in input_shapes]
        expected = [getattr(references, name)(references.weights(source), *inputs)]
        for ending in (".pb", ".pbtxt"):
            yield f"{name} as {ending}, against numpy", against_numpy(source, inputs, expected, folder / f"g{ending}")
        mapped(folder / "g.pb", folder / "ge.txt")
        yield f"{name} to GE and back again", against_numpy(folder / "ge.txt", inputs, expected, folder / "g.pb")


def ge_operators(folder):
    x = random.normal(size=(2, 4, 5, 5)).astype("float32")
    for build in (ge_graphs.operators, ge_graphs.control_flow, ge_graphs.loop_with_attribute_inputs):
        nodes, expected = build(x)
        (folder / "ge.json").write_text(json.dumps({"nodes": nodes}), "utf-8")
        yield f"GE {build.__name__}, against numpy", against_numpy(folder / "ge.json", [x], expected, folder / "g.pb")


def write_with_tensorflow(build, path, **options):
    """Returns feeds and the names to fetch."""
    with tf.Graph().as_default() as graph:
        fetches = [tensor.name for tensor in build()]
    tf.io.write_graph(graph.as_graph_def(**options), str(path.parent), path.name, as_text=path.suffix == ".pbtxt")
    inputs = [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]
    return {x.name: random.uniform(0.2, 2, [size or 2 for size in x.shape]) for x in inputs}, fetches


def round_trips(folder):
    for build in (written.network, written.loops, written.operators, written.functions):
        has_functions = build is written.functions
        routes = [(".pb", ".json")]
        if not has_functions:  # only a native file keeps them
            routes += [(".pbtxt", ".txt"), (".pb", ".air")]
        for ending, through in routes:
            source = folder / f"written{ending}"
            feeds, fetches = write_with_tensorflow(build, source, add_shapes=through != ".air")
            mapped(source, folder / f"ge{through}", may_warn=has_functions)
            mapped(folder / f"ge{through}", folder / "back.pb", may_warn=has_functions)
            results, expected = run(folder / "back.pb", feeds, fetches), run(source, feeds, fetches)
            assert [np.asarray(each).dtype for each in results] == [np.asarray(each).dtype for each in expected]
            yield f"TensorFlow's {build.__name__}{ending} to GE {through} and back", difference(results, expected, 0)


def halves(folder):
    source, feeds = SAMPLES / "tensorflow_loop.pbtxt", {"x:0": [1, 2, 3, 4], "steps:0": 6}
    expected = run(source, feeds, ["result:0"])
    for cut in ("start", "loop/value/exit"):
        graphtools("slice", source, "--cut", cut, "--out", folder)
        first, second = (mapped(folder / f"{half}.json", folder / f"{half}.pb") for half in ("sliced", "remaining"))
        crossing = dict(zip(second["inputs"], run(folder / "sliced.pb", feeds, first["outputs"]), strict=True))
        results = run(folder / "remaining.pb", crossing, second["outputs"])
        yield f"the loop sample's halves, cut at {cut}", difference(results, expected, 0)


def check_schema():
    """graphdef.proto spells every field and enum value that a GraphDef can hold as TensorFlow does."""
    ours = (ROOT / "graphtools/formats/tensorflow/graphdef.proto").read_text("utf-8")
    messages, missing = [v1.GraphDef.DESCRIPTOR], set()
    for message in messages:
        for field in () if message.GetOptions().map_entry else message.fields:
            members = [field, *(field.enum_type.values if field.enum_type else ())]
            missing |= {each.name for each in members if f" {each.name} = {each.number};" not in ours}
        messages += {field.message_type for field in message.fields} - {None, *messages}
    assert not missing, f"graphdef.proto lacks {sorted(missing)}"
    print(f"  ok  graphdef.proto has the fields of all {len(messages)} messages")


def main():
    print(f"TensorFlow {tf.__version__}; the figure is the largest absolute difference.")
    check_schema()
    for check in (sample_networks, ge_operators, round_trips, halves):
        with tempfile.TemporaryDirectory() as folder:
            for title, worst in check(Path(folder)):
                print(f"  ok  {title:58} {worst:.1e}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        frozen.check_frozen(Path(folder), Path(sys.argv[1]).absolute())
    library = json.loads((ROOT / "graphtools/opmap/default_library.json").read_text("utf-8"))
    labels = {
        f"{side}[{n}]": entry["srcOpType"] for side in ("IR2TF", "TF2IR") for n, entry in enumerate(library[side])
    }
    untried = {label: op_type for label, op_type in labels.items() if label not in entries_used}
    assert not untried, f"no check runs these entries: {untried}"
    print(f"  ok  all {len(labels)} entries of the built-in library took part")


main()
