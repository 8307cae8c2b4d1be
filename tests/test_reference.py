"""Real quotes against results from an independent implementation."""

import csv
import runpy
import threading
from datetime import date

import pytest

from fundpick.pipeline.history import read_history
from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.run import Run
from fundpick.quant.vocabulary import INDICATORS
from fundpick.store.database import open_database


def test_eligible_funds_and_indicators(reference, new_settings):
    with (reference / "expected" / "indicators.csv").open() as file:
        expected = {(date.fromisoformat(row["as_of"]), row["fund"]): row for row in csv.DictReader(file)}
    with runpy.run_path(reference / "tools" / "serve_sources.py")["make_server"](
        reference / "data" / "real"
    ) as sources:
        threading.Thread(target=sources.serve_forever, daemon=True).start()
        urls = {name.removeprefix("FUNDPICK_").lower(): url for name, url in sources.settings.items()}
        with new_settings(**urls) as settings, open_database(settings) as database:
            run = Run(settings, database, date(2025, 10, 2))
            assert ingest_sources(run).errors == []
            history = read_history(run)
            days, market = history.universes({day for day, _ in expected}), history.market
        sources.shutdown()

    found = {(row["day"], row["fund_id"]): row for rows in days.values() for row in rows.to_dicts()}
    # The independent results give a fund that is a few days late no grace.
    on_time = {(day, fund) for day, fund in found if market.quoted[market.row(day), market.columns([fund])[0]]}
    assert on_time == expected.keys()
    for key, row in expected.items():
        assert [found[key][name] for name in INDICATORS] == pytest.approx(
            [float(row[name]) for name in INDICATORS], abs=1e-6
        )
