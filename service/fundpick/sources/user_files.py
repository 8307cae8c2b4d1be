"""The one reader of users' tables, whether they were saved as delimited text or as an Excel workbook."""

from collections.abc import Collection

from fundpick.sources.tables import Table, read_table
from fundpick.sources.workbooks import is_workbook, read_workbook


def read_user_file(name: str, data: bytes, known: Collection[str] = ()) -> Table:
    """Read a CSV or xlsx file as text cells. Its header is the first row that has one of the `known` column names."""
    return read_workbook(name, data, known) if is_workbook(name, data) else read_table(name, data, known)
