"""NAME.toml: the words, the colour and the goal of a model's calculator."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints, ValidationError

from logitserve.errors import LogitserveError, listed, printable
from logitserve.model.inputs import CategoryInput, Input, Record
from logitserve.model.text import level_key

MAX_WORDING_BYTES = 2**18

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Passage = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class InputWording(Record):
    label: Name | None = None
    help: Passage | None = None
    levels: dict[str, Name] = Field({}, description="What to call each level.")


class Wording(Record):
    title: Name | None = None
    intro: Passage | None = None
    outcome: Name | None = Field(default=None, description='What follows "chance of".')
    accent: str | None = Field(default=None, pattern=r"^#([0-9a-fA-F]{3}){1,2}$")
    goal: float | None = Field(default=None, ge=0.01, le=0.99)
    inputs: dict[str, InputWording] = Field(default={})


_RULES = {
    "accent": 'must be a colour like "#7a0019"',
    "goal": "must be a number from 0.01 to 0.99",
}


def read_wording(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(MAX_WORDING_BYTES + 1)
    except OSError as error:
        raise LogitserveError(f"Cannot read {path}: {error.strerror}.") from error


def parse_wording(content: bytes, path: Path) -> Wording:
    if len(content) > MAX_WORDING_BYTES:
        raise LogitserveError(f"{path} is over {MAX_WORDING_BYTES >> 10} KiB. Shorten it.")
    try:
        return Wording.model_validate(tomllib.loads(content.decode("utf-8-sig")), strict=True)
    except UnicodeDecodeError:
        raise LogitserveError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValidationError as error:
        raise LogitserveError(f"{path}: {_causes(error)}.") from None
    except (ValueError, RecursionError) as error:
        raise LogitserveError(f"{path} is not valid TOML: {printable(str(error), 200)}.") from None


def _causes(error: ValidationError) -> str:
    causes = []
    for detail in error.errors(include_input=False)[:5]:
        key = ".".join(map(str, detail["loc"]))
        rule = _RULES.get(key) or re.sub(r"^\w+ should", "must", detail["msg"])
        if detail["type"] == "extra_forbidden":
            known = (InputWording if detail["loc"][1:] else Wording).model_fields
            rule = f"is not a known key; expected {listed(known)}"
        elif detail["type"] in ("model_type", "dict_type"):
            rule = "must be a table"
        causes.append(f"{printable(key)} {rule}")
    return "; ".join(causes)


def match_wording(wording: Wording, inputs: Sequence[Input]) -> tuple[Wording, list[str]]:
    """The part that applies to these inputs, in their spelling, and the keys that do not."""
    by_name = {item.name: item for item in inputs}
    matched, unknown = {}, []
    for name, words in wording.inputs.items():
        if (item := by_name.get(name)) is None:
            unknown.append(f"inputs.{name}")
            continue
        known = item.levels if isinstance(item, CategoryInput) else []
        by_key, levels = {level_key(level): level for level in known}, {}
        for given, label in words.levels.items():
            if level := given if given in known else by_key.get(level_key(given)):
                levels[level] = label
            else:
                unknown.append(f"inputs.{name}.levels.{given}")
        matched[name] = words.model_copy(update={"levels": levels})
    return wording.model_copy(update={"inputs": matched}), unknown
