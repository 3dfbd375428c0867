"""What an .xlsx sheet's XML tells and its values do not: hidden rows, and unworked formulas."""

import html
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

_BLOCK_BYTES = 2**22
_ROW_END = re.compile(rb".*</(?:\w+:)?row>", re.DOTALL)
_HIDDEN_ROW = re.compile(rb"<(?:\w+:)?row(\s[^<>]*?\bhidden=.(?:1|true)[^<>]*)>")
_ANY_FORMULA = re.compile(rb"[<:]f[\s>/]")
_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c(\s[^<>]*)>\s*<(?:\w+:)?f(?:\s[^<>]*?)?(?:/>|>([^<]*)</(?:\w+:)?f>)"
    rb"\s*(?:<(?:\w+:)?v(?:\s[^<>]*)?>([^<]*))?"
)
_PLACE = re.compile(rb"\br=.([A-Z]*)(\d+)")


@dataclass(frozen=True)
class Unseen:
    hidden_rows: list[int] = field(default_factory=list)
    # Formulas with no saved value, by row and column. All count from 0.
    formulas: dict[tuple[int, int], str] = field(default_factory=dict)


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def look_into(archive: zipfile.ZipFile, sheet: str) -> Unseen:
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(x for x in book.iterfind(".//{*}sheet") if x.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(x.attrib["Target"] for x in links if x.get("Id") == link)
        part = archive.getinfo(posixpath.normpath(posixpath.join("/xl", target))[1:])
    except (KeyError, StopIteration, ElementTree.ParseError):
        return Unseen()  # .xlsb or .ods
    unseen = Unseen()
    zeros: dict[tuple[int, int], str] = {}
    # XlsxWriter saves 0 for every formula, and asks Excel to work them out on opening.
    all_zero = any(x.get("fullCalcOnLoad") in ("1", "true") for x in book.iterfind("{*}calcPr"))
    for rows in _whole_rows(archive, part):
        for attributes in _HIDDEN_ROW.findall(rows) if b"hidden" in rows else ():
            if place := _PLACE.search(attributes):
                unseen.hidden_rows.append(int(place[2]) - 1)
        for attributes, text, value in _FORMULA_CELL.findall(rows) if _has_formula(rows) else ():
            is_saved = value.strip() or re.search(rb"\bt=.str", attributes)  # which may be ""
            all_zero &= value == b"0" or not is_saved
            if (all_zero or not is_saved) and (place := _PLACE.search(attributes)):
                cell = int(place[2]) - 1, column_number(place[1]) - 1
                formula = "=" + html.unescape(text.decode(errors="replace"))
                (zeros if is_saved else unseen.formulas)[cell] = formula
    if all_zero:
        unseen.formulas.update(zeros)
    return unseen


def _has_formula(rows: bytes) -> bool:
    """The quickest search first."""
    return b"f" in rows and (b"<f" in rows or b":f" in rows) and bool(_ANY_FORMULA.search(rows))


def _whole_rows(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    pending: list[bytes] = []
    with archive.open(part) as stream:
        while block := stream.read(_BLOCK_BYTES):
            if rows := _ROW_END.match(block):
                yield b"".join([*pending, rows[0]])
                pending, block = [], block[rows.end() :]
            pending.append(block)
    yield b"".join(pending)
