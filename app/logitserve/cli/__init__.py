"""The `logitserve` command. Each subcommand's code loads only when it runs."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module

from logitserve.cli.parser import parse
from logitserve.errors import LogitserveError
from logitserve.memory import tune_memory

_NOT_INSTALLED = """This command needs the package {}, which is not installed.
The default Docker image only serves: build the other with `docker build --target train .`, or use
`docker compose run train`. Elsewhere, run `pip install .` again in logitserve's folder."""


def main(argv: Sequence[str] | None = None) -> int:
    # We run one thread per core ourselves; BLAS's own would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if argv is None:  # the process is ours
        tune_memory()
        atexit.register(gc.freeze)  # which spares Python's last collections
    if sys.stdout is None:  # closed by whoever started us
        sys.stdout = io.TextIOWrapper(io.FileIO(os.devnull, "w"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command, options = parse(sys.argv[1:] if argv is None else argv)
        run = import_module(f"logitserve.cli.{command}").run
        with nullcontext() if command == "serve" else _unwinding_on_signals():
            status: int = run(**options)
        sys.stdout.flush()
    except LogitserveError as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        return _fail(_NOT_INSTALLED.format(error.name))
    except MemoryError:
        return _fail("Out of memory. Use fewer rows or columns, or a lower --degree.")
    except OSError as error:
        with suppress(io.UnsupportedOperation):  # or Python would try the write again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        return _fail(f"{error.filename or 'Cannot finish'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        return 130
    return status


def _fail(message: str) -> int:
    with suppress(OSError):
        print(message, file=sys.stderr)
    return 1


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Stop by an exception, as Ctrl-C does, so that unfinished files are removed."""
    stops = [x for x in signal.Signals if x.name in ("SIGTERM", "SIGHUP")]
    is_main = threading.current_thread() is threading.main_thread()
    stops = [x for x in stops if is_main and signal.getsignal(x) == signal.SIG_DFL]
    if is_main and (usual := signal.getsignal(signal.SIGINT)) is not None:
        signal.signal(signal.SIGINT, usual)  # polars has added a handler, so Ctrl-C would hit twice
    for stop in stops:
        signal.signal(stop, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
