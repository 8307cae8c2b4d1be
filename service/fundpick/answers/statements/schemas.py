"""The shape of a statement that was read. It is also a valid body for a review and for a book."""

from typing import Any

from pydantic import Field

from fundpick.answers.base import Answer, Message
from fundpick.answers.funds.names import Candidate
from fundpick.answers.reviews.queries import Holding


class LeftOutEntry(Answer):
    """A row that holds money and is not a holding."""

    client: str | None = Field(description="The client's name.")
    account: str | None = Field(description="The client's account.")
    line: int = Field(description="The row's line in the file.")
    sheet: str | None = Field(description="The row's sheet, if the file is a workbook.")
    text: str = Field(description="What the row calls the asset.")
    value: float | None = Field(
        description="The row's value, or else its cost. Null if it cannot be read, or if another row counts it."
    )
    code: str = Field(description="Why the row was left out.", examples=["not_a_fund", "several_funds"])
    reason: Message = Field(description="The reason as a sentence, with what to do about it.")
    candidates: list[Candidate] = Field(description="Up to five funds that the row may mean, the likeliest first.")
    holding: dict[str, Any] | None = Field(
        description="The row as a holding, but for its `fund`: add the id of a candidate, and move it to `holdings`. "
        "Null if choosing a fund would not be enough."
    )


class Statement(Answer):
    holdings: list[Holding] = Field(description="The purchases and positions, after any redemptions and come-cotas.")
    left_out: list[LeftOutEntry] = Field(description="Every other row that holds money, apart from totals that agree.")
    columns: dict[str, str] = Field(
        description="The heading of the column that was read as each field. `FIELD_column` in the query overrules it.",
        examples=[{"fund": "Ativo", "amount": "Valor aplicado", "value": "Posição"}],
    )
    headings: list[str] = Field(description="All the headings that were found. A column with none is `column N`.")
    hidden_rows: int = Field(description="How many of the rows that were read are hidden in the workbook.")
    totals_checked: int = Field(description="How many of the file's totals and balances were found to agree.")
    messages: list[Message] = Field(description="What was assumed in reading the file.")
