"""The kinds of fund that the simulator invents outside equity, in about the proportions of CVM's registry."""

from dataclasses import dataclass, replace
from enum import StrEnum

from fundpick.quant.vocabulary import Group

FIXED_INCOME, MULTIMARKET, CURRENCY = "Renda Fixa", "Multimercado", "Cambial"


class FundKind(StrEnum):
    CASH = "cash"
    SHORT_TERM = "short_term"
    FOR_COMPANIES = "for_companies"
    FOR_GOVERNMENTS = "for_governments"
    HIDDEN_RISK = "hidden_risk"  # It is named as cash, and beats the CDI smoothly until it breaks.
    MACRO = "macro"
    LONG_BIAS = "long_bias"
    CASH_IN_DISGUISE = "cash_in_disguise"
    PENSION = "pension"
    PRIVATE_CREDIT = "private_credit"
    MULTIMARKET_CREDIT = "multimarket_credit"
    INFRASTRUCTURE = "infrastructure"
    INFLATION_LINKED = "inflation_linked"
    FIXED_RATE = "fixed_rate"
    DOLLAR = "dollar"


@dataclass(frozen=True)
class Style:
    """What the funds of one kind have in common. Returns, risks and fees are yearly fractions."""

    kind: FundKind
    share: float  # The shares of a group's kinds add up to one.
    fund_class: str
    label: str  # A fund's name ends in this.
    category: str
    fees: tuple[float, ...]
    conversion_days: tuple[int, ...]
    carry: float  # The portfolio earns this much above the CDI, before fees.
    own_risk: float
    stocks: float = 0  # This and the next three are the typical exposures to the market's factors.
    rates: float = 0
    dollar: float = 0
    spreads: float = 0
    skill: float = 0  # This multiplies the scenario's skill.
    performance_fee: float = 0


_FUND = "FUNDO DE INVESTIMENTO"
_CASH = Style(
    FundKind.CASH,
    0.65,
    FIXED_INCOME,
    f"{_FUND} RENDA FIXA REFERENCIADO DI",
    "Renda Fixa Duração Baixa Grau de Invest.",
    fees=(0.001, 0.002, 0.002, 0.003, 0.003, 0.003, 0.004, 0.005, 0.005, 0.015),
    conversion_days=(0,),
    carry=0.001,
    own_risk=0.0004,
    rates=0.005,
)
_LOW_FEES = replace(_CASH, fees=(0.0005, 0.001, 0.0015))
_MACRO = Style(
    FundKind.MACRO,
    0.6,
    MULTIMARKET,
    f"{_FUND} MULTIMERCADO",
    "Multimercados Macro",
    fees=(0.01, 0.015, 0.02, 0.02, 0.02),
    conversion_days=(1, 4, 14, 30, 30, 60),
    carry=0.02,
    own_risk=0.04,
    stocks=0.08,
    rates=0.25,
    dollar=0.03,
    skill=0.5,
    performance_fee=0.2,
)
_CREDIT = Style(
    FundKind.PRIVATE_CREDIT,
    0.12,
    FIXED_INCOME,
    f"{_FUND} RENDA FIXA CRÉDITO PRIVADO",
    "Renda Fixa Duração Livre Crédito Livre",
    fees=(0.003, 0.005, 0.007, 0.01),
    conversion_days=(0, 1, 14, 30, 60),
    carry=0.02,
    own_risk=0.003,
    spreads=1,
)
_BONDS = Style(
    FundKind.INFLATION_LINKED,
    0.6,
    FIXED_INCOME,
    f"IMA-B {_FUND} RENDA FIXA LONGO PRAZO",
    "Renda Fixa Indexados",
    fees=(0.002, 0.003, 0.005, 0.01, 0.015),
    conversion_days=(0, 1, 1, 2),
    carry=0.01,
    own_risk=0.01,
    rates=1,
)

STYLES = {
    Group.CASH: (
        _CASH,
        replace(
            _CASH,
            kind=FundKind.SHORT_TERM,
            share=0.1,
            label=f"AUTOMÁTICO {_FUND} RENDA FIXA CURTO PRAZO",
            category="Renda Fixa Duração Baixa Soberano",
            fees=(0.01, 0.015, 0.02),
        ),
        replace(_LOW_FEES, kind=FundKind.FOR_COMPANIES, share=0.1, label=f"CORPORATE {_CASH.label}"),
        replace(_LOW_FEES, kind=FundKind.FOR_GOVERNMENTS, share=0.07, label=f"SETOR PÚBLICO {_CASH.label}"),
        replace(_LOW_FEES, kind=FundKind.HIDDEN_RISK, share=0.08, label=f"PLUS {_FUND} RENDA FIXA", carry=0.018),
    ),
    Group.MULTIMARKET: (
        _MACRO,
        replace(
            _MACRO,
            kind=FundKind.LONG_BIAS,
            share=0.12,
            label=f"LONG BIAS {_MACRO.label}",
            category="Multimercados Livre",
            own_risk=0.07,
            stocks=0.55,
        ),
        replace(
            _CASH,
            kind=FundKind.CASH_IN_DISGUISE,
            share=0.13,
            fund_class=MULTIMARKET,
            label=f"CONSERVADOR {_MACRO.label}",
            category="Multimercados Juros e Moedas",
            carry=0.008,
            own_risk=0.003,
        ),
        replace(
            _MACRO,
            kind=FundKind.PENSION,
            share=0.15,
            label=f"PREVIDÊNCIA {_MACRO.label}",
            category="Previdência Multimercado Livre",
        ),
    ),
    Group.CREDIT: (
        _CREDIT,
        replace(
            _CREDIT,
            kind=FundKind.MULTIMARKET_CREDIT,
            share=0.81,
            fund_class=MULTIMARKET,
            label=f"{_MACRO.label} CRÉDITO PRIVADO",
            category="Multimercados Livre",
            own_risk=0.015,
            stocks=0.05,
        ),
        replace(
            _CREDIT,
            kind=FundKind.INFRASTRUCTURE,
            share=0.07,
            label="FUNDO INCENTIVADO DE INVESTIMENTO EM INFRAESTRUTURA RENDA FIXA",
            conversion_days=(14, 30),
            rates=0.5,
        ),
    ),
    Group.BONDS: (
        _BONDS,
        replace(
            _BONDS,
            kind=FundKind.FIXED_RATE,
            share=0.4,
            label=f"PREFIXADO {_FUND} RENDA FIXA LONGO PRAZO",
            category="Renda Fixa Duração Livre Soberano",
            rates=0.45,
        ),
    ),
    Group.FX: (
        Style(
            FundKind.DOLLAR,
            1,
            CURRENCY,
            f"DÓLAR {_FUND} CAMBIAL",
            "Cambial",
            fees=(0.005, 0.008, 0.01, 0.015),
            conversion_days=(0, 1),
            carry=0,
            own_risk=0.008,
            dollar=1,
        ),
    ),
}
