"""The routes that lead from picks to a decision: cheaper twins, and reviews of what an investor holds."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from fundpick.answers.alternatives.queries import AlternativesQuery
from fundpick.answers.alternatives.reader import alternatives
from fundpick.answers.alternatives.schemas import Alternatives
from fundpick.answers.reviews.files import holdings_of
from fundpick.answers.reviews.handout import handout
from fundpick.answers.reviews.queries import HoldingList, ReviewFormat, ReviewRequest
from fundpick.answers.reviews.reader import review
from fundpick.answers.reviews.schemas import Review
from fundpick.api.funds import Id
from fundpick.api.limits import LARGEST_REVIEW_BODY
from fundpick.api.service import ServiceDependency, exported
from fundpick.errors import FundpickError
from fundpick.sources.holdings import LARGEST_FILE
from fundpick.texts import asked_language

router = APIRouter(tags=["Advice"])

_NOT_KEPT = {"Cache-Control": "no-store"}
_FILE_BODY = {
    "required": True,
    "content": {
        "text/csv": {"schema": {"type": "string"}, "example": "fund,amount,bought\n11222333000181,50000,2022-03-15\n"},
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    },
}


@contextmanager
def _in_private() -> Iterator[None]:
    """Keep an unexpected error's message out of the log, since it may quote a holding. Its kind and place remain."""
    try:
        yield
    except FundpickError:
        raise
    except Exception as error:
        place = "".join(traceback.format_tb(error.__traceback__))
        raise RuntimeError(f"{type(error).__name__}, whose message is private, at:\n{place}") from None


@router.get("/funds/{id:cnpj}/alternatives", response_model=Alternatives)
def list_alternatives(
    id: Id, query: Annotated[AlternativesQuery, Query()], service: ServiceDependency
) -> Alternatives | Response:
    """List the funds that hold this fund's portfolio for less, and that the caller can buy.

    Without `audience`, no alternative is more restricted than the fund itself.
    """
    return exported(service.read(alternatives, id, query), query, id)


@router.post(
    "/reviews",
    response_model=Review,
    responses={200: {"content": {"text/html": {}}}},
    max_body_size=LARGEST_REVIEW_BODY,
)
def review_holdings(
    request: ReviewRequest, query: Annotated[ReviewFormat, Query()], service: ServiceDependency
) -> Response:
    """Value up to 200 holdings, and say for each whether to keep it or switch. Nothing is stored, cached or logged."""
    with _in_private():
        answer = service.read(review, request, service.today())
        if query.format == "html":
            return HTMLResponse(handout(answer, asked_language() or "pt"), headers=_NOT_KEPT)
        return Response(answer.model_dump_json(), media_type="application/json", headers=_NOT_KEPT)


@router.post("/holdings", openapi_extra={"requestBody": _FILE_BODY}, max_body_size=LARGEST_FILE)
async def read_holdings_file(request: Request, response: Response) -> HoldingList:
    """Read a CSV or xlsx file, or pasted text, sent as the whole body. The answer can be posted to `/reviews`.

    The columns are `fund`, `amount` and `bought`, or their Portuguese names. Nothing is stored, cached or logged.
    """
    response.headers.update(_NOT_KEPT)
    data = await request.body()
    with _in_private():
        return await run_in_threadpool(holdings_of, "The table of holdings", data, asked_language())
