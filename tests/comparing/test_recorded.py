import numpy
import onnx
import pytest

from graphtools import Descriptor, FormatError, Graph, GraphToolsError, Node, Port, load, save
from graphtools.comparing import compare_recorded
from tests.bisection.models import model_of, saved
from tests.comparing.dumps import dump_bytes, tiled

RANDOM = numpy.random.default_rng(0)
X, W = RANDOM.standard_normal((1, 3, 4, 5), "float32"), RANDOM.standard_normal((20, 3, 1, 1), "float32")
ORIGINS = "_datadump_original_op_names"


@pytest.fixture
def model(tmp_path):
    made = model_of(
        "a = Conv(x, w) b = Relu(a) c = Tanh(b) y = Exp(c)", "(float[1, 3, 4, 5] x) => (float[1, 20, 4, 5] y)", w=W
    )
    for node in made.graph.node:
        node.name = f"/net.0/{node.name}"
    return load(saved(made, tmp_path / "m.onnx"))


def compiled():
    def node(name, kind, source, origins, channels=20, is_tiled=True):
        shape = [1, channels, 4, 5]
        stored = (1, -(-channels // 16), 4, 5, 16) if is_tiled else tuple(shape)
        origin = {"origin_shape": shape, "origin_format": "NCHW"}
        output = Descriptor("", "float16", stored, "NC1HWC0" if is_tiled else "NCHW", origin)
        attrs = {} if origins is None else {ORIGINS: origins}
        read = made.get(source)
        inputs = {"inputs": (Port(source),), "input_descs": read.outputs} if read else {}
        made[name] = Node(name, kind, attrs=attrs, outputs=(output,), **inputs)

    made = {}
    node("x", "Data", None, None, 3, False)
    node("trans_TransData_0", "TransData", "x", [], 3)
    node("/net.0/A/net.0/B", "Conv2D", "trans_TransData_0", ["/net.0/B", "/net.0/A", "w"])
    node("/net.0/C", "Tanh", "/net.0/A/net.0/B", None)
    node("trans_TransData_1", "TransData", "/net.0/C", [], is_tiled=False)
    node("/net.0/Y", "Exp", "trans_TransData_1", None, is_tiled=False)
    return Graph("device", tuple(made.values()))


def device_run(fault=None, x=X):
    """Each node's name, with its input and its output as the device holds them."""
    work = {
        "trans_TransData_0": lambda v: v.astype("float16"),
        "/net.0/A/net.0/B": lambda v: numpy.einsum("nchw,oc->nohw", v, W[:, :, 0, 0]).clip(0, 65504).astype("float16"),
        "/net.0/C": numpy.tanh,
        "trans_TransData_1": lambda v: v,
        "/net.0/Y": numpy.exp,
    }
    value, held = x, (x, "NCHW")
    for name, do in work.items():
        value = do(value)[:, ::-1] if name == fault else do(value)
        is_plain = name in ("trans_TransData_1", "/net.0/Y")
        read, held = held, (value, "NCHW") if is_plain else (tiled(value, "NC1HWC0"), "NC1HWC0")
        yield name, read, held


def dumped(folder, kind="raw", **how):
    folder.mkdir(parents=True, exist_ok=True)
    for number, (name, read, made) in enumerate(device_run(**how)):
        numbers = {"old": f"{number}.16{number}", "new": f"{number}.2.16{number}.1.2.3.4"}.get(
            kind, f"{number}.2.16{number}"
        )
        file = f"Op.{name.replace('/', '_').replace('.', '_')}.{numbers}"
        if kind == "npy":
            numpy.save(folder / f"{file}.input.0.npy", read[0])
            numpy.save(folder / f"{file}.output.0.npy", made[0])
            continue
        if kind == "mapped":
            with (folder / "mapping.csv").open("a", newline="") as mapping:
                mapping.write(f"99{number},{file}\r\n")
            file = f"99{number}"
        (folder / file).write_bytes(dump_bytes([read], [made], is_old=kind == "old"))
    return folder


@pytest.mark.parametrize("kind", ["raw", "old", "new", "mapped", "npy"])
def test_each_kind_of_dump_passes_until_a_node_goes_wrong(model, tmp_path, kind):
    good = compare_recorded(model, dumped(tmp_path / "good", kind), compiled=compiled())
    assert (good.first_divergence, good.left_out, good.unpaired) == (None, (), ["a"])
    assert 0 < good.output_error.relative < 1e-3
    for fault, blamed, unseen in [
        ("/net.0/A/net.0/B", "/net.0/B", ("/net.0/A",)),
        ("/net.0/C", "/net.0/C", ()),
        ("trans_TransData_1", "/net.0/C", ()),
        ("trans_TransData_0", "x", ()),
    ]:
        bad = compare_recorded(model, dumped(tmp_path / blamed[-1] / fault[-1], kind, fault=fault), compiled=compiled())
        assert (bad.first_divergence, bad.device_node, bad.blame.nodes[:-1]) == (blamed, fault, unseen)
        assert ("right when it is made" in bad.summary) == fault.startswith("trans")


def test_saturation_is_a_fault_however_near_the_values_are(model, tmp_path):
    x = X * numpy.float32(66000 / numpy.einsum("nchw,oc->nohw", X, W[:, :, 0, 0]).max())
    report = compare_recorded(model, dumped(tmp_path / "d", x=x), compiled=compiled())
    assert (report.first_divergence, report.tensors[1].gap.cosine > 0.9999) == ("/net.0/B", True)
    assert "saturated" in report.summary


def test_without_the_compiled_graph_names_pair_and_the_rest_is_listed(model, tmp_path):
    folder = dumped(tmp_path / "d", fault="/net.0/C")
    with pytest.raises(GraphToolsError, match="the inputs that the device had"):
        compare_recorded(model, folder)
    report = compare_recorded(model, folder, inputs={"x": X})
    assert (report.first_divergence, len(report.left_out)) == ("/net.0/C", 4)


@pytest.mark.parametrize(("name", "origin"), [("_net_0_A", None), ("fused", "/net.0/B")])
def test_a_fused_node_is_not_blamed_for_doing_its_readers_work(model, tmp_path, name, origin):
    (tmp_path / "d").mkdir()
    (tmp_path / "d" / f"Conv.{name}.1.2.3").write_bytes(dump_bytes([], [list(device_run())[1][2]], origin))
    report = compare_recorded(model, tmp_path / "d", inputs={"x": X})
    assert (report.first_divergence, report.unpaired) == (None, ["a", "c", "y"])
    assert (report.verdict, "The output 'y' was not compared" in report.summary) == ("unjudged", True)


def test_what_cannot_be_read_is_listed_and_the_rest_compared(model, tmp_path):
    folder = dumped(tmp_path / "0")
    dumped(tmp_path / "1", fault="/net.0/C")
    tanh, plain = folder / "Op._net_0_C.2.2.162", (numpy.ones((1, 20, 4, 5), "float32"), "unheard of")
    tanh.write_bytes(tanh.read_bytes()[:-9])
    (folder / "Op._net_0_Y.4.2.164").write_bytes(dump_bytes([plain], [(plain[0].astype("int8"), "NCHW")]))
    (folder / "Op.other.1.2.3").write_bytes(b"\x5a" * 40)
    (folder / "Opdebug.Node_OpDebug.1.2.3").write_bytes(b"1")
    numpy.save(folder / "a.npy", numpy.array([{}]))
    (tmp_path / "m.onnx").rename(folder / "m.onnx")
    report = compare_recorded(load(folder / "m.onnx"), tmp_path, compiled=compiled())
    reasons = " ".join(reason for _, reason in report.left_out)
    for cause in ("too few", "number 99", "int8", "kind of chip", "overflow", "plain array", "neither"):
        assert cause in reasons
    assert report.first_divergence is None
    assert "only the one in '0'" in report.notes[0]


def test_arrays_named_by_tensor_or_by_node(model, cli, tmp_path):
    values = {"x": X, "_net_0_B.0.1700": numpy.einsum("nchw,oc->nohw", X, W[:, :, 0, 0]).clip(0)}
    values["c"] = numpy.tanh(values["_net_0_B.0.1700"]) * numpy.float32(1.02)
    values |= {"y": numpy.exp(values["c"]).ravel(), "a": numpy.zeros((1, 4, 5, 20)), "stranger": X}
    numpy.savez(run := tmp_path / "run.npz", **values)
    done = cli("compare", model.source, "--against", run, "--json")
    assert (done.code, done.json["unpaired"]) == (0, ["a", "stranger.npy", "a.npy"])
    assert done.json["tensors"][2]["sqnr_db"] == pytest.approx(-20 * numpy.log10(0.02), abs=0.01)
    assert "leaps to 0.02 at '/net.0/C'" in done.json["notes"][-1]
    strict = cli("compare", model.source, "--against", run, "--rtol", 0.001)
    assert (strict.code, "fault is at '/net.0/C'" in strict.out, "stranger.npy" in strict.out) == (1, True, True)


def test_other_inputs_or_nothing_to_pair_is_never_a_verdict(model, cli, tmp_path):
    save(compiled(), device := tmp_path / "device.json")
    numpy.savez(tmp_path / "x.npz", x=-X)
    command = ("compare", model.source, "--against", dumped(tmp_path / "d"), "--compiled", device)
    assert cli(*command).code == 0
    done = cli(*command, "--inputs", tmp_path / "x.npz")
    assert (done.code, "other inputs" in done.err) == (2, True)
    (empty := tmp_path / "e").mkdir()
    for arrays in ({}, {"x": X}, {"y": numpy.ones(3)}):
        for name, array in arrays.items():
            numpy.save(empty / name, array)
        with pytest.raises(FormatError, match="nothing in it pairs"):
            compare_recorded(model, empty)


@pytest.mark.parametrize("names", [("x", "y"), (None, None)])
def test_a_test_data_set_serves_as_the_other_side(tmp_path, names):
    model = load(saved(model_of("y = Exp(x)", "(float[1, 3, 4, 5] x) => (float[1, 3, 4, 5] y)"), tmp_path / "m.onnx"))
    (folder := tmp_path / "test_data_set_0").mkdir()
    for y, blamed in ((numpy.exp(X), None), (numpy.exp(-X), "Y")):
        for file, array, name in zip(("input_0.pb", "output_0.pb"), (X, y), names, strict=True):
            onnx.save_tensor(onnx.numpy_helper.from_array(array, name), folder / file)
        assert compare_recorded(model, folder).first_divergence == blamed
