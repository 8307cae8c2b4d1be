"""Checks `peer` in ways that `fundpick validate` does not: on markets whose truth is known, and from two starts."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from fundpick.pipeline.history import read_history
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.evidence import Estimate, estimate
from fundpick.quant.evaluation.figures import RANKINGS
from fundpick.quant.evaluation.validation import monthly_figures, monthly_rankings
from fundpick.quant.evaluation.walk_forward import walk_forward
from fundpick.quant.market.history import History
from fundpick.quant.portfolio.selection import select
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.vocabulary import Horizon
from fundpick.research.panel_files import read_panel
from fundpick.research.validate import panel_history
from fundpick.settings import read_settings, today
from fundpick.simulator import REAL_SIZE, Scenario, Signal, simulate
from fundpick.store.database import open_database

# Only the widely held funds of a real-size market matter here: about 600 of these are eligible on a day.
MARKET = Scenario(REAL_SIZE.first_day, REAL_SIZE.last_day, 850, defunct_funds=0, widely_held=1, skill=0.03)
FIRST_SEED = 1000  # `peer` was developed on seeds below 100.


def simulated(scenario: Scenario, horizon: Horizon) -> dict[str, Estimate]:
    """Return each ranking's rank IC on a simulated market. Models are retrained yearly, to save time."""
    truth = simulate(scenario)
    rows = walk_forward(History(truth.market, truth.timeline, 100), PEER, horizon, quarters_per_version=4)
    figures = monthly_figures(rows, horizon, RANKINGS)
    return {name: estimate(figures.filter(ranking=name)["rank_ic"].to_numpy(), horizon.months) for name in RANKINGS}


def null(horizon: Horizon, markets: int, funds: int) -> Iterator[str]:
    """Count the verdicts on simulated markets in which nothing can be predicted."""
    scenario = replace(MARKET, equity_funds=funds, skill=0, equal_fees_and_betas=True)
    found = [simulated(replace(scenario, seed=FIRST_SEED + n), horizon)["model"] for n in range(markets)]
    means, verdicts = pl.Series([each.mean for each in found]), Counter(str(each.verdict) for each in found)
    yield f"Simulated, {horizon}: mean rank IC {means.mean():.3f} ± {means.std() / markets**0.5:.3f}, {dict(verdicts)}"


def planted(horizon: Horizon, markets: int, funds: int) -> Iterator[str]:
    """Measure the rank IC beside the baselines' on simulated markets with each kind of signal."""
    yield f"| Simulated signal, {horizon} | {' | '.join(RANKINGS)} | share of the best baseline | verdict `skill` |"
    kinds = {str(signal): (signal,) for signal in Signal} | {"all five": tuple(Signal)}
    for number, (kind, signals) in enumerate(kinds.items(), 1):
        seeds = range(FIRST_SEED * (number + 1), FIRST_SEED * (number + 1) + markets)
        found = [simulated(replace(MARKET, equity_funds=funds, signals=signals, seed=seed), horizon) for seed in seeds]
        ics = pl.DataFrame({name: [each[name].mean for each in found] for name in RANKINGS})
        model, *baselines = ics.mean().row(0)
        cells = [f"{column.mean():.3f} ± {column.std() / markets**0.5:.3f}" for column in ics]
        skilled = sum(each["model"].verdict == "skill" for each in found)
        yield f"| {kind} | {' | '.join(cells)} | {model / max(baselines):.0%} | {skilled} of {markets} |"


def starts(horizon: Horizon, later: str, panel: Path | None) -> Iterator[str]:
    """Count the default picks that a history shares with the same history cut to start in a later month."""
    if panel:
        rows = read_panel(panel)
        histories = [
            panel_history(rows),
            panel_history(rows.filter(pl.col("day") >= date.fromisoformat(f"{later}-01"))),
        ]
    else:
        settings = read_settings()
        with open_database(settings) as database:
            both = (settings, settings.model_copy(update={"history_start": later}))
            histories = [read_history(Run(each, database, today())) for each in both]
    first_days = [history.market.first_day for history in histories]
    if first_days[0] >= first_days[1]:
        raise SystemExit(f"The data starts on {first_days[0]}, so a start in {later} cuts nothing off.")
    yield f"Histories from {first_days[0]} and from {first_days[1]}"
    whole, cut = (picks_by_day(history, horizon) for history in histories)
    shared, listed = np.array([(len(whole[day] & cut[day]), max(len(whole[day]), len(cut[day]))) for day in cut]).T
    yield f"{horizon}, {len(cut)} month-ends from {min(cut)}: {shared.mean():.2f} of {listed.mean():.2f} picks shared"
    yield f"Month-ends by the number of picks that differ: {dict(sorted(Counter((listed - shared).tolist()).items()))}"


def picks_by_day(history: History, horizon: Horizon) -> dict[date, set[str]]:
    rankings = monthly_rankings(walk_forward(history, PEER, horizon), history, {"model": "score"})["model"]
    return {day: set(select(ranking, PEER.selection).funds) for day, ranking in rankings.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for run in (null, planted, starts):
        command = commands.add_parser(run.__name__, help=run.__doc__)
        command.set_defaults(run=run)
        command.add_argument("--horizon", type=Horizon, default=Horizon.THREE_MONTHS)
        if run is starts:
            command.add_argument("later", help="the later start, as YYYY-MM")
            command.add_argument("--panel", type=Path, help="a panel of quotas; the stored market by default")
        else:
            command.add_argument("--markets", type=int, default=20, help="the number of markets of each kind")
            command.add_argument("--funds", type=int, default=MARKET.equity_funds, help="the funds in each market")
    arguments = vars(parser.parse_args())
    for line in arguments.pop("run")(**arguments):
        print(line, flush=True)
