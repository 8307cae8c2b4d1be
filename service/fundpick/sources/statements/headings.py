"""Tells what a column holds from its heading, however that is abbreviated."""

import re

from fundpick.sources.statements.cells import DATE, MONTH
from fundpick.sources.statements.words import plain_words

MAX_HEADING_LENGTH = 80

_SPELLED_OUT = {
    short: word
    for word, shorts in {
        "valor": "vl vlr val vr valores montante",
        "data": "dt dia",
        "quantidade": "qt qtd qtde qtdade quant qde numero num no n",
        "aplicacao": "apl aplic aplicado aplicada investido invest compra aquisicao aporte aportado",
        "cota": "cotas quota quotas cotacao",
        "saldo": "sld sdo posicao",
        "liquido": "liq liquida",
        "bruto": "brt bruta",
        "atual": "atualizado atualizada hoje final",
        "movimento": "mov movim movimentacao operacao transacao lancamento",
        "referencia": "ref base",
        "codigo": "cod id",
        "": "de do da dos das em na a r rs brl reais of the",
    }.items()
    for short in shorts.split()
}

# A heading has the first meaning that it matches in full. Of two columns with one meaning, the one that matches the
# earlier pattern is read. Those from `date` on could each be one of several things, which the table's other columns
# and its cells settle. `other` is not read, but shows that its row is a header.
_MEANINGS = {
    "cnpj": ["cnpj (fundo )?classe", "cnpj (fundo|ativo|produto)|(fund|fundo) (cnpj|codigo)", "cnpj"],
    "fund": [
        "(nome )?(fundo|fund)s?( investimentos?| name| cnpj)?",
        "(nome |descricao )?(ativo|produto|papel|titulo|asset|product|security)s?",
        "(nome )?investimentos?|denominacao( social)?|razao social",
    ],
    "subclass": ["(codigo )?subclasse?( codigo)?"],
    "client": ["(nome )?(cliente|client|customer|investidor|investor|cotista|titular)( name| nome)?"],
    "account": [
        "(quantidade |codigo )?(conta|account)( corrente| investimento| number| cliente)?",
        "codigo (cliente|investidor|cotista)|client codigo",
        "(cpf( ou)?( cnpj)?|cnpj cpf)( cliente| titular)?|cnpj (cliente|titular|cotista|investidor)",
    ],
    "amount": [
        "(valor|total|capital|saldo)( total| bruto)? aplicacao( inicial)?|(amount|total) (paid|invested)|amount",
        "(valor )?(custo total|principal( total| aplicacao)?)|valor (inicial|pago|original|investimento)",
        "invested|cost basis|total cost",
    ],
    "bought": ["data (1a |primeira )?(aplicacao|investimento|entrada|inicial|inicio)|bought|purchase date"],
    "quota": ["(valor )?(cota|preco) aplicacao|purchase (quota|price)"],
    "value": [
        "((valor|saldo|total) )?(atual )?bruto( atual| total)?|gross (value|balance)",
        "(valor|saldo) (atual|mercado|saldo)|saldo valor|(market |current )?value",
        "saldo( total| financeiro)?|financeiro|atual|balance|position",
    ],
    "net_value": ["((valor|saldo|total) )?(atual )?liquido( atual| resgate)?|net (value|balance)"],
    "units": ["quantidade( cota| total| atual)?|units|shares|quantity"],
    "units_held": ["saldo (quantidade )?cota"],
    "valued_on": [
        "data (saldo|referencia|extrato|atualizacao|ultima cota)|valued on|as",
        "(mes )?(ano )?referencia|competencia",
    ],
    "tax_paid": ["come cota( pago)?|(ir|imposto) (pago|recolhido)|tax paid"],
    "tax_regime": ["tax regime|regime( tributario| tributacao)?|tributacao"],
    "kind": [
        "(tipo )?movimento|historico|natureza|evento|transaction( type)?",
        "aplicacao (resgate|venda)|entrada saida|debito credito|credito debito|sentido|d c|c d|e s|c v",
    ],
    "custodian": ["(nome )?(instituicao( financeira)?|corretora|banco|plataforma|custodiante|custodia|broker)"],
    "redeemed": ["(valor|total|data) (resgate|resgatado)|resgates?"],
    "tax": ["(valor )?(ir|irrf)( retido)?"],
    "iof": ["(valor )?iof( retido)?"],
    "maturity": ["(data )?(vencimento|venc|vcto)|maturity"],
    "status": ["status|situacao"],
    "currency": ["moeda|currency"],
    "date": ["data (cota|cotizacao|conversao)", "data( movimento)?|date", "data (solicitacao|liquidacao)"],
    "cost": ["(valor )?custo( aplicacao)?|cost"],
    "average_cost": [
        "(custo|preco|(valor )?cota) medi[ao]( aplicacao| unitario)?|custo (unitario|(por )?cota)|pm"
        "|(average|unit) cost|average price"
    ],
    "month": ["mes( ano)?|month"],
    "money": ["valor( movimento| total| financeiro)?|total"],
    "price": ["(valor |ultima |preco )?cota( atual)?|preco( unitario| atual)?|pu|price|nav"],
    "type": ["(tipo|type)", "(tipo|classe|categoria) (investimento|ativo|produto|fundo)|classe|categoria|class"],
    "label": ["nome|name|descricao|description|especificacao"],
    "invested": ["aplicacao|aplicacoes"],
    "other": [
        r"(rent\w*|rendimentos?|alocacao|taxa|iof|ir|provisao|imposto|gestor\w*|administrador\w*|assessor|emissor"
        r"|instituicao|corretora|liquidez|obs\w*|ganho|lucro|resultado|variacao|participacao)( \w+){0,3}"
        r"|(saldo|valor) (bruto |liquido )?anterior|cnpj \w+"
    ],
}
_PATTERNS = [(meaning, pattern) for meaning, patterns in _MEANINGS.items() for pattern in patterns]
_ANY = re.compile("|".join(f"(?P<p{rank}>{pattern})" for rank, (_, pattern) in enumerate(_PATTERNS)))

_WHOLE_HEADINGS = {"cotas": "quantidade", "quotas": "quantidade", "a r": "movimento"}

FUNDS = frozenset({"cnpj", "fund", "label"})
FIGURES = frozenset({"amount", "value", "net_value", "units", "units_held", "money", "invested", "cost"})


def meaning_of(heading: str) -> tuple[str, int] | None:
    """Return the heading's meaning, and a rank that is lower for a more exact heading."""
    if not heading or len(heading) > MAX_HEADING_LENGTH:
        return None
    plain = plain_words(MONTH.sub(" ", DATE.sub(" ", heading)))
    words = " ".join(filter(None, (_SPELLED_OUT.get(word, word) for word in plain.split())))
    found = _ANY.fullmatch(_WHOLE_HEADINGS.get(plain, words))
    if not found or not found.lastgroup:
        return None
    rank = int(found.lastgroup[1:])
    return ("other" if "%" in heading else _PATTERNS[rank][0]), rank
