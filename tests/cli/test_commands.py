import json
import subprocess
import sys

import pytest

from fundpick.simulator import Reply, stand_in
from tests.running import client_of, command, eventually, process


def test_json_is_the_apis_answer(populated, served):
    printed = json.loads(command(populated, "picks", "--horizon", "1m", "--no-diversify", "--n", 3, "--json").stdout)
    assert printed | {"stale": False} == served.get("/picks?horizon=1m&diversify=false&n=3").json()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("picks", "3m picks as of 2024-12-31, stale, backfilled: peer-3m-2024q4, by score"),
        ("status", "The answers are stale: they are as of 2025-01-15"),
        ("models --active", "paper-1m-2024q4"),
        ("models show peer-3m-2024q3", "2024-09-30"),
        ("models log --as-of 2024-08-01", "The version for 2024Q2 passed its gates (backfilled)"),
    ],
)
def test_tables_say_what_they_show_and_that_it_is_simulated(populated, line, expected):
    printed = command(populated, *line.split()).stdout
    assert printed.startswith("SIMULATED") and expected in printed


@pytest.mark.parametrize(
    ("line", "settings_given", "cause"),
    [
        ("picks --as-of 01/02/2024", {}, "--as-of"),
        ("train --recipe peer", {}, "--retrain"),
        ("status", {"history_start": "2017"}, "FUNDPICK_HISTORY_START"),
        ("status", {"database_url": "postgresql://me:hunter2@127.0.0.1:9/x"}, "Postgres failed"),
        ("status", {"database_url": "postgresql://me:a@hunter2@127.0.0.1/x"}, "percent-encoded"),
        ("models --recipe paper log", {}, "after `log`"),
        ("status", {"database_url": "mysql://me:hunter2@127.0.0.1/x"}, "FUNDPICK_DATABASE_URL"),
    ],
)
def test_an_error_is_one_line_with_its_cause_and_no_secret(settings, line, settings_given, cause):
    ended = command(settings.model_copy(update=settings_given), *line.split())
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
    assert cause in ended.stderr and "hunter2" not in ended.stderr


def test_update_fails_only_if_a_fetch_does_and_promote_rolls_back(new_populated, market_folder):
    with stand_in(market_folder) as sources, new_populated(**sources.urls) as settings:
        old = command(settings, "update")
        assert (old.returncode, "which is stale" in old.stdout) == (0, True)
        assert command(settings, "status").returncode == 0

        sources.fail("sgs.11", Reply(400))
        failed = command(settings, "update", "--json")
        assert (failed.returncode, json.loads(failed.stdout)["state"]) == (1, "failed")
        told = command(settings, "status")
        assert (told.returncode, "failed at: Fetching benchmarks" in told.stdout) == (1, True)

        assert command(settings, "models", "promote", "peer-3m-2024q3", "--reason", "Testing").returncode == 0
        assert "peer-3m-2024q3" in command(settings, "picks").stdout


def test_the_demo_goes_from_nothing_to_picks_and_stops_cleanly(settings):
    with process(settings, "demo", "--small", "--port", 0) as demo, client_of(demo) as client:
        picks = eventually(lambda: (reply := client.get("/picks")).is_success and reply.json())
        request_id = client.get("/picks?key=hunter2").headers["x-request-id"]
        demo.terminate()
        assert demo.wait() == 0

    assert (len(picks["picks"]), picks["simulated"], picks["stale"]) == (6, True, False)
    log = (settings.data_dir / "log").read_text()
    assert [line["status"] for line in map(json.loads, log.splitlines()) if line.get("request_id") == request_id] == [
        422
    ]
    assert "hunter2" not in log
    assert [path.name for path in settings.data_dir.iterdir()] == ["log"]


def test_help_loads_no_heavy_library():
    code = "import sys, fundpick.cli as c; c.create_cli(); print(*{'numpy', 'polars', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_help_says_what_each_option_takes(populated):
    shown = command(populated, "backtest", "--help").stdout
    for option in [
        "--rebalance <quarterly|monthly>",
        "--n <integer>",
        "--min-net-assets <number>",
        "--category <text>",
    ]:
        assert option in shown
