"""Tells whose each row is, and where it is held, if no column says so."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from fundpick.sources.statements.cells import MONTH_NAME
from fundpick.sources.statements.entries import Entry
from fundpick.sources.statements.headings import meaning_of
from fundpick.sources.statements.words import has_legal_form, is_category, kind_of, other_asset, plain_words

_BROKER = re.compile(
    r"\b(xp|btg|rico|clear|itau|bradesco|santander|bb|banco do brasil|caixa|safra|inter|nubank|nuinvest|c6|agora|genial"
    r"|orama|modal|warren|toro|sicredi|sicoob|banrisul|daycoval)\b"
)
_OWNER_LABEL = re.compile(r"(cliente?|carteira|conta) (d[aeo] )?", re.I)
# A name with one of these words heads a part of one person's statement.
_PART = re.compile(
    r"(sheet|plan|planilha|folha|aba|tabela|table|pagina|page)\d*|resumo|summary|consolidad[ao]|geral|detalh\w+|dados"
    r"|extratos?|posicoes|carteiras?|portfolio|holdings|positions|purchases|movimenta\w+|aportes|compras|lotes|mais"
    r"|outr[ao]s|other|more|antig[ao]s|nov[ao]s|primeira|segunda|first|second|prazo|reserva|aposentadoria|bonds|stocks"
    r"|proventos|banco|corretora|macro|long"
)

type Headings = Mapping[int, Sequence[str]]  # This has the headings of each table.


def name_owners(entries: Sequence[Entry], headings: Headings, *, may_guess: bool) -> dict[str, int]:
    """Give rows their client and custodian. Return how many rows were named from above, or from sheets and titles."""
    rows = [entry for entry in entries if not (entry.total or entry.is_loose)]
    from_titles = 0
    if not any(entry.client for entry in rows):
        _name_by_account(rows)
    if may_guess and not any(entry.client for entry in rows):
        from_titles = _name_by_sheet(entries, rows, headings) or _name_by_title(entries, rows, headings)
    for entry in rows:
        entry.custodian = _custodian(entry)
    filled_down = _fill_down(rows)
    _settle_names(entries)
    return {"clients_filled_down": filled_down, "clients_from_titles": from_titles}


def _custodian(entry: Entry) -> str | None:
    """A title or a sheet may be named for a broker, and so may the fund that it heads."""
    titles = (title for title in (entry.section, entry.sheet) if title and title != entry.text)
    found = _BROKER.search(entry.custodian or plain_words(" ".join(titles)))
    return found[0] if found else entry.custodian


def _name_by_account(rows: Sequence[Entry]) -> None:
    """Accounts without names are clients, since nothing says that one person has them all."""
    if len({entry.account or entry.titled_account for entry in rows} - {None}) > 1:
        for entry in rows:
            entry.client = entry.account or entry.titled_account


def _name_by_sheet(entries: Sequence[Entry], rows: Sequence[Entry], headings: Headings) -> int:
    names = _people(rows, headings, lambda entry: entry.sheet or "")
    for entry in entries:
        entry.client = entry.sheet if entry.sheet in names else None
    return sum(bool(entry.client) for entry in rows)


def _name_by_title(entries: Sequence[Entry], rows: Sequence[Entry], headings: Headings) -> int:
    """Titles are more often classes of assets. A fund has one class, so a fund under two titles shows owners."""
    names = _people(rows, headings, lambda entry: entry.section)
    held = {(entry.fund or entry.text, entry.section) for entry in rows if entry.section in names}
    if len(held) == len({fund for fund, _ in held}):
        return 0
    for entry in entries:
        entry.client = entry.section if entry.section in names else None
    return sum(bool(entry.client) for entry in rows)


def _people(rows: Sequence[Entry], headings: Headings, name_of: Callable[[Entry], str]) -> set[str]:
    """Return the names that seem to be people's, if there are several.

    A single word could be anything, so such names count only above tables that are alike, as clients' tables are.
    """
    tables = {name_of(entry): tuple(headings[entry.table]) for entry in reversed(rows)}
    funds = {entry.text for entry in rows}
    names = {name for name in tables if name not in funds and _may_be_a_person(name)}
    alike = Counter(tables[name] for name in names)
    is_shown = any(count > 1 for count in alike.values()) or sum(" " in name for name in names) > 1
    return names if is_shown else set()


def _may_be_a_person(name: str) -> bool:
    label = _OWNER_LABEL.match(name)
    words = plain_words(name[label.end() :] if label else name)
    if label and label[1].lower().startswith("client"):
        return bool(words)
    if not re.fullmatch("[a-z ]{3,}", words) or has_legal_form(words) or other_asset(words) or _BROKER.search(words):
        return False
    if re.fullmatch(MONTH_NAME, words) or is_category(words):
        return False
    known = (word for word in words.split() if len(word) > 3)
    return not any(_PART.fullmatch(word) or is_category(word) or meaning_of(word) or kind_of(word) for word in known)


def _fill_down(rows: Sequence[Entry]) -> int:
    """Some files name each client only on their first row."""
    if any(above.client and above.client == below.client for above, below in pairwise(rows)):
        return 0
    named = 0
    for above, below in pairwise(rows):
        if above.client and not below.client and above.table == below.table:
            below.client, below.account = above.client, below.account or above.account
            named += 1
    return named


def _settle_names(entries: Sequence[Entry]) -> None:
    """ANA LIMA and Ana Lima are one client, unless their titles give two CPFs."""
    spellings: dict[str, str] = {}
    taxpayers = defaultdict(set)
    for entry in entries:
        if entry.client:
            entry.client = spellings.setdefault(entry.client.casefold(), entry.client)
            taxpayers[entry.client].add(entry.taxpayer)
    for entry in entries:
        if len(taxpayers[entry.client or ""] - {None}) > 1:
            entry.account = entry.account or entry.taxpayer
