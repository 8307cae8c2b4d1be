from typing import Annotated

from fastapi import APIRouter, Query

from fundpick.answers.backtest_queries import CustomBacktestQuery, NaiveBacktestQuery, PicksBacktestQuery
from fundpick.answers.backtest_schemas import Backtest
from fundpick.answers.backtests import custom_backtest, naive_backtest, picks_backtest
from fundpick.api.service import Served

router = APIRouter(tags=["Backtests"])


@router.get("/backtests")
def get_backtest(query: Annotated[PicksBacktestQuery, Query()], service: Served) -> Backtest:
    """What following the picks would have returned. `recipe=paper` is the paper's S1 (`1m`) and S2 (`3m`)."""
    return service.read(picks_backtest, query)


@router.get("/backtests/naive")
def get_naive_backtest(query: Annotated[NaiveBacktestQuery, Query()], service: Served) -> Backtest:
    """The paper's S3: the 20 funds with the best month before the start, in all 4,845 combinations of four."""
    return service.read(naive_backtest, query)


@router.get("/backtests/custom")
def get_custom_backtest(query: Annotated[CustomBacktestQuery, Query()], service: Served) -> Backtest:
    """Up to 20 funds of your own, kept throughout. They need quotas, but no model or eligibility."""
    return service.read(custom_backtest, query)
