"""Writes reviews as HTML pages that need no other file and print on A4."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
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
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("fundpick", "answers")
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def _kind(holding: ReviewedHolding) -> str:
    return holding.alternative.rests_on if holding.alternative else holding.action


def handouts(reviews: Sequence[Review], language: Language) -> str:
    """Return one page, on which each review starts a new sheet."""
    return printable("reviews/handout.html", language, reviews=[(review, _groups(review)) for review in reviews])


def _groups(review: Review) -> list[list[ReviewedHolding]]:
    """Holdings that share a fund and a decision are shown together, and the switches first."""
    groups: dict[object, list[ReviewedHolding]] = {}
    for holding in review.holdings:
        groups.setdefault((holding.fund.id, holding.fund.subclass_id, holding.reason), []).append(holding)
    order = ["twin", "cash", "model", "check", "keep"]
    return sorted(groups.values(), key=lambda group: order.index(_kind(group[0])))


def printable(template: str, language: Language, **content: Any) -> str:
    def say(code: str, values: Mapping[str, Value] | None = None, **more: Value) -> str:
        return text(code, {**(values or {}), **more}, language)

    def written(value: Any, kind: str) -> str:
        return "\N{EN DASH}" if value is None else localised(value, kind, language)

    page = _templates().get_template(template)
    return page.render(
        **content,
        locale=LOCALES[language].replace("_", "-"),
        style=_style(),
        style_source=style_source(),
        say=say,
        written=written,
    )
