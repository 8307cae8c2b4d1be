"""Finds money on the lines that are no row of a table, so that it is either explained or listed."""

import re
from collections.abc import Iterator

from fundpick.sources.statements import cells, words
from fundpick.sources.statements.cells import DATE, MASKED_CNPJ, BadCell, is_figure
from fundpick.sources.statements.entries import Entry
from fundpick.sources.statements.layout import Line

_MONEY_IN_TEXT = re.compile(r"(?:R|US)?\$ ?-?\d[\d.,]*\d|(?<![\d.,])\d[\d.,]{0,20}[.,]\d\d(?![\d.,]| ?%)")


def loose_money(
    entry: Entry, line: Line, stated_mark: str | None, *, in_table: bool, is_unread: bool
) -> Iterator[Entry]:
    """Fill in and yield the line's entry, if the line holds money. It may turn out to be a total."""
    texts = [cell for cell in line.filled if not (is_figure(cell) or DATE.match(cell)) or MASKED_CNPJ.search(cell)]
    figures = [cell for cell in line.filled if is_figure(cell) and "%" not in cell and cell not in texts]
    figures = [cell for cell in figures if not DATE.match(cell) and (texts or cells.is_data(cell))]
    if words.opens_with_label(line.filled[0]) and (line.is_label or not in_table):
        figures = [cell for cell in figures if re.search(r"\$|[.,]\d\d$|\de-[12]$", cell)]
    elif not figures:
        short = (DATE.sub(" ", MASKED_CNPJ.sub(" ", cell)) for cell in line.filled if len(cell) <= 120)
        figures = [found for text in short for found in _MONEY_IN_TEXT.findall(text)]
    is_unsplit_row = any(re.match(rf"({MASKED_CNPJ.pattern})\W*[,;| ]\W*\d", cell) for cell in line.filled)
    if not figures and not is_unsplit_row:
        return
    entry.text = " ".join(texts)[:200] or line.filled[0]
    entry.asset = words.other_asset(entry.text)
    entry.is_loose = True
    entry.left_out = entry.asset or ("unread_table" if is_unread else "outside_table")
    entry.total = "stated" if words.is_total(re.split(r"[:\d]|R\$", entry.text)[0]) else "possible"
    if len(figures) == 1:
        try:
            mark = cells.decimal_mark(figures, stated_mark, money=True)
            entry.value = cells.read_number(figures[0], mark, money=True)
        except BadCell:
            entry.value = None
    if entry.value != 0:
        yield entry
