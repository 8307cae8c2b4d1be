from typing import Annotated

from fastapi import APIRouter, Query, Response

from fundpick.answers.picks.portfolios import Portfolios, portfolios
from fundpick.answers.picks.predictions import Predictions, predictions
from fundpick.answers.picks.queries import PicksQuery, PredictionsQuery
from fundpick.answers.picks.reader import Picks, picks
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Picks"])


@router.get("/picks", response_model=Picks)
def get_picks(query: Annotated[PicksQuery, Query()], service: ServiceDependency) -> Picks | Response:
    """The top funds, with the reasons for each and the evidence on whether such picks have worked."""
    return exported(service.read(picks, query, service.today()), query)


@router.get("/predictions", response_model=Predictions)
def list_predictions(query: Annotated[PredictionsQuery, Query()], service: ServiceDependency) -> Predictions | Response:
    """Every eligible fund's class and score. `predicted_class=0&sort=score` is the list to avoid."""
    return exported(service.read(predictions, query, service.today()), query)


@router.get("/portfolios", response_model=Portfolios)
def get_portfolios(query: Annotated[PicksQuery, Query()], service: ServiceDependency) -> Portfolios | Response:
    """The picks in every combination of four, and all together, at equal weights."""
    return exported(service.read(portfolios, query, service.today()), query)
