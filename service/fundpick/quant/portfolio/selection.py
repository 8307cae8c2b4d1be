"""Chooses the picks from a day's predictions. Published lists, backtests and validation all come through here."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase
from typing import NamedTuple

import polars as pl

from fundpick.quant.features.twins import Twins
from fundpick.quant.market.buying import CLIENTELES, GUESSES, ON_ENTRY_ONLY, Bar
from fundpick.quant.vocabulary import Criterion

PER_MANAGER = 2
SINGLE_STOCK_FUNDS = 1
KEEP_WITHIN = 0.25

type Bars = Mapping[str, Sequence[str]]  # Each fund that has any, with the reasons not to buy it.


@dataclass(frozen=True)
class Rules:
    """How picks are chosen. A published list stores its rules, so the defaults here must stay as they are."""

    criterion: Criterion
    diversify: bool  # Skip near copies of a pick, and cap the picks of one manager and of single-stock funds.
    count: int = 6
    keep_within: float = 0  # A held fund stays while it ranks within this share of the funds. Zero keeps none.
    include_trailing: bool = True  # A fund may be picked even though it is expected to trail the average fund.
    include_single_stock: bool = True
    min_net_assets: float = 0  # A fund that is known to hold fewer reais is not picked.
    prefer_cheaper_twin: bool = False  # When diversifying, a fund gives its place to its cheapest twin.
    include_closed: bool = True  # A fund that seems closed to new money may be picked.
    any_clientele: bool = True  # A fund that is named for one kind of client may be picked for anyone.


class RankedFund(NamedTuple):
    fund_id: str
    score: float
    predicted_class: int
    expected_excess: float | None
    return_1m: float
    volatility_1m: float
    net_assets: float | None
    manager_key: str
    single_stock: bool


SELECTION_NEEDS = [*RankedFund._fields, "barred"]


@dataclass(frozen=True)
class Ranking:
    """A day's eligible funds, from the best score to the worst."""

    funds: list[RankedFund]
    twins: Twins = field(default_factory=Twins)
    bars: Bars = field(default_factory=dict)

    @classmethod
    def of(cls, rows: pl.DataFrame, twins: Twins | None = None, bars: Bars | None = None) -> Ranking:
        """Rank one day's rows of SELECTION_NEEDS. A model that expects no particular excess may leave that out."""
        if "expected_excess" not in rows:
            rows = rows.with_columns(expected_excess=None)
        if bars is None:
            bars = {fund: [bar] for fund, bar in rows["fund_id", "barred"].drop_nulls().iter_rows()}
        return cls(
            list(map(RankedFund._make, best_first(rows.select(RankedFund._fields)).rows())), twins or Twins(), bars
        )

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Map each fund to its rank, which starts at 1."""
        return {fund.fund_id: rank for rank, fund in enumerate(self.funds, 1)}

    def __getitem__(self, fund_id: str) -> RankedFund:
        return self.funds[self.ranks[fund_id] - 1]


@dataclass(frozen=True)
class PickedFund:
    label: str
    fund_id: str
    score: float
    rank: int
    kept: bool  # The holding rule kept it.
    can_buy: bool  # It is false for a fund that is here only because it is held already.
    filler: bool  # The criterion ran out of class 2, so this fund was taken by its score.
    twins: list[str] = field(default_factory=list)  # These funds were skipped because they copy this one.


@dataclass(frozen=True)
class Selection:
    picks: list[PickedFund]
    excluded: dict[str, str]  # Each fund that was ruled out, with the reason. The other funds were simply outranked.

    @property
    def funds(self) -> list[str]:
        return [pick.fund_id for pick in self.picks]


def best_first(rows: pl.DataFrame) -> pl.DataFrame:
    """Sort by score. A tie goes to the higher 1-month return, and then to the lower id."""
    return rows.sort("score", "return_1m", "fund_id", descending=[True, True, False], nulls_last=True)


def last_kept_rank(eligible_funds: int, rules: Rules) -> int:
    """Return the worst rank at which the holding rule keeps a fund, or zero if the rule is off."""
    return max(math.floor(rules.keep_within * eligible_funds + 1e-9), 2 * rules.count) if rules.keep_within else 0


def ranks_well(ranking: Ranking, rules: Rules, fund_id: str) -> bool:
    """Return whether a ranked fund stands high enough for the holding rule to keep it."""
    is_trailing = ranking[fund_id].predicted_class == 0 and not rules.include_trailing
    return ranking.ranks[fund_id] <= last_kept_rank(len(ranking.funds), rules) and not is_trailing


def select(
    ranking: Ranking, rules: Rules, held: Collection[str] = (), filtered: Mapping[str, str] | None = None
) -> Selection:
    """Choose up to `rules.count` picks, in the criterion's order.

    `filtered` names the funds that fail a caller's filters, each with its reason. The funds in `held` stay under the
    holding rule, and the free places go to the best of the others. A limit on buying never forces a sale.
    """
    unbuyable = _unbuyable(ranking, rules, held, filtered or {})
    keepable = {fund for fund in held if ON_ENTRY_ONLY.issuperset(ranking.bars.get(fund, ()))}
    refused = {fund: reason for fund, reason in unbuyable.items() if fund not in keepable}
    order = _in_order([fund for fund in ranking.funds if fund.fund_id not in refused], rules.criterion)
    unsuitable = _unsuitable(order, rules)

    # The defaults say what is worth buying. A fund that is held already has only to rank well enough.
    allowed = {fund_id for fund_id in held if fund_id in ranking.ranks and fund_id not in refused}
    best_held = sorted(allowed, key=ranking.ranks.__getitem__)
    kept = [ranking[fund_id] for fund_id in best_held if ranks_well(ranking, rules, fund_id)][: rules.count]

    chosen = _Chosen(rules, ranking.twins.near_copies)
    for fund in kept:
        chosen.take(fund)
    others = [fund for fund in order if fund.fund_id not in unsuitable]
    if rules.diversify:
        chosen.diversify(others, ranking.twins.cheaper if rules.prefer_cheaper_twin else {})
    else:
        for fund in others[: rules.count + len(kept)]:
            if not chosen.is_full:
                chosen.take(fund)

    picks = [
        PickedFund(
            label,
            fund.fund_id,
            fund.score,
            ranking.ranks[fund.fund_id],
            kept=fund in kept,
            can_buy=fund.fund_id not in unbuyable,
            filler=rules.criterion != Criterion.SCORE and fund.predicted_class != 2,
            twins=chosen.twins[fund.fund_id],
        )
        for label, fund in zip(ascii_uppercase, (fund for fund in order if fund.fund_id in chosen.twins), strict=False)
    ]
    excluded = chosen.skipped | unsuitable | refused
    for pick in picks:
        excluded.pop(pick.fund_id, None)
    return Selection(picks, excluded)


def _unbuyable(ranking: Ranking, rules: Rules, held: Collection[str], filtered: Mapping[str, str]) -> dict[str, str]:
    """Return the funds that this buyer cannot buy, each with the first reason. Holding a fund shows one's clientele."""
    clienteles = (
        CLIENTELES.keys() if rules.any_clientele else {bar for fund in held for bar in ranking.bars.get(fund, ())}
    )
    waived = (CLIENTELES.keys() & clienteles) | ({Bar.MAY_BE_CLOSED} if rules.include_closed else set())
    firsts = {fund: next((bar for bar in bars if bar not in waived), None) for fund, bars in ranking.bars.items()}
    barred = {fund: bar for fund, bar in firsts.items() if bar}
    return barred | dict(filtered) | {fund: bar for fund, bar in barred.items() if bar not in GUESSES}


def _unsuitable(funds: list[RankedFund], rules: Rules) -> dict[str, str]:
    """Return the funds that the rules would not buy, with the reason. A later reason replaces an earlier one."""
    reasons = {}
    if not rules.include_trailing:
        reasons = {
            fund.fund_id: "expected_to_trail"
            for fund in funds
            if fund.predicted_class == 0 or (fund.score if fund.expected_excess is None else fund.expected_excess) < 0
        }
    if least := rules.min_net_assets:
        reasons |= {
            fund.fund_id: "too_small" for fund in funds if fund.net_assets is not None and fund.net_assets < least
        }
    if not rules.include_single_stock:
        reasons |= {fund.fund_id: "single_stock" for fund in funds if fund.single_stock}
    return reasons


def _in_order(by_score: list[RankedFund], criterion: Criterion) -> list[RankedFund]:
    """Put class 2 in the criterion's order, followed by the other funds in the order of their scores."""
    if criterion == Criterion.SCORE:
        return by_score
    leaders = [fund for fund in by_score if fund.predicted_class == 2]
    merits = -pl.Series([fund.return_1m for fund in leaders], dtype=pl.Float64)
    if criterion == Criterion.LOW_VOL_HIGH_RETURN:
        merits = merits.rank() + pl.Series([fund.volatility_1m for fund in leaders], dtype=pl.Float64).rank()
    ordered = sorted(zip(merits, leaders, strict=True), key=lambda each: (each[0], -each[1].return_1m, each[1].fund_id))
    return [fund for _, fund in ordered] + [fund for fund in by_score if fund.predicted_class != 2]


def _cheapest(fund: str, cheaper_twins: Mapping[str, Sequence[str]], available: Collection[str]) -> str:
    """Go from twin to cheaper twin. Pairs that miss different days can form a circle, so no fund is visited twice."""
    path = [fund]
    while twins := [each for each in cheaper_twins.get(path[-1], ()) if each in available and each not in path]:
        path.append(twins[0])
    return path[-1]


class _Chosen:
    """The picks so far, and the funds that were skipped on the way."""

    def __init__(self, rules: Rules, near_copies: Mapping[str, Sequence[str]]) -> None:
        self.count = rules.count
        self.near_copies = near_copies
        self.twins: dict[str, list[str]] = {}  # Each pick, with the funds that were skipped for copying it.
        self.skipped: dict[str, str] = {}
        self.original: dict[str, str] = {}  # Each near copy of a pick, with that pick.
        self.managers: Counter[str] = Counter()
        self.single_stock_funds = 0

    @property
    def is_full(self) -> bool:
        return len(self.twins) >= self.count

    def take(self, fund: RankedFund) -> None:
        if fund.fund_id not in self.twins:
            self.twins[fund.fund_id] = []
            self.original = dict.fromkeys(self.near_copies.get(fund.fund_id, ()), fund.fund_id) | self.original
            self.managers[fund.manager_key] += 1
            self.single_stock_funds += fund.single_stock

    def diversify(self, order: list[RankedFund], cheaper_twins: Mapping[str, Sequence[str]]) -> None:
        """Fill the free places. The caps give way once no other fund remains, but a near copy is never taken."""
        available = {fund.fund_id: fund for fund in order}
        for capped in (True, False):
            for fund in order:
                if self.is_full:
                    return
                if fund.fund_id in self.twins:
                    continue
                cheapest = available[_cheapest(fund.fund_id, cheaper_twins, available)]
                if cheapest.fund_id not in self.twins and (original := self.original.get(cheapest.fund_id)):
                    self._skip_copy(fund, original, "near_copy")
                elif capped and cheapest.fund_id not in self.twins and (cap := self._cap_reached(cheapest)):
                    self.skipped[fund.fund_id] = cap
                else:
                    self.take(cheapest)
                    if cheapest is not fund:
                        self._skip_copy(fund, cheapest.fund_id, "cheaper_twin")

    def _skip_copy(self, fund: RankedFund, pick: str, reason: str) -> None:
        self.skipped[fund.fund_id] = reason
        if fund.fund_id not in self.twins[pick]:
            self.twins[pick].append(fund.fund_id)

    def _cap_reached(self, fund: RankedFund) -> str | None:
        if self.managers[fund.manager_key] >= PER_MANAGER:
            return "manager_cap"
        return "single_stock_cap" if fund.single_stock and self.single_stock_funds >= SINGLE_STOCK_FUNDS else None
