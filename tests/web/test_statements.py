"""My portfolio: from a statement to a printed handout."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, changed_reply, drop_files, flaws, in_reais, printed, type_into

HEADER = "Cliente;CNPJ;Valor aplicado;Data da aplicação\n"


@pytest.fixture
def locale():
    return "pt-BR"


@pytest.fixture
def portfolio(page, served_mixed):
    page.goto(f"{served_mixed.base_url}/#/holdings")
    return page


def reviewed(client, *holdings):
    return client.post("/reviews", json={"holdings": holdings}).json()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_a_dropped_statement_to_a_printed_handout(portfolio, served_mixed, dear_cash):
    page, (fund, _) = portfolio, dear_cash
    page.set_viewport_size(PHONE)
    statement = (
        "Cliente;Ativo;Saldo bruto;Saldo X\n"
        f"Ana <b>Lima</b>;{fund['cnpj']};1.000,00;200.000,00\n"
        "Ana <b>Lima</b>;CDB BANCO EXEMPLO;52.310,44;52.310,44\n"
    )
    drop_files(page, {"extrato.csv": statement})
    expect(page.locator(".statements")).to_contain_text("“Saldo bruto” como valor atual")
    page.get_by_text("corrigir uma coluna").click()
    page.get_by_label("Valor atual").select_option("Saldo X")

    review = reviewed(served_mixed, {"fund": fund["id"], "value": 200_000})
    saving, switch = review["portfolio"]["yearly_saving"], review["holdings"][0]["alternative"]
    assert saving > 0
    opening = page.locator(".content > :first-child")
    expect(opening.locator("h2 b")).to_have_text(in_reais(saving, 0))
    expect(opening).to_contain_text("casos sobrepostos")
    expect(opening).to_contain_text(in_reais(52_310.44))
    expect(page.locator(".mix li")).to_contain_text(["Caixa 100%"])
    expect(page.locator(".decision.good")).to_contain_text(switch["fund"]["short_name"])
    page.get_by_text("Fora da análise: 1 linha").click()
    expect(page.locator(".left-out")).to_contain_text("CDB BANCO EXEMPLO")
    assert flaws(page) == []

    page.reload()
    handout = printed(page, page.get_by_role("button", name="Imprimir o relatório"))
    for words in ("Ana <b>Lima</b>", in_reais(saving), switch["fund"]["short_name"], "CDB BANCO EXEMPLO"):
        expect(handout.locator("body")).to_contain_text(words)
    expect(handout.locator("header").first).to_have_css("display", "flex")
    assert page.url.endswith("#/holdings")


def test_an_unsure_name_is_left_out_until_the_reader_chooses_its_fund(portfolio, served_mixed, dear_cash):
    page = portfolio
    table = "Ativo;Saldo bruto\nSimulated Renda Fixa FIC;8.000,00\n"
    [row] = served_mixed.post("/holdings?language=pt", content=table).json()["left_out"]
    page.get_by_label("Ou cole a tabela").fill(table)
    press(page, "Ler esta tabela")
    expect(page.locator("summary .badge")).to_have_text("1 nome a confirmar")
    expect(page.locator(".saving")).to_contain_text(in_reais(8000))

    page.get_by_label("Qual fundo é").select_option(row["candidates"][1]["id"])
    expect(page.locator(".decision h3 a")).to_have_attribute("href", f"#/funds/{row['candidates'][1]['id']}")
    expect(page.locator(".saving")).not_to_contain_text(in_reais(8000))
    page.get_by_label("Qual fundo é").select_option(label="Outro fundo…")
    type_into(page, "Nome, gestora ou CNPJ", dear_cash[0]["cnpj"])
    page.keyboard.press("Enter")
    expect(page.locator(".decision h3")).to_have_text(dear_cash[0]["short_name"])


def test_a_repeat_is_pointed_out_and_undo_never_merges_two_clients(portfolio, dear_cash):
    page, (fund, offer) = portfolio, dear_cash
    ana = {"ana.csv": f"{HEADER}Ana;{fund['cnpj']};1.000,00;15/03/2023"}
    bia = {"bia.csv": f"{HEADER}Bia;{offer['fund']['cnpj']};7.000,00;15/03/2023"}
    held = page.locator(".decision h3")
    drop_files(page, ana)
    expect(held).to_have_text([fund["short_name"]])
    drop_files(page, ana)
    expect(page.locator(".news")).to_contain_text("1 de suas linhas já está na lista")
    press(page, "Cancelar")
    expect(page.locator(".statements > li")).to_have_count(1)

    drop_files(page, bia)
    press(page, "Substituir")
    expect(held).to_have_text([offer["fund"]["short_name"]])
    press(page, "Desfazer")
    expect(held).to_have_text([fund["short_name"]])
    press(page, "Remover tudo")
    drop_files(page, bia)
    expect(held).to_have_text([offer["fund"]["short_name"]])
    expect(page.get_by_role("button", name="Desfazer")).to_have_count(0)


def test_a_refusal_gives_its_cause_in_portuguese_and_lets_the_columns_be_chosen(portfolio, dear_cash):
    page, (fund, _) = portfolio, dear_cash
    drop_files(page, {"a.pdf": "%PDF-1.7", "b.csv": f"CNPJ;Saldo bruto;Outro\n{fund['cnpj']};$ 100,00;550,00"})
    expect(page.get_by_role("alert")).to_contain_text(["é um PDF", "não está em reais"])
    page.get_by_label("Valor atual").select_option("Outro")
    expect(page.locator(".totals")).to_contain_text(in_reais(550))


def test_a_typed_purchase_is_reviewed_and_a_forecast_never_looks_like_a_saving(portfolio, served_mixed, dear_cash):
    def forecast(review):
        review["holdings"][0]["alternative"] |= {"rests_on": "model", "yearly_saving": None}
        review["portfolio"]["yearly_saving"] = 0

    page, (fund, _) = portfolio, dear_cash
    changed_reply(page, "**/reviews?*", forecast)
    type_into(page, "Ou adicione um fundo à mão", fund["cnpj"])
    page.keyboard.press("Enter")
    expect(page.get_by_label("Valor aplicado (R$)")).to_be_focused()
    page.keyboard.type("500.000")
    page.keyboard.press("Tab")
    page.keyboard.type("15/03/22")
    page.keyboard.press("Enter")
    review = reviewed(served_mixed, {"fund": fund["id"], "amount": 500_000, "bought": "2022-03-15"})
    expect(page.locator(".totals")).to_contain_text(in_reais(review["portfolio"]["value"]))
    expect(page.locator(".decision")).to_have_css("border-top-style", "dashed")
    expect(page.locator(".decision header .badge")).to_have_text("Previsão")
    expect(page.locator(".content .good")).to_have_count(0)
