import struct

import pytest

from graphtools import load, save_slice, slice_graph
from tests.formats.ge.files import DUMP, WEIGHTS, WIRING, model, om, opened, partitions, refusal, sized, wiring

TASKS = (2, b"tasks")
LAYOUTS = {
    "narrow": om(partitions()),
    "wide": om(partitions(), wide=True),
    "graph last": om([TASKS, *reversed(partitions())], wide=True),
    "second table": om([TASKS], partitions()),
    "flow model": om([(6, b"flow"), (7, sized(1, b"name") + sized(3, om(partitions())))], wide=True),
    "bundle": om([(9, om(partitions(), wide=True))]),
    "signed": om(partitions()) + b"a signature after the body",
}


def weights(graph):
    return graph.node("w").attrs["value"].read()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_graph_and_its_weights_are_found(layout, tmp_path):
    graph = opened(tmp_path, LAYOUTS[layout])
    assert (graph.format, wiring(graph), weights(graph), graph.warnings) == ("om", WIRING, WEIGHTS, ())


def test_weights_are_carried_into_both_halves(tmp_path):
    *halves, _ = save_slice(slice_graph(opened(tmp_path, LAYOUTS["wide"]), "scale"), tmp_path / "out")
    assert [weights(load(half)) for half in halves] == [WEIGHTS, WEIGHTS]


def test_a_subgraph_with_a_model_of_its_own_takes_its_weights_from_there(tmp_path):
    root, child = model(), model(DUMP.replace('name: "g"', 'name: "child"'))
    root.graph[0].op[2].subgraph_name.append("child")
    root.graph.extend(child.graph)
    graph = opened(tmp_path, om(partitions(root), partitions(child, b"12345678")))
    assert (weights(graph), weights(graph.node("scale").subgraphs[0])) == (WEIGHTS, b"12345678")
    assert "2 models" in graph.warnings[0]


def test_absent_weights_are_a_warning(tmp_path):
    assert "lacks the weights of 'w'" in opened(tmp_path, om(partitions()[:1])).warnings[0]


def compressed(key_of_index="\0\x04\x02"):
    message = model()
    names = [b"value", b"mode", b"tags", *(b"unused%d" % n for n in range(127)), b"index"]
    message.attr["om_compress_version"].i = 1
    message.attr["attr_name_enum"].list.s[:] = names
    message.attr["attr_value_enum"].list.s[:] = [b"fast", b"slow"]
    message.attr["attrs_use_string_value"].list.b[:] = [name in (b"mode", b"tags") for name in names]
    x, w, scale, *_ = message.graph[0].op
    for op, name, key in ((x, "index", key_of_index), (w, "value", "\0\x01")):
        op.attr[key].CopyFrom(op.attr[name])
        del op.attr[name]
    scale.attr["\0\x02"].i = 1
    scale.output_desc[0].attr["\0\x03"].list.i[:] = [1, 0]
    return message


def test_compressed_attributes_are_expanded(tmp_path):
    for content in (om(partitions(compressed())), str(compressed())):
        graph = opened(tmp_path, content)
        assert dict(graph.node("x").attrs) == {"index": 0}
        assert dict(graph.node("scale").attrs) == {"mode": "slow"}
        assert dict(graph.node("scale").outputs[0].attrs) == {"tags": ["slow", "fast"]}
        assert "ge.model.attrs" not in graph.extras
    assert weights(opened(tmp_path, om(partitions(compressed())))) == WEIGHTS


def test_compressed_attributes_without_their_table_are_a_warning(tmp_path):
    message = compressed()
    message.ClearField("attr")
    assert "compressed" in opened(tmp_path, om(partitions(message))).warnings[0]


def patched(data, offset, form, value):
    return data[:offset] + struct.pack(form, value) + data[offset + struct.calcsize(form) :]


def nested(levels):
    data = om(partitions())
    for _ in range(levels):
        data = om([(7, sized(3, data))])
    return data


REFUSED = {
    "encrypted": om(partitions(), encrypted=True),
    "holds no graph": om([TASKS]),
    "the header ends at byte 256": b"IMOD\0\1",
    "the header claims 128 bytes": patched(om(partitions()), 4, "<I", 128),
    "the model ends at byte": om(partitions())[:-1],
    "a table of 4,294,967,295 partitions": patched(om(partitions()), 256, "<I", 2**32 - 1),
    "a partition of type 0 ends at byte 18,446": patched(om(partitions(), wide=True), 272, "<Q", 2**64 - 1),
    "a submodel ends": om([(7, sized(3, om(partitions()))[:-1])]),
    "past the end of the weights partition": om(partitions(weights=b"short")),
    "not a whole ModelDef": om([(0, model().SerializeToString()[:-3])]),
    "node 'x': attribute number 257 is past the table": om(partitions(compressed("\0\x04\x03"))),
    "64 levels of nesting": nested(65),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(cause, tmp_path):
    assert cause in refusal(tmp_path, REFUSED[cause])
