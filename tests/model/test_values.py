import pytest

from graphtools import Descriptor, GraphToolsError, Tensor
from graphtools.model.ports import disagreements


@pytest.mark.parametrize(
    ("dtype", "shape", "nbytes", "text"),
    [
        ("float16", (2, 3), 12, "float16[2, 3]"),
        ("int4", (3,), 2, "int4[3]"),
        ("bool", (), 1, "bool[]"),
        ("int8", (0, 5), 0, "int8[0, 5]"),
        ("int8", (-1, "n"), None, "int8[?, n]"),
        ("string", (1,), None, "string[1]"),
        (None, None, None, "?[*]"),
    ],
)
def test_size_and_text_of_a_descriptor(dtype, shape, nbytes, text):
    descriptor = Descriptor(dtype=dtype, shape=shape)
    assert (descriptor.nbytes, str(descriptor)) == (nbytes, text)


@pytest.mark.parametrize(
    ("other", "differing"),
    [
        (Descriptor(), []),
        (Descriptor(dtype="int8", shape=(-1, "n"), layout="ND"), []),
        (Descriptor(shape=(6,), attrs={"_view_of": [2, 3]}), []),
        (Descriptor(shape=(2, 3, 1)), ["shape"]),
        (Descriptor(dtype="bool", shape=(2, 4), layout="NHWC"), ["dtype", "shape", "layout"]),
    ],
)
def test_only_what_both_sides_know_can_disagree(other, differing):
    assert disagreements(Descriptor(dtype="int8", shape=(2, 3), layout="NCHW"), other) == differing


def test_a_tensor_is_read_only_when_asked():
    calls = []
    tensor = Tensor(Descriptor(dtype="bfloat16", shape=(1,)), lambda: calls.append(1) or b"\x80\x3f")
    assert (str(tensor), calls) == ("tensor bfloat16[1]", [])
    assert tensor.to_numpy().astype("float32").tolist() == [1.0]


def test_a_tensor_without_its_data_is_a_clear_error():
    with pytest.raises(GraphToolsError, match=r"int8\[2\] tensor is not an array"):
        Tensor.from_bytes(Descriptor(dtype="int8", shape=(2,)), b"").to_numpy()
