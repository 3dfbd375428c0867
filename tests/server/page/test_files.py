import os

from tests.support import ADMISSIONS, Server

TYPES = {
    "/": "text/html",
    "/docs": "text/html",
    "/static/main.js": "text/javascript",
    "/static/style.css": "text/css",
    "/static/icon.svg": "image/svg+xml",
    "/static/swagger-ui-bundle.js": "text/javascript",
    "/static/swagger-ui.css": "text/css",
}


def test_content_types_do_not_come_from_the_system(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import mimetypes\n"
        "for suffix in '.html', '.js', '.css', '.svg':\n"
        "    mimetypes.add_type('text/plain', suffix)\n"
    )
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with Server(tmp_path, ADMISSIONS, env={"PYTHONPATH": paths}) as server:
        sent = {path: server.get(path).headers["content-type"].split(";")[0] for path in TYPES}
    assert sent == TYPES
