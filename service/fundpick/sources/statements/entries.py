"""What a line of a statement says: an asset, a movement or a total."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from fundpick.quant.vocabulary import TaxRegime
from fundpick.sources.statements.words import Kind


@dataclass(frozen=True, slots=True)
class Fault:
    code: str  # The catalogue's text is `faulty.` and this.
    column: str = ""
    cell: str = ""


@dataclass(slots=True)
class Entry:
    sheet: str | None
    line: int
    table: int
    text: str = ""
    fund: str | None = None  # This is its CNPJ.
    subclass: str | None = None
    client: str | None = None
    account: str | None = None
    custodian: str | None = None  # This is the bank or the broker that holds it.
    section: str = ""  # This is the last title above it that was not understood, and so may be a client's name.
    titled_account: str | None = None  # Unlike a column's account, it does not split a client who is named.
    taxpayer: str | None = None  # This is the CPF in the title above it.
    kind: Kind | None = None  # Only the rows of a table of movements have one.
    takes_all: bool = False  # The row calls itself a total redemption.
    partly_redeemed: bool = False  # `amount` was paid for more than is left.
    amount: float | None = None
    bought: date | None = None  # For a movement, this is its day.
    quota: float | None = None
    value: float | None = None
    net_value: float | None = None
    units: float | None = None
    units_held: float | None = None  # This is the balance after a movement.
    price: float | None = None  # This is the quota on `valued_on`.
    valued_on: date | None = None
    tax_paid: float | None = None
    tax_regime: TaxRegime | None = None
    asset: str | None = None  # What it seems to be, if it does not seem to be a fund that is served.
    total: Literal["stated", "possible"] | None = None
    opens_section: bool = False
    is_loose: bool = False  # It stands outside the columns of any table that was understood.
    left_out: str | None = None
    fault: Fault | None = None

    @property
    def worth(self) -> float | None:
        worth = next((each for each in (self.value, self.net_value, self.amount) if each is not None), None)
        return -worth if worth and self.kind in (Kind.REDEMPTION, Kind.COME_COTAS) else worth
