"""The simulated funds in CVM's four registry files."""

from datetime import date
from importlib.resources import files

import polars as pl

from fundpick.quant.market.facts import EQUITY
from fundpick.simulator.dirt import subclass_id
from fundpick.simulator.funds import true_timeline
from fundpick.simulator.simulation import Simulation

_WORDS = {
    "fund_class": {EQUITY: "Ações"},
    "status": {"active": "Em Funcionamento Normal", "liquidation": "Em Liquidação", "cancelled": "Cancelado"},
    "audience": {"general": "Público Geral", "qualified": "Qualificado", "professional": "Profissional"},
    "exclusive": {"true": "S", "false": "N"},
    "closed_end": {"true": "Fechado", "false": "Aberto"},
}
_HISTORIES = {
    "classe": "fund_class",
    "condom": "closed_end",
    "denom_social": "name",
    "exclusivo": "exclusive",
    "gestor": "manager",
    "publico_alvo": "audience",
    "sit": "status",
}
# Which of CVM's columns each of ours fills, in whichever file has them.
_FILLS = {
    "cnpj": "CNPJ_FUNDO CNPJ_FUNDO_CLASSE",
    "fund_id": "CNPJ_Fundo CNPJ_Classe",
    "number": "ID_Registro_Fundo ID_Registro_Classe Codigo_CVM CD_CVM",
    "name": "DENOM_SOCIAL Denominacao_Social",
    "constituted": "DT_REG DT_CONST DT_INI_ATIV Data_Registro Data_Constituicao",
    "adapted": "Data_Adaptacao_RCVM175 Data_Inicio",
    "closed": "DT_CANCEL Data_Cancelamento",
    "fund_class": "CLASSE Classificacao",
    "class_since": "DT_INI_CLASSE",
    "status": "Situacao",
    "old_status": "SIT",
    "status_since": "DT_INI_SIT Data_Inicio_Situacao",
    "category": "CLASSE_ANBIMA Classificacao_Anbima",
    "closed_end": "CONDOM Forma_Condominio",
    "exclusive": "FUNDO_EXCLUSIVO Exclusivo",
    "audience": "PUBLICO_ALVO Publico_Alvo",
    "manager": "GESTOR Gestor ADMIN Administrador AUDITOR Auditor CUSTODIANTE Custodiante CONTROLADOR Controlador",
    "manager_id": "CPF_CNPJ_Gestor",
    "manager_cnpj": "CPF_CNPJ_GESTOR",
    "minimum_investment": "APLIC_MIN",
    "conversion_days": "QT_DIA_CONVERSAO_COTA",
    "payment_days": "QT_DIA_PAGTO_RESGATE",
}
_OLD_STATUS = pl.col("status").str.to_uppercase().replace({"CANCELADO": "CANCELADA", "EM LIQUIDAÇÃO": "LIQUIDAÇÃO"})


def masked(cnpj: pl.Expr) -> pl.Expr:
    parts = (cnpj.str.slice(start, length) for start, length in [(0, 2), (2, 3), (5, 3), (8, 4), (12, 2)])
    return pl.format("{}.{}.{}/{}-{}", *parts)


def registry_files(simulation: Simulation) -> dict[str, bytes | dict[str, bytes]]:
    """Return each file's content, or each archive's members, by its path."""
    lines = files(__package__).joinpath("headers.txt").read_text().splitlines()
    headers = {name: header.split(";") for name, header in map(str.split, lines)}
    funds = pl.concat(
        frame.select(simulation.funds.columns)
        for frame in (simulation.funds, simulation.other_funds, simulation.defunct_funds)
        if frame.height
    )
    changes = {
        str(name): rows.select("fund_id", "since", pl.col("value").replace(_WORDS.get(str(name), {})).alias(str(name)))
        for (name,), rows in true_timeline(funds).group_by("attribute")
    }
    funds = _newest_facts(funds, changes, simulation.scenario.last_day)

    def table(name: str, rows: pl.DataFrame, **given: pl.Expr) -> bytes:
        columns = {column: pl.col(ours) for ours, theirs in _FILLS.items() for column in theirs.split()}
        columns |= dict.fromkeys(["TP_FUNDO", "TP_FUNDO_CLASSE", "Tipo_Fundo"], pl.lit("FI"))
        columns |= dict.fromkeys(["PF_PJ_GESTOR", "Tipo_Pessoa_Gestor"], pl.lit("PJ"))
        columns |= {"Tipo_Classe": pl.lit("Classes de Cotas de Fundos FIF")} | given
        rows = rows.with_columns(old_status=_OLD_STATUS)
        rows = rows.with_columns(**{column: columns.get(column, pl.lit(None)) for column in headers[name]})
        text = rows.select(headers[name]).write_csv(separator=";", line_terminator="\r\n", quote_style="never")
        return text.encode("latin-1")

    def history(name: str) -> bytes:
        if not (attribute := _HISTORIES.get(name.removeprefix("cad_fi_hist_").removesuffix(".csv"))):
            return table(
                name, funds, **{column: pl.col("constituted") for column in headers[name] if "_INI_" in column}
            )
        rows = changes[attribute].join(funds.drop(attribute), on="fund_id", maintain_order="left")
        rows = rows.filter(pl.col("since") <= pl.col("adapted").fill_null(date.max))
        start, end = headers[name][-2:]
        return table(name, rows, **{start: pl.col("since"), end: pl.col("since").shift(-1).over("fund_id")})

    adapted = funds.filter(pl.col("adapted").is_not_null())
    divided = pl.col("fund_id").is_in(list(simulation.market.subclasses))
    subclasses = pl.concat(adapted.filter(divided).with_columns(line=subclass_id(letter)) for letter in "AB")
    classes = adapted.with_columns(pl.when(~divided).then(pl.col("closed_end", "exclusive", "audience")))
    limits = [column for column in headers["extrato_fi.csv"] if column.startswith("PR_") and column[-4:-2] == "_M"]
    terms = {column: pl.lit("100.00" if column.endswith("MAX") else "0.00") for column in limits}
    for column, fee in {"TAXA_ADM": "management", "TAXA_PERFM": "performance", "TAXA_SAIDA_PR": "exit"}.items():
        terms[column] = (pl.col(f"{fee}_fee") * 100).round(6)
    terms["EXISTE_TAXA_PERFM"] = _either(pl.col("performance_fee") > 0, "S", "N")
    terms["EXISTE_TAXA_SAIDA"] = terms["TAXA_SAIDA_PAGTO_RESGATE"] = _either(pl.col("exit_fee") > 0, "S", "N")
    terms["TP_DIA_PAGTO_RESGATE"] = _either(pl.col("in_business_days"), "DIAS ÚTEIS", "DIAS CORRIDOS")
    terms["DT_COMPTC"] = pl.col("filed_on")
    return {
        "cvm/FI/CAD/DADOS/registro_fundo_classe.zip": {
            "registro_fundo.csv": table("registro_fundo.csv", adapted),
            "registro_classe.csv": table("registro_classe.csv", classes),
            "registro_subclasse.csv": table("registro_subclasse.csv", subclasses, ID_Subclasse=pl.col("line")),
        },
        "cvm/FI/CAD/DADOS/cad_fi_hist.zip": {name: history(name) for name in headers if "_hist_" in name},
        "cvm/FI/CAD/DADOS/cad_fi.csv": table("cad_fi.csv", funds.filter(pl.col("adapted").is_null())),
        "cvm/FI/DOC/EXTRATO/DADOS/extrato_fi.csv": table("extrato_fi.csv", funds.drop_nulls("payment_days"), **terms),
    }


def _either(condition: pl.Expr, yes: str, no: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(yes)).otherwise(pl.lit(no))


def _newest_facts(funds: pl.DataFrame, changes: dict[str, pl.DataFrame], last_day: date) -> pl.DataFrame:
    """Add the newest facts in CVM's words, and the day on which each fund adapted to Resolution 175, if it did."""
    for name in _WORDS:
        since = {"status": "status_since", "fund_class": "class_since"}.get(name, f"{name}_since")
        newest = changes[name].unique("fund_id", keep="last").rename({"since": since})
        funds = funds.drop(name, strict=False).join(newest, on="fund_id", maintain_order="left")
    funds = funds.with_row_index("number", offset=1)
    due = pl.min_horizontal(pl.date(2023, 12, 1) + pl.duration(days=pl.col("number") * 37 % 570), last_day)
    # Today's registry has no history, so a fund adapts only after the changes that it could not tell of.
    day = pl.max_horizontal(due, "first_day", "reclassified")
    adapts = pl.col("closed").is_null() | (pl.col("liquidated").is_null() & (pl.col("closed") > day))
    return funds.with_columns(
        adapted=pl.when(adapts).then(day), cnpj=masked(pl.col("fund_id")), manager_cnpj=masked(pl.col("manager_id"))
    )
