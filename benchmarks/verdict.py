"""Looks at the verdict every month for ten years, on simulated markets with and without skill to be found."""

import argparse
from collections import defaultdict
from dataclasses import replace
from datetime import date

import numpy as np

from fundpick.quant.evaluation.evidence import Verdict, estimate, joint_verdict, picks_excess
from fundpick.quant.evaluation.follower import follow
from fundpick.quant.evaluation.ranking import rank_ic
from fundpick.quant.evaluation.validation import average_fund, monthly_rankings
from fundpick.quant.evaluation.walk_forward import walk_forward
from fundpick.quant.market.history import History
from fundpick.quant.portfolio.following import Listing
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.vocabulary import Horizon
from fundpick.simulator import Scenario, Signal, simulate

MARKET = Scenario(date(2012, 1, 1), date(2025, 6, 30), 80, defunct_funds=0, widely_held=1)
HORIZON = Horizon.THREE_MONTHS
QUARTERS_PER_VERSION = 12  # Retraining every quarter would take ten times as long.


def verdicts(scenario: Scenario) -> list[tuple[Verdict, Verdict]]:
    """Return the verdict and the ranking's verdict at each month-end, from what had matured by then."""
    truth = simulate(scenario)
    history = History(truth.market, truth.timeline, 100)
    rows = walk_forward(history, PEER, HORIZON, quarters_per_version=QUARTERS_PER_VERSION)
    ics = [rank_ic(*month["score", "forward_return"].to_numpy().T) for month in rows.partition_by("day")]
    rankings = monthly_rankings(rows, history, {"model": "score"})["model"]
    listings = [Listing(day, ranking, PEER.selection) for day, ranking in rankings.items()]
    followed = follow(history.market, listings, defaultdict(Terms), average_fund(rows, history))
    own, average = np.array([(month.picks_return, month.average_return) for month in followed]).T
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
