"""The parts that all answers share."""

from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, computed_field

from fundpick.answers.queries import Span
from fundpick.errors import NotFound
from fundpick.quant.vocabulary import Group
from fundpick.sources.fund_names import short_name
from fundpick.texts import Value, text


class Answer(BaseModel):
    """The base of every answer. When it is written as JSON, a NaN or an infinity becomes null."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Message(Answer):
    """A sentence, with the code and values from which a client can write it in another language."""

    code: str = Field(description="The text's stable name in the catalogue at `/static/texts.json`.")
    values: dict[str, Value] = Field(description="The values that fill the text's placeholders.")

    @computed_field(description="The sentence, in the language that `language` asks for.")  # type: ignore[prop-decorator]
    @property
    def detail(self) -> str:
        # It is written when it is read, so that a message in a cache serves readers of both languages.
        return text(self.code, self.values)

    @classmethod
    def of(cls, code: str, /, **values: Value) -> Self:
        return cls(code=code, values=values)


class MarketAnswer(Answer):
    """An answer about the stored market. `reading.read_answer` fills in its mark."""

    simulated: bool = Field(False, description="Whether the market is invented, so that no figure here is real.")


class Page[Item](MarketAnswer):
    total: int = Field(description="The number of items in the whole list, before `limit` and `offset` apply.")
    items: list[Item] = Field(description="The items of this page.")


class FundName(Answer):
    id: str = Field(description="The fund's id, which is the 14 characters of its CNPJ.", examples=["11222333000181"])
    cnpj: str = Field(description="The fund's CNPJ, with its punctuation.", examples=["11.222.333/0001-81"])
    subclass_id: str | None = Field(description="The subclass whose quotes stand for the fund, if it has any.")
    name: str | None = Field(description="The fund's name today.")
    short_name: str = Field(description="The fund's name without its legal form, or its CNPJ if no name is known.")
    manager: str | None = Field(description="The name of the fund's manager today.")
    group: Group | None = Field(description="The fund's group today. Null if no group takes its class, as for a FIDC.")

    @classmethod
    def of(cls, row: Any) -> Self:
        """Make one from a mapping with `fund_id` and the other fields."""
        id_ = row["fund_id"]
        cnpj = f"{id_[:2]}.{id_[2:5]}.{id_[5:8]}/{id_[8:12]}-{id_[12:]}"
        names = {"id": id_, "cnpj": cnpj, "short_name": short_name(row["name"] or "") or cnpj}
        return cls(**{"group": None, **row, **names, "subclass_id": row.get("subclass_id") or None})


def span(query: Span) -> tuple[date, date]:
    start, end = query.start or date.min, query.end or date.max
    if start > end:
        raise NotFound.of("span.reversed", start=start, end=end)
    return start, end
