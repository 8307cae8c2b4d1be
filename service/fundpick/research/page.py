"""Renders the study and a validation, each as one HTML file that needs no other."""

from base64 import b64encode
from datetime import date
from typing import Any

import jinja2
import polars as pl

from fundpick.quant.market.calendar import quarter_name
from fundpick.quant.vocabulary import Horizon
from fundpick.research import plots
from fundpick.research.study import Shuffled, Stored, measures
from fundpick.research.validate import Validation
from fundpick.research.validation_tables import summary, tables


def render(stored: Stored, shuffled: dict[Horizon, list[Shuffled]], today: date) -> str:
    simulated = stored.strategies[0].paper.simulated
    return _render("study.html", stored=stored, shuffled=shuffled, today=today, simulated=simulated, zip=zip)


def render_validation(result: Validation) -> str:
    return _render("validation.html", result=result, summary=summary(result), tables=tables(result))


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fundpick", "research"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": lambda value: _number(value, "z.2%"),
        "share": lambda value: _number(value, "z.1%"),
        "ratio": lambda value: _number(value, "z.2f"),
        "figure": lambda value: _number(value, "z.3f"),
        "count": lambda value: _number(value, ","),
        "quarter": quarter_name,
        "measures": measures,
        "class_statistics": class_statistics,
        "image": lambda svg: f"data:image/svg+xml;base64,{b64encode(svg).decode()}",
    }
    return environment.get_template(template).render(plots=plots, **values)


def class_statistics(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Summarise the label's return in each class."""
    value = pl.col("label_return")
    figures = {"mean": value.mean(), "deviation": value.std(), "lowest": value.min(), "highest": value.max()}
    return rows.group_by("label").agg(rows=pl.len(), share=pl.len() / rows.height, **figures).sort("label").to_dicts()


def _number(value: float | None, spec: str) -> str:
    return "n/a" if value is None or value != value else format(value, spec).replace("-", "\N{MINUS SIGN}")
