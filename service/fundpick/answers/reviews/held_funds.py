"""What a review knows of each fund that is held. It is read once, however many clients hold the fund."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl
from sqlalchemy import Connection

from fundpick.answers.base import FundName, Message
from fundpick.answers.picks.schemas import FundWarning
from fundpick.answers.reviews.queries import Holding
from fundpick.quant.features.indicators import HISTORY
from fundpick.quant.features.twins import changed_line
from fundpick.quant.market.buying import Bar
from fundpick.quant.market.calendar import month_start, shift
from fundpick.quant.market.eligibility import GRACE_DAYS
from fundpick.quant.market.notes import Note
from fundpick.quant.market.series import Floats, Market
from fundpick.quant.market.warnings import fund_warnings
from fundpick.quant.portfolio.holdings import next_quoted_day, quoted_days
from fundpick.quant.portfolio.terms import Terms, on_or_after
from fundpick.quant.portfolio.valuation import SAME_PRICE, Stated
from fundpick.quant.vocabulary import TaxRegime
from fundpick.store.market import load_market
from fundpick.store.quotes import read_quotes, stored_months
from fundpick.store.standings import Facts, Line
from fundpick.store.subclasses import filed_subclasses, load_with_subclasses, series_name

MAX_QUOTA_GAP = 0.25  # A statement's quota that is further than this from the filed one is another fund's, or a typo.


class CannotValue(Exception):
    def __init__(self, reason: Message) -> None:
        self.reason = reason


@dataclass(frozen=True)
class HeldQuotes:
    """The quotes of the funds that are held."""

    market: Market
    first_stored: date
    subclasses: Mapping[str, Sequence[str]]
    filed: Mapping[tuple[str, ...], pl.DataFrame]  # These are the quotas in reais, of the lines whose units are stated.

    @classmethod
    def load(
        cls, connection: Connection, holdings: Collection[Holding], day: date, counted: Collection[str] = ()
    ) -> HeldQuotes:
        """`counted` names further funds whose quotas are needed in reais."""
        first_stored, funds = stored_months(connection)[0], {holding.fund for holding in holdings}
        first = first_day_needed(holdings, first_stored, day)
        load = load_with_subclasses if any(holding.subclass for holding in holdings) else load_market
        counted = list({holding.fund for holding in holdings if holding.units or holding.quota}.union(counted))
        filed = read_quotes(connection, counted, month_start(first), day, ["quota"]).filter(pl.col("quota") > 0)
        by_line = filed.sort("day", maintain_order=True).partition_by("fund_id", "subclass_id", as_dict=True)
        return cls(load(connection, funds, first, day), first_stored, filed_subclasses(connection, funds, day), by_line)

    @cached_property
    def splits(self) -> dict[str, list[date]]:
        return dict(self.market.noted.filter(note=Note.SPLIT.value).group_by("fund_id").agg("day").iter_rows())

    def line(self, holding: Holding) -> Line:
        """A holding that names no subclass is in the one that stands for its fund."""
        return holding.fund, holding.subclass or self.market.subclass(holding.fund, self.market.last_day)


def first_day_needed(holdings: Collection[Holding], first_stored: date, day: date) -> date:
    """Return the day of the first purchase, or two years before the first position, whichever is earlier."""
    valued = max(min([day, *(holding.valued_on or day for holding in holdings)]), min(first_stored, day))
    bought = max(min([day, *(holding.bought or day for holding in holdings)]), first_stored)
    return shift(min(bought, shift(valued, -HISTORY)), -GRACE_DAYS)


@dataclass(frozen=True)
class HeldFund:
    """A fund or subclass on the day of the review."""

    line: Line
    facts: Facts | None  # An unknown fund has none.
    quotes: HeldQuotes

    @cached_property
    def series(self) -> str:
        """The name of its column in the market."""
        fund, subclass = self.line
        return fund if subclass == self._market.subclass(fund, self._market.last_day) else series_name(*self.line)

    @property
    def _market(self) -> Market:
        return self.quotes.market

    @cached_property
    def name(self) -> FundName:
        unknown = {"fund_id": self.line[0], "subclass_id": self.line[1], "name": None, "manager": None}
        return FundName.of(self.facts or unknown)

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.facts or {})

    @cached_property
    def quotas(self) -> Floats:
        return self._market.levels[:, self._market.columns([self.series])[0]]

    @cached_property
    def quoted(self) -> tuple[date, date] | None:
        return quoted_days(self._market, self.series)

    @cached_property
    def warnings(self) -> list[FundWarning]:
        status = self.facts["status"] if self.facts else None
        signs = fund_warnings(self._market, len(self._market.days) - 1, {self.series: status})
        return [FundWarning.of_sign(sign) for sign in signs.get(self.series, [])]

    @cached_property
    def splits(self) -> list[date]:
        return self.quotes.splits.get(self.line[0], [])

    def last_quota(self, since: date) -> date:
        """Return the day of the last valid quota, which must not be older than `since`."""
        if self.facts is None:
            raise CannotValue(Message.of("review.unknown_fund"))
        if self.series != self.line[0] and self.series not in self._market.funds:
            raise CannotValue(Message.of("review.unknown_subclass", subclass=self.line[1]))
        if not self.quoted or self.quoted[1] < since:
            raise CannotValue(Message.of("review.no_quota", day=self._market.last_day))
        return self.quoted[1]

    @cached_property
    def obstacle(self) -> Message | None:
        """Why no redemption can be worked out, though the fund has quotas."""
        market, last, bars = self._market, self.last_quota(date.min), (self.facts or {})["bars"]
        if market.doubted is not None and market.doubted[market.row(last) + 1 :, market.columns([self.series])].any():
            return Message.of("review.quota_in_doubt", day=last)
        if last < shift(market.last_day, -GRACE_DAYS):
            return Message.of("review.stopped", day=last)
        if {Bar.LIQUIDATION, Bar.CANCELLED}.intersection(bars):
            return Message.of("review.winding_up")
        if not self.terms.group:
            return Message.of("review.kind_not_served")
        if self.terms.tax_regime is TaxRegime.PENSION:
            return Message.of("review.pension")
        return next((Message.of(f"review.{bar}") for bar in (Bar.CLOSED_END, Bar.RESERVED) if bar in bars), None)

    def stated(self, holding: Holding, asked_on: date) -> Stated:
        """Price a holding's purchase and its units, in the cleaned quotas. A position stands even without a price."""
        day, bought, quota = holding.valued_on or self._market.last_day, holding.bought, None
        if (holding.value or holding.units) and max(day, bought or day) > asked_on:
            raise CannotValue(Message.of("review.valued_later", day=asked_on))
        try:
            if bought:
                bought, quota = self._price(holding, bought, asked_on)
        except CannotValue:
            if not (holding.value or holding.units):
                raise
        value = holding.value
        if holding.units and not value and (holding.valued_on or not self._is_units_bought(holding)):
            value = holding.units * self.filed_quota(day)
        if value:
            self._check_continues(day)
        return Stated(holding.amount, bought, quota, value, max(day, bought or day), holding.tax_paid)

    def _price(self, holding: Holding, bought: date, asked_on: date) -> tuple[date, float]:
        """Return the day and the cleaned quota of a purchase. The statement's own quota comes before the terms."""
        first, last = self.quoted or (date.max, date.min)
        if bought > min(asked_on, last if self.obstacle else shift(last, GRACE_DAYS)):
            raise CannotValue(Message.of("review.bought_later", day=last))
        if bought < first and (bought < self._market.first_day or self.terms.purchase_day(bought) < first):
            raise CannotValue(Message.of("review.bought_earlier", day=first))
        own = holding.quota or (holding.amount / holding.units if holding.amount and holding.units else None)
        matched = own and self._day_of_quota(own, bought)
        due = matched or self.terms.purchase_day(bought)
        if due > last:  # The purchase is still waiting for its quota, so it is worth what was paid.
            return due, self.quotas[-1]
        priced = next_quoted_day(self._market, self.series, due)
        if not priced or priced > shift(due, GRACE_DAYS):
            raise CannotValue(Message.of("review.no_quota_when_bought"))
        self._check_continues(priced)
        ratio = holding.quota / self.filed_quota(priced) if holding.quota else 1
        if abs(ratio - 1) > MAX_QUOTA_GAP:
            raise CannotValue(Message.of("review.quota_disagrees", day=priced))
        return priced, self.quotas[self._market.row(priced)] * ratio

    def _is_units_bought(self, holding: Holding) -> bool:
        amount, units, bought = holding.amount, holding.units, holding.bought
        return bool(amount and units and bought and self._day_of_quota(amount / units, bought))

    def _day_of_quota(self, quota: float, bought: date) -> date | None:
        """Return the day of the purchase or the next, whichever filed nearly this quota."""
        if not self._market.first_day <= bought <= self._market.last_day:
            return None
        days = [day for ahead in (0, 1) if (day := shift(on_or_after(bought), ahead)) in self._filed]
        nearest = min(days, key=lambda day: abs(self._filed[day] - quota), default=None)
        return nearest if nearest and abs(self._filed[nearest] / quota - 1) < SAME_PRICE else None

    @cached_property
    def _filed(self) -> dict[date, float]:
        """The valid quotas in reais, by day. Before a class had subclasses, its own quotas count."""
        filed: dict[date, float] = {}
        valid = set(self._market.days_quoted(self.series))
        for line in dict.fromkeys([(self.line[0], ""), self.line]):
            if line in self.quotes.filed:
                filed |= dict(self.quotes.filed[line].select("day", "quota").rows())
        return {day: quota for day, quota in filed.items() if day in valid}

    def filed_quota(self, day: date) -> float:
        """Return the quota in reais on the last day that has one, within a week before `day`."""
        day = max(min(day, self.last_quota(date.min)), self._market.first_day)
        for back in range(GRACE_DAYS + 1):
            if quota := self._filed.get(shift(day, -back)):
                return quota
        raise CannotValue(Message.of("review.no_quota_when_valued"))

    def _check_continues(self, since: date) -> None:
        """Make sure that the cleaned quotas say what has become of money that was in the fund on that day."""
        market, last = self._market, self.last_quota(date.min)
        row = market.row(min(since, last))
        if row < 0 or not market.quoted[max(row - GRACE_DAYS, 0) : row + 1, market.columns([self.series])].any():
            raise CannotValue(Message.of("review.no_quota_when_valued"))
        if changed_line(market, self.series, since, last):
            raise CannotValue(Message.of("review.line_changed"))
