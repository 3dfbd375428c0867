from typing import Any

from logitserve.server.runtime.process import serve
from logitserve.server.settings import read_settings


def run(**flags: Any) -> int:
    return serve(read_settings(flags))
