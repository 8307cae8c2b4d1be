from datetime import date

import polars as pl
import pytest

from fundpick.errors import RefusedFile
from fundpick.research import panel_files
from fundpick.research.panel_files import read_benchmark, read_panel, read_scores

EXPECTED = [("01222333000181", date(2024, 1, 15), 1.5), ("01222333000181", date(2024, 1, 16), 1234.25)]


def written(tmp_path, text):
    path = tmp_path / "panel.csv"
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "fund,date,quota\n1222333000181,2024-01-15,1.5\n1222333000181,2024-01-16,1234.25\n",
        "Cotas\n\nCNPJ;Data;Cota\n01.222.333/0001-81;15/01/2024;1,5\n\n01.222.333/0001-81;16/01/2024;1.234,25\n",
        "NAV,Day,ID\n1.5,2024-01-15,1222333000181\n1.50,2024-01-15,1222333000181\n1234.25,2024-01-16,1222333000181",
    ],
)
def test_a_panel_is_read_however_it_was_saved(tmp_path, text):
    assert read_panel(written(tmp_path, text))["fund_id", "day", "quota"].rows() == EXPECTED


@pytest.mark.parametrize(
    "days", [pl.Series(["2024-01-15 00:00", "2024-01-16 18:00"]).str.to_datetime(), ["2024-01-15", "2024-01-16"]]
)
def test_parquet_gives_the_same_rows(tmp_path, days):
    path = tmp_path / "panel.parquet"
    pl.DataFrame({"fund": [1222333000181] * 2, "date": days, "quota": [1.5, 1234.25]}).write_parquet(path)
    assert read_panel(path)["fund_id", "day", "quota"].rows() == EXPECTED
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(RefusedFile, match="not a whole Parquet file"):
        read_panel(path)


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_panel, "fund,date,return\na,2024-01-15,1\n", "no column quota"),
        (read_panel, "fund,date,quota\n", "no rows"),
        (read_panel, "fund,date,quota\na,2024-01-15,1\na,2024-01-15,2\n", "lines 2 and 3 have the same fund and date"),
        (read_panel, "fund,date,quota\na,2024-01-15,1\n,2024-01-16,2\n", "line 3 has nothing in column fund"),
        (read_panel, "fund,date,quota\na,2024-01-15,1\na,2024-01-16,one\n", "line 3, column quota"),
        (read_panel, "fund,date,quota\na,2024-01-15,0.01\na,2024-01-16,-0.02\n", "Give prices, not returns"),
        (read_benchmark, "date,value\n2024-01-15,0.01\n2024-01-16,-0.02\n", "level, not its returns"),
        (read_scores, "fund,date,score\na,2024-01-15,\n", "column score is empty"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(tmp_path, reader, text, cause):
    with pytest.raises(RefusedFile, match=cause):
        reader(written(tmp_path, text))


def test_a_panel_too_large_to_align_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(panel_files, "MAX_FUND_DAYS", 3)
    with pytest.raises(RefusedFile, match="2 funds and 2 days"):
        read_panel(written(tmp_path, "fund,date,quota\na,2024-01-15,1\nb,2024-01-16,2\n"))
