"""The route that offers cheaper funds in the place of one."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from fundpick.answers.alternatives.queries import AlternativesQuery
from fundpick.answers.alternatives.reader import alternatives
from fundpick.answers.alternatives.schemas import Alternatives
from fundpick.api.funds import Id
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Advice"])


@router.get("/funds/{id:cnpj}/alternatives", response_model=Alternatives)
def list_alternatives(
    id: Id, query: Annotated[AlternativesQuery, Query()], service: ServiceDependency
) -> Alternatives | Response:
    """List the funds that hold this fund's portfolio for less, and that the caller can buy.

    Without `audience`, no alternative is more restricted than the fund itself.
    """
    return exported(service.read(alternatives, id, query), query, id)
