"""Make up a trace from a rate and a jitter."""

import random

from graphtools.dataflow.pipeline import graph_inputs
from graphtools.errors import GraphToolsError
from graphtools.formats.data.trace import NO_FLAGS, Message, Trace, check_message_count
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs


@checks_graphs
def generate_trace(
    graph: Graph, rate: float, *, jitter_ms: float = 0, count: int = 100, loss: float = 0, seed: int = 0
) -> Trace:
    """`count` messages for each input, `rate` a second, each late by up to `jitter_ms` and lost with chance `loss`.

    An input's messages stay in order, are stamped back to back and count transactions from 1. Its last has EOS.

    >>> from graphtools import load_sample
    >>> trace = generate_trace(load_sample("dataflow_pipeline"), 50, count=3)
    >>> [message[1:4] for message in trace.messages if message.input == "camera"]
    [(0.0, 0.0, 20.0), (20.0, 20.0, 40.0), (40.0, 40.0, 60.0)]
    """
    if not (0.001 <= rate <= 1e6 and 0 <= jitter_ms <= 1e9 and count > 0 and 0 <= loss <= 1):
        raise GraphToolsError(
            "a trace needs a rate of 0.001 to 1,000,000 a second, a jitter of 0 ms or more, a count of 1 or more"
            " and a loss of 0 to 1."
        )
    names = graph_inputs(graph)
    check_message_count(count * max(len(names), 1))  # the stamps are made even with no input
    chance = random.Random(seed)
    stamps = [round(number * 1000 / rate, 6) for number in range(count + 1)]
    messages = []
    for name in names:
        time = 0.0
        for number in range(count):
            time = max(time, round(stamps[number] + chance.uniform(0, jitter_ms), 3))
            flags = frozenset({"EOS"}) if number == count - 1 else NO_FLAGS
            if chance.random() >= loss:
                messages.append(Message(name, time, stamps[number], stamps[number + 1], flags, number + 1))
    return Trace(tuple(sorted(messages, key=lambda message: message.time_ms)))
