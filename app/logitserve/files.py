"""Writing a file so that a reader sees the old one or the new one, never a part."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from logitserve.errors import LogitserveError


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LogitserveError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error


def require_writable(path: Path) -> None:
    """A rename needs no right to the file that it replaces, so ask for that right here."""
    with _explained(path):
        if not path.exists():
            return
        if not path.is_file():
            raise LogitserveError(f"Cannot write {path}: it is not a file. Give a file's name.")
        if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise LogitserveError(f"Cannot write {path}: it is read-only. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` if the block ends without an error."""
    require_writable(path)
    with _explained(path):
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                can_stand_in = not target.exists() or _copy_rights(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if can_stand_in:
                draft.replace(target)
            else:  # someone else's file stays theirs only if it is written in place
                shutil.copyfile(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def _copy_rights(original: Path, draft: Path) -> bool:
    old, new = original.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            draft.chmod(0o600)
            return False
    shutil.copymode(original, draft)
    return True


def sha256_of(path: Path | None) -> str | None:
    if path is None:
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
