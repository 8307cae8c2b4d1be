import polars as pl
import pytest

from fundpick.quant.market.buying import why_not_buyable

OPEN_FUND = {"name": "AURORA FIC FIA", "subclass_id": "", "status": "active", "exclusive": False, "closed_end": False}


def bars(**facts):
    return pl.DataFrame([OPEN_FUND | facts]).select(why_not_buyable()).item().to_list()


def test_every_reason_is_given_in_order():
    assert bars() == []
    assert bars(name="AURORA PREV MASTER", exclusive=True, status="liquidation") == [
        "exclusive",
        "liquidation",
        "master",
        "reserved",
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("BB TOP AÇÕES IBOVESPA INDEXADO FI", ["master"]), ("AZ QUEST TOP LONG BIASED FIC FIA", [])],
)
def test_a_master_with_many_feeders_is_known_by_its_name(name, expected):
    assert bars(name=name) == expected
