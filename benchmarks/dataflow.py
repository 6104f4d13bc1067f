"""The cost of `simulate` as the trace grows, and of the dataflow rules on a graph that is no pipeline."""

import csv
import tempfile
import time
from pathlib import Path

from benchmarks.measure import GRAPHTOOLS, measure, report
from graphtools import Graph, Node, Port, check_graph, list_samples, load_sample
from graphtools.dataflow import generate_trace
from graphtools.dataflow.checks import dataflow_findings

SAMPLE = "dataflow_pipeline"


def write_trace(path: Path, messages: int) -> None:
    """With jitter and loss, so that timers, drops and errors all take part."""
    trace = generate_trace(load_sample(SAMPLE), 25, jitter_ms=30, count=messages * 51 // 100, loss=0.01)
    with path.open("w", newline="") as text:
        rows = csv.writer(text)
        rows.writerow(["input", "time_ms", "start_ms", "end_ms", "transaction"])
        rows.writerows((*message[:4], message.transaction) for message in trace.messages[:messages])


def simulation() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        usage = []
        for messages in (100_000, 1_000_000):
            write_trace(trace := Path(scratch, "trace.csv"), messages)
            usage.append(measure(*GRAPHTOOLS, "simulate", list_samples()[SAMPLE].path, "--trace", trace, "--json"))
    small, large = usage
    report("simulate --json, CPU: 1,000,000 / 100,000 messages", large.cpu, small.cpu, "s", at_most=12)
    report("simulate --json, memory: 1,000,000 / 100,000 messages", large.peak_mb, small.peak_mb, "MB", at_most=12)


def rules_on_another_graph() -> None:
    chain = (Node(f"n{number}", "Relu", (Port(f"n{number - 1}"),)) for number in range(1, 100_000))
    graph = Graph("chain", (Node("n0", "Data"), *chain))
    seconds = []
    for check in (check_graph, dataflow_findings):  # the second reuses the first's topology, as it does within it
        start = time.process_time()
        check(graph)
        seconds.append(time.process_time() - start)
    report("100,000 plain nodes, CPU: dataflow rules / whole check", seconds[1] * 1e3, seconds[0] * 1e3, "ms", 0.05)


if __name__ == "__main__":
    rules_on_another_graph()
    simulation()
