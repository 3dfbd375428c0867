"""When two pieces of text mean the same category or column, and when one means nothing."""

import re
import unicodedata

GAP_WORDS = frozenset(
    {"", "na", "n/a", "<na>", "nan", "null", "?", "."}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#error!", "#nv", "#wert!", "#valeur!"}
)

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----")
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\ufeff]")
_DECIMAL = re.compile(r"[+-]?(\d{1,15}(\.\d*)?|\.\d+)", re.ASCII)
_WHOLE = re.compile(r"(-?\d{1,15})\.0*", re.ASCII)


def tidy(text: str) -> str:
    """The text as it is shown: one form of accents, no padding and nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """The text as it is compared: without regard to case, padding or typography."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().translate(_TYPOGRAPHY)


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def spelling_key(value: str | float | bool) -> str:
    """What tells categories apart: "Male" is " male." and "2" is "2.0", but "1.1" is not "1.10"."""
    if isinstance(value, float):
        return number_text(value)
    key = fold(str(value))
    return whole[1] if (whole := _WHOLE.fullmatch(key)) else key.removesuffix(".") or key


def level_key(value: str | float | bool) -> str:
    """What a value matches when no level is spelled like it: 1 is also "01" and "1.00"."""
    if isinstance(value, float):
        return number_text(value)
    key = fold(str(value))
    return number_text(float(key)) if _DECIMAL.fullmatch(key) else key.removesuffix(".") or key
