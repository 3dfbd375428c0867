"""What the commands share in writing their results."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from logitserve.errors import LogitserveError
from logitserve.files import require_writable
from logitserve.model.fitted import read_artifact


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


def refuse_replacing_other_json(path: Path) -> None:
    """A damaged artifact may be replaced, as training again is how it is mended."""
    require_writable(path)
    content = read_artifact(path) if path.exists() else b""
    is_ours = re.search(rb'"format_version"\s*:\s*\d+\s*[,}]', content) and b'"target"' in content
    if content.strip() and not is_ours:
        raise LogitserveError(
            f"--out would replace {path}, which is not an artifact.\n"
            "Give --out another name, or delete that file."
        )


def as_shell_word(path: Path, windows: bool = os.name == "nt") -> str:
    """For a command that the user will paste. cmd knows no single quotes."""
    text = f"./{path}" if str(path).startswith("-") else str(path)
    if windows:
        return text if re.fullmatch(r"[\w.:/\\-]+", text) else f'"{text}"'
    return shlex.quote(text)


def require_suffix(flag: str, path: Path | None, *suffixes: str) -> None:
    """So that a slip, like a spreadsheet's name after --out, costs nobody their data."""
    if path and path.suffix.lower() not in suffixes:
        raise LogitserveError(
            f"{flag} needs a file name that ends in {' or '.join(suffixes)}, not {path}."
        )
