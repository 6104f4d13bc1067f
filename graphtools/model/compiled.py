"""Where and how a compiled GE node runs."""

from graphtools.model.graph import Graph, Node
from graphtools.model.values import int_attr

AI_CORE, AI_CPU = "AI Core", "AI CPU"

# By how the name of a kernel library or an engine begins.
_ENGINES = {
    "aicore": AI_CORE,
    "aicpu": AI_CPU,
    "dnn_vm_aicpu": AI_CPU,
    "dnn_vm_ge_local": "GE local",
    "dnn_vm_rts": "Runtime",
    "dnn_vm_host_cpu": "Host CPU",
    "vectorengine": "Vector Core",
    "ops_kernel_info_hccl": "HCCL",
    "dnn_hccl": "HCCL",
}
_IMPLY_TYPES = {1: AI_CORE, 3: AI_CPU}


def engine(node: Node) -> str | None:
    """The engine that the compiler chose, if it has. `_engine_type` is not asked: it says AI Core of AI CPU nodes.

    >>> engine(Node("noise", "RandomUniform", attrs={"_ge_attr_op_kernel_lib_name": "aicpu_tf_kernel"}))
    'AI CPU'
    """
    for key in ("_ge_attr_op_kernel_lib_name", "_lxfusion_engine_name"):
        if isinstance(name := node.attrs.get(key), str) and name:
            return next((said for start, said in _ENGINES.items() if name.lower().startswith(start)), name)
    return _IMPLY_TYPES.get(int_attr(node.attrs, "imply_type") or 0)


def stream(graph: Graph, node: Node) -> int | None:
    """The stream that a node of this graph runs on. None if it is on none, or if the graph is not GE's."""
    number = int_attr(node.extras, "ge.stream_id")
    if number is None:  # a file leaves out a zero
        return 0 if "ge.position" in graph.extras else None
    return number if number >= 0 else None


def is_dynamic(node: Node) -> bool:
    """Whether GE marks the node's shapes as unknown, or one of its tensors has a size that only a run decides.

    >>> from graphtools import Descriptor
    >>> [is_dynamic(Node("x", "Data", outputs=(Descriptor(shape=shape),))) for shape in [(-1, 8), (1, 8)]]
    [True, False]
    """
    if node.attrs.get("_is_unknown_shape") or node.attrs.get("_force_unknown_shape"):
        return True
    for each in (*node.outputs, *node.input_descs):
        # With a dtype and no shape, the rank is open. With neither, the port is only undescribed.
        if each.dtype if each.shape is None else any(not isinstance(size, int) or size < 0 for size in each.shape):
            return True
    return False
