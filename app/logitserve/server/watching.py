"""Following files of one kind, and holding the last good content of each."""

import logging
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from logitserve.errors import LogitserveError
from logitserve.files import replacing
from logitserve.server.runtime.logs import log

# Some tools replace a file by deleting it first, so a short absence is not a removal.
_ABSENCE_SECONDS = 0.75

Content = TypeVar("Content")
Stamp = tuple[int, ...]


@dataclass(frozen=True)
class Kind(Generic[Content]):
    suffix: str
    read: Callable[[Path], bytes]
    parse: Callable[[bytes, Path], Content]


class _Look(NamedTuple):
    """How a file was last found. One that could not be read is tried again, changed or not."""

    file: Path
    stamp: Stamp
    was_read: bool


class Watched(Generic[Content]):
    """`path` is a folder or one file. `copies` is a folder from which a new worker can start."""

    def __init__(
        self, kind: Kind[Content], path: Path, is_folder: bool, copies: Path | None
    ) -> None:
        self._kind, self._path, self._is_folder, self._copies = kind, path, is_folder, copies
        self._looks: dict[str, _Look] = {}
        self._last_seen: dict[str, float] = {}
        self.good: dict[str, Content] = {}

    def restore(self) -> None:
        assert self._copies is not None
        for file in self._copies.glob(f"*{self._kind.suffix}"):
            with suppress(LogitserveError):  # another worker has just removed it
                self.good[file.stem] = self._kind.parse(self._kind.read(file), file)

    def refresh(self) -> dict[str, LogitserveError]:
        """Brings `good` up to date, and returns the refusals that are new."""
        found, now, refusals = self._scan(), time.monotonic(), {}
        for name, (file, stamp) in found.items():
            self._last_seen[name] = now
            before, content = self._looks.get(name), None
            if before == (file, stamp, True):
                continue
            try:
                content = self._kind.read(file)
                self.good[name] = self._kind.parse(content, file)
                self._keep_copy(name, content)
            except LogitserveError as error:
                if before != (file, stamp, content is not None):
                    refusals[name] = error
            finally:
                self._looks[name] = _Look(file, stamp, content is not None)
        for name in (self.good.keys() | self._looks.keys()) - found.keys():
            if now - self._last_seen.setdefault(name, now) >= _ABSENCE_SECONDS:
                for record in (self.good, self._looks, self._last_seen):
                    record.pop(name, None)
                if self._copies:
                    (self._copies / f"{name}{self._kind.suffix}").unlink(missing_ok=True)
        return refusals

    def _scan(self) -> dict[str, tuple[Path, Stamp]]:
        found: dict[str, tuple[Path, Stamp]] = {}
        for file in self._files():
            try:
                status = file.stat()
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # a failing disk or mount has not removed the file
                found[file.stem] = file, ()
                continue
            if stat.S_ISREG(status.st_mode):
                stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                found[file.stem] = file, stamp
        return found

    def _files(self) -> list[Path]:
        if not self._is_folder:
            return [self._path]
        try:
            visible = [x for x in self._path.iterdir() if not x.name.startswith(".")]
        except OSError:  # each known file can still say whether it is there
            return [look.file for look in self._looks.values()]
        return sorted(x for x in visible if x.suffix.lower() == self._kind.suffix)

    def _keep_copy(self, name: str, content: bytes) -> None:
        if self._copies:
            try:
                with replacing(self._copies / f"{name}{self._kind.suffix}") as stream:
                    stream.write(content)
            except LogitserveError as error:
                log(logging.WARNING, "Could not keep a copy for new workers", reason=str(error))
