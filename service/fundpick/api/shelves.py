"""The requests that read and change shelves."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from fundpick.answers.queries import Paged
from fundpick.answers.reading import read_answer
from fundpick.answers.shelves import reader
from fundpick.answers.shelves.names import load_shelf_from_rows
from fundpick.answers.shelves.queries import ShelfFunds, ShelfName
from fundpick.answers.shelves.schemas import Shelf, Shelves
from fundpick.api.limits import MAX_SHELF_BYTES
from fundpick.api.service import ServiceDependency, exported
from fundpick.sources.fund_lists import ListedRow, read_fund_list

router = APIRouter(tags=["Shelves"])
admin = APIRouter(tags=["Shelves"])
Name = Annotated[ShelfName, Path(description="The shelf's name. Capitals count.")]

_FILE = {
    "type": "string",
    "description": "A table with a column of CNPJs or of names.",
    "examples": ["cnpj\n11222333000181\n"],
}
_BODY = {
    "required": True,
    "content": {"application/json": {"schema": ShelfFunds.model_json_schema()}, "text/csv": {"schema": _FILE}},
}


@router.get("/shelves", response_model=Shelves)
def list_shelves(query: Annotated[Paged, Query()], service: ServiceDependency) -> Shelves | Response:
    """List the named lists of funds that the filter `shelf` can keep to."""
    return exported(service.read(reader.shelves, query), query)


@router.get("/shelves/{name}")
def get_shelf(name: Name, service: ServiceDependency) -> Shelf:
    """Get the ids of a shelf's funds. `/funds?shelf=NAME` gives their names and facts."""
    return service.read(reader.shelf, name)


async def _body(request: Request) -> bytes:
    return await request.body()


@admin.put("/shelves/{name}", max_body_size=MAX_SHELF_BYTES, openapi_extra={"requestBody": _BODY})
def put_shelf(
    name: Name, body: Annotated[bytes, Depends(_body)], request: Request, service: ServiceDependency
) -> Shelf:
    """Create or replace a shelf of up to 5,000 funds, from JSON or from a CSV or xlsx file of up to 1 MB."""
    is_json = "json" in request.headers.get("Content-Type", "").lower() or body.lstrip().startswith(b"{")
    if is_json:
        rows = [ListedRow(place, fund) for place, fund in enumerate(_json_funds(body), 1)]
    else:
        rows = read_fund_list("The file", body)
    with service.database.writing() as connection:
        return read_answer(connection, load_shelf_from_rows, name, rows)


def _json_funds(body: bytes) -> list[str]:
    try:
        return ShelfFunds.model_validate_json(body).funds
    except ValidationError as error:
        raise RequestValidationError([each | {"loc": ("body", *each["loc"])} for each in error.errors()]) from None


@admin.delete("/shelves/{name}", status_code=204)
def delete_shelf(name: Name, service: ServiceDependency) -> None:
    """Remove a shelf."""
    with service.database.writing() as connection:
        reader.remove_shelf(connection, name)
