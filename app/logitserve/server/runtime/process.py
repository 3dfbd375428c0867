"""Starting, supervising and stopping the server's processes."""

import gc
import logging
import multiprocessing
import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from logging.config import dictConfig
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from logitserve import sample
from logitserve.server.app import create_app
from logitserve.server.registry import Registry
from logitserve.server.runtime.connection import GuardedProtocol
from logitserve.server.runtime.listener import listen
from logitserve.server.runtime.logs import log, log_config
from logitserve.server.runtime.meters import SHARED_FOLDER_VARIABLE, Meters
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
    parent = _SHARED_MEMORY if os.access(_SHARED_MEMORY, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="logitserve-", dir=parent) as shared:
        registry = Registry(path, Meters(), Path(shared))
        registry.open(settings.default_model)
        os.environ[SHARED_FOLDER_VARIABLE] = shared
        factory = partial(_worker, path, Path(shared), registry.default, settings)
        supervisor = _Supervisor(_config(factory, settings), [_listen(settings, registry)])
        supervisor.run()
    log(logging.INFO, "Stopped")
    return int(any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes))


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # While our copy of its end is open, pinging a worker that just died waits out the timeout.
        for worker in self.processes:
            worker.child_conn.close()
        super().keep_subprocess_alive()

    def join_all(self) -> None:
        allowed = self.config.timeout_lame_duck + (self.config.timeout_graceful_shutdown or 0)
        deadline = time.monotonic() + allowed + 2
        for worker in self.processes:
            worker.process.join(max(0, deadline - time.monotonic()))
            worker.process.kill()  # one that is stuck; a finished one is not signalled
        super().join_all()

    def terminate_all(self) -> None:
        for listener in self.sockets:
            listener.close()  # or the port would stay open after the workers had closed it
        super().terminate_all()


def _worker(path: Path, shared: Path, default: str | None, settings: Settings) -> ASGIApp:
    meters = Meters()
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
    # A batch makes many short-lived objects, and each collection would walk all of them again.
    gc.freeze()
    gc.set_threshold(100_000)
    return app


def _config(factory: Callable[[], ASGIApp], settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=settings.workers,
        http=partial(GuardedProtocol, read_timeout=settings.read_timeout),  # type: ignore[arg-type]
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
