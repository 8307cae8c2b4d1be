"""Names and reads CVM's files of daily quotes."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from fundpick.errors import RefusedFile
from fundpick.quant.market.calendar import month_start
from fundpick.sources.archives import members
from fundpick.sources.cvm_tables import read_cvm_table
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table
from fundpick.sources.user_files import read_user_file

FOLDER = "FI/DOC/INF_DIARIO/DADOS"
FUND = ("CNPJ_FUNDO_CLASSE", "CNPJ_FUNDO")
DAY = "DT_COMPTC"
AMOUNTS = {
    "portfolio_value": "VL_TOTAL",
    "quota": "VL_QUOTA",
    "net_assets": "VL_PATRIM_LIQ",
    "subscriptions": "CAPTC_DIA",
    "redemptions": "RESG_DIA",
    "shareholders": "NR_COTST",
}
MAX_USUAL_QUOTA = 1e9  # A Brazilian spreadsheet can read 27.503335800000 as 27 trillion.
MIN_ROWS_JUDGED = 100  # A new month may begin with a few rows of zeros, filed on a holiday.
MAX_UNREADABLE_SHARE = 0.001
NO_QUOTES = pl.DataFrame(
    schema=dict.fromkeys(["fund_id", "subclass_id", "regime"], pl.String)
    | {"day": pl.Date}
    | dict.fromkeys(AMOUNTS, pl.Float64)
)


@dataclass(frozen=True)
class QuoteFile:
    months: dict[date, pl.DataFrame]  # These have the columns of NO_QUOTES.
    row_counts: dict[str, int]  # These count all rows by month, those set aside included.
    set_aside: Counter[str]


def monthly_name(month: date) -> str:
    return f"inf_diario_fi_{month:%Y%m}.zip"


def monthly_path(month: date) -> str:
    return f"{FOLDER}/{monthly_name(month)}"


def yearly_path(month: date) -> str:
    return f"{FOLDER}/HIST/inf_diario_fi_{month:%Y}.zip"


def months_of(name: str) -> list[date]:
    """Return the months that a quote file of CVM's covers, going by its name. Any other name covers none."""
    if not (found := re.fullmatch(r"inf_diario_fi_(20\d\d)(0[1-9]|1[0-2])?\.zip", name)):
        return []
    return [date(int(found[1]), month, 1) for month in ([int(found[2])] if found[2] else range(1, 13))]


def filed_days(name: str, body: bytes) -> pl.DataFrame:
    """Return each fund and day that a user's quote file has a row for."""
    tables = (_read_table(name, member, data, from_cvm=False) for member, data in members(name, body))
    keys = (pl.select(fund_id=_fund_ids(table, strict=False), day=table.dates(table.need(DAY))) for table in tables)
    return pl.concat(keys).unique()


def read_quote_file(name: str, body: bytes, first: date, last: date, *, from_cvm: bool) -> QuoteFile:
    """Read the rows from `first` to `last`, out of a zip or a CSV."""
    parts: dict[date, list[pl.DataFrame]] = {}
    row_counts, set_aside = Counter[str](), Counter[str]()
    for member, data in members(name, body):
        table = _read_table(name, member, data, from_cvm=from_cvm)
        del data
        ids, days = _fund_ids(table, strict=not from_cvm), table.dates(table.need(DAY))
        if days.has_nulls():
            raise table.fault(table.need(DAY), table.rows[table.need(DAY)].filter(days.is_null())[0], "is not a date")
        for day, count in days.value_counts().iter_rows():
            row_counts[f"{day:%Y-%m}"] += count
        wanted, in_period = ids.is_not_null(), days.is_between(first, last)
        set_aside["not_a_cnpj"] += ids.null_count()
        set_aside["outside_the_period"] += int((wanted & ~in_period).sum())
        keep = wanted & in_period
        rows = _typed(table.filter(keep), ids.filter(keep), days.filter(keep), lenient=from_cvm)
        set_aside["not_a_number"] += int(keep.sum()) - rows.height
        if not from_cvm:  # An empty quota must not replace a stored one.
            set_aside["no_quota"] += rows["quota"].null_count()
            rows = rows.drop_nulls("quota")
        elif rows["quota"].null_count() > rows.height / 2:
            raise RefusedFile(member, f"its column {AMOUNTS['quota']} is mostly empty")
        if (rows["quota"] > MAX_USUAL_QUOTA).sum() > rows.height / 2:
            raise RefusedFile(member, "its quotas have lost their decimal point. Load the file as CVM published it")
        if (rows["quota"] <= 0).sum() > max(rows.height / 2, MIN_ROWS_JUDGED):
            raise RefusedFile(member, f"its column {AMOUNTS['quota']} is mostly zero or negative")
        for month in rows["day"].unique().dt.month_start().unique():
            within = rows["day"].is_between(month, month_start(month, 1), closed="left")
            parts.setdefault(month, []).append(rows.filter(within))
    if not row_counts and not months_of(name):  # CVM publishes a new month before it has rows.
        raise RefusedFile(name, "it holds no rows")
    months = {month: pl.concat(parts[month]) for month in sorted(parts)}
    return QuoteFile(months, dict(row_counts), +set_aside)


def _read_table(name: str, member: str, data: bytes, *, from_cvm: bool) -> Table:
    """A user's zip that still has CVM's name and header is read as a download is, which is three times as fast."""
    if from_cvm or (months_of(name) and re.match(rb"(TP_FUNDO\w*;)?CNPJ_FUNDO[A-Z_;]+\r\n", data)):
        return read_cvm_table(member, data)
    return read_user_file(member, data, [*FUND, DAY])


def _fund_ids(table: Table, *, strict: bool) -> pl.Series:
    """Read the column of CNPJs. A fund's rows come together, so each run of them is read once."""
    text = table.rows[table.need(*FUND)]
    runs = text.rle().struct.unnest().with_columns(id=cnpj(pl.col("value")))
    if strict and runs["id"].has_nulls():
        cause = "is not a CNPJ. In a spreadsheet, format that column as text"
        raise table.fault(text.name, runs["value"].filter(runs["id"].is_null())[0], cause)
    return runs["id"].gather(np.repeat(np.arange(runs.height), runs["len"].to_numpy()))


def _typed(table: Table, ids: pl.Series, days: pl.Series, *, lenient: bool) -> pl.DataFrame:
    """If `lenient`, leave out a rare row with an unreadable amount, so that one fund's typo blocks no other."""
    # Without its own column, the subclasses of one class could not be told apart.
    subclass = table.need("ID_SUBCLASSE") if table.find(FUND[0]) else table.find("ID_SUBCLASSE")
    labels = {"subclass_id": subclass, "regime": table.find("TP_FUNDO_CLASSE", "TP_FUNDO")}
    columns = [table.need(column) for column in AMOUNTS.values()]
    amounts, filed = table.numbers(columns, strict=not lenient), table.rows[columns]
    if lenient and not amounts.null_count().equals(filed.null_count()):
        misread = (amounts[name].is_null() & filed[name].is_not_null() for name in columns)
        readable = ~pl.select(pl.any_horizontal(misread)).to_series()
        keep = readable if (~readable).sum() <= MAX_UNREADABLE_SHARE * len(readable) else readable | True
        return _typed(table.filter(keep), ids.filter(keep), days.filter(keep), lenient=False)
    amounts.columns = list(AMOUNTS)
    text = {name: _label(table.rows[column]) if column else pl.lit("") for name, column in labels.items()}
    return amounts.with_columns(fund_id=ids, day=days, **text).select("fund_id", *labels, "day", *AMOUNTS)


def _label(cells: pl.Series) -> pl.Series:
    """Normalise text that is part of a row's key, so that another case, dash or space does not make a new row."""
    filed = cells.unique().drop_nulls()
    plain = (
        filed.str.normalize("NFKC").str.replace_all(r"\p{Pd}", "-").str.to_uppercase().str.strip_chars().str.head(40)
    )
    if plain.equals(filed):
        return cells.fill_null("")
    return cells.replace_strict(filed, plain, default="", return_dtype=pl.String)
