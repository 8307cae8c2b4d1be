"""An answer's list as CSV that a spreadsheet will not run."""

import csv
import io
import re
from types import UnionType
from typing import Any, Union, get_args, get_origin

from pydantic_core import from_json, to_json

from fundpick.answers.base import Answer

_LISTS = ("items", "picks", "periods", "portfolios")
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
    "notes",
)  # repeated on each row, so that they travel with it
# A Brazilian spreadsheet splits cells at semicolons, even inside quotes, so a formula may start after one too.
_FORMULA = re.compile(r"(^|[;\r\n])(?=[\s\"]*[=+\-@])")


def to_csv(answer: Answer) -> str:
    """Nested objects become dotted columns, and lists JSON text."""
    whole, fields = from_json(answer.model_dump_json()), type(answer).model_fields
    listed = next(name for name in _LISTS if name in fields)
    beside = [name for name in _BESIDE if name in fields]
    columns = _columns(get_args(fields[listed].annotation)[0], "")
    columns += [column for name in beside for column in _columns(fields[name].annotation, name)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(columns)), extrasaction="ignore")
    writer.writeheader()
    writer.writerows(_flat({name: whole[name] for name in beside} | item) for item in whole[listed])
    return "\ufeff" + text.getvalue()  # the mark by which Excel knows UTF-8


def _columns(kind: Any, name: str) -> list[str]:
    """From the types, so that the header is the same whatever the rows hold, and if there are none."""
    kind = get_args(kind)[0] if get_origin(kind) in (Union, UnionType) else kind
    if get_origin(kind) or not issubclass(kind, Answer):
        return [name]
    nested = kind.model_fields.items()
    return [column for part, field in nested for column in _columns(field.annotation, f"{name}.{part}".lstrip("."))]


def _flat(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            cells |= _flat(value, f"{prefix}{name}.")
        else:
            cell = to_json(value).decode() if isinstance(value, list | bool) else value
            cells[prefix + name] = _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell
    return cells
