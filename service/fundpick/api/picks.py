from typing import Annotated

from fastapi import APIRouter, Query, Response

from fundpick.answers.picks.events import Events, events
from fundpick.answers.picks.portfolios import portfolios
from fundpick.answers.picks.predictions import predictions
from fundpick.answers.picks.queries import EventsQuery, PicksQuery, PredictionsQuery
from fundpick.answers.picks.reader import picks
from fundpick.answers.picks.schemas import Picks, Portfolios, Predictions
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Picks"])


@router.get("/picks", response_model=Picks)
def get_picks(query: Annotated[PicksQuery, Query()], service: ServiceDependency) -> Picks | Response:
    """Return the month's picks, with their reasons and warnings, and the verdict on whether such picks have worked."""
    return exported(service.read(picks, query, service.today()), query)


@router.get("/predictions", response_model=Predictions)
def list_predictions(query: Annotated[PredictionsQuery, Query()], service: ServiceDependency) -> Predictions | Response:
    """Return every eligible fund's rank, class and score on a day. `predicted_class=0` gives the list to avoid."""
    return exported(service.read(predictions, query, service.today()), query)


@router.get("/portfolios", response_model=Portfolios)
def get_portfolios(query: Annotated[PicksQuery, Query()], service: ServiceDependency) -> Portfolios | Response:
    """Return the month's picks in every combination of four, and all together, at equal weights."""
    return exported(service.read(portfolios, query, service.today()), query)


@router.get("/events")
def list_events(query: Annotated[EventsQuery, Query()], service: ServiceDependency) -> Events:
    """Return lists, warnings, promotions, rejected versions and revised months in order. A poller misses none."""
    return service.read(events, query)
