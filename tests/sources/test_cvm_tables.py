import pytest

from fundpick.errors import RefusedFile
from fundpick.sources.cvm_tables import read_cvm_table
from fundpick.sources.user_files import read_user_file

NAME = "FUNDO D\u2019ÁGUA \u2013 AÇÕES"


@pytest.mark.parametrize("read", [read_cvm_table, read_user_file])
def test_dashes_and_apostrophes_are_read_as_windows_writes_them(read):
    assert read("cad_fi.csv", f"id;name\r\n1;{NAME}\r\n".encode("cp1252")).rows["name"].to_list() == [NAME]


def test_a_byte_that_windows_1252_lacks_does_not_refuse_a_download():
    assert read_cvm_table("", b"id;name\r\n1;A\x81B\r\n").rows["name"].to_list() == ["A\ufffdB"]


def test_a_quotation_mark_is_ordinary_text():
    table = read_cvm_table("", b'id;name\r\n1;"ALFA\r\n2;BETA"\r\n3;"G"\r\n\r\n')
    assert table.rows["name"].to_list() == ['"ALFA', 'BETA"', '"G"']


def test_a_row_with_the_wrong_number_of_fields_is_refused_or_counted():
    data = b"id;name\r\n1;A\r\n2;B;C\r\n3;D\r\n"
    with pytest.raises(RefusedFile, match="line 3 has 3 fields"):
        read_cvm_table("", data)
    for read in (read_cvm_table, read_user_file):
        table = read("", data + b"4\r\n5;E\r\n", skip_ragged=True)
        assert (table.rows["name"].to_list(), table.ragged) == (["A", "D", "E"], 2)
