import polars as pl
import pytest

from fundpick.quant.market.facts import asset_class
from fundpick.quant.names.index import FundEntry, NameIndex

FEEDER = "FUNDO DE INVESTIMENTO EM COTAS DE FUNDOS DE INVESTIMENTO"
INDEX = NameIndex(
    [
        FundEntry("plain", f"AURORA MACRO {FEEDER} MULTIMERCADO", "multimarket", manager="BOREAL GESTÃO"),
        FundEntry("advisory", f"AURORA MACRO ADVISORY {FEEDER} MULTIMERCADO", "multimarket"),
        FundEntry("second", f"AURORA MACRO II {FEEDER} MULTIMERCADO", "multimarket"),
        FundEntry("master", "AURORA MACRO MASTER FUNDO DE INVESTIMENTO MULTIMERCADO", "multimarket", seldom_held=True),
        FundEntry("equity", f"AURORA MACRO {FEEDER} EM AÇÕES", "equity"),
        FundEntry("thirty", "SUL NASCENTE CRÉDITO 30 FUNDO DE INVESTIMENTO RENDA FIXA CRÉDITO PRIVADO", "fixed_income"),
        FundEntry("year", "SUL NASCENTE CRÉDITO 360 FUNDO DE INVESTIMENTO RENDA FIXA CRÉDITO PRIVADO", "fixed_income"),
        FundEntry("renamed", "POENTE INSTITUCIONAL LONG & SHORT FIF", "multimarket"),
        FundEntry("renamed", "OCASO TOTAL FIM", "multimarket", is_former=True),
    ]
)


@pytest.mark.parametrize(
    ("name", "fund"),
    [
        ("Aurora Macro FIC FIM", "plain"),
        ("AURORA MACRO FIF CIC Mult - Resp Limitada", "plain"),
        ("Aurora Macro FIC FIA", "equity"),
        ("Aurora Macro Adv FIC de FIF Multimercado RL", "advisory"),
        ("Aurora Macro Advis", "advisory"),
        ("Aurora Macro II FIC FIF Multimer", "second"),
        ("Aurora Macro Master FIM", "master"),
        ("SulNascente Crédito 30 FIRF CP - Subclasse I", "thirty"),
        ("Sul Nascente Credito 360 FI Renda F", "year"),
        ("Poente Instituicional LS FIM", "renamed"),
        ("Ocaso Total FIM", "renamed"),
    ],
)
def test_a_name_is_matched_however_a_platform_shortens_it(name, fund):
    assert INDEX.match([name])[0].fund == fund


@pytest.mark.parametrize(
    ("name", "likely"),
    [
        ("Aurora Macro", "plain"),
        ("Aurora Macro III FIC FIM", "plain"),
        ("Aurora Macro Plus FIC FIM", "plain"),
        ("Aurora Macro FIC FIRF", "plain"),
        ("Sul Nascente Crédito 3", "thirty"),
        ("Sul Nascente Crédito FIRF CP", "year"),
        ("Poente", "renamed"),
    ],
)
def test_a_name_that_could_mean_another_fund_gives_only_candidates(name, likely):
    [match] = INDEX.match([name])
    assert match.fund is None and likely in match.candidates[:5]


@pytest.mark.parametrize("name", ["", "FIC FIM", "Zzyzx", "(*"])
def test_a_name_like_no_other_has_no_candidates(name):
    assert INDEX.match([name])[0].candidates == [] == NameIndex([]).match([name])[0].candidates


@pytest.mark.parametrize(
    ("text", "funds"),
    [
        ("aurora fic fia", {"equity"}),
        ("aurora fic fim", {"plain", "advisory", "second"}),
        ("nascente rf cp", {"thirty", "year"}),
        ("sulnascente 360", {"year"}),
        ("boreal macro", {"plain"}),
        ("ocaso", {"renamed"}),
        ("aurroa fia", {"equity"}),
        ("zzyzx", set()),
        ("%", set()),
    ],
)
def test_a_search_knows_how_names_are_written(text, funds):
    assert set(INDEX.search(text)) == funds


def test_a_real_platforms_names_are_matched_and_almost_never_wrongly(reference):
    folder = reference / "data" / "names"
    registry = pl.read_parquet(folder / "registry_2024.parquet")
    classes = asset_class(pl.col("cvm_class").replace("Fundo de Ações", "equity"))
    index = NameIndex(
        [FundEntry(*row) for row in registry.select("cnpj", "name", classes, pl.col("exclusive") == "S").rows()]
    )
    names, funds = pl.read_csv(folder / "platform_names.csv", infer_schema=False)
    for length, outright, found in ((200, 0.65, 0.95), (30, 0.55, 0.9), (20, 0.35, 0.85)):
        results = list(zip(index.match(names.str.head(length).to_list()), funds, strict=True))
        assert sum(match.fund not in (None, fund) for match, fund in results) <= 0.005 * len(funds)
        assert sum(match.fund == fund for match, fund in results) >= outright * len(funds)
        assert sum(fund in match.candidates[:5] for match, fund in results) >= found * len(funds)
