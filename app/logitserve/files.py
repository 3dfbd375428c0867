"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from logitserve.errors import LogitserveError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` if the block ends without an error."""
    try:
        if path.exists() and not path.is_file():
            raise LogitserveError(f"Cannot write {path}: it is not a file. Give a file's name.")
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LogitserveError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error
