"""From named values, as JSON and Python give them, to cases. Types are checked here."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Annotated, Any, NotRequired

import numpy as np
from pydantic import ConfigDict, Field, GetPydanticSchema, TypeAdapter, ValidationError, with_config
from pydantic_core import core_schema
from typing_extensions import TypedDict

from logitserve.errors import MAX_PROBLEMS, InputError, Problem, listed, printable
from logitserve.model.checks import NOT_FINITE, REQUIRED
from logitserve.model.encoding import Cases, Encoding
from logitserve.model.inputs import CategoryInput, Input
from logitserve.model.numerics import Floats, Integers

Row = dict[str, Any]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_LEVEL_SCHEMA = core_schema.union_schema(
    [
        core_schema.str_schema(strict=True, max_length=10_000),
        core_schema.bool_schema(strict=True),
        core_schema.int_schema(strict=True),
        core_schema.float_schema(strict=True, allow_inf_nan=False),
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
_VALUES_AT_A_TIME = 4000


def describe_errors(
    error: ValidationError, known: Sequence[str], first_row: int | None = None
) -> list[Problem]:
    """Pydantic's errors in our words. With `first_row`, locations start with a row's index."""
    if error.error_count() > 10 * _VALUES_AT_A_TIME:
        return [Problem("body", f"has thousands of wrong fields; expected {listed(known)}")]
    problems = []
    for detail in error.errors(include_url=False, include_input=False)[: MAX_PROBLEMS + 1]:
        place, row = detail["loc"], None
        if first_row is not None:
            place, row = place[1:], first_row + int(place[0])
        message = _WORDING.get(detail["type"], detail["msg"].replace("Input should", "must"))
        if detail["type"] == "extra_forbidden":
            message = f"is not a known field; expected {listed(known)}"
        field = ".".join(map(str, place)) or ("body" if row is None else "rows")
        problems.append(Problem(field if field in known else printable(field), message, row))
    return problems


def _value_type(item: Input) -> Any:
    kind: Any = Level if isinstance(item, CategoryInput) else Number
    return NotRequired[Annotated[kind | None, Field(default=None)]] if item.optional else kind


def _picker(names: list[str]) -> Callable[[Row], tuple[Any, ...]]:
    return itemgetter(*names) if len(names) > 1 else lambda row: tuple(row[x] for x in names)


class RowReader:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self.names = [item.name for item in encoding.inputs]
        fields = {item.name: _value_type(item) for item in encoding.inputs}
        row_type: Any = TypedDict("Row", fields)  # type: ignore[misc]
        self._row_type = with_config(ConfigDict(extra="forbid"))(row_type)
        self._one = TypeAdapter(self._row_type).validator
        self._pick_numbers = _picker([item.name for item in encoding.numeric])

    @cached_property
    def _many(self) -> TypeAdapter[list[Row]]:
        return TypeAdapter(list[self._row_type])  # type: ignore[name-defined]

    def check_one(self, row: object) -> Row:
        try:
            checked: Row = self._one.validate_python(row)
        except ValidationError as error:
            raise InputError(describe_errors(error, self.names)) from None
        return checked

    def from_checked(self, rows: Sequence[Row]) -> Cases:
        numeric, categories = self._encoding.numeric, self._encoding.categories
        values = chain.from_iterable(map(self._pick_numbers, rows))
        numbers = np.fromiter(values, float, len(rows) * len(numeric))
        codes = [list(map(item.code, map(itemgetter(item.name), rows))) for item in categories]
        return Cases(
            numbers.reshape(len(rows), len(numeric)).T,
            np.array(codes, np.int16).reshape(len(categories), len(rows)),
        )

    def from_rows(self, rows: Sequence[object]) -> Cases:
        """Works in slices, so that a wrong batch stops early and other threads get a turn."""
        cases, size = self._blank(len(rows)), max(1, _VALUES_AT_A_TIME // len(self.names))
        problems: list[Problem] = []
        for start in range(0, len(rows), size):
            span = slice(start, start + size)
            try:
                part = self.from_checked(self._many.validate_python(rows[span]))
                cases.numbers[:, span], cases.codes[:, span] = part.numbers, part.codes
            except ValidationError as error:
                problems += describe_errors(error, self.names, start)
                if len(problems) > MAX_PROBLEMS:
                    break
        if problems:
            raise InputError(problems)
        return cases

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
        cases = self._blank(lengths.pop())
        for row, number in enumerate(self._encoding.numeric):
            values = columns.get(number.name)
            cases.numbers[row] = np.nan if values is None else as_numbers(number.name, values)
        for row, item in enumerate(self._encoding.categories):
            values = columns.get(item.name)
            cases.codes[row] = item.code(None) if values is None else _as_codes(item, values)
        return cases

    def _blank(self, count: int) -> Cases:
        return Cases(
            np.empty((len(self._encoding.numeric), count)),
            np.empty((len(self._encoding.categories), count), np.int16),
        )


def _as_list(name: str, values: Any, allowed: tuple[type, ...], rule: str) -> list[Any]:
    items: list[Any] = values.tolist() if isinstance(values, np.ndarray) else list(values)
    wrong = {
        kind
        for kind in set(map(type, items))
        if not issubclass(kind, (*allowed, type(None))) or (kind is bool and bool not in allowed)
    }
    if wrong:
        rows = [row for row, value in enumerate(items) if type(value) in wrong]
        raise InputError([Problem(name, rule, row) for row in rows[: MAX_PROBLEMS + 1]])
    return items


def as_numbers(name: str, values: Any) -> Floats:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "fiu":
        return values.astype(float, copy=False)
    items = _as_list(name, values, (int, float, np.number), _WORDING["float_type"])
    try:
        return np.fromiter(items, float, len(items))
    except OverflowError:
        raise InputError([Problem(name, NOT_FINITE)]) from None


def _as_codes(item: CategoryInput, values: Any) -> Integers:
    kinds = (str, bool, int, float, np.number, np.bool_)
    items = _as_list(item.name, values, kinds, "must be the name of a category")
    # True equals 1 as a key, though they are different categories.
    keys = [str(value) if isinstance(value, bool) else value for value in items]
    codes = {key: item.code(key) for key in set(keys)}
    return np.fromiter(map(codes.__getitem__, keys), np.int16, len(keys))
