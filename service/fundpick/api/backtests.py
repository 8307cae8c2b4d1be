from typing import Annotated

from fastapi import APIRouter, Query, Response

from fundpick.answers.backtests.queries import CustomBacktestQuery, NaiveBacktestQuery, PicksBacktestQuery
from fundpick.answers.backtests.schemas import Backtest
from fundpick.answers.backtests.strategies import custom_backtest, naive_backtest, picks_backtest
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Backtests"])


@router.get("/backtests", response_model=Backtest)
def get_backtest(query: Annotated[PicksBacktestQuery, Query()], service: ServiceDependency) -> Backtest | Response:
    """Show what following the picks would have returned. `recipe=paper` is the paper's S1 (`1m`) and S2 (`3m`)."""
    return exported(service.read(picks_backtest, query), query)


@router.get("/backtests/naive", response_model=Backtest)
def get_naive_backtest(
    query: Annotated[NaiveBacktestQuery, Query()], service: ServiceDependency
) -> Backtest | Response:
    """Run the paper's S3: the 20 funds with the best month before the start, in all 4,845 combinations of four."""
    return exported(service.read(naive_backtest, query), query)


@router.get("/backtests/custom", response_model=Backtest)
def get_custom_backtest(
    query: Annotated[CustomBacktestQuery, Query()], service: ServiceDependency
) -> Backtest | Response:
    """Hold up to 20 funds of your own, in any weights. They need quotas, but no model or eligibility."""
    return exported(service.read(custom_backtest, query), query, *query.funds)
