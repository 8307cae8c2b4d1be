"""How a review values purchases and positions, and what tax it gives them."""

from datetime import date

import numpy as np
import pytest

from fundpick.answers.reviews.movements import Movement, after_movements
from fundpick.answers.reviews.queries import Holding, HoldingList, ReviewOptions, ReviewRequest
from fundpick.answers.reviews.reader import review as review_one
from fundpick.answers.reviews.reader import review_many
from tests import advised_market as market
from tests.advised_market import CHEAP, DEAR, HEDGE, INCOME, LIQUIDATING, OTHER, PENSION, advised_market
from tests.api.test_advice import holding, review
from tests.running import serving

TODAY = date(2024, 7, 1)
SAVINGS = holding(INCOME, 75_000, "2022-10-24")


@pytest.fixture(scope="module")
def run(new_settings):
    with advised_market(new_settings) as run:
        yield run


@pytest.fixture(scope="module")
def client(run):
    with serving(run.settings, TODAY) as client:
        yield client


def only(client, held, **options):
    return review(client, held, **options)["holdings"][0]


def on(quotas, day):
    return quotas[np.searchsorted(market.DAYS, np.datetime64(day))]


@pytest.mark.parametrize(
    "held",
    [
        SAVINGS,
        SAVINGS | {"units": 1000},
        SAVINGS | {"units": 985.30277},
        SAVINGS | {"units": 996.103896, "valued_on": "2023-01-02"},
        SAVINGS | {"value": 82_765.43, "valued_on": "2023-06-30", "tax_paid": 1196.49},
        SAVINGS | {"value": 82_765.43},
    ],
)
def test_come_cotas_is_charged_once_however_the_holding_is_stated(client, held):
    found = only(client, held, as_of="2023-06-30")
    assert [found[name] for name in ("value", "tax_paid", "iof", "tax_due")] == [82_765.43, 1196.49, 0, 595.89]
    assert (found["tax_regime"], found["tax_regime_assumed"]) == ("long_term", True)


def test_a_holding_may_state_its_own_regime(client):
    found = only(client, SAVINGS | {"tax_regime": "exempt"}, as_of="2023-06-30")
    assert (found["value"], found["tax_due"], found["tax_regime_assumed"]) == (84_000, 0, False)
    assert "review.regime_assumed.long_term" in [each["code"] for each in only(client, holding(HEDGE))["messages"]]


def test_a_young_purchase_pays_iof(client):
    found = only(client, SAVINGS, as_of="2022-11-18")
    assert found["iof"] == pytest.approx(0.16 * found["gain"], abs=0.01)
    assert found["tax_due"] == pytest.approx(0.225 * 0.84 * found["gain"], abs=0.01)


def test_a_pension_fund_has_a_value_and_no_tax(client):
    answer = review(client, SAVINGS | {"fund": PENSION}, as_of="2023-06-30")
    (found,) = answer["holdings"]
    assert (found["value"], found["tax_due"], found["action"]) == (84_000, None, "check")
    assert (answer["portfolio"]["tax_due"], answer["portfolio"]["tax_unknown"]) == (None, 1)


def test_a_purchase_gets_the_next_days_quota_unless_the_statement_gives_its_own(client):
    quotas = market.saving(0.02)
    for own, day in (({}, "2022-03-16"), ({"quota": on(quotas, "2022-03-15")}, "2022-03-15")):
        found = only(client, holding(LIQUIDATING, **own))
        assert (found["priced_on"], found["value"]) == (day, round(50_000 * quotas[-1] / on(quotas, day), 2))
    assert only(client, holding(quota=2000))["reason_code"] == "review.quota_disagrees"


def test_a_position_is_brought_up_to_date_and_its_tax_is_never_a_false_zero(client):
    position = {"fund": DEAR, "value": 62_500, "valued_on": "2023-11-03"}
    answer = review(client, position, position | {"amount": 50_000})
    bare, with_cost = answer["holdings"]
    assert (bare["value"], bare["gain"], bare["tax_due"], bare["tax_due_range"]) == (60_000, None, None, [0, 9000])
    assert (with_cost["gain"], with_cost["tax_due"]) == (10_000, 1500)
    totals = answer["portfolio"]
    assert (totals["tax_due"], totals["tax_due_range"], totals["cdi_value"]) == (None, [1500, 10_500], None)
    assert (totals["value"], totals["amount"], totals["gain"], totals["cost_unknown"]) == (120_000, 50_000, 10_000, 1)


@pytest.mark.parametrize(
    ("position", "value"),
    [
        ({"value": 1000, "valued_on": "2024-07-01"}, 1000),  # The statement is newer than the quotas.
        ({"value": 1000, "amount": 500, "bought": "0001-01-01"}, 1000),
        ({"units": 1000}, 2400),
        ({"value": 1000, "valued_on": "9999-12-31"}, None),
        ({"value": 1000, "valued_on": "0001-01-01"}, None),
        ({"units": 1000, "valued_on": "2021-01-04"}, None),
    ],
)
def test_a_position_is_valued_or_counted_as_left_out(client, position, value):
    answer = review(client, {"fund": DEAR} | position)
    assert (answer["holdings"][0]["value"], answer["portfolio"]["left_out"]) == (value, value is None)


def test_what_is_left_out_and_whose_it_is_show_in_the_totals_and_on_the_handout(client):
    name = {"client": "Ana <b>"}
    body = {
        "holdings": [holding(**name), SAVINGS | name, {"fund": "99999999000199", "value": 700} | name],
        "left_out": [
            {"line": 12, "text": "CDB <i>", "value": 52_310.44, "code": "not_a_fund", "candidates": []} | name
        ],
    }
    answer = client.post("/reviews", json=body).json()
    totals = answer["portfolio"]
    assert (totals["left_out"], totals["left_out_value"]) == (2, 53_010.44)
    assert totals["by_group"]["equity"] == pytest.approx(60_000 / totals["value"])
    assert totals["yearly_saving"] == pytest.approx(0.015 * 58_500, abs=0.01)
    page = client.post("/reviews?format=html&language=en", json=body).text
    for shown in ("Ana &lt;b&gt;", "CDB &lt;i&gt;", "R$53,010.44", "to AURORA DIRETO (11.222.333/0002-62)"):
        assert shown in page
    assert (
        client.post("/reviews", json={"holdings": [], "left_out": body["left_out"]}).json()["portfolio"]["value"] == 0
    )


def test_several_clients_are_sent_to_books(client):
    refused = client.post("/reviews", json={"holdings": [holding(client="Ana"), holding(client="Rui")]})
    assert (refused.status_code, "/books" in refused.json()["detail"]) == (422, True)


def test_clients_reviewed_together_get_their_own_reviews(run):
    clients = [
        [holding(), holding(market.QUALIFIED)],
        [holding(), {"fund": INCOME, "value": 5000, "valued_on": "2023-03-01"}],
        [holding(CHEAP, bought="2024-05-02"), holding(market.DIVIDED, subclass="B"), {"fund": OTHER, "units": 10}],
    ]
    with run.database.reading() as connection:
        together = review_many(
            connection, ReviewOptions(), {at: HoldingList(holdings=own) for at, own in enumerate(clients)}, TODAY
        )
        assert list(together.values()) == [
            review_one(connection, ReviewRequest(holdings=own), TODAY) for own in clients
        ]


def moved(run, holdings, *movements):
    with run.database.reading() as connection:
        left, failed = after_movements(connection, [Holding(**each) for each in holdings], movements)
    return [each.model_dump(mode="json", exclude_none=True) for each in left], [each.code for each in failed.values()]


def test_a_redemption_takes_the_oldest_purchases_first(run):
    newer, day = holding(amount=10_000, bought="2023-11-03"), date(2023, 11, 3)
    assert moved(run, [newer, holding()], Movement(DEAR, day, "redemption", 12_500)) == (
        [newer, holding(amount=40_000)],
        [],
    )
    assert moved(run, [newer, holding()], Movement(DEAR, day, "redemption", units=26_000))[0] == [
        newer | {"amount": 7500}
    ]
    assert moved(run, [holding()], Movement(DEAR, day, "redemption", 62_400)) == ([], [])
    for movement in (Movement(DEAR, day, "redemption", 99_000), Movement(OTHER, day, "redemption", 1)):
        assert moved(run, [holding()], movement) == ([holding()], ["review.more_redeemed_than_held"])


def test_a_statements_come_cotas_replaces_the_one_that_is_worked_out(run):
    (left,), _ = moved(run, [SAVINGS], Movement(INCOME, date(2022, 11, 30), "come_cotas", 310))
    assert left == SAVINGS | {"value": 76_690, "valued_on": "2022-11-30", "tax_paid": 310}
    balance = {"fund": INCOME, "value": 75_000, "valued_on": "2022-10-24"}
    (left,), _ = moved(run, [balance], Movement(INCOME, date(2022, 11, 30), "come_cotas", 310))
    assert left == balance | {"value": 76_690, "valued_on": "2022-11-30"}
