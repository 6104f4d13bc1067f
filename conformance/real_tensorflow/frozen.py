"""Models that TensorFlow saves and freezes, which are then cut at every node. The pieces must give the same values."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

from conformance.real_tensorflow import written

v1 = tf.compat.v1
ROOT = Path(__file__).parents[2]


def _convnet():
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [
            tf.keras.Input((12, 12, 3)),
            layers.Conv2D(4, 3, strides=2, padding="same"),
            layers.BatchNormalization(),
            layers.ReLU(6),
            layers.ZeroPadding2D(),
            layers.DepthwiseConv2D(3),
            layers.MaxPool2D(),
            layers.Flatten(),
            layers.Dense(5, "softmax"),
        ]
    )
    return model, [None, 12, 12, 3]


def _recurrent():
    layers = tf.keras.layers
    return tf.keras.Sequential([tf.keras.Input((4, 3)), layers.Dense(3), layers.GRU(2), layers.Dense(2)]), [None, 4, 3]


def _frozen_as_advised(build, folder, graphtools):
    """Save a Keras model, and freeze it with the very command that graphtools prints for a SavedModel."""
    tf.keras.utils.set_random_seed(0)
    model, shape = build()
    model.export(str(folder / "saved"), input_signature=[tf.TensorSpec(shape)], verbose=False)
    refusal = subprocess.run([graphtools, "info", folder / "saved"], capture_output=True, text=True, check=False).stderr
    code = refusal.partition('python -c "')[2].rpartition('"')[0]
    subprocess.run([sys.executable, "-c", code, "saved"], cwd=folder, check=True, capture_output=True)


def _written(build, folder):
    with tf.Graph().as_default() as graph:
        build()
    tf.io.write_graph(graph.as_graph_def(), str(folder), "frozen.pb", as_text=False)


def _run(path, feeds, outputs, targets=()):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(v1.GraphDef.FromString(path.read_bytes()), name="")
        return session.run([outputs, list(targets)], feeds)[0]


def _through(folder, files, values):
    for file in files:
        feeds = dict(zip(file["inputs"], values, strict=True))
        values = _run(folder / file["file"], feeds, file["outputs"], file["targets"])
    return values


def _cut_everywhere(folder, graphtools):
    """Returns the number of nodes, and how many of the distinct sets of pieces have an input of unknown rank."""
    python = Path(graphtools).with_name("python")
    subprocess.run([python, "-m", "conformance.real_tensorflow.cutting", folder], cwd=ROOT, check=True)
    plan = json.loads((folder / "plan.json").read_text("utf-8"))
    random = np.random.default_rng(0)
    inputs = [random.uniform(0.2, 2, [size if size > 0 else 2 for size in shape]) for shape in plan["shapes"]]
    feeds = dict(zip(plan["whole"]["inputs"], inputs, strict=True))
    expected = _run(folder / "frozen.pb", feeds, plan["whole"]["outputs"])
    assert expected
    for name, files in plan["pieces"].items():
        # TensorFlow also refuses a value that does not fit the shape inferred for its Placeholder.
        for result, wanted in zip(_through(folder / name, files, inputs), expected, strict=True):
            np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-6, err_msg=name)
    vague = sum(any(file["errors"] for file in files) for files in plan["pieces"].values())
    return f"{plan['nodes']} nodes, {len(plan['pieces'])} distinct cuts and chains, {vague} with an unknown rank"


def check_frozen(folder, graphtools):
    for build in (_convnet, _recurrent, written.network, written.loops, written.functions):
        (place := folder / build.__name__).mkdir()
        if build in (_convnet, _recurrent):
            _frozen_as_advised(build, place, graphtools)
        else:
            _written(build, place)
        print(f"  ok  {build.__name__.lstrip('_')} cut at every node: {_cut_everywhere(place, graphtools)}", flush=True)
