"""The published lists, and which edition answers for a day."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import date, datetime
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.market.corrections import Filed
from fundpick.quant.portfolio.selection import Bars, Rules
from fundpick.quant.vocabulary import Criterion, ModelKey
from fundpick.store.predictions import SCORING_COLUMNS, Scoring
from fundpick.store.tables.lists import lists
from fundpick.store.tables.models import scorings, versions
from fundpick.store.versions import BOUND_KEY, of_model


@dataclass(frozen=True)
class Edition:
    """One edition of a month-end's list. The table `lists` explains the fields."""

    id: int
    edition: int
    effective_from: date
    published_at: datetime
    published_on: date
    backfilled: bool
    corrected: bool
    twin_month_id: int
    rules: Rules
    scoring: Scoring

    @property
    def day(self) -> date:
        return self.scoring.day


_OWN = lists.c[
    "id",
    "edition",
    "effective_from",
    "published_at",
    "published_on",
    "backfilled",
    "corrected",
    "twin_month_id",
    "rules",
]
_SCORING_FIELDS = [column.name for column in SCORING_COLUMNS]
_ROWS = (
    sa.select(*_OWN, *SCORING_COLUMNS)
    .select_from(lists.join(scorings).join(versions))
    .where(of_model(lists, BOUND_KEY))
)
# Schema 0003 chose picks on every day. Those of the days between month-ends are editions numbered 0, of no list.
_IS_MONTHLY = lists.c.edition > 0
_EDITIONS = _ROWS.where(_IS_MONTHLY)
_OF_DAY = _ROWS.where(~_IS_MONTHLY, lists.c.day == sa.bindparam("day"))
_MONTHS = (
    sa.select(lists.c.day)
    .where(of_model(lists, BOUND_KEY))
    .where(lists.c.day <= sa.bindparam("as_of"), lists.c.edition == 1)
    .order_by(lists.c.day.desc())
    .limit(sa.bindparam("months"))
    .correlate(None)
)
_RECENT = _EDITIONS.where(lists.c.day.in_(_MONTHS)).order_by(lists.c.day, lists.c.edition)
_OF_DEFINITION = _EDITIONS.where(scorings.c.definition == sa.bindparam("definition")).order_by(
    lists.c.day, lists.c.edition
)


def recent_editions(connection: Connection, key: ModelKey, as_of: date | None = None, months: int = 1) -> list[Edition]:
    """Return every edition of the newest `months` lists up to a day, oldest first."""
    return _read(connection, _RECENT, key, as_of=as_of or date.max, months=months)


def daily_edition(connection: Connection, key: ModelKey, day: date) -> Edition | None:
    return next(iter(_read(connection, _OF_DAY, key, day=day)), None)


def definition_editions(connection: Connection, key: ModelKey, definition: int | None) -> list[Edition]:
    return _read(connection, _OF_DEFINITION, key, definition=definition)


def record_editions(connection: Connection, key: ModelKey, definition: int | None) -> list[Edition]:
    """Return a definition's record under its newest rules: each list's first edition and its corrections, in order."""
    editions = definition_editions(connection, key, definition)
    rules = max(editions, key=lambda each: each.id).rules if editions else None
    by_day = groupby((each for each in editions if each.rules == rules), lambda each: each.day)
    return [each for _, own in by_day for place, each in enumerate(own) if place == 0 or each.corrected]


def _read(
    connection: Connection, query: sa.Select[*tuple[Any, ...]], key: ModelKey, **parameters: object
) -> list[Edition]:
    editions = []
    for row in connection.execute(query, vars(key) | parameters):
        *own, rules = row[: len(_OWN)]
        fields: list[Any] = [
            *own,
            Rules(**rules | {"criterion": Criterion(rules["criterion"])}),
            Scoring(**dict(zip(_SCORING_FIELDS, row[len(_OWN) :], strict=True)), key=key),
        ]
        editions.append(Edition(*fields))
    return editions


def list_span(connection: Connection, key: ModelKey) -> tuple[date, date] | None:
    """Return the days of the first and the newest list."""
    query = sa.select(sa.func.min(lists.c.day), sa.func.max(lists.c.day)).filter_by(**vars(key)).where(_IS_MONTHLY)
    first, last = connection.execute(query).one()
    return (first, last) if first else None


def read_bars(connection: Connection, list_ids: Collection[int]) -> dict[int, Bars]:
    return dict(connection.execute(sa.select(lists.c.id, lists.c.bars).where(lists.c.id.in_(list_ids))).all())


def read_filed(connection: Connection, list_id: int) -> Filed:
    return connection.scalar(sa.select(lists.c.filed).filter_by(id=list_id)) or {}


def add_edition(connection: Connection, scoring_id: int, rules: Rules, **columns: Any) -> None:
    connection.execute(lists.insert(), {"scoring_id": scoring_id, "rules": asdict(rules)} | columns)
