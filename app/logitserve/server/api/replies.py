"""Answers as bytes, and the one shape of errors."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import NamedTuple

import orjson
from pydantic import BaseModel

from logitserve.errors import InputError

Header = tuple[bytes, bytes]
JSON = (b"content-type", b"application/json")
PROBLEM_TYPE = "application/problem+json"
SMALL_BYTES = 2**16
_PIECE_BYTES = 2**18


class Pieces(NamedTuple):
    """A body that is made as the client takes it."""

    source: Iterator[bytes]
    length: int
    held: int  # the bytes kept in memory meanwhile

    @classmethod
    def of(cls, body: bytes) -> "Pieces":
        starts = range(0, len(body), _PIECE_BYTES)
        return cls((body[start : start + _PIECE_BYTES] for start in starts), len(body), len(body))


class Reply(NamedTuple):
    body: bytes | Pieces
    status: int = 200
    headers: Sequence[Header] = (JSON,)


def as_reply(answer: BaseModel) -> Reply:
    return Reply(answer.__pydantic_serializer__.to_json(answer))


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        headers: Sequence[Header] = (),
        **members: object,
    ) -> None:
        self.status, self.code, self.detail = status, code, detail
        self.headers, self.members = headers, members

    def reply(self, path: str) -> Reply:
        """RFC 9457, except under /v2, whose protocol has a shape of its own and no 422."""
        if path == "/v2" or path.startswith("/v2/"):
            status = 400 if self.status == 422 else self.status
            return Reply(orjson.dumps({"error": self.detail}), status, [JSON, *self.headers])
        problem = {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            **self.members,
        }
        headers = [(b"content-type", PROBLEM_TYPE.encode()), *self.headers]
        return Reply(orjson.dumps(problem), self.status, headers)


def invalid_input(error: InputError) -> ApiError:
    errors = [
        {key: value for key, value in problem._asdict().items() if value is not None}
        for problem in error.problems
    ]
    return ApiError(422, "invalid_input", str(error), errors=errors)


def compressed_body() -> ApiError:
    detail = "The body is compressed. Send it uncompressed."
    return ApiError(415, "compressed_body", detail, [(b"accept-encoding", b"identity")])


def request_timeout() -> ApiError:
    detail = "The request did not arrive in time. Send it again, whole."
    return ApiError(408, "request_timeout", detail, [(b"connection", b"close")])
