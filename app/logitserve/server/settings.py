"""The server's settings. A flag wins over its LOGITSERVE_* variable."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from logitserve.errors import LogitserveError

_ROUTE_WORDS = {"predict", "explain", "boundary", "model", "models", "v2"}
_ROUTE_WORDS |= {"health", "metrics", "docs", "static", "openapi.json"}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOGITSERVE_", frozen=True, allow_inf_nan=False)

    path: Path | None = Field(
        None, description="an artifact or a folder (default: ./model_artifacts, else the sample)"
    )
    host: str = Field("127.0.0.1", min_length=1, description="the address to listen on")
    port: int = Field(8000, ge=0, le=65535, description="the port; 0 picks a free one")
    workers: int = Field(1, ge=1, le=256, description="server processes")
    default_model: str | None = Field(None, description="the model behind /predict")
    cors_origins: Annotated[tuple[str, ...], NoDecode] = Field(
        (), description="origins whose pages may call the API, between commas, or *"
    )
    api_key: SecretStr | None = Field(None, description="require Authorization: Bearer KEY")
    root_path: str = Field("", description="the path prefix under which a proxy shows the service")
    max_body_bytes: int = Field(16 * 2**20, ge=1024, description="the largest request body")
    max_rows: int = Field(100_000, ge=1, description="the most rows in a request")
    max_bytes_in_flight: int = Field(
        80 * 2**20, ge=1024, description="the most that a worker holds of bodies and answers"
    )
    read_timeout: float = Field(30, gt=0, description="seconds allowed for sending a request")
    write_timeout: float = Field(15, gt=0, description="seconds for which a reader may stall")
    keep_alive: int = Field(75, ge=1, description="seconds for which an idle connection is kept")
    drain_delay: int = Field(1, ge=0, description="seconds of taking requests after SIGTERM")
    drain_timeout: int = Field(20, ge=1, description="further seconds for finishing them")
    access_log: bool = Field(False, description="log each request, with an id")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="debug, info, warning or error"
    )

    def row_limit(self, inputs: int) -> int:
        """Inputs that are left out take memory too: allow what the largest body holds as FP32."""
        return max(1, min(self.max_rows, self.max_body_bytes // (4 * max(1, inputs))))

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _read_origins(cls, value: Any) -> tuple[str, ...]:
        items = re.findall(r"[^\s,\"']+", value.strip("[] ")) if isinstance(value, str) else value
        # As a browser writes them: lower case, no final slash, no default port.
        origins = [item.lower().removesuffix("/") for item in items]
        origins = [x.removesuffix(":443" if x.startswith("https") else ":80") for x in origins]
        if not all(re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/*]+", origin) for origin in origins):
            raise ValueError("give origins like https://admissions.example.edu, with no path")
        return tuple(origins)

    @field_validator("api_key")
    @classmethod
    def _check_key(cls, key: SecretStr | None) -> SecretStr | None:
        # An empty key is most often a secret that failed to load, so it must not open the door.
        if key is not None and not re.fullmatch(r"[!-~]+", key.get_secret_value().strip()):
            raise ValueError("give a key of visible ASCII characters, or unset it")
        return key and SecretStr(key.get_secret_value().strip())

    @field_validator("root_path")
    @classmethod
    def _check_root(cls, path: str) -> str:
        if not re.fullmatch(r"[\w./~-]*", path, re.ASCII):
            raise ValueError("give a path like /admissions")
        if path.strip("/").partition("/")[0] in _ROUTE_WORDS:
            raise ValueError("it starts like one of the routes; have the proxy strip it instead")
        return f"/{path.strip('/')}".removesuffix("/")

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, level: Any) -> str:
        return str(level).lower()


def read_settings(flags: dict[str, Any]) -> Settings:
    try:
        return Settings(**flags)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        name = str(first["loc"][0])
        origin = f"--{name.replace('_', '-')}" if name in flags else f"LOGITSERVE_{name.upper()}"
        raise LogitserveError(f"{origin}: {first['msg'].removeprefix('Value error, ')}.") from None
