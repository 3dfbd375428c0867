"""Starting and stopping the server's processes."""

import logging
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from logging.config import dictConfig
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE

from logitserve import sample
from logitserve.errors import LogitserveError
from logitserve.memory import tune_memory
from logitserve.server.app import create_app
from logitserve.server.registry import Registry
from logitserve.server.runtime.connection import GuardedProtocol
from logitserve.server.runtime.listener import listen
from logitserve.server.runtime.logs import log, log_config
from logitserve.server.runtime.meters import SHARED_FOLDER_VARIABLE, Meters
from logitserve.server.runtime.supervisor import Supervisor
from logitserve.server.settings import Settings

_DEFAULT_FOLDER = Path("model_artifacts")
_SHARED_MEMORY = "/dev/shm"  # writable even in a container whose file system is read-only


def serve(settings: Settings) -> int:
    dictConfig(log_config(settings.log_level))
    path = settings.path or _DEFAULT_FOLDER
    if settings.path is None and not path.exists():
        path = sample.ARTIFACT
        log(logging.WARNING, "There is no model_artifacts folder here: serving the bundled sample")
    if settings.workers > 1:
        return _supervise(path, settings)
    meters = Meters()
    registry = Registry(path, meters)
    registry.open(settings.default_model)
    server = uvicorn.Server(_config(partial(_application, registry, meters, settings), settings))
    # uvicorn raises the signal again after draining, and a clean stop should exit with 0.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, server.handle_exit)
    server.run([_listen(settings, registry)])
    log(logging.INFO, "Stopped")
    return 0


def _supervise(path: Path, settings: Settings) -> int:
    with _shared_folder() as shared:
        registry = Registry(path, Meters(), Path(shared))
        registry.open(settings.default_model)
        os.environ[SHARED_FOLDER_VARIABLE] = shared
        factory = partial(_worker, path, Path(shared), registry.default, settings)
        supervisor = Supervisor(_config(factory, settings), [_listen(settings, registry)])
        supervisor.run()
    if supervisor.gave_up:
        advice = "Check that it exists and that its file system has room, then start again."
        log(logging.ERROR, f"Stopped, as workers cannot start. They write to {shared}. {advice}")
        return 1
    log(logging.INFO, "Stopped")
    return 0


def _shared_folder() -> tempfile.TemporaryDirectory[str]:
    usable = os.access(_SHARED_MEMORY, os.W_OK) and shutil.disk_usage(_SHARED_MEMORY).free > 2**20
    try:
        return tempfile.TemporaryDirectory("", "logitserve-", _SHARED_MEMORY if usable else None)
    except OSError as error:
        raise LogitserveError(
            f"Workers share a temporary folder, and none can be made: {error.strerror}.\n"
            f"Make room in {_SHARED_MEMORY}, set TMPDIR, or use --workers 1."
        ) from error


def _worker(path: Path, shared: Path, default: str | None, settings: Settings) -> ASGIApp:
    try:
        meters = Meters()
    except OSError as error:
        log(logging.ERROR, "Worker cannot write its metrics", reason=str(error))
        sys.exit(STARTUP_FAILURE)
    registry = Registry(path, meters, shared)
    registry.join(default)
    threading.Thread(target=_stop_with_parent, args=[shared], daemon=True).start()
    log(logging.INFO, "Worker started")
    return _application(registry, meters, settings)


def _stop_with_parent(shared: Path) -> None:
    """An orphan would hold the port with nobody to stop it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(shared, ignore_errors=True)
        os.kill(os.getpid(), signal.SIGTERM)


def _application(registry: Registry, meters: Meters, settings: Settings) -> ASGIApp:
    app = create_app(registry, meters, settings)
    tune_memory()
    return app


def _config(factory: Callable[[], ASGIApp], settings: Settings) -> uvicorn.Config:
    protocol = partial(
        GuardedProtocol, read_timeout=settings.read_timeout, write_timeout=settings.write_timeout
    )
    return uvicorn.Config(
        factory,
        factory=True,
        workers=settings.workers,
        http=protocol,  # type: ignore[arg-type]
        ws="none",
        lifespan="on",
        interface="asgi3",
        log_config=log_config(settings.log_level),
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=settings.keep_alive,
        timeout_lame_duck=settings.drain_delay,
        timeout_graceful_shutdown=settings.drain_timeout,
        timeout_worker_healthcheck=30,
    )


def _listen(settings: Settings, registry: Registry) -> socket.socket:
    listener, url = listen(settings.host, settings.port)
    models = {name: served.model.version for name, served in registry.models.items()}
    log(logging.INFO, f"Serving on {url}", url=url, models=models, default=registry.default)
    return listener
