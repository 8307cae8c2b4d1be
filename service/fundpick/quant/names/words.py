"""Splits a fund's name into the words that tell it from other funds, and the traits that many funds share.

"Aurora Plus FIC FIRF CP" and "AURORA PLUS FUNDO DE INVESTIMENTO EM COTAS DE FUNDOS DE INVESTIMENTO RENDA FIXA CRÉDITO
PRIVADO" both have the words "aurora plus", and the traits `feeder`, `fixed_income` and `cp`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from fundpick.quant.market.facts import plain

CLASSES = frozenset({"equity", "fixed_income", "multimarket", "fx", "receivables"})

# Each pattern is rewritten in turn. A trait is marked with a plus sign, and a lone "|" stands for the legal form.
_REWRITES = {
    r"subclasse\b.*": "",
    r"(de )?res?p(onsabilidade|ons)? ?(i?lim\w*|ltda)|responsabilidade|r ?l$|rl": "|",
    r"(fic|fiq|cic|fc) ?(fi[amf]?|firf)": r"fic \2",
    r"(fi[cf]?|cic|ci|classes|cotas) multi": r"\1 multimercado",
    r"[fc]ia": "| acoes",
    r"[fc]im": "| multimercado",
    r"[fc]irf": "| rf",
    r"fidc|direitos creditorios": "| +receivables",
    r"fic|fiq|cic|fc|(em |de )?(cotas|quotas)": "| +feeder",
    r"(inv\w* )?(no )?ext(erior)?|ie": "+abroad",
    r"(fundos?|fdos?|f) (de |em )?inv\w*( financeiros?)?|fif?|ci|classe( unica)?": "|",
    r"acoes|acao": "+equity",
    r"renda fixa|r fixa|rf": "+fixed_income",
    r"multimerc\w*|mult|mm": "+multimarket",
    r"cambial": "+fx",
    r"cred\w* priv\w*|cr pr(iv)?|c priv\w*|curto prazo|cp": "+cp",
    r"longo prazo|l prazo|lp": "+lp",
    r"referenciad[oa]|referenc|refer|ref": "+referenced",
    r"(bdr )?nivel (i|1)": "+bdr",
    r"(deb\w* )?incent\w*|infra\w*": "infra",
    r"debentures?|deben|deb": "+debentures",
    r"previd\w*": "prev",
    r"long (and |e )?short|l s": "ls",
    r"long biased|long bias": "lb",
    r"long only": "lo",
    r"high yield": "hy",
    r"high grade": "hg",
    r"ima b ?5": "imab 5",
    r"ima b": "imab",
    r"ibov": "ibovespa",
    r"capital|asset|am|management|gestao|investimentos": "+house",
    r"de|d[ao]s?|em|e|and|fundos?|classes|investimento|invest|inv|financeiro": "",
}
# The end of a name that was cut short may be the start of one of these.
_LEGAL_PHRASES = (
    *("fundo de investimento financeiro", "fundos de investimento", "classe de investimento", "em cotas", "de cotas"),
    *("multimercado", "renda fixa", "acoes", "cambial", "credito privado", "longo prazo", "referenciado", "firf"),
    *("investimento no exterior", "responsabilidade limitada", "resp limitada", "subclasse", "incentivado", "cic"),
    *("fidc", "infraestrutura", "debentures", "nivel"),
)
_STARTS = {phrase[:end] for phrase in _LEGAL_PHRASES for end in range(1, len(phrase))}
_CUT_LEGAL_PHRASE = re.compile(rf" ({'|'.join(sorted(_STARTS))})$")


@dataclass(frozen=True, slots=True)
class Name:
    text: str  # This is the whole name, in lower case and without accents or punctuation.
    words: tuple[str, ...]
    traits: frozenset[str]
    form_at: int | None  # This many words come before the legal form. It is None if the name has none.

    @property
    def looks_whole(self) -> bool:
        """Return whether the name has come through its legal form and its class, where most names end."""
        return self.form_at == len(self.words) and not self.traits.isdisjoint(CLASSES)

    @property
    def doubtful_words(self) -> int:
        """Return how many of the last words may be a legal phrase that was cut short, as in "Aurora FI Renda F"."""
        cut = _CUT_LEGAL_PHRASE.search(self.text)
        return sum(word in cut[1].split() for word in self.words[1:][-2:]) if cut else 0


def parse_names(texts: Sequence[str]) -> list[Name]:
    whole = pl.select(plain(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series().to_list()
    rewritten = "".join(f"{text}\n" for text in whole)
    for pattern, replacement in _REWRITES.items():
        rewritten = re.sub(rf"\b(?:{pattern})\b", replacement, rewritten, flags=re.ASCII | re.MULTILINE)
    return [_name(text, tokens.split()) for text, tokens in zip(whole, rewritten.splitlines(), strict=True)]


def _name(text: str, tokens: list[str]) -> Name:
    words: list[str] = []
    traits, form_at = set(), None
    for token in tokens:
        if token == "|":
            form_at = len(words) if form_at is None and words else form_at
        elif token[0] == "+":
            traits.add(token[1:])
        elif token not in words:
            words.append(token)
    return Name(text, tuple(words), frozenset(traits), form_at)
