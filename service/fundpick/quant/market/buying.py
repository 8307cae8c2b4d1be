"""The one test of whether a fund can be bought. Picks, alternatives, reviews and the screener all ask it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import polars as pl

from fundpick.quant.market.facts import plain
from fundpick.quant.vocabulary import Audience, Group

BUYING_FACTS = ["name", "status", "exclusive", "closed_end", "category", "pension"]
# CVM does not mark master funds. Their only shareholders are their feeders, so most have fewer than this.
MIN_PUBLIC_SHAREHOLDERS = 100
# CVM calls whoever has this many reais invested a professional. A fund whose average holder has more is wholesale.
MAX_RETAIL_HOLDING = 10_000_000


class Bar(StrEnum):
    """A reason why a fund cannot be bought. Where several apply, they come in this order."""

    STOPPED = "stopped"
    EXCLUSIVE = "exclusive"
    CLOSED_END = "closed_end"
    LIQUIDATION = "liquidation"
    CANCELLED = "cancelled"
    PRE_OPERATIONAL = "pre_operational"
    FROZEN = "frozen"
    MASTER = "master"
    RESERVED = "reserved"
    TOO_FEW_SHAREHOLDERS = "too_few_shareholders"
    FOR_COMPANIES = "for_companies"
    FOR_GOVERNMENTS = "for_governments"
    FOR_INSTITUTIONS = "for_institutions"
    FOR_PRIVATE_BANKING = "for_private_banking"
    MAY_BE_CLOSED = "may_be_closed"


# Many of the cheapest funds are filed as open to all, yet their names show that they are sold to one kind of client.
CLIENTELES = {
    Bar.FOR_COMPANIES: r"corporate|corporativo|corp|empresas?|empresarial|mpe|pj|atacado",
    Bar.FOR_GOVERNMENTS: r"(setor|poder) publico|gov|governos?|municipios?|extramercado",
    Bar.FOR_INSTITUTIONS: r"institucional|institucionais|ans|saude suplementar|efpc",
    Bar.FOR_PRIVATE_BANKING: r"private",
}
# These bars are guesses, which do not hold for every buyer.
GUESSES = frozenset({Bar.TOO_FEW_SHAREHOLDERS, *CLIENTELES, Bar.MAY_BE_CLOSED})
# These bars say who may come in, and nothing about the fund's health, so whoever holds the fund may keep it.
ON_ENTRY_ONLY = GUESSES | {Bar.EXCLUSIVE, Bar.CLOSED_END, Bar.PRE_OPERATIONAL, Bar.MASTER, Bar.RESERVED}

_FUND_OF_FUNDS = r"\b(fic\w{0,4}|fiq\w{0,3}|cic|fc|cotas|quotas)\b"
_RESERVED_NAME = r"\b(fgts|fmp|privatizacao|prev|previdencia|previdenciario|rpps|fie)\b"


def why_not_buyable(**seen: pl.Expr) -> pl.Expr:
    """Return each fund's list of bars, from the columns BUYING_FACTS, `subclass_id`, `net_assets` and `shareholders`.

    The registry cannot show every bar. The caller names those that it has `seen` in the quotes, such as `frozen`.
    """
    category = plain(pl.col("category"))
    name = plain(pl.col("name")).str.replace(r"\bprivate (equity|credit|markets|debt)\b", "")
    # A fund of funds is no master, whatever it is called. Banco do Brasil calls its masters "BB Top".
    is_master = (name.str.contains(r"\bmaster\b") & ~name.str.contains(_FUND_OF_FUNDS)) | name.str.contains(
        r"^bb top\b"
    )
    applies = {
        Bar.EXCLUSIVE: pl.col("exclusive"),
        Bar.CLOSED_END: pl.col("closed_end"),
        **{status: pl.col("status") == status for status in (Bar.LIQUIDATION, Bar.CANCELLED, Bar.PRE_OPERATIONAL)},
        Bar.MASTER: is_master & (pl.col("subclass_id") == ""),  # A feeder that became a subclass has its master's name.
        # These take only FGTS balances or pension money, whatever audience they file.
        Bar.RESERVED: name.str.contains(_RESERVED_NAME) | category.str.contains(r"^(previd|fmp)") | pl.col("pension"),
        **{bar: name.str.contains(rf"\b({words})\b") for bar, words in CLIENTELES.items()},
    } | {Bar(bar): condition for bar, condition in seen.items()}
    applies[Bar.FOR_INSTITUTIONS] |= _is_wholesale()
    found = (pl.when(applies[bar]).then(pl.lit(bar.value)) for bar in Bar if bar in applies)
    return pl.concat_list(found).list.drop_nulls()


def first_bar(bars: pl.Expr, waived: Collection[Bar]) -> pl.Expr:
    """Return the first of each fund's bars that is not waived, or null."""
    return bars.list.filter(~pl.element().is_in([bar.value for bar in waived])).list.first()


def bars_for_everyone(bars: Iterable[str]) -> list[str]:
    """Return the bars that no kind of client is spared. A fund that has none may be suggested to somebody."""
    return [bar for bar in bars if bar not in CLIENTELES]


def has_few_shareholders() -> pl.Expr:
    return pl.col("shareholders").fill_nan(0).fill_null(0) < MIN_PUBLIC_SHAREHOLDERS


def _is_wholesale() -> pl.Expr:
    """A fund with few shareholders may be one family's own, so its holder is not taken for an institution."""
    return ~has_few_shareholders() & (pl.col("net_assets").fill_nan(0) > MAX_RETAIL_HOLDING * pl.col("shareholders"))


@dataclass(frozen=True)
class Buyer:
    """Who a buyer is, as far as the request and the funds that are held already show."""

    audiences: Collection[str | None]
    clienteles: Collection[tuple[str, str | None]]

    @classmethod
    def of(cls, held: Collection[Mapping[str, Any]], *, names_audience: bool = False, has_shelf: bool = False) -> Self:
        """Nothing is offered that is more restricted than a held fund, unless the filters say who is asking."""
        audiences = [audience.value for audience in Audience]
        shown = max((audiences.index(each["audience"]) for each in held if each["audience"]), default=0)
        clienteles = {_clientele(bar, each["group"]) for each in held for bar in each["bars"]}
        if has_shelf:
            clienteles = {_clientele(bar, group) for bar in CLIENTELES for group in Group}
        return cls({None, *(audiences if names_audience else audiences[: shown + 1])}, clienteles)

    def refusal(self, facts: Mapping[str, Any]) -> str | None:
        """Return why a fund that is on sale is not on sale to this buyer."""
        if facts["audience"] not in self.audiences:
            return "audience"
        named_for = (bar for bar in facts["bars"] if bar in CLIENTELES)
        return next((bar for bar in named_for if _clientele(bar, facts["group"]) not in self.clienteles), None)


def _clientele(bar: str, group: str | None) -> tuple[str, str | None]:
    """Many an equity fund named "Institucional" is sold to anyone, so to hold one says nothing about other groups."""
    return bar, group if bar == Bar.FOR_INSTITUTIONS else None
