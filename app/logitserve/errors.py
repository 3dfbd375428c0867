"""Mistakes that a user can mend, and the wording that their messages share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_PROBLEMS = 100


class LogitserveError(ValueError):
    """The message gives the cause and the fix, and is safe to show as it is."""


class Problem(NamedTuple):
    field: str
    message: str
    row: int | None = None

    def __str__(self) -> str:
        where = "" if self.row is None else f"row {self.row}, "
        return f"{where}{self.field}: {self.message}"


class InputError(LogitserveError):
    """Values that a model cannot score. `problems` holds the first MAX_PROBLEMS of them."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = list(problems[:MAX_PROBLEMS])
        more = "; and more" if len(problems) > 3 else ""
        super().__init__("; ".join(map(str, problems[:3])) + more)

    def __reduce__(self) -> tuple[type["InputError"], tuple[list[Problem]]]:
        return InputError, (self.problems,)


def printable(text: str, most: int = 80) -> str:
    """Users' text, cut short and with control characters and broken Unicode spelled out."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:most])
    return shown + ("..." if len(text) > most else "")


def quoted(text: str) -> str:
    return f'"{printable(text)}"'


def listed(names: Iterable[str], most: int = 12) -> str:
    items = list(names)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(quoted, items[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
