from dataclasses import replace
from datetime import date

import numpy as np

from fundpick.quant.evaluation.walk_forward import walk_forward
from fundpick.quant.market.history import History
from fundpick.quant.recipes.definitions.peer import RECIPE as PEER
from fundpick.quant.vocabulary import Horizon
from fundpick.simulator import Scenario, simulate


def test_the_picks_hardly_depend_on_where_the_history_starts():
    truth = simulate(Scenario(date(2016, 1, 1), date(2023, 12, 29), equity_funds=60, widely_held=1))
    later = truth.market.days >= np.datetime64("2019-01-01")
    cut_short = replace(truth.market, quoted=truth.market.quoted & later[:, None])

    def top_six(market):
        rows = walk_forward(History(market, truth.timeline, 100), PEER, Horizon.THREE_MONTHS, first=date(2023, 1, 1))
        return [set(month.top_k(6, by="score")["fund_id"]) for month in rows.partition_by("day")]

    assert (
        np.mean([len(one & other) for one, other in zip(top_six(truth.market), top_six(cut_short), strict=True)]) >= 5
    )
