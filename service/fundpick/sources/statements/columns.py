"""Decides which column of a table is read as what, from the headings and, where they leave a doubt, the cells."""

import math
import re
from bisect import bisect
from collections.abc import Callable, Mapping
from datetime import date

from fundpick.sources.spellings import typed_cnpj
from fundpick.sources.statements.cells import DATE, is_data, is_empty, is_figure, likeliest_day, likeliest_numbers
from fundpick.sources.statements.costs import role_of_costs
from fundpick.sources.statements.days import StatedDay, day_in
from fundpick.sources.statements.headings import meaning_of
from fundpick.sources.statements.histories import DatedRow, role_of_dates
from fundpick.sources.statements.layout import Block
from fundpick.sources.statements.words import (
    Kind,
    is_category,
    is_total,
    kind_of,
    other_asset,
    plain_words,
    split_movement,
)

COSTS = ("amount", "unit_cost")
UNCLEAR = ("unclear_date", "unclear_cost")

type Columns = dict[str, int]  # This gives the place of the column that has each role.


def choose_columns(
    block: Block, overrides: Mapping[str, str], day: StatedDay | None, *, cnpj_is_owners: bool
) -> Columns:
    """`overrides` gives a heading by role, or "" for none. `day` is the statement's, if a title states it.

    A column that could be read in two ways gets a role of `UNCLEAR`.
    """
    table = _Table(block, overrides)
    table.settle_fund(cnpj_is_owners)
    table.settle_kind()
    table.settle_cost()
    table.settle_money()
    table.settle_date(day)
    table.settle_month()
    return table.roles


class _Table:
    def __init__(self, block: Block, overrides: Mapping[str, str]) -> None:
        self.block = block
        self.lines = [
            line
            for line in block.lines
            if len(line.filled) > 1
            and any(is_figure(cell) or is_data(cell) for cell in line.cells)
            and not is_total(line.filled[0])
        ]
        places = range(len(block.headings))
        by_name = {plain_words(block.heading(at)): at for at in reversed(places)}
        self.banned = {role for role, heading in overrides.items() if not heading}
        self.roles: Columns = {
            role: by_name[plain_words(heading)]
            for role, heading in overrides.items()
            if heading and plain_words(heading) in by_name
        }
        self.overruled = set(self.roles)
        self.value_is_bare = False  # "Data" and "Valor" belong together, as "Data" and "Valor aplicado" do.
        meanings = {at: meaning_of(block.headings[at]) for at in places if at not in self.roles.values()}
        self.unknown = [at for at, meaning in meanings.items() if not meaning and self.cells(at)]
        known = [(meaning, at) for at, meaning in meanings.items() if meaning and meaning[0] != "other"]
        # Of "Saldo em 31/08/2023" and "Saldo em 29/09/2023", the later is read.
        for (meaning, _), at in sorted(known, key=lambda each: (-self._heading_day(each[1]).toordinal(), each[0][1])):
            self.give(meaning, at)
        if not block.has_header:
            self._guess_from_cells()

    def _heading_day(self, column: int) -> date:
        return day_in(self.block.headings[column]) or date.min

    def cells(self, column: int | None) -> list[str]:
        return [cell for line in self.lines if not is_empty(cell := line.at(column))]

    def first_of(self, *roles: str) -> int | None:
        return next((self.roles[role] for role in roles if role in self.roles), None)

    def numbers(self, column: int | None) -> list[float]:
        return likeliest_numbers([line.at(column) for line in self.lines])

    def mostly(self, column: int | None, test: Callable[[str], object]) -> bool:
        cells = self.cells(column)[:200]
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    def give(self, role: str, column: int | None) -> None:
        """Give a column this role, unless another has it or the caller wants none to."""
        if column is not None and role not in self.roles and role not in self.banned:
            self.roles[role] = column

    def has(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def _guess_from_cells(self) -> None:
        """With no header, only a fund, an amount and a date can be told apart."""
        if len(self.unknown) == 3 and not self.roles:
            fund, *others = self.unknown
            for day, amount in (others, others[::-1]):
                if self.mostly(day, DATE.match) or (
                    self.mostly(day, likeliest_day) and not self.mostly(amount, likeliest_day)
                ):
                    self.roles = {"fund": fund, "bought": day, "amount": amount}
                    self.unknown = []

    def settle_fund(self, cnpj_is_owners: bool) -> None:
        """Leave `fund` on the CNPJs if there are any, and `name` on the names beside them."""
        if (invested := self.roles.pop("invested", None)) is not None:
            is_day, is_money = self.mostly(invested, DATE.match), self.mostly(invested, is_figure)
            # Beside a balance, "Aplicações" is the month's, and not the cost.
            is_flow = self.has("value", "net_value") and (self.has("redeemed") or self._opening() is not None)
            if is_money and is_flow and self.roles.get("amount") == self._opening() and "amount" not in self.overruled:
                self.roles.pop("amount", None)
            if not (is_money and is_flow):
                self.give("bought" if is_day else "amount" if is_money else "fund", invested)
        cnpj = self.roles.pop("cnpj", None)
        if cnpj is None:
            cnpj = next((at for at in self.unknown if self.mostly(at, typed_cnpj)), None)
        label = self.roles.pop("label", None)
        if self.mostly(label, kind_of):
            self.give("kind", label)
        elif label is not None and plain_words(self.block.headings[label]) in ("nome", "name"):
            self.give("client" if self.has("fund") or self._names_people(label, cnpj) else "fund", label)
        elif self.has("fund") and self.mostly(self.roles["fund"], is_category) and "fund" not in self.overruled:
            if label is not None:  # "Produto" says "Fundos", and "Descrição" says which.
                self.roles["type"], self.roles["fund"] = self.roles["fund"], label
        else:
            self.give("name" if self.has("fund") else "fund", label)
        first = next((at for at in range(len(self.block.headings)) if self.cells(at)), None)
        is_free = first in self.unknown or (first == self.roles.get("type") and cnpj is None)
        if is_free and self.mostly(first, lambda cell: not is_data(cell) and not kind_of(cell)):
            # A block's header may open with the block's own name, above the names of its funds.
            self.give("fund", first)
        if cnpj is not None and cnpj_is_owners and self.has("fund"):
            self.give("account", cnpj)
        elif cnpj is not None and "fund" not in self.overruled | self.banned:
            self.give("name", self.roles.pop("fund", None))
            self.roles["fund"] = cnpj

    def _opening(self) -> int | None:
        """Return the column of the balance with which a period opened."""
        headings = list(map(plain_words, self.block.headings))
        dated = [at for at, heading in enumerate(headings) if self._heading_day(at) > date.min]
        named = (
            at for at, each in enumerate(headings) if re.search(r"(saldo|valor|posicao).* (anterior|inicial)", each)
        )
        return next(named, min(dated, key=self._heading_day) if len(dated) > 1 else None)

    def _names_people(self, label: int, cnpj: int | None) -> bool:
        """A fund has one name, so a name that stands beside several CNPJs is a client's."""
        pairs = {(line.at(label), fund) for line in self.lines if (fund := typed_cnpj(line.at(cnpj)))}
        return len(pairs) > len({name for name, _ in pairs})

    def settle_kind(self) -> None:
        """Find the column that tells purchases from redemptions. "Tipo" may do that, or give the asset's class."""
        kind = self.roles.get("type")
        if (
            self.has("value")
            and "kind" not in self.overruled
            and not any(map(kind_of, self.cells(self.roles.get("kind"))))
        ):
            self.roles.pop("kind", None)
        is_position = self.has("value", "net_value") and not self.has("money")
        if kind is not None and not self.has("kind"):
            words = set(self.cells(kind))
            is_bare = plain_words(self.block.headings[kind]) in ("tipo", "type")
            names_assets = any(is_category(word) or other_asset(word) for word in words)
            moves = any(kind_of(word) and not is_category(word) for word in words)
            if moves or (is_bare and words and not names_assets and not self.has("value", "net_value")):
                self.give("kind", self.roles.pop("type"))
        for at in [] if is_position else self.unknown:
            written = set(self.cells(at))
            # "Resgate via app" is no known movement, but beside "Aplicação via app" it must not pass for a purchase.
            openings = {kind_of(split_movement(cell)[0]) for cell in written}
            moves = set(map(kind_of, written)) - {None, Kind.PURCHASE} or {Kind.PURCHASE, Kind.REDEMPTION} <= openings
            if moves and at not in self.roles.values():
                self.give("kind", at)

    def settle_cost(self) -> None:
        """Beside a quantity, "Custo" may be one unit's. So is "Custo médio", unless the values say otherwise."""
        whole, average = self.roles.pop("cost", None), self.roles.pop("average_cost", None)
        column, quantity = (average if whole is None else whole), self.first_of("units", "units_held")
        if column is None or self.has(*COSTS):
            return
        if quantity is None or "unit_cost" in self.banned or None not in (whole, average):
            self.give("amount", whole)
            return
        costs, units = self.numbers(column), self.numbers(quantity)
        if self.has("money") and self.has("date", "bought"):
            rows = zip(costs, units, self.numbers(self.roles["money"]), strict=True)
            if all(math.isclose(cost * count, money, rel_tol=0.005) for cost, count, money in rows if cost):
                return  # "Valor" is what was paid, and is not rounded as a unit's cost is.
        values = self.numbers(self.first_of("value", "net_value", "money", "price"))
        if not self.has("value", "net_value", "money"):
            values = [price * count for price, count in zip(values, units, strict=True)]
        self.give(role_of_costs(costs, units, values) or ("unit_cost" if whole is None else "unclear_cost"), column)

    def settle_money(self) -> None:
        """A bare "Valor" is what was paid, unless another column gives that, or no column gives a day of purchase."""
        money = self.roles.pop("money", None)
        if self.has("kind") and self.has("date", "bought"):
            for role in ("value", "net_value"):
                heading = plain_words(self.block.headings[self.roles[role]]) if self.has(role) else ""
                is_balance = role in self.overruled or re.search("saldo|posicao|atual", heading)
                if money is None and not self.has("amount") and not is_balance:
                    money = self.roles.pop(role, None)
            self.give("amount", money)
            return
        likeliest_dayd_value = self.has("valued_on") or (self.has("bought") and self.has("date"))
        is_paid = not self.has(*COSTS) and self.has("bought", "date")
        if is_paid and (self.has("value", "net_value") or not likeliest_dayd_value):
            self.give("amount", money)
        elif money is not None and not self.has("value"):
            self.give("value", money)
            self.value_is_bare = True
        if not self.has("units"):
            self.give("units", self.roles.pop("units_held", None))

    def settle_date(self, day: StatedDay | None) -> None:
        """A bare "Data" dates the cost or the value, whichever has no other date."""
        if (column := self.roles.pop("date", None)) is None:
            return
        if self.has("kind", "valued_on") or (self.has(*COSTS) and not self.has("value", "net_value", "bought")):
            self.give("bought", column)
        elif self.has("bought") or not self.has(*COSTS):
            self.give("valued_on", column)
        else:
            role = role_of_dates(self._dated_rows(column), day, "valued_on" if self.value_is_bare else "bought")
            if self.banned & {"bought", "valued_on"}:
                role = "valued_on" if "bought" in self.banned else "bought"
            self.give(role or "unclear_date", column)

    def _dated_rows(self, column: int) -> list[DatedRow]:
        costs, values = self.numbers(self.first_of(*COSTS)), self.numbers(self.first_of("value", "net_value"))
        owner = [self.roles.get(role) for role in ("client", "account", "custodian", "fund", "subclass")]
        # Where no column names the fund, each title starts another.
        titles = (
            [] if self.has("fund") else [line.number for line in self.block.lines if not line.at(column)[:1].isdigit()]
        )
        return [
            DatedRow((bisect(titles, line.number), *map(line.at, owner)), day, cost, value)
            for line, cost, value in zip(self.lines, costs, values, strict=True)
            if (day := likeliest_day(line.at(column)) or day_in(line.at(column)))
        ]

    def settle_month(self) -> None:
        """A column "Mês" dates the values, unless another does or it gives the month's return."""
        month = self.roles.pop("month", None)
        if self.has("value", "net_value") and not self.has("kind", "bought") and self.mostly(month, day_in):
            self.give("valued_on", month)
