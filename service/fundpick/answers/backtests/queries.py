"""What a caller may ask of backtests. Command options are made from these, so this module imports little."""

from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.picks.queries import SelectionQuery
from fundpick.answers.queries import Commas, Exportable, FundId, written_as
from fundpick.quant.vocabulary import MAX_PICKS, Assumptions

MAX_PORTFOLIOS = 5000
MAX_MONTHS = 240

_MONTH = r"^20[0-9]{2}-(0[1-9]|1[0-2])$"
Month = Annotated[str, Field(pattern=_MONTH, examples=["2024-10"]), written_as(_MONTH, "invalid.month")]


class BacktestQuery(Exportable):
    start: Month | None = Field(None, description="The first month, as YYYY-MM; by default the earliest possible.")
    end: Month | None = Field(
        None, description="The last month, as YYYY-MM; by default that of the latest complete day."
    )
    assumptions: Assumptions = Field(
        Assumptions.REALISTIC,
        description="`realistic` includes an investor's delays, costs and tax. `paper` leaves them out, as published.",
    )
    size: int = Field(
        4,
        ge=1,
        le=MAX_PICKS,
        description=f"The funds in each combination. At most {MAX_PORTFOLIOS:,} combinations are run.",
    )
    rebalance: Literal["never", "quarterly", "monthly"]  # Each strategy has its own choices and default.
    cost_per_trade: float = Field(
        0, ge=0, le=0.1, description="The fraction lost on each purchase and each sale, under `realistic`."
    )

    @property
    def months_held(self) -> int:
        return 1 if self.rebalance == "monthly" else 3


class PicksBacktestQuery(SelectionQuery, BacktestQuery):
    rebalance: Literal["quarterly", "monthly"] = Field("quarterly", description="How often the list is chosen again.")
    weighting: Literal["equal", "score"] = Field(
        "equal", description="`score` invests in proportion to the scores above zero, or equally if none is."
    )


class FixedListQuery(BacktestQuery):
    rebalance: Literal["never", "quarterly", "monthly"] = Field(
        "never",
        description="How often the funds are traded back to their weights, under `realistic`. Results are given by "
        "month for `monthly`, and otherwise by quarter.",
    )


class NaiveBacktestQuery(FixedListQuery):
    start: Month | None = Field(None, description="The first month, as YYYY-MM; by default four quarters are run.")
    n: int = Field(20, ge=1, le=MAX_PICKS, description="How many funds to keep.")


class CustomBacktestQuery(FixedListQuery):
    funds: Annotated[list[FundId], Commas] = Field(
        min_length=1, max_length=MAX_PICKS, description="The CNPJs of the funds to hold, separated by commas."
    )
    weights: Annotated[list[Annotated[float, Field(ge=1e-6, le=1e15)]], Commas] = Field(
        [],
        max_length=MAX_PICKS,
        description="One weight for each fund, such as `60,40`. Only their proportions count. Equal by default.",
    )
