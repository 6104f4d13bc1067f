"""The attributes that GE's compiler keeps on a node for itself, and that are no part of the operator."""

from collections.abc import Container

from graphtools.model import Node
from graphtools.opmap.entries import Entry

_PREFIXES = ("_", "tvm_", "tbe_", "globalworkspace_", "compile_info_", "ref_var_", "automic_add_")
_NAMES = frozenset(
    """
    format imply_type is_input_const original_type reference OwnerGraphIsUnknown INPUT_IS_VAR OUTPUT_IS_VAR
    LxFusionOptimized async_flag atomic_output_index continuous_input continuous_output core_type_value
    customized_op_def framework_type funcName fusion_failed fusion_scope input_para_type_list isCheckSupported
    is_atomic_node is_first_node is_last_node is_preprocessed kernelSo no_need_constant_folding node_def
    opKernelLib op_def op_para_size optionalInputMode output_alignment_vector output_memsize_vector pass_name
    pass_name_ub sub_node_workspace_info support_dynamicshape t_in_datatype t_out_datatype topic_type
    true_branch_stream ub_atomic_params workspaceSize workspace_reuse_flag wspMode
    """.split()  # noqa: SIM905
)


def reason_to_drop(name: str, node: Node, entry: Entry, declared: Container[str] = ()) -> str | None:
    """The rule that leaves an attribute out, if any. What TensorFlow's operator declares is never bookkeeping."""
    if name in entry.blacklist:
        return "attrsBlacklist"
    return "bookkeeping" if name not in declared and _is_bookkeeping(name, node) else None


def _is_bookkeeping(name: str, node: Node) -> bool:
    owner, _, suffix = name.rpartition("_")
    is_kernel_note = suffix == "kernelname" or (suffix == "pattern" and owner in (node.name, node.type))
    return name in _NAMES or name.startswith(_PREFIXES) or is_kernel_note
