"""The served models, kept in step with the files."""

import asyncio
import gc
import logging
import time
from contextlib import suppress
from pathlib import Path

from logitserve.errors import LogitserveError, listed, quoted
from logitserve.files import replacing
from logitserve.model.artifact import parse_artifact
from logitserve.model.fitted import FittedModel, read_artifact
from logitserve.server.api.replies import ApiError
from logitserve.server.api.served import Served
from logitserve.server.runtime.logs import log, logger
from logitserve.server.runtime.meters import Meters

POLL_SECONDS = 0.25
# Some tools replace a file by deleting it first, so a short absence is not a removal.
_ABSENCE_SECONDS = 0.75

Stamp = tuple[int, ...]


class Registry:
    """`last_good` is a folder that workers share, from which a new one can start."""

    def __init__(self, path: Path, meters: Meters, last_good: Path | None = None) -> None:
        self._path, self._meters, self._last_good = path, meters, last_good
        self._is_folder = path.is_dir()
        self._stamps: dict[str, Stamp] = {}
        self._last_seen: dict[str, float] = {}
        self.models: dict[str, Served] = {}  # replaced whole, never changed in place
        self.default: str | None = None

    def open(self, default: str | None) -> None:
        """Load everything, or raise: a server that starts is one whose models are all sound."""
        if not self._path.exists():
            raise LogitserveError(
                f"{self._path} does not exist.\n"
                "Give an artifact or a folder of them; `logitserve train` writes one."
            )
        for name, (file, stamp) in self._scan().items():
            self.models[name], self._stamps[name] = self._load(file), stamp
        if not self.models:
            raise LogitserveError(
                f"{self._path} holds no .json artifact.\nWrite one with `logitserve train`."
            )
        if default is not None and default not in self.models:
            raise LogitserveError(
                f"--default-model names {quoted(default)}.\nGive one of {listed(self.models)}."
            )
        self.default = next(iter(self.models)) if len(self.models) == 1 else default

    def join(self, default: str | None) -> None:
        """Start as a worker of a running server, whose files may have gone bad meanwhile."""
        assert self._last_good is not None
        for file in sorted(self._last_good.glob("*.json")):
            with suppress(LogitserveError):  # another worker has just removed it
                self.models[file.stem] = self._serve(read_artifact(file), file)
        self.default = default
        self.refresh()

    def get(self, name: str | None) -> Served:
        models, wanted = self.models, self.default if name is None else name
        if wanted is None:
            detail = f"There is no default model. Use /models/NAME with one of {listed(models)}."
            raise ApiError(409, "model_required", detail, models=list(models))
        if wanted not in models:
            detail = f"No model is called {quoted(wanted)}. Served: {listed(models) or 'none'}."
            raise ApiError(404, "model_not_found", detail, models=list(models))
        return models[wanted]

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await asyncio.to_thread(self.refresh)
            except Exception:
                logger.exception("Could not look for changed artifacts")

    def refresh(self) -> None:
        found, models, now = self._scan(), dict(self.models), time.monotonic()
        for name, (file, stamp) in found.items():
            self._last_seen[name] = now
            if self._stamps.get(name) == stamp:
                continue
            self._stamps[name] = stamp
            try:
                served = self._load(file)
            except LogitserveError as error:
                self._note("failed", logging.ERROR, "Artifact refused", name, reason=str(error))
                continue
            if name not in models or models[name].model.artifact != served.model.artifact:
                models[name] = served
                self._note(
                    "loaded", logging.INFO, "Model loaded", name, version=served.model.version
                )
        for name in (models.keys() | self._stamps.keys()) - found.keys():
            if now - self._last_seen.setdefault(name, now) >= _ABSENCE_SECONDS:
                del self._last_seen[name]
                self._stamps.pop(name, None)
                if models.pop(name, None):
                    self._note("removed", logging.INFO, "Model removed", name)
                if self._last_good:
                    (self._last_good / f"{name}.json").unlink(missing_ok=True)
        if models != self.models:
            self.models = dict(sorted(models.items()))
            gc.collect()  # a model's row type is a class, which only a collection frees

    def _note(self, result: str, level: int, message: str, name: str, **fields: object) -> None:
        self._meters.reloads.labels(result).inc()
        log(level, message, model=name, **fields)

    def _scan(self) -> dict[str, tuple[Path, Stamp]]:
        files = [self._path]
        if self._is_folder:
            files = [x for x in sorted(self._path.glob("[!.]*")) if x.suffix.lower() == ".json"]
        found: dict[str, tuple[Path, Stamp]] = {}
        for file in files:
            with suppress(OSError):  # gone since it was listed
                status = file.stat()
                if file.is_file():
                    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                    found[file.stem] = file, stamp
        return found

    def _load(self, file: Path) -> Served:
        if not file.stem.isprintable():
            raise LogitserveError(f"{quoted(file.name)} cannot name a model. Rename the file.")
        content = read_artifact(file)
        served = self._serve(content, file)
        if self._last_good:
            try:
                with replacing(self._last_good / f"{file.stem}.json") as stream:
                    stream.write(content)
            except LogitserveError as error:
                log(logging.WARNING, "Could not keep a copy for new workers", reason=str(error))
        return served

    def _serve(self, content: bytes, file: Path) -> Served:
        model = FittedModel(parse_artifact(content, str(file)), file.stem)
        return Served(model, self._meters.row_counter(model.name))
