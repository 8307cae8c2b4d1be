"""What a caller may say about a statement. Command options are made from these, so this module imports little."""

from pydantic import Field

from fundpick.answers.queries import Query, Text


class ColumnChoice(Query):
    """Each gives the heading of the column to read, as `headings` lists it. An empty text reads no column."""

    fund_column: Text | None = Field(None, description="The column of the funds' CNPJs, or else of their names.")
    name_column: Text | None = Field(None, description="The column of the funds' names, beside that of their CNPJs.")
    subclass_column: Text | None = Field(None, description="The column of CVM's ids of the subclasses.")
    client_column: Text | None = Field(None, description="The column of the clients' names.")
    account_column: Text | None = Field(None, description="The column that tells apart clients with one name.")
    amount_column: Text | None = Field(None, description="The column of the reais that were paid, or that moved.")
    unit_cost_column: Text | None = Field(None, description="The column of the reais that were paid for each unit.")
    bought_column: Text | None = Field(None, description="The column of the days of the purchases or movements.")
    quota_column: Text | None = Field(None, description="The column of the quotas that priced the purchases.")
    value_column: Text | None = Field(None, description="The column of the values, before tax.")
    net_value_column: Text | None = Field(
        None, description="The column of the values after tax, read for lack of those."
    )
    units_column: Text | None = Field(None, description="The column of the numbers of units.")
    valued_on_column: Text | None = Field(None, description="The column of the days of the values.")
    tax_paid_column: Text | None = Field(None, description="The column of the come-cotas that was paid.")
    tax_regime_column: Text | None = Field(None, description="The column of the tax regimes.")
    kind_column: Text | None = Field(None, description="The column that tells purchases from redemptions.")
    redeemed_column: Text | None = Field(None, description="The column of the reais redeemed, if they have their own.")

    @property
    def overrides(self) -> dict[str, str]:
        chosen = {name: getattr(self, name) for name in ColumnChoice.model_fields}
        return {name.removesuffix("_column"): heading for name, heading in chosen.items() if heading is not None}


ROLES = tuple(name.removesuffix("_column") for name in ColumnChoice.model_fields)
