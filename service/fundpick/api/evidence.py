from typing import Annotated

from fastapi import APIRouter, Query

from fundpick.answers.backtest_queries import EvidenceQuery
from fundpick.answers.evidence import evidence
from fundpick.answers.evidence_schemas import Evidence
from fundpick.api.service import Served

router = APIRouter(tags=["Backtests"])


@router.get("/evidence")
def get_evidence(query: Annotated[EvidenceQuery, Query()], service: Served) -> Evidence:
    """Whether the score has ranked the returns that followed, beside simpler ways to rank the same funds."""
    return service.read(evidence, query)
