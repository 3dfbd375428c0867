"""uvicorn with our tricks: tuned memory, and an answer's head and body in one system call."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from benchmarks.peers.tuning import tune_memory
from logitserve.server.runtime.link import Link


class Tuned(HttpToolsProtocol):
    def connection_made(self, transport):
        tune_memory()
        super().connection_made(transport)
        self._link = Link(transport, transport.close, self.tasks)

    def on_headers_complete(self):
        super().on_headers_complete()
        self.cycle.transport = self._link

    def on_response_complete(self):
        self._link.flush()
        super().on_response_complete()
