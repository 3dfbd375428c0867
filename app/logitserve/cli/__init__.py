"""The `logitserve` command. Each subcommand's code loads only when it runs."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from logitserve.cli.parser import parse
from logitserve.errors import LogitserveError


def main(argv: Sequence[str] | None = None) -> int:
    # We run one thread per core ourselves; BLAS's own would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command, options = parse(sys.argv[1:] if argv is None else argv)
        status: int = import_module(f"logitserve.cli.{command}").run(**options)
        sys.stdout.flush()
    except LogitserveError as error:
        print(error, file=sys.stderr)
        return 1
    except MemoryError:
        print("Out of memory. Use fewer rows or columns, or a lower --degree.", file=sys.stderr)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return status
