"""The routes that offer cheaper funds in the place of one, and give their record."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from fundpick.answers.alternatives.queries import AlternativesQuery, SavingsQuery
from fundpick.answers.alternatives.reader import alternatives
from fundpick.answers.alternatives.record import Savings, savings
from fundpick.answers.alternatives.schemas import Alternatives
from fundpick.api.funds import Id
from fundpick.api.service import ServiceDependency, exported

router = APIRouter(tags=["Advice"])


@router.get("/funds/{id:cnpj}/alternatives", response_model=Alternatives)
def list_alternatives(
    id: Id, query: Annotated[AlternativesQuery, Query()], service: ServiceDependency
) -> Alternatives | Response:
    """List the funds that the caller can buy for less: this fund's twins, or cash funds as safe and as liquid.

    Without `audience`, no alternative is more restricted than the fund itself.
    """
    return exported(service.read(alternatives, id, query), query, id)


@router.get("/savings")
def list_savings(query: Annotated[SavingsQuery, Query()], service: ServiceDependency) -> Savings:
    """Return, for each group, how often the first alternative won the next year, and how much of its saving came."""
    return service.read(savings, query)
