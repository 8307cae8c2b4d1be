"""Decides which column of a table is read as what, from the headings and, where they leave a doubt, the cells."""

import re
from collections.abc import Mapping
from datetime import date

from fundpick.sources.spellings import typed_cnpj
from fundpick.sources.statements.cells import DATE, is_data, is_figure
from fundpick.sources.statements.costs import settle_cost
from fundpick.sources.statements.days import StatedDay
from fundpick.sources.statements.drafts import COSTS, Columns, Draft
from fundpick.sources.statements.histories import settle_date, settle_other_dates, settle_running_balance
from fundpick.sources.statements.layout import Block
from fundpick.sources.statements.words import (
    Kind,
    has_legal_form,
    is_category,
    kind_of,
    other_asset,
    plain_words,
    split_movement,
)

UNCLEAR = ("unclear_date", "unclear_cost", "unclear_balance")


def choose_columns(
    block: Block, overrides: Mapping[str, str], day: StatedDay | None, *, cnpj_is_owners: bool
) -> Columns:
    """`overrides` gives a heading by role, or "" for none. `day` is the statement's, if a title states it.

    A column that could be read in two ways gets a role of `UNCLEAR`.
    """
    table = Draft(block, overrides)
    settle_fund(table, cnpj_is_owners)
    settle_kind(table)
    settle_cost(table)
    settle_money(table)
    settle_date(table, day)
    settle_other_dates(table)
    settle_running_balance(table)
    return table.roles


def settle_fund(table: Draft, cnpj_is_owners: bool) -> None:
    """Leave `fund` on the CNPJs if there are any, and `name` on the names beside them."""
    if (invested := table.roles.pop("invested", None)) is not None:
        is_day, is_money = table.mostly(invested, DATE.match), table.mostly(invested, is_figure)
        # Beside a balance, "Aplicações" is the month's, and not the cost.
        is_flow = table.has("value", "net_value") and (table.has("redeemed") or _opening(table) is not None)
        if is_money and is_flow and table.roles.get("amount") == _opening(table) and "amount" not in table.overruled:
            table.roles.pop("amount", None)
        if not (is_money and is_flow):
            table.give("bought" if is_day else "amount" if is_money else "fund", invested)
    cnpj = table.roles.pop("cnpj", None)
    if cnpj is None:
        cnpj = next((at for at in table.unknown if table.mostly(at, typed_cnpj)), None)
    label = table.roles.pop("label", None)
    if table.mostly(label, kind_of):
        table.give("kind", label)
    elif label is not None and plain_words(table.block.headings[label]) in ("nome", "name"):
        # A fund has one CNPJ, so a name that stands beside several is a client's.
        table.give("client" if table.has("fund") or _has_several(table, label, cnpj) else "fund", label)
    elif table.has("fund") and table.mostly(table.roles["fund"], is_category) and "fund" not in table.overruled:
        if label is not None:  # "Produto" says "Fundos", and "Descrição" says which.
            table.roles["type"], table.roles["fund"] = table.roles["fund"], label
    else:
        table.give("name" if table.has("fund") else "fund", label)
    first = next((at for at in range(len(table.block.headings)) if table.cells(at)), None)
    is_free = first in table.unknown or (first == table.roles.get("type") and cnpj is None)
    if is_free and table.mostly(first, lambda cell: not is_data(cell) and not kind_of(cell)):
        # A block's header may open with the block's own name, above the names of its funds.
        table.give("fund", first)
    if not table.has("fund"):
        table.give("fund", next((at for at in table.unknown if table.mostly(at, has_legal_form)), None))
    # A fund has one manager and one administrator, so other CNPJs that differ beside it are its owners'.
    for at, heading in enumerate(table.block.headings):
        if cnpj not in (None, at) and plain_words(heading) == "cnpj" and _has_several(table, cnpj, at):
            table.give("account", at)
    if cnpj is not None and cnpj_is_owners and table.has("fund"):
        table.give("account", cnpj)
    elif cnpj is not None and "fund" not in table.overruled | table.banned:
        table.give("name", table.roles.pop("fund", None))
        table.roles["fund"] = cnpj


def _opening(table: Draft) -> int | None:
    """Return the column of the balance with which a period opened."""
    headings = list(map(plain_words, table.block.headings))
    dated = [at for at, heading in enumerate(headings) if table.heading_day(at) > date.min]
    named = (at for at, each in enumerate(headings) if re.search(r"(saldo|valor|posicao).* (anterior|inicial)", each))
    return next(named, min(dated, key=table.heading_day) if len(dated) > 1 else None)


def _has_several(table: Draft, column: int | None, cnpj: int | None) -> bool:
    """Tell whether a cell of this column stands beside several CNPJs of the other."""
    pairs = {(line.at(column), fund) for line in table.lines if (fund := typed_cnpj(line.at(cnpj)))}
    return len(pairs) > len({name for name, _ in pairs})


def settle_kind(table: Draft) -> None:
    """Find the column that tells purchases from redemptions. "Tipo" may do that, or give the asset's class."""
    kind = table.roles.get("type")
    if (
        table.has("value")
        and "kind" not in table.overruled
        and not any(map(kind_of, table.cells(table.roles.get("kind"))))
    ):
        table.roles.pop("kind", None)
    is_position = table.has("value", "net_value") and not table.has("money")
    if kind is not None and not table.has("kind"):
        words = set(table.cells(kind))
        is_bare = plain_words(table.block.headings[kind]) in ("tipo", "type")
        names_assets = any(is_category(word) or other_asset(word) for word in words)
        moves = any(kind_of(word) and not is_category(word) for word in words)
        if moves or (is_bare and words and not names_assets and not table.has("value", "net_value")):
            table.give("kind", table.roles.pop("type"))
    for at in [] if is_position else table.unknown:
        written = set(table.cells(at))
        # "Resgate via app" is no known movement, but beside "Aplicação via app" it must not pass for a purchase.
        openings = {kind_of(split_movement(cell)[0]) for cell in written}
        others = set(map(kind_of, written)) - {None, Kind.PURCHASE}
        if (others or {Kind.PURCHASE, Kind.REDEMPTION} <= openings) and at not in table.roles.values():
            table.give("kind", at)


def settle_money(table: Draft) -> None:
    """A bare "Valor" is what was paid, unless another column gives that, or no column gives a day of purchase."""
    money = table.roles.pop("money", None)
    if table.has("kind") and table.has("date", "bought"):
        for role in ("value", "net_value"):
            heading = plain_words(table.block.headings[table.roles[role]]) if table.has(role) else ""
            is_balance = role in table.overruled or re.search("saldo|posicao|atual", heading)
            if money is None and not table.has("amount") and not is_balance:
                money = table.roles.pop(role, None)
        table.give("amount", money)
        return
    is_dated_value = table.has("valued_on") or (table.has("bought") and table.has("date"))
    is_paid = not table.has(*COSTS) and table.has("bought", "date")
    if is_paid and (table.has("value", "net_value") or not is_dated_value):
        table.give("amount", money)
    elif money is not None and not table.has("value"):
        table.give("value", money)
        table.value_is_bare = True
    if not table.has("units"):
        table.give("units", table.roles.pop("units_held", None))
