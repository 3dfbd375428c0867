"""What the commands share in writing their results."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from logitserve.errors import LogitserveError


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)


def print_json(document: object) -> None:
    print(json.dumps(document, allow_nan=False))


def refuse_overwriting(flag: str, path: Path | None, *others: Path | None) -> None:
    for other in others:
        if not (path and other):
            continue
        linked = os.path.exists(path) and os.path.exists(other) and path.samefile(other)  # noqa: PTH110
        if linked or os.path.realpath(path) == os.path.realpath(other):
            raise LogitserveError(f"{flag} would overwrite {other}.\nGive {flag} another name.")


def require_suffix(flag: str, path: Path | None, *suffixes: str) -> None:
    """So that a slip, like a spreadsheet's name after --out, costs nobody their data."""
    if path and path.suffix.lower() not in suffixes:
        raise LogitserveError(
            f"{flag} needs a file name that ends in {' or '.join(suffixes)}, not {path}."
        )
