"""Turns a file of holdings into the body of a review."""

from pydantic import ValidationError

from fundpick.answers.reviews.queries import MOST_HOLDINGS, Holding, HoldingList
from fundpick.errors import RefusedFile
from fundpick.sources.holdings import read_holdings
from fundpick.texts import Language


def holdings_of(name: str, data: bytes, language: Language | None = None) -> HoldingList:
    holdings = []
    for row in read_holdings(name, data, MOST_HOLDINGS, brazilian=language == "pt").iter_rows(named=True):
        line = row.pop("line")
        try:
            holdings.append(Holding(**row))
        except ValidationError as error:
            fault = error.errors()[0]
            raise RefusedFile(name, f"line {line}, {fault['loc'][0]}: {fault['msg']}") from None
    return HoldingList(holdings=holdings)
