"""Reads a user's list of funds from a CSV or xlsx file."""

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources.limits import MAX_UPLOAD_CELLS, check_size
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table, fold
from fundpick.sources.user_files import read_user_file

MAX_LIST_BYTES = 20 * 10**6

# Where a file has several columns of CNPJs, the first of these names is the fund's.
_CNPJ_COLUMNS = (
    "cnpj_classe",
    "cnpj_da_classe",
    "cnpj_fundo_classe",
    "cnpj_fundo",
    "cnpj_do_fundo",
    "fund_cnpj",
    "cnpj",
)
_FUND_COLUMNS = ("fund_id", "fund", "funds", "fundo", "fundos", "id")  # These may hold names or codes instead.
_OTHER_PARTIES = ("gestor", "admin", "manager", "custodia", "distribuidor")


def read_fund_list(name: str, data: bytes) -> list[tuple[int, str | None]]:
    """Return each row's line and CNPJ, which is None if the cell is empty. Any other text there is an error."""
    check_size(name, len(data), MAX_LIST_BYTES)
    table = read_user_file(name, data, (*_CNPJ_COLUMNS, *_FUND_COLUMNS), most_cells=MAX_UPLOAD_CELLS)
    if table.rows.is_empty():
        raise RefusedFile(name, "it lists no funds")
    column = _fund_column(table)
    cells, ids = table.rows[column], table.rows.select(cnpj(pl.col(column))).to_series()
    if (faulty := cells.filter(cells.is_not_null() & ids.is_null())).len():
        advice = ". In a spreadsheet, format that column as text" if "e+" in faulty[0].lower() else ""
        raise table.fault(column, faulty[0], f"is not a CNPJ{advice}")
    return list(zip(table.lines, ids, strict=True))


def _fund_column(table: Table) -> str:
    """Find the column of the funds' CNPJs by its name, or else as the only one that holds CNPJs."""
    if named := table.find(*_CNPJ_COLUMNS):
        return named
    # A date or an amount can be padded into a CNPJ too, but it seldom has this many digits.
    is_cnpj = cnpj(pl.all()).is_not_null() & (pl.all().str.count_matches(r"\w") >= 11)
    shares = table.rows.select(is_cnpj.mean()).row(0, named=True)
    holding = [
        column
        for column, share in shares.items()
        if share >= 0.5 and not any(party in fold(column) for party in _OTHER_PARTIES)
    ]
    holding = [column for column in holding if fold(column) in map(fold, _FUND_COLUMNS)] or holding
    if len(holding) == 1:
        return holding[0]
    found = f"the columns {', '.join(holding[:5])} all hold CNPJs" if holding else "no column holds the funds' CNPJs"
    raise RefusedFile(table.name, f"{found}. Put the header CNPJ above the funds' own")
