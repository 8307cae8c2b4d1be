"""The shapes of predictions and picks."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, Self

from pydantic import Field

from fundpick.answers.base import Answer, FundName, MarketAnswer, Message, Page
from fundpick.answers.evidence.schemas import EvidenceSummary
from fundpick.answers.funds.schemas import Terms
from fundpick.quant.market.warnings import Sign, WarningKind
from fundpick.quant.recipes.labels import PROBABILITIES
from fundpick.quant.vocabulary import Criterion, Group, Horizon, RecipeName

FORECAST_COLUMNS = ["predicted_class", "score", *PROBABILITIES, "expected_excess", "excess_low", "excess_high"]


class ModelName(Answer):
    version: str = Field(description="The version that gave the scores.", examples=["peer-3m-2025q3"])
    group: Group = Field(description="The group of funds that the model ranks.")
    recipe: RecipeName = Field(description="The recipe from which the model was trained.")
    definition: int = Field(description="The definition of the recipe that the version follows.")
    cutoff: date = Field(description="The version was trained only on returns that had ended by this day.")


class DayAnswer(MarketAnswer):
    horizon: Horizon = Field(description="How far ahead the model looks.")
    as_of: date = Field(description="The day whose data gave this answer.")
    stale: bool = Field(
        description="Whether the data is over five business days old, or a list's review is overdue by as much."
    )
    backfilled: bool = Field(
        description="Whether the answer was first made over five business days after `as_of`, from data dated up to it."
    )
    model: ModelName = Field(description="The model version behind this answer.")
    eligible_funds: int = Field(description="The number of funds that were ranked, before any filter.")


class Forecast(Answer):
    predicted_class: int = Field(
        description="Class 0 is expected to trail the other funds, class 1 to be near them, and class 2 to lead."
    )
    probabilities: list[float] = Field(
        description="The probabilities of classes 0, 1 and 2.", examples=[[0.19, 0.43, 0.38]]
    )
    score: float = Field(description="The probability of class 2, less that of class 0.", examples=[0.19])
    expected_excess: float | None = Field(
        description="The return above the average fund's that is expected over the horizon. `paper` gives none.",
        examples=[0.011],
    )
    excess_range: tuple[float, float] | None = Field(
        description="The range in which that excess return should fall eight times in ten.", examples=[[-0.04, 0.06]]
    )


def forecast_fields(row: Mapping[Any, Any]) -> dict[str, Any]:
    """Return a row that has FORECAST_COLUMNS, with the nested fields of Forecast added."""
    excess_range = None if row["excess_low"] is None else (row["excess_low"], row["excess_high"])
    return {**row, "probabilities": [row[name] for name in PROBABILITIES], "excess_range": excess_range}


class RankedForecast(Forecast):
    fund: FundName = Field(description="The fund that the prediction is for.")
    rank: int = Field(description="The fund's place by score among all the eligible funds. The best is 1.")


class Prediction(RankedForecast):
    barred: str | None = Field(
        description="Why the fund is never picked: `exclusive`, `closed_end`, `liquidation`, `cancelled`, `frozen`, "
        "`master`, `reserved` for FGTS or pension money, `hidden_risk` for a cash fund that is too far above the CDI, "
        "or `too_calm` for a multimarket fund that hardly moves."
    )


class Predictions(Page[Prediction], DayAnswer):
    messages: list[Message] = Field(description="Which picks were left off the list to avoid, and what is assumed.")


class FundWarning(Message):
    """Something in the daily data that a holder or a buyer of the fund should know."""

    kind: WarningKind = Field(description="What the warning is about.")

    @classmethod
    def of_sign(cls, sign: Sign) -> Self:
        return cls(kind=sign.kind, **dict(Message.of(f"warning.{sign.kind}", **sign.values)))


class Reason(Answer):
    input: str = Field(description="The feature's name.", examples=["sharpe_12m"])
    contribution: float = Field(description="What this feature added to the score.", examples=[0.04])
    percentile: float | None = Field(description="The fund's place on this feature that day, from 0 (lowest) to 1.")


class Pick(RankedForecast):
    label: str = Field(description="The pick's letter, by which portfolios are named.", examples=["A"])
    kept: bool = Field(description="Whether the fund is in `held`, and stays under the holding rule.")
    can_buy: bool = Field(description="It is false for a fund in `held` that may be kept, but not added to.")
    warnings: list[FundWarning] = Field(description="What the daily data says of the fund, up to the day asked for.")
    return_1m: float = Field(description="The return over the last 21 business days.", examples=[0.031])
    volatility_1m: float = Field(description="The annualised volatility of the last 21 business days.", examples=[0.14])
    return_12m: float = Field(description="The return over the last 252 business days.")
    net_assets: float | None = Field(description="Net assets, in reais.")
    audience: str | None = Field(
        description="Who may buy the fund: `general`, `qualified` or `professional` investors."
    )
    terms: Terms = Field(description="The fund's fees and dealing terms today.")
    filler: bool = Field(description="Whether the fund was taken by its score, because class 2 had too few funds.")
    twins: list[FundName] = Field(description="The funds that were skipped because their returns copy this one's.")
    reasons: list[Reason] = Field(description="The features that moved the score most, with the strongest first.")
    other_contributions: float = Field(
        description="What the other features added. With `base_score` and the reasons, it adds up to the score."
    )


class Departure(FundName):
    """A fund that is no longer among the picks, and why."""

    reason: str = Field(
        description="`outranked`, a key of `excluded`, or the condition of eligibility that the fund no longer meets.",
        examples=["too_few_shareholders"],
    )
    rank: int | None = Field(description="The fund's rank on this list. It is null if the fund is not eligible.")
    message: Message = Field(description="The reason why the fund left, as a sentence.")


class Changes(Answer):
    since: date = Field(description="The day of the list before this one.")
    entered: list[FundName] = Field(description="The picks that are new.")
    left: list[Departure] = Field(description="The funds that are no longer picked.")


class Selected(DayAnswer):
    published_at: datetime = Field(description="The moment at which this edition of the list came out.")
    next_review: date = Field(description="The next month-end. Its list comes out once its filings are complete.")
    edition: int = Field(description="This is 1, and one more for each later promotion, correction or new rule.")
    criterion: Criterion = Field(description="The order in which the funds were picked.")
    diversify: bool = Field(description="Whether near copies were skipped, and managers and single-stock funds capped.")
    uses_todays_terms: bool = Field(
        description="Whether the choice depended on dealing terms or categories, of which CVM publishes only today's."
    )
    excluded: dict[str, int] = Field(
        description="The number of eligible funds that were ruled out, by reason.",
        examples=[{"terms_unknown": 41, "single_stock": 58}],
    )
    messages: list[Message] = Field(
        description="Why the list is short, which funds were left out, and what it assumes. Show them with it."
    )
    evidence: EvidenceSummary = Field(
        description="Whether this model's picks had worked, as far as was known on the list's day."
    )


class Picks(Selected):
    base_score: float = Field(description="Every fund's score before any of its features is looked at.")
    picks: list[Pick] = Field(description="The picks. There are fewer than `n` only if no more funds qualify.")
    changes: Changes | None = Field(
        description="The change from `held`, or else from the same request a month before. The first list has none."
    )


class Portfolio(Answer):
    name: str = Field(description="The labels of the portfolio's picks.", examples=["ABCD"])
    funds: list[str] = Field(description="The ids of the portfolio's funds.")
    weights: list[float] = Field(description="The funds' weights, which are equal and add up to one.")
    volatility: float = Field(description="The annualised volatility over the last 252 business days.")
    trailing_return: float = Field(
        description="The return over the last 252 business days. It is hindsight and no forecast, since the funds were "
        "chosen at their end."
    )
    sharpe: float | None = Field(
        description="The annualised Sharpe ratio above Selic over those days. It is hindsight."
    )


class Portfolios(Selected):
    portfolios: list[Portfolio] = Field(description="Every combination of four picks, and then all of them together.")
