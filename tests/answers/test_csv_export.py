import csv
import io

import pytest

from fundpick.answers.base import Answer, Page
from fundpick.answers.csv_export import to_csv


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
