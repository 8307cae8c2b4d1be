import shutil
from datetime import date

import pytest

from fundpick.answers.funds.queries import FundsQuery
from fundpick.answers.funds.reader import fund, search
from fundpick.quant.portfolio.terms import Terms
from fundpick.sources.registry import PATHS
from fundpick.store.funds import fund_rows
from tests.pipeline.small_sources import BONDS, EQUITY, class_row, interval, small_sources, table

CLOSED = "55666777000188"


@pytest.fixture
def sources(new_settings, tmp_path):
    with small_sources(new_settings, tmp_path / "served") as sources:
        yield sources


def fund_row(fund, **cells):
    return {"ID_Registro_Fundo": fund, "Data_Adaptacao_RCVM175": "2023-11-01"} | cells


def test_the_history_holds_before_adaptation_and_the_class_row_after(sources):
    row = class_row(EQUITY, Situacao="Em Liquidação", Data_Inicio_Situacao="2024-02-01", Data_Constituicao="2009-05-04")
    sources.put_classes([row], [fund_row(EQUITY)])
    classes = [
        interval(EQUITY, "CLASSE", "Fundo de Ações", "2010-01-04", "2015-06-01"),
        interval(EQUITY, "CLASSE", "Multimercado", "2015-06-01"),
        interval(EQUITY, "CLASSE", "Cambial", "2016-01-04", "2017-01-02"),
    ]
    statuses = [
        interval(EQUITY, "SIT", "CANCELADA", "2011-01-03", registered="2003-04-30"),
        interval(EQUITY, "SIT", "EM FUNCIONAMENTO NORMAL", "2010-01-04", "2023-11-01"),
    ]
    sources.put_history(classe=classes, sit=statuses)
    sources.ingest()
    expected = {
        "2010-01-03": (None, None),
        "2015-05-31": ("equity", "active"),
        "2016-06-01": ("Cambial", "active"),
        "2023-10-31": ("Multimercado", "active"),
        "2023-11-01": ("equity", "active"),
        "2024-02-01": ("equity", "liquidation"),
    }
    found = {day: sources.facts(day) for day in expected}
    assert {day: (facts["fund_class"], facts["status"]) for day, facts in found.items()} == expected
    assert found["2015-05-31"]["constituted"] == date(2009, 5, 4)


@pytest.mark.parametrize("before", ["Renda Fixa", ""])
def test_a_reclassification_is_dated_the_day_it_was_seen(sources, before):
    sources.put_classes([class_row(EQUITY), class_row(BONDS, before)])
    sources.put(PATHS["terms"], table("extrato_fi.csv", {"CNPJ_FUNDO_CLASSE": BONDS, "TAXA_ADM": "1.5"}))
    sources.ingest(date(2024, 3, 1))
    sources.put_classes([class_row(EQUITY, "Multimercado"), class_row(BONDS, "AÇÕES")])
    sources.ingest(date(2024, 3, 20))
    classes = [
        sources.facts(day, fund)["fund_class"] for day in ("2024-03-19", "2024-03-20") for fund in (EQUITY, BONDS)
    ]
    assert classes == ["equity", before or None, "Multimercado", "equity"]
    assert sources.facts("2024-03-20", BONDS)["management_fee"] == 0.015


def test_a_closed_fund_is_kept_and_a_live_one_is_not_cancelled(sources):
    cancelled = {"SIT": "CANCELADA", "DT_REG": "2003-04-30", "DT_INI_SIT": "2019-03-01", "CLASSE": "Ações"}
    sources.put(PATHS["unadapted"], table("cad_fi.csv", *({"CNPJ_FUNDO": id} | cancelled for id in (EQUITY, CLOSED))))
    sources.put_classes([class_row(EQUITY), class_row(EQUITY, Situacao="Cancelado", Data_Inicio="2024-01-02")])
    sources.ingest()
    assert sources.sql("SELECT id, status FROM funds ORDER BY id") == [(EQUITY, "active"), (CLOSED, "cancelled")]
    assert sources.facts("2020-01-02")["status"] is None


def test_an_empty_or_shrunken_registry_wipes_nothing(sources):
    rows = [class_row(f"{number:08}000100", Denominacao_Social="Fundo") for number in range(1, 21)]
    sources.put_classes(rows)
    sources.ingest()
    before = sources.data()
    blanked = [row | {"Classificacao": ""} for row in rows]
    for later, refused in [([], True), (rows[:5], True), (blanked, True), ([*rows[:14], blanked[14]], False)]:
        sources.put_classes(later)
        assert [error[:25] for error in sources.ingest().errors] == ["registro_fundo_classe.zip"] * refused
        assert sources.data() == before


def test_a_fund_is_as_open_as_its_most_open_live_subclass(sources):
    def subclass(name, audience, exclusive, status="Em Funcionamento Normal"):
        keys = {"ID_Registro_Classe": EQUITY, "ID_Subclasse": name, "Data_Inicio": "2024-01-02"}
        return keys | {"Publico_Alvo": audience, "Exclusivo": exclusive, "Situacao": status}

    subclasses = [
        subclass("A", "Profissional", "S"),
        subclass("B", "Qualificado", "N"),
        subclass("C", "Público Geral", "N", "Cancelado"),
    ]
    sources.put_classes([class_row(EQUITY, Situacao="Em Liquidação")], subclasses=subclasses)
    sources.ingest()
    assert sources.sql("SELECT audience, exclusive, status FROM funds") == [("qualified", False, "liquidation")]
    own = sources.facts("2024-03-01", subclass="A")
    assert (own["audience"], own["exclusive"], own["status"]) == ("professional", True, "liquidation")


def test_text_stays_text_and_no_personal_number_or_director_is_stored(sources):
    name = "\"Ação\" d'água \\N '); DROP TABLE funds; --".replace(";", ",")
    company = fund_row(EQUITY, Tipo_Pessoa_Gestor="PJ", CPF_CNPJ_Gestor="1222333000181", Gestor="Gestão Ltda")
    sources.put_classes([class_row(EQUITY, Denominacao_Social=name)], [company | {"Diretor": "Fulana"}])
    sources.ingest(date(2024, 3, 1))
    search = "acao d agua n drop table funds\tgestao ltda"
    assert sources.sql("SELECT name, manager_id, search_text FROM funds") == [(name, "01222333000181", search)]
    person = fund_row(EQUITY, Tipo_Pessoa_Gestor="PF", CPF_CNPJ_Gestor="12345678909", Gestor="Beltrano")
    sources.put_classes([class_row(EQUITY)], [person])
    sources.ingest()
    assert sources.sql("SELECT manager, manager_id FROM funds") == [("Beltrano", None)]
    assert "12345678909" not in str(sources.data()) and "Fulana" not in str(sources.data())


def put_terms(sources, **cells):
    row = {"CNPJ_FUNDO_CLASSE": EQUITY, "DT_COMPTC": "2021-05-03", "TP_DIA_PAGTO_RESGATE": "DIAS CORRIDOS"} | cells
    return sources.put(PATHS["terms"], table("extrato_fi.csv", row))


def facts(sources):
    with sources.run.database.reading() as connection:
        return fund(connection, EQUITY)


def found(sources, **query):
    with sources.run.database.reading() as connection:
        return [item.name or item.id for item in search(connection, FundsQuery(**query)).items]


def test_terms_are_read_as_an_investor_meets_them(sources):
    columns = ["TAXA_SAIDA_PR", "TAXA_SAIDA_PAGTO_RESGATE"]
    columns += ["QT_DIA_CONVERSAO_COTA", "QT_DIA_PAGTO_COTA", "QT_DIA_PAGTO_RESGATE"]
    cases = {
        (5, "S", 1, 2, 1): (0.05, None, 3),
        (5, "N", 0, 2, 0): (0, 0.05, 2),
        (5, "", 30, 2, 30): (None, None, 32),
        ("", "N", 1, 3, 2): (0, None, 4),
        ("", "N", 30, 2, 35): (0, None, 35),
        ("", "N", 30, "", 3): (0, None, 33),
        ("", "N", 0, 0, 0): (0, None, 0),
        ("", "N", 1, 2, ""): (0, None, None),
    }
    ids = [f"{number:08}000100" for number in range(1, len(cases) + 1)]
    rows = (
        dict(zip(["CNPJ_FUNDO_CLASSE", *columns], [id, *case], strict=True))
        for id, case in zip(ids, cases, strict=True)
    )
    sources.put_classes([class_row(id) for id in ids])
    sources.put(PATHS["terms"], table("extrato_fi.csv", *rows))
    sources.ingest()
    stored = sources.sql(f"SELECT exit_fee, early_exit_fee, payment_days FROM funds WHERE id <> '{EQUITY}' ORDER BY id")
    assert stored == list(cases.values())


def test_a_request_on_a_friday_is_paid_when_the_filed_terms_mean(sources):
    columns = ["QT_DIA_CONVERSAO_COTA", "QT_DIA_PAGTO_COTA", "QT_DIA_PAGTO_RESGATE", "TP_DIA_PAGTO_RESGATE"]
    cases = {
        (1, 2, 1, "DIAS CORRIDOS"): "09-10",  # Settlement counts business days.
        (0, 2, 0, "DIAS CORRIDOS"): "09-09",
        (30, 2, 32, "DIAS CORRIDOS"): "10-08",
        (1, 2, 3, "DIAS ÚTEIS"): "09-10",
        (2, 10, 12, "DIAS ÚTEIS"): "09-23",
        (30, 32, 32, "DIAS CORRIDOS"): "10-07",  # These count the settlement from the request.
        (10, 12, 0, "DIAS ÚTEIS"): "09-23",
        (1, 4, 4, "DIAS CORRIDOS"): "09-11",
    }
    ids = [f"{number:08}000100" for number in range(1, len(cases) + 1)]
    rows = [
        {"CNPJ_FUNDO_CLASSE": id} | dict(zip(columns, case, strict=True)) for id, case in zip(ids, cases, strict=True)
    ]
    rows[0]["COTA_EMISSAO"], rows[1]["COTA_EMISSAO"] = "DIA SEGUINTE AO DA APLICAÇÃO", "DIA DA APLICAÇÃO"
    sources.put_classes([class_row(id) for id in ids])
    sources.put(PATHS["terms"], table("extrato_fi.csv", *rows))
    sources.ingest()
    with sources.run.database.reading() as connection:
        terms = [Terms.of(row) for _, row in sorted(fund_rows(connection, ids).items())]
    friday = date(2025, 9, 5)
    assert [f"{each.settlement(friday)[1]:%m-%d}" for each in terms] == list(cases.values())
    assert [each.purchase_day(friday).day for each in terms[:3]] == [8, 5, 5]


@pytest.mark.parametrize(("payment", "days"), [(3, 1098), ("", None)])
def test_a_lockup_is_shown_and_counts_toward_the_days_to_redeem(sources, payment, days):
    put_terms(sources, QT_DIA_CONVERSAO_COTA=1, QT_DIA_PAGTO_RESGATE=payment, QT_DIA_RESGATE_COTAS=1095)
    sources.ingest()
    terms = facts(sources).terms
    assert (terms.lockup_days, terms.days_to_redeem, terms.filed_on) == (1095, days, date(2021, 5, 3))
    assert found(sources, max_days_to_redeem=35, include_unknown=True) == []
    assert found(sources, max_days_to_redeem=1098, include_unknown=True) == [EQUITY]


@pytest.mark.parametrize(
    ("parent", "founded"),
    [
        ({}, "2010-01-04"),
        ({"CNPJ_Fundo": EQUITY, "Data_Constituicao": "2008-02-01"}, "2008-02-01"),
        ({"CNPJ_Fundo": CLOSED, "Data_Constituicao": "2008-02-01"}, "2010-01-04"),
        ({"CNPJ_Fundo": EQUITY, "Data_Constituicao": "1900-01-01"}, "2010-01-04"),
    ],
)
def test_a_fund_was_constituted_on_the_earliest_day_in_any_file(sources, parent, founded):
    sources.put_classes([class_row(EQUITY, Data_Constituicao="2023-11-01")], [fund_row(EQUITY, **parent)])
    sources.ingest()
    assert str(facts(sources).constituted) == founded


def test_funds_are_found_by_former_names_and_sorted_as_in_portuguese(sources):
    names = ["Abeto", "Abeto II", "ÁGUA", "azul", "Zimbro"]
    ids = [f"{number:08}000100" for number in range(4, 0, -1)] + [EQUITY]
    rows = [class_row(id, Denominacao_Social=name) for id, name in zip(ids, names, strict=True)]
    sources.put_classes(rows, [fund_row(id, Gestor="Xaxim") for id in ids])
    sources.put_history(
        classe=[interval(EQUITY, "CLASSE", "Ações", "2010-01-04")],
        denom_social=[interval(EQUITY, "DENOM_SOCIAL", "Peroba Rosa", "2010-01-04")],
    )
    sources.ingest()
    assert (found(sources), found(sources, sort="-name")) == (names, names[::-1])
    for text in ("peroba", "CNPJ 00.111.222/0001-33", "cnpj: 00.111.222", "Antigo nome (00111222000133)"):
        assert found(sources, q=text) == ["Zimbro"]


@pytest.mark.parametrize("trouble", [None, "CVM is down", "the cache is gone"])
def test_terms_that_an_older_release_misread_are_corrected_though_no_file_changed(sources, trouble):
    put_terms(sources, TAXA_SAIDA_PR=5, TAXA_SAIDA_PAGTO_RESGATE="N", QT_DIA_RESGATE_COTAS=90)
    sources.put_classes([class_row(EQUITY, Denominacao_Social="Novo")])
    sources.put_history(
        classe=[interval(EQUITY, "CLASSE", "Ações", "2010-01-04")],
        denom_social=[interval(EQUITY, "DENOM_SOCIAL", "Antigo", "2010-01-04")],
    )
    sources.ingest(date(2024, 3, 27))
    right = sources.data()
    with sources.run.database.writing() as connection:
        connection.exec_driver_sql(
            "DELETE FROM fund_facts WHERE attribute IN ('early_exit_fee', 'lockup_days', 'filed_on');"
            "UPDATE fund_facts SET value = '0.05' WHERE attribute = 'exit_fee';"
            "UPDATE fund_facts SET value = 'misread' WHERE attribute = 'name';"
            "UPDATE funds SET exit_fee = 0.05, early_exit_fee = NULL, lockup_days = NULL, constituted = '2023-10-02';"
            "UPDATE source_files SET outdated = true WHERE source = 'cvm_registry'"
        )
    if trouble == "the cache is gone":
        shutil.rmtree(sources.run.settings.cache_folder)
    sources.ingest(**({"cvm_url": "http://127.0.0.1:9/cvm"} if trouble == "CVM is down" else {}))
    assert [sources.data()[name] for name in ("funds", "fund_facts")] == [right["funds"], right["fund_facts"]]
    assert sources.sql("SELECT name FROM source_files WHERE outdated") == []


def test_absurd_or_unstated_terms_are_unknown(sources):
    columns = ["TAXA_ADM", "TAXA_PERFM", "EXISTE_TAXA_SAIDA", "TAXA_SAIDA_PR", "QT_DIA_CONVERSAO_COTA"]
    columns += ["QT_DIA_PAGTO_RESGATE", "QT_DIA_PAGTO_COTA", "TP_DIA_PAGTO_RESGATE", "TAXA_SAIDA_PAGTO_RESGATE"]
    cases = {
        ("2.000000", "20", "S", "5", 30, 32, 2, "DIAS CORRIDOS", "S"): (0.02, 0.2, 0.05, 30, 32, False),
        ("14638.00", "100", "N", "", 9999, 9999, 2, "DIAS ÚTEIS", ""): (None, None, 0, None, None, True),
        ("0.000000", "", "S", "0", 21, 0, 2, "", "S"): (None, None, None, 21, 23, None),
    }
    ids = [f"{number:08}000100" for number in range(1, 4)]
    rows = [
        {"CNPJ_FUNDO_CLASSE": id} | dict(zip(columns, case, strict=True)) for id, case in zip(ids, cases, strict=True)
    ]
    sources.put_classes([class_row(id) for id in ids])
    sources.put(PATHS["terms"], table("extrato_fi.csv", *rows))
    sources.ingest()
    terms = "management_fee, performance_fee, exit_fee, conversion_days, payment_days, in_business_days"
    assert sources.sql(f"SELECT {terms} FROM funds WHERE id <> '{EQUITY}' ORDER BY id") == list(cases.values())
