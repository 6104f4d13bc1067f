"""Small graphs for tests, a node to a call."""

from graphtools.model import Descriptor, Graph, Node, Port

TENSOR = Descriptor(dtype="float32", shape=(1, 8))


def op(name, kind, *inputs, after=(), outputs=(TENSOR,), input_descs=(), subgraphs=(), **attrs):
    """An input is a name, a (name, port) pair or None. `after` holds the control inputs."""
    ports = tuple(port and (Port(port) if isinstance(port, str) else Port(*port)) for port in inputs)
    outputs = () if kind.endswith("NetOutput") else (TENSOR,) * outputs if isinstance(outputs, int) else outputs
    return Node(name, kind, ports, tuple(after), attrs, tuple(outputs), tuple(input_descs), tuple(subgraphs))


def graph_of(*nodes, name="g", **fields):
    return Graph(name, nodes, **fields)


def chain(length):
    """Data, then `length` ops n0, n1... in a row, then the NetOutput."""
    ops = (op(f"n{n}", "Relu", f"n{n - 1}" if n else "x") for n in range(length))
    return graph_of(op("x", "Data", index=0), *ops, op("out", "NetOutput", f"n{length - 1}"))


def tf1_loop(source="x", prefix="while"):
    """The nodes of `while i < limit: i, total = i + 1, total + i * step`, as TensorFlow 1 lays them out."""
    nodes = [
        op("zero", "Const"),
        op("step", "Const"),
        op("enter_i", "Enter", "zero"),
        op("enter_total", "Enter", "source"),
        op("enter_step", "Enter", "step", is_constant=True),
        op("merge_i", "Merge", "enter_i", "next_i", outputs=2),
        op("merge_total", "Merge", "enter_total", "next_total", outputs=2),
        op("limit", "Const", after=["merge_i"]),
        op("less", "Less", "merge_i", "limit"),
        op("go_on", "LoopCond", "less"),
        op("switch_i", "Switch", "merge_i", "go_on", outputs=2),
        op("switch_total", "Switch", "merge_total", "go_on", outputs=2),
        op("i", "Identity", ("switch_i", 1)),
        op("total", "Identity", ("switch_total", 1)),
        op("one", "Const", after=["i"]),
        op("add_i", "Add", "i", "one"),
        op("term", "Mul", "i", "enter_step"),
        op("add_total", "Add", "total", "term"),
        op("next_i", "NextIteration", "add_i"),
        op("next_total", "NextIteration", "add_total"),
        op("exit_i", "Exit", "switch_i"),
        op("exit_total", "Exit", "switch_total"),
    ]
    feed = Port(source) if isinstance(source, str) else Port(*source)
    return [
        Node(
            f"{prefix}/{node.name}",
            node.type,
            tuple(feed if name == "source" else Port(f"{prefix}/{name}", number) for name, number in node.inputs),
            tuple(f"{prefix}/{name}" for name in node.control_inputs),
            node.attrs,
            node.outputs,
        )
        for node in nodes
    ]
