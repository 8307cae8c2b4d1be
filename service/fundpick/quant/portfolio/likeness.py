"""Says whether one fund can take another's place without changing what kind of risk an investor runs."""

from collections.abc import Sequence

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.membership import RETURN_DAYS
from fundpick.quant.market.series import Floats, Market

MIN_CORRELATION = 0.8
MAX_VOLATILITY_RATIO = 1.2
LIKENESS_DAYS = DAYS_A_YEAR + RETURN_DAYS


def like_for_like(
    held_market: Market, held: Sequence[str], other_market: Market, others: Sequence[str]
) -> set[tuple[str, str]]:
    """Return the pairs of a held fund and another that moved with it over the last year, and no more wildly.

    Both markets must end on the same day, and reach back LIKENESS_DAYS.
    """
    own, other = _centred_returns(held_market, held), _centred_returns(other_market, others)
    own_size, other_size = np.linalg.norm(own, axis=0)[:, None], np.linalg.norm(other, axis=0)
    alike = (own.T @ other > MIN_CORRELATION * own_size * other_size) & (other_size <= MAX_VOLATILITY_RATIO * own_size)
    return {(held[row], others[column]) for row, column in np.argwhere(alike).tolist()}


def _centred_returns(market: Market, funds: Sequence[str]) -> Floats:
    """Returns are taken over five days, so that a fund whose quota is priced a day late still shows what it follows."""
    levels = np.log(market.levels[-LIKENESS_DAYS:, market.columns(list(funds))])
    returns = levels[RETURN_DAYS:] - levels[:-RETURN_DAYS]
    centred: Floats = returns - returns.mean(axis=0)
    return centred
