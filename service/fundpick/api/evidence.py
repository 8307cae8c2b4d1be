from typing import Annotated

from fastapi import APIRouter, Query

from fundpick.answers.evidence.queries import EvidenceQuery
from fundpick.answers.evidence.reader import evidence
from fundpick.answers.evidence.schemas import Evidence
from fundpick.api.service import ServiceDependency

router = APIRouter(tags=["Backtests"])


@router.get("/evidence")
def get_evidence(query: Annotated[EvidenceQuery, Query()], service: ServiceDependency) -> Evidence:
    """Return whether the scores and the picks have worked, beside simpler ways to rank the same funds."""
    return service.read(evidence, query)
