from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fundpick.errors import RefusedFile
from fundpick.sources.tables import read_table, split_table

CLEAN = "nome,data,valor\nAções,2024-01-02,1234.5\nCâmbio,2024-01-31,-0.25\n"
ROWS = [("Ações", date(2024, 1, 2), 1234.5), ("Câmbio", date(2024, 1, 31), -0.25)]
SAVED = [
    *(CLEAN.encode(encoding) for encoding in ["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    CLEAN.replace("\n", "\r"),
    CLEAN.replace("\n", ",\r\n"),
    CLEAN.replace(",", "\t").rstrip(),
    CLEAN.replace(",", ", ").replace("\nC", "\n\n  \n,,\nC"),
    f"Exported by,someone\n\n{CLEAN}Source: CVM\n",
    "Relatório;;\n;;\nNOME;DATA;VALOR\nAções;02/01/2024;1.234,5\nCâmbio;31/01/2024;-0,25\n;;\n",
    'nome,data,valor\n"Ações","1/2/24 0:00","1,234.50"\n"Câmbio","1/31/24 0:00","(0.25)"\n',
    "sep=;\nnome;data;valor\nAções;45293;R$ 1 234,5\nnome;data;valor\nCâmbio;31-jan-24;-2,5E-01\n",
]


def read(data):
    table = read_table("file.csv", data if isinstance(data, bytes) else data.encode())
    numbers = table.numbers([table.need("valor")]).to_series()
    return list(zip(table.rows[table.need("nome")], table.dates(table.need("data")), numbers, strict=True))


@pytest.mark.parametrize("data", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert read(data) == ROWS


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a;2024-01-02;1.234\n", "line 2, column valor: '1.234' could have a decimal mark"),
        ("a;2024-01-02;1,5\n\nb;2024-01-03;1.5\n", "line 2, column valor: '1,5' is not a number"),
        ("a;2024-01-02;5%\nb;2024-01-03;0.05\n", "'5%' has a percent sign"),
        ("a;2024-01-02;inf\n", "'inf' is not a number"),
        ("a;10/01/2024;1\nb;10/02/2024;1\n", "line 2, column data: '10/01/2024' could have the day or the month first"),
        ("\na;2024-02-30;1\n", "line 3, column data: '2024-02-30' is not a date"),
        ("a;2024-01-02;1;5\nb;2024-01-03;1\nc;2024-01-03;1\n", "line 2 has 4 fields"),
        ("a;2024-01-02;1\nb;2024-", "cut short"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_by_line_and_value(rows, cause):
    with pytest.raises(RefusedFile, match=cause):
        read(f"nome;data;valor\n{rows}")


def test_early_days_of_a_month_are_day_first_only_in_a_brazilian_file():
    rows = "01/10/2024;1\n02/10/2024;1\n"
    assert read_table("", f"date;value\n{rows}".encode()).dates("date")[1] == date(2024, 10, 2)
    with pytest.raises(RefusedFile, match="day or the month first"):
        read_table("", f"date;value\n{rows}".replace(";", ",").encode()).dates("date")


def test_other_columns_settle_a_thousands_separator():
    assert read_table("", b"a;b\n1.234;0,5\n").numbers(["a", "b"]).row(0) == (1234, 0.5)
    assert read_table("", b"a;b\n1.234;0.5\n").numbers(["a", "b"]).row(0) == (1.234, 0.5)


@pytest.mark.parametrize("from_cvm", [True, False])
def test_stray_quotation_marks_do_not_merge_records(from_cvm):
    table = split_table("", b'id;name\r\n1;"ALFA\r\n2;BETA"\r\n3;"G" FIA\r\n', from_cvm=from_cvm)
    assert table.rows["name"].to_list() == ['"ALFA', 'BETA"', '"G" FIA']


def test_a_quoted_cell_may_hold_separators_and_line_breaks():
    assert read_table("", b'a,b\n"x,1,\n""y""",2\n').rows.rows() == [('x,1,\n"y"', "2")]


@given(st.lists(st.sampled_from([*'ab1,;."\r\n\t\0é-/ ', "2024-01-02", "nome;data;valor\n"])).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        assert all(len(row) == 3 for row in read(text))
    except RefusedFile as error:
        assert str(error).startswith("file.csv: ")


def test_a_cell_that_repeats_its_columns_name_is_still_data():
    assert read_table("file.csv", b"Fund,Return\nFund,1\nOther,2\n").rows["Return"].to_list() == ["1", "2"]


@pytest.mark.parametrize(("data", "cause"), [(b"^x$,b\n1,2\n", "may not be named"), (b"a," * 40_000, "first line")])
def test_a_header_that_cannot_be_used_is_refused_with_its_cause(data, cause):
    with pytest.raises(RefusedFile, match=cause):
        read_table("file.csv", data)
