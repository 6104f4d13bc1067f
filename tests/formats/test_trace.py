import pytest

from graphtools import FormatError, LimitError
from graphtools.dataflow import Message, read_trace
from graphtools.formats.data import trace

CLEAN = "input,time_ms,flags\nx,0.5,\ny,1200,EOS\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_trace(tmp_path / "t.csv")

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        "sep=;\ninput;time_ms;flags\nx;0,5;\n;;\ny;1.200;eos\n;;\n",
        'Run 7,,\n\nInput, Time (ms), Flags,\n x , 0.50\n\ny,"1,200", EOS,\n',
        'flags,time_ms,input\n,"0,5",x\nEOS,1 200,y',
        "input,time_ms,flags\nx,5E-01,-\ny,1200.000,EOS\n",
    ],
)
def test_as_spreadsheets_save_it(read, text):
    messages = [message._replace(line=None) for message in read(text).messages]
    assert messages == [Message("x", 0.5), Message("y", 1200, flags=frozenset({"EOS"}))]


def test_every_column(read):
    text = "input,time_ms,start_ms,end_ms,flags,transaction,label,shape,dtype\n"
    text += "x,1,-2,3,SEG|EOS,18446744073709551615,4.0,3x8,Int8"
    assert read(text).messages == (Message("x", 1, -2, 3, frozenset({"SEG", "EOS"}), 2**64 - 1, 4, (3, 8), "int8", 2),)


def test_unused_column_is_pointed_out(read):
    assert "column 'flag' is not used. Did you mean 'flags'" in read("input,time_ms,flag\nx,1,EOS").warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("input,time\nx,1", "no column 'time_ms'. The header has input, time"),
        ("input,time_ms,time_ms\n", "line 1: there are several columns 'time_ms'"),
        ("input,time_ms\n\nx,", "line 3: time_ms is empty"),
        ("input,time_ms\nx,1,5", "line 2: there are more cells"),
        ("input,time_ms\nx,soon", "line 2: time_ms is 'soon'"),
        ("input,time_ms\nx,nan", "not a plain number"),
        ("input,time_ms\nx,1.2.3", "not a plain number"),
        ('input,time_ms\nx,"1,200"', "thousands or a fraction"),
        ("input;time_ms\nx;1.200", "thousands or a fraction"),
        ("input,time_ms,flags\nx,1,EOF", "no flag 'EOF'"),
        ("input,time_ms,label\nx,1,1.5", "whole number"),
        ("input,time_ms,shape\nx,1,big", "3x224x224"),
        ('input,time_ms,remark\nx,1,"open\nx,2', "not valid CSV"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_trace_names_the_cause(read, text, message):
    with pytest.raises(FormatError, match=rf"t\.csv: .*{message}"):
        read(text)


def test_other_encoding(read):
    with pytest.raises(FormatError, match="CSV UTF-8"):
        read(CLEAN, "utf-16")


def test_limit(read, monkeypatch):
    monkeypatch.setattr(trace, "MAX_MESSAGES", 2)
    assert len(read(CLEAN).messages) == 2
    with pytest.raises(LimitError):
        read(CLEAN + "x,3")
