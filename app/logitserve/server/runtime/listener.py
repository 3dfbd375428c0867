"""Opening the port."""

import socket

from logitserve.errors import LogitserveError


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket and its URL."""
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        # The system's own words: os.strerror does not know the codes of Windows' sockets.
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0].rstrip(".")
        raise LogitserveError(
            f"Cannot listen on {host}, port {port}: {cause}.\nChoose another --port or --host."
        ) from error
    # A new worker's copy sets this mode again for all, and a blocking accept would hang.
    listener.setblocking(False)
    return listener, f"http://{shown}:{listener.getsockname()[1]}"
