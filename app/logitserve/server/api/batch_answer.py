"""A batch's answer, written in pieces: warnings can make it a hundred times its request's size."""

from collections.abc import Iterator, Mapping

import numpy as np
import orjson
from numpy.typing import NDArray

from logitserve.model.scoring import Predictions
from logitserve.server.api.replies import Pieces

_END_OF_ROW = b"]},"
_ROW = _END_OF_ROW + b'{"probability":%%b,"lower":%%b,"upper":%%b,"prediction":%d,"warnings":['
_ROW_PHRASES = (_ROW % 0, _ROW % 1)
_PHRASES_IN_A_PIECE = 2048


def write_batch(identity: Mapping[str, str], scored: Predictions) -> Pieces:
    """The answer is a run of stock phrases, with slots for the numbers that orjson writes."""
    warnings = [orjson.dumps(finding.as_warning()) for finding in scored.findings]
    listed = [comma + text for text in warnings for comma in (b"", b",")]
    phrases = np.array([*_ROW_PHRASES, *(text.replace(b"%", b"%%") for text in listed)], object)
    order = _order_of_phrases(scored)
    figures = np.column_stack([scored.probability, scored.lower, scored.upper])
    parts, row = [], 0
    for start in range(0, len(order), _PHRASES_IN_A_PIECE):
        run = order[start : start + _PHRASES_IN_A_PIECE]
        first, row = row, row + int(np.count_nonzero(run < len(_ROW_PHRASES)))
        numbers = orjson.dumps(figures[first:row].ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        parts.append((run, numbers))
    opening = orjson.dumps(identity)[:-1] + b',"predictions":['
    closing = b"]}]}" if parts else b"]}"

    def write() -> Iterator[bytes]:
        for place, (run, numbers) in enumerate(parts, 1):
            form = phrases.take(run).tolist()
            if place == 1:
                form[0] = opening.replace(b"%", b"%%") + form[0].removeprefix(_END_OF_ROW)
            if place == len(parts):
                form.append(closing)
            yield b"".join(form) % tuple(numbers.split(b",") if numbers else ())
        if not parts:
            yield opening + closing

    digits = sum(len(numbers) + 1 for _, numbers in parts if numbers) - figures.size
    sizes = np.array([len(x % (b"", b"", b"")) for x in _ROW_PHRASES] + [len(x) for x in listed])
    words = int(np.bincount(order, minlength=len(sizes)) @ sizes) - len(_END_OF_ROW) * bool(parts)
    length = len(opening) + words + digits + len(closing)
    return Pieces(write(), length, held=digits + order.nbytes + sum(map(len, listed)))


def _order_of_phrases(scored: Predictions) -> NDArray[np.int32]:
    """For each row its own phrase, then one for each warning: after the first, with a comma."""
    if not scored.findings:
        return scored.prediction.astype(np.int32)
    counts = np.ones(len(scored), np.intp)
    for finding in scored.findings:
        counts[finding.rows] += 1
    starts = np.cumsum(counts) - counts
    order = np.empty(counts.sum(), np.int32)
    order[starts] = scored.prediction
    filled = np.zeros(len(scored), np.intp)
    for number, finding in enumerate(scored.findings):
        earlier = filled[finding.rows]
        order[starts[finding.rows] + 1 + earlier] = len(_ROW_PHRASES) + 2 * number + (earlier > 0)
        filled[finding.rows] += 1
    return order
