"""Which account holds the other end of a TCP connection. Linux can say, if that end is on this machine."""

import socket
import struct
import sys
from ipaddress import ip_address

Address = tuple[str, int]

# See sock_diag(7). Unlike /proc/net/tcp, it finds one socket without listing all.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _REQUEST, _ESTABLISHED = 4, 20, 1, 1
_HEADER = struct.Struct("=IHHII")
_REPLY = struct.Struct("=xB62xI4x")  # the state and the uid, of struct inet_diag_msg
_ANY_INTERFACE_AND_COOKIE = bytes(4) + b"\xff" * 8
_UNMAPPED_UID = 65534  # what a user namespace shows for every account outside it


def peer_uid(client: Address, server: Address) -> int | None:
    """The user id that made the client's socket, or None where the system cannot tell."""
    if sys.platform != "linux":
        return None
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.settimeout(1)
            kernel.send(_question(client, server))
            reply = kernel.recv(4096)
    except (OSError, ValueError):
        return None
    if _HEADER.unpack_from(reply)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    state, uid = _REPLY.unpack_from(reply, _HEADER.size)
    # A socket that its process has closed may be reported as root's.
    return uid if state == _ESTABLISHED and uid != _UNMAPPED_UID else None


def can_tell_peers() -> bool:
    """Whether `peer_uid` works on this system, found by connecting to ourselves."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        return peer_uid(client.getsockname(), server.getsockname()) is not None


def _question(client: Address, server: Address) -> bytes:
    source, destination = ip_address(client[0]), ip_address(server[0])
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    body = struct.pack("=BBxxI", family, socket.IPPROTO_TCP, 1 << _ESTABLISHED)
    body += struct.pack("!HH16s16s", client[1], server[1], source.packed, destination.packed)
    body += _ANY_INTERFACE_AND_COOKIE
    return _HEADER.pack(_HEADER.size + len(body), _SOCK_DIAG_BY_FAMILY, _REQUEST, 0, 0) + body
