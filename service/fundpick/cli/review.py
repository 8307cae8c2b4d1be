"""The command that reviews a file of holdings."""

from pathlib import Path
from typing import Annotated

import typer

from fundpick.answers.books.queries import BookRequest
from fundpick.answers.reviews.queries import MAX_HOLDINGS, ReviewOptions, ReviewRequest
from fundpick.answers.statements.queries import ColumnChoice
from fundpick.cli.options import AsJson, with_query
from fundpick.cli.terminal import percent, read, say, show, table
from fundpick.errors import InvalidInput
from fundpick.files import whole_file
from fundpick.texts import Language, text
lazy from fundpick.answers.books.files import all_handouts
lazy from fundpick.answers.books.reader import book
lazy from fundpick.answers.books.schemas import Book
lazy from fundpick.answers.reviews import reader
lazy from fundpick.answers.reviews.handout import handouts
lazy from fundpick.answers.reviews.schemas import Review
lazy from fundpick.answers.statements.reader import statement
lazy from fundpick.answers.statements.schemas import Statement
lazy from fundpick.cli.book import check_folder, describe_book, write_book
lazy from fundpick.settings import today
lazy from fundpick.sources.statements.reader import MAX_STATEMENT_BYTES, read_statement


class FileOptions(ColumnChoice, ReviewOptions):
    pass


@with_query
def review(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A statement or a book of clients, as CSV or xlsx.")
    ],
    query: FileOptions,
    report: Annotated[Path | None, typer.Option(dir_okay=False, help="Also write a handout to this HTML file.")] = None,
    reports: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write the call list, and a handout for each client, to this folder."),
    ] = None,
    language: Annotated[
        Language | None,
        typer.Option(help="The language of the file's numbers and of the handouts. Handouts are in pt by default."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Value what an investor holds, and say whether to keep each fund or switch. For a book, list whom to call."""
    if report and report.exists() and report.samefile(file):
        raise InvalidInput(f"The handout would overwrite the holdings in {file}. Give it another name.")
    if report and not report.parent.is_dir():
        raise InvalidInput(f"Cannot write the handout {report}: there is no folder {report.parent}.")
    if reports:
        check_folder(reports, file)
    with file.open("rb") as opened:
        contents = read_statement(file.name, opened.read(MAX_STATEMENT_BYTES + 1), language, query.overrides)
    found = read(statement, contents)
    body = {name: getattr(query, name) for name in query.model_fields_set & ReviewOptions.model_fields.keys()}
    body |= {"holdings": found.holdings, "left_out": [dict(row) for row in found.left_out]}
    answer: Book | Review
    if reports or contents.is_book:
        answer = read(book, BookRequest(**body), today())
        if reports:
            write_book(answer, reports, language or "pt")
        page = all_handouts(answer, language or "pt") if report else ""
        show(answer, as_json, lambda answer: describe_book(answer, reports))
    else:
        if max(len(found.holdings), len(found.left_out)) > MAX_HOLDINGS:
            raise InvalidInput(f"{file.name} has over {MAX_HOLDINGS:,} rows of one client. Name its --client-column.")
        answer = read(reader.review, ReviewRequest(**body), today())
        page = handouts([answer], language or "pt") if report else ""
        show(answer, as_json, _describe)
    if report:
        with whole_file(report) as written:
            written.write(page.encode())
    if not as_json:
        _describe_reading(found)


def _describe_reading(found: Statement) -> None:
    say("Columns read: " + "; ".join(f"{role} from “{heading}”" for role, heading in found.columns.items()))
    for message in found.messages:
        say(message.detail)
    for row in found.left_out:
        whose = "".join(f", {part}" for part in (row.sheet, row.client) if part)
        say(f"Left out, line {row.line}{whose}: {row.text} {_reais(row.value)}. {row.reason.detail}")
        for candidate in row.candidates:
            say(f"  {candidate.id} {candidate.name}")


def _reais(amount: float | None) -> str:
    return "" if amount is None else f"{amount:,.2f}"


def _tax(figure: float | None, bounds: tuple[float, float] | None) -> str:
    return " to ".join(map(_reais, bounds)) if figure is None and bounds else _reais(figure)


def _describe(answer: Review) -> None:
    say(f"Review on the quotas of {answer.as_of}, in reais", "bold")
    table(
        [">", "*Fund", "Bought", ">Paid", ">Value", ">Gain", ">Tax", "Cash on", ">Rank", "Action"],
        (
            [
                place,
                each.fund.short_name,
                each.bought,
                *map(_reais, (each.amount, each.value, each.gain)),
                _tax(each.tax_due, each.tax_due_range),
                each.cash_date,
                each.rank,
                each.action,
            ]
            for place, each in enumerate(answer.holdings, 1)
        ),
    )
    places: dict[tuple[str, str], list[int]] = {}
    for place, each in enumerate(answer.holdings, 1):
        sentences = [each.reason, *(message.detail for message in (*each.warnings, *each.messages))]
        if each.alternative:
            sentences.insert(1, f"The alternative's CNPJ is {each.alternative.fund.cnpj}.")
        places.setdefault((each.fund.id, " ".join(sentences)), []).append(place)
    for (_, explanation), numbers in places.items():
        say(f"{', '.join(map(str, numbers))}. {explanation}")
    if (portfolio := answer.portfolio).holdings:
        table(
            ["The same payments in", ">Value", ">Return", ">Volatility"],
            [
                [
                    "These funds",
                    _reais(portfolio.value),
                    percent(portfolio.total_return),
                    percent(portfolio.volatility),
                ],
                ["CDI", _reais(portfolio.cdi_value), percent(portfolio.cdi_return), ""],
                ["Ibovespa", _reais(portfolio.ibovespa_value), percent(portfolio.ibovespa_return), ""],
            ],
        )
        say("Mix: " + ", ".join(f"{group} {share:.0%}" for group, share in portfolio.by_group.items()))
        if tax := _tax(portfolio.tax_if_all_sold, portfolio.tax_if_all_sold_range):
            say(f"Income tax if everything is sold, losers first: {tax}")
        say(f"Fees that these switches would save in a year: {_reais(portfolio.yearly_saving)}")
    for bet in portfolio.same_bets:
        say(text("review.same_bet", {"funds": "; ".join(fund.short_name for fund in bet.funds), "share": bet.share}))
    for message in answer.messages:
        say(message.detail)
