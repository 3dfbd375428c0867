"""The OpenAPI document: the table of routes, filled in for the models now served."""

import re
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter

from logitserve import __version__
from logitserve.model.fitted import FittedModel
from logitserve.server.api import schemas
from logitserve.server.api.inference.protocol import InferenceError, InferenceRequest
from logitserve.server.api.json_schemas import NoNullDefaults, Schema, identifiers, one_of
from logitserve.server.api.replies import PROBLEM_TYPE
from logitserve.server.api.request_docs import axis_schema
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
    415: "The body is compressed.",
    422: "A value is wrong. `errors` names each field.",
    503: "The server is busy or stopping, or it serves no model.",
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
        schema_generator=NoNullDefaults,
    )
    document["components"] = {"schemas": definitions["$defs"]}
    if settings.api_key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}

    return document | {"paths": _paths(registry, settings)}


def _paths(registry: Registry, settings: Settings) -> Schema:
    """A route about a model is listed only if there is a model for which it works."""
    served = [x.model for x in registry.models.values()]
    words = dict(zip((x.name for x in served), identifiers(x.name for x in served), strict=True))
    served.sort(key=lambda model: model.name != registry.default)
    paths: dict[str, Schema] = {}
    for route in ROUTES:
        path, method, by_name = route.path, route.method.lower(), "{name}" in route.path
        models = [x for x in served if route.suits(x) and (by_name or x.name == registry.default)]
        if path.endswith("/") or (_is_about_a_model(route) and not models):
            continue
        paths.setdefault(path, {})[method] = _operation(route, path, models, words, settings)
        # Among several models, each also gets its own paths, with its own types and example.
        if by_name and served[1:] and (not path.startswith("/v2") or path.endswith("{name}/infer")):
            for model in models:
                own_path = path.replace("{name}", quote(model.name, safe=""))
                own = _operation(route, own_path, [model], words, settings)
                own["tags"] = [f"Model {model.name}"]
                own["operationId"] += f"_{words[model.name]}"
                paths.setdefault(own_path, {})[method] = own
    return paths


def _takes_values(route: Route) -> bool:
    return route.method == "POST" or route.path.endswith("/boundary")


def _is_about_a_model(route: Route) -> bool:
    return _takes_values(route) or route.path == "/model" or "{name}" in route.path


def _responses(route: Route, keyed: bool) -> Schema:
    path, is_post, is_v2 = route.path, route.method == "POST", route.path.startswith("/v2")
    content: Schema = {"text/plain": {"schema": {"type": "string"}}}
    if route.answer:
        content = {"application/json": {"schema": _ref(route.answer)}}
    if path.endswith("/infer"):
        content["application/octet-stream"] = {"schema": {"type": "string", "format": "binary"}}
    applies = dict.fromkeys((400, 408, 413, 415), is_post) | {
        401: keyed and not OPEN_PATHS.fullmatch(path),
        404: _is_about_a_model(route),
        409: _is_about_a_model(route) and "{name}" not in path,
        422: _takes_values(route) and not is_v2,
        503: _takes_values(route) or path in ("/health", "/v2/health/ready"),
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


def _operation(
    route: Route, path: str, models: list[FittedModel], words: dict[str, str], settings: Settings
) -> Schema:
    """Every example is the first model's, so that name, version and body belong together."""
    method, action = route.method.lower(), route.handler.__name__
    operation: Schema = {
        "tags": [_tag(route.path)],
        "summary": action.replace("_", " ").title(),
        "description": route.handler.__doc__,
        "operationId": re.sub(r"\W", "_", f"{action}{route.path}_{method}"),
        "responses": _responses(route, bool(settings.api_key)),
    }
    if settings.api_key and not OPEN_PATHS.fullmatch(route.path):
        operation["security"] = [{"key": []}]
    parameters = operation["parameters"] = []
    for name in re.findall(r"{(\w+)}", path):
        # A version is no enum, or a generated client would not outlast the next training.
        schema = one_of([x.name for x in models]) if name == "name" else {"type": "string"}
        about: Schema = {"required": True, "example": getattr(models[0], name)}
        parameters.append({"name": name, "in": "path", "schema": schema, **about})
    if action == "boundary_line":
        for name, field in schemas.BoundaryQuery.model_json_schema()["properties"].items():
            schema = axis_schema(models) if name in ("x", "y") else field.get("anyOf", [field])[0]
            about = {"description": field["description"], "allowEmptyValue": True}
            parameters.append({"name": name, "in": "query", "schema": schema, **about})
    if route.body:
        bodies = [route.body(x, settings.row_limit(len(x.reader.names))) for x in models]
        choices = [
            schema | {"title": words[model.name]} if "$ref" not in schema else schema
            for model, (schema, _) in zip(models, bodies, strict=True)
        ]
        alike = all(schema == choices[0] for schema in choices)
        media: Schema = {"schema": choices[0] if alike else {"anyOf": choices}}
        media["examples"] = {models[0].name: {"value": bodies[0][1]}}
        operation["requestBody"] = {
            "required": action != "boundary",
            "content": {"application/json": media},
        }
    return operation
