"""Finds the tables of a sheet, whether they are stacked or side by side."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from fundpick.sources.statements.cells import is_data, is_empty, is_figure
from fundpick.sources.statements.headings import FIGURES, FUNDS
from fundpick.sources.statements.words import has_legal_form, is_category, is_label, is_total
from fundpick.sources.workbooks import Sheet

MAX_CELL_LENGTH = 300

# Full-width characters become plain ones, and invisible ones go. NFKC would also make a digit of a footnote's "²".
_PLAIN = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | dict.fromkeys([*range(0x200B, 0x2010), 0xFEFF])

type Meaning = Callable[[str], str | None]


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    cells: list[str]
    after_gap: bool  # An empty row comes before it.

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_label(self) -> bool:
        """Return whether it gives a fact about the statement, as "Conta: | 12345" does."""
        return len(filled := self.filled) <= 4 and is_label(filled[0])

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass
class Block:
    """A header, and every line down to the next. The lines above a sheet's first header have no headings."""

    sheet: Sheet
    headings: list[str] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    has_header: bool = True

    def heading(self, column: int) -> str:
        return self.headings[column] or f"column {column + 1}"


def title_texts(lines: Iterable[Line]) -> Iterator[str]:
    """Yield each line as one text. In a row of facts under a row of labels, each fact comes with its label."""
    for above, line in pairwise([None, *lines]):
        assert line
        labels = above.filled if above and above.number == line.number - 1 else []
        if 1 < len(labels) == len(line.filled) and not any(map(str.isdigit, "".join(labels))) and not line.is_label:
            yield from map(" ".join, zip(labels, line.filled, strict=True))
        else:
            yield " ".join(line.filled)


def find_blocks(sheet: Sheet, meaning: Meaning) -> Iterator[Block]:
    rows = [[" ".join(cell[:MAX_CELL_LENGTH].translate(_PLAIN).split()) for cell in row] for row in sheet.rows]
    for column, first, last in sheet.merged:
        # A merged figure is one sum of money, and must not count once for each row.
        if (top := "".join(rows[first][column : column + 1])) and not _is_money(top):
            for row in filter(any, rows[first + 1 : last + 1]):
                row += [""] * (column + 1 - len(row))
                row[column] = row[column] or top
    for start, end in pairwise([0, *_cuts(rows, meaning), None]):
        strip = [row[start:end] for row in rows]
        lines = [Line(at + 1, row, not at or not any(strip[at - 1])) for at, row in enumerate(strip) if any(row)]
        yield from _stacked(sheet, lines, meaning)


def _is_money(cell: str) -> bool:
    return is_figure(cell) and not (cell.isdigit() and len(cell) > 9)  # A CNPJ may be stored as a number.


def _cuts(rows: Sequence[list[str]], meaning: Meaning) -> list[int]:
    """Return the columns at which a table starts that has another one to its left."""
    spans = {span for row in rows for span in _headers_in(row, meaning)}
    first_end = min((end for _, end in spans), default=0)
    crossed = {column for start, end in spans for column in range(start + 1, end)}
    return sorted({start for start, _ in spans if start >= first_end} - crossed)


def _headers_in(row: list[str], meaning: Meaning) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each run of cells that is a table's header by itself."""
    earlier: list[list[str]] = []
    for is_filled, run in groupby(range(len(row)), key=lambda at: bool(row[at])):
        places = list(run)
        if not is_filled or len(places) < 2 or any(is_data(row[at]) for at in places):
            continue
        starts = [at for at in places if row[at] == row[places[0]]]
        for start, end in pairwise([*starts, places[-1] + 1]):
            cells = row[start:end]
            meanings = set(filter(None, map(meaning, cells)))
            is_whole = meanings & FIGURES and (meanings & FUNDS or cells in earlier or not earlier)
            if len(cells) > 1 and (is_whole or (earlier and not meanings)):
                earlier.append(cells)
                yield start, end


def _stacked(sheet: Sheet, lines: list[Line], meaning: Meaning) -> list[Block]:
    blocks = [Block(sheet)]
    for line, following in pairwise([*lines, None]):
        assert line
        block = blocks[-1]
        if not _is_header(line, following, block, meaning):
            block.lines.append(line)
        elif block.headings and not block.lines and not line.after_gap:  # The header has two rows.
            width = max(len(line.cells), len(block.headings))
            upper = block.headings + [""] * width
            block.headings = [_joined(upper[at], line.at(at), meaning) for at in range(width)]
        else:
            blocks.append(Block(sheet, list(line.cells)))
    for block in blocks:
        while block.headings and not block.headings[-1]:
            block.headings.pop()
    if len(blocks) == 1 and (widths := [len(line.cells) for line in lines if len(line.filled) > 1]):
        return [Block(sheet, [""] * max(widths), lines, has_header=False)]
    return blocks


def _joined(upper: str, lower: str, meaning: Meaning) -> str:
    both = f"{upper} {lower}".strip()
    return both if meaning(both) or not lower else lower


def _is_header(line: Line, following: Line | None, block: Block, meaning: Meaning) -> bool:
    cells = [cell for cell in line.cells if not is_empty(cell)]
    if len(cells) < 2 or any(map(is_data, cells)):
        return False
    meanings = list(filter(None, map(meaning, cells)))
    if len(meanings) > 1 and not FIGURES.isdisjoint(meanings) and not (block.lines and is_total(cells[0])):
        return True
    # Words that are not known still head a table, if they stand above a row of figures like themselves.
    if not following or not any(map(is_figure, following.cells)) or len(cells) < len(following.filled) - 1:
        return False
    if FIGURES.isdisjoint(meanings) and (any(map(is_figure, cells)) or _is_misspelt_row(line, block, meaning)):
        return False
    if cells[0].endswith(":") or is_total(cells[0]) or (is_label(cells[0]) and len(cells) == 2):
        return False
    above_figures = all(line.at(at) for at, cell in enumerate(following.cells) if is_figure(cell))
    return above_figures and (bool(meanings) or line.after_gap or not block.headings or len(cells) > 2)


def _is_misspelt_row(line: Line, block: Block, meaning: Meaning) -> bool:
    """A row whose figure is written as "10 mil" has only words, as a header has."""
    return any(
        any(map(str.isdigit, cell)) if meaning(heading) in FIGURES else has_legal_form(cell) and not is_category(cell)
        for heading, cell in zip(block.headings, line.cells, strict=False)
    )
