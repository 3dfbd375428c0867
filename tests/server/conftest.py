import shutil
import socket
import subprocess

import pytest

from tests.support import ROOT, eventually


@pytest.fixture
def proxy(tmp_path):
    """Starts nginx with deploy/nginx.conf before two servers, and returns its port."""
    if not (nginx := shutil.which("nginx")):
        pytest.skip("nginx is not on the PATH")
    started = []

    def start(one, other):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        site = (ROOT / "deploy" / "nginx.conf").read_text()
        for old, new in ((8001, one.port), (8002, other.port), (8080, port)):
            site = site.replace(f":{old};", f":{new};")
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} "
            f"http {{ access_log off; {paths}\n{site} }}"
        )
        started.append(
            subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"])
        )
        eventually((tmp_path / "nginx.pid").exists)
        return port

    yield start
    for process in started:
        process.terminate()
        process.wait(60)
