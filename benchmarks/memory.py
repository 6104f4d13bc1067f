"""`memory` against one plain cut of the same file, and against itself at a tenth of the nodes."""

import tempfile
from pathlib import Path

from benchmarks.measure import GRAPHTOOLS, measure, report
from benchmarks.transformers import write_transformer
from graphtools import Descriptor, Graph, Node, Port, save

SIZES = (10_000, 100_000)
_STREAMS, _TURN, _SLOTS, _BLOCK = 4, 50, 8, 4096


def write_plan(path: Path, nodes: int) -> str:
    """A compiled graph whose few addresses are used again and again, by streams that take turns. Returns a cut."""
    made: list[Node] = []

    def add(op_type: str, stream: int, inputs: tuple[Port, ...] = (), slot: int | None = None, **attrs: int) -> Port:
        tensor = Descriptor(dtype="float16", shape=(1, 2000), layout="ND", extras={"ge.size": 4032})
        outputs, offsets = ((), []) if slot is None else ((tensor,), [slot * _BLOCK])
        extras = {"ge.id": len(made), "ge.stream_id": stream, "ge.output_i": offsets}
        made.append(Node(f"n{len(made)}", op_type, inputs, attrs=attrs, outputs=outputs, extras=extras))
        return Port(made[-1].name)

    tensors, stream = [add("Data", 0, slot=_SLOTS, index=0)], 0
    while len(made) < nodes:
        if not len(tensors) % _TURN:
            add("Send", stream, event_id=len(tensors))
            add("Recv", stream := (stream + 1) % _STREAMS, event_id=len(tensors))
        tensors.append(add("Add", stream, (tensors[-1], tensors[-3:][0]), len(tensors) % _SLOTS))
    add("NetOutput", stream, (tensors[-1],))
    save(Graph("g", tuple(made), extras={"ge.position": 0}), path)
    return tensors[len(tensors) // 2].node


def write_model(path: Path, nodes: int) -> str:
    ends = write_transformer(path, nodes)
    return ends[len(ends) // 2]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for kind, ending, write in (("ONNX", "onnx", write_model), ("a plan", "air", write_plan)):
            used = []
            for size in SIZES:
                cut = write(file := Path(folder, f"{size}.{ending}"), size)
                used.append(measure(*GRAPHTOOLS, "memory", file, "--json"))
            plain = measure(*GRAPHTOOLS, "slice", file, "--cut", cut, "--json")
            small, large = used
            report(f"{kind}: memory / slice, CPU", large.cpu, plain.cpu, "s", 2)
            report(f"{kind}: memory, 100,000 / 10,000 nodes, CPU", large.cpu, small.cpu, "s", 12)
            report(f"{kind}: memory, 100,000 / 10,000 nodes, peak", large.peak_mb, small.peak_mb, "MB", 12)


if __name__ == "__main__":
    main()
