"""From named values, as JSON and Python give them, to cases. Types are checked here."""

import math
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, repeat
from operator import itemgetter
from typing import Annotated, Any, NotRequired

import numpy as np
from pydantic import (
    ConfigDict,
    FailFast,
    Field,
    GetPydanticSchema,
    TypeAdapter,
    ValidationError,
    WrapValidator,
    with_config,
)
from pydantic_core import core_schema
from typing_extensions import TypedDict

from logitserve.errors import MAX_PROBLEMS, InputError, Problem, listed, printable
from logitserve.model.cases import Cases
from logitserve.model.checks import NOT_FINITE, REQUIRED
from logitserve.model.encoding import Encoding
from logitserve.model.inputs import CategoryInput, Input
from logitserve.model.numerics import Floats
from logitserve.model.text import level_key

_MAX_LEVEL_LENGTH = 10_000

Row = dict[str, Any]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_AnyNumber = Annotated[float, Field(strict=True)] | None
_LEVEL_SCHEMA = core_schema.union_schema(
    [
        core_schema.str_schema(strict=True, max_length=_MAX_LEVEL_LENGTH),
        core_schema.bool_schema(strict=True),
        core_schema.int_schema(strict=True),
        core_schema.float_schema(strict=True),
    ],
    mode="left_to_right",
    custom_error_type="level_type",
    custom_error_message="must be the name of a category",
)
Level = Annotated[Any, GetPydanticSchema(lambda _type, _handler: _LEVEL_SCHEMA)]

_WORDING = {
    "missing": REQUIRED,
    "float_type": "must be a number",
    "finite_number": NOT_FINITE,
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "list_type": "must be a list",
    "string_unicode": "is not valid Unicode",
}


def refuse_crowded(document: object, known: Sequence[str]) -> None:
    """Before validation, which would build an error for each of a million unknown keys."""
    if isinstance(document, dict) and len(document) > len(known) + 1000:
        raise InputError([Problem("body", f"has {len(document):,} keys; expected {listed(known)}")])


def describe_errors(error: ValidationError, known: Sequence[str]) -> list[Problem]:
    """Pydantic's errors in our words, with no value echoed."""
    problems = []
    for detail in error.errors(include_url=False, include_input=False)[: MAX_PROBLEMS + 1]:
        message = _WORDING.get(detail["type"], detail["msg"].replace("Input should", "must"))
        if detail["type"] == "extra_forbidden":
            message = f"is not a known field; expected {listed(known)}"
        field = ".".join(map(str, detail["loc"])) or "body"
        problems.append(Problem(field if field in known else printable(field), message))
    return problems


def _or_a_gap(kind: Any, item: Input) -> Any:
    """A number may also be one of the words that `--gaps` named in training."""
    words = set(map(level_key, item.gaps))

    def read(value: object, check: Callable[[object], object]) -> object:
        is_gap = isinstance(value, str) and len(value) < 1000 and level_key(value) in words
        return math.nan if is_gap else check(value)

    return Annotated[kind, WrapValidator(read)] if words else kind


def _value_type(item: Input) -> Any:
    kind: Any = Level if isinstance(item, CategoryInput) else _or_a_gap(Number, item)
    return kind | None if item.optional else kind


def _field_type(item: Input) -> Any:
    kind = _value_type(item)
    return NotRequired[Annotated[kind, Field(default=None)]] if item.optional else kind


@lru_cache(64)
def _list_of(kind: Any) -> Callable[[list[Any]], list[Any]]:
    return TypeAdapter(Annotated[list[kind], FailFast()]).validator.validate_python


def _picker(names: list[str]) -> Callable[[Row], tuple[Any, ...]]:
    return itemgetter(*names) if len(names) > 1 else lambda row: tuple(row[x] for x in names)


class _Codes(dict[Any, int]):
    """A category's codes. A level spelt as in training costs one lookup."""

    def __init__(self, item: CategoryInput) -> None:
        super().__init__({level: item.code(level) for level in (*item.levels, None)})
        self._code = item.code

    def __missing__(self, value: Any) -> int:
        return self._code(value)


class RowReader:
    """Each way in checks types as suits it, and all end in `_cases`."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self.names = [item.name for item in encoding.inputs]
        row_type: Any = TypedDict("Row", {x.name: _field_type(x) for x in encoding.inputs})  # type: ignore[misc]
        self._one = TypeAdapter(with_config(ConfigDict(extra="forbid"))(row_type)).validator
        self._pick_numbers = _picker([item.name for item in encoding.numeric])
        self._coders = [_Codes(item).__getitem__ for item in encoding.categories]
        self._pick_levels = [itemgetter(item.name) for item in encoding.categories]

    @cached_property
    def _column_checks(self) -> dict[str, Callable[[list[Any]], list[Any]]]:
        return {item.name: _list_of(_value_type(item)) for item in self._encoding.inputs}

    @cached_property
    def _array_checks(self) -> dict[str, Callable[[list[Any]], list[Any]]]:
        """Gaps and infinities are left to `Checks`."""
        kinds = {x.name: _or_a_gap(_AnyNumber, x) for x in self._encoding.numeric}
        return {name: _list_of(kinds.get(name, Level | None)) for name in self.names}

    def check_one(self, row: object) -> Row:
        refuse_crowded(row, self.names)
        try:
            checked: Row = self._one.validate_python(row)
        except ValidationError as error:
            raise InputError(describe_errors(error, self.names)) from None
        return checked

    def from_checked(self, rows: Sequence[Row]) -> Cases:
        numbers = np.fromiter(chain.from_iterable(map(self._pick_numbers, rows)), float)
        levels = list(map(map, self._pick_levels, repeat(rows)))
        return self._cases(numbers.reshape(len(rows), len(self._encoding.numeric)).T, levels)

    def from_rows(self, rows: Sequence[Any]) -> Cases:
        """Validates a column at a time, which builds no object for a row."""
        try:
            if set().union(*rows) <= self._column_checks.keys():
                columns = {
                    name: check(list(map(dict.get, rows, repeat(name))))
                    for name, check in self._column_checks.items()
                }
                return self.from_checked_columns(columns)
        except (TypeError, ValidationError):
            pass
        problems: list[Problem] = []
        for number, row in enumerate(rows):
            try:
                self.check_one(row)
            except InputError as error:
                problems += [
                    Problem("rows" if x.field == "body" else x.field, x.message, number)
                    for x in error.problems
                ]
            if len(problems) > MAX_PROBLEMS:
                break
        raise InputError(problems or [Problem("rows", "must be a list of objects")])

    def from_columns(self, columns: Mapping[str, Any]) -> Cases:
        """One array or list for each input. NaN and None are "not given"."""
        inputs = self._encoding.inputs
        problems = [
            Problem(x.name, REQUIRED) for x in inputs if not (x.optional or x.name in columns)
        ]
        problems += [
            Problem(printable(str(name)), f"is not a known input; expected {listed(self.names)}")
            for name in columns
            if name not in self.names
        ]
        if problems:
            raise InputError(problems)
        lengths = {len(values) for values in columns.values()}
        if len(lengths) != 1:
            raise InputError([Problem("inputs", "must all have the same number of rows")])
        count = lengths.pop()
        checked = {
            x.name: self._check_array(x, columns[x.name]) if x.name in columns else [None] * count
            for x in inputs
        }
        return self.from_checked_columns(checked)

    def _check_array(self, item: Input, values: Any) -> Any:
        if isinstance(values, np.ndarray):
            if item.type == "number" and values.ndim == 1 and values.dtype.kind in "fiu":
                return values
            values = values.tolist()
        try:
            return self._array_checks[item.name](values)
        except ValidationError as error:
            [(row, message, _)] = describe_errors(error, [])
            raise InputError([Problem(item.name, message, int(row))]) from None

    def from_checked_columns(self, columns: Mapping[str, Any]) -> Cases:
        numeric, categories = self._encoding.numeric, self._encoding.categories
        numbers = np.empty((len(numeric), len(columns[self.names[0]])))
        for row, item in enumerate(numeric):
            numbers[row] = _packed(columns[item.name])
        return self._cases(numbers, [columns[item.name] for item in categories])

    def _cases(self, numbers: Floats, levels: Sequence[Iterable[Any]]) -> Cases:
        if not levels:
            return Cases(numbers, np.empty((0, numbers.shape[1]), np.int16))
        codes = np.fromiter(chain.from_iterable(map(map, self._coders, levels)), np.int16)
        return Cases(numbers, codes.reshape(len(levels), numbers.shape[1]))


def _packed(values: Any) -> Any:
    if isinstance(values, list):
        try:  # twice as quick as numpy, which takes over if there is a None
            return np.frombuffer(struct.pack(f"{len(values)}d", *values))
        except struct.error:
            pass
    return values
