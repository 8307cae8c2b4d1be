"""A row that holds money is read, or left out with its reason, or refuses the file with its line."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import advised_market as market
from tests.advised_market import CHEAP, DEAR, INCOME, OTHER, RECEIVABLES, advised_market
from tests.running import serving
from tests.sources.test_workbooks import VAST
from tests.statement_files import held, left_out, read, send, workbook

X, Y = "11.222.333/0001-81", "11.222.333/0002-62"
H = "CNPJ;Valor aplicado;Data da aplicação"
PURCHASE = ("fund", "amount", "bought")


@pytest.fixture(scope="module")
def client(new_settings):
    with advised_market(new_settings) as run, serving(run.settings, date(2024, 7, 1)) as client:
        yield client


@pytest.mark.parametrize(
    "text",
    [
        "fund,amount,bought\n11222333000181,50000,2022-03-15\n",
        f"Carteira\n\nFundo;CNPJ;Valor atual;Valor aplicado (R$);Data da aplicação\n"
        f"Aurora;{X};1,00;R$ 50.000,00;15/03/2022\nTotal;;1,00;R$ 50.000,00;\n",
        f"{X}\t15/03/2022\tR$ 50.000,00",
        f"{X};50.000;44635",
        f"cnpj|DATA|valor\r\n\r\n{X}|15 de março de 2022|50.000\r\n",
        f'CNPJ,Valor,Data\n{X},"50,000.00",3/15/22\n',
        f"CNPJ;Data;Valor;Vl. aplicado;Dt. compra\n{X};28/06/2024;60.000,00;50.000,00;15/03/2022",
        f"Ativo;Aplicação;Valor\nAurora FIC FIA - {X};15-mar-2022;50.000,00",
        f"CNPJ;Tipo;Valor;Data\n{X};Ações;50.000,00;15/03/2022",
        f"CNPJ;Valor;Data;Liquidez\n{X};50.000,00;15/03/2022;Resgate em D+30",
        "Fundo;Total investido;Data de compra\naurora fic fia;50.000,00;15/03/2022".encode("cp1252"),
        workbook({"A": {"B3": [["CNPJ", "Valor", "Data"], [int(DEAR), 50_000, 44635]]}}),
    ],
    ids=lambda text: str(text)[:30],
)
def test_a_purchase_is_read_as_people_write_it(client, text):
    statement = read(client, text)
    assert (held(statement, *PURCHASE), statement["left_out"]) == ([(DEAR, 50_000, "2022-03-15")], [])


def test_a_value_beside_a_cost_is_a_position_and_not_a_purchase(client):
    statement = read(client, ["CNPJ;Data;Valor;Total investido", f"{X};28/06/2024;60.000,00;50.000,00"])
    assert held(statement, "value", "valued_on", "amount", "bought") == [(60_000, "2024-06-28", 50_000, None)]
    assert statement["columns"] == {"fund": "CNPJ", "amount": "Total investido", "value": "Valor", "valued_on": "Data"}
    [reviewed] = client.post("/reviews", json=statement).json()["holdings"]
    assert (reviewed["gain"], reviewed["tax_due"]) == (10_000, 1500)


@pytest.mark.parametrize(
    ("rows", "line", "code"),
    [
        ([f"{X};50.000;15/03/2022", f"{Y};1234.56;16/03/2022"], 3, "other_form"),
        ([f"{X};R$50,000;15/03/2022"], 2, "three_decimals"),
        ([f"{X};100,00;05/03/2022", f"{Y};100,00;03/15/2022"], 3, "not_a_date"),
        ([f"{X};$ 100,00;15/03/2022"], 2, "not_reais"),
        ([f"{X};US$ 100,00;15/03/2022"], 2, "not_reais"),
        ([f"{X};10%;15/03/2022"], 2, "not_reais"),
        ([f"{X};50 mil;15/03/2022"], 2, "not_a_number"),
        ([f"{X};-1,00;15/03/2022"], 2, "negative"),
        ([f"{X};1,00;"], 2, "no_day"),
        ([f"{X};;15/03/2022"], 2, "no_amount"),
        ([f"{X};1,00;30/02/2022"], 2, "not_a_date"),
        ([f"{X};1;00;15/03/2022"], 2, "extra_cells"),
        (["11.222.33/0001-81;1,00;15/03/2022"], 2, "not_a_cnpj"),
        (["1122233000181;1,00;15/03/2022"], 2, "not_a_cnpj"),
        (["1,12223E+13;1,00;15/03/2022"], 2, "not_a_cnpj"),
        ([f"{X};1,00;15/03/2022", f"{Y};2,00;15/03/2022", "Total;4,00;"], 4, "wrong_total"),
    ],
)
def test_a_faulty_row_refuses_one_clients_file_and_is_left_out_of_a_book(client, rows, line, code):
    refused = send(client, [H, *rows])
    assert (refused.status_code, refused.json()["code"]) == (422, f"faulty.{code}")
    assert f"inha {line}" in refused.json()["detail"]

    book = read(client, [f"Cliente;{H}", *(f"Ana;{row}" for row in rows), f"Bia;{Y};7,00;16/03/2022"])
    [row] = book["left_out"]
    assert (row["line"], row["client"], row["code"], row["reason"]["code"]) == (
        line,
        "Ana",
        "faulty_row",
        f"faulty.{code}",
    )
    assert held(book, "client", "amount")[-1] == ("Bia", 7)


def test_the_language_settles_only_what_could_be_either(client):
    pasted = f"{DEAR}\t5.000\t01/02/2023\n{DEAR}\t1.250\t01/03/2023\n"
    assert client.post("/holdings", content=pasted).status_code == 422
    assert held(read(client, pasted), "amount", "bought") == [(5000, "2023-02-01"), (1250, "2023-03-01")]
    english = read(client, [H, f"{X};1,234.56;15/03/2022", f"{Y};50,000;15/03/2022"])
    assert held(english, "amount") == [(1234.56,), (50_000,)]


def test_a_bare_number_may_have_lost_its_zeros(client):
    assert held(read(client, [H, "888897000131;1,00;15/03/2022"]), "fund") == [("00888897000131",)]


@pytest.mark.parametrize("word", ["Saque", "Resgate Líquido", "RESGATE DE COTAS", "Partial redemption", "Venda"])
def test_a_redemption_reduces_the_oldest_lot(client, word):
    rows = [
        f"{X};Aplicação;50.000,00;15/03/2022",
        f"{X};Compra;1.000,00;02/05/2023",
        f"{X};{word};12.500,00;03/11/2023",
    ]
    statement = read(client, ["CNPJ;Tipo;Valor;Data", *rows])
    # The first lot had grown by a quarter, so a fifth of it went.
    assert held(statement, "amount", "bought") == [(40_000, "2022-03-15"), (1000, "2023-05-02")]


@pytest.mark.parametrize(
    ("word", "code"),
    [
        ("Transferência", "unknown_movement"),
        ("Aplicação cancelada", "unknown_movement"),
        ("", "unknown_movement"),
        ("Resgate", "more_redeemed_than_held"),
    ],
)
def test_a_movement_that_cannot_be_applied_refuses_the_file(client, word, code):
    rows = [f"{X};Aplicação;1.000,00;15/03/2022", f"{X};{word};9.000,00;03/11/2023"]
    problem = send(client, ["CNPJ;Tipo;Valor;Data", *rows]).json()
    assert (problem["code"], problem["values"]["line"]) == (f"faulty.{code}", 3)


@pytest.mark.parametrize("movement", ["Transferência;500,00", "Resgate;9.000,00", "Resgate;quinhentos"])
def test_in_a_book_a_fund_with_a_faulty_movement_gets_no_advice(client, movement):
    rows = [f"{name};{fund};15/03/2022;Aplicação;1.000,00" for name, fund in [("Ana", X), ("Ana", Y), ("Bia", X)]]
    statement = read(client, ["Cliente;CNPJ;Data;Tipo;Valor", *rows, f"Ana;{X};03/11/2023;{movement}"])
    assert held(statement, "client", "fund") == [("Ana", CHEAP), ("Bia", DEAR)]
    assert [row[:2] for row in left_out(statement)] == [(2, "movement_unread"), (5, "faulty_row")]


def test_a_column_of_unknown_movements_alone_is_not_taken_for_purchases(client):
    problem = send(client, ["CNPJ;Tipo;Valor;Data", f"{X};Baixa;1.000,00;15/03/2022"]).json()
    assert problem["code"] == "faulty.unknown_movement"


@pytest.mark.parametrize(
    ("heading", "paid_in", "paid_out"),
    [
        ("D/C", "C", "D"),
        ("A/R", "A", "R"),
        ("Entrada/Saída", "Credito", "Debito"),
        ("Via", "Aplicação app", "Resgate app"),
    ],
)
def test_a_column_of_directions_is_not_passed_over(client, heading, paid_in, paid_out):
    rows = [f"{X};1.000,00;15/03/2022;{paid_in}", f"{X};500,00;03/11/2023;{paid_out}"]
    assert send(client, [f"CNPJ;Valor;Data;{heading}", *rows]).json()["code"] == "faulty.unknown_movement"


# The 40,000 had become 50,000, of which 1,500 was tax. A day's move in the quota may make that 47,000.
@pytest.mark.parametrize(
    "rows",
    [["Resgate;48.500,00"], ["Resgate total;47.000,00"], ["Resgate;48.500,00", "IR sobre resgate;1.500,00"]],
)
def test_a_whole_redemption_that_is_given_after_tax_leaves_nothing(client, rows):
    bought = [f"{fund};15/03/2022;Aplicação;40.000,00" for fund in (X, Y)]
    statement = read(client, ["CNPJ;Data;Tipo;Valor", *bought, *(f"{X};03/11/2023;{row}" for row in rows)])
    assert (held(statement, "fund"), statement["left_out"]) == ([(CHEAP,)], [])


@pytest.mark.parametrize("name", ["Aurora FIC FIA", "Aurora", "AURO"])
def test_a_redemption_needs_only_a_name_that_fits_one_held_fund(client, name):
    rows = [f"Aurora;{X};Aplicação;50.000,00;15/03/2022", f"{name};;Resgate;12.500,00;03/11/2023"]
    statement = read(client, ["Fundo;CNPJ;Tipo;Valor;Data", *rows])
    assert (held(statement, "fund", "amount"), statement["left_out"]) == ([(DEAR, 40_000)], [])


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Saldo anterior;Aplicações;Saldo atual", "59.000,00;100,00;60.000,00"),
        ("Saldo em 31/05/2024;Aplicações;Saldo em 28/06/2024", "59.000,00;100,00;60.000,00"),
        ("Valor inicial;Aplicações;Resgates;Valor final", "59.000,00;100,00;0,00;60.000,00"),
        ("Valor aplicado;Valor resgatado;Saldo", "100.000,00;55.000,00;60.000,00"),
    ],
)
def test_a_figure_that_was_not_paid_for_what_is_left_is_no_cost(client, headings, cells):
    assert held(read(client, [f"CNPJ;{headings}", f"{X};{cells}"]), "value", "amount") == [(60_000, None)]


def test_a_row_of_a_pension_plan_is_not_taxed_as_a_fund(client):
    assert held(read(client, ["Tipo;CNPJ;Saldo", f"VGBL;{INCOME};1,00"]), "tax_regime") == [("pension",)]


def test_figures_in_thousands_are_refused(client):
    assert send(client, ["Valores em R$ mil", "CNPJ;Saldo", f"{X};60,00"]).json()["code"] == "faulty.other_unit"


@pytest.mark.parametrize(
    ("shown_as", "code"),
    [
        ("[$$-409]#,##0.00", "faulty.not_reais"),
        ("#,##0.00 [$EUR]", "faulty.not_reais"),
        ("0.0%", "faulty.not_reais"),
        ("[$R$-416] #,##0.00", None),
    ],
)
def test_a_cell_that_is_shown_in_another_unit_is_not_reais(client, shown_as, code):
    def write(book):
        book.worksheets()[0].write("B2", 0.25, book.add_format({"num_format": shown_as}))

    assert send(client, workbook({"A": {"A1": [["CNPJ", "Saldo"], [X]]}}, write)).json().get("code") == code


@pytest.mark.parametrize("result", ["#REF!", ""])
def test_a_row_whose_formula_has_no_result_does_not_vanish(client, result):
    def write(book):
        book.worksheets()[0].write_formula("B3", "=B2*2", None, result)

    problem = send(client, workbook({"A": {"A1": [["CNPJ", "Saldo"], [X, 1], [Y]]}}, write)).json()
    assert (problem["code"], problem["values"]["line"]) == ("faulty.no_amount", "3 (A)")


MOVEMENTS = [
    f"RENDA - CNPJ: {INCOME}",
    "Data;Histórico;Valor;Valor IR;Quantidade cotas;Valor cota;Saldo cotas",
    "31/05/2023;SALDO ANTERIOR;83.000,00;;1.000,000000;;",
    "30/06/2023;APLICAÇÃO;8.400,00;;100,000000;84,000000;1.100,000000",
    "30/06/2023;RESGATE;16.800,00;;200,000000;84,000000;900,000000",
    "30/06/2023;SALDO ATUAL;75.600,00;;900,000000;;900,000000",
]


def test_a_months_movements_lead_from_its_opening_balance_to_its_closing_one(client):
    statement = read(client, MOVEMENTS)
    assert held(statement, "units", "amount") == [(pytest.approx(800), None), (100, 8400)]
    assert (statement["left_out"], statement["totals_checked"]) == ([], 1)
    review = client.post("/reviews", json=statement | {"as_of": "2023-06-30"}).json()
    assert review["portfolio"]["value"] == pytest.approx(75_600, abs=0.02)
    assert send(client, MOVEMENTS[:3] + MOVEMENTS[4:]).json()["code"] == "faulty.wrong_balance"


TABLE = [["CNPJ", "Valor aplicado", "Data da aplicação"], [X, 100.5, "15/03/2022"]]
SECOND = [["Data", "CNPJ", "Valor"], ["16/03/2022", Y, 200]]


@pytest.mark.parametrize(
    "sheets",
    [
        {"Um": {"A1": TABLE}, "Dois": {"A1": SECOND}},
        {"Um": {"A1": TABLE, "A3": SECOND}},
        {"Um": {"A1": TABLE, "B6": SECOND}},
        {"Um": {"A1": TABLE, "E1": SECOND}},
        {"Um": {"A1": TABLE, "E2": SECOND}},
        {"Um": {"A1": TABLE, "D1": [TABLE[0], [Y, 200, "16/03/2022"]]}},
    ],
    ids=["two sheets", "stacked", "stacked apart", "side by side", "side by side and lower", "touching"],
)
def test_every_table_of_a_workbook_is_read(client, sheets):
    statement = read(client, workbook(sheets))
    assert held(statement, *PURCHASE) == [(DEAR, 100.5, "2022-03-15"), (CHEAP, 200, "2022-03-16")]
    assert statement["left_out"] == []


def test_a_merged_fund_covers_its_rows_and_an_empty_cell_does_not(client):
    rows = {"A": {"A1": [*TABLE, ["", 200, "16/03/2022"], ["", 300, "17/03/2022"]]}}
    statement = read(client, workbook(rows, lambda book: book.worksheets()[0].merge_range("A2:A3", X)))
    assert held(statement, "fund", "amount") == [(DEAR, 100.5), (DEAR, 200)]
    assert left_out(statement) == [(4, "no_fund", 300)]


def test_hidden_rows_are_read_and_counted_and_a_hidden_sheet_is_listed(client):
    def hide(book):
        book.worksheets()[0].set_row(2, options={"hidden": True})
        book.worksheets()[1].hide()

    statement = read(client, workbook({"A": {"A1": [*TABLE, [Y, 7, "16/03/2022"]]}, "B": {"A1": SECOND}}, hide))
    assert (len(statement["holdings"]), statement["hidden_rows"]) == (2, 1)
    assert "ocultas na planilha também foram lidas: 1" in statement["messages"][0]["detail"]
    assert left_out(statement) == [(2, "hidden_sheet", None)]


def test_what_is_not_a_served_fund_has_its_own_reason_and_shows_in_the_totals(client):
    others = {
        "CDB BANCO EXEMPLO;": "not_a_fund",
        "Tesouro Selic 2029;": "not_a_fund",
        "PETR4;": "not_a_fund",
        "Aurora Logística FII;00.888.897/0001-31": "real_estate_fund",
        f"Aurora Crédito;{RECEIVABLES}": "receivables_fund",
        "Aurora FIP Multiestratégia;": "private_equity_fund",
        "Aurora Ibovespa ETF;": "exchange_traded_fund",
        "Zzyzx Qwerty FIM;": "unknown_fund",
    }
    rows = [f"{asset};1.000,00;15/03/2022" for asset in (f"Aurora;{X}", *others)]
    statement = read(client, ["Ativo;CNPJ;Valor aplicado;Data", *rows])
    assert left_out(statement) == [(line, code, 1000) for line, code in enumerate(others.values(), 3)]
    portfolio = client.post("/reviews", json=statement).json()["portfolio"]
    assert (portfolio["value"], portfolio["left_out_value"]) == (1200, 8000)


@pytest.mark.parametrize("text", ["", H])
def test_a_file_with_no_rows_says_so(client, text):
    assert send(client, text).json()["code"] == "statement.no_rows"


def test_a_pdf_is_refused_with_what_to_do(client):
    assert "Exporte a planilha" in send(client, b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj").json()["detail"]


@pytest.mark.parametrize("kind", ["a far cell", "a repeated text", "ods"])
def test_a_small_workbook_that_stands_for_a_vast_one_is_refused(client, kind):
    assert send(client, VAST[kind][0]()).json()["title"] == "File refused"


def test_a_file_past_the_limits_is_refused(client):
    assert send(client, [H, *[f"{X};1,00;15/03/2022"] * 20_001]).json()["code"] == "statement.too_long"
    assert send(client, [";" * 900, *["x"] * 9000]).json()["code"] == "file.too_many_cells"
    assert send(client, b"x\n" * 3 * 2**20).status_code == 413


def test_a_name_that_is_not_sure_becomes_a_holding_when_a_candidate_is_chosen(client):
    statement = read(client, ["Posição em 28/06/2024", "Ativo;Saldo", "Aurora Direto Plus FIA;8.000,00"])
    [row] = statement["left_out"]
    assert (row["code"], row["value"]) == ("several_funds", 8000)
    assert row["candidates"][0] == {"id": CHEAP, "name": "AURORA DIRETO FIC FIA"}
    chosen = {"holdings": [row["holding"] | {"fund": CHEAP}]}
    assert client.post("/reviews", json=chosen).json()["portfolio"]["value"] == 8000


def test_a_quota_settles_a_name_and_casts_doubt_on_a_sure_one(client):
    def statement(name, quota):
        return read(client, ["Posição em 28/06/2024", "Ativo;Quantidade;Saldo", f"{name};1000;{1000 * quota:.2f}"])

    assert held(statement("Aurora", market.saving(0.015)[-1]), "fund") == [(CHEAP,)]
    assert held(statement("Aurora", market.PORTFOLIO[-1] * 1.01), "fund") == []
    assert held(statement("Aurora FIC FIA", 7.0), "fund") == []


def test_the_search_knows_the_same_abbreviations(client):
    found = client.get("/funds", params={"q": "aurora direto fundo de investimento em ações"}).json()["items"]
    assert [fund["id"] for fund in found] == [CHEAP]


def test_the_caller_can_overrule_the_columns(client):
    table = ["Papelada;Grana;Quando;Valor", f"{X};100,00;15/03/2022;7,00"]
    assert read(client, table)["headings"] == ["Papelada", "Grana", "Quando", "Valor"]
    statement = read(client, table, amount_column="grana", bought_column="Quando", value_column="")
    assert held(statement, *PURCHASE, "value") == [(DEAR, 100, "2022-03-15", None)]
    assert statement["columns"] == {"fund": "Papelada", "amount": "Grana", "bought": "Quando"}
    assert send(client, table, fund_column="Nada").json()["code"] == "statement.no_such_column"
    problem = send(client, ["Papelada;Grana", f"{X};100,00"]).json()
    assert (problem["code"], problem["headings"]) == ("statement.no_table", ["Papelada", "Grana"])


CELLS = [
    "",
    X,
    Y,
    OTHER,
    "Aurora FIC FIA",
    "CDB",
    "Total",
    "1,00",
    "2.000",
    "-3",
    "0",
    "15/03/2022",
    "Resgate",
    "é",
    '"',
]
HEADINGS = ["", "CNPJ", "Ativo", "Cliente", "Tipo", "Valor", "Saldo", "Data", "Quantidade", "Valor aplicado", "Cota"]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5) | st.lists(st.sampled_from(HEADINGS), max_size=5)))
def test_any_table_is_read_into_a_valid_body_or_refused(client, rows):
    reply = send(client, [";".join(row) for row in rows])
    assert reply.status_code in (200, 422)
    if reply.status_code == 200:
        assert client.post("/books", json=reply.json()).status_code == 200


@pytest.mark.parametrize("separator", [";", "\t", "|"])
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_other_separators_cases_and_dates_give_the_same_holdings(client, separator, case):
    respelled = case("\n".join(MOVEMENTS).replace(";", separator).replace("30/06/2023", "2023-06-30"))
    assert read(client, respelled)["holdings"] == read(client, MOVEMENTS)["holdings"]


@pytest.mark.parametrize(
    "figure", ["\uff11\uff10\uff10\uff10\uff0e\uff15", "\u200e1.000,50\u200b"], ids=["wide", "marks"]
)
def test_full_width_digits_and_invisible_marks_are_read_as_they_look(client, figure):
    statement = read(client, workbook({"A": {"A1": [["CNPJ", "Saldo"], [X, figure], [Y, 2]]}}))
    assert (held(statement, "fund", "value"), statement["left_out"]) == ([(DEAR, 1000.5), (CHEAP, 2)], [])


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("figure", ["mil reais", "n/d", "", "10 mil", "1.000,00²"])
def test_a_row_whose_figure_cannot_be_read_does_not_vanish(client, figure, place):
    rows = [f"{Y};Ações;2,00", f"{INCOME};Renda fixa;3,00"]
    rows.insert(place, f"Aurora FIC FIA;Ações;{figure}")
    reply = send(client, ["Fundo;Classe;Saldo", *rows]).json()
    if "1" in figure:
        assert (reply["code"], reply["values"]["line"]) == ("faulty.not_a_number", place + 2)
    else:
        assert (held(reply, "value"), left_out(reply)) == ([(2,), (3,)], [(place + 2, "no_figure", None)])


@pytest.mark.parametrize(
    ("titles", "day"),
    [
        (["Mês de referência: agosto/2023", "Emitido em 15/09/2023"], "2023-08-31"),
        (["Data: 15/09/2023", "Mês de referência;08/2023"], "2023-08-31"),
        (["Mês de referência:;2023-08-01"], "2023-08-31"),
        (["Competência: AGO/23 - Gerado em 15/09/2023"], "2023-08-31"),
        (["Extrato de março de 2023", "Impresso em 15/09/2023"], "2023-03-31"),
        (["Posição em 31/08/2023;Data de emissão: 15/09/2023"], "2023-08-31"),
        (["Mês de referência: agosto/2023 Data: 15/09/2023"], "2023-08-31"),
        (["Mês de referência;Emitido em", "agosto/2023;15/09/2023", ""], "2023-08-31"),
        (["Exportado em 25/01/2019", "Posição em 31/08/2023"], "2023-08-31"),
        (["Referência: setembro/2023"], "2023-09-29"),
        (["Referência: setembro/2023", "Emitido em 15/09/2023"], "2023-09-15"),
        (["Rentabilidade até ago/23", "Cliente desde 03/2019", "Emitido em 15/09/2023"], "2023-09-15"),
    ],
)
def test_the_month_or_day_of_the_values_comes_before_the_day_of_printing(client, titles, day):
    statement = read(client, [*titles, "CNPJ;Saldo", f"{X};1,00"])
    assert (held(statement, "value", "valued_on"), statement["left_out"]) == ([(1, day)], [])


@pytest.mark.parametrize(
    "rows",
    [
        ["Mês;CNPJ;Saldo", f"jul/23;{X};1,00", f"ago/23;{X};2,00"],
        ["Competência;CNPJ;Saldo", f"07/2023;{X};1,00", f"08/2023;{X};2,00"],
        ["Mês de referência;CNPJ;Saldo", f"2023-07-01;{X};1,00", f"2023-08-01;{X};2,00"],
        ["CNPJ;Saldo jul/23;Saldo ago/23;Mês", f"{X};1,00;2,00;1,5%"],
    ],
)
def test_a_column_may_date_its_values_by_their_month(client, rows):
    assert held(read(client, rows), "value", "valued_on") == [(2, "2023-08-31")]


MONTH_ENDS = ["31/07/2023", "31/08/2023", "29/09/2023"]
FIFTHS = ["05/07/2023", "05/08/2023", "05/09/2023"]


def dated(days, values, costs=(1000, 1000, 1000), value_heading="Saldo bruto"):
    rows = (f"{day};{X};{cost},00;{value},00" for day, cost, value in zip(days, costs, values, strict=False))
    return [f"Data;CNPJ;Valor aplicado;{value_heading}", *rows]


@pytest.mark.parametrize(
    "rows",
    [
        dated(MONTH_ENDS, [1010, 1020, 1030]),
        dated(MONTH_ENDS[::-1], [1030, 1020, 1010]),
        dated(MONTH_ENDS, [1010, 1020, 1030], value_heading="Valor"),
        ["Emitido em 20/10/2023", *dated(MONTH_ENDS, [1010, 1020, 1030])],
        ["Emitido em 20/10/2023", *dated(MONTH_ENDS[2:], [1030])],
        [row for day in MONTH_ENDS for row in (f"Posição em {day}", *dated([day], [1030]))],
        [row for day in MONTH_ENDS[::-1] for row in (f"Posição em {day}", *dated([day], [1030]))],
    ],
)
def test_monthly_balances_do_not_add_up(client, rows):
    assert held(read(client, rows), "amount", "bought", "value", "valued_on") == [(1000, None, 1030, "2023-09-29")]


@pytest.mark.parametrize(
    "rows",
    [
        dated(FIFTHS, [1030, 1020, 1010]),
        dated(FIFTHS, [900, 2100, 3100], costs=[1000, 2000, 3000]),
        ["Posição em 28/06/2024", *dated(MONTH_ENDS, [1010, 1020, 1030])],
    ],
)
def test_lots_under_a_bare_date_add_up(client, rows):
    assert [bool(day) for (day,) in held(read(client, rows), "bought")] == [True] * 3


@pytest.mark.parametrize(
    "rows",
    [
        dated(MONTH_ENDS, [1030, 1020, 1010]),
        dated(MONTH_ENDS, [900, 950, 990]),
        dated(MONTH_ENDS, [1010, 2030, 3060], costs=[1000, 2000, 3000]),
        dated(FIFTHS, [1010, 1020, 1030]),
        dated(FIFTHS, [1100, 2100, 510], costs=[1000, 2000, 500], value_heading="Valor"),
        dated(["13/03/2023", "14/03/2023", "15/03/2023"], [1100, 2200, 550], costs=[1000, 2000, 500]),
    ],
)
def test_rows_that_could_be_lots_or_balances_are_refused_until_an_option_settles_it(client, rows):
    problem = send(client, rows).json()
    assert (problem["code"], problem["headings"][0]) == ("statement.unclear_date", "Data")
    assert "bought_column=Data" in problem["detail"]
    assert "valued_on_column=Data" in problem["detail"]
    assert len(read(client, rows, bought_column="Data")["holdings"]) == 3
    assert len(read(client, rows, valued_on_column="Data")["holdings"]) == 1


@pytest.mark.parametrize("heading", ["Custo", "Preço médio", "Custo médio (R$)", "Custo de aquisição", "PM"])
@pytest.mark.parametrize("cost", ["2,00", "2.000,00"])
@pytest.mark.parametrize("value", ["Saldo", "Valor"])
def test_a_cost_beside_a_quantity_is_of_one_unit_or_of_all_as_the_value_shows(client, heading, cost, value):
    statement = read(client, [f"Data;CNPJ;Quantidade;{heading};{value}", f"28/06/2024;{X};1000;{cost};2.400,00"])
    assert held(statement, "amount", "units", "value", "valued_on") == [(2000, 1000, 2400, "2024-06-28")]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Preço médio", "2,00"),
        ("Custo;Valor", "2,00;2.000,00"),
        ("Custo;Custo total", "2,00;2.000,00"),
        ("Custo médio;Custo", "2,00;2.000,00"),
        ("Custo;Cota atual", "2,00;2,40"),
    ],
)
def test_a_purchase_may_give_the_cost_of_one_unit(client, headings, cells):
    statement = read(client, [f"Data;CNPJ;Qtde;{headings}", f"15/03/2022;{X};1000;{cells}"])
    assert held(statement, *PURCHASE, "value") == [(DEAR, 2000, "2022-03-15", None)]


def test_a_cost_that_no_value_explains_is_refused_until_an_option_settles_it(client):
    rows = ["Data;CNPJ;Quantidade;Custo", f"15/03/2022;{X};1000;2,00"]
    assert "unit_cost_column=Custo" in send(client, rows).json()["detail"]
    assert held(read(client, rows, unit_cost_column="Custo"), "amount") == [(2000,)]
    assert held(read(client, rows, amount_column="Custo"), "amount") == [(2,)]


BAKERY, GARAGE = "00.888.897/0001-31", "12.345.678/0001-95"
COMPANIES = [f"{BAKERY};Aurora FIC FIA;1,00", f"{BAKERY};Aurora Direto FIC FIA;2,00", f"{GARAGE};Aurora FIC FIA;3,00"]


@pytest.mark.parametrize("heading", ["CNPJ", "CNPJ/CPF", "CNPJ do cotista", "Documento"])
def test_a_client_companys_cnpj_is_not_taken_for_the_funds(client, heading):
    rows = [f"{name};{row}" for name, row in zip(["Padaria", "Padaria", "Oficina"], COMPANIES, strict=True)]
    statement = read(client, [f"Cliente;{heading};Fundo;Saldo", *rows])
    assert held(statement, "client", "fund") == [("Padaria", DEAR), ("Padaria", CHEAP), ("Oficina", DEAR)]
    assert (statement["columns"]["fund"], statement["columns"]["account"]) == ("Fundo", heading)


def test_companies_without_names_are_told_apart_by_their_cnpjs(client):
    statement = read(client, ["CNPJ;Fundo;Saldo", *COMPANIES])
    assert held(statement, "client", "fund") == [(BAKERY, DEAR), (BAKERY, CHEAP), (GARAGE, DEAR)]
    assert held(read(client, ["CNPJ;Fundo;Saldo", COMPANIES[0]]), "client", "fund") == [(None, DEAR)]
    assert held(read(client, ["CNPJ;Fundo;Saldo", f"{BAKERY};{X};1,00"]), "fund") == [(DEAR,)]


def test_a_funds_cnpj_counts_however_its_name_is_spelled(client):
    statement = read(client, ["CNPJ;Fundo;Saldo", f"{X};Aurora Direto FIC FIA;1,00", f"{X};Aurora;2,00"])
    assert held(statement, "fund") == [(DEAR,), (DEAR,)]


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        (dated(FIFTHS, [1010, 1530, 2050], costs=[1000, 1500, 2000]), "statement.unclear_date"),
        (["Emitido em 20/10/2023", *dated(FIFTHS, [1010, 1020, 1030])], "statement.unclear_date"),
        (["Fechamento;CNPJ;Saldo", f"31/07/2023;{X};1,00", f"31/08/2023;{X};2,00"], "statement.unclear_date"),
        (["Período;CNPJ;Saldo", f"jul/23;{X};1,00", f"ago/23;{X};2,00"], "statement.unclear_date"),
        (["Mês;CNPJ;Saldo", f"Julho;{X};1,00", f"Agosto;{X};2,00"], "faulty.not_a_date"),
        (["Ano;Mês;CNPJ;Saldo", f"2023;7;{X};1,00", f"2023;8;{X};2,00"], "faulty.not_a_date"),
        (["CNPJ;Quantidade;Valor de compra;Saldo", f"{X};1000;2,00;2.400,00"], "statement.unclear_cost"),
    ],
)
def test_other_columns_that_could_give_a_wrong_number_are_refused(client, rows, code):
    assert send(client, rows).json()["code"] == code


def test_a_running_balance_beside_purchases_does_not_add_up(client):
    rows = ["Data;CNPJ;Valor;Saldo", f"15/03/2022;{X};1.000,00;1.000,00", f"15/06/2022;{X};500,00;1.530,00"]
    assert send(client, rows).json()["code"] == "statement.unclear_balance"
    assert held(read(client, rows, value_column=""), "amount", "value") == [(1000, None), (500, None)]
    assert held(read(client, rows, value_column="Saldo"), "value") == [(1000,), (1530,)]


def test_two_bonds_with_one_name_are_no_history(client):
    rows = ["Ativo;Emissão;Saldo", f"{X};;1,00", "CDB Exemplo;31/07/2023;2,00", "CDB Exemplo;31/08/2023;3,00"]
    assert left_out(read(client, rows)) == [(3, "not_a_fund", 2), (4, "not_a_fund", 3)]


def test_a_second_column_of_cnpjs_tells_clients_apart_only_if_it_differs_for_one_fund(client):
    def clients(fund):
        return held(read(client, ["CNPJ;CNPJ do fundo;Saldo", f"{BAKERY};{X};1,00", f"{GARAGE};{fund};2,00"]), "client")

    assert (clients(X), clients(Y)) == ([(BAKERY,), (GARAGE,)], [(None,), (None,)])


def test_a_companys_cnpj_in_a_title_is_not_the_funds(client):
    rows = [f"Empresa: Padaria - CNPJ {BAKERY}", "Aurora FIC FIA", "Data;Valor", "15/03/2022;1,00"]
    assert held(read(client, rows), "client", "fund") == [("Padaria", DEAR)]


def test_a_row_without_a_figure_stays_with_its_client(client):
    sheets = {"Ana Lima": {"A1": [["CNPJ", "Saldo"], [X, "n/d"]]}, "Bia Reis": {"A1": [["CNPJ", "Saldo"], [X, 3]]}}
    statement = read(client, workbook(sheets))
    assert (held(statement, "client"), statement["left_out"][0]["client"]) == ([("Bia Reis",)], "Ana Lima")
