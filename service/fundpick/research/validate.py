"""Puts a recipe, its baselines and a user's own scores through one walk-forward test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

import polars as pl
from pydantic import BaseModel, Field

from fundpick.answers.alternatives.record import TwinRecord
from fundpick.errors import InvalidInput
from fundpick.quant.evaluation import twin_record
from fundpick.quant.evaluation.evidence import estimate
from fundpick.quant.evaluation.figures import RANKINGS
from fundpick.quant.evaluation.follower import FollowedMonth, follow
from fundpick.quant.evaluation.ranking import MIN_RANKED_FUNDS
from fundpick.quant.evaluation.validation import THIRDS, average_fund, monthly_figures, monthly_rankings, range_coverage
from fundpick.quant.evaluation.walk_forward import walk_forward
from fundpick.quant.market.facts import EQUITY, TIMELINE
from fundpick.quant.market.history import History
from fundpick.quant.market.panel import panel_market
from fundpick.quant.portfolio.following import Listing
from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.progress import Progress, no_progress
from fundpick.quant.recipes.recipe import Recipe
from fundpick.quant.vocabulary import Criterion, Horizon

MODEL, YOURS = "model", "yours"
TITLES = {MODEL: "The model", "logistic": "Logistic regression", "momentum": "12-month return", YOURS: "Your scores"}
_ALWAYS_BUYING = "always_buying"
_MONTHLY = ["rank_ic", "top_six", "bottom_six", "turnover", "lead", "lead_after_tax"]


class Figure(BaseModel):
    mean: float | None = Field(description="The mean over the months, or null if no month has the figure.")
    interval: tuple[float, float] | None = Field(description="The 95% interval, or null if the months are too few.")
    months: int = Field(description="The number of months that have the figure.")

    @classmethod
    def of(cls, monthly: pl.Series, overlap_months: int, low: float = -math.inf, high: float = math.inf) -> Self:
        found = estimate(monthly.cast(pl.Float64).to_numpy(), overlap_months).within(low, high)
        return cls(mean=found.mean, interval=found.interval, months=found.months)

    @classmethod
    def compounded(cls, monthly_logs: pl.Series, months: int) -> Self:
        found = cls.of(monthly_logs * months, 1)
        mean, interval = (
            found.mean and math.expm1(found.mean),
            found.interval and tuple(map(math.expm1, found.interval)),
        )
        return cls(mean=mean, interval=interval, months=found.months)


class Figures(BaseModel):
    rank_ic: Figure = Field(description="Spearman's correlation of the scores with the returns that followed.")
    top_six: Figure = Field(description="The six best scores' yearly return above the average fund's.")
    bottom_six: Figure = Field(description="The six worst scores' yearly return above the average fund's.")
    turnover: Figure = Field(description="The share of a follower's portfolio that is replaced in a year.")
    picks_excess: Figure = Field(description="The follower's return above the average fund's, per horizon, before tax.")
    before_tax: Figure = Field(description="The same for a year.")
    after_tax: Figure = Field(description="The same for a year, if both are sold at the end and pay their tax.")

    @classmethod
    def of(cls, monthly: pl.DataFrame, horizon: Horizon) -> Self:
        return cls(
            rank_ic=Figure.of(monthly["rank_ic"], horizon.months, -1, 1),
            top_six=Figure.of(monthly["top_six"], horizon.months),
            bottom_six=Figure.of(monthly["bottom_six"], horizon.months),
            turnover=Figure.of(monthly["turnover"], 1),
            picks_excess=Figure.compounded(monthly["lead"], horizon.months),
            before_tax=Figure.compounded(monthly["lead"], 12),
            after_tax=Figure.compounded(monthly["lead_after_tax"], 12),
        )


class Difference(BaseModel):
    ranking: str = Field(description="The ranking whose lead is measured.")
    less: str = Field(description="The ranking whose figures are subtracted, month by month.")
    figures: Figures = Field(description="The paired differences.")


class Year(BaseModel):
    year: int = Field(description="The calendar year of the month-ends that were scored.")
    months: int = Field(description="The number of those month-ends whose returns have matured.")
    rank_ic: dict[str, float | None] = Field(description="Each ranking's mean rank IC.")
    top_six: dict[str, float | None] = Field(description="Each ranking's top six's yearly return above the average.")


class Month(BaseModel):
    day: date = Field(description="The month-end that was scored.")
    ranking: str = Field(description="The ranking that the figures belong to.")
    rank_ic: float | None = Field(description="The month's rank IC, or null until its returns have matured.")
    top_six: float | None = Field(description="The top six's return above the average fund's, as a yearly rate.")
    bottom_six: float | None = Field(description="The bottom six's return above the average fund's, as a yearly rate.")


class Validation(BaseModel):
    source: str = Field(description="The name of the panel's file, or `the stored market`.")
    simulated: bool = Field(description="Whether the stored market is a simulated one.")
    recipe: str = Field(description="The recipe that was tested.")
    definition: int = Field(description="The number of the recipe's definition.")
    horizon: Horizon = Field(description="How far ahead each score looks.")
    first_month: date = Field(description="The first month-end that was scored.")
    last_month: date = Field(description="The last month-end that was scored. The newest may not have matured.")
    versions: int = Field(description="The number of versions that were trained, one for each quarter.")
    funds: int = Field(description="The number of funds that were ever scored.")
    funds_per_month: int = Field(description="The median number of funds scored at a month-end.")
    cleaning: dict[str, int] = Field(description="The number of rows to which cleaning gave each of its notes.")
    rankings: dict[str, Figures] = Field(description="The figures of `model`, `logistic`, `momentum` and `yours`.")
    differences: list[Difference] = Field(description="The paired differences between the rankings.")
    without_holding_rule: Figures = Field(description="The model's figures for a follower who always buys its picks.")
    ties: dict[str, float] = Field(description="Each ranking's share of month-ends with a tie for sixth place.")
    range_coverage: dict[str, Figure] | None = Field(
        description="The share of outcomes inside the 80% range, in each third of the funds by tracking error."
    )
    twins: TwinRecord = Field(description="How cheaper twins did in the year after each month-end.")
    years: list[Year] = Field(description="The figures by calendar year.")
    months: list[Month] = Field(description="The figures of every month-end and ranking.")
    notes: list[str] = Field(description="What a reader should know before relying on the figures.")


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    horizon: Horizon
    first: date = date.min
    last: date = date.max
    scores: pl.DataFrame | None = None  # A user's own signal, as `fund_id`, `day` and `score`.
    twins: Mapping[date, twin_record.Tally] | None = None  # The stored market has its own record of twins on sale.
    terms: Mapping[str, Terms] = field(default_factory=dict)  # A fund that has none here has its group's defaults.
    published: Sequence[Listing] = ()  # The model's follower reads these lists, where the stored market has them.


def panel_history(rows: pl.DataFrame, index: pl.DataFrame | None = None) -> History:
    """Make a history in which every fund of a panel counts as an equity fund, however few its shareholders."""
    market = panel_market(rows, index)
    facts = [(fund, "", "fund_class", date.min, EQUITY) for fund in market.funds]
    return History(market, pl.DataFrame(facts, TIMELINE, orient="row"), min_shareholders=0)


def validate(
    history: History, request: Request, source: str, simulated: bool = False, progress: Progress = no_progress
) -> Validation:
    recipe, horizon, market = request.recipe, request.horizon, history.market
    rows = walk_forward(history, recipe, horizon, request.first, request.last, progress=progress)
    if rows.is_empty() or not rows["forward_return"].count():
        raise InvalidInput(
            f"No month-end can be tested in {source}, which runs from {market.first_day} to {market.last_day}. "
            f"A test needs six funds, with 504 business days of quotas, {11 + horizon.months} more months to train "
            f"on, and {horizon} of returns after a month-end within --start and --end."
        )
    columns, notes = dict(RANKINGS), _notes(recipe)
    if request.scores is not None:
        offered, rows = rows.height, _with_user_scores(rows, request.scores)
        columns[YOURS] = YOURS
        notes.append(
            f"Your scores cover {rows.height:,} of the {offered:,} eligible fund-months, and every ranking is tested "
            "on those alone. Nothing can check that a score used only what was known on its date."
        )
    followed = _followers(rows, history, request, columns, progress)
    if request.published:
        notes.append("The model's follower read the stored lists, as the follower in the evidence does.")
    ranked = monthly_figures(rows, horizon, columns)
    days = pl.concat(each.select("day") for each in (ranked, *followed.values())).unique().sort("day")

    def by_month(ranking: str, follower: str) -> pl.DataFrame:
        figures = days.join(ranked.filter(ranking=ranking), on="day", how="left", maintain_order="left")
        return figures.join(followed[follower], on="day", how="left", maintain_order="left").select(_MONTHLY)

    monthly = {name: by_month(name, name) for name in columns}
    pairs = [(MODEL, name) for name in RANKINGS if name != MODEL] + [(YOURS, name) for name in RANKINGS]
    return Validation(
        source=source,
        simulated=simulated,
        recipe=recipe.name,
        definition=recipe.definition,
        horizon=horizon,
        first_month=rows["day"][0],
        last_month=rows["day"][-1],
        versions=rows["cutoff"].n_unique(),
        funds=rows["fund_id"].n_unique(),
        funds_per_month=round(rows.group_by("day").len().select(pl.median("len")).item()),
        cleaning=dict(sorted(market.note_counts.items())),
        rankings={name: Figures.of(figures, horizon) for name, figures in monthly.items()},
        differences=[
            Difference(ranking=first, less=second, figures=Figures.of(monthly[first] - monthly[second], horizon))
            for first, second in pairs
            if first in monthly
        ],
        without_holding_rule=Figures.of(by_month(MODEL, _ALWAYS_BUYING), horizon),
        ties=dict(ranked.group_by("ranking", maintain_order=True).agg(pl.mean("tied")).rows()),
        range_coverage=_coverage(rows, horizon),
        twins=_twins(history, request),
        years=_years(ranked),
        months=[Month.model_validate(month) for month in ranked.iter_rows(named=True)],
        notes=notes,
    )


def _twins(history: History, request: Request) -> TwinRecord:
    first, last, stored = request.first, request.last, request.twins
    tallies = twin_record.walk_forward(history.market, first, last, history.group) if stored is None else stored
    return TwinRecord.of({day: tally for day, tally in tallies.items() if first <= day <= last}, history.group.name)


def _notes(recipe: Recipe) -> list[str]:
    return [
        "Every score was computed afterwards, by a version trained only on returns that had ended by its cutoff.",
        f"{recipe.configurations_tried} configurations were tried before the recipe was fixed. The intervals do "
        "not allow for that, and figures on the data that it was developed on are flattered.",
        "A fund that stops is worth its last quota. If the data omits funds that closed, every figure is biased.",
    ]


def _with_user_scores(rows: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows that the user scored. A fund's score at a month-end is its last one dated in that month."""
    month = pl.col("day").dt.month_start().alias("month")
    latest = scores.sort("day").group_by("fund_id", month).agg(pl.last("score").alias(YOURS))
    kept = rows.with_columns(month).join(latest, on=["fund_id", "month"], maintain_order="left")
    kept = kept.filter(pl.len().over("day") >= MIN_RANKED_FUNDS)
    if not kept["forward_return"].count():
        raise InvalidInput(
            f"--scores: no month that can be tested has scores for {MIN_RANKED_FUNDS} eligible funds. "
            f"The months run from {rows['day'][0]:%Y-%m} to {rows['day'][-1]:%Y-%m}, "
            f"and the funds have ids such as {rows['fund_id'][0]!r}."
        )
    return kept


def _followers(
    rows: pl.DataFrame, history: History, request: Request, columns: dict[str, str], progress: Progress
) -> dict[str, pl.DataFrame]:
    """Return each ranking's follower by month, with leads as logarithms. One more follows no holding rule."""
    market, rules, average = history.market, request.recipe.selection, average_fund(rows, history)
    terms = dict.fromkeys(market.funds, Terms(group=history.group.name)) | dict(request.terms)
    # Other scores come with no class and no expected excess, so they are taken in their plain order.
    plain = replace(rules, criterion=Criterion.SCORE, include_trailing=True)
    lists = {
        name: [Listing(day, ranking, rules if name == MODEL else plain) for day, ranking in rankings.items()]
        for name, rankings in monthly_rankings(rows, history, columns).items()
    }
    lists[MODEL] = list(request.published) or lists[MODEL]
    lists[_ALWAYS_BUYING] = [replace(each, rules=replace(each.rules, keep_within=0)) for each in lists[MODEL]]
    found = {}
    for done, (name, listings) in enumerate(lists.items()):
        progress("Following the picks", done, len(lists))
        months = pl.DataFrame(follow(market, listings, terms, average), FollowedMonth.__annotations__, orient="row")
        found[name] = months.select(
            "day",
            turnover=12 * pl.col("replaced"),
            lead=pl.col("picks_return").log1p() - pl.col("average_return").log1p(),
            lead_after_tax=pl.col("picks_after_tax").log1p() - pl.col("average_after_tax").log1p(),
        )
    return found


def _coverage(rows: pl.DataFrame, horizon: Horizon) -> dict[str, Figure] | None:
    if "excess_low" not in rows.columns:
        return None
    covered = range_coverage(rows)
    return {third: Figure.of(covered.filter(third=third)["covered"], horizon.months, 0, 1) for third in THIRDS}


def _years(ranked: pl.DataFrame) -> list[Year]:
    means = ranked.group_by("ranking", year=pl.col("day").dt.year(), maintain_order=True).agg(
        pl.mean("rank_ic", "top_six"), months=pl.count("rank_ic")
    )
    return [
        Year(
            year=year["year"][0],
            months=max(year["months"]),
            rank_ic=dict(year["ranking", "rank_ic"].rows()),
            top_six=dict(year["ranking", "top_six"].rows()),
        )
        for year in means.partition_by("year")
        if max(year["months"])
    ]
