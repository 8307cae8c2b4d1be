"""Does `peer` find skill where there is some, and only there?

python -m benchmarks.skill null       markets with nothing predictable
python -m benchmarks.skill planted    each kind of signal, beside the baselines
python -m benchmarks.skill stored     the configured database, split into development and held-out years
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import pairwise

import polars as pl

from fundpick.pipeline.history import read_history
from fundpick.pipeline.run import Run
from fundpick.quant.evaluation.evidence import Estimate, estimate
from fundpick.quant.evaluation.ranking import rank_ic
from fundpick.quant.market.history import History
from fundpick.quant.recipes.definitions.paper import RECIPE as PAPER
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.recipes.fitting import fit, predict
from fundpick.quant.recipes.labels import FORWARD, cutoffs, training_rows, with_label_returns
from fundpick.quant.recipes.recipe import Recipe
from fundpick.quant.vocabulary import Horizon
from fundpick.settings import read_settings, today
from fundpick.simulator import REAL_SIZE, Scenario, Signal, simulate
from fundpick.store.database import open_database

# Only the widely held funds of a real-size market matter here: about 600 of these are eligible on a day.
MARKET = replace(REAL_SIZE, equity_funds=850, other_funds=0, defunct_funds=0, widely_held=1, skill=0.03, dirt=False)
FIRST_SEED = 1000  # `peer` was developed on seeds below 100
HELD_OUT_SINCE = date(2021, 1, 1)
SCORES = {"forest": "score", "logistic": "baseline_score", "12-month return": "return_12m"}


def monthly_ics(history: History, recipe: Recipe, horizon: Horizon, quarters_per_version: int = 1) -> pl.DataFrame:
    """Walks forward: day, label_end, and each of SCORES' rank IC against the real forward return."""
    months = history.universes(history.month_ends)
    rows = history.month_end_rows(recipe.feature_sets)
    labelled = with_label_returns(rows, history.market, recipe.label, horizon)
    outcomes = with_label_returns(rows, history.market, FORWARD, horizon)
    versions = cutoffs(list(months), history.market.last_day, recipe.label, horizon)[::quarters_per_version]
    found = []
    for cutoff, successor in pairwise([*versions, date.max]):
        if (tested := outcomes.filter(pl.col("day").is_between(cutoff, successor, closed="left"))).height:
            model = fit(training_rows(labelled, recipe.label, cutoff)[0], recipe, horizon)
            for month in tested.with_columns(predict(model, tested)).partition_by("day"):
                ics = {name: rank_ic(*month[column, "label_return"].to_numpy().T) for name, column in SCORES.items()}
                found.append(month["day", "label_end"].row(0, named=True) | ics)
    return pl.DataFrame(found)


def simulated(scenario: Scenario, horizon: Horizon) -> dict[str, Estimate]:
    """By score. Retrained yearly, which takes a quarter of the time."""
    truth = simulate(scenario)
    ics = monthly_ics(History(truth.market, truth.timeline, 100), PEER, horizon, quarters_per_version=4)
    return {name: estimate(ics[name].to_numpy(), horizon.months) for name in SCORES}


def null(horizon: Horizon, markets: int) -> Iterator[str]:
    scenario = replace(MARKET, skill=0, equal_fees_and_betas=True)
    found = [simulated(replace(scenario, seed=FIRST_SEED + n), horizon)["forest"] for n in range(markets)]
    mean = pl.Series([each.mean for each in found]).mean()
    yield f"Simulated, {horizon}: mean rank IC {mean:.3f}, {dict(Counter(str(each.verdict) for each in found))}"


def planted(horizon: Horizon, markets: int) -> Iterator[str]:
    yield f"| Simulated signal, {horizon} | {' | '.join(SCORES)} | share of the best baseline | verdict `skill` |"
    kinds = {str(signal): (signal,) for signal in Signal} | {"all five": tuple(Signal)}
    for number, (kind, signals) in enumerate(kinds.items(), 1):
        seeds = range(FIRST_SEED * (number + 1), FIRST_SEED * (number + 1) + markets)
        found = [simulated(replace(MARKET, signals=signals, seed=seed), horizon) for seed in seeds]
        ics = pl.DataFrame({name: [each[name].mean for each in found] for name in SCORES})
        forest, *baselines = ics.mean().row(0)
        cells = [f"{column.mean():.3f} ± {column.std() / markets**0.5:.3f}" for column in ics]
        skilled = sum(each["forest"].verdict == "skill" for each in found)
        yield f"| {kind} | {' | '.join(cells)} | {forest / max(baselines):.0%} | {skilled} of {markets} |"


def stored(horizon: Horizon, markets: int) -> Iterator[str]:
    settings = read_settings()
    with open_database(settings) as database:
        history = read_history(Run(settings, database, today()))
    paper = monthly_ics(history, PAPER, horizon).select("day", paper="forest")
    ics = monthly_ics(history, PEER, horizon).rename({"forest": "peer"}).join(paper, on="day").sort("day")
    ics = ics.with_columns((pl.col("peer") - pl.col("12-month return")).alias("peer less 12-month return"))
    periods = {"development": pl.col("label_end") < HELD_OUT_SINCE, "held out": pl.col("day") >= HELD_OUT_SINCE}
    for period, within in periods.items():
        rows = ics.filter(within)
        yield f"{horizon}, {period}: {rows.height} months, {rows['day'].min()} to {rows['day'].max()}"
        for column in rows.drop("day", "label_end"):
            if (found := estimate(column.to_numpy(), horizon.months)).interval:
                low, high = found.interval
                yield f"  {column.name}: {found.mean:.3f} ({low:.3f} to {high:.3f}), {found.verdict}"


if __name__ == "__main__":
    runs = {run.__name__: run for run in (null, planted, stored)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--horizon", type=Horizon, default=Horizon.THREE_MONTHS)
    parser.add_argument("--markets", type=int, default=20, help="simulated markets of each kind")
    arguments = parser.parse_args()
    for line in runs[arguments.run](arguments.horizon, arguments.markets):
        print(line, flush=True)
