"""Translates the words and numbers of CVM's fund registry into fundpick's."""

import polars as pl

from fundpick.quant.market.facts import EQUITY, plain
from fundpick.sources.spellings import cnpj
from fundpick.sources.tables import Table

MANAGER_ORDER = ["manager_id", "manager"]  # Of several managers, the last in this order stands for the fund.

# Beyond these, a filed number is a typing error, and is read as unknown.
MAX_MANAGEMENT_PERCENT_A_YEAR = 10
MAX_OTHER_FEE = 50
MAX_DAYS = 5 * 365
MAX_LOCKUP_DAYS = 100 * 365
MAX_INVESTMENT = 1e9
MAX_SETTLEMENT_DAYS = 5  # The law allows an ordinary fund this many business days from conversion to payment.


def text(cell: pl.Expr) -> pl.Expr:
    return cell.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars().replace("", None)


def optional(table: Table, name: str) -> pl.Expr:
    """Return a column's cells, which are all empty if a user's copy of the file lacks the column."""
    column = table.find(name)
    return pl.lit(table.rows[column]) if column else pl.lit(None, pl.String)


def _meaning(cell: pl.Expr, patterns: dict[str, str], otherwise: pl.Expr | None = None) -> pl.Expr:
    """Return the name of the first pattern that the cell's plain text matches."""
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
    """Return a manager's CNPJ, but never a CPF, which is personal data and can pass for a CNPJ once padded."""
    whole = number.str.replace_all(r"\W", "").str.len_chars() == 14
    return pl.when((plain(kind) == "pj") | (whole & plain(kind).ne_missing("pf"))).then(cnpj(number))


def terms(table: Table) -> pl.DataFrame:
    """Return the fees and dealing terms in each row of CVM's file of terms, the extrato."""
    columns = {
        "management": "TAXA_ADM",
        "performance": "TAXA_PERFM",
        "exit": "TAXA_SAIDA_PR",
        "minimum": "APLIC_MIN",
        "conversion": "QT_DIA_CONVERSAO_COTA",
        "payment": "QT_DIA_PAGTO_RESGATE",
        "settlement": "QT_DIA_PAGTO_COTA",
    }
    if table.find("QT_DIA_RESGATE_COTAS"):
        columns["lockup"] = "QT_DIA_RESGATE_COTAS"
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
    settlement = within("settlement", MAX_DAYS)
    # The days to settle should run from the conversion, but some funds count them from the request. They then equal
    # the days to payment, as in 1, 4 and 4, or are too many to be anything else, as in 30, 32 and 0.
    from_request = ((settlement > conversion) & (settlement == payment)) | (
        (settlement >= conversion) & (settlement > MAX_SETTLEMENT_DAYS) & (payment < conversion + settlement)
    )
    # Many funds leave the payment at zero, count it from the conversion, or repeat the conversion's days. Whatever
    # they file, the cash comes no sooner than the conversion plus the days to settle.
    after_conversion = pl.when(payment < conversion).then(payment).otherwise(payment - conversion)
    paid = (
        pl.when(from_request)
        .then(pl.max_horizontal(settlement, payment))
        .otherwise(pl.coalesce(conversion + pl.max_horizontal(after_conversion, settlement), payment))
    )
    # A few days are business days however they were counted. A long wait from the request is in the filed kind of day.
    settlement = (
        pl.when(~from_request.fill_null(False))
        .then(settlement)
        .when(settlement <= MAX_SETTLEMENT_DAYS)
        .then(settlement - conversion)
    )
    purchase = _meaning(optional(table, "COTA_EMISSAO"), {"1": "seguinte", "0": "dia da aplica"})
    # Most exit fees are not charged on an ordinary redemption. They buy a way round the notice period.
    exit_fee, is_always_charged = (
        fee("exit", MAX_OTHER_FEE, "EXISTE_TAXA_SAIDA"),
        yes(optional(table, "TAXA_SAIDA_PAGTO_RESGATE")),
    )
    return filed.select(
        management_fee=fee("management", MAX_MANAGEMENT_PERCENT_A_YEAR),
        performance_fee=fee("performance", MAX_OTHER_FEE, "EXISTE_TAXA_PERFM"),
        exit_fee=pl.when(is_always_charged == "false")
        .then(0.0)
        .when((is_always_charged == "true") | (exit_fee == 0))
        .then(exit_fee),
        early_exit_fee=pl.when(is_always_charged == "false", exit_fee > 0).then(exit_fee),
        minimum_investment=within("minimum", MAX_INVESTMENT),
        conversion_days=conversion.cast(pl.Int32),
        payment_days=pl.when(payment.is_not_null()).then(paid).cast(pl.Int32),
        settlement_days=settlement.cast(pl.Int32),
        purchase_days=purchase.cast(pl.Int32),
        lockup_days=(within("lockup", MAX_LOCKUP_DAYS) if "lockup" in filed else pl.lit(None)).cast(pl.Int32),
        in_business_days=_meaning(cell("TP_DIA_PAGTO_RESGATE"), {"true": "uteis", "false": "corridos"}),
    )
