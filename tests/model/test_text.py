import pytest

from graphtools.model import Descriptor, DType, NamedAttrs, Opaque, Tensor
from graphtools.model.text import value_text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (9.999999747378752e-06, "1e-05"),
        (float("-inf"), "-inf"),
        ("x" * 500, f"'{'x' * 399}…"),
        (DType("int8"), "int8"),
        (Opaque("tf.AttrValue", bytes(1200)), "tf.AttrValue, 1,200 bytes"),
        (Descriptor(shape=(-1, 3)), "shape [?, 3]"),
        (Descriptor(dtype="int8", shape=(3,)), "int8[3]"),
        (Tensor(Descriptor(dtype="int8", shape=(3,)), pytest.fail), "tensor int8[3]"),
        ([NamedAttrs("f"), NamedAttrs("g", {"on": False})], "[f, g{on: false}]"),
        ([0] * 1000, f"[{'0, ' * 16}… 1,000 in all]"),
    ],
)
def test_each_kind_of_value(value, text):
    assert value_text(value) == text


def test_nested_lists_stay_one_short_line():
    assert len(value_text([["word"] * 100] * 100)) == 401
