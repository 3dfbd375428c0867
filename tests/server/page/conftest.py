import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import logitserve
from tests.support import ADMISSIONS, Server, eventually, write_csv


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a dialog, a policy violation or an outside request."""
    context, trouble = browser.new_context(), []
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("dialog", lambda dialog: trouble.append(dialog))
    context.on("console", lambda note: "Security Policy" in note.text and trouble.append(note.text))
    local = "http://127.0.0.1:", "http://localhost:"
    context.on("request", lambda r: r.url.startswith(local) or trouble.append(r.url))
    yield context.new_page()
    context.close()
    assert trouble == []


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Another site, which serves the files of its `folder`."""
    folder = tmp_path_factory.mktemp("site")
    files = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        site.folder, site.url = folder, f"http://localhost:{site.server_port}"
        yield site
        site.shutdown()


@pytest.fixture(scope="session")
def changing_server(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("changing")
    shutil.copy(ADMISSIONS, folder)
    with Server(folder, folder, "--cors-origins", site.url) as server:
        server.folder = folder
        yield server


class Slot:
    """One test's own model on a live server."""

    def __init__(self, server, folder):
        self._server, self._table, self.name = server, folder / "table.csv", folder.name
        self._file = server.folder / f"{self.name}.json"
        self.service, self.url = server.url, f"{server.url}/?model={self.name}"

    def _description(self):
        return self._server.get(f"/models/{self.name}").json()

    def train(self, rows=None, **options):
        table = [write_csv(self._table, rows)] if rows else []
        model = logitserve.train(*table, **options)
        model.save(self._file)
        eventually(lambda: self._description().get("version") == model.version)
        return model

    def word(self, text):
        before = self._description()["wording"]
        self._file.with_suffix(".toml").write_text(text, "utf-8")
        eventually(lambda: self._description()["wording"] != before)

    def remove(self):
        self._file.unlink()
        eventually(lambda: "version" not in self._description())


@pytest.fixture
def slot(changing_server, tmp_path):
    return Slot(changing_server, tmp_path)
