"""Reads the lines around a table, which may name its client, its fund and its day."""

import re
from dataclasses import dataclass, field
from datetime import date

from fundpick.sources.statements.cells import DATE, MASKED_CNPJ, MONTH, is_figure
from fundpick.sources.statements.days import MAX_TITLE_LENGTH, StatedDay, next_day
from fundpick.sources.statements.layout import Line, title_texts
from fundpick.sources.statements.words import (
    has_legal_form,
    is_category,
    is_total,
    lists_redemptions,
    opens_with_label,
    other_asset,
    plain_words,
    states_other_unit,
)

_CLIENT = re.compile(
    r"(?:^|\| )(?:nome do )?(?:cliente|client|titular|cotista|investidor|empresa(?= ?:)) ?[:|][ |]*([^|]+)", re.I
)
_NAME = re.compile(r"^nome ?:[ |]*([^|]+)", re.I)
_ACCOUNT = re.compile(r"\b(?:conta|account)(?: corrente| investimento)? ?[:|][ |]*(\d[\d./ -]*\w)", re.I)
_CPF = re.compile(r"\bcpf\W*([\d*][\d*.-]{10,13})", re.I)
_NEXT_LABEL = re.compile(r"[\s,;(-]*\b(?:cpf|cnpj|conta|ag[eê]ncia)\b.*", re.I)
_FUND_LABEL = re.compile(r"^(?:.*> |.*\b(?:fundo|fund|produto) ?(?::|(?<=^fundo )\|)[ |]*|extrato do fundo )", re.I)
_CNPJ_LABEL = re.compile(r"[\s|(-]*(?:classe )?(?:cnpj\b.*)?$", re.I)
_INSTITUTION = re.compile(r"\b(s a|ltda|dtvm|cctvm|ctvm|corretora|administrador\w*|gestor\w*)\b")


@dataclass
class Titles:
    """What the titles so far say about the rows that follow."""

    sheet: str = ""
    client: str | None = None
    account: str | None = None
    taxpayer: str | None = None
    section: str = ""  # This is the last title, which outlasts the rows that name their own funds.
    lists_redemptions: bool = False
    other_unit: str = ""  # This is the title that says that the figures are not plain reais.
    fund: str = ""
    cnpj: str = ""
    asset: str | None = None  # This is the kind of asset, under a title such as "Fundos Imobiliários".
    stated: StatedDay | None = None
    unread: list[Line] = field(default_factory=list)

    @property
    def day(self) -> date | None:
        return self.stated.day if self.stated else None

    def for_sheet(self, name: str) -> Titles:
        """A cover sheet may give the client and the day, but no title of a table reaches the next sheet."""
        self.read()
        is_day = MONTH.fullmatch(name) or DATE.fullmatch(name)
        stated = next_day(self.stated, [f"Posição em {name}"] if is_day else [])
        return Titles(
            name,
            self.client,
            self.account,
            self.taxpayer,
            stated=stated,
            lists_redemptions=lists_redemptions(name),
        )

    def read(self, *, rows_name_funds: bool = False) -> None:
        """Take in the lines since the last row. They are read together, since a name and its CNPJ may be on two."""
        lines, self.unread = self.unread, []
        self.stated = next_day(self.stated, title_texts(lines))
        names, cnpjs = [], []
        for line in lines:
            text = " | ".join(cell for cell in line.filled if not is_figure(cell) or MASKED_CNPJ.match(cell))
            words = plain_words(text)
            self._read_owner(text, " | ".join(line.filled), rows_name_funds)
            if states_other_unit(text):
                self.other_unit = text
            is_label = opens_with_label(text) and not (words.startswith("extrato") and MASKED_CNPJ.search(text))
            is_aside = is_label or _INSTITUTION.search(words) or is_total(text)
            names_fund = has_legal_form(text) or _FUND_LABEL.match(text)
            if len(text) > MAX_TITLE_LENGTH or (is_aside and not names_fund):
                continue
            cnpjs += MASKED_CNPJ.findall(text)[:1]
            name = _CNPJ_LABEL.sub("", _FUND_LABEL.sub("", MASKED_CNPJ.sub("", text)), count=1)
            if name and not DATE.match(name):
                names.append(name)
                # Funds' titles may stand under that of the redemptions. With a figure, "Resgates" only sums them up.
                if not (names_fund or MASKED_CNPJ.search(text)):
                    is_title = len(line.filled) == 1 and not re.search(r"\d[.,]\d\d\b", text)
                    self.lists_redemptions = (is_title and lists_redemptions(name)) or lists_redemptions(self.sheet)
        if names or cnpjs:
            # Any new title ends the last fund's rows, even one that is not understood.
            self.fund = max(reversed(names), key=lambda name: (has_legal_form(name), not is_category(name)), default="")
            self.cnpj = cnpjs[-1] if cnpjs else ""
            self.asset, self.section = other_asset(self.fund), self.fund

    def _read_owner(self, text: str, with_figures: str, rows_name_funds: bool) -> None:
        # Above rows that name no fund, a bare "Nome" may be the fund's.
        if client := _CLIENT.search(text) or (_NAME.match(text) if rows_name_funds else None):
            name = _NEXT_LABEL.sub("", client[1]).strip() or self.client
            self.client, self.taxpayer = name, self.taxpayer if name == self.client else None
        if account := _ACCOUNT.search(with_figures):
            self.account = account[1]
        if taxpayer := _CPF.search(with_figures):
            self.taxpayer = taxpayer[1]
