"""Says whether one fund can take another's place without changing what kind of risk an investor runs."""

from collections.abc import Sequence

import numpy as np

from fundpick.quant.market.calendar import DAYS_A_YEAR
from fundpick.quant.market.membership import RETURN_DAYS
from fundpick.quant.market.series import Market

MIN_CORRELATION = 0.8
MAX_VOLATILITY_RATIO = 1.2
LIKENESS_DAYS = DAYS_A_YEAR + RETURN_DAYS


def like_for_like(market: Market, held: Sequence[str], others: Sequence[str]) -> set[tuple[str, str]]:
    """Return the pairs of a held fund and another that moved with it over the market's last year, and no more wildly.

    Returns are taken over five days, so that a fund whose quota is priced a day late still shows what it follows.
    """
    levels = np.log(market.levels[-LIKENESS_DAYS:])
    returns = levels[RETURN_DAYS:] - levels[:-RETURN_DAYS]
    own, other = ((returns - returns.mean(axis=0))[:, market.columns(list(funds))] for funds in (held, others))
    own_size, other_size = np.linalg.norm(own, axis=0)[:, None], np.linalg.norm(other, axis=0)
    alike = (own.T @ other > MIN_CORRELATION * own_size * other_size) & (other_size <= MAX_VOLATILITY_RATIO * own_size)
    return {(held[row], others[column]) for row, column in np.argwhere(alike).tolist()}
