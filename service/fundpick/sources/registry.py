"""Reads CVM's four registry files."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.quant.market.facts import EQUITY, TIMELINE
from fundpick.sources.archives import TEXT_SUFFIXES, members
from fundpick.sources.cvm_tables import read_cvm_table
from fundpick.sources.registry_facts import HISTORY, class_facts, classes_of, facts_of
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table
from fundpick.sources.user_files import read_user_file

# Each file is the origin of some facts. They are read in this order.
PATHS = {
    "classes": "FI/CAD/DADOS/registro_fundo_classe.zip",
    "history": "FI/CAD/DADOS/cad_fi_hist.zip",
    "unadapted": "FI/CAD/DADOS/cad_fi.csv",
    "terms": "FI/DOC/EXTRATO/DADOS/extrato_fi.csv",
}
FILE_NAMES = {origin: path.rpartition("/")[2] for origin, path in PATHS.items()}
FUND = ("CNPJ_FUNDO_CLASSE", "CNPJ_FUNDO")
KNOWN = (*FUND, "ID_Registro_Classe", "ID_Registro_Fundo")


@dataclass(frozen=True)
class Registry:
    facts: pl.DataFrame  # These have TIMELINE's columns.
    funds: list[str]  # These are the funds that it registers. Terms alone register none.
    rows_read: int
    row_counts: dict[str, int]  # These count the rows of each table.
    set_aside: Counter[str]


def origin_of(name: str) -> str:
    """Return the origin of a stored file, whose name is CVM's or has CVM's as its second part."""
    return next(origin for origin, own in FILE_NAMES.items() if own in name.split("/")[:2])


def kind_of(table: Table) -> tuple[str, str] | None:
    """Return the origin and the name of the registry table that has these columns."""
    for column, name in [
        ("CNPJ_Classe", "classe"),
        ("ID_Registro_Classe", "subclasse"),
        ("ID_Registro_Fundo", "fundo"),
    ]:
        if table.find(column):
            return "classes", name
    if not table.find(*FUND):
        return None
    if table.find("APLIC_MIN", "QT_DIA_CONVERSAO_COTA"):
        return "terms", "extrato"
    if table.find("DT_CONST", "DT_CANCEL"):
        return "unadapted", "cad_fi"
    dated = (name for name, (value, end) in HISTORY.items() if table.find(value, f"DT_INI_{end}"))
    return ("history", next(dated, "unused")) if table.find("DT_REG") else None


def read_registry(origin: str, name: str, body: bytes, *, from_cvm: bool) -> Registry:
    only = tuple(f"_{member}.csv" for member in HISTORY) if from_cvm and origin == "history" else TEXT_SUFFIXES
    tables: dict[str, Table] = {}
    for member, data in members(name, body, only):
        if from_cvm:
            table = read_cvm_table(member, data, skip_ragged=True)
        else:
            table = read_user_file(member, data, KNOWN, skip_ragged=True)
        kind = kind_of(table)
        if kind is None or kind[0] != origin:
            raise RefusedFile(member, f"it lacks the columns of CVM's {FILE_NAMES[origin]}")
        if table.ragged > max(1, table.rows.height // 20):
            raise RefusedFile(member, f"{table.ragged:,} of its rows have more or fewer fields than the header")
        if kind[1] in tables:
            raise RefusedFile(member, f"it repeats the table in {tables[kind[1]].name}")
        if kind[1] != "unused":
            tables[kind[1]] = table
    essential = {"classes": "classe", "history": "classe" if from_cvm else None}.get(origin)
    if essential and (essential not in tables or tables[essential].rows.is_empty()):
        raise RefusedFile(name, "it has no table of classes, or an empty one")

    ids = {
        kind: _fund_ids(table, strict=not from_cvm)
        for kind, table in tables.items()
        if kind not in ("fundo", "subclasse")
    }
    classed = (kind for kind in ("classe", "cad_fi") if kind in tables)
    equity = {fund for kind in classed for fund in ids[kind].filter(classes_of(tables[kind]) == EQUITY).drop_nulls()}
    if origin == "classes":
        parts = [class_facts(tables, ids["classe"])]
    else:
        parts = [
            facts_of(kind, tables[kind].filter(own.is_not_null()).tidy(), own.drop_nulls()) for kind, own in ids.items()
        ]
    facts = pl.concat([TIMELINE.to_frame(), *parts])
    row_counts = {kind: table.rows.height for kind, table in tables.items()}
    set_aside = Counter(
        not_a_cnpj=sum(own.null_count() for own in ids.values()),
        wrong_number_of_fields=sum(table.ragged for table in tables.values()),
    )
    return Registry(
        facts=facts,
        funds=[] if origin == "terms" else facts["fund_id"].unique().to_list(),
        rows_read=sum(row_counts.values()) + set_aside["wrong_number_of_fields"],
        row_counts=row_counts | ({"equity funds": len(equity)} if essential else {}),
        set_aside=+set_aside,
    )


def _fund_ids(table: Table, *, strict: bool) -> pl.Series:
    text = table.rows[table.need("CNPJ_Classe", *FUND)]
    ids = pl.select(cnpj(pl.lit(text))).to_series()
    # CVM's own files have a few blank or odd ids, so only a spreadsheet's rounding is worth refusing.
    if strict and (rounded := text.filter(ids.is_null() & text.str.contains(r"(?i)e\+"))).len():
        raise table.fault(text.name, rounded[0], "is not a CNPJ. In a spreadsheet, format that column as text")
    return ids
