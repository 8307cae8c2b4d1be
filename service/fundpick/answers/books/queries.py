"""What a caller may ask of a book."""

from typing import Literal

from pydantic import Field

from fundpick.answers.queries import CsvLocale, Query
from fundpick.answers.reviews.queries import Holding, HoldingList, LeftOut, ReviewOptions

MAX_BOOK_ROWS = 20_000


class BookRequest(ReviewOptions, HoldingList):
    """The holdings of many clients. Rows with one `client` are one client, unless their `account` differs."""

    holdings: list[Holding] = Field(max_length=MAX_BOOK_ROWS, description="The purchases and positions of all clients.")
    left_out: list[LeftOut] = Field([], max_length=MAX_BOOK_ROWS, description="The other rows, each with its client.")


class BookFormat(Query):
    format: Literal["json", "csv", "html", "handouts", "zip"] = Field(
        "json",
        description="`csv` and `html` give the call list. `handouts` gives one page that prints every client's "
        "handout, and `zip` has the call list and a file for each handout.",
    )
    csv_locale: CsvLocale = Field(
        "en", description="`pt-BR` writes the CSV with semicolons and decimal commas, for a Brazilian spreadsheet."
    )
