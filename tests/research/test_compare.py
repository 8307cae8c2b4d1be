import json

import numpy as np
import polars as pl
import pytest

from fundpick.errors import RefusedFile
from fundpick.research.compare import compare_table
from fundpick.research.plots import importances
from fundpick.research.user_table import MAX_BYTES, MAX_ROWS, read_user_table
from tests.running import command


def funds(count=200):
    """Beta and style make the return; the fee is noise, and four funds lack it."""
    random = np.random.default_rng(0)
    beta, style = random.normal(1, 0.3, count).round(3), random.choice(["Ações", "Índice"], count)
    return pl.DataFrame(
        {
            "Fund": [f"Fund {at}" for at in range(count)],
            "CNPJ": 11222333000100 + 977 * np.arange(count),
            "Row": np.arange(count),
            "Start date": random.integers(40000, 45000, count),
            "Country": "BR",
            "Style": style,
            "Beta": beta,
            "Number of holdings": random.integers(10, 900, count),
            "Fee": pl.Series(random.uniform(0, 3, count).round(2)).scatter([1, 2, 3, 4], None),
            "Return": (10 * beta + 2 * (style == "Ações")).round(2),
        }
    )


def compare(folder, text, target="return"):
    (path := folder / "funds.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return compare_table(read_user_table(path, target))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return compare(tmp_path_factory.mktemp("clean"), funds().write_csv())


def test_it_says_what_it_made_of_every_column_and_row(clean):
    assert (clean.numbers, clean.categories) == (["Beta", "Number of holdings", "Fee"], ["Style"])
    identifiers = dict.fromkeys(["Fund", "CNPJ", "Row"], "identifier")
    assert clean.left_out == identifiers | {"Start date": "date", "Country": "constant"}
    assert (clean.rows_read, clean.rows_dropped, clean.empty_cells) == (200, 4, {"Fee": 4})
    assert (clean.training_rows, clean.test_rows) == ([137], 59)


def test_it_finds_what_makes_the_return(clean):
    assert [score.classifier for score in clean.scores] == ["CART", "SVM", "KNN", "Random Forest", "Majority vote"]
    assert clean.scores[3].accuracy > 0.9 > 0.75 > clean.commonest_class_accuracy
    assert next(iter(clean.importances)) == "Beta" and sum(clean.importances.values()) == pytest.approx(1)


def test_it_finds_nothing_in_noise(tmp_path):
    noise = compare(tmp_path, funds(600).with_columns(pl.col("Return").reverse()).write_csv())
    assert max(score.kappa for score in noise.scores) < 0.15


def test_a_brazilian_spreadsheets_file_gives_the_clean_result(clean, tmp_path):
    recased = funds().with_columns(
        Style=pl.when(pl.col("Row") < 50).then(pl.col("Style").str.to_uppercase()).otherwise("Style")
    )
    text = recased.write_csv(separator=";", decimal_comma=True, null_value="N/D")
    found = compare(tmp_path, f"Fundos\n\n{text}\nTotal;;;;;;200;;300;9000\n".encode("cp1252"))
    assert found.model_copy(update={"notes": clean.notes}) == clean


@pytest.mark.parametrize("header", ["fund_name", "Nome do fundo", "FundCode", "Fund", "Ticker"])
def test_names_that_are_mostly_digits_are_identifiers(tmp_path, header):
    tickers = pl.Series(header, ["1DIV", *(str(1305 + 7 * at) for at in range(199))])
    funds().drop("Fund").with_columns(tickers).write_csv(tmp_path / "funds.csv")
    assert read_user_table(tmp_path / "funds.csv", "Return").left_out[header] == "identifier"


def test_a_code_that_repeats_is_a_category_even_if_it_is_mostly_digits(tmp_path):
    funds().with_columns(sector_code=pl.Series(["10", "20", "30", "3B"] * 50)).write_csv(tmp_path / "funds.csv")
    assert set(read_user_table(tmp_path / "funds.csv", "Return").traits["sector_code"]) == {"10", "20", "30", "3b"}


def test_a_workbook_gives_the_clean_result(clean, tmp_path):
    funds().write_excel(tmp_path / "funds.xlsx", position="A3")
    found = compare_table(read_user_table(tmp_path / "funds.xlsx", "Return"))
    assert found.model_copy(update={"source": clean.source}) == clean


@pytest.mark.parametrize(
    ("table", "target", "cause"),
    [
        (funds(), "gain", "no column 'gain'. Its columns are 'Fund', 'CNPJ', 'Row'"),
        (funds().rename({"Beta": "Return %"}), "return", "no column 'return'"),
        (funds().rename({"Beta": "规模"}), "收益", "no column '收益'. Its columns are 'Fund'"),
        (funds(), "style", "column Style does not hold numbers"),
        (funds(21), "return", r"only 17 of its 21 rows are complete, and 20 are needed.*'Fee' \(4\)"),
        (funds().with_columns(Return=0.1), "return", "one class"),
        (funds().select("Fund", "Return"), "return", "no column besides Return"),
        (funds().with_columns(pl.col("Beta") * 1e200), "return", "line 2, column Beta: .* is beyond"),
        (pl.DataFrame({"a": range(MAX_ROWS + 1), "b": 1}), "a", "50,001 rows, and the limit is 50,000"),
        (funds().rename({"Beta": "*"}), "return", "may not be named '.'"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_its_cause(tmp_path, table, target, cause):
    with pytest.raises(RefusedFile, match=cause):
        compare(tmp_path, table.write_csv(), target)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(RefusedFile, match="limit of 50 MB"):
        read_user_table(tmp_path / "big.csv", "return")


def test_a_columns_name_stays_text_in_the_plot():
    drawn = importances([{r"$\nothing$ <b>": 0.7, "基金\x1b": 0.3}], "$x^$", simulated=False).decode()
    assert r"$\nothing$ &lt;b&gt;" in drawn and "\x1b" not in drawn


def test_the_command_repeats_the_result_and_draws_it(clean, settings, tmp_path):
    funds().write_csv(path := tmp_path / "funds.csv")
    shown = command(settings, "compare", path, "--target", "Return", "--json", "--plot", tmp_path / "gain.png")
    assert json.loads(shown.stdout) == json.loads(clean.model_dump_json())
    assert (tmp_path / "gain.png").read_bytes().startswith(b"\x89PNG")


def test_the_plot_never_overwrites_the_table(settings, tmp_path):
    funds().write_csv(path := tmp_path / "funds.csv")
    (tmp_path / "link.png").symlink_to(path)
    for plot, cause in ((path, "ends in .png"), (tmp_path / "link.png", "the table itself")):
        assert cause in command(settings, "compare", path, "--target", "Return", "--plot", plot).stderr
    assert path.read_text("utf-8") == funds().write_csv()


def test_with_no_file_it_walks_forward_on_the_stored_funds(populated):
    shown = command(populated, "compare", "--horizon", "1m").stdout
    words = ["SIMULATED", "1m forward return", "to 2024-11", "Backfilled", "Majority vote", "the commonest class"]
    assert [word for word in words if word not in shown] == []
