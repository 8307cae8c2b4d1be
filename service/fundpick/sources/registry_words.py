"""From the registry's words and numbers to fundpick's."""

import polars as pl

from fundpick.quant.market.facts import EQUITY, plain
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table

MANAGER_ORDER = ["manager_id", "manager"]  # of several managers, the last in this order stands for the fund

# Beyond these, a filed number is a typing error, and is read as unknown.
MAX_MANAGEMENT_FEE = 10  # percent
MAX_OTHER_FEE = 50
MAX_DAYS = 5 * 365
MAX_INVESTMENT = 1e9


def text(cell: pl.Expr) -> pl.Expr:
    return cell.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars().replace("", None)


def _meaning(cell: pl.Expr, patterns: dict[str, str], otherwise: pl.Expr | None = None) -> pl.Expr:
    """The name of the first pattern that the cell's plain text matches."""
    matches = [pl.when(plain(cell).str.contains(pattern)).then(pl.lit(name)) for name, pattern in patterns.items()]
    return pl.coalesce(*matches, pl.when(text(cell).is_not_null()).then(otherwise))


def fund_class(cell: pl.Expr) -> pl.Expr:
    return _meaning(cell, {EQUITY: "^(fundo de )?acoes$"}, text(cell))


def status(cell: pl.Expr) -> pl.Expr:
    patterns = {"active": "normal", "pre_operational": "operacional", "liquidation": "liquida", "cancelled": "cancelad"}
    return _meaning(cell, patterns, pl.lit("other"))


def audience(cell: pl.Expr) -> pl.Expr:
    return _meaning(cell, {"professional": "profissiona", "qualified": "qualificad", "general": "geral"})


def yes(cell: pl.Expr) -> pl.Expr:
    return _meaning(cell, {"true": "^s(im)?$", "false": "^n(ao)?$"})


def closed_end(cell: pl.Expr) -> pl.Expr:
    return _meaning(cell, {"true": "fechad", "false": "abert"})


def company_id(number: pl.Expr, kind: pl.Expr) -> pl.Expr:
    """A manager's CNPJ. A CPF is personal data, and with three zeros in front it would pass for one."""
    whole = number.str.replace_all(r"\W", "").str.len_chars() == 14
    return pl.when((plain(kind) == "pj") | (whole & plain(kind).ne_missing("pf"))).then(cnpj(number))


def terms(table: Table) -> pl.DataFrame:
    """Fees and dealing terms, a row for each of the extrato's."""
    columns = {
        "management": "TAXA_ADM",
        "performance": "TAXA_PERFM",
        "exit": "TAXA_SAIDA_PR",
        "minimum": "APLIC_MIN",
        "conversion": "QT_DIA_CONVERSAO_COTA",
        "payment": "QT_DIA_PAGTO_RESGATE",
        "settlement": "QT_DIA_PAGTO_COTA",
    }
    filed = table.numbers([table.need(column) for column in columns.values()], strict=False)
    filed.columns = list(columns)

    def cell(column: str) -> pl.Expr:
        return pl.lit(table.rows[table.need(column)])

    def within(name: str, most: float) -> pl.Expr:
        return pl.when(pl.col(name).is_between(0, most)).then(name)

    def fee(name: str, most: float, charged: str | None = None) -> pl.Expr:
        """Zero is what gets filed for "not given", unless the fund says that it charges none."""
        given = pl.when(pl.col(name) > 0).then(within(name, most) / 100).round(10)
        return given.fill_null(pl.when(yes(cell(charged)) == "false").then(0.0)) if charged else given

    conversion, payment = within("conversion", MAX_DAYS), within("payment", MAX_DAYS)
    # Many funds leave payment at zero, or count it from the conversion.
    after_conversion = conversion + pl.max_horizontal(within("settlement", MAX_DAYS), payment)
    return filed.select(
        management_fee=fee("management", MAX_MANAGEMENT_FEE),
        performance_fee=fee("performance", MAX_OTHER_FEE, "EXISTE_TAXA_PERFM"),
        exit_fee=fee("exit", MAX_OTHER_FEE, "EXISTE_TAXA_SAIDA"),
        minimum_investment=within("minimum", MAX_INVESTMENT),
        conversion_days=conversion.cast(pl.Int32),
        payment_days=pl.when(payment < conversion).then(after_conversion).otherwise(payment).cast(pl.Int32),
        in_business_days=_meaning(cell("TP_DIA_PAGTO_RESGATE"), {"true": "uteis", "false": "corridos"}),
    )
