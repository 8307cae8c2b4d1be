"""Reads a statement or a book into entries. Every line that holds money gives one, unless it is a total that agrees."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice

from fundpick.errors import RefusedFile
from fundpick.sources.limits import MAX_UPLOAD_CELLS, check_size
from fundpick.sources.statements.cells import is_day_first, is_figure, read_day
from fundpick.sources.statements.columns import UNCLEAR, choose_columns
from fundpick.sources.statements.days import next_day, stated_day
from fundpick.sources.statements.drafts import Columns
from fundpick.sources.statements.entries import Entry
from fundpick.sources.statements.headings import meaning_of
from fundpick.sources.statements.layout import Block, find_blocks, title_texts
from fundpick.sources.statements.owners import name_owners
from fundpick.sources.statements.rows import WORTH, TableReader
from fundpick.sources.statements.titles import Titles
from fundpick.sources.statements.totals import without_totals
from fundpick.sources.statements.words import is_total, plain_words
from fundpick.sources.user_files import read_sheets
from fundpick.texts import Language, Value

MAX_STATEMENT_BYTES = 5 * 2**20
MAX_ROWS = 20_000
MAX_LINES = 5 * MAX_ROWS  # Each row may come with its own title, header and total.
MAX_HEADINGS = 200

_DECIMAL_MARKS = {"pt": ",", "en": "."}
_OF_A_FUND = re.compile("fund|classe|ativo|produto", re.I)
_PORTUGUESE = ("data", "dt", "valor", "vl", "fundo", "saldo", "posicao", "cliente", "aplicacao")


@dataclass(frozen=True)
class Contents:
    name: str
    entries: list[Entry]
    columns: dict[str, str]  # This is the heading that was read in each role, in the first table that has the role.
    headings: list[str]
    totals_checked: int
    hidden_rows: int
    clients_inferred: dict[str, int]  # This counts the rows whose client no cell gives, by how each was named.
    # Only the registry shows whether a bare "CNPJ" beside names is the funds'. This reads it as their owners' instead.
    with_owners_cnpjs: Callable[[], Contents] | None

    @cached_property
    def is_book(self) -> bool:
        return len({(entry.client, entry.account) for entry in self.entries if entry.client}) > 1


class RefusedStatement(RefusedFile):
    """A refusal that comes with the file's headings, so that its sender can choose other columns."""

    headings: Sequence[str] = ()


def refusal(name: str, headings: Sequence[str], code: str, /, **values: Value) -> RefusedStatement:
    error = RefusedStatement.because(name, code, **values)
    error.headings = headings
    return error


def read_statement(
    name: str,
    data: bytes,
    language: Language | None = None,
    overrides: Mapping[str, str] = frozendict(),
    *,
    cnpj_is_owners: bool = False,
) -> Contents:
    """`overrides` gives the heading to read in a role, or "" to read none. Faulty rows are marked, and not refused."""
    check_size(name, len(data), MAX_STATEMENT_BYTES)
    overruled = {plain_words(heading): role for role, heading in overrides.items() if heading}

    @cache
    def meaning(heading: str) -> str | None:
        found = meaning_of(heading)
        return (overruled and overruled.get(plain_words(heading))) or (found[0] if found else None)

    sheets = read_sheets(name, data, MAX_UPLOAD_CELLS, is_heading=meaning)
    if sum(any(row) for sheet in sheets for row in sheet.rows) > MAX_LINES:
        raise RefusedFile.because(name, "statement.too_long", limit=MAX_ROWS)
    blocks = [block for sheet in sheets for block in find_blocks(sheet, meaning) if block.lines]
    if not blocks:
        raise RefusedFile.because(name, "statement.no_rows")
    if _surely_too_long(blocks):
        raise RefusedFile.because(name, "statement.too_long", limit=MAX_ROWS)
    tables = list(_with_columns(blocks, overrides, cnpj_is_owners))
    headings = list(dict.fromkeys(block.heading(at) for block in blocks for at in _filled_columns(block)))[
        :MAX_HEADINGS
    ]
    _check_columns(name, tables, headings, overrides)

    brazilian = language == "pt" or (not sheets[0].name and b";" in data[:10_000]) or _is_portuguese(headings)
    dates = (
        line.at(columns.get(role)) for role in ("bought", "valued_on") for b, columns in tables for line in b.lines
    )
    day_of = cache(partial(read_day, day_first=is_day_first(dates, brazilian=brazilian)))
    entries: list[Entry] = []
    hidden: list[Entry] = []
    titles, sheet = Titles(), None
    for number, (block, columns) in enumerate(tables):
        if block.sheet is not sheet:
            titles, sheet = titles.for_sheet(block.sheet.name), block.sheet
        reader = TableReader(block, number, columns, titles, _DECIMAL_MARKS.get(language or ""), day_of)
        (entries if block.sheet.visible else hidden).extend(reader.entries())
    entries, totals_checked = without_totals(entries)
    by_table = {number: block.headings for number, block in enumerate(blocks)}
    clients_inferred = name_owners(entries, by_table, may_guess="client" not in overrides)
    for entry in hidden:
        if not entry.total:
            entry.left_out, entry.fault = "hidden_sheet", None
            entries.append(entry)
    if len(entries) > MAX_ROWS:
        raise RefusedFile.because(name, "statement.too_long", limit=MAX_ROWS)
    if not entries:
        raise RefusedFile.because(name, "statement.no_rows")
    hidden_rows = {sheet.name: sheet.hidden_rows for sheet in sheets}
    may_be_owners = not cnpj_is_owners and any(
        "name" in columns and "fund" in columns and not _OF_A_FUND.search(block.heading(columns["fund"]))
        for block, columns in tables
    )
    read_again = partial(read_statement, name, data, language, overrides, cnpj_is_owners=True)
    return Contents(
        name,
        entries,
        {role: block.heading(at) for block, columns in reversed(tables) for role, at in columns.items()},
        headings,
        totals_checked,
        hidden_rows=sum(entry.line - 1 in hidden_rows[entry.sheet or ""] for entry in entries),
        clients_inferred=clients_inferred,
        with_owners_cnpjs=read_again if may_be_owners and "fund" not in overrides else None,
    )


def _with_columns(
    blocks: Sequence[Block], overrides: Mapping[str, str], cnpj_is_owners: bool
) -> Iterator[tuple[Block, Columns]]:
    day = stated_day(text for block in blocks if not block.headings for text in title_texts(block.lines))
    for block in blocks:
        yield block, choose_columns(block, overrides, day, cnpj_is_owners=cnpj_is_owners) if block.headings else {}
        # A table's titles end the block above it.
        day = next_day(day, title_texts(line for line in block.lines if not any(map(is_figure, line.cells))))


def _surely_too_long(blocks: Sequence[Block]) -> bool:
    """Count the rows with figures, which is much quicker than reading them."""
    lines = [line for block in blocks for line in block.lines]
    rows = (line for line in lines if any(map(is_figure, line.cells)) and not is_total(line.filled[0]))
    return len(lines) > MAX_ROWS and any(islice(rows, MAX_ROWS, None))


def _filled_columns(block: Block) -> list[int]:
    return [at for at, heading in enumerate(block.headings) if heading or any(line.at(at) for line in block.lines)]


def _is_portuguese(headings: Sequence[str]) -> bool:
    return any(word in _PORTUGUESE for heading in headings for word in plain_words(heading).split())


def _check_columns(
    name: str, tables: Sequence[tuple[Block, Columns]], headings: Sequence[str], overrides: Mapping[str, str]
) -> None:
    listed = "; ".join(heading[:40] for heading in headings[:30]) or "-"
    for heading in filter(None, overrides.values()):
        if plain_words(heading) not in map(plain_words, headings):
            raise refusal(name, headings, "statement.no_such_column", column=heading, headings=listed)
    if not any(role in columns for block, columns in tables if block.sheet.visible for role in WORTH):
        raise refusal(name, headings, "statement.no_table", headings=listed)
    for block, columns in tables:
        for role in UNCLEAR:
            if role in columns and block.sheet.visible:
                raise refusal(name, headings, f"statement.{role}", column=block.heading(columns[role]))
        for role in ("fund", *WORTH):
            heading = block.headings[columns[role]] if role in columns else ""
            if heading and block.headings.count(heading) > 1:
                raise RefusedFile.because(name, "statement.two_columns", column=heading)
