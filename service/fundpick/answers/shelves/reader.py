"""Lists, shows, loads and removes shelves."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from fundpick.answers.base import Message
from fundpick.answers.queries import Paged
from fundpick.answers.shelves.queries import MAX_SHELF_FUNDS
from fundpick.answers.shelves.schemas import Shelf, ShelfSummary, Shelves, UnknownFund
from fundpick.errors import InvalidInput, NotFound
from fundpick.settings import TIME_ZONE
from fundpick.store.funds import unknown_funds
from fundpick.store.shelves import StoredShelf, delete_shelf, read_shelves, write_shelf


def find_shelf(connection: Connection, name: str) -> StoredShelf:
    if found := read_shelves(connection, name):
        return found[0]
    if names := [each.name for each in read_shelves(connection)]:
        raise NotFound.of("shelf.unknown", name=name, names=", ".join(names[:20]))
    raise NotFound.of("shelf.none", name=name)


def shelf_caveat(connection: Connection, name: str | None) -> list[Message]:
    """Return what an answer about the past must say if it keeps to a shelf, whose earlier contents are not kept."""
    if name is None:
        return []
    loaded_on = find_shelf(connection, name).updated_at.astimezone(ZoneInfo(TIME_ZONE)).date()
    return [Message.of("shelf.todays", name=name, day=loaded_on)]


def shelves(connection: Connection, query: Paged) -> Shelves:
    stored = read_shelves(connection)
    page = stored[query.offset : query.offset + query.limit]
    unknown = unknown_funds(connection, {fund for each in page for fund in each.fund_ids})
    items = [
        ShelfSummary(name=each.name, fund_count=len(set(each.fund_ids) - unknown), updated_at=each.updated_at)
        for each in page
    ]
    return Shelves(total=len(stored), items=items)


def shelf(connection: Connection, name: str) -> Shelf:
    stored = find_shelf(connection, name)
    return _described(connection, stored, [(None, fund) for fund in stored.fund_ids])


def load_shelf(connection: Connection, name: str, entries: Sequence[tuple[int, str | None]]) -> Shelf:
    """Create or replace a shelf from each line's CNPJ. A list with no known fund is refused, and replaces nothing."""
    ids = list(dict.fromkeys(fund for _, fund in entries if fund))
    if len(ids) > MAX_SHELF_FUNDS:
        raise InvalidInput.of("shelf.too_long", funds=len(ids), limit=MAX_SHELF_FUNDS)
    if len(unknown_funds(connection, ids)) == len(ids):
        raise NotFound.of("shelf.no_known_fund", line=entries[0][0], cnpj=entries[0][1] or "-")
    return _described(connection, write_shelf(connection, name, ids), entries)


def remove_shelf(connection: Connection, name: str) -> None:
    delete_shelf(connection, find_shelf(connection, name).name)


def _described(connection: Connection, stored: StoredShelf, entries: Sequence[tuple[int | None, str | None]]) -> Shelf:
    unknown = unknown_funds(connection, stored.fund_ids)
    funds = [fund for fund in stored.fund_ids if fund not in unknown]
    return Shelf(
        name=stored.name,
        fund_count=len(funds),
        updated_at=stored.updated_at,
        funds=funds,
        unknown=[UnknownFund(cnpj=fund, line=line) for line, fund in entries if fund is None or fund in unknown],
    )
