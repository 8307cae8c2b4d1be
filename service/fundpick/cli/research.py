"""The commands that repeat the published experiments: `study` and `compare`."""

import os
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
lazy import polars as pl

from fundpick.cli.options import AsJson
from fundpick.cli.terminal import percent, running, say, show, table
from fundpick.errors import InvalidInput
from fundpick.quant.vocabulary import DEFAULT_RECIPE, Group, Horizon, RecipeName
lazy from fundpick.offered import check_offered
lazy from fundpick.pipeline.history import read_history
lazy from fundpick.pipeline.run import Run
lazy from fundpick.quant.market.series import Market
lazy from fundpick.quant.recipes.recipe import recipe_named
lazy from fundpick.research.compare import ClassifierComparison, compare_stored, compare_table
lazy from fundpick.research.page import render
lazy from fundpick.research.plots import importances
lazy from fundpick.research.study import read_stored, run_shuffled
lazy from fundpick.research.user_table import read_user_table
lazy from fundpick.store.funds import is_simulated

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def study(
    start: Annotated[str | None, typer.Option(help="The first cutoff. [default: 2024Q3]")] = None,
    end: Annotated[str | None, typer.Option(help="The last cutoff. [default: 2025Q2]")] = None,
    output: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("fundpick-study.html"),
) -> None:
    """Write the paper's experiment, on the stored data, as an HTML report."""
    check_output("--output", output, (".html", ".htm"))
    with running() as run:
        check_offered(run.settings, RecipeName.PAPER, group=Group.EQUITY)
        run.progress("Backtesting the strategies", 0, 1)
        with run.database.reading() as connection:
            stored = read_stored(connection, start, end, run.today)
        shuffled = run_shuffled(*_month_ends(run), stored.cutoffs, run.progress)
        run.progress("Drawing the figures", 0, 1)
        output.write_text(render(stored, shuffled, run.today), "utf-8")
    say(f"Wrote {output}.")


def compare(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A CSV or xlsx table, a row per fund.")] = None,
    target: Annotated[str | None, typer.Option(help="The file's column of returns.")] = None,
    horizon: Annotated[Horizon | None, typer.Option(help="With no file, how far ahead. [default: 3m]")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the importances in this PNG, SVG or PDF file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare CART, SVM, KNN and a Random Forest, on your table or on the stored funds."""
    if plot:
        check_output("--plot", plot, PLOT_SUFFIXES)
        if file and file.exists() and plot.exists() and plot.samefile(file):
            raise InvalidInput(f"--plot: {plot} is the table itself. Choose another name.")
    if file is None:
        if target is not None:
            raise InvalidInput("--target names a column of a FILE. Give one, or leave it out for the stored funds.")
        answer = _compare_stored(horizon or Horizon.THREE_MONTHS)
    elif horizon:
        raise InvalidInput("--horizon is for the stored funds. In a FILE, --target names the return.")
    elif not target:
        raise InvalidInput(f"Name the column of {file.name} that holds the funds' return, with --target.")
    else:
        answer = _compare_file(file, target)
    if plot:
        title = f"Information gain on {answer.target}, in the training rows of {answer.source}"
        plot.write_bytes(importances([answer.importances], title, answer.simulated, plot.suffix.lower()[1:]))
    show(answer, as_json, _describe)
    if not as_json:
        say(f"Wrote {plot}." if plot else "--plot FILE draws the importances.")


def check_output(option: str, path: Path, suffixes: tuple[str, ...]) -> None:
    """Refuse an output path before minutes of work. The suffix keeps a slip from overwriting a file of data."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InvalidInput(f"{option}: {path} must be a file whose name ends in {' or '.join(suffixes)}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InvalidInput(f"{option}: {path} cannot be written. Check that its folder exists, and is yours.")


def _month_ends(run: Run) -> tuple[Market, list[pl.DataFrame]]:
    run.progress("Measuring the funds", 0, 1)
    history = read_history(run)
    months = history.universes(history.month_ends).values()
    return history.market, [history.with_features(rows, recipe_named(DEFAULT_RECIPE).feature_sets) for rows in months]


def _compare_file(file: Path, target: str) -> ClassifierComparison:
    funds = read_user_table(file, target)
    with Console(stderr=True).status("Training the classifiers"):
        return compare_table(funds)


def _compare_stored(horizon: Horizon) -> ClassifierComparison:
    with running() as run:
        with run.database.reading() as connection:
            simulated = is_simulated(connection)
        return compare_stored(*_month_ends(run), horizon, simulated, run.progress)


def _describe(answer: ClassifierComparison) -> None:
    say(f"Losing, middling and winning funds by {answer.target}, in {answer.source}", "bold")
    empty = ", ".join(f"{name} {count:,}" for name, count in answer.empty_cells.items())
    limits = "each month's mean, plus and minus one standard deviation"
    facts = {
        "Numbers": ", ".join(answer.numbers),
        "Categories": ", ".join(answer.categories),
        "Left out": ", ".join(f"{name} ({why})" for name, why in answer.left_out.items()),
        "Rows": f"{answer.rows_read:,} read, {answer.rows_dropped:,} dropped for gaps, {answer.test_rows:,} tested",
        "Empty cells": empty,
        "Class limits": "{:.4g} and {:.4g}".format(*answer.class_limits) if answer.class_limits else limits,
        "Classes": "{:,} losing (-1), {:,} middling (0), {:,} winning (1)".format(*answer.class_counts.values()),
    }
    for name, fact in facts.items():
        say(f"{name}: {fact or 'none'}")
    rows = [
        [score.classifier, percent(score.accuracy), f"{score.f1:.3f}", f"{score.kappa:.3f}"] for score in answer.scores
    ]
    rows.append(["Always the commonest class", percent(answer.commonest_class_accuracy), "", ""])
    table([f"Classifier, {answer.validation}", ">Accuracy", ">Weighted F1", ">Kappa"], rows)
    gains = [[name, percent(share)] for name, share in answer.importances.items()]
    table(["*The forest's top columns", ">Information gain"], gains[:10])
    for note in answer.notes:
        say(note)
