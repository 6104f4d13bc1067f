"""The one table of dataflow attributes. Reading, checking, the inspector and the manual all work from it."""

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from graphtools.model import Attrs, AttrValue, NamedAttrs

T = TypeVar("T")

Carrier: TypeAlias = Literal["graph", "FlowNode", "input", "FlowFunc", "function", "process point", "any", "none"]
Kind: TypeAlias = Literal["bool", "int", "string", "ints", "strings", "functions", "process points", "name", "unknown"]


def _list_of(*types: type) -> Callable[[AttrValue], bool]:
    return lambda value: isinstance(value, list) and all(type(item) in types for item in value)


_KINDS: dict[Kind, tuple[str, Callable[[AttrValue], bool]]] = {
    "bool": ("true or false", lambda value: type(value) is bool),
    "int": ("a whole number", lambda value: type(value) is int and -(2**63) <= value < 2**63),
    "string": ("a string", lambda value: type(value) is str),
    "ints": ("a list of whole numbers", _list_of(int)),
    "strings": ("a list of strings", _list_of(str)),
    "functions": ("a list with an object for each function", _list_of(NamedAttrs, dict)),
}


class Attribute(Generic[T]):
    """`constant` is GE's name for it. An integer must lie in `least` to `most`, or be a key of `special`."""

    def __init__(
        self,
        constant: str,
        name: str,
        carriers: tuple[Carrier, ...],
        kind: Kind,
        default: T,
        meaning: str,
        *,
        unit: str = "",
        least: int | None = None,
        most: int | None = None,
        special: dict[int, str] | None = None,
        choices: tuple[str, ...] = (),
    ) -> None:
        self.constant, self.name, self.carriers, self.kind = constant, name, carriers, kind
        self.default, self.meaning, self.unit = default, meaning, unit
        self.least, self.most, self.special, self.choices = least, most, special or {}, choices

    def __repr__(self) -> str:
        return f"Attribute({self.name!r})"

    @property
    def is_read(self) -> bool:
        return self.meaning != _UNREAD

    @property
    def expected(self) -> str:
        return _KINDS[self.kind][0]

    def fits(self, value: AttrValue) -> bool:
        """Whether the value is of the right type."""
        return self.kind not in _KINDS or _KINDS[self.kind][1](value)

    def read(self, attrs: Attrs) -> T:
        """The value, or the default if it is absent or of another type."""
        value: Any = attrs.get(self.name)
        return value if value is not None and self.fits(value) else self.default

    def allows(self, value: AttrValue) -> bool:
        """Whether a value of the right type is in range."""
        if isinstance(value, int) and self.least is not None and value not in self.special:
            return self.least <= value and (self.most is None or value <= self.most)
        return not self.choices or value in self.choices

    @property
    def allowed(self) -> str:
        if self.least is None:
            return " or ".join(self.choices)
        span = f"{self.least} or more" if self.most is None else f"{self.least} to {self.most}"
        return ", or ".join([span, *(f"{value} ({meaning})" for value, meaning in self.special.items())])


ATTRIBUTES: dict[str, Attribute[Any]] = {}
"""GE's 38 dataflow names, by their strings."""

_UNREAD = "GE never reads it."


def _add(
    constant: str, name: str, on: Carrier | tuple[Carrier, ...], kind: Kind, default: T, meaning: str, **limits: Any
) -> Attribute[T]:
    ATTRIBUTES[name] = Attribute(constant, name, (on,) if isinstance(on, str) else on, kind, default, meaning, **limits)
    return ATTRIBUTES[name]


_NO_ITEMS: list[Any] = []

# fmt: off
PROCESS_POINTS = _add("ATTR_NAME_DATA_FLOW_PROCESS_POINTS", "_dflow_process_points", "FlowNode", "process points",
    None, "The functions and graphs that the node runs. Required.")
IS_DATAFLOW = _add("ATTR_NAME_IS_DATA_FLOW_GRAPH", "_dflow_is_data_flow_graph", "graph", "bool", False,
    "Whether GE compiles the graph as a pipeline.")
_add("ATTR_NAME_DATA_FLOW_INPUT", "input", "none", "name", None,
    "The start of the name of each input port of a FlowNode.")
_add("ATTR_NAME_DATA_FLOW_OUTPUT", "output", "none", "name", None,
    "The start of the name of each output port of a FlowNode.")
N_MAPPING = _add("ATTR_NAME_DATA_FLOW_CONTAINS_N_MAPPING_NODE", "_contains_n-mapping_node", "graph", "bool", False,
    "Whether a node may send more or fewer messages than it gets. A caller's transaction ids count only then.")
EXCEPTION_CATCH = _add("ATTR_NAME_DATA_FLOW_ENABLE_EXCEPTION_CATCH", "_enable_exception_catch", "graph", "bool", False,
    "Whether functions can raise and catch exceptions. Needs alignment, and rules out batching.")
ALIGN_CACHE = _add("ATTR_NAME_DATA_FLOW_INPUTS_ALIGN_MAX_CACHE_NUM", "_inputs_align_max_cache_num", "graph", "int", 0,
    "How many incomplete groups a node keeps while it aligns its inputs.",
    unit="keys", least=1, most=1024, special={0: "alignment off"})
ALIGN_TIMEOUT = _add("ATTR_NAME_DATA_FLOW_INPUTS_ALIGN_TIMEOUT", "_inputs_align_timeout", "graph", "int", -1,
    "How long an incomplete group is kept. Required beside the cache limit.",
    unit="ms", least=1, most=600_000, special={-1: "never expires"})
ALIGN_DROPOUT = _add("ATTR_NAME_DATA_FLOW_INPUTS_ALIGN_DROPOUT", "_inputs_align_dropout", "graph", "bool", False,
    "Whether an expired or evicted group is thrown away, rather than delivered incomplete.")

COUNT_SIZE = _add("ATTR_NAME_COUNT_BATCH_BATCH_SIZE", "_count_batch_batch_size", "input", "int", 0,
    "The size of a full batch. Setting it turns count batching on.", unit="messages", least=1)
COUNT_STRIDE = _add("ATTR_NAME_COUNT_BATCH_SLIDE_STRIDE", "_count_batch_slide_stride", "input", "int", 0,
    "How far the window slides after a batch; at most the batch size.",
    unit="messages", least=1, special={0: "no overlap"})
COUNT_TIMEOUT = _add("ATTR_NAME_COUNT_BATCH_TIMEOUT", "_count_batch_timeout", "input", "int", 0,
    "The period of the timer that sends a short batch.",
    unit="ms", least=1, most=2**32 - 2, special={0: "no timer"})
COUNT_PADDING = _add("ATTR_NAME_COUNT_BATCH_PADDING", "_count_batch_padding", "input", "bool", False,
    "Whether a batch sent by the timer is filled up with zeros.")
_add("ATTR_NAME_COUNT_BATCH_BATCH_DIM", "_count_batch_dim", "input", "int", 0, _UNREAD)
_add("ATTR_NAME_COUNT_BATCH_FLAG", "_count_batch_flag", "input", "int", 0, _UNREAD)
_add("ATTR_NAME_COUNT_BATCH_DROP_REMAINDER", "_count_batch_drop_remainder", "input", "bool", False, _UNREAD)

TIME_WINDOW = _add("ATTR_NAME_TIME_BATCH_TIME_WINDOW", "_time_batch_window", "input", "int", 0,
    "The span of time stamps that makes a batch. Setting it turns time batching on.",
    unit="ms", least=1, special={-1: "until SEG or EOS"})
TIME_DIM = _add("ATTR_NAME_TIME_BATCH_BATCH_DIM", "_time_batch_dim", "input", "int", -1,
    "The axis along which messages are joined; below their rank.", least=0, special={-1: "a new first axis"})
TIME_DROP = _add("ATTR_NAME_TIME_BATCH_DROP_REMAINDER", "_time_batch_drop_remainder", "input", "bool", False,
    "Whether a batch that a flag closes short of the window is thrown away.")
_add("ATTR_NAME_TIME_BATCH_TIME_INTERVAL", "_time_batch_time_interval", "input", "int", 0, _UNREAD)
_add("ATTR_NAME_TIME_BATCH_TIMEOUT", "_time_batch_timeout", "input", "int", 0, _UNREAD)
_add("ATTR_NAME_TIME_BATCH_FLAG", "_time_batch_flag", "input", "int", 0, _UNREAD)
_add("ATTR_NAME_TIME_BATCH_PADDING", "_time_batch_padding", "input", "bool", False, _UNREAD)

_add("ATTR_NAME_FLOW_FUNC_BIN_PATH", "_flow_func_bin_path", "none", "unknown", None, _UNREAD)
FUNCTIONS = _add("ATTR_NAME_FLOW_FUNC_FUNC_LIST", "_flow_func_func_list", "FlowFunc", "functions", _NO_ITEMS,
    "The functions of a compiled process point. Required.")
FUNCTION_INPUTS = _add("ATTR_NAME_FLOW_FUNC_FUNC_INPUTS_INDEX", "_flow_func_func_inputs_index", "function", "ints",
    _NO_ITEMS, "The inputs that go to this function, if there are several functions.")
FUNCTION_OUTPUTS = _add("ATTR_NAME_FLOW_FUNC_FUNC_OUTPUTS_INDEX", "_flow_func_func_outputs_index", "function", "ints",
    _NO_ITEMS, "The outputs that this function writes, if there are several functions.")
STREAM_INPUT = _add("ATTR_NAME_FLOW_FUNC_FUNC_STREAM_INPUT", "_flow_func_func_stream_input", "function", "bool", False,
    "Whether the function reads its queues itself.")
INVOKE_KEYS = _add("ATTR_NAME_FLOW_FUNC_INVOKE_KEYS", "_flow_func_invoke_keys", ("FlowFunc", "graph"), "strings",
    _NO_ITEMS, "The keys by which the functions call other graphs.")

SCATTER = _add("ATTR_NAME_BALANCE_SCATTER", "_balance_scatter", ("FlowNode", "FlowFunc"), "bool", False,
    "Whether the node spreads its outputs over the instances of its consumers.")
GATHER = _add("ATTR_NAME_BALANCE_GATHER", "_balance_gather", ("FlowNode", "FlowFunc"), "bool", False,
    "Whether the node sends related outputs to one instance of its consumer.")
for _ending in ("", "_group", "_tag", "_is_recv"):
    _name = f"_dynamic_balanced_distribution_hcom{_ending}"
    _add(f"ATTR_NAME{_name.upper()}", _name, "none", "unknown", None, _UNREAD)

INNER_TYPE = _add("INNER_PP_CUSTOM_ATTR_INNER_TYPE", "_dflow_inner_pp_attr_inner_type", "process point", "string", "",
    "The kind of an INNER process point. Required on one.", choices=("_MODEL_PP",))
MODEL_TYPE = _add("INNER_PP_TYPE_MODEL_PP", "_MODEL_PP", "none", "name", None,
    "The kind of INNER process point that runs a compiled model.")
MODEL_PATH = _add("INNER_PP_CUSTOM_ATTR_MODEL_PP_MODEL_PATH", "_dflow_model_pp_attr_model_path", "process point",
    "string", "", "The compiled model's file. Required on a model process point.")

_NEIGHBOURS: tuple[Attribute[Any], ...] = (
    Attribute("", "_flow_attr_depth", ("any",), "int", 128, "The length of a queue.", unit="messages", least=1),
    Attribute("", "_flow_attr_enqueue_policy", ("any",), "string", "FIFO",
        "Whether a full queue blocks or overwrites.", choices=("FIFO", "OVERWRITE")),
    Attribute("", "_dflow_heavy_load", ("any",), "unknown", None, "Marks a node as a heavy load for deployment."),
    Attribute("", "_isolate_data_after_prune", ("any",), "unknown", None, "Marks an input that pruning left unused."),
)
# fmt: on

KNOWN = {each.name: each for each in (*ATTRIBUTES.values(), *_NEIGHBOURS) if each.kind != "name"}
"""What can be an attribute: the table, and the few of GE's other names that stand beside them."""

COUNT_PREFIX, TIME_PREFIX = "_count_batch_", "_time_batch_"
PREFIXES = (
    COUNT_PREFIX,
    TIME_PREFIX,
    "_balance_",
    "_contains_n",
    "_dflow_",
    "_dynamic_balanced_",
    "_enable_exception",
    "_flow_func_",
    "_inputs_align_",
)
"""An unknown name that starts like this is taken for a slip."""
