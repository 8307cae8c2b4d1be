import io
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from fundpick.errors import RefusedFile
from fundpick.sources.spellings import cnpj
from fundpick.sources.user_files import read_user_file

CLEAN = "nome,data,valor\nAções,2024-01-02,1234.5\nCâmbio,2024-01-31,-0.25\n"
ROWS = [("Ações", date(2024, 1, 2), 1234.5), ("Câmbio", date(2024, 1, 31), -0.25)]
SAVED = [
    *(CLEAN.encode(encoding) for encoding in ["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    CLEAN.replace("\n", "\r"),
    CLEAN.replace("\n", ",\r\n"),
    CLEAN.replace(",", "\t").rstrip(),
    CLEAN.replace(",", ", ").replace("\nC", "\n\n  \n,,\nC"),
    CLEAN.replace("valor\n", "valor\n,-,%\n") + "Total,,1234.25\n",
    f"Exported by,someone\n\n{CLEAN}Source: CVM\n",
    "Relatório;;\n;;\nNOME;DATA;VALOR\nAções;02/01/2024;1.234,5\nCâmbio;31/01/2024;-0,25\n;;\n",
    'nome,data,valor\n"Ações","1/2/24 0:00","1,234.50"\n"Câmbio","1/31/24 0:00","(0.25)"\n',
    "sep=;\nnome;data;valor\nAções;45293;R$ 1 234,5\nnome;data;valor\nCâmbio;31-jan-24;-2,5E-01\n",
]


def read(data):
    table = read_user_file("file.csv", data if isinstance(data, bytes) else data.encode())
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
        ("a;2024-01-02;1\nb;2024-", "line 3 has 2 fields"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_by_line_and_value(rows, cause):
    with pytest.raises(RefusedFile, match=cause):
        read(f"nome;data;valor\n{rows}")


def test_early_days_of_a_month_are_day_first_only_in_a_brazilian_file():
    rows = "01/10/2024;1\n02/10/2024;1\n"
    assert read_user_file("", f"date;value\n{rows}".encode()).dates("date")[1] == date(2024, 10, 2)
    with pytest.raises(RefusedFile, match="day or the month first"):
        read_user_file("", f"date;value\n{rows}".replace(";", ",").encode()).dates("date")


def test_other_columns_settle_a_thousands_separator():
    assert read_user_file("", b"a;b\n1.234;0,5\n").numbers(["a", "b"]).row(0) == (1234, 0.5)
    assert read_user_file("", b"a;b\n1.234;0.5\n").numbers(["a", "b"]).row(0) == (1.234, 0.5)


def test_stray_quotation_marks_do_not_merge_records():
    rows = b'id;name\r\n1;"ALFA\r\n2;BETA"\r\n'
    assert read_user_file("", rows).rows["name"].to_list() == ['"ALFA', 'BETA"']
    assert read_user_file("", rows + b'3;"G" FIA\r\n').rows["name"].to_list() == ['"ALFA', 'BETA"', '"G" FIA']


def test_a_quoted_cell_may_hold_separators_and_line_breaks():
    assert read_user_file("", b'a,b\n"x,1,\n""y""",2\n').rows.rows() == [('x,1,\n"y"', "2")]


@given(st.lists(st.sampled_from([*'ab1,;."\r\n\t\0é-/ ', "2024-01-02", "nome;data;valor\n"])).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        assert all(len(row) == 3 for row in read(text))
    except RefusedFile as error:
        assert str(error).startswith("file.csv: ")


def test_a_cell_that_repeats_its_columns_name_is_still_data():
    assert read_user_file("file.csv", b"Fund,Return\nFund,1\nOther,2\n").rows["Return"].to_list() == ["1", "2"]


@pytest.mark.parametrize(
    ("data", "cause"), [(b"^x$,b\n1,2\n", "may not be named"), (b"a," * 40_000, "a line longer than")]
)
def test_a_header_that_cannot_be_used_is_refused_with_its_cause(data, cause):
    with pytest.raises(RefusedFile, match=cause):
        read_user_file("file.csv", data)


def workbook(**sheets):
    """Each sheet is {first cell: row}."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for cell, row in rows.items():
                sheet.write_row(cell, row)
    return file.getvalue()


def test_stored_numbers_keep_every_digit_beside_numbers_typed_with_a_comma():
    rows = {"A1": ["My funds"], "A3": ["Return", "Fee\nrate"], "A4": [1.234, "1.234,5"], "A6": [-1.25e-11, "0,5"]}
    table = read_user_file("a.xlsx", workbook(Cover={"A1": ["By", "me"]}, Data=rows), ["return"])
    assert table.name == "a.xlsx, sheet Data"
    assert table.numbers(["Return", "Fee rate"]).rows() == [(1.234, 1234.5), (-1.25e-11, 0.5)]
    assert table.lines.to_list() == [4, 6]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (workbook(Data={}), "it is empty"),
        (workbook(Data={"A1": [1, 2]})[:900], "cut short"),
        (workbook(Data={"A1": [1, 2]}).replace(b"xl/workbook.xml", b"xl/workbook.bak"), "damaged"),
        (b"\xd0\xcf\x11\xe0", "not an xlsx workbook, or has a password"),
    ],
    ids=["empty", "cut", "damaged", "encrypted"],
)
def test_a_bad_workbook_is_refused_with_its_cause(data, cause):
    with pytest.raises(RefusedFile, match=cause):
        read_user_file("a.xlsx", data)


@pytest.mark.parametrize("top", ["", "CNPJ\n", "Aprovados, 2024\n\ncnpj\n", "Minha lista\n"])
@pytest.mark.parametrize("first", ["00.888.897/0001-31", "888897000131", '"00888897000131"'])
def test_a_single_column_of_cnpjs_is_read_with_or_without_a_header(top, first):
    for more, expected in ("", []), ("\n12.ABC.345/01DE-35\n", ["12ABC34501DE35"]):
        table = read_user_file("shelf.csv", f"{top}{first}{more}".encode(), ["cnpj"])
        assert table.rows.select(cnpj(pl.first())).to_series().to_list() == ["00888897000131", *expected]


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("fundo;valor;compra\nA;R$ 50.000,00;05/03/2022", 50_000),
        ('fundo,valor,compra\nA,"R$ 50.000,00",5 de março de 2022\nTotal,"R$ 50.000,00",', 50_000),
        ("Carteira\n\nfundo,valor,compra\nA,R$ 5.000,05/03/22", 5_000),
    ],
)
def test_a_single_row_of_brazilian_money_and_dates_is_read(text, amount):
    table = read_user_file("holdings.csv", text.encode(), ["fundo"])
    assert (table.numbers(["valor"]).item(), table.dates("compra").item()) == (amount, date(2022, 3, 5))


@pytest.mark.parametrize("text", ["20240201", "2024/2/1", "1-fev-24", "Feb 1, 2024", "2024-02-01T10:00:00Z", "45323.5"])
def test_a_date_whose_order_is_certain_needs_no_other_sign(text):
    assert read_user_file("", f'day,x\n"{text}",1\n'.encode()).dates("day").item() == date(2024, 2, 1)


@pytest.mark.parametrize("cells", [["13/01/2024", "01/14/2024"], ["01/2024"], ["2024-13-01"], ["1/2/3/4"], ["10 a 12"]])
def test_a_partial_date_or_a_mix_of_orders_is_never_guessed(cells):
    with pytest.raises(RefusedFile, match="is not a date"):
        read_user_file("", "\n".join(["data", *cells]).encode()).dates("data")
