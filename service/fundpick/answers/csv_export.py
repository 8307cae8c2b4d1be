"""Writes an answer's list as CSV that a spreadsheet opens in columns, and will not run."""

import csv
import io
import re
from dataclasses import dataclass
from types import UnionType
from typing import Any, Union, get_args, get_origin

from pydantic_core import from_json, to_json

from fundpick.answers.base import Answer
from fundpick.answers.queries import CsvLocale

_LISTS = ("items", "picks", "periods", "portfolios")
# These fields of the answer are repeated on each row, so that they travel with it.
_BESIDE = (
    "as_of",
    "stale",
    "backfilled",
    "simulated",
    "model",
    "published_at",
    "next_review",
    "edition",
    "eligible_funds",
    "uses_todays_terms",
    "evidence",
    "assumptions",
)
_BYTE_ORDER_MARK = "\ufeff"  # Excel needs it to recognise UTF-8.
_MAX_FUNDS_IN_NAME = 3


@dataclass(frozen=True)
class _Dialect:
    separator: str
    decimal_mark: str
    formula_start: re.Pattern[str]


# A spreadsheet of the other locale splits cells at its own separator, even inside quotes, so a formula may start after
# that too. A negative number in a JSON list is no formula.
_AFTER_SEMICOLON = r"(?:^|[;\r\n])(?=[\s\"]*[=+\-@])"
_AFTER_COMMA = r",(?!-[\d.]+(?:e-?\d+)?[,\]])(?=[\s\"]*[=+\-@])"
_DIALECTS: dict[CsvLocale, _Dialect] = {
    "en": _Dialect(",", ".", re.compile(_AFTER_SEMICOLON)),
    "pt-BR": _Dialect(";", ",", re.compile(f"{_AFTER_SEMICOLON}|{_AFTER_COMMA}")),
}


def to_csv(answer: Answer, locale: CsvLocale = "en") -> str:
    """Return the answer's list as CSV. Nested objects become dotted columns, and lists become JSON text."""
    whole, fields, dialect = from_json(answer.model_dump_json()), type(answer).model_fields, _DIALECTS[locale]
    listed = next(name for name in _LISTS if name in fields)
    beside = [name for name in _BESIDE if name in fields]
    if listed == "periods":  # A backtest's figures must not travel without what it assumed.
        beside.append("messages")
    columns = _columns(get_args(fields[listed].annotation)[0], "")
    columns += [column for name in beside for column in _columns(fields[name].annotation, name)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(columns)), extrasaction="ignore", delimiter=dialect.separator)
    writer.writeheader()
    writer.writerows(_cells({name: whole[name] for name in beside} | item, dialect) for item in whole[listed])
    return _BYTE_ORDER_MARK + text.getvalue()


def file_name(answer: Answer, *fund_ids: str) -> str:
    """Name the file after the kind of answer, and after the first few of the funds that it is about."""
    parts = [type(answer).__name__.lower(), *fund_ids[:_MAX_FUNDS_IN_NAME]]
    if len(fund_ids) > _MAX_FUNDS_IN_NAME:
        parts.append(f"and-{len(fund_ids) - _MAX_FUNDS_IN_NAME}-more")
    return f"{'-'.join(parts)}.csv"


def _columns(kind: Any, name: str) -> list[str]:
    """Take the columns from the types, so that the header is the same whatever the rows hold, or if there are none."""
    kind = get_args(kind)[0] if get_origin(kind) in (Union, UnionType) else kind
    if get_origin(kind) or not issubclass(kind, Answer):
        return [name]
    nested = {part: field.annotation for part, field in kind.model_fields.items()}
    nested |= {part: field.return_type for part, field in kind.model_computed_fields.items()}
    return [column for part, inner in nested.items() for column in _columns(inner, f"{name}.{part}".lstrip("."))]


def _cells(fields: dict[str, Any], dialect: _Dialect, prefix: str = "") -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            cells |= _cells(value, dialect, f"{prefix}{name}.")
        elif isinstance(value, float):
            cells[prefix + name] = repr(value).replace(".", dialect.decimal_mark)
        else:
            cell = to_json(value).decode() if isinstance(value, list | bool) else value
            cells[prefix + name] = dialect.formula_start.sub(r"\g<0>'", cell) if isinstance(cell, str) else cell
    return cells
