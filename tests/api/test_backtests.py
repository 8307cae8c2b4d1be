import csv
import math
from datetime import date

import pytest

from fundpick.pipeline.history import read_history
from fundpick.pipeline.ingest.local_files import ingest_files
from fundpick.pipeline.predict import store_universes
from fundpick.pipeline.run import Run
from fundpick.store.database import open_database
from tests.running import TODAY, sql

SPAN = {"start": "2024-04", "end": "2024-12"}


def get(client, path, **parameters):
    reply = client.get(path, params=parameters)
    assert reply.status_code == 200, reply.text
    return reply.json()


def daily_returns(client, fund, start, end):
    quotes = get(client, f"/funds/{fund}/quotes", start=start, end=end)["items"]
    return {quote["date"]: quote["daily_return"] or 0 for quote in quotes}


@pytest.mark.parametrize(
    "selection",
    [
        {},
        {"recipe": "paper", "horizon": "1m"},
        {"criterion": "high_return", "diversify": False, "n": 8},
        {"audience": "general", "max_days_to_redeem": 10},
    ],
)
def test_each_quarter_holds_what_picks_gave_on_its_eve(served, selection):
    answer = get(served, "/backtests", **SPAN, **selection)
    assert [period["signal"] for period in answer["periods"]] == ["2024-03-28", "2024-06-28", "2024-09-30"]
    held = []
    for period in answer["periods"]:
        picks = get(served, "/picks", as_of=period["signal"], held=held, **selection)
        assert period["funds"] == [pick["fund"]["id"] for pick in picks["picks"]]
        held = [] if "recipe" in selection else period["funds"]  # Only `peer` follows the holding rule by default.
        assert period["version"] == picks["model"]["version"]


def test_the_table_the_curves_and_the_points_tell_one_story(served):
    answer = get(served, "/backtests", **SPAN)
    curves, points = answer["curves"], answer["portfolios"]
    for name in ("all_funds", "cdi", "ibovespa", "average_fund"):
        returns = [period[name] for period in answer["periods"]]
        total = pytest.approx(math.prod(1 + each for each in returns) - 1, abs=1e-7)
        assert [answer["total"][name], curves[name][-1], answer["measures"][name]["total_return"]] == [total] * 3
        assert answer["sum_of_quarters"][name] == pytest.approx(sum(returns))
    assert (answer["portfolio_count"], points["name"][0], points["name"][-1]) == (15, "ABCD", "CDEF")
    assert points["total_return"] == [curves["portfolios"][name][-1] for name in points["name"]]
    assert curves["best"] == curves["portfolios"][answer["best_portfolio"]]
    assert curves["best"][-1] == max(points["total_return"]) <= answer["total"]["highest"] + 1e-7
    assert answer["simulated"]
    assert all(word in str(answer["messages"]) for word in ("backfilled", "hindsight", "today's"))


def test_weights_by_score_give_the_weighted_mean_of_daily_returns(served):
    period = get(served, "/backtests", start="2024-10", end="2024-12", assumptions="paper", weighting="score")[
        "periods"
    ][0]
    scores = [max(pick["score"], 0) for pick in get(served, "/picks", as_of="2024-09-30")["picks"]]
    weights = [score / sum(scores) for score in scores]
    funds = [daily_returns(served, fund, "2024-10-02", "2024-12-31") for fund in period["funds"]]
    days = set().union(*funds)
    growth = math.prod(1 + sum(w * own.get(day, 0) for w, own in zip(weights, funds, strict=True)) for day in days)
    assert (period["weights"], period["all_funds"]) == (pytest.approx(weights), pytest.approx(growth - 1))


def test_redemptions_follow_the_stored_terms_and_fees(new_populated, serving):
    with new_populated() as settings:
        sql(settings, "UPDATE funds SET conversion_days = 0, payment_days = 3, in_business_days = true, exit_fee = 0.1")
        with serving(settings) as client:
            dear = get(client, "/backtests", **SPAN)["redemptions"][0]
        sql(settings, "UPDATE funds SET exit_fee = NULL")
        with serving(settings) as client:
            free = get(client, "/backtests", **SPAN)["redemptions"][0]
            costly = get(client, "/backtests", **SPAN, cost_per_trade=0.01)["redemptions"][0]
    assert (dear["requested"], dear["converted"], dear["paid"]) == ("2024-07-02", "2024-07-02", "2024-07-05")
    assert [dear["proceeds"], costly["proceeds"]] == pytest.approx([free["proceeds"] * 0.9, free["proceeds"] * 0.99**2])


@pytest.mark.parametrize("path", ["/backtests", "/backtests/naive"])
@pytest.mark.parametrize("assumptions", ["realistic", "paper"])
def test_a_later_end_changes_nothing_before_it(served, path, assumptions):
    short, long = (
        get(served, path, start="2024-04", end=end, assumptions=assumptions, rebalance="monthly", n=6)
        for end in ("2024-08", "2025-01")
    )
    assert [period["name"] for period in short["periods"]] == [f"2024-0{month}" for month in range(4, 9)]
    for early, late in zip(short["periods"], long["periods"], strict=False):
        assert early == {name: pytest.approx(value, abs=1e-12) for name, value in late.items()}


def test_by_default_a_backtest_runs_from_the_first_model_to_the_latest_day(served):
    periods = get(served, "/backtests")["periods"]
    assert [(period["name"], period["partial"]) for period in (periods[0], periods[-1])] == [
        ("2024Q1", False),
        ("2025Q1", True),
    ]
    assert periods[-1]["end"] == "2025-01-15"
    assert len(get(served, "/backtests/naive")["periods"]) == 4


def test_the_naive_strategy_needs_no_model_and_equals_a_custom_one_of_its_funds(served):
    span = {"start": "2023-01", "end": "2023-12"}
    naive = get(served, "/backtests/naive", **span)
    custom = get(served, "/backtests/custom", funds=",".join(naive["periods"][0]["funds"]), **span)
    assert (naive["portfolio_count"], naive["curves"]["portfolios"]) == (4845, {})
    assert custom["total"] == pytest.approx(naive["total"])


def test_the_csv_has_the_periods_and_says_what_is_hindsight(served):
    rows = list(csv.DictReader(served.get("/backtests", params=SPAN | {"format": "csv"}).text.splitlines()))
    periods = get(served, "/backtests", **SPAN)["periods"]
    assert [float(row["highest"]) for row in rows] == [period["highest"] for period in periods]
    assert all("hindsight" in row["messages"] and row["simulated"] == "true" for row in rows)


def test_one_fund_is_one_portfolio(served):
    fund = get(served, "/picks", as_of="2024-12-31")["picks"][0]["fund"]
    answer = get(served, "/backtests/custom", funds=fund["cnpj"], start="2024-10", end="2024-12")
    earned = math.prod(1 + each for each in daily_returns(served, fund["id"], "2024-10-03", "2024-12-31").values()) - 1
    assert answer["portfolios"]["name"] == ["A"]
    assert [answer["total"][name] for name in ("all_funds", "highest", "lowest", "after_tax")] == pytest.approx(
        [earned, earned, earned, min(earned, 0.85 * earned)]
    )


@pytest.mark.parametrize(("assumptions", "base"), [("realistic", "2024-10-02"), ("paper", "2024-09-30")])
def test_benchmarks_run_over_the_days_held_except_in_the_paper(served, assumptions, base):
    answer = get(served, "/backtests", start="2024-10", end="2024-11", assumptions=assumptions)
    days = get(served, "/benchmarks", start=base, end="2024-11-29")["items"]
    assert answer["total"]["ibovespa"] == pytest.approx(days[-1]["ibovespa"] / days[0]["ibovespa"] - 1)
    assert answer["total"]["cdi"] == pytest.approx(math.prod(1 + day["cdi"] for day in days[1:]) - 1)
    yearly = (1 + answer["total"]["all_funds"]) ** (252 / (len(days) - 1)) - 1
    assert answer["measures"]["all_funds"]["annual_return"] == pytest.approx(yearly)
    assert any("skips each period's first" in each["detail"] for each in answer["messages"]) == (assumptions == "paper")


@pytest.mark.parametrize(("left", "names"), [(2, ["AB"]), (5, ["ABCD", "ABCE", "ABDE", "ACDE", "BCDE"])])
def test_a_short_list_has_only_the_combinations_that_exist(served, left, names):
    funds = get(served, "/predictions", as_of="2024-09-30")["items"]
    others = ",".join([each["fund"]["id"] for each in funds if not each["barred"]][left:])
    answer = get(
        served,
        "/backtests",
        start="2024-10",
        end="2024-12",
        exclude_funds=others,
        diversify=False,
        include_single_stock=True,
        min_net_assets=0,
    )
    assert answer["portfolios"]["name"] == names
    assert 0 not in answer["portfolios"]["total_return"]


def test_custom_weights_drift_unless_they_are_rebalanced(served):
    funds = [pick["fund"]["id"] for pick in get(served, "/picks", as_of="2024-12-31")["picks"][:2]]
    alone = [get(served, "/backtests/custom", funds=fund, **SPAN)["total"]["all_funds"] for fund in funds]
    pair = {"funds": ",".join(funds), "weights": "60,40", **SPAN}
    kept = get(served, "/backtests/custom", **pair)
    assert kept["total"]["all_funds"] == pytest.approx(0.6 * alone[0] + 0.4 * alone[1])
    assert kept["strategy"].endswith("60.0%, 40.0%, never rebalanced")
    for rebalance, trades in (("quarterly", 2), ("monthly", 8)):
        answer = get(served, "/backtests/custom", **pair, rebalance=rebalance)
        assert answer["strategy"].endswith(f"rebalanced {rebalance}")
        assert len(answer["redemptions"]) == trades
        assert answer["total"]["all_funds"] != pytest.approx(kept["total"]["all_funds"])


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        ("?start=2022-01", 404, "from 2024-01 to 2025-01"),
        ("?end=2022-01", 404, "from 2024-01 to 2025-01"),
        ("?end=2025-02", 404, "end by 2025-01"),
        ("?start=2030-01", 404, "end by 2025-01"),
        ("?start=2024-10&end=2024-07", 404, "Swap"),
        ("?min_net_assets=1e15", 404, "No fund passes"),
        ("?start=2024-10-01", 422, "start"),
        ("?n=20&size=10", 422, "184,756 combinations of 10, and the limit is 5,000"),
        ("?assumptions=paper&cost_per_trade=0.01", 422, "cost_per_trade"),
        ("/naive?start=2021-01", 404, "from 2022-11 to 2025-01"),
        ("/naive?weighting=score", 422, "weighting"),
        ("/custom", 422, "funds"),
        ("/custom?funds=11222333000181", 404, "11222333000181"),
        ("/custom?funds={fund},{fund}", 422, "more than once"),
        ("/custom?funds={fund}&weights=60,40", 422, "one weight for each fund"),
        ("/custom?funds={fund}&weights=-1", 422, "weights"),
        ("/custom?funds={fund}&weights=nan", 422, "weights"),
        ("?rebalance=never", 422, "rebalance"),
        ("/custom?funds={fund}&start=2015-01", 404, "from 2020-11 to 2025-01"),
    ],
)
def test_a_request_that_cannot_be_answered_is_told_why(served, simulation, request_, status, words):
    reply = served.get("/backtests" + request_.format(fund=simulation.market.funds[0]))
    assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text


@pytest.mark.parametrize("path", ["", "/naive", "/custom?funds=11222333000181"])
def test_an_empty_store_is_not_ready(settings, serving, path):
    with serving(settings) as client:
        assert client.get(f"/backtests{path}").status_code == 503


def test_the_papers_six_funds_give_its_published_cells(reference, settings, database, serving):
    ingest_files(Run(settings, database, TODAY), [reference / "data" / "paper"])
    funds = ",".join(fund for (fund,) in sql(settings, "SELECT DISTINCT fund_id FROM quote_months"))
    with serving(settings) as client:
        (period,) = get(client, "/backtests/custom", funds=funds, assumptions="paper")["periods"]
    cells = [round(period[name], 4) for name in ("all_funds", "highest", "lowest", "cdi", "ibovespa")]
    assert (period["name"], period["average_fund"]) == ("2024Q4", None)
    assert cells == [0.1103, 0.1959, 0.0606, 0.0268, -0.0875]


def test_real_data_gives_the_published_benchmarks_and_the_independent_s3(reference, new_settings, serving):
    with new_settings(history_start="2019-01") as settings, open_database(settings) as database:
        run = Run(settings, database, date(2025, 10, 2))
        ingest_files(run, [reference / "data" / "real"])
        history = read_history(run)
        store_universes(run, history, history.month_ends)
        with serving(settings) as client:
            *years, published = (
                get(client, "/backtests/naive", start=start, end=end, assumptions="paper")
                for start, end in [("2022-01", "2022-12"), ("2023-01", "2023-12"), ("2024-10", "2025-09")]
            )
    for answer in years:
        rows = csv.DictReader((reference / "expected" / f"naive_{answer['start'][:4]}.csv").read_text().splitlines())
        for period, row in zip(answer["periods"], rows, strict=True):
            assert (period["name"], period["funds"]) == (row.pop("quarter"), row.pop("funds").split())
            assert [period[name] for name in row] == pytest.approx(list(map(float, row.values())), abs=1e-6)
    assert years[1]["periods"][-1]["stopped"]
    assert [round(period["cdi"], 4) for period in published["periods"]] == [0.0268, 0.0299, 0.0333, 0.0370]
    assert [round(period["ibovespa"], 4) for period in published["periods"]] == [-0.0875, 0.0829, 0.0660, 0.0532]
    assert [round(published[total]["cdi"], 4) for total in ("sum_of_quarters", "total")] == [0.1270, 0.1331]


def test_a_quarterly_backtest_says_what_the_other_starting_months_give(served):
    # From February to April, quarters that start in February keep January's list throughout.
    span = {"start": "2024-02", "end": "2024-04", "keep_within": 0}
    answer = get(served, "/backtests", **span)
    kept = get(served, "/backtests/custom", funds=answer["periods"][0]["funds"], start="2024-02", end="2024-04")
    february, march = answer["other_quarters"]
    assert (february["first_month"], march["first_month"]) == (2, 3)
    assert february["all_funds"] == pytest.approx(kept["total"]["all_funds"])
    assert "backtest.other_quarters" in [message["code"] for message in answer["messages"]]
    assert get(served, "/backtests", **span, rebalance="monthly")["other_quarters"] == []


def test_a_custom_backtest_ends_where_its_last_fund_stops(served):
    closed = next(fund for fund in get(served, "/funds")["items"] if fund["status"] == "cancelled")
    last = get(served, f"/funds/{closed['id']}")["last_quote"]
    answer = get(served, "/backtests/custom", funds=closed["id"], end="2024-12")
    assert answer["curves"]["dates"][-1] == answer["periods"][-1]["end"] == last
    assert "backtest.ends_early" in [message["code"] for message in answer["messages"]]
