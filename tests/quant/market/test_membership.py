from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.market.calendar import business_days, month_end
from fundpick.quant.market.facts import TIMELINE
from fundpick.quant.market.membership import DEVIATIONS, deviations, membership, with_groups
from tests.quant.small_markets import market_of

BORN = date(2020, 1, 2)


def timeline(fund_class, name="ALFA FI", category=None, *changes):
    facts = {"fund_class": fund_class, "name": name, "category": category}
    rows = [("a", "", attribute, BORN, value) for attribute, value in facts.items()]
    return pl.DataFrame(rows + [("a", "", *change) for change in changes], TIMELINE, orient="row")


def measured(*values):
    rows = [(month_end(BORN, 12 + ahead), "a", value) for ahead, value in enumerate(values)]
    return pl.DataFrame(rows, DEVIATIONS, orient="row")


def groups(members, *days):
    return with_groups(members, pl.DataFrame({"fund_id": "a", "day": days}))["group"].to_list()


@pytest.mark.parametrize(
    ("fund_class", "name", "category", "group"),
    [
        ("equity", "ALFA INFRAESTRUTURA FIA", None, "equity"),
        ("Renda Fixa", "ALFA FI RF CRÉDITO PRIVADO", "Renda Fixa Simples", "credit"),
        ("Multimercado", "ALFA FIM CRED. PRIV.", None, "credit"),
        ("Fundo Multimercado", "ALFA FIC FIM CP", None, "credit"),
        ("Renda Fixa", "ALFA DEBÊNTURES INCENTIVADAS", None, "credit"),
        ("Renda Fixa", "ALFA FI-INFRA", None, "credit"),
        ("Renda Fixa", "ALFA CRÉDITO ESTRUTURADO", None, "credit"),
        ("Renda Fixa", "ALFA RENDA FIXA CP", "Renda Fixa Duração Baixa Soberano", "cash"),
        ("Fundo de Curto Prazo", "ALFA CP FI", None, "cash"),
        ("Fundo Referenciado", "ALFA DI", "Renda Fixa Duração Baixa Soberano", "cash"),
        ("Fundo de Renda Fixa", "SICREDI PRIVATE FI", "Renda Fixa Simples", "cash"),
        ("Renda Fixa", "ALFA IMA-B", "Renda Fixa Indexados", "bonds"),
        ("Fundo da Dívida Externa", "ALFA", None, "bonds"),
        ("MULTIMERCADO", "CREDIT SUISSE PRIVATE FIM", "Renda Fixa Simples", "multimarket"),
        ("Fundo Cambial", "ALFA DÓLAR CRÉDITO PRIVADO", None, "fx"),
        ("FMP-FGTS", "ALFA PETROBRAS", None, None),
    ],
)
def test_a_young_fund_is_grouped_by_its_class_name_and_category(fund_class, name, category, group):
    members = membership(timeline(fund_class, name, category), measured())
    assert groups(members, BORN, date(2020, 1, 1)) == [group, None]


def test_a_fund_enters_cash_under_one_line_and_leaves_it_above_another():
    rows = measured(0.006, 0.004, 0.007, 0.008, 0.006, 0.0049)
    expected = ["bonds", "cash", "cash", "bonds", "bonds", "cash"]
    assert groups(membership(timeline("Renda Fixa"), rows), *rows["day"]) == expected
    young_cash = membership(timeline("Renda Fixa", category="Renda Fixa Simples"), rows)
    assert groups(young_cash, *rows["day"]) == ["cash", *expected[1:]]


def test_a_change_in_the_registry_counts_from_its_day_and_no_earlier():
    changes = [("name", date(2021, 2, 10), "ALFA CRED PRIV"), ("fund_class", date(2021, 3, 10), "equity")]
    members = membership(timeline("Renda Fixa", "ALFA", None, *changes), measured(0.001, 0.001, 0.001))
    days = [date(2021, month, day) for month in (2, 3) for day in (9, 10)]
    assert groups(members, *days) == ["cash", "credit", "credit", "equity"]


def test_a_deviation_is_yearly_and_ignores_fees_missing_quotas_and_later_days():
    noise = np.random.default_rng(0).normal(0, 0.01 / np.sqrt(252), 600)
    cdi = np.linspace(0.0002, 0.0006, 600)
    returns = {"dear": cdi - 0.0001, "gappy": cdi.copy(), "noisy": cdi + noise, "young": cdi}
    returns["gappy"][300:310], returns["gappy"][310] = 0, np.prod(1 + cdi[300:311]) - 1
    days = business_days(BORN, date(2023, 1, 1))[:600]
    market = replace(market_of(days, {f: {} for f in returns}), returns=np.column_stack([*returns.values()]), cdi=cdi)
    market.quoted[300:310, 1] = market.quoted[:300, 3] = False
    found = deviations(market, 400)
    assert found == pytest.approx([0, 0, 0.01, np.nan], rel=0.2, abs=1e-5, nan_ok=True)
    market.returns[401:] = 0.5
    np.testing.assert_equal(deviations(market, 400), found)
