"""A batch's answer, written in pieces: warnings can make it a hundred times its request's size.

orjson writes all the figures as one list. Its commas are then overwritten with marks, which stand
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
_UPPER, _LABEL, _WARNED = 1, 2, 2  # a row ends in _LABEL, plus its label, plus _WARNED if it is
_WORDS = {
    b",": b',"lower":',
    bytes([_UPPER]): b',"upper":',
    **{
        bytes([_LABEL + label + warned]): b',"prediction":%d,"warnings":[%b]}%b'
        % (label, slot, _NEXT_ROW)
        for warned, slot in ((0, b""), (_WARNED, b"%b"))
        for label in (0, 1)
    },
}
_BYTES_IN_A_ROW = sum(len(words) - 1 for words in list(_WORDS.values())[:3])
_ITEMS_IN_A_PIECE = 2048  # rows and warnings


class _Piece(NamedTuple):
    marked: bytearray
    warnings: Integers  # the findings' numbers, row after row
    counts: Integers  # how many of them each warned row has

    def written(self, texts: list[bytes]) -> bytearray:
        text = self.marked
        for mark, words in _WORDS.items():
            if mark in text:
                text = text.replace(mark, words)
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
    starts = np.append(0, counts.cumsum())  # of each row's warnings
    warnings, free = np.empty(starts[-1], np.int32), starts.copy()
    for number, finding in enumerate(scored.findings):
        warnings[free[finding.rows]] = number
        free[finding.rows] += 1
    items = starts + np.arange(len(starts))
    cuts = items.searchsorted(np.arange(0, items[-1], _ITEMS_IN_A_PIECE), "right") - 1
    for first, end in pairwise(dict.fromkeys([*cuts.tolist(), len(scored)])):
        rows = slice(first, end)
        warned = counts[rows] > 0
        marked = _marked(scored, rows, scored.prediction[rows] + _WARNED * warned)
        yield _Piece(marked, warnings[starts[first] : starts[end]], counts[rows][warned])


def _marked(scored: Predictions, rows: slice, endings: Integers) -> bytearray:
    """The rows' figures, each followed by the mark for what comes after it."""
    figures = np.array([scored.probability[rows], scored.lower[rows], scored.upper[rows]])
    marked = bytearray(orjson.dumps(figures.ravel("F"), option=orjson.OPT_SERIALIZE_NUMPY))
    del marked[0]
    marked[-1] = ord(",")
    text = np.frombuffer(marked, np.uint8)
    commas = (text == ord(",")).nonzero()[0]
    text[commas[1::3]], text[commas[2::3]] = _UPPER, _LABEL + endings
    return marked
