"""The op types and attribute names that have a meaning for the structure of a graph."""

DATA = "Data"
NET_OUTPUT = "NetOutput"
INNER_DATA = "InnerData"
INNER_NET_OUTPUT = "InnerNetOutput"

GRAPH_INPUTS = frozenset({DATA, "RefData", "AippData", "AnnData"})
CONSTANTS = frozenset({"Const", "Constant", "FileConstant"})
VARIABLES = frozenset({"Variable", "VariableV2"})
COPYABLE = CONSTANTS | VARIABLES
SHAPE_READERS = frozenset({"Shape", "ShapeN", "Size", "Rank"})

IF = frozenset({"If", "_If", "StatelessIf"})
CASE = frozenset({"Case", "StatelessCase"})
WHILE = frozenset({"While", "_While", "StatelessWhile"})
CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})

ENTER = frozenset({"Enter", "RefEnter"})
EXIT = frozenset({"Exit", "RefExit"})
SWITCH = frozenset({"Switch", "RefSwitch", "SwitchN", "StreamSwitch"})
MERGE = frozenset({"Merge", "RefMerge", "StreamMerge"})
NEXT_ITERATION = frozenset({"NextIteration", "RefNextIteration"})

ONNX_DATA_DEPENDENT = frozenset(
    {"NonZero", "Unique", "Compress", "NonMaxSuppression", "StringSplit", "StringNormalizer", "ImageDecoder"}
)
"""The ops whose output sizes depend on the values of their inputs."""

PEER_RANKS = "_src_out_peer_index_for_ge_txt_load"
"""For each input, its rank among the readers of its producer's port."""
PARENT_INDEX = "_parent_node_index"

ONNX_BROADCASTS = frozenset({"Add", "Sub", "Mul", "Div", "Pow", "Mod", "Max", "Min", "Sum", "Mean", "Where"})
ONNX_BROADCASTS |= {"And", "Or", "Xor", "Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"}
