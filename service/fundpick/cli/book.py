"""Shows a book's call list, and writes its handouts to a folder."""

from pathlib import Path

from fundpick.answers.books.files import CALL_LIST, all_handouts, book_files
from fundpick.answers.books.schemas import Book
from fundpick.cli.terminal import say, table
from fundpick.errors import InvalidInput
from fundpick.files import whole_file
from fundpick.texts import Language

ALL_HANDOUTS = "handouts.html"
FUNDS_SHOWN = 10


def check_folder(folder: Path, source: Path) -> None:
    if (folder / f"{CALL_LIST}.csv").resolve() == source.resolve():
        raise InvalidInput(f"The call list would overwrite the holdings in {source}. Give another folder.")
    # An earlier run's handout would pass for today's, and could reach the wrong client.
    if folder.is_dir() and any(folder.glob("[0-9]*.html")):
        raise InvalidInput(f"{folder} already has handouts. Empty it, or give a new folder.")


def write_book(book: Book, folder: Path, language: Language) -> None:
    files = dict(book_files(book, language, "pt-BR" if language == "pt" else "en"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, content in (files | {ALL_HANDOUTS: all_handouts(book, language).encode()}).items():
            with whole_file(folder / name) as file:
                file.write(content)
    except OSError as error:
        raise InvalidInput(f"Cannot write the handouts to {folder}: {error.strerror}.") from None


def describe_book(book: Book, folder: Path | None) -> None:
    say(f"Call list on the quotas of {book.as_of}, in reais", "bold")
    table(
        [">", "*Client", ">Value", ">Saving a year", ">Switches", ">Alerts", ">Not counted"],
        (
            [
                place,
                " · ".join(dict.fromkeys(filter(None, (each.client, each.account)))),
                *(f"{reais:,.2f}" for reais in (each.value, each.yearly_saving)),
                each.switches or None,
                len(each.alerts) or None,
                f"{each.left_out_value:,.2f}" if each.left_out_value else None,
            ]
            for place, each in enumerate(book.clients, 1)
        ),
    )
    table(
        ["*The funds that most clients hold", ">Clients", ">Value", "*Warnings"],
        (
            [each.fund.short_name, each.clients, f"{each.value:,.2f}", " ".join(one.detail for one in each.warnings)]
            for each in book.funds[:FUNDS_SHOWN]
        ),
    )
    say(f"Fees that could be saved in a year: {book.yearly_saving:,.2f}, on holdings of {book.value:,.2f}", "bold")
    for message in book.messages:
        say(message.detail)
    if folder:
        say(f"{folder} has {CALL_LIST}.html and .csv, a handout for each client, and {ALL_HANDOUTS} to print them all.")
