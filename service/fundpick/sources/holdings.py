"""Reads an investor's holdings from a table: the fund, the amount paid and the day of each purchase."""

from dataclasses import replace

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources import spellings
from fundpick.sources.limits import check_size
from fundpick.sources.tables import Table
from fundpick.sources.user_files import read_user_file

LARGEST_FILE = 10**6  # This is in bytes.
MOST_CELLS = 200_000  # Anyone who may read can send a file, and a small workbook can span a great many cells.

# Each column's names, with the most exact first. Letter case, accents and punctuation do not matter.
_FUND = ("cnpj", "cnpj do fundo", "cnpj fundo", "cnpj da classe", "fund cnpj", "fund_id", "fund", "fundo")
_PAID = ("valor aplicado", "valor investido", "valor da aplicação", "valor de compra", "amount", "amount paid")
_AMOUNT = tuple(f"{name}{unit}" for name in (*_PAID, "invested", "valor") for unit in ("", " (R$)", " (BRL)"))
_BOUGHT = (
    *("bought", "purchase date", "data da aplicação", "data de aplicação", "data aplicação"),
    *("data da compra", "data de compra", "data compra", "date", "data"),
)
_SUBCLASS = ("subclass", "subclass_id", "subclasse", "id_subclasse")
# A few plain words may go with it, as in "Resgate líquido". A fund's terms, such as "Resgate em D+30", do not match.
_REDEMPTION = (
    r"(?i)^((full|partial) )?(resgate|resg\.?|venda|amortiza[cç][aã]o|come.cotas|redemption|withdrawal|sale|sell)s?"
    r"([ -]+\pL+){0,3}$"
)


def read_holdings(name: str, data: bytes, most: int, *, brazilian: bool = False) -> pl.DataFrame:
    """Return `line`, `fund`, `amount`, `bought` and `subclass`. A row that cannot be read refuses the whole file."""
    check_size(name, len(data), LARGEST_FILE)
    table = read_user_file(name, data, [*_FUND, *_AMOUNT, *_BOUGHT, *_SUBCLASS], most_cells=MOST_CELLS)
    # A workbook's numbers come with a decimal point, whatever its author's language.
    table = replace(table, brazilian=brazilian and not data.startswith(b"PK\x03\x04"))
    if not 0 < table.rows.height <= most:
        raise RefusedFile(table.name, f"it has {table.rows.height:,} holdings, and a review takes from 1 to {most}")
    fund, amount, bought = _columns(table)
    subclass = table.find(*_SUBCLASS)
    holdings = table.rows.select(
        line=table.lines,
        fund=spellings.cnpj(pl.col(fund)),
        amount=table.numbers([amount])[amount],
        bought=table.dates(bought),
        subclass=pl.col(subclass) if subclass else None,
    )
    faults = [
        (fund, holdings["fund"].is_null(), "is not a CNPJ"),
        (amount, holdings["amount"].fill_null(0) <= 0, "is not an amount paid. List purchases only, in reais"),
        (amount, table.rows[amount].str.contains(r"(?i)%|us\$"), "is not an amount in reais"),
        (bought, holdings["bought"].is_null(), "is not the day of a purchase"),
    ]
    # A statement may list its redemptions as positive amounts, marked in another column.
    faults += [
        (cells.name, cells.str.contains(_REDEMPTION), "is no purchase. List purchases only") for cells in table.rows
    ]
    for column, faulty, cause in faults:
        if faulty.any():
            raise table.fault(column, table.rows[column].filter(faulty)[0], cause)
    return holdings


def _columns(table: Table) -> tuple[str, str, str]:
    """Return the columns of the fund, the amount and the day. With no header, the CNPJ comes first."""
    if table.rows.columns == ["column 1", "column 2", "column 3"]:
        day_second = table.rows["column 2"].str.contains(r"\d[/-]\w+[/-]\d").all()
        return ("column 1", "column 3", "column 2") if day_second else ("column 1", "column 2", "column 3")
    fund, amount, bought = (table.find(*names) for names in (_FUND, _AMOUNT, _BOUGHT))
    if not (fund and amount and bought):
        needed = "the columns fund, amount and bought, or CNPJ, Valor aplicado and Data da aplicação"
        raise RefusedFile(table.name, f"it needs {needed}. It has {', '.join(table.rows.columns[:10])[:200]}")
    return fund, amount, bought
