"""The requests about funds and benchmarks."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from starlette.convertors import StringConvertor, register_url_convertor

from fundpick.answers.funds import histories
from fundpick.answers.funds import reader as funds
from fundpick.answers.funds.history_schemas import (
    Benchmarks,
    Drawdown,
    FundIndicators,
    FundReturns,
    PastPredictions,
    Quotes,
)
from fundpick.answers.funds.queries import FundPredictionsQuery, FundsQuery, IndicatorsQuery, QuotesQuery, ReturnsQuery
from fundpick.answers.funds.schemas import Fund, Funds
from fundpick.answers.queries import FundId, Span
from fundpick.api.service import ServiceDependency, exported


class _Cnpj(StringConvertor):
    regex = r"[^/]+(?:/[0-9A-Za-z]{4}-?[0-9]{2})?"  # A masked CNPJ has a slash in it.


register_url_convertor("cnpj", _Cnpj())  # Starlette reads it as the routes below are declared.

router = APIRouter(tags=["Funds"])
Id = Annotated[FundId, Path(description="The fund's CNPJ, masked or not.")]


@router.get("/funds", response_model=Funds)
def list_funds(query: Annotated[FundsQuery, Query()], service: ServiceDependency) -> Funds | Response:
    """Search the funds of one group or of all, or screen the eligible ones by any indicator."""
    return exported(service.read(funds.search, query), query)


@router.get("/funds/{id:cnpj}")
def get_fund(id: Id, service: ServiceDependency) -> Fund:
    """Get a fund's registry facts, fees and terms, with their history."""
    return service.read(funds.fund, id)


@router.get("/funds/{id:cnpj}/quotes", response_model=Quotes)
def list_quotes(id: Id, query: Annotated[QuotesQuery, Query()], service: ServiceDependency) -> Quotes | Response:
    """List each day as filed, with its cleaned return, and what was set aside or linked and why."""
    return exported(service.read(histories.quotes, id, query), query, id)


@router.get("/funds/{id:cnpj}/indicators")
def get_indicators(id: Id, query: Annotated[IndicatorsQuery, Query()], service: ServiceDependency) -> FundIndicators:
    """Get the 30 indicators on any day, from the quotes as they now stand, and whether the fund was eligible."""
    return service.read(histories.fund_indicators, id, query, service.settings)


@router.get("/funds/{id:cnpj}/returns", response_model=FundReturns)
def list_returns(id: Id, query: Annotated[ReturnsQuery, Query()], service: ServiceDependency) -> FundReturns | Response:
    """List the fund's returns by month or year, beside those of the CDI and the Ibovespa over the same days."""
    return exported(service.read(histories.returns, id, query), query, id)


@router.get("/funds/{id:cnpj}/drawdown", response_model=Drawdown)
def get_drawdown(id: Id, query: Annotated[Span, Query()], service: ServiceDependency) -> Drawdown | Response:
    """List the fall from the peak and the cumulative return, beside the benchmarks', on each day with a quota."""
    return exported(service.read(histories.drawdown, id, query), query, id)


@router.get("/funds/{id:cnpj}/predictions", response_model=PastPredictions)
def list_fund_predictions(
    id: Id, query: Annotated[FundPredictionsQuery, Query()], service: ServiceDependency
) -> PastPredictions | Response:
    """List what the model version in force said of the fund on each scored day, oldest first."""
    return exported(service.read(histories.past_predictions, id, query), query, id)


@router.get("/benchmarks", response_model=Benchmarks)
def list_benchmarks(query: Annotated[Span, Query()], service: ServiceDependency) -> Benchmarks | Response:
    """List the daily Ibovespa, CDI and Selic, oldest first."""
    return exported(service.read(histories.benchmarks, query), query)
