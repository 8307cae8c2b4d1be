import json

import pytest

from tests.running import command


def test_the_command_gives_the_apis_answer(populated, served):
    shown = command(populated, "backtest", "naive", "--n", "5", "--assumptions", "paper", "--json")
    assert json.loads(shown.stdout) == served.get("/backtests/naive?n=5&assumptions=paper").json()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("backtest", ["SIMULATED", "2024Q4", "after tax", "backfilled"]),
        ("evidence", ["SIMULATED", "inconclusive", "Logistic regression", "backfilled"]),
    ],
)
def test_the_tables_say_what_they_show(populated, name, words):
    shown = command(populated, name).stdout
    assert [word for word in words if word not in shown] == []


@pytest.mark.parametrize(("assumptions", "printed"), [("realistic", False), ("paper", True)])
def test_hindsight_is_printed_only_under_the_papers_assumptions(populated, assumptions, printed):
    shown = command(populated, "backtest", "--assumptions", assumptions).stdout.lower()
    assert "all funds" in shown
    assert [word in shown for word in ("highest", "lowest", "best", "worst", "hindsight")] == [printed] * 5


def test_an_option_before_the_strategy_is_not_ignored(settings):
    shown = command(settings, "backtest", "--start", "2024-01", "naive")
    assert (shown.returncode, shown.stderr.strip()) == (1, "Error: Put the options after `naive`.")
