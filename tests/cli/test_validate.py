import json

import polars as pl
import pytest

from tests.running import command


def test_exported_predictions_given_back_as_scores_match_the_walk_forward(populated, tmp_path):
    assert "SIMULATED" in command(populated, "export", tmp_path).stdout
    stored = pl.read_parquet(tmp_path / "predictions.parquet").filter(recipe="peer", horizon="1m")
    stored.write_csv(scores := tmp_path / "scores.csv")
    result = json.loads(command(populated, "validate", "--horizon", "1m", "--scores", scores, "--json").stdout)

    assert result["simulated"] and result["rankings"]["model"]["rank_ic"]["months"] > 6
    assert result["rankings"]["yours"]["rank_ic"] == result["rankings"]["model"]["rank_ic"]

    quotes, returns = (pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("quotes", "forward_returns"))
    first, second = returns.filter(fund_id=returns["fund_id"][0]).head(2).iter_rows(named=True)
    levels = [quotes.filter(fund_id=row["fund_id"], date=row["date"])["quota"].item() for row in (first, second)]
    assert first["forward_return_1m"] == pytest.approx(levels[1] / levels[0] - 1)
    assert "already exists" in command(populated, "export", tmp_path).stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--recipe paper --horizon 12m", "paper has only 3m and 1m"),
        ("--start 2024-13", "is not a month"),
        ("--start 2024-02 --end 2024-01", "Swap them"),
        ("--benchmark index.csv", "goes with a PANEL"),
        ("panel.csv --report panel.csv", "ends in .html"),
    ],
)
def test_options_that_make_no_sense_are_refused(settings, line, cause):
    assert cause in command(settings, "validate", *line.split()).stderr
