"""Reviews each client of a book, and lists whom to call. Nothing about them is stored, cached or logged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from sqlalchemy import Connection

from fundpick.answers.base import Message
from fundpick.answers.books.queries import BookRequest
from fundpick.answers.books.schemas import Alert, Book, BookClient, Exposure
from fundpick.answers.reviews.queries import HoldingList
from fundpick.answers.reviews.reader import review_many
from fundpick.answers.reviews.schemas import LeftOutRow, Review, ReviewedHolding
from fundpick.quant.market.warnings import WarningKind
from fundpick.quant.portfolio.switching import cents
from fundpick.quant.vocabulary import TaxRegime

type Client = tuple[str | None, str | None]  # A name and an account.

NOBODY: Client = (None, None)


def book(connection: Connection, request: BookRequest, today: date) -> Book:
    own: dict[Client, HoldingList] = defaultdict(lambda: HoldingList.model_construct(holdings=[], left_out=[]))
    for holding in request.holdings:
        own[holding.client or None, holding.account or None].holdings.append(holding)
    for row in request.left_out:
        own[row.client or None, row.account or None].left_out.append(row)
    reviews = review_many(connection, request, own, today)
    first = next(iter(reviews.values()))
    unowned = reviews.pop(NOBODY).left_out if NOBODY in own and not own[NOBODY].holdings else list[LeftOutRow]()
    clients = [_client(account, review) for (_, account), review in reviews.items()]
    clients.sort(key=_place_in_list)
    return Book(
        as_of=first.as_of,
        stale=first.stale,
        value=cents(sum(each.value for each in clients)),
        yearly_saving=cents(sum(each.yearly_saving for each in clients)),
        left_out_value=cents(sum(each.left_out_value for each in clients) + sum(row.value or 0 for row in unowned)),
        clients=clients,
        funds=_exposures(reviews.values()),
        left_out=unowned,
        messages=list(_limits(first, [each.review for each in clients])),
    )


def _place_in_list(client: BookClient) -> tuple[float, int, float, str]:
    # A fund that takes no new money does its holders no harm, so that alert moves nobody up.
    urgent = sum(alert.kind != WarningKind.MAY_BE_CLOSED for alert in client.alerts)
    return -client.yearly_saving, -urgent, -client.value, client.client or ""


def _client(account: str | None, review: Review) -> BookClient:
    return BookClient(
        client=review.client,
        account=account,
        value=review.portfolio.value,
        yearly_saving=review.portfolio.yearly_saving,
        switches=len({(each.fund.id, each.fund.subclass_id) for each in review.holdings if each.action == "switch"}),
        left_out_value=review.portfolio.left_out_value,
        alerts=list({(alert.fund and alert.fund.id, alert.code): alert for alert in _alerts(review)}.values()),
        portfolio=review.portfolio,
        review=review,
    )


def _alerts(review: Review) -> Iterator[Alert]:
    for holding in review.holdings:
        for warning in holding.warnings:
            yield Alert(kind=warning.kind, fund=holding.fund, code=warning.code, values=warning.values)
        # A fund that has stopped or cannot be valued calls for a look. One that is merely not ranked does not.
        if holding.action == "check" and not holding.cash_date and holding.tax_regime is not TaxRegime.PENSION:
            yield Alert(kind="check", fund=holding.fund, code=holding.reason_code, values=holding.reason_values)
    if review.left_out:
        values = {"count": len(review.left_out), "value": cents(sum(row.value or 0 for row in review.left_out))}
        yield Alert(kind="left_out", fund=None, code="book.left_out", values=values)


def _exposures(reviews: Iterable[Review]) -> list[Exposure]:
    held: dict[str, list[tuple[int, ReviewedHolding]]] = defaultdict(list)
    for client, review in enumerate(reviews):
        for holding in review.holdings:
            held[holding.fund.id].append((client, holding))
    exposures = [
        Exposure(
            fund=rows[0][1].fund,
            group=rows[0][1].group,
            clients=len({client for client, _ in rows}),
            value=cents(sum(holding.value or 0 for _, holding in rows)),
            warnings=list({warning.code: warning for _, holding in rows for warning in holding.warnings}.values()),
        )
        for rows in held.values()
    ]
    return sorted(exposures, key=lambda each: (-each.clients, -each.value, each.fund.id))


def _limits(first: Review, reviews: Sequence[Review]) -> Iterator[Message]:
    if first.stale:
        yield Message.of("review.stale", day=first.as_of)
    yield Message.of("book.saving")
    records = {record.group: record for review in reviews for record in review.records if record.cases}
    yield from (records[group].message for group in sorted(records))
    said = {message.code: message for review in reviews for message in review.messages}
    yield from (said[code] for code in sorted(said) if code.startswith(("twins.", "shelf.", "review.shelf_lacks.")))
    yield Message.of("review.not_advice")
