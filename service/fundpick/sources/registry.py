"""CVM's four registry files, as facts about funds."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.quant.facts import EQUITY, TIMELINE
from fundpick.sources import registry_words as words
from fundpick.sources.archives import TEXT_SUFFIXES, members
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table, split_table

# By origin, in the order in which they are read.
PATHS = {
    "classes": "FI/CAD/DADOS/registro_fundo_classe.zip",
    "history": "FI/CAD/DADOS/cad_fi_hist.zip",
    "unadapted": "FI/CAD/DADOS/cad_fi.csv",
    "terms": "FI/DOC/EXTRATO/DADOS/extrato_fi.csv",
}
FUND = ("CNPJ_FUNDO_CLASSE", "CNPJ_FUNDO")
KNOWN = (*FUND, "ID_Registro_Classe", "ID_Registro_Fundo")

# By member of the history: the column with the value, and how the names of its two dates end.
HISTORY = {
    "classe": ("CLASSE", "CLASSE"),
    "sit": ("SIT", "SIT"),
    "denom_social": ("DENOM_SOCIAL", "DENOM_SOCIAL"),
    "gestor": ("GESTOR", "GESTOR"),
    "publico_alvo": ("PUBLICO_ALVO", "PUBLICO_ALVO"),
    "exclusivo": ("FUNDO_EXCLUSIVO", "ST_EXCLUSIVO"),
    "condom": ("CONDOM", "CONDOM"),
}
_ATTRIBUTES: dict[str, tuple[tuple[str, ...], Callable[[pl.Expr], pl.Expr]]] = {
    "name": (("Denominacao_Social", "DENOM_SOCIAL"), words.text),
    "fund_class": (("Classificacao", "CLASSE"), words.fund_class),
    "status": (("Situacao", "SIT"), words.status),
    "audience": (("Publico_Alvo",), words.audience),
    "exclusive": (("Exclusivo", "FUNDO_EXCLUSIVO"), words.yes),
    "closed_end": (("Forma_Condominio", "CONDOM"), words.closed_end),
    "category": (("Classificacao_Anbima", "CLASSE_ANBIMA"), words.text),
}
_LONG_AGO = date(1900, 1, 1)  # for a fact that comes with no date


@dataclass(frozen=True)
class Registry:
    facts: pl.DataFrame  # TIMELINE's columns, for tracked and equity funds; of others, only a class row's class
    equity_funds: list[str]
    rows_read: int
    row_counts: dict[str, int]  # by table
    other_funds: set[str]
    set_aside: Counter[str]


def kind_of(table: Table) -> tuple[str, str] | None:
    """The origin and the name of the registry table that has these columns."""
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


def read_registry(origin: str, name: str, body: bytes, tracked: pl.Series, *, from_cvm: bool) -> Registry:
    only = tuple(f"_{member}.csv" for member in HISTORY) if from_cvm and origin == "history" else TEXT_SUFFIXES
    tables: dict[str, Table] = {}
    for member, data in members(name, body, only):
        table = split_table(member, data, KNOWN, from_cvm=from_cvm, skip_ragged=True)
        kind = kind_of(table)
        if kind is None or kind[0] != origin:
            raise RefusedFile(member, f"it lacks the columns of CVM's {PATHS[origin].rpartition('/')[2]}")
        if table.ragged > max(1, table.rows.height // 20):
            raise RefusedFile(member, f"{table.ragged:,} of its rows have more or fewer fields than the header")
        if kind[1] in tables:
            raise RefusedFile(member, f"it repeats the table in {tables[kind[1]].name}")
        if kind[1] != "unused":
            tables[kind[1]] = table
    essential = {"classes": "classe", "history": "classe" if from_cvm else None}.get(origin)
    if essential and (essential not in tables or tables[essential].rows.is_empty()):
        raise RefusedFile(name, "it has no table of classes, or an empty one")

    ids = {kind: _fund_ids(table, strict=not from_cvm) for kind, table in tables.items() if kind not in _BY_REGISTRY_ID}
    classed = (kind for kind in ("classe", "cad_fi") if kind in tables)
    equity = {fund for kind in classed for fund in ids[kind].filter(_classes(tables[kind]) == EQUITY).drop_nulls()}
    funds = pl.Series(list(equity.union(tracked)), dtype=pl.String).implode()
    keep = {kind: ids[kind].is_in(funds).fill_null(False) for kind in ids}
    if origin == "classes":
        facts = [_class_facts(tables, ids["classe"], funds)]
    else:
        kept = {kind: (tables[kind].filter(keep[kind]).tidy(), ids[kind].filter(keep[kind])) for kind in ids}
        facts = [_READERS.get(kind, _history_facts)(kind, *kept[kind]) for kind in kept]
    row_counts = {kind: table.rows.height for kind, table in tables.items()}
    set_aside = Counter(
        not_an_equity_fund=sum(int((~mask).sum()) for mask in keep.values()),
        wrong_number_of_fields=sum(table.ragged for table in tables.values()),
    )
    return Registry(
        facts=pl.concat([TIMELINE.to_frame(), *facts]),
        equity_funds=sorted(equity),
        rows_read=sum(row_counts.values()) + set_aside["wrong_number_of_fields"],
        row_counts=row_counts | ({"equity funds": len(equity)} if origin != "terms" else {}),
        other_funds={fund for kind in ids for fund in ids[kind].filter(~keep[kind]).drop_nulls().unique().to_list()},
        set_aside=+set_aside,
    )


def _fund_ids(table: Table, *, strict: bool) -> pl.Series:
    text = table.rows[table.need("CNPJ_Classe", *FUND)]
    ids = pl.select(cnpj(pl.lit(text))).to_series()
    # CVM's own files have a few blank or odd ids, so only a spreadsheet's rounding is worth refusing.
    if strict and (rounded := text.filter(ids.is_null() & text.str.contains(r"(?i)e\+"))).len():
        raise table.fault(text.name, rounded[0], "is not a CNPJ. In a spreadsheet, format that column as text")
    return ids


def _classes(table: Table) -> pl.Series:
    return table.rows.select(words.fund_class(pl.col(table.need("Classificacao", "CLASSE")))).to_series()


def _values(table: Table, *attributes: str) -> dict[str, pl.Expr]:
    return {name: _ATTRIBUTES[name][1](pl.col(table.need(*_ATTRIBUTES[name][0]))) for name in attributes}


def _day(table: Table, *names: str) -> pl.Series:
    return table.dates(table.need(*names), strict=False)


def _manager(table: Table) -> dict[str, pl.Expr]:
    name, number = pl.col(table.need("GESTOR")), pl.col(table.need("CPF_CNPJ_GESTOR"))
    kind = pl.col(table.need("Tipo_Pessoa_Gestor", "PF_PJ_GESTOR"))
    return {"manager": words.text(name), "manager_id": words.company_id(number, kind)}


def _long(wide: pl.DataFrame, *, keep_empty: bool = False) -> pl.DataFrame:
    """A fact per cell. An empty cell says nothing, except that a person has no `manager_id`."""
    keys = ["fund_id", "subclass_id", "since"]
    wide = wide if "subclass_id" in wide else wide.with_columns(subclass_id=pl.lit(""))
    wide = wide.with_columns(pl.exclude(keys).cast(pl.String), pl.col("since").fill_null(_LONG_AGO))
    if "manager" in wide:
        wide = wide.with_columns(
            pl.when(pl.col("manager").is_not_null()).then(pl.col("manager_id").fill_null("")).alias("manager_id")
        )
    facts = wide.unpivot(index=keys, variable_name="attribute").select(TIMELINE.names())
    return (facts if keep_empty else facts.drop_nulls("value")).with_columns(pl.col("value").replace("", None))


def _one_row_each(wide: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Of a repeated key, the live row before the cancelled one, then the newest, whatever the order in the file."""
    ranked = wide.sort(pl.col("status").ne_missing("cancelled"), "since", pl.exclude("since"))
    return ranked.drop_nulls(keys).unique(keys, keep="last")


def _class_facts(tables: dict[str, Table], ids: pl.Series, funds: pl.Series) -> pl.DataFrame:
    table = tables["classe"]
    classes = table.rows.select(
        fund_id=ids,
        fund_key=pl.col(table.need("ID_Registro_Fundo")).str.strip_chars(),
        class_key=pl.col(table.need("ID_Registro_Classe")).str.strip_chars(),
        since=_day(table, "Data_Inicio"),
        status_since=_day(table, "Data_Inicio_Situacao"),
        constituted=_day(table, "Data_Constituicao"),
        **_values(table, *_ATTRIBUTES),
    )
    classes = _one_row_each(classes, "fund_id")
    if table := tables.get("fundo"):
        key = pl.col(table.need("ID_Registro_Fundo")).str.strip_chars()
        parents = table.rows.select(fund_key=key, adapted=_day(table, "Data_Adaptacao_RCVM175"), **_manager(table))
        parents = parents.sort(words.MANAGER_ORDER).unique("fund_key", keep="last")
        classes = classes.join(parents, on="fund_key", how="left")
        classes = classes.with_columns(since=pl.coalesce("adapted", "since")).drop("adapted")
    # Every fund's class is kept, even an empty one, so that its becoming equity is seen as a change.
    facts = [_long(classes.select("fund_id", "since", "fund_class"), keep_empty=True)]
    lines = [classes.filter(pl.col("fund_id").is_in(funds)).drop("fund_key", "fund_class")]
    if table := tables.get("subclasse"):
        subclasses = table.rows.select(
            class_key=pl.col(table.need("ID_Registro_Classe")).str.strip_chars(),
            subclass_id=pl.col(table.need("ID_Subclasse")).str.strip_chars().str.to_uppercase().replace("", None),
            since=_day(table, "Data_Inicio"),
            status_since=_day(table, "Data_Inicio_Situacao"),
            **_values(table, "status", "audience", "exclusive", "closed_end"),
        )
        subclasses = subclasses.join(lines[0].select("class_key", "fund_id", class_status="status"), on="class_key")
        # A subclass's fact comes before its class's, so it must not say "active" of a class in liquidation.
        status = pl.when(pl.col("status") != "active").then("status").otherwise(pl.lit(""))
        lines.append(
            _one_row_each(subclasses, "fund_id", "subclass_id").with_columns(status=status).drop("class_status")
        )
    for line in lines:
        facts.append(_long(line.drop("class_key", "status", "status_since")))
        since = pl.max_horizontal("since", "status_since")
        facts.append(_long(line.select(pl.col("^(fund_id|subclass_id|status)$"), since=since)))
    return pl.concat(facts)


def _history_facts(kind: str, table: Table, ids: pl.Series) -> pl.DataFrame:
    """From intervals, which may overlap, to the value in force from each start or end on."""
    column, ending = HISTORY[kind]
    attributes = [name for name, (columns, _) in _ATTRIBUTES.items() if column in map(str.upper, columns)]
    values = _values(table, *attributes) if attributes else _manager(table)
    registered = _day(table, "DT_REG")
    spans = table.rows.select(
        fund_id=ids,
        registered=registered,
        start=_day(table, f"DT_INI_{ending}").fill_null(registered).fill_null(_LONG_AGO),
        end=_day(table, f"DT_FIM_{ending}"),
        **values,
    )
    edges = pl.concat(spans.select("fund_id", since=edge) for edge in ("start", "end")).drop_nulls().unique()
    covers = (pl.col("start") <= pl.col("since")) & (pl.col("since") < pl.col("end")).fill_null(True)
    order = ["registered", "start", *(values if attributes else words.MANAGER_ORDER)]
    in_force = edges.join(spans, on="fund_id").filter(covers).sort(order).unique(["fund_id", "since"], keep="last")
    wide = edges.join(in_force, on=["fund_id", "since"], how="left").select("fund_id", "since", *values)
    # Other facts outlast their interval, but a fund whose class has ended is no longer equity.
    facts = _long(wide, keep_empty=kind == "classe")
    if kind == "classe":
        first = spans.group_by("fund_id").agg(
            since=pl.min("start"), constituted=pl.min_horizontal("registered", "start").min()
        )
        facts = pl.concat([facts, _long(first.filter(pl.col("constituted") > _LONG_AGO))])
    return facts


def _unadapted_facts(kind: str, table: Table, ids: pl.Series) -> pl.DataFrame:
    wide = table.rows.select(
        fund_id=ids,
        since=_day(table, "DT_REG"),
        constituted=_day(table, "DT_CONST"),
        class_since=_day(table, "DT_INI_CLASSE"),
        status_since=_day(table, "DT_INI_SIT"),
        **_values(table, *_ATTRIBUTES),
        **_manager(table),
    )
    wide = _one_row_each(wide, "fund_id")
    dated = {"fund_class": "class_since", "status": "status_since"}
    own_dates = (wide.select("fund_id", name, since=pl.coalesce(day, "since")) for name, day in dated.items())
    return pl.concat(map(_long, [wide.drop(*dated, *dated.values()), *own_dates]))


def _terms_facts(kind: str, table: Table, ids: pl.Series) -> pl.DataFrame:
    wide = words.terms(table).with_columns(
        fund_id=ids,
        since=_day(table, "DT_COMPTC"),
        category=table.rows.select(**_values(table, "category")).to_series(),
    )
    newest = wide.sort("since", maintain_order=True).unique("fund_id", keep="last")
    return _long(newest, keep_empty=True)


_BY_REGISTRY_ID = ("fundo", "subclasse")
_READERS = {"cad_fi": _unadapted_facts, "extrato": _terms_facts}
