"""Adds the false jumps that no fixed threshold can tell from real moves: typos, splits and rebases from 10% up."""

from enum import StrEnum

import numpy as np
import polars as pl
from numpy.random import Generator

from fundpick.quant.market.calendar import Days
from fundpick.quant.market.series import Flags
from fundpick.simulator.economy import Books
from fundpick.simulator.scenario import SUBCLASSES_SINCE

FACTORS = [1.1, 1.15, 1.25, 4 / 3, 1.5, 2, 10]  # A quota is multiplied or divided by one of these.
EARLIEST_ROW = 30  # By this row, a fund has a past to be judged against.


class Jump(StrEnum):
    TYPO = "typo"  # One day's quota is wrong.
    SPLIT = "split"  # The quota goes on from a new level.
    REBASE = "rebase"  # The same happens on the day that the regime changes.


class Gap(StrEnum):
    """What is wrong with a fund's other figures."""

    NONE = "none"
    NO_FLOWS = "no_flows"
    LATE_FLOWS = "late_flows"  # Flows are filed on the day after they change net assets.
    NO_ASSETS_THAT_DAY = "no_assets_that_day"
    NO_ASSETS = "no_assets"


JUMPS = pl.Schema({"kind": pl.String, "fund_id": pl.String, "day": pl.Date, "factor": pl.Float64, "gap": pl.String})


def add_jumps(books: Books, quoted: Flags, spared: Flags, ids: pl.Series, days: Days, rng: Generator) -> pl.DataFrame:
    """Give one jump each to half of the funds that live throughout and are not `spared`, and return the JUMPS.

    `books` and `quoted` are changed in place. Afterwards `books.returns` and `quoted` are what cleaning should find
    wherever the rows can show it. One typo or split in five falls on the newest day.
    """
    lasting = rng.permutation(np.flatnonzero(quoted.all(axis=0) & ~spared)).tolist()
    adaptation = int(np.searchsorted(days, np.datetime64(SUBCLASSES_SINCE)))
    kinds = [kind for kind in Jump if kind != Jump.REBASE or 0 < adaptation < len(days)]
    newest, jumps = len(days) - 1, []
    for fund in lasting[: len(lasting) // 2] if newest > EARLIEST_ROW else []:
        kind, gap = kinds[rng.integers(len(kinds))], list(Gap)[rng.integers(len(Gap))]
        factor = float(rng.choice(FACTORS) ** rng.choice([-1, 1]))
        row = newest if rng.random() < 0.2 else int(rng.integers(EARLIEST_ROW, newest))
        if kind == Jump.REBASE:
            row = adaptation
        jumps.append((kind.value, ids[fund], days[row].item(), factor, gap.value))

        returns, quota = books.returns[:, fund], books.quota[:, fund]
        if kind == Jump.TYPO:
            quota[row] *= factor
            returns[row + 1 : row + 2] = quota[row + 1 : row + 2] / quota[row - 1] - 1
        else:
            quota[row:] *= factor
        returns[row], quoted[row, fund] = 0, False

        if gap in (Gap.NO_FLOWS, Gap.NO_ASSETS):
            books.flows[:, fund] = np.nan
        if gap == Gap.LATE_FLOWS:
            books.flows[:, fund] = np.append(0, books.flows[:-1, fund])
        if gap == Gap.NO_ASSETS_THAT_DAY:
            books.net_assets[row, fund] = np.nan
        if gap == Gap.NO_ASSETS:
            books.net_assets[:, fund] = np.nan
    return pl.DataFrame(jumps, schema=JUMPS, orient="row")
