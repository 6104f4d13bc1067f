import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphtools import Endpoint, SymbolError, find_symbols, save
from graphtools.symbols import format_symbol, parse_symbol
from tests.search.graphs import line_of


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


def test_every_port_is_found_however_its_symbol_is_written():
    symbols = find_symbols(line_of([1] * 40))
    for endpoint in (each for members in symbols.classes.values() for each in members):
        code = endpoint.encode()
        for text in (f"{code:#x}", f"{code:016x}", f" {code:016X}\n"):
            assert (parse_symbol(text), symbols.read(text)) == (endpoint, (endpoint, ""))
        assert symbols.read(str(code))[0] == endpoint


def test_digits_that_can_be_read_both_ways_are_pointed_out(cli, tmp_path):
    save(line_of([1] * 40), tmp_path / "line.json")
    outcome = cli("symbols", tmp_path / "line.json", "--find", "12")
    assert outcome.out == cli("symbols", tmp_path / "line.json", "--find", "0xc").out
    assert "12 was read as decimal" in outcome.err and "give 0x12 for that" in outcome.err
    assert not cli("symbols", tmp_path / "line.json", "--find", "39").err  # there is no node 0x39
