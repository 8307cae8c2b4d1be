"""Loads a shelf from a file whose rows may give only a fund's name."""

from collections.abc import Sequence

from sqlalchemy import Connection

from fundpick.answers.funds.names import MAX_NAMES, candidates, name_index
from fundpick.answers.shelves.reader import load_shelf
from fundpick.answers.shelves.schemas import Shelf
from fundpick.errors import InvalidInput
from fundpick.sources.fund_lists import ListedRow


def load_shelf_from_rows(connection: Connection, shelf: str, rows: Sequence[ListedRow]) -> Shelf:
    """A name counts only if its match is sure. Any other is reported with its candidates."""
    names = {row.line: row.name for row in rows if row.name and not row.cnpj}
    if len(names) > MAX_NAMES:
        raise InvalidInput.of("shelf.too_long", funds=len(names), limit=MAX_NAMES)
    matches = dict(zip(names, name_index(connection).match(list(names.values())), strict=True)) if names else {}
    entries = [(row.line, matches[row.line].fund if row.line in matches else row.cnpj) for row in rows]
    loaded = load_shelf(connection, shelf, entries)
    unsure = candidates(connection, {line: match for line, match in matches.items() if not match.fund})
    unknown = [
        entry.model_copy(update={"name": names[entry.line], "candidates": unsure[entry.line]})
        if entry.line in unsure
        else entry
        for entry in loaded.unknown
    ]
    return loaded.model_copy(update={"unknown": unknown})
