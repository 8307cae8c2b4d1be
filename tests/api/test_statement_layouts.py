"""Invented exports in the manner of Brazilian brokers and banks. None of them has code of its own in the reader."""

import pytest

from tests.advised_market import CHEAP, DEAR, INCOME
from tests.api.test_statements import X, Y, client  # noqa: F401
from tests.statement_files import held, left_out, read, workbook

DAY = "2024-06-28"
POSITIONS = [(DEAR, 60_000, DAY), (CHEAP, 1500.5, DAY)]

# Each gives POSITIONS, and leaves out these codes and values.
LAYOUTS = {
    "the exchange's sheets by kind of asset": (
        workbook(
            {
                "Acoes": {
                    "A1": [
                        ["Produto", "Instituição", "Conta", "Quantidade", "Preço de Fechamento", "Valor Atualizado"],
                        ["PETR4 - PETROLEO BRASILEIRO S.A.", "CORRETORA", "123", 100, 38.05, 3805],
                        [],
                        ["", "", "", "", "", "Total"],
                        ["", "", "", "", "", 3805],
                    ]
                },
                "Fundos": {
                    "A1": [
                        ["Data de referência: 28/06/2024"],
                        ["Produto", "Instituição", "Conta", "CNPJ do Fundo", "Valor Atualizado"],
                        ["AURORA", "CORRETORA", "123", X, 60_000],
                        ["AURORA DIRETO", "CORRETORA", "123", Y, 1500.5],
                    ]
                },
            }
        ),
        [("not_a_fund", 3805)],
    ),
    "a month's summary with both balances": (
        [
            "Banco Exemplo S.A. - CNPJ 00.888.897/0001-31",
            "Agência;0001;Conta;12345-6",
            "Fundo;Saldo em 31/05/2024;Aplicações;Resgates;Rendimento;Saldo em 28/06/2024;Rent. mês",
            "AURORA FIC FIA;59.000,00;0,00;0,00;1.000,00;60.000,00;1,69%",
            "AURORA DIRETO FIC FIA;900,00;700,00;100,00;0,50;1.500,50;0,05%",
            "TOTAL;59.900,00;700,00;100,00;1.000,50;61.500,50;",
            "Ouvidoria: 0800 000 0000. Fundos de investimento não contam com garantia do FGC.",
        ],
        [],
    ),
    "classes with subtotals above their rows": (
        [
            "Carteira consolidada - data base 28/06/2024",
            "Ativo;Qtde;Saldo bruto;% carteira",
            "Renda Variável;;61.500,50;86%",
            "Aurora FIC FIA;;60.000,00;84%",
            "Aurora Direto FIC FIA;;1.500,50;2%",
            "Renda Fixa;;10.000,00;14%",
            "LCI BANCO EXEMPLO 95% CDI;10;10.000,00;14%",
            "Total geral;;71.500,50;100%",
        ],
        [("not_a_fund", 10_000)],
    ),
    "a cash balance and a grand total above the table": (
        [
            "Posição em:;28/06/2024",
            "Patrimônio total;R$ 62.000,50",
            "Saldo disponível;R$ 500,00",
            "",
            "Nome do fundo;Valor bruto (R$);IR (R$);Valor líquido (R$)",
            "Aurora FIC FIA;60.000,00;1.500,00;58.500,00",
            "Aurora Direto FIC FIA;1.500,50;0,00;1.500,50",
        ],
        [("not_a_fund", 500)],
    ),
    "figures under their labels, above blocks of names": (
        workbook(
            {
                "Sua carteira": {
                    "D1": [["Conta: 000000 | 28/06/2024, 18:05"]],
                    "A3": [
                        ["Ana, este é o seu patrimônio", "Total investido", "Saldo projetado"],
                        ["R$ 61.500,50"] * 3,
                    ],
                    "A6": [["Fundos de Investimentos", "", "", "R$ 61.500,50"]],
                    "A8": [
                        ["97,6% | Renda Variável", "Posição", "2023", "Valor líquido"],
                        ["Aurora FIC FIA", 60_000, "9%", 1],
                    ],
                    "A11": [["2,4% | Multimercados", "Posição", "2023"], ["Aurora Direto FIC FIA", 1500.5, "8%"]],
                }
            }
        ),
        [],
    ),
    "rows that only look like totals or labels": (
        [
            *("Posição em 28/06/2024", "Ativo;Saldo", "Aurora FIC FIA;60.000,00", "Aurora Direto FIC FIA;1.500,50"),
            *("Zzyzx Retorno Total;1.500,50", "Outros;99,50", "Total;63.100,50", "Conta;25,00"),
        ],
        [("unknown_fund", 1500.5), ("unknown_fund", 99.5), ("outside_table", 25)],
    ),
    "a title for each fund's statement": (
        [
            *(f"Extrato de cotista - CNPJ {X}", "Data;Saldo", "28/06/2024;60.000,00"),
            *("Extrato do fundo Aurora Direto", "Data;Saldo", "28/06/2024;1.500,50"),
        ],
        [],
    ),
    "a total that has more than the rows": (
        ["Posição em 28/06/2024", "Total: R$ 70.000,50", "CNPJ;Saldo", f"{X};60.000,00", f"{Y};1.500,50"],
        [("not_itemised", 8500)],
    ),
    "a summary by class before the funds": (
        [
            *("Posição em 28/06/2024", "Classe;Saldo", "Ações;60.000,00", "Multimercado;1.500,50", "Total;61.500,50"),
            *("", "Fundo;Saldo", "Aurora FIC FIA;60.000,00", "Aurora Direto FIC FIA;1.500,50"),
        ],
        [],
    ),
    "a header of two rows": (
        [
            "Fundo;Valor;;Data",
            ";Aplicado;Bruto;Posição",
            "Aurora FIC FIA;50.000,00;60.000,00;28/06/2024",
            "Aurora Direto FIC FIA;1.000,00;1.500,50;28/06/2024",
        ],
        [],
    ),
    "pages that repeat the header": (
        [
            *(
                "Extrato em 28/06/2024",
                "Produto;Descrição;Saldo atual",
                "Fundos;AURORA FIC FIA;60.000,00",
                "Página 1 de 2",
            ),
            *("Produto;Descrição;Saldo atual", "Fundos;AURORA DIRETO FIC;1.500,50", "Página 2 de 2"),
        ],
        [],
    ),
    "a history of balances": (
        ["Data;CNPJ;Saldo", f"31/05/2024;{X};59.000,00", f"28/06/2024;{X};60.000,00", f"28/06/2024;{Y};1.500,50"],
        [("repeated", None)],
    ),
    "positions, and the month's movements on another sheet": (
        workbook(
            {
                "Posição": {"A1": [["Posição em 28/06/2024"], ["CNPJ", "Saldo"], [X, 60_000], [Y, 1500.5]]},
                "Movimentações": {
                    "A1": [
                        ["Data", "CNPJ", "Operação", "Valor"],
                        ["03/06/2024", X, "Aplicação", 1000],
                        ["04/06/2024", Y, "Resgate", 200],
                    ]
                },
            }
        ),
        [("repeated", None), ("repeated", None)],
    ),
    "positions, and the month's purchases with no redemption among them": (
        [
            *("Posição em 28/06/2024", "CNPJ;Saldo", f"{X};60.000,00", f"{Y};1.500,50", ""),
            *("Data;CNPJ;Movimento;Valor", f"03/06/2024;{X};Aplicação;1.000,00"),
        ],
        [("repeated", None)],
    ),
    "a title for each month": (
        [
            *("Maio/2024", "CNPJ;Saldo", f"{X};59.000,00"),
            *("Junho/2024", "CNPJ;Saldo", f"{X};60.000,00", f"{Y};1.500,50"),
        ],
        [("repeated", None)],
    ),
    "a sheet for each month": (
        workbook(
            {
                "Mai 2024": {"A1": [["CNPJ", "Saldo"], [X, 59_000]]},
                "Jun 2024": {"A1": [["CNPJ", "Saldo"], [X, 60_000], [Y, 1500.5]]},
            }
        ),
        [("repeated", None)],
    ),
    "a sheet of notes, and then names in the last column": (
        workbook(
            {
                "Notas": {"A1": [["Exportado em 25/01/2019"]]},
                "Dados": {
                    "A1": [["Conta: 000000 | 28/06/2024, 18:05"]],
                    "A3": [["Posição", "100% | Ações"], [60_000, "Aurora FIC FIA"], [1500.5, "Aurora Direto FIC FIA"]],
                },
            }
        ),
        [],
    ),
    "a history of lots": (
        [
            "Data da posição;CNPJ;Data da aplicação;Saldo",
            *(f"31/05/2024;{X};15/03/2022;59.000,00", f"28/06/2024;{X};15/03/2022;60.000,00"),
            f"28/06/2024;{Y};15/03/2022;1.500,50",
        ],
        [("repeated", None)],
    ),
    "a history in which a fund is no longer listed": (
        [
            *("Data;CNPJ;Saldo", f"31/05/2024;{X};59.000,00", f"31/05/2024;{INCOME};700,00"),
            *(f"28/06/2024;{X};60.000,00", f"28/06/2024;{Y};1.500,50"),
        ],
        [("repeated", None), ("not_in_last_balance", None)],
    ),
    "a history in which a fund falls to nothing": (
        [
            *("Data;CNPJ;Saldo", f"31/05/2024;{INCOME};700,00", f"28/06/2024;{INCOME};0,00"),
            *(f"28/06/2024;{X};60.000,00", f"28/06/2024;{Y};1.500,50"),
        ],
        [("repeated", None), ("no_balance", None)],
    ),
    "a table in words that are not known": (
        [
            "CNPJ;Saldo;Data",
            f"{X};60.000,00;28/06/2024",
            f"{Y};1.500,50;28/06/2024",
            "",
            "Bem;Estimativa",
            "Sítio;9.000,00",
        ],
        [("unread_table", 9000)],
    ),
    "a row with another separator": (
        ["CNPJ;Saldo;Data", f"{X};60.000,00;28/06/2024", f"{Y};1.500,50;28/06/2024", f"{INCOME},700,28/06/2024"],
        [("outside_table", None)],
    ),
    "a sheet for each fund": (
        workbook(
            {
                "Aurora FIC FIA": {"A1": [["Data da posição", "Saldo bruto"], ["28/06/2024", 60_000]]},
                "Aurora Direto FIC FIA": {"A1": [["Data da posição", "Saldo bruto"], ["28/06/2024", 1500.5]]},
            }
        ),
        [],
    ),
    "a ledger of balances without units": (
        [
            *(f"Fundo:;Aurora;CNPJ:;{X}", "Data;Lançamento;Valor", "31/05/2024;Saldo anterior;58.000,00"),
            *("10/06/2024;Aplicação;1.000,00", "28/06/2024;Rendimento;1.000,00", "28/06/2024;Saldo final;60.000,00"),
            *(f"Fundo:;Aurora Direto;CNPJ:;{Y}", "Data;Lançamento;Valor", "28/06/2024;Saldo final;1.500,50"),
        ],
        [("repeated", None), ("repeated", None), ("earnings", None)],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_positions_are_found_in_any_layout(client, layout):  # noqa: F811
    content, others = LAYOUTS[layout]
    statement = read(client, content)
    assert held(statement, "fund", "value", "valued_on") == POSITIONS
    assert [row[1:] for row in left_out(statement)] == others


LOTS = [(DEAR, 30_000, "2022-03-15"), (DEAR, 20_000, "2023-11-03"), (CHEAP, 1000, "2023-11-03")]
LOT_LAYOUTS = {
    "lots under titles, with English numbers": [
        "Período de 01/06/24 a 28/06/24",
        f"Detalhamento > AURORA FIC FIA - Classe CNPJ: {X}",
        "Data Compra;Cotação Compra R$;Valor de Compra R$;Saldo Bruto R$",
        *(
            "15/03/2022;2.0000;30,000.00;36,000.00",
            "03/11/2023;2.5000;20,000.00;19,200.00",
            "Total;;50,000.00;55,200.00",
        ),
        "Detalhamento > AURORA DIRETO FIC FIA",
        "Data Compra;Cotação Compra R$;Valor de Compra R$;Saldo Bruto R$",
        "03/11/2023;2.5700;1,000.00;970.00",
    ],
    "lots dated by their quota": [
        *("Posição em 28/06/2024", "Aurora FIC FIA", "Data Cotação;Valor Aplicado;Valor Bruto"),
        *("15/03/2022;30.000,00;36.000,00", "03/11/2023;20.000,00;19.200,00"),
        *("Aurora Direto", "03/11/2023;1.000,00;970,00"),
    ],
    "lots under their fund's own row": [
        "Fundo;Dt. aplicação;Vl. aplicado",
        *("Aurora FIC FIA;;50.000,00", ";15/03/2022;30.000,00", ";03/11/2023;20.000,00"),
        *("Aurora Direto FIC FIA;;", ";03/11/2023;1.000,00"),
    ],
    "subtotals named after their funds": [
        "Fundo;Data;Valor",
        *(
            "Aurora FIC FIA;15/03/2022;30.000,00",
            "Aurora FIC FIA;03/11/2023;20.000,00",
            "Aurora FIC FIA Total;;50.000,00",
        ),
        *("Aurora Direto FIC FIA;03/11/2023;1.000,00", "Total Aurora Direto FIC FIA;;1.000,00", ";;51.000,00"),
    ],
    "orders, with purchases as debits": [
        "Data;Fundo;Tipo de operação;Valor;Status",
        "15/03/2022;Aurora FIC FIA;Aplicação;-30.000,00;Efetivada",
        "03/11/2023;Aurora FIC FIA;Aplicação;-20.000,00;Efetivada",
        "03/11/2023;Aurora Direto FIC FIA;Aplicação;-1.000,00;Efetivada",
        "06/11/2023;Aurora FIC FIA;Resgate;5.000,00;Cancelada",
    ],
    "a column each for purchases and redemptions": [
        "Data;CNPJ;Aplicação;Resgate",
        *(f"15/03/2022;{X};40.000,00;", f"03/11/2023;{X};20.000,00;", f"03/11/2023;{Y};1.000,00;"),
        f"03/11/2023;{X};;12.500,00",
    ],
    "descriptions that name the movement and the fund": [
        "Data;Descrição;Valor",
        *("15/03/2022;Aplicação Aurora FIC FIA;40.000,00", "03/11/2023;APLICAÇÃO - Aurora FIC FIA;20.000,00"),
        *(f"03/11/2023;Aplicação {Y};1.000,00", "03/11/2023;Resgate de Aurora FIC FIA;12.500,00"),
    ],
    "redemptions under their own title": [
        *("Aplicações", "Data;CNPJ;Valor", f"15/03/2022;{X};40.000,00", f"03/11/2023;{X};20.000,00"),
        *("", "Resgates do período", "Data;CNPJ;Valor bruto", f"03/11/2023;{X};12.500,00"),
        *("", "Resgates agendados", "Data;CNPJ;Valor", f"28/06/2024;{X};5.000,00"),
        *("", "Outras aplicações", "Data;CNPJ;Valor", f"03/11/2023;{Y};1.000,00"),
    ],
    "redemptions on their own sheet": workbook(
        {
            "Resgates": {"A1": [["Data", "CNPJ", "Valor"], ["03/11/2023", X, 12_500]]},
            "Aplicações": {
                "A1": [["Data", "CNPJ", "Valor"], ["15/03/2022", X, 40_000]],
                "A3": [["03/11/2023", X, 20_000], ["03/11/2023", Y, 1000]],
            },
        }
    ),
    "a redemption after tax": [
        "Data;Fundo;Operação;Valor líquido;IR",
        *("15/03/2022;Aurora FIC FIA;Aplicação;40.000,00;", "03/11/2023;Aurora FIC FIA;Aplicação;20.000,00;"),
        *("03/11/2023;Aurora Direto FIC FIA;Aplicação;1.000,00;", "03/11/2023;Aurora FIC FIA;Resgate;12.125,00;375,00"),
    ],
    "a lot that is marked as redeemed": [
        "CNPJ;Data;Valor;Situação",
        *(f"{X};15/03/2022;30.000,00;Ativo", f"{X};16/03/2022;9.000,00;Resgatado"),
        *(f"{X};03/11/2023;20.000,00;Ativo", f"{Y};03/11/2023;1.000,00;Liquidado"),
    ],
    "a summary, and then the lots": [
        *("Fundo;Saldo bruto", "Aurora FIC FIA;55.200,00", "Aurora Direto FIC FIA;970,00", "Total;56.170,00", ""),
        "Fundo;Data da aplicação;Valor aplicado;Saldo bruto",
        *("Aurora FIC FIA;15/03/2022;30.000,00;36.000,00", "Aurora FIC FIA;03/11/2023;20.000,00;19.200,00"),
        "Aurora Direto FIC FIA;03/11/2023;1.000,00;970,00",
    ],
}


@pytest.mark.parametrize("layout", LOT_LAYOUTS)
def test_lots_are_found_in_any_layout(client, layout):  # noqa: F811
    statement = read(client, LOT_LAYOUTS[layout])
    assert held(statement, "fund", "amount", "bought") == LOTS
    assert [row for row in left_out(statement) if row[2] is not None] == []


BOOKS = {
    "a column": ["Nome;CNPJ;Saldo", f"Ana Lima;{X};1,00", f"Ana Lima;{Y};2,00", f"Bia Reis;{X};3,00"],
    "a name on the first row": ["Cliente;CNPJ;Saldo", f"Ana Lima;{X};1,00", f";{Y};2,00", f"Bia Reis;{X};3,00"],
    "titles": [
        *("Cliente: Ana Lima - CPF 000.000.000-00", "CNPJ;Saldo", f"{X};1,00", f"{Y};2,00", "Total;3,00"),
        *("Cliente;Bia Reis", f"{X};3,00"),
    ],
    "subtotals": [
        *("Cliente;CNPJ;Saldo", f"Ana Lima;{X};1,00", f"Ana Lima;{Y};2,00", "Ana Lima Total;;3,00"),
        *(f"Bia Reis;{X};3,00", "Bia Reis Total;;3,00", "Total Geral;;6,00"),
    ],
    "names in two cases": ["Cliente;CNPJ;Saldo", f"Ana Lima;{X};1,00", f"ANA LIMA;{Y};2,00", f"Bia Reis;{X};3,00"],
    "bare names": ["Ana Lima", "CNPJ;Saldo", f"{X};1,00", f"{Y};2,00", "", "Bia Reis", "CNPJ;Saldo", f"{X};3,00"],
    "labelled names": ["Nome: Ana Lima", "CNPJ;Saldo", f"{X};1,00", f"{Y};2,00", "Nome: Bia Reis", f"{X};3,00"],
    "the sheets' names": workbook(
        {"Ana Lima": {"A1": [["CNPJ", "Saldo"], [X, 1], [Y, 2]]}, "Bia Reis": {"A1": [["Fundo", "Saldo"], [X, 3]]}}
    ),
    "sheets": workbook(
        {
            "1": {"A1": [["Titular:", "Ana Lima"], ["CNPJ", "Saldo"], [X, 1], [Y, 2]]},
            "2": {"A1": [["Titular:", "Bia Reis"], ["CNPJ", "Saldo"], [X, 3]]},
        }
    ),
}


@pytest.mark.parametrize("layout", BOOKS)
def test_clients_are_told_apart_in_any_layout(client, layout):  # noqa: F811
    statement = read(client, BOOKS[layout])
    assert held(statement, "client", "fund", "value") == [
        ("Ana Lima", DEAR, 1),
        ("Ana Lima", CHEAP, 2),
        ("Bia Reis", DEAR, 3),
    ]
    assert statement["left_out"] == []


def two_sheets(first, second):
    return workbook({name: {"A1": [["CNPJ", "Saldo"], [X, value]]} for value, name in enumerate([first, second], 1)})


@pytest.mark.parametrize("names", [("Ana", "Bia"), ("Cliente 01", "Cliente 02"), ("Carteira Ana", "Marco Reis")])
def test_sheets_that_are_named_for_people_are_clients_unless_the_caller_says_otherwise(client, names):  # noqa: F811
    statement = read(client, two_sheets(*names))
    assert held(statement, "client", "value") == [(names[0], 1), (names[1], 2)]
    assert statement["messages"][0]["code"] == "statement.clients_from_titles"
    assert held(read(client, two_sheets(*names), client_column=""), "client") == [(None,), (None,)]


@pytest.mark.parametrize(
    "names",
    [
        ("Planilha1", "Planilha2"),
        ("Renda Fixa", "Ações"),
        ("XP", "Banco do Brasil"),
        ("Curto prazo", "Longo prazo"),
        ("Maio", "Junho"),
        ("Fundos abertos", "Fundos fechados"),
    ],
)
def test_other_sheets_are_parts_of_one_statement(client, names):  # noqa: F811
    assert held(read(client, two_sheets(*names)), "client", "value") == [(None, 1), (None, 2)]


@pytest.mark.parametrize(
    ("first", "second", "owners"),
    [
        ("Conta: 12-3", "Conta: 45-6", [("12-3", None), ("45-6", None)]),
        ("Cliente: Ana - Conta: 12-3", "Cliente: Ana - Conta: 45-6", [("Ana", None), ("Ana", None)]),
        ("Na XP", "No BTG", [(None, None), (None, None)]),
        (
            "Cliente: Ana - CPF 111.111.111-11",
            "Cliente: Ana - CPF 222.222.222-22",
            [("Ana", "111.111.111-11"), ("Ana", "222.222.222-22")],
        ),
    ],
)
def test_equal_balances_in_two_accounts_both_count(client, first, second, owners):  # noqa: F811
    table = ["CNPJ;Saldo", f"{X};1.000,00"]
    statement = read(client, [first, *table, "", second, *table])
    assert (held(statement, "client", "account"), statement["left_out"]) == (owners, [])


def test_one_brokers_later_balance_does_not_replace_anothers(client):  # noqa: F811
    rows = ["Instituição;CNPJ;Saldo;Data", f"Uma;{X};1,00;27/06/2024", f"Outra;{X};2,00;28/06/2024"]
    assert held(read(client, rows), "value") == [(1,), (2,)]


@pytest.mark.parametrize(
    "above",
    [["Resgates;0,00", "CNPJ;Valor bruto"], ["Resgates: R$ 0,00", "CNPJ;Valor bruto"], ["Resgates", "CNPJ;Saldo"]],
)
def test_a_summary_of_redemptions_does_not_turn_the_balances_into_them(client, above):  # noqa: F811
    assert held(read(client, [*above, f"{X};1,00"]), "fund", "value") == [(DEAR, 1)]
