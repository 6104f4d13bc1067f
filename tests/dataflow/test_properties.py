"""What holds for any pipeline and trace, and comparisons with a clock that ticks every millisecond."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from graphtools import slice_graph
from graphtools.dataflow import Message, Trace, batched_inputs, expand_batches, simulate
from tests.dataflow.pipelines import align, arrivals, at, count, data, flow, keyed, pair, pipeline, single, window


@st.composite
def counts(draw, slides=True):
    size = draw(st.integers(1, 4))
    stride = draw(st.integers(0, size)) if slides else 0
    return count(size, slide_stride=stride, timeout=draw(st.sampled_from([0, 3, 10])), padding=draw(st.booleans()))


windows = st.builds(window, st.sampled_from([-1, 2, 4, 6]), dim=st.integers(-1, 1), drop_remainder=st.booleans())
alignments = st.builds(align, st.integers(1, 3), st.sampled_from([-1, 2, 7]), st.booleans())


@st.composite
def pipelines(draw, slides=True):
    names, nodes = ["a", "b"], [data("a"), data("b")]
    for number in range(draw(st.integers(1, 4))):
        sources = draw(st.lists(st.sampled_from(names), min_size=1, max_size=3))
        nodes.append(flow(f"n{number}", *sources, on=[draw(st.just({}) | counts(slides) | windows) for _ in sources]))
        names.append(f"n{number}")
    outputs = draw(st.lists(st.sampled_from(names), max_size=1))
    return pipeline(*nodes, attrs=draw(st.just({}) | alignments), outputs=[names[-1], *outputs])


@st.composite
def traces(draw):
    """Mostly well-formed, so that messages get past the first node."""
    chance, time, ends, messages = draw(st.randoms(use_true_random=True)), 0, Counter(), []
    for _ in range(draw(st.integers(1, 40))):
        name, time = chance.choice("ab"), time + chance.choice([0, 1, 1, 2, 9])
        start = ends[name] + chance.choice([0] * 10 + [-1, 1])
        ends[name] = start + 2
        flags = frozenset(chance.choice([()] * 12 + [("SEG",), ("EOS",), ("EOS", "EMPTY"), ("EMPTY",)]))
        transaction, shape = chance.choice([None] * 5 + [chance.randrange(9)]), chance.choice([None] * 20 + [(5,)])
        messages.append(Message(name, time, start, ends[name], flags, transaction, shape=shape))
    return Trace(tuple(messages))


def fates(run, node, port):
    events = (*run.deliveries, *run.dropped, *run.errors, *run.waiting)
    return Counter(row for each in events if (each.node, each.port) == (node, port) for row in each.items)


@settings(max_examples=200)
@given(pipelines(), traces())
def test_every_row_that_reaches_an_input_is_delivered_dropped_in_error_or_waiting(graph, trace):
    run = simulate(graph, trace)
    assert {row for port in run.inputs for row in fates(run, *port)} == set(range(len(trace.messages)))
    for node, port in run.inputs:
        source = graph.node(node).inputs[port].node if node not in "ab" else node
        sent = {row for row, message in enumerate(trace.messages) if message.input == source}
        sent |= {row for each in run.deliveries if each.node == source for row in each.items}
        assert set(fates(run, node, port)) == sent
    for events in (run.deliveries, run.dropped, run.errors, run.waiting):
        assert [each.time_ms for each in events] == sorted(each.time_ms for each in events)


@given(pipelines(slides=False), traces())
def test_without_a_stride_a_message_has_exactly_one_fate(graph, trace):
    run = simulate(graph, trace)
    for node, port in run.inputs:
        if node in "ab" or graph.node(node).inputs[port].node in "ab":
            assert set(fates(run, node, port).values()) <= {1}


@settings(max_examples=150)
@given(pipelines(), traces())
def test_expansion_changes_no_behaviour(graph, trace):
    expanded = expand_batches(graph)
    assert simulate(expanded, trace) == simulate(graph, trace)
    assert expand_batches(expanded) is expanded


@given(pipelines(), st.booleans(), st.data())
def test_a_cut_keeps_each_batching_exactly_once(graph, expand, choices):
    graph = expand_batches(graph) if expand else graph
    cut = slice_graph(graph, choices.draw(st.sampled_from([node.name for node in graph.nodes[:-1]])))
    halves = Counter(repr(each) for half in (cut.sliced, cut.remaining) for each in batched_inputs(half).values())
    assert halves == Counter(map(repr, batched_inputs(graph).values()))


def ticking_count_batch(times, size, stride, timeout):
    buffer, sent, elapsed = [], [], None
    for now in range(times[-1] + timeout + 1):
        elapsed = None if elapsed is None else elapsed + 1
        if timeout and elapsed == timeout:
            is_new = set(buffer) - {row for _, rows in sent for row in rows}
            if buffer and (is_new or now <= times[-1]):
                sent.append((now, buffer))
            buffer, elapsed = buffer[stride:] if stride else [], 0
        for row in (row for row, time in enumerate(times) if time == now):
            buffer, elapsed = [*buffer, row], elapsed or 0
            if len(buffer) == size:
                sent.append((now, buffer))
                buffer, elapsed = buffer[stride:] if stride else [], None
    return sent


@settings(max_examples=200)
@given(counts(), st.lists(st.integers(0, 60), min_size=1).map(sorted))
def test_count_batch_against_a_ticking_clock(attrs, times):
    size, stride, timeout, _ = attrs.values()
    assert at(simulate(single(attrs), arrivals(*times)).deliveries) == ticking_count_batch(times, size, stride, timeout)


def ticking_aligner(rows, limit, timeout):
    """With dropout. The cache is a flat list of key, input and row."""
    queues, cache, since, matched, dropped = {"a": [], "b": []}, [], {}, [], set()

    def poll(now):
        while True:
            for key in set(since) - {key for key, _, _ in cache}:
                del since[key]
            lost = [key for key in since if 0 < timeout <= now - since[key]] or [*sorted(since)[: len(since) > limit]]
            name = min("ab", key=lambda name: sum(entry[1] == name for entry in cache))
            if lost:
                dropped.update((now, row) for key, _, row in cache if key == lost[0])
                cache[:] = [entry for entry in cache if entry[0] != lost[0]]
            elif queues[name]:
                row = queues[name].pop(0)
                key = rows[row][2]
                since.setdefault(key, now)
                cache.append((key, name, row))
                heads = [next((entry for entry in cache if entry[:2] == (key, each)), None) for each in "ab"]
                if all(heads):
                    matched.append((now, [entry[2] for entry in heads]))
                    cache[:] = [entry for entry in cache if entry not in heads]
            else:
                return

    for now in range(31 + 8 * len(rows)):
        poll(now)
        for row, (name, time, _) in enumerate(rows):
            if time == now:
                queues[name].append(row)
                poll(now)
    return matched, dropped


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 30), st.integers(0, 4)), min_size=4, max_size=20),
    st.integers(1, 3),
    st.sampled_from([-1, 2, 7]),
)
def test_alignment_against_a_ticking_clock(rows, limit, timeout):
    run = simulate(pair(align(limit, timeout, dropout=True)), keyed(*rows))
    dropped = {(each.time_ms, row) for each in run.dropped for row in each.items}
    assert (at(run.deliveries, "out"), dropped) == ticking_aligner(rows, limit, timeout)
