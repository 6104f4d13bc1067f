"""The stated limits. Past one, input is refused before the work is done."""

from graphtools.errors import LimitError

MAX_FILE_BYTES = 4 * 2**30
MAX_NODES = 2_000_000
MAX_PORTS = 2_000_000
MAX_NESTING = 64
MAX_MEMBERS = 100_000
MAX_SESSION_BYTES = 64 * 2**20


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(f"{size:,} bytes is past the limit of 4 GiB a file.")


def check_session_size(size: int) -> None:
    if size > MAX_SESSION_BYTES:
        raise LimitError(f"{size:,} bytes is past the limit of 64 MiB a session file.")


def check_unpacked_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError("unpacked, it is past the limit of 4 GiB a file. Unpack it yourself, and open one graph.")


def check_member_count(count: int) -> None:
    if count > MAX_MEMBERS:
        raise LimitError(f"it is past the limit of {MAX_MEMBERS:,} files in a folder or an archive.")


def check_partition_count(count: int) -> None:
    if count > MAX_MEMBERS:
        raise LimitError(f"it is past the limit of {MAX_MEMBERS:,} partitions in an .om file.")


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise LimitError(f"{count:,} nodes is past the limit of {MAX_NODES:,} nodes.")


def check_port_number(number: int, node: str) -> None:
    if number >= MAX_PORTS:
        raise LimitError(f"node {node!r} reads port {number:,}, past the limit of {MAX_PORTS:,} ports a node.")


def check_nesting(depth: int, place: str) -> None:
    """`depth` is 0 for the root graph."""
    if depth > MAX_NESTING:
        raise LimitError(f"{place} is past the limit of {MAX_NESTING} levels of nesting.")
