"""The request that compares funds."""

from typing import Annotated

from fastapi import APIRouter, Query

from fundpick.answers.comparisons.queries import ComparisonQuery
from fundpick.answers.comparisons.reader import comparison
from fundpick.answers.comparisons.schemas import Comparison
from fundpick.api.service import ServiceDependency

router = APIRouter(tags=["Funds"])


@router.get("/comparisons")
def get_comparison(query: Annotated[ComparisonQuery, Query()], service: ServiceDependency) -> Comparison:
    """Compare up to ten funds on their common days: curves, returns by period, risk, fees, ranks and correlations."""
    return service.read(comparison, query)
