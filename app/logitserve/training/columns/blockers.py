"""What stops training is gathered, so that one run names all of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from logitserve.errors import LogitserveError

_MOST_SHOWN = 20


class Blockers:
    def __init__(self) -> None:
        self._errors: dict[str, LogitserveError] = {}

    def __bool__(self) -> bool:
        return bool(self._errors)

    def add(self, error: LogitserveError) -> None:
        self._errors.setdefault(str(error), error)

    @contextmanager
    def noting(self) -> Iterator[None]:
        """An error ends the block, and the work after it goes on."""
        try:
            yield
        except LogitserveError as error:
            self.add(error)

    def stop_if_any(self) -> None:
        messages = list(self._errors)
        if len(messages) == 1:
            raise self._errors[messages[0]]
        if messages:
            shown = f" These are the first {_MOST_SHOWN}." * (len(messages) > _MOST_SHOWN)
            heading = f"{len(messages):,} things stop training.{shown}"
            raise LogitserveError("\n\n".join([heading, *messages[:_MOST_SHOWN]]))
