import pytest

from fundpick.sources.fund_names import short_name


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("IPÊ VALOR FUNDO DE INVESTIMENTO EM COTAS DE FUNDOS DE INVESTIMENTO EM AÇÕES", "IPÊ VALOR"),
        ("IPÊ  AÇÕES - FUNDO DE INVESTIMENTOS EM QUOTAS DE FI DE ACOES II - BDR NÍVEL I", "IPÊ AÇÕES II BDR NÍVEL I"),
        ("Ipê Fic Fia Responsabilidade Limitada", "Ipê"),
        ("IPÊ FIF DA CLASSE DE INVESTIMENTO EM COTAS EM AÇÕES - RESP LTDA", "IPÊ"),
        ("IPÊ FIC FI DIVIDENDOS AÇÕES", "IPÊ DIVIDENDOS AÇÕES"),
        ("IPÊ FUNDO DE INVESTIMENTO EM AÇÕES INVESTIMENTO NO EXTERIOR", "IPÊ INVESTIMENTO NO EXTERIOR"),
        ("SOFIA FICUS SETOR FINANCEIRO LONG-BIASED FIA", "SOFIA FICUS SETOR FINANCEIRO LONG-BIASED"),
        ("FUNDO DE INVESTIMENTO EM AÇÕES", "FUNDO DE INVESTIMENTO EM AÇÕES"),
    ],
)
def test_a_short_name_loses_only_the_legal_words(name, short):
    assert short_name(name) == short
