import polars as pl
import pytest

from fundpick.quant.market.buying import Buyer, why_not_buyable

OPEN_FUND = {"name": "AURORA FIC FIA", "subclass_id": "", "status": "active", "exclusive": False, "closed_end": False}
OPEN_FUND |= {"category": "Ações Livre", "pension": False, "net_assets": 1e8, "shareholders": 1000}


def bars(**facts):
    return (
        pl.DataFrame([OPEN_FUND | facts], schema_overrides={"net_assets": pl.Float64})
        .select(why_not_buyable())
        .item()
        .to_list()
    )


def test_every_reason_is_given_in_order():
    assert bars() == []
    assert bars(name="AURORA PREV MASTER", exclusive=True, status="liquidation") == [
        "exclusive",
        "liquidation",
        "master",
        "reserved",
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("BB TOP AÇÕES IBOVESPA INDEXADO FI", ["master"]), ("AZ QUEST TOP LONG BIASED FIC FIA", [])],
)
def test_a_master_with_many_feeders_is_known_by_its_name(name, expected):
    assert bars(name=name) == expected


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"name": "BRADESCO MASTER FUNDO DE INVESTIMENTO EM COTAS DE FUNDOS DE INVESTIMENTO"}, []),
        ({"name": "AURORA MASTER FICFI RF"}, []),
        ({"name": "AURORA MASTER FIA"}, ["master"]),
        ({"name": "BB TOP ESPELHO AÇÕES FI EM COTAS DE FIA"}, ["master"]),
        ({"name": "ICATU SEG AÇÕES FIA", "category": "Previdência Ações Ativo"}, ["reserved"]),
        ({"subclass_id": "A", "pension": True}, ["reserved"]),
        ({"name": "BB RENDA FIXA LP CORPORATE FIC FI"}, ["for_companies"]),
        ({"name": "BB RF CURTO PRAZO AUTOMÁTICO SETOR PÚBLICO"}, ["for_governments"]),
        ({"name": "BB RF LONGO PRAZO DEDICADO ANS"}, ["for_institutions"]),
        ({"name": "BB RF REFERENCIADO DI LP PRIVATE"}, ["for_private_banking"]),
        ({"name": "AURORA PRIVATE EQUITY TÍTULOS PÚBLICOS CRÉDITO PRIVADO"}, []),
    ],
)
def test_a_name_or_a_category_shows_who_a_fund_is_for(facts, expected):
    assert bars(**facts) == expected


@pytest.mark.parametrize(
    ("name", "net_assets", "shareholders", "expected"),
    [
        ("AURORA DI TÍTULOS PÚBLICOS", 30e9, 176, ["for_institutions"]),
        ("AURORA DI TÍTULOS PÚBLICOS", 30e9, 360_000, []),
        ("AURORA DI FAMÍLIA", 1e9, 3, []),
        ("AURORA DI", float("nan"), 176, []),
        ("AURORA DI", None, 176, []),
        ("AURORA DI INSTITUCIONAL", None, 176, ["for_institutions"]),
    ],
)
def test_a_fund_whose_average_holder_has_over_ten_million_is_for_institutions(name, net_assets, shareholders, expected):
    assert bars(name=name, net_assets=net_assets, shareholders=shareholders) == expected


def test_a_fund_for_one_kind_of_client_is_offered_from_a_shelf_or_to_a_holder_of_that_kind():
    def fund(*bars, group="cash"):
        return {"audience": "general", "group": group, "bars": bars}

    corporate, institutional = fund("for_companies"), fund("for_institutions")
    assert Buyer.of([fund("for_private_banking")]).refusal(corporate) == "for_companies"
    assert Buyer.of([fund("for_companies", group="bonds")]).refusal(corporate) is None
    assert Buyer.of([fund()], has_shelf=True).refusal(institutional) is None
    assert Buyer.of([fund("for_institutions", group="equity")]).refusal(institutional) == "for_institutions"
