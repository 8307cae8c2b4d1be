"""The limits on a file's size and shape. They are checked before it is parsed, so that a refusal is quick."""

import re

from fundpick.errors import RefusedFile

MAX_BYTES = 500 * 10**6  # This bounds a file, and each member of a zip. CVM's largest month unpacks to 58 MB.
MAX_CELLS = 30_000_000  # A month of CVM's quotes has 6 million.
MAX_UPLOAD_CELLS = 500_000  # This bounds a statement or a shelf, which may come over HTTP.
MAX_COLUMNS = 1000  # Each column has a cost of its own, however few its rows.
MAX_LINE_BYTES = 2**16

_OTHER_FORMATS = {rb"\s*%PDF": "file.pdf", rb"\xd0\xcf\x11\xe0": "file.xls", rb"PK\x03\x04": "file.zip"}


def check_size(name: str, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise RefusedFile.because(name, "file.too_large", limit=limit // 10**6)


def check_cells(name: str, count: int, limit: int = MAX_CELLS) -> None:
    if count > limit:
        raise RefusedFile.because(name, "file.too_many_cells", cells=count, limit=limit)


def check_columns(name: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise RefusedFile.because(name, "file.too_many_columns", columns=count, limit=MAX_COLUMNS)


def check_not_a_page(name: str, data: bytes) -> None:
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!|\?|html|head|body|h1|div|meta|script|title)", data, re.IGNORECASE):
        raise RefusedFile.because(name, "file.html")


def check_text(name: str, data: bytes) -> None:
    """Refuse another format, or a file with an overlong line. Only a few bytes around every 64 kB are read."""
    check_not_a_page(name, data)
    for start_of_file, code in _OTHER_FORMATS.items():
        if re.match(start_of_file, data):
            raise RefusedFile.because(name, code)
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        end = start + MAX_LINE_BYTES + 1
        if not (start := 1 + data.rfind(b"\n", start, end) or 1 + data.rfind(b"\r", start, end)):
            raise RefusedFile.because(name, "file.long_line", limit=MAX_LINE_BYTES)
