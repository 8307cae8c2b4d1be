"""The commands that load, list and remove shelves."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from fundpick.answers.queries import MAX_PAGE_ITEMS, Paged
from fundpick.answers.shelves.queries import ShelfName
from fundpick.cli.options import AsJson
from fundpick.cli.terminal import read, say, show, table
from fundpick.errors import InvalidInput
lazy from fundpick.answers.reading import read_answer
lazy from fundpick.answers.shelves.names import load_shelf_from_rows
lazy from fundpick.answers.shelves.reader import remove_shelf, shelves
lazy from fundpick.answers.shelves.schemas import Shelf, Shelves
lazy from fundpick.settings import read_settings
lazy from fundpick.sources.fund_lists import MAX_LIST_BYTES, read_fund_list
lazy from fundpick.store.database import open_database

commands = typer.Typer(help="Keep named lists of funds, such as a platform's, for --shelf.", no_args_is_help=True)


def _checked(name: str) -> str:
    try:
        return TypeAdapter[str](ShelfName).validate_python(name)
    except ValidationError as error:
        raise InvalidInput(f"NAME: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


Name = Annotated[str, typer.Argument(help="The shelf's name.", callback=_checked)]


@commands.command()
def load(
    name: Name,
    file: Annotated[Path, typer.Argument(help="A CSV or xlsx file with a column of CNPJs or of names.")],
    as_json: AsJson = False,
) -> None:
    """Create or replace a shelf of up to 5,000 funds."""
    with file.open("rb") as opened:
        entries = read_fund_list(file.name, opened.read(MAX_LIST_BYTES + 1))
    with open_database(read_settings()) as database, database.writing() as connection:
        loaded = read_answer(connection, load_shelf_from_rows, name, entries)
    show(loaded, as_json, _describe_loaded)


@commands.command("list")
def list_shelves(as_json: AsJson = False) -> None:
    """List the shelves."""
    show(read(shelves, Paged(limit=MAX_PAGE_ITEMS)), as_json, _describe_all)


@commands.command()
def remove(name: Name) -> None:
    """Remove a shelf."""
    with open_database(read_settings()) as database, database.writing() as connection:
        remove_shelf(connection, name)
    say(f"Removed the shelf {name}.")


def _describe_loaded(shelf: Shelf) -> None:
    say(f"Funds on the shelf {shelf.name}: {shelf.fund_count:,}.")
    for entry in shelf.unknown:
        cause = f"no fund has the CNPJ {entry.cnpj}" if entry.cnpj else "it has no CNPJ"
        if entry.name:
            cause = f"the name {entry.name} points to no fund for certain"
        say(f"Not counted, line {entry.line}: {cause}.", "yellow")
        for candidate in entry.candidates:
            say(f"  {candidate.id} {candidate.name}")


def _describe_all(shelves: Shelves) -> None:
    if not shelves.items:
        say("There are no shelves. Add one with `fundpick shelves load NAME FILE`.")
        return
    rows = ([each.name, f"{each.fund_count:,}", f"{each.updated_at:%Y-%m-%d %H:%M} UTC"] for each in shelves.items)
    table(["Shelf", ">Funds", "Loaded"], rows)
