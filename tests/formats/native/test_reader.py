import json

import pytest

from graphtools import Descriptor, FormatError, LimitError, Port, check_graph, limits, load, slice_graph


@pytest.fixture
def read(tmp_path):
    def load_document(document):
        file = tmp_path / "typed.json"
        file.write_text(document if isinstance(document, str) else json.dumps(document))
        return load(file)

    return load_document


def one_node(**members):
    return {"nodes": [{"name": "a", "type": "Op"} | members]}


def tensor(**members):
    return one_node(attrs={"v": {"$tensor": members}})


def test_only_nodes_names_and_types_are_required(read):
    assert str(read(one_node(attrs=None, inputs=None) | {"format": None}).nodes[0]) == "a = Op()"


@pytest.mark.parametrize("version", [1, 1.0, "1", None])
def test_each_spelling_of_the_version(read, version):
    assert read({"version": version, "nodes": []}).nodes == ()


def test_each_spelling_of_an_input(read):
    document = one_node(inputs=["b", "b:2", "", None, "c:1", "c:1:0", "d:x", "b:1"])
    document["nodes"] += [{"name": name, "type": "Op"} for name in ("b", "b:1", "c:1", "d:x")]
    wanted = (Port("b"), Port("b", 2), None, None, Port("c:1"), Port("c:1"), Port("d:x"), Port("b", 1))
    assert read(document).nodes[0].inputs == wanted


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ({"shape": [2, -1, None, "n", 3.0]}, Descriptor(shape=(2, -1, -1, "n", 3))),
        ({"shape": []}, Descriptor(shape=())),
        ({"shape": [-2], "dtype": "DT_UNDEFINED"}, Descriptor()),
        (None, Descriptor()),
        *(({"dtype": name}, Descriptor(dtype="float32")) for name in ("float", "Float32", "DT_FLOAT")),
    ],
)
def test_each_spelling_of_a_descriptor(read, typed, wanted):
    assert read(one_node(outputs=[typed])).nodes[0].outputs == (wanted,)


def test_an_unknown_dtype_is_kept_for_check_to_point_out(read):
    (finding,) = check_graph(read(one_node(outputs=[{"dtype": "fp32"}])))
    assert "'fp32'" in finding.message


def test_plain_values_mean_what_they_look_like(read):
    attrs = {"a": [1, 2.5, True, "1", None], "b": {"$ref": "x"}, "c": {"$bytes": 1, "k": 2}}
    assert read(one_node(attrs=attrs)).nodes[0].attrs == attrs


@pytest.mark.parametrize(
    ("members", "dtype", "values"),
    [
        ({"values": 0.5}, "float32", 0.5),
        ({"dtype": "int8", "shape": [2, -1], "values": [1, 2, 3, 4]}, "int8", [[1, 2], [3, 4]]),
        ({"dtype": "bfloat16", "values": [2, float("inf")]}, "bfloat16", [2, float("inf")]),
        ({"dtype": "bool", "values": [True, 0]}, "bool", [True, False]),
    ],
)
def test_a_tensor_can_be_typed_as_values(read, members, dtype, values):
    array = read(tensor(**members)).nodes[0].attrs["v"].to_numpy()
    assert (array.dtype.name, array.tolist()) == (dtype, values)


def test_a_file_as_windows_saves_it(tmp_path):
    file = tmp_path / "GRAPH.TXT"
    file.write_text(json.dumps(one_node(name="é"), indent=1, ensure_ascii=False), "utf-8-sig", newline="\r\n")
    assert load(file).nodes[0].name == "é"


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ('{"nodes": [\n{"name": "a",}]}', "line 2, column"),
        ('{"nodes": [], "nodes": []}', "'nodes' appears twice"),
        ({"name": "g"}, "has no 'nodes'"),
        ({"node": []}, "unknown key 'node'. Did you mean 'nodes'"),
        ({"format": "graphtools", "version": 2, "new": 1}, "has version 2, and this release reads version 1"),
        ({"format": "other", "nodes": []}, "'format' is \"other\""),
        ({"nodes": {}}, "must be a list, not an object"),
        ({"nodes": [None]}, r"nodes\[0\] must be an object, not null"),
        ({"nodes": [{"name": "a"}]}, r"nodes\[0\] \('a'\) has no 'type'"),
        (one_node(name=1), "name must be a string, not 1"),
        (one_node(name="\ud800"), "surrogate"),
        (one_node(input=[]), "Did you mean 'inputs'"),
        (one_node(inputs="b"), "inputs must be a list"),
        (one_node(inputs=["b:-1"]), "List 'b' in 'control_inputs'"),
        (one_node(outputs=[{"shpae": []}]), r"outputs\[0\] has an unknown key 'shpae'. Did you mean 'shape'"),
        (one_node(outputs=[{"shape": [1.5]}]), "holds 1.5"),
        (one_node(outputs=[{"shape": [True]}]), "holds true"),
        (one_node(subgraphs=[one_node(typ="x")]), r"in subgraphs\[0\] of 'a' has an unknown key 'typ'"),
        (one_node(attrs={"v": {"$tensr": {}}}), r"Did you mean '\$tensor'"),
        (one_node(attrs={"v": {"$bytes": "!"}}), "attrs.v is not base64"),
        (one_node(attrs={"v": {"$float": 1}}), "must be 'nan'"),
        (tensor(values=[1], data="AA=="), "both 'data' and 'values'"),
        (tensor(values=[1, 2], shape=[3]), "do not make"),
        (tensor(values=[1.5], dtype="int32"), "do not make"),
        (tensor(values=[300], dtype="int8"), "do not make"),
        (tensor(values=[1e300]), "overflow"),
        (tensor(values=[1e300], dtype="bfloat16"), "overflow"),
        (tensor(values=[1000], dtype="float8_e4m3fn"), "overflow"),
        (tensor(values=[1, 2], dtype="int4"), "base64 in 'data'"),
        (tensor(values=[None, "1"]), "must all be numbers"),
        (tensor(values=["a"], dtype="string"), "numeric dtype"),
    ],
)
def test_a_mistake_is_refused_by_file_place_and_cause(read, document, cause):
    with pytest.raises(FormatError, match=f"typed.json: .*{cause}"):
        read(document)


def nested(levels):
    document = one_node(inputs=["top"])
    for _ in range(levels):
        document = one_node(subgraphs=[document])
    document["nodes"].append({"name": "top", "type": "Data"})
    return document


def test_64_levels_of_nesting_can_be_cut_and_65_are_refused(read):
    cut = slice_graph(read(nested(64)), "top")
    assert cut.to_json()["links"][0]["consumers"] == [["a", 0]]
    for document in (nested(65), '{"nodes": ' + "[" * 100_000):
        with pytest.raises(LimitError, match="64 levels"):
            read(document)


def test_nodes_are_counted_over_all_graphs(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 4)
    assert len(read(nested(2)).nodes) == 2
    with pytest.raises(LimitError, match="limit of 4 nodes"):
        read(nested(3))


def test_a_port_past_the_limit_is_refused(read):
    with pytest.raises(LimitError, match="ports a node"):
        read(one_node(inputs=["a:4000000000"]))


def test_a_file_past_the_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 4)
    with pytest.raises(LimitError, match="4 GiB"):
        read("not even JSON")
