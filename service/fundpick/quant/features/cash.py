"""A cash fund's record against the CDI. What it trails by is its fee, which lasts. What it leads by is risk."""

import numpy as np
from numpy.typing import ArrayLike

from fundpick.quant.features.compute import FeatureSet
from fundpick.quant.groups import MAX_LEAD_OVER_CDI
from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.membership import CASH_ENTERS_UNDER, deviations
from fundpick.quant.market.series import Floats, Indices, Market

CASH_RECORD_FEATURES = ["usual_cdi_gap", "yearly_cdi_gap", "steadiness"]

HALF_YEAR = 126
LOOKBACK_DAYS = 5  # The quota that a window starts from may be this many business days older than the window.
MIN_DEVIATION = 1e-4  # Below this, funds differ only in how they round their quotas.


def returns_above_cdi(market: Market, row: int, columns: Indices, days: int) -> Floats:
    """Return the (days, funds) logarithmic returns less the CDI's, up to `row`.

    A day without a quota gives zero, and the next quota is compared with the CDI of all the days between. Otherwise a
    fund that is two days late would seem to have lost a tenth of a percent.
    """
    window = slice(max(row - days - LOOKBACK_DAYS + 1, 0), row + 1)
    cdi = np.log1p(np.nan_to_num(market.cdi[window, None]))
    lead = np.cumsum(np.log1p(market.returns[window][:, columns]) - cdi, axis=0)
    last_quoted = np.maximum.accumulate(market.quoted[window][:, columns] * np.arange(len(lead))[:, None], axis=0)
    return np.diff(np.take_along_axis(lead, last_quoted, axis=0), axis=0)[-days:]


def yearly_lead(market: Market, row: int, columns: Indices) -> Floats:
    """Return how much faster than the CDI each fund grew over the year up to `row`."""
    lead: Floats = np.expm1(returns_above_cdi(market, row, columns, DAYS_A_YEAR).sum(axis=0))
    return lead


def usual_lead(market: Market, row: int, columns: Indices) -> Floats:
    """Return each fund's median daily return above the CDI over the last half year, as a yearly rate."""
    lead: Floats = np.median(returns_above_cdi(market, row, columns, HALF_YEAR), axis=0) * DAYS_A_YEAR
    return lead


def cash_record(market: Market, row: int, columns: Indices) -> dict[str, Floats]:
    deviation = np.maximum(np.nan_to_num(deviations(market, row)[columns], nan=CASH_ENTERS_UNDER), MIN_DEVIATION)
    return {
        "usual_cdi_gap": _without_reward(usual_lead(market, row, columns)),
        "yearly_cdi_gap": _without_reward(yearly_lead(market, row, columns)),
        "steadiness": -np.log(deviation),
        "active_risk": deviation,
    }


def _without_reward(lead: Floats) -> Floats:
    """Leads of -1%, 0.3% and 0.8% become -1%, 0 and -0.3%: a small lead earns nothing, and a large one costs."""
    gap: Floats = np.minimum(lead, 0) - np.maximum(lead - MAX_LEAD_OVER_CDI, 0)
    return gap


CASH_RECORD = FeatureSet((*CASH_RECORD_FEATURES, "active_risk"), cash_record)


def share_of_cdi(returns: ArrayLike, cdi: ArrayLike) -> Floats:
    """Divide returns by the CDI's over the same days, as Brazilian funds quote them. A CDI of zero gives NaN."""
    rates: Floats = np.asarray(cdi, float)
    divisor: Floats = np.where(rates > 0, rates, np.nan)
    shares: Floats = np.asarray(returns, float) / divisor
    return shares
