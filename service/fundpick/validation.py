"""Turns pydantic's validation errors into plain ones, for the API and the command line alike."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fundpick.texts import Value, asked_language, catalogue, text

MAX_QUOTED_CHARACTERS = 60


class InvalidValue(NamedTuple):
    parameter: str  # This is empty when the fault lies in a combination of parameters.
    item: int | None  # The items of a list are counted from 1.
    message: str
    code: str
    values: dict[str, Value] | None


def invalid_value(error: Mapping[str, Any], location: Sequence[str | int]) -> InvalidValue:
    """Explain one of pydantic's errors. `location` is its path of field names and list positions."""
    values = {name: _plain(value) for name, value in error.get("ctx", {}).items()}
    message = _message(error, values)
    at = next((at for at, part in enumerate(location) if isinstance(part, int)), len(location))
    # Where there are several names, the first ones are enclosing objects or the tag of a union.
    parameter = _printable(str(location[at - 1])) if at else ""
    item = None
    if at < len(location):
        item = int(location[at]) + 1
        where = ", ".join([f"item {item}", *(_printable(str(part)) for part in location[at + 1 :])])
        if isinstance(given := error.get("input"), str | int | float):
            values["input"] = _printable(str(given)[:MAX_QUOTED_CHARACTERS])
            where += f" ({values['input']!r})"
        message = f"{where}: {message}"
    return InvalidValue(parameter, item, message, error["type"], values or None)


def _message(error: Mapping[str, Any], values: dict[str, Value]) -> str:
    """Word the fault in the request's language. Our own validators have done so already."""
    if (code := f"invalid.{error['type']}") in catalogue():
        choices = str(values.get("expected")).replace(" or ", f" {text('invalid.or')} ")
        return text(code, values | {"expected": choices})
    message = _printable(error["msg"].removeprefix("Value error, "))
    is_worded = error["type"] == "value_error" or asked_language() != "pt"
    return message if is_worded else text("untranslated_error", {"cause": message})


def _plain(value: object) -> Value:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if value is None or isinstance(value, int | float) else _printable(str(value))


def _printable(words: str) -> str:
    """JSON may spell half of a surrogate pair, which cannot be written as UTF-8."""
    return words.encode(errors="replace").decode()
