"""The attributes in which GE keeps its own books: ids, offsets, kernels and records of what it did.

They say nothing of what a node computes. An attribute that is not listed here is taken to matter.
"""

import re
from functools import lru_cache

_BOOKKEEPING = re.compile(
    r"""
      _datadump_.* | _fusion_origin_.* | pass_name(_ub)? | _single_op_ub_pass_name | _origin_output_tensor_name
    | _(in|out)put_name_(idx_)?(key|value) | _opt_input | _ir_(attr_names|inputs_.*|outputs_.*) | is_input_const
    | _session_graph_id | _graph_name | _graph_has_been_added | _src_out_peer_index_for_ge_txt_load | event_id
    | _?tvm_.* | _?tbe_.* | _tbeKernelSize | _atomic_.* | atomic_.* | automic_.* | ub_atomic_params | op_para_size
    | .*_kernelname | .*_pattern | _kernel_bin_id | fusion_scope | _(fusion_)?op_slice_info | _blockdim_index
    | .*_offset_for_buffer_fusion | output_(alignment|memsize)_vector | .*workspace(Size|_reuse_flag|_info)
    | is_(first|last)_node | _is_connected_to_(data|netoutput) | _is_zero_copy_block
    | (origin_)?format_for_int | origin_format_is_set | origin_shape_initialized
    """,
    re.VERBOSE | re.DOTALL,
)


@lru_cache(4096)
def is_bookkeeping(attribute: str) -> bool:
    """Whether an attribute of a node, a descriptor or a graph is of that kind.

    >>> is_bookkeeping("conv1_kernelname"), is_bookkeeping("strides")
    (True, False)
    """
    return bool(_BOOKKEEPING.fullmatch(attribute))
