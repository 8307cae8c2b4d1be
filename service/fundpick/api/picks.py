from typing import Annotated

from fastapi import APIRouter, Query, Response

from fundpick.answers.picks import Picks, picks
from fundpick.answers.portfolios import Portfolios, portfolios
from fundpick.answers.predictions import Predictions, predictions
from fundpick.answers.queries import PicksQuery, PredictionsQuery
from fundpick.api.service import Served, exported

router = APIRouter(tags=["Picks"])


@router.get("/picks", response_model=Picks)
def get_picks(query: Annotated[PicksQuery, Query()], service: Served) -> Picks | Response:
    """The top funds, with the reasons for each and the evidence on whether such picks have worked."""
    return exported(service.read(picks, query, service.today()), query)


@router.get("/predictions", response_model=Predictions)
def list_predictions(query: Annotated[PredictionsQuery, Query()], service: Served) -> Predictions | Response:
    """Every eligible fund's class and score. `predicted_class=0&sort=score` is the list to avoid."""
    return exported(service.read(predictions, query, service.today()), query)


@router.get("/portfolios", response_model=Portfolios)
def get_portfolios(query: Annotated[PicksQuery, Query()], service: Served) -> Portfolios | Response:
    """The picks in every combination of four, and all together, at equal weights."""
    return exported(service.read(portfolios, query, service.today()), query)
