import csv
import io

import pytest

from fundpick.answers.base import Answer, Page
from fundpick.answers.csv_export import file_name, to_csv


class Named(Answer):
    name: str | float | list


class Item(Answer):
    fund: Named | None


def test_an_empty_list_still_has_its_header():
    assert to_csv(Page[Item](simulated=False, total=0, items=[])) == "\ufefffund.name,simulated\r\n"


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("\t-2", "'\t-2"),
        ("FIA;+1", "FIA;'+1"),
        ('AÇÕES "A", B - C', 'AÇÕES "A", B - C'),
        (-0.5, "-0.5"),
        (float("nan"), ""),
        ([0.5, "a"], '[0.5,"a"]'),
    ],
)
def test_a_cell_is_never_a_formula(value, cell):
    text = to_csv(Page[Item](simulated=False, total=1, items=[{"fund": {"name": value}}]))
    assert list(csv.DictReader(io.StringIO(text.lstrip("\ufeff")))) == [{"fund.name": cell, "simulated": "false"}]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (-1234.5, "-1234,5"),
        (1.5e-07, "1,5e-07"),
        ("11.222.333/0001-81", "11.222.333/0001-81"),
        ("AÇÕES; A, B", "AÇÕES; A, B"),
        ("FIA,=1+1;-2", "FIA,'=1+1;'-2"),
        ("FIA,-2+3", "FIA,'-2+3"),
        ([-0.04, -0.01], "[-0.04,-0.01]"),
    ],
)
def test_a_brazilian_spreadsheet_gets_semicolons_and_decimal_commas(value, cell):
    written = to_csv(Page[Item](simulated=False, total=1, items=[Item(fund=Named(name=value))]), "pt-BR")
    assert list(csv.reader(io.StringIO(written), delimiter=";")) == [["\ufefffund.name", "simulated"], [cell, "false"]]


def test_a_file_is_named_after_its_first_few_funds():
    answer = Named(name="")
    assert [file_name(answer, *funds) for funds in ("", "AB", "ABCDE")] == [
        "named.csv",
        "named-A-B.csv",
        "named-A-B-C-and-2-more.csv",
    ]
