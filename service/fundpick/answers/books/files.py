"""Writes a book as files: the call list as CSV and as a page, and a handout for each client."""

from collections.abc import Iterator
from datetime import date

from fundpick.answers.base import MarketAnswer
from fundpick.answers.books.schemas import Book, BookClient, Call
from fundpick.answers.csv_export import to_csv
from fundpick.answers.queries import CsvLocale
from fundpick.answers.reviews.handout import handouts, printable
from fundpick.answers.reviews.schemas import Review
from fundpick.sources.statements.words import plain_words
from fundpick.texts import Language, text

CALL_LIST = "call-list"
MAX_NAME_IN_FILE = 60
FUNDS_ON_CALL_LIST = 20


class _Row(Call):
    alerts: str


class _CallList(MarketAnswer):
    as_of: date
    stale: bool
    items: list[_Row]


def call_list_csv(book: Book, language: Language, locale: CsvLocale) -> str:
    rows = [_Row(**dict(client) | {"alerts": " | ".join(_alerts(client, language))}) for client in book.clients]
    return to_csv(_CallList(as_of=book.as_of, stale=book.stale, simulated=book.simulated, items=rows), locale)


def _alerts(client: BookClient, language: Language) -> Iterator[str]:
    for alert in client.alerts:
        yield (f"{alert.fund.short_name}: " if alert.fund else "") + text(alert.code, alert.values, language)


def call_list_page(book: Book, language: Language) -> str:
    return printable("books/call_list.html", language, book=book, funds=book.funds[:FUNDS_ON_CALL_LIST])


def all_handouts(book: Book, language: Language) -> str:
    return handouts([_review(book, client) for client in book.clients], language)


def book_files(book: Book, language: Language, locale: CsvLocale) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and content. The handouts are numbered as the call list is, so no two share a name."""
    yield f"{CALL_LIST}.csv", call_list_csv(book, language, locale).encode()
    yield f"{CALL_LIST}.html", call_list_page(book, language).encode()
    digits = len(str(len(book.clients)))
    for place, client in enumerate(book.clients, 1):
        name = plain_words(f"{client.client or ''} {client.account or ''}")[:MAX_NAME_IN_FILE].split()
        yield f"{'-'.join([f'{place:0{digits}}', *name])}.html", handouts([_review(book, client)], language).encode()


def _review(book: Book, client: BookClient) -> Review:
    return client.review.model_copy(update={"simulated": book.simulated})
