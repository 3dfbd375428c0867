"""JSON Schemas in the forms that client generators read well."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import WithDefaultSchema

Schema = dict[str, Any]


class NoDefaults(GenerateJsonSchema):
    """openapi-typescript takes a field with a default for one that is always there."""

    def default_schema(self, schema: WithDefaultSchema) -> Schema:
        return self.generate_inner(schema["schema"])


class NoNullDefaults(NoDefaults):
    """For answers, in which any other default is indeed always there."""

    def default_schema(self, schema: WithDefaultSchema) -> Schema:
        generator = NoDefaults if schema.get("default") is None else GenerateJsonSchema
        return generator.default_schema(self, schema)


def identifiers(names: Iterable[str]) -> list[str]:
    """A name for each in generated code, where "A+" and "a-" would otherwise be the same."""
    found: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        words = re.findall(r"[a-z0-9]+", plain[:40])
        if not (words and words[0][0].isalpha()):
            words.insert(0, "value")
        number = 1
        suffix: list[str] = []
        while (key := "".join(words + suffix)) in found:
            number += 1
            suffix = [str(number)]
        found[key] = "_".join(words + suffix)
    return list(found.values())


def one_of(values: Sequence[str]) -> Schema:
    names = [name.upper() for name in identifiers(values)]
    return {"type": "string", "enum": list(values), "x-enum-varnames": names}


def or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}
