"""Real quotes against results from an independent implementation."""

import csv
import io
import json
import runpy
import threading
from collections import Counter
from datetime import date
from zipfile import ZipFile

import pytest

from fundpick.answers.reviews.queries import ReviewRequest
from fundpick.answers.reviews.reader import review
from fundpick.pipeline.history import read_history
from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import month_end
from fundpick.quant.vocabulary import INDICATORS, Group
from fundpick.store.database import open_database
from fundpick.store.groups import funds_ever_in
from fundpick.store.market import load_market
from tests.running import serving


@pytest.fixture(scope="module")
def real(reference, new_settings):
    """A run on a store that has read the real quotes."""
    with runpy.run_path(reference / "tools" / "serve_sources.py")["make_server"](
        reference / "data" / "real"
    ) as sources:
        threading.Thread(target=sources.serve_forever, daemon=True).start()
        urls = {name.removeprefix("FUNDPICK_").lower(): url for name, url in sources.settings.items()}
        with new_settings(**urls) as settings, open_database(settings) as database:
            run = Run(settings, database, date(2025, 10, 2))
            assert ingest_sources(run).errors == []
            sources.shutdown()
            yield run


def test_eligible_funds_and_indicators(reference, real):
    with (reference / "expected" / "indicators.csv").open() as file:
        expected = {(date.fromisoformat(row["as_of"]), row["fund"]): row for row in csv.DictReader(file)}
    history = read_history(real)
    days, market = history.universes({day for day, _ in expected}), history.market

    found = {(row["day"], row["fund_id"]): row for rows in days.values() for row in rows.to_dicts()}
    # The independent results give a fund that is a few days late no grace.
    on_time = {(day, fund) for day, fund in found if market.quoted[market.row(day), market.columns([fund])[0]]}
    assert on_time == expected.keys()
    for key, row in expected.items():
        assert [found[key][name] for name in INDICATORS] == pytest.approx(
            [float(row[name]) for name in INDICATORS], abs=1e-6
        )


def test_a_review_of_five_funds_agrees_with_their_raw_quotas(reference, real):
    def quota(fund, day):
        """Return the first quota that CVM's file has from that day on."""
        with ZipFile(next((reference / "data" / "real").rglob(f"inf_diario_fi_{day[:4]}{day[5:7]}.zip"))) as month:
            rows = csv.DictReader(io.StringIO(month.read(month.namelist()[0]).decode("latin-1")), delimiter=";")
        return min(
            (row["DT_COMPTC"], float(row["VL_QUOTA"]))
            for row in rows
            if fund in row.values() and row["DT_COMPTC"] >= day
        )[1]

    purchases = [
        ("10.500.884/0001-05", 50_000, "2022-03-15"),
        ("18.690.918/0001-75", 12_345.67, "2021-11-15"),
        ("05.100.221/0001-55", 8_000, "2021-06-05"),
        ("39.272.865/0001-42", 100_000, "2023-01-02"),
        ("30.530.779/0001-18", 3_000, "2022-09-07"),
    ]
    holdings = [{"fund": fund, "amount": amount, "bought": day} for fund, amount, day in purchases]
    with real.database.reading() as connection:
        answer = review(connection, ReviewRequest(holdings=holdings, as_of="2023-09-29"), real.today)
    for (fund, amount, day), found in zip(purchases, answer.holdings, strict=True):
        value = round(amount * quota(fund, "2023-09-29") / quota(fund, day), 2)
        assert (found.value, found.tax_due) == (value, round(0.15 * max(value - amount, 0), 2))


@pytest.mark.parametrize(
    ("month", "groups", "worst"),
    [
        (date(2023, 1, 1), [Group.CREDIT], -0.005),
        (date(2017, 5, 1), [Group.BONDS, Group.FX, Group.MULTIMARKET], -0.05),
        (date(2020, 3, 1), [Group.BONDS, Group.FX, Group.MULTIMARKET], -0.05),
    ],
)
def test_a_real_default_and_real_crashes_are_kept_on_their_days(real, month, groups, worst):
    with real.database.reading() as connection:
        funds = [fund for group in groups for fund in funds_ever_in(connection, group)]
        market = load_market(connection, funds, month, month_end(month))
    assert not market.doubted.any()
    assert market.returns.min() < worst


def test_the_statements_of_brokers_and_banks_give_their_own_values(reference, real):
    folder, day = reference / "data" / "cases" / "statements", {"as_of": "2023-09-29"}
    with serving(real.settings, real.today) as client:
        for name, expected in json.loads((folder / "expected.json").read_text()).items():
            statement = client.post("/holdings", content=(folder / name).read_bytes()).json()
            values = Counter()
            for holding in client.post("/reviews", json=statement | day).json()["holdings"]:
                values[holding["fund"]["id"]] += holding["value"]
            assert values == pytest.approx(expected["value_by_fund"], abs=0.05), name
            assert [row["value"] for row in statement["left_out"]] == expected["left_out_values"], name
        statement = client.post("/holdings", content=(folder / "book.csv").read_bytes()).json()
        assert len(client.post("/books", json=statement | day).json()["clients"]) == 60
