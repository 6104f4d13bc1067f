import numpy

from graphtools.runtime.values import bytes_in


def test_text_takes_the_bytes_of_its_characters():
    assert [bytes_in(numpy.array(["é", "abc"], kind)) for kind in (object, str)] == [5, 5]
