import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphtools import Endpoint, SymbolError
from graphtools.symbols import format_symbol, parse_symbol


@given(st.integers(0, 2**32 - 1), st.integers(0, 2**31 - 1), st.sampled_from(["in", "out"]))
def test_bits_and_round_trip(node_id, port, direction):
    endpoint = Endpoint(node_id, port, direction)
    code = endpoint.encode()
    assert f"{code:064b}" == f"{int(direction == 'out')}{port:031b}{node_id:032b}"
    assert Endpoint.decode(code) == parse_symbol(format_symbol(code)) == parse_symbol(f" {code}\n") == endpoint


@pytest.mark.parametrize("fields", [(2**32, 0, "in"), (-1, 0, "in"), (0, 2**31, "in"), (0, -1, "out"), (0, 0, "up")])
def test_out_of_range_fields_are_refused(fields):
    with pytest.raises(SymbolError):
        Endpoint(*fields).encode()


@pytest.mark.parametrize("text", ["-1", str(2**64), "0x", "relu", ""])
def test_what_is_no_symbol_is_refused(text):
    with pytest.raises(SymbolError):
        parse_symbol(text)
