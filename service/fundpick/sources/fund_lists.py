"""Reads a user's list of funds from a CSV or xlsx file."""

from typing import NamedTuple

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.sources.limits import MAX_UPLOAD_CELLS, check_size
from fundpick.sources.spellings import cnpj, typed_cnpj
from fundpick.sources.tables import Table, fold
from fundpick.sources.user_files import read_user_file

MAX_LIST_BYTES = 20 * 10**6
MAX_NAME_LENGTH = 200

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
_NAME_COLUMNS = ("nome_do_fundo", "fundo", "fundos", "fund", "funds", "nome", "name", "ativo", "produto")
_OTHER_PARTIES = ("gestor", "admin", "manager", "custodia", "distribuidor")


class ListedRow(NamedTuple):
    line: int
    cnpj: str | None
    name: str | None = None


def read_fund_list(name: str, data: bytes) -> list[ListedRow]:
    """Return each row's line, CNPJ and name. Any other text in a column of CNPJs is an error."""
    check_size(name, len(data), MAX_LIST_BYTES)
    table = read_user_file(name, data, (*_CNPJ_COLUMNS, *_FUND_COLUMNS, *_NAME_COLUMNS), most_cells=MAX_UPLOAD_CELLS)
    if table.rows.is_empty():
        raise RefusedFile.because(name, "file.no_funds")
    names = table.find(*_NAME_COLUMNS)
    column, rows = _fund_column(table, names), []
    for line, cell, fund_name in zip(table.lines, table.rows[column], table.rows[names or column], strict=True):
        fund = typed_cnpj(cell or "")
        if cell and not fund and not (column == names and sum(map(str.isalpha, cell)) > 1):
            advice = ". In a spreadsheet, format that column as text" if "e+" in cell.lower() else ""
            raise table.fault(column, cell, f"is not a CNPJ{advice}")
        rows.append(ListedRow(line, fund, None if fund or not fund_name else fund_name[:MAX_NAME_LENGTH]))
    return rows


def _fund_column(table: Table, names: str | None) -> str:
    """Find the funds' CNPJs by their header, or as the only column that holds CNPJs. Failing that, give `names`."""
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
    if names and not holding:
        return names
    if holding:
        raise RefusedFile.because(table.name, "file.several_cnpj_columns", columns=", ".join(holding[:5]))
    raise RefusedFile.because(table.name, "file.no_cnpj_column")
