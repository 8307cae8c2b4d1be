"""What has happened, in order, for clients that poll."""

from datetime import date, datetime

from pydantic import Field
from sqlalchemy import Connection, RowMapping

from fundpick.answers.base import MarketAnswer, Message
from fundpick.answers.models.reader import promotion_reason
from fundpick.answers.picks.queries import EventsQuery
from fundpick.errors import NotFound
from fundpick.quant.vocabulary import EventKind, Group, Horizon
from fundpick.store.events import events_after, is_of_another_history
from fundpick.texts import Value


class Event(Message):
    id: int = Field(description="The event's id. Ids rise in the order in which events happened, but may have gaps.")
    at: datetime = Field(description="The moment at which it happened.")
    kind: EventKind = Field(description="What kind of event it is.")
    day: date = Field(
        description="The list's month-end, a promotion's first day, a version's cutoff, a revised month's first "
        "day, the day on which a shelf changed, or that on which a restored backup was taken."
    )
    group: Group | None = Field(description="The group that the event concerns, if it concerns a model.")
    recipe: str | None = Field(description="The recipe that the event concerns, if it concerns one.")
    horizon: Horizon | None = Field(description="The horizon that the event concerns, if it concerns one.")
    version: str | None = Field(description="The version that made the list, went live or was rejected.")
    edition: int | None = Field(description="The edition of the list that was published or warned about.")
    fund_id: str | None = Field(description="The default pick that a warning is about.")
    backfilled: bool = Field(description="Whether the list or version was filled in afterwards, and was never live.")


class Events(MarketAnswer):
    total: int = Field(description="The number of events after `after`, before `limit` applies.")
    items: list[Event] = Field(description="The events, oldest first.")
    last_id: int = Field(description="Pass this as `after` in the next request.")


def events(connection: Connection, query: EventsQuery) -> Events:
    asked = {
        name: [value] for name in ("recipe", "horizon", "backfilled") if (value := getattr(query, name)) is not None
    }
    wanted = asked | ({"kind": query.kind} if query.kind else {})
    group = None if query.group == "all" else query.group
    if query.after and is_of_another_history(connection, query.after):
        raise NotFound.of("events.start_again", after=query.after)
    total, rows = events_after(connection, query.after, query.limit, group, wanted)
    items = [Event(**{**row, "group": row["recipe"] and row["group"], "values": _values(row)}) for row in rows]
    return Events(total=total, items=items, last_id=items[-1].id if items else query.after)


def _values(row: RowMapping) -> dict[str, Value]:
    values = dict(row["values"])
    if row["kind"] == EventKind.PROMOTION:
        values["reason"] = promotion_reason(values.get("kind"), values["reason"])
    return values
