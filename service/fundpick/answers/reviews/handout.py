"""Writes a review as one HTML page that needs no other file and prints on A4."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jinja2

from fundpick.answers.reviews.schemas import Review, ReviewedHolding
from fundpick.texts import LOCALES, Language, Value, localised, text


@cache
def _style() -> str:
    return files(__package__).joinpath("handout.css").read_text("utf-8")


def style_source() -> str:
    """Return the Content-Security-Policy source that allows the handout's style sheet."""
    return f"'sha256-{b64encode(sha256(_style().encode()).digest()).decode()}'"


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(files(__package__).joinpath("handout.html").read_text("utf-8"))


def _kind(holding: ReviewedHolding) -> str:
    return holding.alternative.rests_on if holding.alternative else holding.action


def handout(review: Review, language: Language) -> str:
    def say(code: str, values: Mapping[str, Value] | None = None, **more: Value) -> str:
        return text(code, {**(values or {}), **more}, language)

    def written(value: Any, kind: str) -> str:
        return "\N{EN DASH}" if value is None else localised(value, kind, language)

    # Holdings that share a fund and a decision are shown together.
    groups: dict[object, list[ReviewedHolding]] = {}
    for holding in review.holdings:
        groups.setdefault((holding.fund.id, holding.fund.subclass_id, holding.reason), []).append(holding)
    order = ["twin", "cash", "model", "check", "keep"]
    return _template().render(
        review=review,
        groups=sorted(groups.values(), key=lambda group: order.index(_kind(group[0]))),
        locale=LOCALES[language].replace("_", "-"),
        style=_style(),
        style_source=style_source(),
        say=say,
        written=written,
    )
