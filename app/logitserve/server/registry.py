"""The served models, kept in step with their artifacts and their wording."""

import asyncio
import gc
import logging
from pathlib import Path

from logitserve.errors import LogitserveError, listed, quoted
from logitserve.model.artifact import parse_artifact
from logitserve.model.fitted import FittedModel, read_artifact
from logitserve.server.api.replies import ApiError
from logitserve.server.api.served import Served
from logitserve.server.runtime.logs import log, logger
from logitserve.server.runtime.meters import Meters
from logitserve.server.watching import Kind, Watched
from logitserve.server.wording import Wording, match_wording, parse_wording, read_wording

POLL_SECONDS = 0.25


def _parse_model(content: bytes, file: Path) -> FittedModel:
    if not file.stem.isprintable():
        raise LogitserveError(f"{quoted(file.name)} cannot name a model. Rename the file.")
    return FittedModel(parse_artifact(content, str(file)), file.stem)


_ARTIFACT = Kind(".json", read_artifact, _parse_model)
_WORDING = Kind(".toml", read_wording, parse_wording)
_NO_WORDING = Wording()


class Registry:
    """`last_good` is a folder that workers share, from which a new one can start."""

    def __init__(self, path: Path, meters: Meters, last_good: Path | None = None) -> None:
        self._path, self._meters = path, meters
        is_folder = path.is_dir()
        beside = path if is_folder else path.with_suffix(_WORDING.suffix)
        self._artifacts = Watched(_ARTIFACT, path, is_folder, last_good)
        self._wordings = Watched(_WORDING, beside, is_folder, last_good)
        self._written: dict[str, Wording] = {}  # each served model's wording, as its file has it
        self.models: dict[str, Served] = {}  # replaced whole, never changed in place
        self.default: str | None = None

    def open(self, default: str | None) -> None:
        """Load everything, or raise: a server that starts is one whose models are all sound."""
        if not self._path.exists():
            raise LogitserveError(
                f"{self._path} does not exist.\n"
                "Give an artifact or a folder of them; `logitserve train` writes one."
            )
        for refusal in self._artifacts.refresh().values():
            raise refusal
        self._refresh_wordings()
        self.models = self._current()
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
        self._artifacts.restore()
        self._wordings.restore()
        self.models, self.default = self._current(), default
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
        for name, error in self._artifacts.refresh().items():
            self._note("failed", logging.ERROR, "Artifact refused", name, reason=str(error))
        self._refresh_wordings()
        models = self._current()
        if models != self.models:
            self._note_changes(models)
            self.models = models
            gc.collect()  # a model's row type is a class, which only a collection frees

    def _refresh_wordings(self) -> None:
        for name, error in self._wordings.refresh().items():
            self._note("failed", logging.ERROR, "Wording refused", name, reason=str(error))

    def _current(self) -> dict[str, Served]:
        """Each good artifact with its wording. Where neither has changed, the same `Served`."""
        models, written = {}, {}
        for name, model in sorted(self._artifacts.good.items()):
            served, wording = self.models.get(name), self._wordings.good.get(name, _NO_WORDING)
            if served and served.model is not model and served.model.artifact == model.artifact:
                model = self._artifacts.good[name] = served.model
            if not served or served.model is not model or self._written[name] is not wording:
                served = self._serve(model, wording)
            models[name], written[name] = served, wording
        self._written = written
        return models

    def _serve(self, model: FittedModel, written: Wording) -> Served:
        wording, unknown = match_wording(written, model.artifact.inputs)
        if unknown:
            reason = f"The model has no {listed(unknown)}. Correct or delete each in its .toml."
            log(logging.WARNING, "Wording partly ignored", model=model.name, reason=reason)
        return Served(model, self._meters.row_counter(model.name), wording)

    def _note_changes(self, models: dict[str, Served]) -> None:
        for name, served in models.items():
            before, version = self.models.get(name), served.model.version
            if not before or before.model is not served.model:
                self._note("loaded", logging.INFO, "Model loaded", name, version=version)
            elif before.wording != served.wording:
                self._note("loaded", logging.INFO, "Wording loaded", name)
        for name in self.models.keys() - models.keys():
            self._note("removed", logging.INFO, "Model removed", name)

    def _note(self, result: str, level: int, message: str, name: str, **fields: object) -> None:
        self._meters.reloads.labels(result).inc()
        log(level, message, model=name, **fields)
