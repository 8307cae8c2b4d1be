"""Looks at the verdict every month for ten years, on simulated markets with and without skill to be found."""

import argparse
from collections import defaultdict
from dataclasses import replace
from datetime import date

import numpy as np

from fundpick.quant.evaluation.evidence import Verdict, estimate, joint_verdict, picks_excess
from fundpick.quant.evaluation.follower import TERMS, Span, follower_periods, rankings_by_day, with_twins
from fundpick.quant.evaluation.ranking import rank_ic
from fundpick.quant.evaluation.walk_forward import walk_forward
from fundpick.quant.market.history import History
from fundpick.quant.portfolio.backtest import backtest, first_buying_day
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.vocabulary import Assumptions, Horizon
from fundpick.simulator import Scenario, Signal, simulate

MARKET = Scenario(date(2012, 1, 1), date(2025, 6, 30), 80, defunct_funds=0, widely_held=1)
HORIZON = Horizon.THREE_MONTHS
QUARTERS_PER_VERSION = 12  # Retraining every quarter would take ten times as long.


def verdicts(scenario: Scenario) -> list[tuple[Verdict, Verdict]]:
    """Return the verdict and the ranking's verdict at each month-end, from what had matured by then."""
    truth = simulate(scenario)
    market = truth.market
    rows = walk_forward(History(market, truth.timeline, 100), PEER, HORIZON, quarters_per_version=QUARTERS_PER_VERSION)
    ics = [rank_ic(*month["score", "forward_return"].to_numpy().T) for month in rows.partition_by("day")]
    span = Span.of(rows, market)
    periods = follower_periods(rankings_by_day(with_twins(rows, market)), PEER.selection, span.month_ends)
    members = np.ones((PEER.selection.count, 1), dtype=bool)
    values = backtest(market, periods, members, Assumptions.REALISTIC, defaultdict(lambda: TERMS)).values[:, 0]
    ends = np.array([market.row(day) for day in span.month_ends])
    bought = market.row(first_buying_day(periods) or span.month_ends[0])
    own, average = values[ends - ends[0]], span.average_fund[np.maximum(ends, bought)]
    own, average = own[1:] / own[:-1] - 1, average[1:] / average[:-1] - 1
    found = []
    for months in range(HORIZON.months, len(own) + 1):
        ranking = estimate(ics[: months + 1 - HORIZON.months], HORIZON.months, monthly_looks=True)
        picks = picks_excess(own[:months], average[:months], HORIZON.months)
        found.append((joint_verdict(ranking, picks), ranking.verdict))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--null", type=int, default=200, help="the number of markets without skill")
    parser.add_argument("--planted", type=int, default=20, help="the number of markets with a strong, lasting skill")
    options = parser.parse_args()
    kinds = {
        "No skill": (replace(MARKET, skill=0, equal_fees_and_betas=True), options.null),
        "Planted skill": (replace(MARKET, skill=0.06, signals=(Signal.PERSISTENT,)), options.planted),
    }
    for name, (scenario, count) in kinds.items():
        markets = [verdicts(replace(scenario, seed=50_000 + number)) for number in range(count)]
        joint, ranking = (sum(any(look[at] == Verdict.SKILL for look in looks) for looks in markets) for at in (0, 1))
        looks = min(map(len, markets), default=0)
        print(f"{name}, simulated, {looks} looks: {joint} of {count} ever said `skill`; the ranking alone, {ranking}")


if __name__ == "__main__":
    main()
