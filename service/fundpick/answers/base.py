"""What every answer is built from."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Generic, Self, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, RowMapping

from fundpick.answers.queries import Paged, Span
from fundpick.errors import NotFound
from fundpick.sources.fund_names import short_name
from fundpick.store.tables.market import funds
from fundpick.texts import Value, text

Item = TypeVar("Item")

SIMULATED_PREFIX = "SIMULATED "  # the simulator starts every name with it, so the mark survives any way of loading


class Answer(BaseModel):
    """Written as JSON, a NaN or an infinity is null."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Message(Answer):
    """A sentence in English, with the code and values from which a client can write it in another language."""

    code: str = Field(description="The text's stable name in the catalogue at `/static/texts.json`.")
    values: dict[str, Value] = Field(description="What fills the text's placeholders.")
    detail: str = Field(description="The sentence in English.")

    @classmethod
    def of(cls, code: str, /, **values: Value) -> Self:
        return cls(code=code, values=values, detail=text(code, values))


class MarketAnswer(Answer):
    simulated: bool = Field(description="The market is invented: no figure here is real.")


class Page(MarketAnswer, Generic[Item]):
    total: int = Field(description="Items in the whole list, before `limit` and `offset`.")
    items: list[Item]


class FundName(Answer):
    id: str = Field(description="The CNPJ's 14 characters.", examples=["11222333000181"])
    cnpj: str = Field(description="The same, masked.", examples=["11.222.333/0001-81"])
    subclass_id: str | None = Field(description="The subclass whose quotes stand for the fund, if it has any.")
    name: str | None = Field(description="Today's name.")
    short_name: str = Field(description="Today's name without its legal form, or the CNPJ if no name is known.")
    manager: str | None = Field(description="Today's manager.")

    @classmethod
    def of(cls, row: Any) -> Self:
        """From a mapping with `fund_id` and the other fields."""
        id_ = row["fund_id"]
        cnpj = f"{id_[:2]}.{id_[2:5]}.{id_[5:8]}/{id_[8:12]}-{id_[12:]}"
        names = {"id": id_, "cnpj": cnpj, "short_name": short_name(row["name"] or "") or cnpj}
        return cls(**{**row, **names, "subclass_id": row.get("subclass_id") or None})


def is_simulated(connection: Connection) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(funds.c.name.startswith(SIMULATED_PREFIX)))))


def paged(
    connection: Connection, select: sa.Select[*tuple[Any, ...]], query: Paged
) -> tuple[int, Sequence[RowMapping]]:
    """The count of all the rows, and the page that was asked for."""
    total = connection.execute(sa.select(sa.func.count()).select_from(select.order_by(None).subquery())).scalar_one()
    return total, connection.execute(select.limit(query.limit).offset(query.offset)).mappings().all()


def span(query: Span) -> tuple[date, date]:
    start, end = query.start or date.min, query.end or date.max
    if start > end:
        raise NotFound(f"No day lies from start {start} to end {end}. Swap them.")
    return start, end
