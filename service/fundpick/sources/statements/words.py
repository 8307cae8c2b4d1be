"""The words of statements: what a row calls its asset, its movement, and its totals."""

import re
import unicodedata
from enum import StrEnum

_ACCENTS = dict.fromkeys(range(0x300, 0x370))


class Kind(StrEnum):
    PURCHASE = "purchase"
    REDEMPTION = "redemption"
    COME_COTAS = "come_cotas"
    OPENING = "opening"
    CLOSING = "closing"
    EARNINGS = "earnings"


REDUCTIONS = (Kind.REDEMPTION, Kind.COME_COTAS)

# Only these words may follow a movement's, since "Aplicação cancelada" is no purchase.
_DETAIL = (
    "( (de|em|no|do|fundos?|cotas|inicial|adicional|automatic[ao]|programad[ao]|mensal|total|parcial|brut[ao]"
    "|liquid[ao]|conta|corrente|cc|investimentos?|efetivad[ao]|semestral))*"
)
_TAX = "((cobranca|recolhimento|retencao|debito) (de |do )?)?(ir|irrf|i r|imposto( de renda)?)"
_KINDS = {
    Kind.PURCHASE: "aplicacao|aplicacoes|aplic|compra|aporte|subscricao|investimento|purchase|buy|subscription",
    Kind.REDEMPTION: f"resgates?|resg|saque|retirada|venda|((full|partial) )?(redemption|withdrawal|sale)|sell"
    f"|(cobranca de )?iof|({_TAX}|iof) (sobre |s |de |no )?resgate",
    Kind.COME_COTAS: f"({_TAX} )?come ?(cotas?|quotas?)|{_TAX}",
    Kind.OPENING: "(saldo|posicao) (anterior|inicial)|opening balance",
    Kind.CLOSING: "(saldo|posicao) (atual|final)|closing balance",
    Kind.EARNINGS: "rendimentos?|valorizacao",
}

# Each key is the code under which such a row is left out.
_OTHER_ASSETS = {
    "real_estate_fund": r"\b(fiis?|fiagros?|(fundos?|fdo|inv\w*) imob\w*)\b",
    "receivables_fund": r"\b((fic)?fidcs?|direitos creditorios)\b",
    "private_equity_fund": r"\b((fic)?fips?|(investimentos?|fi) em participacoes)\b",
    "exchange_traded_fund": r"\b(etfs?|fundos? de indice|ishares)\b",
    "listed_asset": r"^[a-z]{4}11b?\b",
    "not_a_fund": r"^(cdb|rdb|lc[adi]?|lf|lig|cr[ai]|coe|dpge|ltn|lft|ntn ?[bcf]?|tesouro|titulos? publicos?|deb"
    r"|debentures?|letras?|poupanca|compromissada|conta corrente|saldo( em conta| disponivel|$)|caixa$|bitcoin|opcoes"
    r"|[a-z][a-z0-9]{2}[a-z]([3-8]|3[1-9])f?)\b",
}
_LEGAL_FORM = re.compile(r"\b(fi[acfmq]?|fic ?fi[am]?|firf|cic|fundo de inv\w*)\b")
_CATEGORY_WORD = re.compile(
    r"fundos?|fi|fic|de|em|investimentos?|renda|fixa|variavel|multimercados?|acoes|cambial|cambiais|previdencia"
    r"|privada|pos|pre|fixados?|prefixados?|inflacao|brasil|global|internacional|exterior|alternativos?|credito"
    r"|privado|di|rf|rv|fia|fim|firf|referenciado|outros|liquidez|funds?|equity|equities|fixed|income|cash"
)
_TOTAL = re.compile(
    r"((sub|grand|valor|saldo|posicao) ?)?(total|totais|totals|soma)\b(?! (return|retorno|credit))"
    r"|.*(?<!retorno) (sub)?total$|(seu )?patrimonio( bruto| liquido)?$"
)
_LABEL = re.compile(
    r"(nome do )?(cliente|client|titular|cotista|investidor|empresa|conta|account|agencia|cpf|assessor|codigo"
    r"|periodo|data|date|posicao em|referencia|mes( de referencia)?|competencia|ano|emitido|gerado|emissao"
    r"|pagina|page|telefone|cep|sac|ouvidoria|rentabilidade"
    r"|valor da cota|administrador\w*|gestor\w*|distribuidor\w*|custodiante|extrato|relatorio|fonte|continua\w*|sep)\b"
)
_OPENING_MOVEMENT = re.compile(
    r"(aplica[cç][aã]o|aporte|compra|resgate|saque|retirada|venda|(?:irr?f? )?come[ -]?cotas)"
    r"((?: (?:inicial|adicional|total|parcial|bruto|l[ií]quido))*)\b(?: (?:de|do|em|no)\b)?(?: fundo\b)?\W*",
    re.I,
)
# The singular is left out, since "Resgate em D+30" heads a list of funds.
_OF_REDEMPTIONS = re.compile(
    r"(\w+ de )?(resgates|saques|retiradas|redemptions|withdrawals)\b(?!.*(aplic|aporte|\bd \d))"
)
_OTHER_UNIT = re.compile(r"(valores (expressos )?em|^em) (r |reais )?(mil|milhares|milhoes|us|usd|dolares|euros)\b")
_UNSETTLED = re.compile(r"cancel|estorn|agendad|pendente|rejeitad|recusad|pending")


def plain_words(text: str) -> str:
    """Return text in lower case, without accents or punctuation."""
    return " ".join(re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", text).translate(_ACCENTS).lower()))


def kind_of(text: str) -> Kind | None:
    words = plain_words(text)
    return next((kind for kind, start in _KINDS.items() if re.fullmatch(f"({start}){_DETAIL}", words)), None)


def split_movement(text: str) -> tuple[str, str]:
    """Split a description such as "Resgate total Aurora FIA" into its movement, if it opens with one, and the rest."""
    found = _OPENING_MOVEMENT.match(text)
    return (found[1] + found[2], text[found.end() :]) if found else ("", text)


def lists_redemptions(title: str) -> bool:
    return bool(_OF_REDEMPTIONS.match(plain_words(title)))


def states_other_unit(title: str) -> bool:
    """Tell whether a title says that the figures are not plain reais, as "Valores em R$ mil" does."""
    return bool(_OTHER_UNIT.search(plain_words(title)))


def other_asset(text: str) -> str | None:
    """Return what an asset is called if it is no fund of a kind that is served, such as a CDB or an FII."""
    words = plain_words(text)
    code = next((code for code, pattern in _OTHER_ASSETS.items() if re.search(pattern, words)), None)
    return None if code == "not_a_fund" and has_legal_form(text) else code


def has_legal_form(text: str) -> bool:
    return bool(_LEGAL_FORM.search(plain_words(text)))


def is_category(text: str) -> bool:
    """Tell whether the text names a class of assets, as in "20,0% | Pós-Fixado", and so no single one."""
    words = plain_words(re.sub(r"[\d.,]{1,8} ?%", "", text)).split()
    return bool(words) and all(map(_CATEGORY_WORD.fullmatch, words))


def is_total(text: str) -> bool:
    return bool(_TOTAL.match(plain_words(text)))


def opens_with_label(text: str) -> bool:
    """Tell whether the text gives a fact about the statement, such as its account or its page, and no money."""
    return bool(_LABEL.match(plain_words(text)))


def is_label(cell: str) -> bool:
    return opens_with_label(cell) if cell.endswith(":") else bool(_LABEL.fullmatch(plain_words(cell)))


def is_unsettled(status: str) -> bool:
    return bool(_UNSETTLED.search(plain_words(status)))
