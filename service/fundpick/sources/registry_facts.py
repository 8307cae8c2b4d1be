"""Turns the tables of CVM's fund registry into facts, in the columns of a TIMELINE."""

from collections.abc import Callable
from datetime import date

import polars as pl

from fundpick.quant.market.facts import TIMELINE
from fundpick.sources import registry_words as words
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table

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
_PENSION_FLAGS = ("Previdenciario", "Exclusivo_Previdencia_Complementar")
_LONG_AGO = date(1900, 1, 1)  # A fact that comes with no date holds from this day.


def classes_of(table: Table) -> pl.Series:
    return table.rows.select(words.fund_class(pl.col(table.need("Classificacao", "CLASSE")))).to_series()


def facts_of(kind: str, table: Table, ids: pl.Series) -> pl.DataFrame:
    """Return the facts of a table that stands alone: the extrato, the unadapted funds or a member of the history."""
    if kind in HISTORY:
        return _history_facts(kind, table, ids)
    return _terms_facts(table, ids) if kind == "extrato" else _unadapted_facts(table, ids)


def class_facts(tables: dict[str, Table], ids: pl.Series) -> pl.DataFrame:
    """Return the facts in today's tables of classes, their funds and their subclasses."""
    table = tables["classe"]
    classes = table.rows.select(
        fund_id=ids,
        fund_key=pl.col(table.need("ID_Registro_Fundo")).str.strip_chars(),
        class_key=pl.col(table.need("ID_Registro_Classe")).str.strip_chars(),
        since=_day(table, "Data_Inicio"),
        status_since=_day(table, "Data_Inicio_Situacao"),
        constituted=_earliest(table, "Data_Constituicao", "Data_Registro", "Data_Inicio"),
        **_values(table, *_ATTRIBUTES),
    )
    classes = _one_row_each(classes.with_columns(pl.col("constituted").min().over("fund_id")), "fund_id")
    if "fundo" in tables:
        table = tables["fundo"]
        key = pl.col(table.need("ID_Registro_Fundo")).str.strip_chars()
        parents = table.rows.select(
            fund_key=key,
            adapted=_day(table, "Data_Adaptacao_RCVM175"),
            parent_id=cnpj(words.optional(table, "CNPJ_Fundo")),
            parent_constituted=_earliest(table, "Data_Constituicao", "Data_Registro"),
            **_manager(table),
        )
        parents = parents.sort(words.MANAGER_ORDER).unique("fund_key", keep="last")
        # A class that has a CNPJ of its own may be much younger than the fund that holds it.
        is_the_fund = (pl.col("parent_id") == pl.col("fund_id")).fill_null(True)
        classes = classes.join(parents, on="fund_key", how="left").with_columns(
            since=pl.coalesce("adapted", "since"),
            constituted=pl.min_horizontal("constituted", pl.when(is_the_fund).then("parent_constituted")),
        )
        classes = classes.drop("adapted", "parent_id", "parent_constituted")
    # Even an empty class is kept, so that getting one is seen as a change.
    facts = [_long(classes.select("fund_id", "since", "fund_class"), keep_empty=True)]
    lines = [classes.drop("fund_key", "fund_class")]
    if "subclasse" in tables:
        table = tables["subclasse"]
        subclasses = table.rows.select(
            class_key=pl.col(table.need("ID_Registro_Classe")).str.strip_chars(),
            subclass_id=pl.col(table.need("ID_Subclasse"))
            .str.strip_chars()
            .str.to_uppercase()
            .str.head(40)
            .replace("", None),
            since=_day(table, "Data_Inicio"),
            status_since=_day(table, "Data_Inicio_Situacao"),
            **_values(table, "status", "audience", "exclusive", "closed_end"),
            # "true" is the greater, so either flag is enough.
            pension=pl.max_horizontal(words.yes(words.optional(table, name)) for name in _PENSION_FLAGS),
        )
        subclasses = subclasses.join(lines[0].select("class_key", "fund_id"), on="class_key")
        # A subclass's fact comes before its class's, so it must not say "active" of a class in liquidation.
        status = pl.when(pl.col("status") != "active").then("status").otherwise(pl.lit(""))
        lines.append(_one_row_each(subclasses, "fund_id", "subclass_id").with_columns(status=status))
    for line in lines:
        facts.append(_long(line.drop("class_key", "status", "status_since")))
        since = pl.max_horizontal("since", "status_since")
        facts.append(_long(line.select(pl.col("^(fund_id|subclass_id|status)$"), since=since)))
    return pl.concat(facts)


def _history_facts(kind: str, table: Table, ids: pl.Series) -> pl.DataFrame:
    """Turn intervals, which may overlap, into the value in force from each start or end on."""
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
    # Other facts outlast their interval, but a fund whose class has ended is no longer in a group.
    facts = _long(wide, keep_empty=kind == "classe")
    if kind == "classe":
        first = spans.group_by("fund_id").agg(constituted=pl.min_horizontal("registered", "start").min())
        facts = pl.concat([facts, _long(first.filter(pl.col("constituted") > _LONG_AGO).with_columns(since=_LONG_AGO))])
    return facts


def _unadapted_facts(table: Table, ids: pl.Series) -> pl.DataFrame:
    wide = table.rows.select(
        fund_id=ids,
        since=_day(table, "DT_REG"),
        constituted=_earliest(table, "DT_CONST", "DT_REG"),
        class_since=_day(table, "DT_INI_CLASSE"),
        status_since=_day(table, "DT_INI_SIT"),
        **_values(table, *_ATTRIBUTES),
        **_manager(table),
    )
    wide = _one_row_each(wide.with_columns(pl.col("constituted").min().over("fund_id")), "fund_id")
    dated = {"fund_class": "class_since", "status": "status_since"}
    own_dates = (wide.select("fund_id", name, since=pl.coalesce(day, "since")) for name, day in dated.items())
    return pl.concat(map(_long, [wide.drop(*dated, *dated.values()), *own_dates]))


def _terms_facts(table: Table, ids: pl.Series) -> pl.DataFrame:
    wide = words.terms(table).with_columns(
        fund_id=ids,
        since=_day(table, "DT_COMPTC"),
        filed_on=_day(table, "DT_COMPTC"),
        category=table.rows.select(**_values(table, "category")).to_series(),
    )
    newest = wide.sort("since", maintain_order=True).unique("fund_id", keep="last")
    return _long(newest, keep_empty=True)


def _values(table: Table, *attributes: str) -> dict[str, pl.Expr]:
    return {name: _ATTRIBUTES[name][1](pl.col(table.need(*_ATTRIBUTES[name][0]))) for name in attributes}


def _day(table: Table, *names: str) -> pl.Series:
    return table.dates(table.need(*names), strict=False)


def _earliest(table: Table, *columns: str) -> pl.Expr:
    """Return the earliest date in those of the columns that the table has. A placeholder such as 1900 is no date."""
    days = [pl.lit(_day(table, column)) for column in columns if table.find(column)]
    return pl.min_horizontal(pl.lit(None, pl.Date), *(pl.when(day > _LONG_AGO).then(day) for day in days))


def _manager(table: Table) -> dict[str, pl.Expr]:
    name, number = pl.col(table.need("GESTOR")), pl.col(table.need("CPF_CNPJ_GESTOR"))
    kind = pl.col(table.need("Tipo_Pessoa_Gestor", "PF_PJ_GESTOR"))
    return {"manager": words.text(name), "manager_id": words.company_id(number, kind)}


def _long(wide: pl.DataFrame, *, keep_empty: bool = False) -> pl.DataFrame:
    """Return a fact for each cell. An empty cell says nothing, except that a person has no `manager_id`."""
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
    """Keep one row for each key: a live one before a cancelled one, then the newest, whatever the file's order."""
    ranked = wide.sort(pl.col("status").ne_missing("cancelled"), "since", pl.exclude("since"))
    return ranked.drop_nulls(keys).unique(keys, keep="last")
