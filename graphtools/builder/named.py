"""Build a graph by naming its tensors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from graphtools.builder.checks import LIMIT_RULES, atb_findings
from graphtools.builder.draft import UNNAMED, WRITTEN_AS, BuildError, Declaration, ViewError, borders, draft_graph
from graphtools.builder.shapes import Handler, TargetShape, reshaped, why_unchecked
from graphtools.builder.versions import connect
from graphtools.errors import did_you_mean, first_errors, listing
from graphtools.model import Attrs, Descriptor, Graph, Node
from graphtools.model.names import repeated
from graphtools.model.ports import VIEW_OF, disagreements
from graphtools.model.values import BLANK


class _Operand(NamedTuple):
    """A name, the tensor that it means, and the views on the way there with their reshapes."""

    name: str
    tensor: str
    handlers: tuple[tuple[str, Handler | TargetShape], ...] = ()


@dataclass(frozen=True)
class _Step:
    node: Node
    inputs: list[_Operand]
    outputs: list[_Operand]
    described: dict[str, Descriptor]


class GraphBuilder:
    """Builds a graph from named tensors, as ATB does. Operations run in the order in which they are added.

    >>> builder = GraphBuilder("mlp").set_input_output(["x", "w"], ["y"])
    >>> builder = builder.reshape("x", lambda shape: [shape[0] * shape[1], shape[2]], "flat")
    >>> print(builder.add_operation("MatMul", ["flat", "w"], ["h"]).add_operation("Relu", ["h"], ["y"]).build())
    graph mlp
      x = Data()
      w = Data()
      MatMul_0 = MatMul(x:0, w:0)
      Relu_1 = Relu(MatMul_0:0)
      NetOutput = NetOutput(Relu_1:0)
    >>> builder.tensor_id("h"), builder.tensor_id("flat")
    (3, 0)
    """

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._inputs: list[str] = []
        self._outputs: list[str] = []
        self._weights: list[str] = []
        self._described: dict[str, Descriptor] = {}
        self._ids: dict[str, int] = {}
        self._mentioned: dict[str, None] = {}
        self._views: dict[str, _Operand] = {}
        self._steps: list[_Step] = []
        self._step_names: set[str] = set()
        self.unchecked_views: dict[str, str] = {}
        """After `build`: the views whose reshape could not be checked, each with the cause."""

    def set_input_output(
        self,
        inputs: Iterable[str],
        outputs: Iterable[str],
        descriptors: Mapping[str, Descriptor] | None = None,
        *,
        weights: Iterable[str] = (),
    ) -> Self:
        """Name the graph's inputs, weights and outputs. `descriptors` gives what is known of any of them, by name."""
        input_names, weight_names, output_names = _names(inputs), _names(weights), _names(outputs)
        border = [*input_names, *weight_names, *output_names]
        if twice := repeated(border):
            raise BuildError(f"input and output names must all differ, but these repeat: {listing(twice)}.")
        if hidden := [name for name in border if name in self._views]:
            raise _hidden(hidden)
        self._described = _by_name(descriptors, border, "an input or output")
        self._inputs, self._weights, self._outputs = input_names, weight_names, output_names
        self._ids = {name: number for number, name in enumerate(dict.fromkeys([*border, *self._mentioned]))}
        return self

    def reshape(self, source: str, handler: Handler | str, view: str) -> Self:
        """Let later operations read `source`, a tensor or a view, in another shape under the name `view`.

        `handler` maps a shape to a shape, or is a target shape such as `"d0*d1, -1"`.
        """
        _names([source, view])
        if view in self._ids and self._ids[view] < self._border_count:
            raise _hidden([view])
        if not isinstance(handler, str) and not callable(handler):
            raise BuildError(f"view {view!r} needs a function from shape to shape, or a target shape as text.")
        rule = TargetShape.parse(handler) if isinstance(handler, str) else handler
        base = self._mention(source)
        self._views[view] = _Operand(view, base.tensor, (*base.handlers, (view, rule)))
        return self

    def add_operation(
        self,
        operation: str | Graph,
        inputs: Iterable[str],
        outputs: Iterable[str],
        *,
        name: str | None = None,
        attrs: Attrs | None = None,
        descriptors: Mapping[str, Descriptor] | None = None,
    ) -> Self:
        """Append an op type, or a graph that becomes a subgraph. `descriptors` describes its outputs, by name."""
        if not isinstance(operation, str | Graph | None):
            raise BuildError(f"an operation is an op type or a built graph, not a {type(operation).__name__}.")
        if not isinstance(name, str | None):
            raise BuildError(f"an operation's name is a string, not {name!r:.60}.")
        if name in self._step_names:
            raise BuildError(f"two operations are named {name!r}. Rename one.")
        read, written = _names(inputs), _names(outputs)
        described = _by_name(descriptors, written, "an output of the operation")
        if isinstance(operation, Graph):
            node = Node(name or "", UNNAMED, attrs=dict(attrs or {}), subgraphs=(operation,))
        else:
            node = Node(name or "", operation or "", attrs=dict(attrs or {}))
        self._steps.append(_Step(node, list(map(self._mention, read)), list(map(self._mention, written)), described))
        if name:
            self._step_names.add(name)
        return self

    def tensor_id(self, name: str) -> int:
        """Inputs come first, then outputs, then internal tensors by first mention. A view has its source's id."""
        tensor = self._views[name].tensor if name in self._views else name
        if tensor not in self._ids:
            raise BuildError(f"no tensor is named {name!r}.{did_you_mean(name, [*self._ids, *self._views])}")
        return self._ids[tensor]

    def build(self, *, strict: bool = True) -> Graph:
        """The graph so far. What ATB would refuse raises `BuildError`, but for its limits on sizes and names.

        With `strict=False` such a graph is built all the same, and `check_graph` says what is wrong with it.
        """
        views = {name: view.tensor for name, view in self._views.items()}
        internals, self.unchecked_views = list(self._ids)[self._border_count :], {}
        declared = Declaration(self._inputs, self._weights, self._outputs, internals, views)
        known = {name: self._described.get(name, BLANK) for name in (*self._inputs, *self._weights)}
        described = list(known.values())
        operations = [self._node(step, declared, known) for step in self._steps]
        read = {operand.name for step in self._steps for operand in step.inputs}
        for view in self._views.values():
            if view.name not in read:  # a wrong reshape is refused even if nothing reads it yet
                self._seen_through(view, known.get(view.tensor, BLANK))
        graph = connect(draft_graph(self._name, declared, operations, described))
        if strict:
            errors = [each for each in atb_findings(graph) if each.severity == "error" and each.rule not in LIMIT_RULES]
            if errors:
                raise BuildError("\n".join(first_errors([error.message for error in errors])))
        return graph

    @property
    def _border_count(self) -> int:
        return len(self._inputs) + len(self._weights) + len(self._outputs)

    def _mention(self, name: str) -> _Operand:
        if name in self._views:
            return self._views[name]
        self._mentioned[name] = None
        self._ids.setdefault(name, len(self._ids))
        return _Operand(name, name)

    def _node(self, step: _Step, declared: Declaration, known: dict[str, Descriptor]) -> Node:
        """The step with a descriptor at each port. `known` follows the tensors as they are written."""
        inputs = tuple(
            self._seen_through(each, declared.descriptor(self._ids[each.tensor], known.get(each.tensor, BLANK)))
            for each in step.inputs
        )
        results = _nested_results(step.node, inputs)
        read = {operand.tensor for operand in step.inputs}
        outputs = []
        for number, (name, tensor, _) in enumerate(step.outputs):
            in_place = known.get(tensor, BLANK) if tensor in read else BLANK
            sources = (step.described.get(name), results.get(number), in_place, self._described.get(tensor))
            known[tensor] = next((each for each in sources if each and not each.is_blank), BLANK)
            made = declared.descriptor(self._ids[tensor], known[tensor])
            outputs.append(made if name == tensor else replace(made, attrs={**made.attrs, WRITTEN_AS: name}))
        return replace(step.node, input_descs=inputs, outputs=tuple(outputs))

    def _seen_through(self, operand: _Operand, whole: Descriptor) -> Descriptor:
        if not operand.handlers:
            return whole
        shape = whole.shape
        for view, handler in operand.handlers:
            try:
                source, shape = shape, reshaped(shape, handler)
            except BuildError as error:
                misfit = ViewError(f"view {view!r} of {operand.tensor!r}: {error}.")
                misfit.view = view
                raise misfit from error
            if cause := why_unchecked(source, handler):
                self.unchecked_views.setdefault(view, cause)
        return replace(whole, name=operand.name, shape=shape, attrs={**whole.attrs, VIEW_OF: operand.tensor})


def _names(given: Iterable[str]) -> list[str]:
    names = [given] if isinstance(given, str) else list(given)
    for name in names:
        if not isinstance(name, str) or not name:
            raise BuildError(f"a tensor's name is a string that is not empty, not {name!r:.60}.")
    return names


def _by_name(descriptors: Mapping[str, Descriptor] | None, names: list[str], role: str) -> dict[str, Descriptor]:
    if not isinstance(descriptors, Mapping | None):
        raise BuildError("descriptors are given by tensor name, as in {'x': Descriptor(shape=(2, 3))}.")
    allowed, result = set(names), {}
    for name, each in (descriptors or {}).items():
        if name not in allowed:
            raise BuildError(f"{name!r} has a descriptor, but is not {role}.{did_you_mean(str(name), names)}")
        if not isinstance(each, Descriptor):
            raise BuildError(f"the descriptor of {name!r} must be a Descriptor, not {each!r:.60}.")
        result[name] = replace(each, shape=None if each.shape is None else tuple(each.shape))
    return result


def _hidden(views: list[str]) -> BuildError:
    return BuildError(f"a view cannot have the name of an input or output, which would hide it: {listing(views)}.")


def _nested_results(node: Node, given: tuple[Descriptor, ...]) -> dict[int, Descriptor]:
    """What a nested graph knows of its outputs. That holds only for inputs like those it was described with."""
    if not node.subgraphs:
        return {}
    body = node.subgraphs[0]
    inputs, results = borders(body)
    pairs = zip(inputs, given, strict=False)
    if not results or any(disagreements(argument, own.output_desc(0)) for own, argument in pairs):
        return {}
    ports = enumerate(results.inputs)
    made = {n: body.node(p.node).output_desc(p.number) for n, p in ports if p and p.node in body.positions}
    return {number: Descriptor("", each.dtype, each.shape, each.layout) for number, each in made.items()}
