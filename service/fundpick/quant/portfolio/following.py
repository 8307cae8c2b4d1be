"""What someone holds who reads the monthly lists. Backtests, the evidence and validation all come through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from fundpick.quant.market.calendar import Calendar, shift
from fundpick.quant.portfolio.backtest import Period
from fundpick.quant.portfolio.selection import Ranking, Rules, select


@dataclass(frozen=True)
class Listing:
    """One edition of a month-end's list, with the reader's own rules and filters."""

    day: date
    ranking: Ranking
    rules: Rules
    filtered: Mapping[str, str] = field(default_factory=dict)
    available: date | None = None  # Orders could first be placed on this day. A backfilled list has none.
    version: str | None = None


def follow_lists(
    listings: Sequence[Listing],
    spans: Sequence[tuple[date, date]],
    calendar: Calendar | None = None,
    *,
    by_score: bool = False,
) -> list[Period]:
    """Choose each span's funds under the holding rule. `listings` are oldest first, and may include corrections.

    Where a month-end has no list, the reader still has the one before it.
    """
    periods: list[Period] = []
    for signal, end in spans:
        day = max(listing.day for listing in listings if listing.day <= signal)
        for listing, period in _in_force([each for each in listings if each.day == day], signal, end, calendar):
            chosen = select(listing.ranking, listing.rules, periods[-1].funds if periods else (), listing.filtered)
            scores = [pick.score for pick in chosen.picks] if by_score else None
            closed = {pick.fund_id for pick in chosen.picks if not pick.can_buy}
            periods.append(replace(period, funds=chosen.funds, scores=scores, closed=closed))
    return periods


def _in_force(
    editions: Sequence[Listing], signal: date, end: date, calendar: Calendar | None
) -> list[tuple[Listing, Period]]:
    """Divide a span among a list's editions. A correction takes over on the first day that it could be traded on."""
    found: list[tuple[Listing, Period]] = []
    for listing in editions:
        period = Period(signal, end, [], published=listing.available, version=listing.version)
        if not found:
            found.append((listing, period))
        elif bought := period.buying_day(calendar):
            corrected, earlier = found.pop()
            if bought > (earlier.buying_day(calendar) or date.max):
                found.append((corrected, earlier := replace(earlier, end=shift(bought, -1, calendar))))
                found.append((listing, replace(period, corrected_after=earlier.end)))
            else:
                found.append((listing, replace(period, corrected_after=earlier.corrected_after)))
    return found
