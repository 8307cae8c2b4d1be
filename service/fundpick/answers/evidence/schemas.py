"""The shapes of the evidence. Returns are fractions over one horizon."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.alternatives.record import TwinRecord
from fundpick.answers.base import Answer, MarketAnswer
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.vocabulary import Group, Horizon, RecipeName

Interval = Annotated[
    tuple[float, float] | None,
    Field(
        description="The figure's 95% interval, which holds even if it is looked at every month. "
        "It is null until four horizons of months have been judged."
    ),
]


class RankIC(Answer):
    months: int = Field(description="The number of month-ends that have been judged, because their horizon has passed.")
    rank_ic: float | None = Field(
        description="The mean monthly Spearman correlation between the funds' scores and the returns that followed."
    )
    rank_ic_interval: Interval


class EvidenceSummary(RankIC):
    """Whether the scores have ranked the funds, and whether following the picks has paid."""

    verdict: Verdict = Field(
        description="`skill` only if the ranking has skill and the interval of `picks_excess` is above zero, "
        "and `harmful` if either interval is below zero. With under 24 months it is `inconclusive`."
    )
    ranking_verdict: Verdict = Field(description="The verdict on the rank IC alone.")
    picks_excess: float | None = Field(
        description="The return of following the default picks, above the average fund's, per horizon. It is that of "
        "`/backtests?rebalance=monthly` over its whole months: after delays and exit fees, and before tax."
    )
    picks_excess_interval: Interval
    picks_excess_after_tax: float | None = Field(
        description="The same, if the follower and a holder of the average fund both sell at the end and pay their tax."
    )
    followed_months: int = Field(description="The number of months behind `picks_excess`.")
    backfilled_months: int = Field(description="The judged month-ends whose list was made afterwards, from past data.")
    live_months: int = Field(description="The judged month-ends whose list was published at the time.")


class Spread(Answer):
    quintile_spread: float | None = Field(
        description="The mean return of the best-scored fifth of the funds, less that of the worst-scored fifth."
    )
    quintile_spread_interval: Interval
    top_six_excess: float | None = Field(description="The mean return of the six best scores, less the average fund's.")
    top_six_excess_interval: Interval


class Skill(Spread, RankIC):
    """How well one way of scoring has ranked the funds, before any cost."""

    verdict: Verdict = Field(
        description="The verdict on this rank IC alone. With under 24 months it is `inconclusive`."
    )


class Baseline(Skill):
    """Another way to rank the same funds on the same days."""

    model_lead: float | None = Field(description="The model's rank IC, less this baseline's.")
    model_lead_interval: Interval
    model_beat_it: bool | None = Field(description="Whether the model's rank IC has been the higher one so far.")
    model_lead_verdict: Literal["ahead", "behind", "inconclusive"] = Field(
        description="Whether the interval of the model's lead is above zero, below it, or neither."
    )


class RandomSets(Answer):
    """Sets of six eligible funds that were drawn by lot, each kept for as long as its funds stay eligible."""

    sets: int = Field(description="The number of sets that were drawn.")
    excess: float = Field(description="The sets' mean return, less the average fund's.")
    excess_range: tuple[float, float] = Field(description="The range that holds the mean excess of 95% of the sets.")
    beaten: float = Field(description="The share of the sets that the six best scores beat.")


class Baselines(Answer):
    logistic_regression: Baseline = Field(description="A linear model on the same features.")
    return_12m: Baseline = Field(description="Ranking the funds by their return over the last 12 months.")
    usual_lead: Baseline | None = Field(
        description="Ranking the funds by their median daily return above the CDI, over 126 days. Equity has none."
    )
    average_fund: float | None = Field(description="The mean return of all eligible funds over the horizon.")
    random_sets: RandomSets | None = Field(
        description="Sets of six funds drawn by lot. It is null until a month has been judged."
    )


class CalibrationPoint(Answer):
    """The predictions whose probability for one class fell within the same tenth."""

    predicted_class: int = Field(description="The class that the probabilities are for: 0, 1 or 2.")
    count: int = Field(description="The number of such predictions.")
    predicted: float = Field(description="The mean probability that they gave to the class.")
    observed: float = Field(description="The share of them whose fund ended in the class.")


class ClassMeasures(Answer):
    """The predicted classes against those of the returns that followed. Means over classes are weighted by size."""

    accuracy: float = Field(description="The share of predictions that named the right class.")
    commonest_class_accuracy: float = Field(
        description="The accuracy of always naming the class that proved commonest."
    )
    auc: float | None = Field(description="The mean monthly area under the ROC curve of each class against the rest.")
    precision: float = Field(description="The share of a class's predictions that were right, averaged over classes.")
    recall: float = Field(description="The share of a class's funds that were found, averaged over classes.")
    f1: float = Field(description="The harmonic mean of precision and recall, averaged over classes.")
    kappa: float = Field(description="Cohen's kappa, which is zero for agreement by chance.")
    mcc: float = Field(description="Matthews' correlation coefficient, which is zero for agreement by chance.")
    confusion_matrix: list[list[int]] = Field(
        description="Counts, with a row for each actual class and a column for each predicted one."
    )
    calibration: list[CalibrationPoint] = Field(
        description="How often each class came about, by the probability that it was given."
    )


class Stability(Answer):
    """The Spearman correlation of the features' importances between each quarter's version and the next."""

    versions: int = Field(description="The number of versions that were compared.")
    mean: float = Field(description="The mean of the correlations.")
    lowest: float = Field(description="The lowest of the correlations.")
    latest: float = Field(description="The correlation between the two newest versions.")


class EvidenceMonth(Answer):
    day: date = Field(description="The month-end whose scores are judged.")
    matured: date = Field(description="The last day of the return that followed.")
    version: str = Field(description="The version that made the month's list.")
    backfilled: bool = Field(description="Whether the list was made afterwards, from the data dated up to its day.")
    fund_count: int = Field(description="The number of funds that were eligible.")
    rank_ic: float | None = Field(description="The Spearman correlation of the scores and the returns that followed.")
    quintile_spread: float | None = Field(description="The return of the best-scored fifth, less the worst-scored's.")
    picks_return: float | None = Field(description="The mean return of the six best scores over the horizon.")
    average_return: float = Field(description="The mean return of all eligible funds over the horizon.")
    ibovespa: float = Field(description="The Ibovespa's return over the horizon.")


class Evidence(Spread, EvidenceSummary, MarketAnswer):
    """The walk-forward record of one definition of a recipe. Returns are per horizon."""

    group: Group = Field(description="The group of funds that the model ranks.")
    recipe: RecipeName = Field(description="The recipe from which the model was trained.")
    horizon: Horizon = Field(description="How far ahead the model looks.")
    definition: int = Field(description="The recipe's definition. Another definition's months never count for it.")
    matured_by: date | None = Field(description="The day on which the newest judged month's horizon ended.")
    picks_return: float | None = Field(description="The mean return of the six best scores, before any cost.")
    deflated_sharpe: float | None = Field(
        description="The probability that `top_six_excess` is more than the best luck of the configurations tried."
    )
    strategies_tried: int = Field(description="The number of configurations that were ever tried for this recipe.")
    by_year: dict[str, Skill] = Field(description="The record of each calendar year.")
    by_market: dict[Literal["rising", "falling"], Skill] = Field(
        description="The record by the Ibovespa's direction over the horizon, which is known only in hindsight."
    )
    by_origin: dict[Literal["live", "backfilled"], Skill] = Field(
        description="The record of the lists that were published at the time, and of those made afterwards."
    )
    classification: ClassMeasures | None = Field(
        description="How well the classes were predicted. It is null until a month has been judged."
    )
    baselines: Baselines = Field(description="Simpler ways to choose among the same funds.")
    importance_stability: Stability | None = Field(
        description="How alike successive versions are. It is null with fewer than two."
    )
    twins: TwinRecord = Field(description="The record of cheaper twins, which no recipe or horizon changes.")
    monthly: list[EvidenceMonth] = Field(description="The figures of each judged month-end, oldest first.")
