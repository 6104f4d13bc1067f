"""The stated limits. Past one, input is refused before the work is done."""

from graphtools.errors import LimitError

MAX_FILE_BYTES = 4 * 2**30
MAX_NODES = 2_000_000
MAX_PORTS = 2_000_000
MAX_UNUSED_PORTS = 100_000
FREE_PORTS = 16
"""So many unused ports of a node do not count, since real operators have them."""
MAX_DIMENSION = 2**63 - 1
MAX_ELEMENTS = 2**128
"""A tensor with more has no size. Sums of sizes then still print, and fit in a float."""
MAX_SAMPLES = 1000
MAX_SEEDED_ELEMENTS = 2**29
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


class UnusedPorts:
    """Counts the ports of one file that a number implies, and that nothing describes or reads."""

    def __init__(self, spare: int = 0) -> None:
        self._left = MAX_UNUSED_PORTS + spare

    def add(self, count: int, node: str) -> None:
        self._left -= max(0, count - FREE_PORTS)
        if self._left < 0:
            raise LimitError(
                f"node {node!r} would have {count:,} ports that nothing uses, which takes the file past the limit of"
                f" {MAX_UNUSED_PORTS:,} unused ports. Is a port number or a count wrong?"
            )


def check_samples(count: int, elements_each: int = 0) -> None:
    """All samples are in memory at once."""
    if count > MAX_SAMPLES:
        raise LimitError(f"{count:,} samples is past the limit of {MAX_SAMPLES:,} seeded samples.")
    if count > 3 and count * elements_each > MAX_SEEDED_ELEMENTS:  # the default of 3 suits any model
        raise LimitError(
            f"{count:,} samples of {elements_each:,} elements is past the limit of {MAX_SEEDED_ELEMENTS:,} seeded"
            " elements. Ask for fewer, or for smaller sizes."
        )


def check_nesting(depth: int, place: str) -> None:
    """`depth` is 0 for the root graph."""
    if depth > MAX_NESTING:
        raise LimitError(f"{place} is past the limit of {MAX_NESTING} levels of nesting.")
