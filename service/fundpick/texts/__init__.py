"""The catalogue of texts in English and Portuguese, which the API, the dashboard and the handout share.

Each JSON file in this folder covers one subject, and maps a code to `{"en": ..., "pt": ...}`. A placeholder is written
`{name}`, or `{name:kind}` where the value is a `date`, `percent`, `money` or `count` to be written in the reader's way.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Literal

lazy from babel import dates, numbers  # Babel is slow to import, and `--help` never needs it.

Language = Literal["en", "pt"]
Value = str | int | float | date | None

PLACEHOLDER = re.compile(r"\{(\w+)(?::(date|percent|money|count))?\}")
LOCALES = {"en": "en_US", "pt": "pt_BR"}

_asked: ContextVar[Language | None] = ContextVar("language", default=None)


def asked_language() -> Language | None:
    """Return the language that the present request named, if it named one."""
    return _asked.get()


@contextmanager
def in_language(language: Language | None) -> Iterator[None]:
    """Write texts in this language until the block ends. Other tasks and threads keep their own."""
    with _asked.set(language):
        yield


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """Return every text, by code and then by language."""
    subjects = sorted((file for file in files(__name__).iterdir() if file.name.endswith(".json")), key=str)
    return {code: texts for file in subjects for code, texts in json.loads(file.read_bytes()).items()}


def text(code: str, values: Mapping[str, Value] = frozendict(), language: Language | None = None) -> str:
    """Return the text with this code, with its placeholders filled in. By default it is in the request's language."""
    language = language or asked_language() or "en"
    return PLACEHOLDER.sub(lambda found: localised(values[found[1]], found[2], language), catalogue()[code][language])


def localised(value: Value, kind: str | None, language: Language) -> str:
    """Write a value as a reader of the language would. English dates are ISO, as they are throughout the API."""
    # Nothing is cached here, since the value may be a client's.
    if kind is None or value is None or (kind, language) == ("date", "en"):
        return "" if value is None else str(value)
    locale = LOCALES[language]
    if kind == "date":
        return dates.format_date(date.fromisoformat(str(value)), "short", locale)
    if kind == "money":
        return numbers.format_currency(str(value), "BRL", locale=locale)
    return numbers.format_decimal(str(value), "#,##0.0%" if kind == "percent" else "#,##0", locale)
