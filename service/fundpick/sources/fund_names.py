"""Shortens the legal names that funds file with CVM."""

import re
from functools import lru_cache

# The legal form opens with one of these, and goes on for as long as there are legal words.
_OPENING = (
    r"(?:FUNDOS?|FDOS?\.?) (?:M[UÚ]TUO )?(?:(?:DE|EM) )?(?:INVESTIMENTOS?|INVEST\.?|INV\.?|A[CÇ][OÕÔ]ES)"
    r"|CLASSE (?:[UÚ]NICA|(?:DE|EM) (?:INVESTIMENTOS?|COTAS))|(?:FIC|FIQ)(?:FI[AFM]?)?|FI[AFM]?|CIC|FC(?= EM)|CLASSE$"
)
_LEGAL_WORD = (
    rf"{_OPENING}|FUNDOS?|CLASSES?|[CQ]U?OTAS?|INVESTIMENTOS?(?! NO EXT)|INVEST\.?|INV\.?|FINANCEIROS?|A[CÇ][OÕÔ]ES"
)
_LEGAL_FORM = re.compile(
    # One of CVM's names lacks the space before FUNDO.
    rf"(?:(?<![\w&])|(?=FUNDO DE INV))(?:{_OPENING})(?!\w)(?:[ -]+(?:(?:DE|EM|D[AO]S?) )*(?:{_LEGAL_WORD})(?!\w))*",
    re.IGNORECASE,
)
_LIABILITY = re.compile(
    r"\b(?:DE )?RES?P(?:ONSABILIDADE|ONS|)\.? ?(?:I?LIMITADA|I?LIMIT|I?LIM|LTDA)\b\.?|\bRL$", re.IGNORECASE
)
_LOOSE_DASHES = re.compile(r"(?:^| )[-\u2013\u2014]+(?= |$)")


@lru_cache(maxsize=16384)
def short_name(name: str) -> str:
    """Return the name without its legal form and liability, or the whole name if it has nothing else."""
    whole = " ".join(name.split())
    shortened = _LOOSE_DASHES.sub(" ", _LEGAL_FORM.sub(" ", _LIABILITY.sub(" ", whole)))
    return " ".join(shortened.split()).strip(" ,-").removesuffix(" .") or whole
