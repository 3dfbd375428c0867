"""The OpenAPI document: the table of routes, filled in for the models now served."""

import re
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter

from logitserve import __version__
from logitserve.model.fitted import FittedModel
from logitserve.server.api import schemas
from logitserve.server.api.inference.protocol import InferenceError, InferenceRequest
from logitserve.server.api.replies import PROBLEM_TYPE
from logitserve.server.api.request_docs import Schema, axis_schema
from logitserve.server.api.routes import ROUTES, Route
from logitserve.server.registry import Registry
from logitserve.server.runtime.gateway import OPEN_PATHS
from logitserve.server.settings import Settings

_ERRORS = {
    400: "The request cannot be read or, under /v2, a value is wrong.",
    401: "The API key is missing or wrong.",
    404: "No such model.",
    408: "The request did not arrive in time.",
    409: "Several models are served and none is the default.",
    413: "The body is too large.",
    422: "A value is wrong. `errors` names each field.",
    503: "No model is served.",
}


def _ref(schema: type) -> Schema:
    return {"$ref": f"#/components/schemas/{schema.__name__}"}


def build_openapi(registry: Registry, settings: Settings) -> Schema:
    about = "Probabilities from a logistic regression fitted to past decisions."
    document: Schema = {
        "openapi": "3.1.0",
        "info": {"title": "logitserve", "description": about, "version": __version__},
        "servers": [{"url": settings.root_path or "."}],  # relative, to hold under any proxy
    }
    shapes: set[Any] = {route.answer for route in ROUTES if route.answer} | {schemas.ProblemDetails}
    shapes |= {InferenceRequest, InferenceError}
    _, definitions = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in shapes],
        ref_template="#/components/schemas/{model}",
    )
    document["components"] = {"schemas": definitions["$defs"]}
    if settings.api_key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}

    models = [served.model for served in registry.models.values()]
    default = [model for model in models if model.name == registry.default]
    paths: dict[str, Schema] = {}
    for route in ROUTES:
        path, method = route.path, route.method.lower()
        operation = _operation(route, path, models if "{name}" in path else default, settings)
        paths.setdefault(path, {})[method] = operation
        # Among several models, each also gets its own paths, where "Try it out" needs no choices.
        for index, model in enumerate(models if path.startswith("/models/") and models[1:] else []):
            own_path = path.replace("{name}", quote(model.name, safe=""))
            own = _operation(route, own_path, [model], settings)
            own |= {"tags": [f"Model {model.name}"], "operationId": f"{own['operationId']}_{index}"}
            paths.setdefault(own_path, {})[method] = own
    return document | {"paths": paths}


def _responses(path: str, method: str, answer: type | None, keyed: bool) -> Schema:
    content: Schema = (
        {"application/json": {"schema": _ref(answer)}} if answer else {"text/plain": {}}
    )
    if path.endswith("/infer"):
        content["application/octet-stream"] = {}
    is_v2, takes_values = path.startswith("/v2"), method == "post" or path.endswith("/boundary")
    about_a_model = takes_values or path == "/model" or "{name}" in path
    applies = {
        400: method == "post",
        401: keyed and not OPEN_PATHS.fullmatch(path),
        404: about_a_model,
        408: method == "post",
        409: about_a_model and "{name}" not in path,
        413: method == "post",
        422: takes_values and not is_v2,
        503: path in ("/health", "/v2/health/ready"),
    }
    error = {PROBLEM_TYPE: {"schema": _ref(schemas.ProblemDetails)}}
    if is_v2:
        error = {"application/json": {"schema": _ref(InferenceError)}}
    return {"200": {"description": "The answer.", "content": content}} | {
        str(status): {"description": meaning, "content": error}
        for status, meaning in _ERRORS.items()
        if applies[status]
    }


def _tag(path: str) -> str:
    if path.startswith("/v2"):
        return "Open Inference Protocol"
    if path.startswith("/models"):
        return "Models by name"
    return "Operation" if path in ("/health", "/metrics") else "The default model"


def _operation(route: Route, path: str, models: list[FittedModel], settings: Settings) -> Schema:
    method, action = route.method.lower(), route.handler.__name__
    operation: Schema = {
        "tags": [_tag(route.path)],
        "summary": action.replace("_", " ").title(),
        "description": route.handler.__doc__,
        "operationId": re.sub(r"\W", "_", f"{action}{route.path}_{method}"),
        "responses": _responses(route.path, method, route.answer, bool(settings.api_key)),
    }
    if settings.api_key and not OPEN_PATHS.fullmatch(route.path):
        operation["security"] = [{"key": []}]
    parameters = operation["parameters"] = []
    for name in re.findall(r"{(\w+)}", path):
        values = sorted({getattr(model, name) for model in models})
        schema: Schema = {"type": "string", **({"enum": values} if values else {})}
        parameters.append({"name": name, "in": "path", "required": True, "schema": schema})
    if action == "boundary_line":
        for name, field in schemas.BoundaryQuery.model_json_schema()["properties"].items():
            schema = axis_schema(models) if name in ("x", "y") else field.get("anyOf", [field])[0]
            about = {"description": field["description"], "allowEmptyValue": True}
            parameters.append({"name": name, "in": "query", "schema": schema, **about})
    if route.body:
        bodies = {model.name: route.body(model, settings.max_rows) for model in models}
        choices = [schema for schema, _ in bodies.values()] or [{"type": "object"}]
        media: Schema = {"schema": {"anyOf": choices} if choices[1:] else choices[0]}
        media["examples"] = {name: {"value": example} for name, (_, example) in bodies.items()}
        operation["requestBody"] = {
            "required": action != "boundary",
            "content": {"application/json": media},
        }
    return operation
