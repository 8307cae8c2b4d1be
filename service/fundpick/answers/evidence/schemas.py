"""The shapes of the evidence. Returns are fractions over one horizon, before costs."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.base import Answer, MarketAnswer
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.vocabulary import Horizon, RecipeName

Interval = Annotated[
    tuple[float, float] | None, Field(description="95% Newey-West interval; null with under four horizons of months.")
]


class RankIC(Answer):
    months: int = Field(description="Month-ends judged: those whose horizon has passed.")
    rank_ic: float | None = Field(description="Mean monthly Spearman correlation of score and forward return.")
    rank_ic_interval: Interval
    verdict: Verdict = Field(description="Whether the interval is clear of zero; inconclusive with under 24 months.")


class EvidenceSummary(RankIC):
    """Whether the score has ranked funds' real forward returns."""

    backfilled_months: int = Field(description="Months predicted afterwards, from the data dated up to each.")
    live_months: int = Field(description="Months predicted at the time.")


class Skill(RankIC):
    quintile_spread: float | None = Field(description="Mean forward return of the best-scored fifth, less the worst's.")
    quintile_spread_interval: Interval
    picks_excess: float | None = Field(
        description="Mean forward return of the six best scores, less the average fund's."
    )
    picks_excess_interval: Interval


class Baseline(Skill):
    """Another way to rank the same funds on the same days."""

    model_lead: float | None = Field(description="The model's rank IC less this one's.")
    model_lead_interval: Interval


class RandomSets(Answer):
    """Sets of six eligible funds drawn by lot, each kept for as long as its funds stay eligible."""

    sets: int
    excess: float = Field(description="Their mean forward return, less the average fund's.")
    excess_range: tuple[float, float] = Field(description="The range that holds 95% of the sets' mean excess.")
    beaten: float = Field(description="The share of sets that the six best scores beat.")


class Baselines(Answer):
    logistic_regression: Baseline
    return_12m: Baseline
    average_fund: float | None = Field(description="Mean forward return of all eligible funds.")
    random_sets: RandomSets | None


class CalibrationPoint(Answer):
    """The predictions whose probability for a class fell in one tenth."""

    fund_class: int
    count: int
    predicted: float = Field(description="Their mean probability.")
    observed: float = Field(description="The share that ended in the class.")


class ClassMeasures(Answer):
    """Walk-forward, against the class of the real forward return. Means over classes are weighted by their size."""

    accuracy: float
    commonest_class_accuracy: float = Field(description="Of always answering the class that proved commonest.")
    auc: float | None = Field(description="Each class against the rest within a month, averaged over the months.")
    precision: float
    recall: float
    f1: float
    kappa: float
    mcc: float
    confusion_matrix: list[list[int]] = Field(description="A row per actual class, a column per predicted one.")
    calibration: list[CalibrationPoint]


class Stability(Answer):
    """Spearman correlation of the inputs' importances between each quarter's version and the next."""

    versions: int
    mean: float
    lowest: float
    latest: float


class EvidenceMonth(Answer):
    day: date
    matured: date = Field(description="The last day of the forward return.")
    version: str
    backfilled: bool
    fund_count: int
    rank_ic: float | None
    quintile_spread: float | None
    picks_return: float | None = Field(description="Forward return of the six best scores.")
    average_return: float = Field(description="Forward return of the average eligible fund.")
    ibovespa: float


class Evidence(Skill, EvidenceSummary, MarketAnswer):
    """Walk-forward results of the score, with no criterion or filter. Returns are per horizon and before costs."""

    recipe: RecipeName
    horizon: Horizon
    matured_by: date | None = Field(description="The day on which the newest month judged matured.")
    picks_return: float | None = Field(description="Mean forward return of the six best scores.")
    deflated_sharpe: float | None = Field(
        description="Probability that the picks' excess is more than the best luck of the strategies tried."
    )
    strategies_tried: int
    by_year: dict[str, Skill]
    by_market: dict[Literal["rising", "falling"], Skill] = Field(
        description="By the Ibovespa over the horizon, which is known only in hindsight."
    )
    by_origin: dict[Literal["live", "backfilled"], Skill]
    classification: ClassMeasures | None
    baselines: Baselines
    importance_stability: Stability | None
    monthly: list[EvidenceMonth]
