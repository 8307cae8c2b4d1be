import pytest

from fundpick.errors import RefusedFile
from fundpick.sources.fund_lists import read_fund_list

ONE, TWO = "00888897000131", "12ABC34501DE35"


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"{ONE}\n{TWO}", [1, 2]),
        (f"cnpj\r\n888897000131\r\n\r\n{TWO.lower()}\r\n", [2, 4]),
        (f"Prateleira\n\nFundo;CNPJ do Fundo\nAções, um;00.888.897/0001-31\nDois;{TWO}\n", [4, 5]),
        (f"Fundo;Início;Código\nUm;2024-01-02;{ONE}\nDois;2024-01-03;{TWO}\n", [2, 3]),
        (f"CNPJ Gestora,Código\n99888777000166,{ONE}\n99888777000166,{TWO}\n", [2, 3]),
    ],
)
def test_a_list_is_read_as_people_save_it(text, lines):
    assert read_fund_list("list.csv", text.encode("cp1252")) == [(lines[0], ONE, None), (lines[1], TWO, None)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"nome;cnpj\nUm;{ONE}\nDois;1,12223E+13\n", "line 3.*format that column as text"),
        (f"a;b\n{ONE};{TWO}\n", "a, b all hold CNPJs"),
        (f"sigla;cnpj gestor\nUm;{ONE}\n", "no column holds"),
        (f"fundo\n{ONE}\n00.888.89/0001-31\n", "line 3.*is not a CNPJ"),
        ("nome;cnpj\n", "lists no funds"),
    ],
)
def test_a_list_that_cannot_be_trusted_is_refused(text, words):
    with pytest.raises(RefusedFile, match=words):
        read_fund_list("list.csv", text.encode())
