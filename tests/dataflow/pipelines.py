"""Small pipelines and traces, written in a line or two."""

from graphtools import Descriptor, Graph, Node, Port
from graphtools.dataflow import Message, Trace

POINTS = "_dflow_process_points"


def count(size, **others):
    return {"_count_batch_batch_size": size} | {f"_count_batch_{name}": value for name, value in others.items()}


def window(span, **others):
    return {"_time_batch_window": span} | {f"_time_batch_{name}": value for name, value in others.items()}


def align(cache=8, timeout=-1, dropout=False):
    return {"_inputs_align_max_cache_num": cache, "_inputs_align_timeout": timeout, "_inputs_align_dropout": dropout}


def data(name, shape=(2, 3)):
    return Node(name, "Data", outputs=(Descriptor(dtype="float32", shape=shape),))


def flow(name, *sources, on=(), attrs=None, points=None, **fields):
    """`on` holds the attributes of each input."""
    return Node(
        name,
        "FlowNode",
        tuple(source and Port(source) for source in sources),
        attrs={POINTS: [{"name": f"{name[:20]}_pp"}] if points is None else points, **(attrs or {})},
        input_descs=tuple(Descriptor(attrs=each) for each in on),
        **fields,
    )


def pipeline(*nodes, attrs=None, outputs=None, name="g"):
    """The last node is the output, unless `outputs` names others."""
    ends = [nodes[-1].name] if outputs is None else outputs
    out = Node("out", "NetOutput", tuple(map(Port, ends)))
    return Graph(name, (*nodes, out), {"_dflow_is_data_flow_graph": True, **(attrs or {})})


def single(on, attrs=None):
    return pipeline(data("x"), flow("n", "x", on=[on]), attrs=attrs)


def pair(attrs=None, on=()):
    return pipeline(data("a"), data("b"), flow("n", "a", "b", on=on), attrs=attrs)


def arrivals(*times):
    return Trace(tuple(Message("x", time) for time in times))


def stamped(*rows):
    """Rows of start, end and flags, each arriving at its end."""
    return Trace(tuple(Message("x", end, start, end, frozenset(flags)) for start, end, *flags in rows))


def keyed(*rows):
    """Rows of input, time, transaction and perhaps label."""
    return Trace(tuple(Message(name, time, transaction=key[0], label=sum(key[1:])) for name, time, *key in rows))


def at(events, node="n"):
    return [(each.time_ms, list(each.items)) for each in events if each.node == node]
