"""Runs small enough to work out on paper."""

import pytest

from graphtools import Descriptor, GraphToolsError, LimitError, Port, load_sample
from graphtools.dataflow import Message, Trace, generate_trace, simulate
from graphtools.dataflow.simulation import stage
from tests.dataflow.pipelines import (
    align,
    arrivals,
    at,
    count,
    data,
    flow,
    keyed,
    pair,
    pipeline,
    single,
    stamped,
    window,
)


def shapes(run, node="n"):
    return [each.shape for each in run.deliveries if each.node == node]


class TestCountBatch:
    def test_full_batches_go_at_once_and_the_rest_waits(self):
        run = simulate(single(count(2)), arrivals(0, 1, 2, 3, 4))
        assert at(run.deliveries) == at(run.deliveries, "out") == [(1, [0, 1]), (3, [2, 3])]
        assert at(run.waiting) == [(4, [4])]
        assert shapes(run) == [(2, 2, 3)] * 2

    @pytest.mark.parametrize(("padding", "added", "shape"), [(False, 0, (3, 2, 3)), (True, 1, (4, 2, 3))])
    def test_timeout(self, padding, added, shape):
        run = simulate(single(count(4, timeout=10, padding=padding)), arrivals(5, 6, 7))
        assert run.deliveries[0][:7] == ("n", 0, 15, (0, 1, 2), added, 3, shape)
        assert run.summary[0].padding_share == added / 4
        assert (run.summary[0].mean_wait_ms, run.summary[0].max_wait_ms) == (9, 10)

    def test_timer_goes_on_after_a_timeout_but_not_after_a_full_batch(self):
        run = simulate(single(count(2, timeout=10)), arrivals(0, 25, 31, 32, 47))
        assert at(run.deliveries) == [(10, [0]), (30, [1]), (32, [2, 3]), (57, [4])]

    def test_timer_fires_before_a_message_of_the_same_instant(self):
        run = simulate(single(count(2, timeout=10)), arrivals(0.1, 10.1))
        assert at(run.deliveries) == [(10.1, [0]), (20.1, [1])]

    def test_long_silence_takes_no_time(self):
        run = simulate(single(count(2, timeout=1)), arrivals(0, 10**12))
        assert at(run.deliveries) == [(1, [0]), (10**12 + 1, [1])]

    def test_stride_slides(self):
        run = simulate(single(count(3, slide_stride=2)), arrivals(*range(6)))
        assert at(run.deliveries) == [(2, [0, 1, 2]), (4, [2, 3, 4])]
        assert at(run.waiting) == [(5, [5])]

    def test_timeouts_send_kept_items_again_until_nothing_is_new(self):
        run = simulate(single(count(4, slide_stride=1, timeout=10, padding=True)), arrivals(0, 1, 2, 25))
        assert at(run.deliveries) == [(10, [0, 1, 2]), (20, [1, 2]), (30, [2, 3])]
        assert run.waiting == ()

    def test_clock_runs_on_while_resending_releases_something(self):
        graph = pipeline(
            data("x"), flow("m", "x", on=[count(4, slide_stride=1, timeout=10)]), flow("n", "m", on=[count(2)])
        )
        assert at(simulate(graph, arrivals(0, 1, 2)).deliveries) == [(20, [0, 1, 2])]

    @pytest.mark.parametrize("odd", [{"shape": (2, 4)}, {"dtype": "int8"}, {"flags": frozenset({"EMPTY"})}])
    def test_bad_message_clears_the_buffer(self, odd):
        trace = Trace((Message("x", 0), Message("x", 1, **odd), Message("x", 2), Message("x", 3)))
        run = simulate(single(count(2)), trace)
        assert (at(run.errors), at(run.deliveries)) == ([(1, [0, 1])], [(3, [2, 3])])


class TestTimeBatch:
    def test_closes_when_the_span_equals_the_window(self):
        run = simulate(single(window(20)), stamped((0.1, 10), (12, 20.1), (21, 30)))
        assert (at(run.deliveries), at(run.waiting)) == ([(20.1, [0, 1])], [(30, [2])])

    @pytest.mark.parametrize(
        ("row", "cause"),
        [
            ((10, 21), "overshooting"),
            ((9, 15), "before the one"),
            ((15, 14), "after its end"),
            ((10, 15, "EMPTY"), "EOS"),
        ],
    )
    def test_errors_clear_the_buffer(self, row, cause):
        run = simulate(single(window(20)), stamped((0, 10), row, (30, 50)))
        assert [(each.items, cause in each.reason) for each in run.errors] == [((0, 1), True)]
        assert at(run.deliveries) == [(50, [2])]

    @pytest.mark.parametrize("span", [-1, 100])
    def test_flags_close_a_batch(self, span):
        run = simulate(single(window(span)), stamped((0, 1), (1, 2, "SEG"), (2, 3, "EOS"), (3, 4)))
        assert (at(run.deliveries), at(run.waiting)) == ([(2, [0, 1]), (3, [2])], [(4, [3])])

    def test_remainder_is_dropped_but_eos_passes(self):
        rows = stamped((0, 10), (10, 20, "SEG"), (20, 30, "SEG"), (30, 40, "EOS"))
        run = simulate(single(window(20, drop_remainder=True)), rows)
        assert at(run.dropped) == [(30, [2]), (40, [3])]
        assert at(run.deliveries, "out") == [(20, [0, 1]), (40, [])]
        assert "EOS" in run.deliveries[-1].flags

    def test_nothing_is_a_remainder_without_a_window(self):
        run = simulate(single(window(-1, drop_remainder=True)), stamped((0, 1, "EOS")))
        assert at(run.deliveries) == [(1, [0])]

    def test_empty_eos_closes_and_adds_nothing(self):
        run = simulate(single(window(20)), stamped((0, 5), (5, 10), (0, 99, "EOS", "EMPTY")))
        assert (at(run.deliveries), shapes(run)) == ([(99, [0, 1, 2])], [(2, 2, 3)])

    @pytest.mark.parametrize(("axis", "shape"), [(-1, [(4, 2, 3)]), (0, [(8, 3)]), (1, [(2, 12)]), (2, [])])
    def test_axis(self, axis, shape):
        run = simulate(single(window(4, dim=axis)), stamped(*[(n, n + 1) for n in range(4)]))
        assert (shapes(run), bool(run.errors)) == (shape, not shape)

    def test_error_goes_downstream(self):
        graph = pipeline(data("x"), flow("m", "x", on=[window(10)]), flow("n", "m", on=[count(2)]))
        run = simulate(graph, stamped((0, 10), (10, 25)))
        assert [(each.node, each.items) for each in run.errors] == [("m", (1,)), ("n", (0,))]

    def test_missing_stamps_are_pointed_out(self):
        assert "start_ms" in simulate(single(window(5)), arrivals(0, 5)).warnings[0]


class TestAlignment:
    def test_off_pairs_by_order(self):
        run = simulate(pair(), keyed(("a", 0, 1), ("a", 1, 2), ("b", 5, 2)))
        assert (at(run.deliveries, "out"), at(run.waiting)) == ([(5, [0, 2])], [(1, [1])])

    def test_pairs_by_transaction_and_label(self):
        rows = ("a", 0, 1, 1), ("a", 1, 1, 2), ("b", 2, 1, 2), ("b", 3, 1, 1)
        assert at(simulate(pair(align()), keyed(*rows)).deliveries, "out") == [(2, [1, 2]), (3, [0, 3])]

    def test_transactions_count_up_when_not_given(self):
        trace = Trace((Message("a", 0), Message("a", 1), Message("b", 2), Message("b", 3)))
        assert at(simulate(pair(align()), trace).deliveries, "out") == [(2, [0, 2]), (3, [1, 3])]

    def test_reader_waits_on_an_empty_queue(self):
        run = simulate(pair(align(timeout=5, dropout=True)), keyed(("b", 0, 1)))
        assert run.dropped == ()
        assert "never read" in run.waiting[0].reason

    @pytest.mark.parametrize(("time", "dropped"), [(9, []), (10, [(10, [0])])])
    def test_expires_when_elapsed_reaches_the_timeout(self, time, dropped):
        run = simulate(pair(align(timeout=10, dropout=True)), keyed(("a", 0, 1), ("b", time, 1)))
        assert at(run.dropped) == dropped

    def test_timeout_counts_from_caching(self):
        run = simulate(pair(align(timeout=10, dropout=True)), keyed(("a", 0, 1), ("a", 1, 2)))
        assert at(run.dropped) == [(10, [0]), (20, [1])]

    @pytest.mark.parametrize(("cache", "dropped"), [(2, []), (1, [(1, [1])])])
    def test_evicts_the_smallest_key_past_the_limit(self, cache, dropped):
        assert at(simulate(pair(align(cache, dropout=True)), keyed(("a", 0, 9), ("b", 1, 3))).dropped) == dropped

    def test_without_dropout_the_partial_group_is_delivered(self):
        run = simulate(pair(align(timeout=10)), keyed(("a", 0, 1)))
        assert at(run.deliveries) == [(10, [0])]
        assert [(each.port, "FLOW_FUNC_ERR_DATA_ALIGN_FAILED" in each.reason) for each in run.errors] == [(1, True)]

    def test_fetch_is_aligned_only_when_alignment_is_on(self):
        def fetched(attrs):
            graph = pipeline(data("a"), data("b"), flow("n", "a"), attrs=attrs, outputs=["n", "b"])
            return simulate(graph, keyed(("a", 0, 1)))

        assert at(fetched({}).deliveries, "out") == [(0, [0])]
        assert at(fetched(align(timeout=10)).deliveries, "out") == [(10, [0])]
        assert "ACL_ERROR_GE_DATA_NOT_ALIGNED" in fetched(align(timeout=10)).errors[0].reason

    def test_exception_clears_its_transaction(self):
        first, *rest = keyed(("a", 0, 1), ("a", 2, 2), ("b", 3, 1), ("b", 4, 2)).messages
        trace = Trace((first, first._replace(time_ms=1, flags=frozenset({"RAISE"})), *rest))
        run = simulate(pair(align() | {"_enable_exception_catch": True}), trace)
        assert (at(run.dropped), at(run.deliveries, "out")) == ([(1, [0]), (3, [3])], [(4, [2, 4])])
        with pytest.raises(GraphToolsError, match="row 1: the flag RAISE needs"):
            simulate(pair(align()), trace)

    def test_warns_where_ge_would_ignore_the_transactions(self):
        assert "n-mapping" in simulate(pair(align()), keyed(("a", 0, 1))).warnings[0]
        assert simulate(pair(align() | {"_contains_n-mapping_node": True}), keyed(("a", 0, 1))).warnings == ()


def test_rows_keep_their_numbers_in_an_unsorted_trace():
    assert at(simulate(single(count(2)), arrivals(9, 1, 5)).deliveries) == [(5, [1, 2])]


def test_shape_comes_from_the_producer_or_is_passed_on():
    def delivered(outputs):
        first = flow("m", "x", on=[count(2, timeout=10)], outputs=outputs)
        return shapes(simulate(pipeline(data("x"), first, flow("n", "m", on=[count(2)])), arrivals(0, 1, 2)))

    assert delivered((Descriptor(shape=(7,)),)) == [(2, 7)]
    assert delivered(()) == [(2, -1, 2, 3)]


def test_pruned_nodes_do_not_run():
    graph = pipeline(data("x"), data("y"), flow("idle", "y"), flow("n", "x"))
    run = simulate(graph, Trace((Message("y", 0),)))
    assert (run.deliveries, at(run.dropped, "y")) == ((), [(0, [0])])
    assert run.inputs == (Port("y"), Port("n"), Port("out"))


def test_long_chain_of_diamonds():
    nodes = [flow(f"n{k}", *[f"n{k - 1}" if k else "x"] * 2, points=[]) for k in range(1500)]
    run = simulate(pipeline(data("x"), *nodes), arrivals(0))
    assert (at(run.deliveries, "out"), run.warnings) == ([(0, [0])], ())


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (single(count(0)), "_count_batch_batch_size = 0"),
        (single(count(2, slide_stride=3)), "slides by 3"),
        (single({}, align(timeout=0)), "_inputs_align_timeout = 0"),
        (pipeline(data("x"), flow("n", "x", "n")), "cycle"),
        (pipeline(data("x"), flow("n", "gone")), "no node has that name"),
        (pipeline(data("xs"), flow("n", "xs")), "Did you mean 'xs'"),
        (load_sample("residual_network"), "not a dataflow graph"),
    ],
)
def test_refusals(graph, message):
    with pytest.raises(GraphToolsError, match=message):
        simulate(graph, arrivals(0))


def test_result_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(stage, "MAX_DELIVERIES", 4)
    assert len(simulate(single({}), arrivals(0, 1)).deliveries) == 4
    with pytest.raises(LimitError):
        simulate(single({}), arrivals(0, 1, 2))


def test_generated_trace():
    trace = generate_trace(pair(), 30, jitter_ms=20, count=300, loss=0.1, seed=1)
    assert trace == generate_trace(pair(), 30, jitter_ms=20, count=300, loss=0.1, seed=1)
    assert 510 < len(trace.messages) < 570
    assert all(-0.001 <= each.time_ms - each.start_ms <= 20.001 for each in trace.messages)
    run = simulate(single(window(100)), generate_trace(single({}), 30, jitter_ms=90, count=300))
    assert (len(at(run.deliveries)), run.errors) == (100, ())
    with pytest.raises(GraphToolsError, match="rate"):
        generate_trace(pair(), 0)
    with pytest.raises(LimitError):
        generate_trace(pair(), 1, count=10**9)
    with pytest.raises(LimitError):
        generate_trace(pipeline(flow("no_inputs")), 1, count=2_000_001)
