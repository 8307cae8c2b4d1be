"""The command that reviews a file of holdings."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fundpick.answers.reviews.queries import ReviewOptions, ReviewRequest
from fundpick.cli.options import AsJson, with_query
from fundpick.cli.terminal import percent, read, say, show, table
from fundpick.errors import InvalidInput
from fundpick.files import whole_file
from fundpick.texts import text
lazy from fundpick.answers.reviews import reader
lazy from fundpick.answers.reviews.files import holdings_of
lazy from fundpick.answers.reviews.handout import handout
lazy from fundpick.answers.reviews.schemas import Review
lazy from fundpick.settings import today
lazy from fundpick.sources.holdings import LARGEST_FILE


class HandoutLanguage(StrEnum):
    PORTUGUESE = "pt"
    ENGLISH = "en"


@with_query
def review(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A CSV or xlsx file of fund, amount and bought.")
    ],
    query: ReviewOptions,
    report: Annotated[Path | None, typer.Option(dir_okay=False, help="Also write a handout to this HTML file.")] = None,
    language: Annotated[HandoutLanguage, typer.Option(help="The handout's language.")] = HandoutLanguage.PORTUGUESE,
    as_json: AsJson = False,
) -> None:
    """Value what an investor holds, and say whether to keep each fund or switch."""
    if report and report.exists() and report.samefile(file):
        raise InvalidInput(f"The handout would overwrite the holdings in {file}. Give it another name.")
    if report and not report.parent.is_dir():
        raise InvalidInput(f"Cannot write the handout {report}: there is no folder {report.parent}.")
    with file.open("rb") as opened:
        holdings = holdings_of(file.name, opened.read(LARGEST_FILE + 1)).holdings
    answer = read(reader.review, ReviewRequest(holdings=holdings, **dict(query)), today())
    if report:
        with whole_file(report) as page:
            page.write(handout(answer, language.value).encode())
    show(answer, as_json, _describe)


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
    for row in answer.left_out:
        say(f"Left out, line {row.line}: {row.text} {_reais(row.value)}")
    for bet in portfolio.same_bets:
        say(text("review.same_bet", {"funds": "; ".join(fund.short_name for fund in bet.funds), "share": bet.share}))
    for message in answer.messages:
        say(message.detail)
