"""A batch's answer, written in pieces: warnings can make it a hundred times its request's size.

orjson writes all the figures as one list. Each comma is then overwritten with a mark, which stands
for the words that belong there, so no object is made for a row unless it has a warning.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import orjson

from logitserve.model.numerics import Integers
from logitserve.model.scoring import Predictions
from logitserve.server.api.replies import Pieces

_NEXT_ROW = b',{"probability":'
_WORDS = [
    b',"lower":',
    b',"upper":',
    *(
        b',"prediction":%d,"warnings":[%b]}%b' % (label, slot, _NEXT_ROW)
        for slot in (b"", b"%b")
        for label in (0, 1)
    ),
]
_END_OF_ROW, _WARNED = 2, 2  # a row's last mark is the first, plus its label, plus the second
_BYTES_IN_A_ROW = len(b"".join(_WORDS[:3])) - 3
_ITEMS_IN_A_PIECE = 2048  # rows and warnings


class _Piece(NamedTuple):
    marked: bytearray
    warnings: Integers  # the findings' numbers, row after row
    counts: Integers  # how many of them each warned row has

    def written(self, texts: list[bytes]) -> bytearray:
        text = self.marked
        for mark, words in enumerate(_WORDS[: None if len(self.counts) else -_WARNED]):
            text = text.replace(bytes([mark]), words)
        if len(self.counts):
            listed = [texts[number] for number in self.warnings.tolist()]
            spans = pairwise([0, *self.counts.cumsum().tolist()])
            text %= tuple(b",".join(listed[start:end]) for start, end in spans)
        return text


def write_batch(identity: Mapping[str, str], scored: Predictions) -> Pieces:
    texts = [orjson.dumps(finding.as_warning()) for finding in scored.findings]
    pieces = list(_pieces(scored))
    opening = orjson.dumps(identity)[:-1] + b',"predictions":[' + _NEXT_ROW[1:] * bool(pieces)

    def write() -> Iterator[bytes]:
        start = opening
        for piece in pieces[:-1]:
            yield start + piece.written(texts)
            start = b""
        last = pieces[-1].written(texts) if pieces else b""
        yield b"".join([start, memoryview(last)[: -len(_NEXT_ROW)], b"]}"])

    digits = sum(len(piece.marked) for piece in pieces)
    words = _BYTES_IN_A_ROW * len(scored) - len(_NEXT_ROW) * bool(pieces) + len(b"]}")
    warnings = sum((len(x) + 1) * len(y.rows) for x, y in zip(texts, scored.findings, strict=True))
    warnings -= sum(len(piece.counts) for piece in pieces)  # a row's first has no comma
    held = digits + sum(x.warnings.nbytes + x.counts.nbytes for x in pieces) + sum(map(len, texts))
    return Pieces(write(), len(opening) + digits + words + warnings, held)


def _pieces(scored: Predictions) -> Iterator[_Piece]:
    counts = np.zeros(len(scored), np.int32)
    for finding in scored.findings:
        counts[finding.rows] += 1
    starts = np.zeros(len(scored) + 1, np.intp)  # of each row's warnings
    warnings = np.empty(sum(len(finding.rows) for finding in scored.findings), np.int32)
    if scored.findings:
        free = counts.cumsum(out=starts[1:]) - counts
        for number, finding in enumerate(scored.findings):
            warnings[free[finding.rows]] = number
            free[finding.rows] += 1
    items = starts + np.arange(len(starts))
    cuts = items.searchsorted(np.arange(0, items[-1], _ITEMS_IN_A_PIECE), "right") - 1
    for first, end in pairwise(dict.fromkeys([*cuts.tolist(), len(scored)])):
        rows = slice(first, end)
        warned = counts[rows].nonzero()[0]
        marked = _marked(scored, rows, warned)
        yield _Piece(marked, warnings[starts[first] : starts[end]], counts[rows][warned])


def _marked(scored: Predictions, rows: slice, warned: Integers) -> bytearray:
    """The rows' figures, each followed by the place in `_WORDS` of what comes after it."""
    labels = scored.prediction[rows]
    figures, marks = np.empty((len(labels), 3)), np.empty((len(labels), 3), np.uint8)
    for place, column in enumerate((scored.probability, scored.lower, scored.upper)):
        figures[:, place], marks[:, place] = column[rows], place
    marks[:, -1] = _END_OF_ROW + labels
    marks[warned, -1] += _WARNED
    marked = bytearray(orjson.dumps(figures.ravel(), option=orjson.OPT_SERIALIZE_NUMPY))
    del marked[0]
    marked[-1] = ord(",")
    text = np.frombuffer(marked, np.uint8)
    text[(text == ord(",")).nonzero()] = marks.ravel()
    return marked
