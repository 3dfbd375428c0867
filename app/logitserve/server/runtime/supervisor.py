"""Replacing workers that die, and giving up when they cannot start."""

import logging
import signal
import socket
import time

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors.multiprocess import Multiprocess, Process

from logitserve.server.runtime.logs import log

_TRIES_TO_START = 3


class Supervisor(Multiprocess):
    def __init__(self, config: uvicorn.Config, sockets: list[socket.socket]) -> None:
        super().__init__(config, sockets)
        self.gave_up = False
        # For each worker that is not serving yet, how many died in its place without serving.
        self._starting: dict[Process, int] = {}

    def init_processes(self) -> None:
        super().init_processes()
        self._starting = dict.fromkeys(self.processes, 0)

    def keep_subprocess_alive(self) -> None:
        if self.should_exit.is_set():
            return
        before = list(self.processes)
        for worker in before:
            # While our copy of its end is open, pinging one that just died waits out the timeout.
            worker.child_conn.close()
        super().keep_subprocess_alive()
        for worker, successor in zip(before, self.processes, strict=True):
            if worker is not successor or worker.exitcode == STARTUP_FAILURE:
                self._note_death(worker, successor)
            elif worker in self._starting and worker.is_ready():
                del self._starting[worker]

    def _note_death(self, worker: Process, successor: Process) -> None:
        code = worker.exitcode or 0
        cause = signal.strsignal(-code) if code < 0 else f"Exit status {code}"
        log(logging.ERROR, "Worker died", worker=worker.pid, cause=cause)
        failures = self._starting[successor] = self._starting.pop(worker, -1) + 1
        if failures >= _TRIES_TO_START or code == STARTUP_FAILURE:
            self.gave_up = True
            self.should_exit.set()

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
