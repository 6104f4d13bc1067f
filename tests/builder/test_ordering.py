"""Random programs, run two ways: on buffers in list order as ATB does, and as graphs of values after any cut."""

from itertools import combinations, product
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from graphtools import SliceError, check_graph, slice_graph, verify_structure
from graphtools.builder import GraphBuilder
from graphtools.model import scopes


class Step(NamedTuple):
    name: str
    reads: list
    writes: list
    body: "Program | None"


class Program(NamedTuple):
    name: str
    inputs: list
    outputs: list
    steps: list


@st.composite
def programs(draw, name="g", depth=2):
    """Few names, so that most writes hit a tensor in use. `v` is a view of the first input."""
    inputs, outputs = ["a", "b"][: draw(st.integers(1, 2))], ["y"]
    readable, steps = [*inputs, "v"], []
    count = draw(st.integers(2, 5 if depth == 2 else 3))
    for number in range(count):
        own = f"{name}_{number}"
        body = draw(programs(own, depth - 1)) if depth and draw(st.integers(0, 2)) == 2 else None
        read_count, write_count = (len(body.inputs), 1) if body else (draw(st.integers(0, 2)), draw(st.integers(1, 2)))
        reads = [draw(st.sampled_from(readable)) for _ in range(read_count)]
        writes = [draw(st.sampled_from([*inputs, "v", "t", "y"])) for _ in range(write_count)]
        if number == count - 1 and "y" not in readable:
            writes[0] = "y"
        readable += [each for each in writes if each not in readable]
        steps.append(Step(own, reads, writes, body))
    return Program(name, inputs, outputs, steps)


def build(program):
    builder = GraphBuilder(program.name).set_input_output(program.inputs, program.outputs).reshape("a", "-1", "v")
    for step in program.steps:
        builder.add_operation(build(step.body) if step.body else "Op", step.reads, step.writes, name=step.name)
    return builder.build()


def run_on_buffers(program, given_buffers, memory, seen, uses):
    """Record what each leaf reads, and which buffers each step reads and writes. A value is its writer's port."""
    buffers = dict(zip(program.inputs + program.outputs, given_buffers, strict=True))
    buffers |= {"v": buffers["a"], "t": f"{program.name}.t"}
    for step in program.steps:
        read, written = ([buffers[name] for name in names] for names in (step.reads, step.writes))
        if step.body:
            run_on_buffers(step.body, read + written, memory, seen, uses)
            inner = [uses[each.name] for each in step.body.steps]
            read, written = ([buffer for use in inner for buffer in use[side]] for side in (0, 1))
        else:
            seen[step.name] = [memory[buffer] for buffer in read]
            memory.update((buffer, (step.name, port)) for port, buffer in enumerate(written))
        uses[step.name] = set(read), set(written)


def run_on_values(graph, arguments, seen):
    values = {}
    for node in graph.nodes:
        inputs = [values[port.node][port.number] for port in node.inputs]
        if node.type == "NetOutput":
            return inputs
        if node.type == "Data":
            values[node.name] = [arguments[node.attrs["index"]]]
        elif node.subgraphs:
            values[node.name] = run_on_values(node.subgraphs[0], inputs, seen)
        else:
            seen[node.name] = inputs
            values[node.name] = [(node.name, port) for port in range(len(node.outputs))]
    raise AssertionError("no NetOutput")


def legal_cuts(graph, scope):
    """Every set of operations that the slicer accepts, found by trying them all."""
    inputs = [node.name for node in scope.graph.nodes if node.type == "Data"]
    steps = [node.name for node in scope.graph.nodes if node.type not in ("Data", "NetOutput")]
    for flags in product((0, 1), repeat=len(steps)):
        chosen = [name for name, flag in zip(steps, flags, strict=True) if flag]
        try:
            yield steps, set(chosen), slice_graph(graph, inputs + chosen, exact=True, subgraph=scope.label)
        except SliceError:
            continue


def on_buffers(program):
    memory, seen, uses = {name: name for name in program.inputs}, {}, {}
    run_on_buffers(program, program.inputs + program.outputs, memory, seen, uses)
    return memory["y"], seen, uses


@settings(max_examples=200)
@given(programs())
def test_no_cut_at_any_level_reorders_a_read_and_a_write(program):
    graph, (_, _, uses) = build(program), on_buffers(program)
    assert [finding for finding in check_graph(graph) if finding.severity == "error"] == []
    for scope in scopes(graph):
        cuts = list(legal_cuts(graph, scope))
        steps = cuts[0][0]
        assert all(set(steps[:count]) in [chosen for _, chosen, _ in cuts] for count in range(len(steps) + 1))
        for earlier, later in combinations(steps, 2):
            (read, written), (later_read, later_written) = uses[earlier], uses[later]
            if read & later_written or written & (later_read | later_written):
                assert all(earlier in chosen for _, chosen, _ in cuts if later in chosen)


@settings(max_examples=200)
@given(programs())
def test_the_halves_of_every_cut_read_what_atb_would(program):
    graph, (result, expected, _) = build(program), on_buffers(program)
    for _, _, cut in legal_cuts(graph, scopes(graph)[0]):
        seen = {}
        assert run_on_values(cut.remaining, run_on_values(cut.sliced, program.inputs, seen), seen) == [result]
        assert seen == expected
        assert verify_structure(graph, cut.sliced, cut.remaining, cut.to_json()) == []
