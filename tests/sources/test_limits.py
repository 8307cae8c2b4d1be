import tracemalloc

import pytest

from fundpick.errors import RefusedFile
from fundpick.sources.archives import bundle, members
from fundpick.sources.cvm_tables import read_cvm_table
from fundpick.sources.limits import MAX_CELLS, MAX_LINE_BYTES
from fundpick.sources.user_files import read_user_file


@pytest.mark.parametrize("name", ["quotes.zip", "quotes.xlsx"])
def test_a_small_zip_of_a_vast_file_is_refused_without_being_unpacked(name):
    body = bundle({"a.csv": b"a" * 15_000_000, "sheet.xml": b"\n" * 15_000_000})
    tracemalloc.start()
    try:
        with pytest.raises(RefusedFile, match="times its size, and the limit is 100"):
            [read_user_file(*member) for member in members(name, body)]
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("read", [read_cvm_table, read_user_file])
def test_an_overlong_line_is_refused_wherever_it_is(read):
    top, longest = b"a;b\n" + b"1;2\n" * 50_000, b"1;" + b"x" * (MAX_LINE_BYTES - 2)
    assert read("", top + longest + b"\n1;2\n").rows.height == 50_002
    with pytest.raises(RefusedFile, match="a line longer than the limit of 65,536 bytes"):
        read("", top + longest + b"x\n1;2\n")


@pytest.mark.parametrize("read", [read_cvm_table, read_user_file])
def test_a_table_with_too_many_cells_is_refused(read):
    with pytest.raises(RefusedFile, match="cells, and the limit is 30,000,000"):
        read("", (b";" * 999 + b"\n") * (MAX_CELLS // 1000 + 1))
