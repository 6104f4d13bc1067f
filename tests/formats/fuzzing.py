"""Damage sound files at random. Whatever comes of it must open and work, or be refused with a `GraphToolsError`.

For a longer run than the tests make: `python -m tests.formats.fuzzing FIRST_SEED COUNT`.
"""

import copy
import json
import random
import struct
import sys
import tempfile
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path

from graphtools import GraphToolsError, check_graph, find_symbols, load, save, slice_graph, summarise
from tests.formats.ge.files import model, om, partitions, saved, sized
from tests.formats.ge.test_atc_json import document
from tests.formats.ge.test_om import compressed
from tests.formats.ge.test_text import ODDITIES

EDGE_NUMBERS = (0, 1, 7, 255, 256, 2**31 - 1, 2**31, 2**32 - 1)
ODD_VALUES = (
    *(None, True, 0, -1, -2, 1.5, 2**31, 2**63, -(2**70), 10**400, 1e308, float("nan"), float("inf")),
    *("", "x", "x:0", "x:-1", "x:99", "x:²", "n:0", "\0\1", "\ud800", "\\", "\\777", "DT_FLOAT", "nan", "string"),
    *([], [None], [[]], [1, "a"], [[1], 2], [2**64], ["x"], {}, {"key": 1}, {"$bytes": "AA=="}, {"$dtype": "²"}),
    *({"$tensor": {"values": [[1], 2]}}, {"$opaque": {"kind": "ge.AttrDef", "data": "/w=="}}, {"$named": {}}),
)


def damaged_om(chance):
    tables = partitions(chance.choice([model(), compressed(), model(ODDITIES)]))
    data = om(tables, wide=chance.random() < 0.5)
    data = bytearray(om([(7, sized(3, data))], tables) if chance.random() < 0.3 else data)
    for _ in range(chance.randint(1, 3)):
        if chance.random() < 0.3:
            offset = chance.choice([4, 76, 184, 188, *range(256, 312, 4)])
            struct.pack_into("<I", data, offset, chance.choice([*EDGE_NUMBERS, chance.randrange(len(data))]))
        else:
            data[chance.randrange(256, len(data))] = chance.choice([0, 1, 127, 255, chance.randrange(256)])
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.05 else data)


def damaged_json(chance, text):
    root = json.loads(text)
    for _ in range(chance.randint(1, 3)):
        places, pending = [], [root]
        for holder in pending:
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            places += [(holder, key) for key in keys]
            pending += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
        if not places:
            break
        (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
        roll = chance.random()
        if roll < 0.1:
            del holder[key]
        elif roll < 0.2 and isinstance(holder, dict):
            holder[str(chance.choice([other_key, "\ud800", ""]))] = holder.pop(key)
        else:
            holder[key] = copy.deepcopy(other[other_key] if roll < 0.4 else chance.choice(ODD_VALUES))
    return json.dumps(root)


ATC = document(
    {
        "index": {"i": 0},
        "text": {"s": r"\"a\""},
        "floats": {"list": {"f": [0.5], "val_type": "VT_LIST_FLOAT"}},
        "value": {"t": {"desc": {"dtype": "DT_FLOAT"}}},
        "rows": {"list_list_int": {"list_list_i": [{"list_i": [1]}]}},
    },
    id=1,
    subgraph_name=["g"],
    output_desc=[{"dtype": "DT_INT32", "shape": {"dim": [2]}, "layout": "ND", "reuse_input": True}],
    attr_groups={"attr_group_def": [{"shape_env_attr_group": {"symbol_to_value": [{"key": "s", "value": 1}]}}]},
)


@cache
def native_texts():
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "native.json")
        texts = []
        for message in (model(), model(ODDITIES)):
            save(load(saved(Path(scratch), message.SerializeToString())), path)
            texts.append(path.read_text("utf-8"))
    samples = Path(__file__).parents[2] / "sample_graphs"
    return [*texts, *((samples / f"{name}.json").read_text("utf-8") for name in ("control_flow", "execute_graph"))]


DAMAGE = {
    "om": damaged_om,
    "atc_json": lambda chance: damaged_json(chance, ATC),
    "native": lambda chance: damaged_json(chance, chance.choice(native_texts())),
}


def use(path):
    """Whether the file opened. Any exception that leaves here is a bug."""
    try:
        graph = load(path)
    except GraphToolsError:
        return False
    summarise(graph)
    check_graph(graph)
    for step in (
        lambda: find_symbols(graph, "memory"),
        lambda: save(graph, path.with_name("out.json")),
        lambda: save(graph, path.with_name("out.air")),
        lambda: graph.nodes and slice_graph(graph, graph.nodes[0].name).to_json(),
        lambda: graph.nodes and save(slice_graph(graph, graph.nodes[0].name).sliced, path.with_name("out.air")),
    ):
        with suppress(GraphToolsError):
            step()
    return True


def try_seed(kind, seed, folder):
    return use(saved(folder, DAMAGE[kind](random.Random(seed))))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    seen = set()
    with tempfile.TemporaryDirectory() as scratch:
        for kind, seed in ((kind, seed) for kind in DAMAGE for seed in range(first, first + count)):
            try:
                try_seed(kind, seed, Path(scratch))
            except Exception as error:
                *_, frame = (
                    each for each in traceback.extract_tb(error.__traceback__) if "graphtools" in each.filename
                )
                if (kind, frame.filename, frame.lineno) not in seen:
                    seen.add((kind, frame.filename, frame.lineno))
                    print(f"{kind} seed {seed}: {frame.filename}:{frame.lineno}: {error!r:.200}", flush=True)
