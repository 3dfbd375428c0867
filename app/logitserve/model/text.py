"""When two pieces of text mean the same category or column, and when one means nothing."""

import re
import unicodedata

GAP_WORDS = frozenset(
    {"", "na", "n/a", "<na>", "nan", "null", "?"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#error!", "#nv", "#wert!", "#valeur!"}
)

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----")
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\ufeff]")
_DECIMAL = re.compile(r"[+-]?(\d{1,15}(\.\d*)?|\.\d+)", re.ASCII)


def tidy(text: str) -> str:
    """The text as it is shown: one form of accents, no padding and nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """The text as it is compared: without regard to case, padding or typography."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().translate(_TYPOGRAPHY)


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def level_key(value: str | float | bool) -> str:
    """What identifies a category: "Male" is " male.", and 2 is "2" and "2.0"."""
    if isinstance(value, float):
        return number_text(value)
    key = fold(str(value))
    if _DECIMAL.fullmatch(key):
        return number_text(float(key))
    return key.removesuffix(".") or key
