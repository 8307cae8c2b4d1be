import pytest

from fundpick.answers.funds.filters import exclusions, line_exclusions
from fundpick.answers.funds.queries import Filters
from tests.running import read, sql


@pytest.fixture(scope="module")
def funds(served):
    return served.get("/funds?limit=5000").json()["items"]


def listed(served, **query):
    return {fund["id"] for fund in served.get("/funds", params=query | {"limit": 5000}).json()["items"]}


def test_no_filter_runs_no_query():
    assert exclusions(None, Filters(include_unknown=True), [1, 2]) == {1: {}, 2: {}}
    assert line_exclusions(None, Filters(), {}) == {}


@pytest.mark.parametrize("include_unknown", [False, True])
def test_a_known_failure_is_named_before_an_unknown_term(populated, funds, include_unknown):
    def reason(fund):
        days = fund["terms"]["days_to_redeem"]
        if fund["audience"] != "general":
            return "audience"
        if days is None:
            return None if include_unknown else "terms_unknown"
        return "max_days_to_redeem" if days > 10 else None

    ((universe,),) = sql(
        populated, """SELECT id FROM universes WHERE "group" = 'equity' ORDER BY day DESC, id DESC LIMIT 1"""
    )
    filters = Filters(audience="general", max_days_to_redeem=10, include_unknown=include_unknown)
    expected = {fund["id"]: reason(fund) for fund in funds if fund["eligible"] and reason(fund)}
    assert len(set(expected.values())) == (2 if include_unknown else 3)
    assert read(populated, exclusions, filters, [universe]) == {universe: expected}

    lines = {(fund["id"], ""): {**fund, "fund_id": fund["id"], "subclass_id": "", "manager_key": ""} for fund in funds}
    expected = {(fund["id"], ""): reason(fund) for fund in funds if reason(fund)}
    assert read(populated, line_exclusions, filters, lines) == expected


def test_only_the_named_funds_are_picked(served):
    three = [pick["fund"]["id"] for pick in served.get("/picks").json()["picks"][3:]]
    picks = served.get("/picks", params={"funds": ",".join(three), "diversify": False}).json()["picks"]
    assert {pick["fund"]["id"] for pick in picks} == set(three) == listed(served, funds=three)
    assert served.get("/picks?funds=00000000000000").status_code == 404


def test_categories_can_be_left_out(served, funds):
    kept = {fund["id"] for fund in funds if fund["terms"]["category"] not in (None, "Ações Livre", "Ações Dividendos")}
    assert 0 < len(kept) < len(funds)
    assert listed(served, exclude_categories="livre,DIVIDENDOS") == kept


@pytest.mark.parametrize("category", ["-mono", "!mono", "acoes -mono", "not mono", "livre,-mono"])
def test_a_negated_category_is_refused_and_not_reversed(served, category):
    reply = served.get("/picks", params={"category": category})
    assert (reply.status_code, "exclude_categories" in reply.json()["detail"]) == (422, True)


def test_a_live_fund_has_its_size_even_if_it_is_not_eligible(served, funds):
    others = [fund for fund in funds if fund["status"] == "active" and not fund["eligible"]]
    assert others
    for fund in others:
        quote = served.get(f"/funds/{fund['id']}/quotes?start=2025-01-15&end=2025-01-15").json()["items"][0]
        assert (fund["net_assets"], fund["shareholders"]) == (quote["net_assets"], quote["shareholders"])
    assert others[0]["id"] in listed(served, min_net_assets=others[0]["net_assets"])
    assert others[0]["id"] not in listed(served, min_net_assets=others[0]["net_assets"] + 1)


def test_a_fund_that_was_cancelled_later_could_be_bought_on_an_earlier_day(served, funds):
    cancelled = {fund["id"] for fund in funds if fund["status"] == "cancelled"}
    assert not cancelled & listed(served, audience="professional")
    assert cancelled & listed(served, audience="professional", as_of="2022-12-30", eligible=True)
