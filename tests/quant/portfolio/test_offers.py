import polars as pl
import pytest

from fundpick.quant.portfolio.offers import why_not_on_sale


@pytest.mark.parametrize(
    ("name", "reason"),
    [("BB TOP AÇÕES IBOVESPA INDEXADO FI", "master"), ("AZ QUEST TOP LONG BIASED FIC FIA", None)],
)
def test_a_master_with_many_feeders_is_known_by_its_name(name, reason):
    facts = {"name": name, "fund_class": "equity", "status": "active", "exclusive": False, "closed_end": False}
    fund = pl.DataFrame([facts | {"subclass_id": "", "shareholders": 114.0}])
    assert fund.select(why_not_on_sale()).item() == reason
