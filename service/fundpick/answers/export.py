"""An answer's list as CSV that a spreadsheet will not run."""

import csv
import io
import re
from typing import Any

import orjson

from fundpick.answers.base import Answer

_LISTS = ("items", "picks", "periods", "portfolios")
_BESIDE = (
    "as_of",
    "stale",
    "backfilled",
    "simulated",
    "model",
    "assumptions",
    "notes",
)  # repeated on each row, so that they travel with it
# A Brazilian spreadsheet splits cells at semicolons, even inside quotes, so a formula may start after one too.
_FORMULA = re.compile(r"(^|[;\r\n])(?=[\s\"]*[=+\-@])")


def to_csv(answer: Answer) -> str:
    """Nested objects become dotted columns, and lists JSON text."""
    whole = orjson.loads(answer.model_dump_json())
    beside = {name: whole[name] for name in _BESIDE if name in whole}
    rows = [
        _flat(item | {name: value for name, value in beside.items() if name not in item})
        for item in next(whole[name] for name in _LISTS if name in whole)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({column: None for row in rows for column in row}))
    writer.writeheader()
    writer.writerows(rows)
    return "\ufeff" + text.getvalue()  # the mark by which Excel knows UTF-8


def _flat(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            cells |= _flat(value, f"{prefix}{name}.")
        else:
            cell = orjson.dumps(value).decode() if isinstance(value, list | bool) else value
            cells[prefix + name] = _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell
    return cells
