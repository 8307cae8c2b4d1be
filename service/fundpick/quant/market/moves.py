"""Weighs one move of a quota against the market, the fund's own past, and its net assets after flows.

Moves are logarithms of ratios, so that a jump and its reversal have the same size. The sizes here are
equity's, and are multiplied by the fund's scale.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from fundpick.quant.market.calendar import Days
from fundpick.quant.market.scales import PAST
from fundpick.quant.market.series import Flags, Floats, Indices

ASSETS_MEMORY = 5  # Where net assets are empty, those of up to this many rows earlier are used.
MIN_MISMATCH = 0.02  # A quota that is this close to what net assets imply is never taken for a rebase.
ABSURD = math.log(5)  # No move beyond this is believed on its own day.

# A fund without a past is taken to follow the market, with this much daily noise. That counts as three days' evidence.
_PRIOR_NOISE, _PRIOR_DAYS, _MARKET_VARIANCE = 0.02, 3, 0.012**2
_MIN_NOISE = 0.003
_MAX_RESIDUAL = 0.08  # Past moves are clipped to this, so that one typo does not excuse the next.
_NEVER_NOISE = math.log(1.9)  # No fund is so noisy that nearly doubling or halving is usual.
_MAX_HOLIDAY_DAYS = 2  # If more weekdays than this have no row, some flows were never filed.
_BETA_ERROR = 0.25  # This share of the market's move is added to the noise.
# A quiet fund earns about this much interest a day, give or take half. In a noisy fund that is lost in the noise.
_INTEREST = 0.0004


@dataclass(frozen=True)
class Limit:
    """A move is beyond a limit if it exceeds both a size and a multiple of the fund's noise."""

    size: float
    noises: float


REBASE = Limit(0.04, 2.5)  # Net assets after flows stay behind. The size is that of the mismatch.
REBASE_WITHOUT_FLOWS = Limit(0.07, 4)  # Net assets stay behind, but flows are empty and might explain it.
UNSUPPORTED = Limit(0.07, 5)  # Net assets say nothing.
SUPPORTED_RISE = Limit(0.10, 12)  # Net assets follow, but they may have been misstated along with the quota.


class Assets(Enum):
    """What net assets, after flows, say of a move."""

    FOLLOW = auto()
    STAY = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class Filings:
    """Every fund's followed rows, end to end, with one row for each fund and day."""

    days: Days
    quota: Floats
    net_assets: Floats  # NaN where empty, as are flows.
    flows: Floats
    starts: Flags  # The row begins a fund or a line, so no return runs from the row before.
    adapted: Flags  # The row is the first under a new regime or subclass, where rebases are common.
    scales: Floats  # This is the scale of the move that follows the row.
    index_days: Days
    index_levels: Floats  # The logarithm of the market's close on each of `index_days`.

    def market(self, rows: Indices | slice) -> Floats:
        """Return the logarithm of the market's last close on or before each row's day."""
        return self.index_levels[np.searchsorted(self.index_days[1:], self.days[rows], side="right")]

    def change(self, before: int, row: int) -> float:
        return math.log(self.quota[row]) - math.log(self.quota[before])

    def mismatch(self, before: int, row: int) -> float:
        """Return how far the quota outgrew net assets after flows, or NaN if they cannot say."""
        assets = self.net_assets[before : row + 1].tolist()
        flows = [0 if math.isnan(flow) else flow for flow in self.flows[before + 1 : row + 1].tolist()]
        # Growth day by day is exact for flows that are filed on time. Growth in one step forgives those that are not.
        daily = map(_growth, assets[:-1], assets[1:], flows, strict=True)
        growths = [_growth(assets[0], assets[-1], sum(flows)), sum(daily)]
        change = self.change(before, row)
        return _smallest([change - growth for growth in growths])

    def first_of_past(self, row: int) -> int:
        """Return the earliest row that counts as the past of this one."""
        earliest = max(row - PAST, 0)
        starts = self.starts[earliest : row + 1].nonzero()[0]
        return earliest + int(starts[-1]) if len(starts) else earliest


def _growth(opening: float, closing: float, flows: float) -> float:
    return math.log(closing - flows) - math.log(opening) if opening > 0 and closing - flows > 0 else math.nan


def _smallest(mismatches: list[float]) -> float:
    return min((mismatch for mismatch in mismatches if not math.isnan(mismatch)), key=abs, default=math.nan)


@dataclass(frozen=True)
class Habit:
    """How a fund has moved lately."""

    beta: float
    noise: float  # The daily standard deviation of what the market does not explain.
    scale: float


def habit_until(filings: Filings, row: int) -> Habit:
    """Measure a fund on its quotas as filed, so that no verdict depends on a long chain of earlier ones."""
    past = slice(filings.first_of_past(row), row + 1)
    quota, levels = np.log(filings.quota[past]), filings.market(past)
    market = levels[1:] - levels[:-1]
    scale = float(filings.scales[row])
    largest = scale * _MAX_RESIDUAL
    # The quieter a fund is, the less it is expected to follow the market.
    excess = quota[1:] - quota[:-1] - scale * market - (1 - scale) * _INTEREST
    clipped = np.minimum(np.maximum(excess, -largest), largest)
    tilt = float(clipped @ market / (market @ market + _PRIOR_DAYS * _MARKET_VARIANCE))
    residuals = abs(excess - tilt * market)
    deviations = float(np.minimum(residuals, largest).sum())
    noise = (math.sqrt(math.pi / 2) * deviations + _PRIOR_DAYS * _PRIOR_NOISE * scale) / (len(market) + _PRIOR_DAYS)
    return Habit(scale + tilt, max(noise, scale * _MIN_NOISE), scale)


def is_small(surprise: float, scale: float) -> bool:
    """Return whether a move can stand out only because the fund is quiet."""
    return scale < 1 and abs(surprise) < UNSUPPORTED.size


@dataclass(frozen=True)
class Move:
    """The change of a quota between two rows, and the evidence on it."""

    surprise: float  # The part of the change that the market does not explain.
    noise: float  # The usual size of that part.
    mismatch: float  # How far the quota outgrew net assets after flows; NaN if they cannot say.
    has_flows: bool
    adapted: bool
    scale: float

    def beyond(self, limit: Limit) -> bool:
        return abs(self.surprise) > max(self.scale * limit.size, min(limit.noises * self.noise, _NEVER_NOISE))

    @property
    def is_small(self) -> bool:
        return is_small(self.surprise, self.scale)

    @property
    def is_lost_in_flows(self) -> bool:
        """Return whether flows that were not filed may well be as large as the move."""
        return self.is_small and not self.has_flows

    @property
    def assets(self) -> Assets:
        if abs(self.mismatch) <= max(abs(self.surprise) / 4, self.scale * 0.005):
            return Assets.FOLLOW
        if self.is_lost_in_flows:
            # Net assets then prove nothing against the move, and those that fall even further bear out a loss.
            return Assets.FOLLOW if self.surprise < 0 < self.mismatch else Assets.UNCLEAR
        # Net assets stay behind if they, and not the quota, did what was to be expected. At a small scale they must
        # do so closely, since an ordinary day's flow that was filed late is as large as the move.
        size = abs(self.surprise)
        allowed = min(size, max(3 * self.noise, self.scale * (size if self.has_flows else size / 4)))
        return Assets.STAY if abs(self.surprise - self.mismatch) < allowed else Assets.UNCLEAR

    @property
    def believable(self) -> bool:
        """Return whether the move is believed on its own day."""
        assets = self.assets
        if assets is Assets.FOLLOW:
            return self.surprise >= -ABSURD if self.surprise < 0 else not self.beyond(SUPPORTED_RISE)
        if assets is Assets.STAY:
            limit = REBASE if self.has_flows else REBASE_WITHOUT_FLOWS
            share = 0.5 if self.adapted else 1
            is_unusual = abs(self.surprise) > share * limit.noises * self.noise
            if abs(self.mismatch) > share * self.scale * limit.size and is_unusual:
                return False
        return not self.beyond(UNSUPPORTED)


def weigh(filings: Filings, habit: Habit, believed: Flags, before: int, row: int) -> Move:
    """Gather the evidence on the move from `before` to `row`. No later row is read."""
    # A quota that stood still has the whole of that time to catch up with.
    earliest = filings.first_of_past(before)
    since = before
    while since > earliest and filings.quota[since - 1] == filings.quota[before]:
        since -= 1
    start, base, end = filings.market(np.array([since, before, row])).tolist()
    change = filings.change(before, row)
    market = min(end - base, end - start, key=lambda move: abs(change - habit.beta * move))
    days = max(int(np.busday_count(filings.days[since], filings.days[row])), 1)
    interest = (1 - habit.scale) * _INTEREST * days

    # Net assets and flows are often filed a day out of step, which cancels out when measured from a row earlier.
    references = [before]
    while references[-1] > max(earliest, before - ASSETS_MEMORY) and believed[references[-1] - 1]:
        references.append(references[-1] - 1)
    usable = [reference for reference in references if filings.net_assets[reference] > 0][:2]
    unfiled_days = np.busday_count(filings.days[before], filings.days[row]) - (row - before)
    flows = filings.flows[min(usable, default=before) + 1 : row + 1].sum()
    return Move(
        surprise=change - habit.beta * market - interest,
        noise=math.hypot(habit.noise * math.sqrt(days), habit.scale * _BETA_ERROR * market, interest / 2),
        mismatch=_smallest([filings.mismatch(reference, row) for reference in usable]),
        has_flows=bool(unfiled_days <= _MAX_HOLIDAY_DAYS) and not math.isnan(flows),
        adapted=bool(filings.adapted[before + 1 : row + 1].any()),
        scale=habit.scale,
    )


def suspects(filings: Filings, ratios: Floats) -> Indices:
    """Return the few rows whose move deserves to be weighed. `ratios` has each quota over the one before it."""
    assets, scales = filings.net_assets, filings.scales[:-1]
    with np.errstate(all="ignore"):
        mismatched = np.abs((assets[1:] - filings.flows[1:]) / (assets[:-1] * ratios[1:]) - 1) > scales * MIN_MISMATCH
        moved = np.abs(ratios[1:] - 1) > scales * REBASE.size
        rows = 1 + np.flatnonzero((mismatched | moved | filings.adapted[1:]) & ~filings.starts[1:])
        # From here on, moves are in units of the fund's scale.
        change = np.log(ratios[rows]) / scales[rows - 1]
        growth = np.log((assets[rows] - np.nan_to_num(filings.flows[rows])) / assets[rows - 1]) / scales[rows - 1]
        mismatch = np.abs(change - growth)
    market = filings.market(rows) - filings.market(rows - 1)

    # The fund's beta is not known yet, so it may be expected to move with the market or not at all.
    surprise = np.maximum(np.abs(change - market), np.abs(change))
    extreme = (change > SUPPORTED_RISE.size) & (change - market > UNSUPPORTED.size) | (ratios[rows] < math.exp(-ABSURD))
    unusual = np.where(mismatch < MIN_MISMATCH / 2, extreme, surprise > UNSUPPORTED.size)
    calmer_assets = np.minimum(np.abs(growth - market), np.abs(growth)) < surprise
    rebased = calmer_assets & (mismatch > np.where(filings.adapted[rows], MIN_MISMATCH, REBASE.size))
    found: Indices = rows[unusual | rebased]
    return found
