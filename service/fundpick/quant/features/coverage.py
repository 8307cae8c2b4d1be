"""Says which indicators a fund's quotas can support. Elsewhere a day without a quota counts as a return of zero."""

from fundpick.quant.market.calendar import STALE_AFTER
from fundpick.quant.market.series import Flags
from fundpick.quant.vocabulary import MEASURES, WINDOWS

QUOTED_SHARE = 0.75  # A measure of risk needs quotas on this share of its window's days.


def supported_indicators(quoted: Flags) -> set[str]:
    """Return the indicators that mean something on the last of these days, given which days have a valid quota.

    A return needs a recent quota at each end of its window. The other measures need most of the days between too.
    """

    def is_current(row: int) -> bool:
        return row >= 0 and bool(quoted[max(row - STALE_AFTER, 0) : row + 1].any())

    last, supported = len(quoted) - 1, set()
    for window, days in WINDOWS.items():
        if is_current(last) and is_current(last - days):
            measures = MEASURES if quoted[-days:].mean() >= QUOTED_SHARE else ["return"]
            supported |= {f"{measure}_{window}" for measure in measures}
    return supported
