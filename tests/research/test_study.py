import re
from datetime import date

import pytest

from fundpick.errors import FundpickError
from fundpick.quant.market.calendar import month_ends, quarter_name
from fundpick.research.study import choose_cutoffs
from fundpick.store.database import open_database
from tests.running import command

USABLE = month_ends(date(2023, 3, 1), date(2025, 9, 30))[::3]


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (None, None, "2024Q3 2024Q4 2025Q1 2025Q2"),
        ("2023q2", None, "2023Q2 2023Q3 2023Q4 2024Q1"),
        ("2025-Q2", None, "2025Q2 2025Q3"),
        (None, "2023T2", "2023Q1 2023Q2"),
        ("2024Q1", "2024Q1", "2024Q1"),
    ],
)
def test_the_span_is_the_papers_unless_asked(start, end, expected):
    assert " ".join(map(quarter_name, choose_cutoffs(start, end, USABLE))) == expected


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ("2024-10", None, "--start: '2024-10' is not a quarter"),
        ("2025Q1", "2024Q1", "Swap them"),
        ("2022Q4", "2023Q2", "Cutoff 2022Q4 lacks .* from 2023Q1 to 2025Q3"),
        ("2026Q1", None, "Cutoff 2026Q1 lacks"),
    ],
)
def test_a_bad_span_is_refused_with_its_cause(start, end, cause):
    with pytest.raises(FundpickError, match=cause):
        choose_cutoffs(start, end, USABLE)


def test_the_command_says_why_it_cannot_start(populated, settings, tmp_path):
    assert re.search("Cutoff 2025Q1 lacks .* from 2023Q4 to 2024Q4", command(populated, "study").stderr)
    assert "No cutoff has both" in command(settings, "study").stderr
    assert "cannot be written" in command(settings, "study", "--output", tmp_path / "absent" / "a.html").stderr


@pytest.fixture(scope="module")
def page(new_populated, tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.html"
    with new_populated() as settings:
        with open_database(settings) as database, database.writing() as connection:
            connection.exec_driver_sql("UPDATE funds SET name = name || '<script>'")  # whichever are picked
        ended = command(settings, "study", "--start", "2024Q2", "--output", path)
    assert ended.returncode == 0, ended.stderr
    return path.read_text("utf-8")


def row(page, heading):
    """The cells of the first table row that starts with these words."""
    rows = (re.split("<td[^>]*>", each) for each in re.findall("<tr.*?</tr>", page, re.S))
    texts = ([re.sub("<[^>]*>", "", cell).strip().replace("\N{MINUS SIGN}", "-") for cell in each] for each in rows)
    return next(cells[1:] for cells in texts if cells[0].startswith(heading))


def test_the_page_needs_no_other_file_and_keeps_names_as_text(page):
    assert {address[:19] for address in re.findall('(?:src|href)="([^#"][^"]*)', page)} == {"data:image/svg+xml;"}
    assert page.count("<img") == 9
    assert "&lt;script&gt;" in page and "<script" not in page
    assert "SIMULATED MARKET" in page


@pytest.mark.parametrize("horizon", ["1m", "3m"])
def test_walk_forward_figures_are_the_apis_and_stand_beside_the_shuffled(page, served, horizon):
    evidence = served.get(f"/evidence?recipe=paper&horizon={horizon}").json()
    _, date_only, *walked = row(page, horizon)
    figures = [evidence["classification"][name] for name in ("accuracy", "commonest_class_accuracy")]
    assert walked[:3] == [f"{figure:.3f}" for figure in [*figures, evidence["rank_ic"]]]
    assert float(date_only) > float(row(page, "Always the commonest class")[3])


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("S1, low volatility", "/backtests?recipe=paper&horizon=1m&"),
        ("S2, high return", "/backtests?recipe=paper&horizon=3m&criterion=high_return&"),
        ("S3", "/backtests/naive?"),
    ],
)
def test_returns_are_the_apis(page, served, name, path):
    paper, real = (served.get(f"{path}start=2024-07&assumptions={each}").json() for each in ("paper", "realistic"))
    sums = paper["sum_of_quarters"]
    figures = [sums["highest"], sums["lowest"], paper["total"]["all_funds"], real["total"]["all_funds"]]
    assert row(page, name)[:4] == [f"{figure:.2%}" for figure in figures]
