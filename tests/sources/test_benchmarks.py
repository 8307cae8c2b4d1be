from datetime import date

import pytest

from fundpick.errors import RefusedFile
from fundpick.sources.benchmarks import read_benchmark_file

DAY = date(2024, 1, 31)
GRID = "IBOV - 2024\nDia;Jan;Fev;Mar;Abr;Mai;Jun;Jul;Ago;Set;Out;Nov;Dez\n\n31;127.752,28;;;;;;;;;;;\n"


def read(name, text):
    return read_benchmark_file(name, text.encode(), date(2024, 6, 28))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("meu_CDI.csv", "date,value\n2024-01-31,0.043739\n", [("cdi", DAY, 0.043739)]),
        ("bcdata.sgs.11.csv", '"data";"valor"\n"31/01/2024";"0,043739"\n', [("selic", DAY, 0.043739)]),
        ("sgs12.json", '[{"data": "31/01/2024", "valor": "0.043739"}]', [("cdi", DAY, 0.043739)]),
        ("x.csv", "Data;12 - Taxa de juros - CDI - % a.d.\n31/01/2024;0,04\nFonte;Cetip\n", [("cdi", DAY, 0.04)]),
        ("x.csv", "date,selic,ibov\n2024-01-31,0.04,127752.28\n", [("selic", DAY, 0.04), ("ibovespa", DAY, 127752.28)]),
        ("^BVSP.csv", "Date,Open,Close\n2024-01-31,127402,127752.28\n", [("ibovespa", DAY, 127752.28)]),
        ("x.csv", f"{GRID}MÍNIMO;127.315,74;;;;;;;;;;;\n", [("ibovespa", DAY, 127752.28)]),
    ],
)
def test_a_benchmark_is_told_from_its_header_title_or_name(name, text, expected):
    assert read(name, text).values.rows() == expected


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("rates.csv", "2024-01-31,0.04", "does not say which benchmark"),
        ("cdi_selic.csv", "2024-01-31,0.04", "does not say which benchmark"),
        ("cdi.csv", "2024-01-31,11.65", "'11.65' is not a rate in percent a day"),
        ("cdi.csv", "2024-01-31,0.00043739", "is not a rate in percent a day"),
        ("ibov.csv", "2024-01-31,0.0028", "is not a close in points"),
        ("cdi.csv", "2024-01-31,0.04\n2024-01-31,0.05", "appears twice"),
    ],
)
def test_a_file_of_unknown_meaning_or_unit_is_refused(name, rows, cause):
    with pytest.raises(RefusedFile, match=cause):
        read(name, f"date,value\n{rows}\n")


def test_rows_that_are_not_stored_are_counted_by_reason():
    found = read(
        "cdi.csv", "date,value\n2024-01-31,0.04\n2024-01-31,0.04\n2024-02-01,\n2024-02-03,0.04\n2025-01-02,0.04"
    )
    assert found.values.rows() == [("cdi", DAY, 0.04)]
    assert found.set_aside == {"duplicate": 1, "no_value": 1, "not_a_business_day": 1, "outside_the_period": 1}
