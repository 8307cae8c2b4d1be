"""What a caller may ask of backtests and evidence. Like `queries`, this imports little."""

from typing import Annotated, Literal

from pydantic import Field

from fundpick.answers.picks.queries import Selection
from fundpick.answers.queries import Commas, Exportable, FundId, written_as
from fundpick.quant.vocabulary import MOST_PICKS, Assumptions

MOST_PORTFOLIOS = 5000
MOST_MONTHS = 240

_MONTH = r"^20[0-9]{2}-(0[1-9]|1[0-2])$"
Month = Annotated[str, Field(pattern=_MONTH, examples=["2024-10"]), written_as(_MONTH, "YYYY-MM")]


class BacktestQuery(Exportable):
    start: Month | None = Field(None, description="The first month, as YYYY-MM; by default the earliest possible.")
    end: Month | None = Field(None, description="The last month; by default that of the latest complete day.")
    assumptions: Assumptions = Field(
        Assumptions.REALISTIC, description="`realistic` waits, drifts and pays as an investor does; `paper` does not."
    )
    size: int = Field(
        4, ge=1, le=MOST_PICKS, description=f"Funds in each combination, of which there may be {MOST_PORTFOLIOS:,}."
    )
    rebalance: Literal["quarterly", "monthly"] = Field("quarterly", description="The length of each period.")
    cost_per_trade: float = Field(
        0, ge=0, le=0.1, description="The fraction lost on each purchase and each sale, under `realistic`."
    )

    @property
    def months_held(self) -> int:
        return 3 if self.rebalance == "quarterly" else 1


class PicksBacktestQuery(Selection, BacktestQuery):
    weighting: Literal["equal", "score"] = Field(
        "equal", description="`score` invests in proportion to the scores above zero, or equally if none is."
    )


class NaiveBacktestQuery(BacktestQuery):
    start: Month | None = Field(None, description="The first month, as YYYY-MM; by default four quarters are run.")
    n: int = Field(20, ge=1, le=MOST_PICKS, description="How many funds to keep.")


class CustomBacktestQuery(BacktestQuery):
    funds: Annotated[list[FundId], Commas] = Field(
        min_length=1, max_length=MOST_PICKS, description="CNPJs, separated by commas."
    )
