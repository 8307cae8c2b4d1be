from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.errors import InvalidInput
from fundpick.quant.market.calendar import shift
from fundpick.quant.market.panel import panel_market

# 1 May is a holiday in Brazil, but not in this panel. Only one fund files on Thursday the 2nd.
DAYS = [date(2024, 4, 30), date(2024, 5, 1), date(2024, 5, 3), date(2024, 5, 6)]
SATURDAY = date(2024, 5, 4)


def panel():
    growth = {"b": 1.02, "a": 1.01, "c": 1.04}
    rows = [(fund, day, rate**at) for at, day in enumerate(DAYS) for fund, rate in growth.items()]
    rows += [("a", date(2024, 5, 2), 1.015), *((fund, SATURDAY, 1.0) for fund in growth)]
    return pl.DataFrame(rows, ["fund_id", "day", "quota"], orient="row")


def test_a_panel_has_its_own_business_days():
    market = panel_market(panel())
    assert (market.days.tolist(), market.funds) == (DAYS, ["a", "b", "c"])
    assert shift(DAYS[1], 1, market.calendar) == DAYS[2]
    np.testing.assert_allclose(market.returns[1:], [[0.01, 0.02, 0.04]] * 3)
    assert np.isnan(market.net_assets).all() and not market.cdi.any()


def test_the_median_fund_stands_in_where_there_is_no_index():
    index = pl.DataFrame({"day": DAYS[:3], "value": [100, 110, 99]})
    assert panel_market(panel()).ibovespa == pytest.approx([0, 0.02, 0.02, 0.02])
    assert panel_market(panel(), index).ibovespa == pytest.approx([0, 0.1, -0.1, 0.02])


def test_a_panel_without_a_business_day_is_refused():
    with pytest.raises(InvalidInput, match="no weekday"):
        panel_market(panel().filter(day=SATURDAY))
