"""Finds the day that a title, a heading or a cell speaks of, before the order of the file's dates is known."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from fundpick.quant.market.calendar import month_end, month_start
from fundpick.sources.statements.cells import DATE, MONTH, likeliest_day
from fundpick.sources.statements.words import plain_words

MAX_QUOTA_LAG_DAYS = 5  # The quotas of one statement's positions are at most this much older than it.
MAX_TITLE_LENGTH = 200  # A longer text is small print.

_PRINTED = re.compile(rf"\b(?:emitid|emiss|gerad|gera[cç]|impress|consulta|export)\D{{0,30}}{DATE.pattern}", re.I)
_OF_THE_POSITION = re.compile(
    r"posicao|saldo|\bref(erencia|erente)?\b|competencia|base|periodo|carteira em|position|as of"
)
_OF_A_MONTH = re.compile(rf"(?:refer|compet)[eê]ncia\W+{MONTH.pattern}", re.I)
_OF_SOMETHING_ELSE = re.compile(r"venc|nasc|desde|abertura|inicio|aplicacao|compra|validade|resolucao|instrucao")


class StatedDay(NamedTuple):
    is_of_position: bool  # Its title says so. A date with no such word may be that of the printing.
    day: date
    is_of_printing: bool = False


def day_in(text: str) -> date | None:
    """Return the last date in a text, or else the last business day of the last month that it names."""
    days = [*filter(None, map(likeliest_day, DATE.findall(text)))]
    if not days:
        firsts = (likeliest_day(f"1/{month}/{year}") for month, year in MONTH.findall(DATE.sub(" ", text)))
        days = [month_end(first) for first in firsts if first]
    return days[-1] if days else None


def month_in(text: str) -> date | None:
    """Read a text that is known to give a month. A spreadsheet stores a month as its first day."""
    day = day_in(text)
    return month_end(day) if day and day.day == 1 else day


def stated_day(titles: Iterable[str]) -> StatedDay | None:
    """Return the day of the statement's values. The day on which it was printed serves if no other is given."""
    found: list[StatedDay] = []
    printed: list[date] = []
    for title in titles:
        if len(title) > MAX_TITLE_LENGTH:
            continue
        printed += filter(None, map(likeliest_day, _PRINTED.findall(title)))
        text = _PRINTED.sub(" ", title)
        if month := _OF_A_MONTH.search(text):
            printed += filter(None, map(likeliest_day, DATE.findall(text.replace(month[0], " "))))
            text = month[0]
        if not (day := day_in(text)):
            continue
        words = plain_words(text)
        if _OF_THE_POSITION.search(words):
            found.append(StatedDay(True, (re.search(r"^mes\b|competencia", words) and month_in(text)) or day))
        elif _OF_SOMETHING_ELSE.search(words):
            continue
        elif DATE.search(text):
            found.append(StatedDay(False, day))
        elif re.match(r"mes\b|extrato", words) or MONTH.fullmatch(
            text
        ):  # Any other month may be part of an asset's name.
            found.append(StatedDay(True, day))
    best = max(found or [StatedDay(False, day, is_of_printing=True) for day in printed], default=None)
    # A month that was still running when the statement was printed has its values from that day.
    if best and printed and month_start(best.day) <= max(printed) < best.day:
        return best._replace(day=max(printed))
    return best


def next_day(day: StatedDay | None, titles: Iterable[str]) -> StatedDay | None:
    """Return the day that holds below these titles. A page's footer does not replace one that is already known."""
    found = stated_day(titles)
    is_better = found and (not day or found.is_of_position or (day.is_of_printing and not found.is_of_printing))
    return found if is_better else day
