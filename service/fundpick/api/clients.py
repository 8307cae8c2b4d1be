"""The routes that are sent clients' holdings. Nothing of those is stored, cached or logged."""

import traceback
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from fundpick.answers.base import Answer
from fundpick.answers.books import files
from fundpick.answers.books.queries import BookFormat, BookRequest
from fundpick.answers.books.reader import book
from fundpick.answers.books.schemas import Book
from fundpick.answers.reviews.handout import handouts
from fundpick.answers.reviews.queries import ReviewFormat, ReviewRequest
from fundpick.answers.reviews.reader import review
from fundpick.answers.reviews.schemas import Review
from fundpick.answers.statements.queries import ColumnChoice
from fundpick.answers.statements.reader import statement
from fundpick.answers.statements.schemas import Statement
from fundpick.api.limits import MAX_BOOK_BYTES, MAX_JSON_VALUES, MAX_REVIEW_BYTES
from fundpick.api.service import ServiceDependency
from fundpick.errors import FundpickError, TooLarge
from fundpick.sources.archives import bundle
from fundpick.sources.statements.reader import MAX_STATEMENT_BYTES, read_statement
from fundpick.texts import asked_language

_NOT_KEPT = {"Cache-Control": "no-store"}
_FILE_BODY = {
    "required": True,
    "content": {
        "text/csv": {"schema": {"type": "string"}, "example": "fund,amount,bought\n11222333000181,50000,2022-03-15\n"},
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    },
}


class _CountedRoute(APIRoute):
    """Counts a JSON body's values before it is parsed, since each two bytes of it can become a hundred."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def counted(request: Request) -> Response:
            if self.body_field and sum(map((await request.body()).count, (b",", b"{", b"["))) > MAX_JSON_VALUES:
                raise TooLarge.of("book.too_many_values", limit=MAX_JSON_VALUES)
            return await handle(request)

        return counted


router = APIRouter(tags=["Advice"], route_class=_CountedRoute)
heavy = APIRouter(tags=["Advice"], route_class=_CountedRoute)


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


def _json(answer: Answer) -> Response:
    return Response(answer.model_dump_json(), media_type="application/json", headers=_NOT_KEPT)


def _download(body: str | bytes, media_type: str, name: str) -> Response:
    headers = _NOT_KEPT | {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(body, media_type=media_type, headers=headers)


async def _body(request: Request) -> bytes:
    return await request.body()


@heavy.post(
    "/holdings", response_model=Statement, openapi_extra={"requestBody": _FILE_BODY}, max_body_size=MAX_STATEMENT_BYTES
)
def read_holdings_file(
    body: Annotated[bytes, Depends(_body)], query: Annotated[ColumnChoice, Query()], service: ServiceDependency
) -> Response:
    """Read a statement or a book of up to 20,000 rows: a CSV or xlsx file, or pasted text, sent as the whole body.

    The answer, whole, can be posted to `/reviews` and `/books`. Nothing is stored, cached or logged.
    """
    with _in_private():
        contents = read_statement("The file", body, asked_language(), query.overrides)
        return _json(service.read(statement, contents))


@router.post(
    "/reviews", response_model=Review, responses={200: {"content": {"text/html": {}}}}, max_body_size=MAX_REVIEW_BYTES
)
def review_holdings(
    request: ReviewRequest, query: Annotated[ReviewFormat, Query()], service: ServiceDependency
) -> Response:
    """Value up to 2,000 holdings of one client, and say for each whether to keep it or switch.

    Nothing is stored, cached or logged.
    """
    with _in_private():
        answer = service.read(review, request, service.today())
        if query.format == "html":
            return HTMLResponse(handouts([answer], asked_language() or "pt"), headers=_NOT_KEPT)
        return _json(answer)


@heavy.post(
    "/books",
    response_model=Book,
    responses={200: {"content": {"text/html": {}, "text/csv": {}, "application/zip": {}}}},
    max_body_size=MAX_BOOK_BYTES,
)
def review_book(request: BookRequest, query: Annotated[BookFormat, Query()], service: ServiceDependency) -> Response:
    """Review each client as `/reviews` would, and list them by the fees that they could save.

    Nothing is stored, cached or logged.
    """
    language = asked_language() or "pt"
    with _in_private():
        answer = service.read(book, request, service.today())
        match query.format:
            case "json":
                return _json(answer)
            case "html":
                return HTMLResponse(files.call_list_page(answer, language), headers=_NOT_KEPT)
            case "handouts":
                return HTMLResponse(files.all_handouts(answer, language), headers=_NOT_KEPT)
            case "csv":
                table = files.call_list_csv(answer, language, query.csv_locale)
                return _download(table, "text/csv", f"{files.CALL_LIST}-{answer.as_of}.csv")
            case "zip":
                packed = bundle(dict(files.book_files(answer, language, query.csv_locale)))
                return _download(packed, "application/zip", f"book-{answer.as_of}.zip")
