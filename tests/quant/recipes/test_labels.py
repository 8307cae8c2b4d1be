from datetime import date

import polars as pl
import pytest

from fundpick.quant.market.calendar import month_ends
from fundpick.quant.recipes.labels import FORWARD, cutoffs, training_rows, with_label_returns
from fundpick.quant.recipes.recipe import recipe_named
from fundpick.quant.vocabulary import Horizon

JANUARY, FEBRUARY, MARCH, APRIL = month_ends(date(2024, 1, 1), date(2024, 4, 30))


@pytest.mark.parametrize(
    ("recipe", "horizon", "start", "end"),
    [
        ("peer", "1m", JANUARY, FEBRUARY),
        ("peer", "3m", JANUARY, APRIL),
        ("paper", "1m", date(2024, 1, 29), FEBRUARY),  # 21 business days
        ("paper", "3m", date(2023, 11, 28), FEBRUARY),  # 63, of which two months are past
    ],
)
def test_what_a_label_spans(simulation, recipe, horizon, start, end):
    market = simulation.market
    rows = pl.DataFrame({"day": [JANUARY, date(2024, 12, 31)], "fund_id": market.funds[0]})
    (row,) = with_label_returns(rows, market, recipe_named(recipe).label, Horizon(horizon)).to_dicts()

    assert row["label_end"] == end
    assert row["label_return"] == pytest.approx(
        (1 + market.returns[market.row(start) + 1 : market.row(end) + 1, 0]).prod() - 1
    )


def test_peer_classes_compare_within_a_month_and_paper_classes_across_all():
    months = [(JANUARY, FEBRUARY, 0.0), (FEBRUARY, MARCH, 10.0), (MARCH, APRIL, 1000.0)]
    rows = [
        (day, fund, end, level + lead)
        for day, end, level in months
        for fund, lead in zip("cba", (1, 0, -1), strict=True)
    ]
    frame = pl.DataFrame(rows, ["day", "fund_id", "label_end", "label_return"], orient="row")
    peer, monthly = training_rows(frame, FORWARD, MARCH)
    paper, pooled = training_rows(frame, recipe_named("paper").label, MARCH)

    assert peer["label"].to_list() == [0, 1, 2, 0, 1, 2]
    assert paper["label"].to_list() == [0, 0, 0, 2, 2, 2]
    assert (monthly.lower, monthly.upper) == (4.5, 5.5)
    assert (pooled.lower, pooled.upper) == pytest.approx((5 - 30.8**0.5 / 2, 5 + 30.8**0.5 / 2))


def test_the_first_cutoff_needs_twelve_labelled_months():
    months = month_ends(date(2023, 3, 1), date(2024, 9, 27))
    assert cutoffs(months, date(2024, 9, 27), FORWARD, Horizon.ONE_MONTH) == [MARCH, date(2024, 6, 28)]
    assert cutoffs(months, date(2024, 9, 27), FORWARD, Horizon.THREE_MONTHS) == [date(2024, 6, 28)]
    assert cutoffs(months[:11], date(2030, 1, 1), recipe_named("paper").label, Horizon.ONE_MONTH) == []
