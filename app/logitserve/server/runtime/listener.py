"""Opening the port, and closing it without resetting anyone's connection."""

import ctypes
import os
import socket
import struct
import sys
import threading
from contextlib import suppress

from logitserve.errors import LogitserveError

# For the workers to take up what was queued when the port stopped admitting connections.
SETTLING_SECONDS = 0.3

_SO_ATTACH_FILTER = 26
# Classic BPF, which sees a packet from its TCP header on: drop it if it asks for a connection.
_DROP_SYN = (
    (0x30, 0, 0, 13),  # load the flags
    (0x45, 0, 1, 0x02),  # if SYN is set,
    (0x06, 0, 0, 0),  # drop,
    (0x06, 0, 0, 0xFFFFFFFF),  # else keep
)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket and its URL."""
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        cause = os.strerror(code) if (code := getattr(error, "errno", 0) or 0) > 0 else error
        raise LogitserveError(
            f"Cannot listen on {host}, port {port}: {cause}.\nChoose another --port or --host."
        ) from error
    # A copy sets this mode again for all who share the socket, and a blocking accept would hang.
    listener.setblocking(False)
    return listener, f"http://{shown}:{listener.getsockname()[1]}"


def stop_admitting(listener: socket.socket, delay: float) -> None:
    """After `delay`, let no new connection into the kernel's queue.

    Closing a port resets the connections in that queue, whose clients have already sent their
    requests. A client that is ignored instead tries again and is refused, having sent nothing.
    """
    own = listener.dup()

    def attach() -> None:
        with own, suppress(OSError):
            if sys.platform == "linux":
                code = ctypes.create_string_buffer(
                    b"".join(struct.pack("HBBI", *x) for x in _DROP_SYN)
                )
                program = struct.pack("HP", len(_DROP_SYN), ctypes.addressof(code))
                own.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)

    timer = threading.Timer(delay, attach)
    timer.daemon = True
    timer.start()
