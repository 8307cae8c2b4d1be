"""The commands that test a recipe on past data, and that export the data for a test of one's own."""

import re
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated

import typer

from fundpick.cli.options import AsJson
from fundpick.cli.research import check_output
from fundpick.cli.terminal import progress_bar, running, say, show, table
from fundpick.errors import InvalidInput
from fundpick.quant.vocabulary import DEFAULT_GROUP, DEFAULT_RECIPE, Group, Horizon, RecipeName
lazy from fundpick.files import whole_file
lazy from fundpick.offered import offered_models
lazy from fundpick.pipeline.history import read_history
lazy from fundpick.quant.market.calendar import month_start
lazy from fundpick.quant.recipes.recipe import recipes_for
lazy from fundpick.research import validation_tables
lazy from fundpick.research.export import TABLES, market_tables, stored_predictions
lazy from fundpick.research.page import render_validation
lazy from fundpick.research.panel_files import read_benchmark, read_panel, read_scores
lazy from fundpick.research.stored import with_stored_lists
lazy from fundpick.research.validate import Request, Validation, panel_history
lazy from fundpick.research.validate import validate as validate_recipe
lazy from fundpick.store.funds import is_simulated
lazy from fundpick.store.twins import read_outcomes

_PANEL = "A CSV, xlsx or Parquet file of fund, date and quota. Without it, the stored market is used."


def validate(
    panel: Annotated[Path | None, typer.Argument(metavar="[PANEL]", help=_PANEL)] = None,
    benchmark: Annotated[Path | None, typer.Option(help="A file of date and value: the panel's index.")] = None,
    recipe: Annotated[RecipeName, typer.Option(help="The recipe to test.")] = DEFAULT_RECIPE,
    horizon: Annotated[Horizon, typer.Option(help="How far ahead each score looks.")] = Horizon.THREE_MONTHS,
    group: Annotated[Group, typer.Option(help="The group of the stored market to test on.")] = DEFAULT_GROUP,
    start: Annotated[str | None, typer.Option(metavar="<YYYY-MM>", help="The first month to score.")] = None,
    end: Annotated[str | None, typer.Option(metavar="<YYYY-MM>", help="The last month to score.")] = None,
    scores: Annotated[Path | None, typer.Option(help="A file of fund, date and score: your own signal.")] = None,
    report: Annotated[Path | None, typer.Option(help="Also write this HTML file, with plots.")] = None,
    as_json: AsJson = False,
) -> None:
    """Test a recipe walk-forward beside its baselines, on your panel of quotas or on the stored market."""
    if not (chosen := recipes_for(group).get(recipe)):
        raise InvalidInput(f"--group: {recipe} does not rank {group} funds. `fundpick groups` lists the ranked ones.")
    if panel and group is not DEFAULT_GROUP:
        raise InvalidInput(f"--group {group} needs the stored market, since a PANEL has no CDI and no classes.")
    if horizon not in chosen.horizons:
        raise InvalidInput(f"--horizon: {recipe} has only {' and '.join(chosen.horizons)}.")
    if benchmark and not panel:
        raise InvalidInput("--benchmark goes with a PANEL. The stored market has the Ibovespa.")
    first = _month("--start", start) if start is not None else date.min
    last = month_start(_month("--end", end), 1) - timedelta(1) if end is not None else date.max
    if first > last:
        raise InvalidInput(f"--start {start} is after --end {end}. Swap them.")
    if report:
        check_output("--report", report, (".html", ".htm"))

    request = Request(chosen, horizon, first, last, read_scores(scores) if scores else None)
    result = _validate_panel(panel, benchmark, request) if panel else _validate_stored(request)
    show(result, as_json, _describe)
    if report:
        report.write_text(render_validation(result), "utf-8")
        if not as_json:
            say(f"Wrote {report}.")


def export(
    folder: Annotated[Path, typer.Argument(help="The folder to write to. It is made if need be.")],
    group: Annotated[Group, typer.Option(help="The group of funds to export.")] = DEFAULT_GROUP,
) -> None:
    """Write a group's quotes, membership, month-end features, predictions and forward returns as Parquet files."""
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file. Name a folder.")
    paths = {name: folder / f"{name}.parquet" for name in TABLES}
    if taken := [path for path in paths.values() if path.exists()]:
        raise InvalidInput(f"{taken[0]} already exists. Remove the earlier export, or name another folder.")
    recipes = list(recipes_for(group).values())
    with running() as run:
        run.progress("Reading the market", 0, 1)
        tables = dict(market_tables(read_history(run, group), recipes))
        with run.database.reading() as connection:
            tables["predictions"], simulated = (
                stored_predictions(connection, offered_models(run.settings, group)),
                is_simulated(connection),
            )
    folder.mkdir(parents=True, exist_ok=True)
    if simulated:
        say("SIMULATED MARKET: no figure here is real.", "bold yellow")
    for name, rows in tables.items():
        with whole_file(paths[name], 0o644) as file:
            rows.write_parquet(file, metadata={"simulated": str(simulated).lower()})
        say(f"Wrote {rows.height:,} rows to {paths[name]}.")


def _month(option: str, text: str) -> date:
    if not (parts := re.fullmatch(r"((?:19|20)[0-9]{2})-(0[1-9]|1[0-2])", text.strip())):
        raise InvalidInput(f"{option}: {text!r} is not a month. Write it as 2021-01.")
    return date(int(parts[1]), int(parts[2]), 1)


def _validate_panel(panel: Path, benchmark: Path | None, request: Request) -> Validation:
    with progress_bar() as progress:
        progress("Reading and cleaning the quotas", 0, 1)
        index = read_benchmark(benchmark) if benchmark else None
        rows = read_panel(panel)
        if index is not None and not index["day"].is_between(rows["day"].min(), rows["day"].max()).any():
            raise InvalidInput(f"--benchmark: {benchmark} has no date within the span of {panel.name}.")
        return validate_recipe(panel_history(rows, index), request, panel.name, progress=progress)


def _validate_stored(request: Request) -> Validation:
    with running() as run:
        run.progress("Reading the market", 0, 1)
        with run.database.reading() as connection:
            simulated, request = (
                is_simulated(connection),
                replace(request, twins=read_outcomes(connection, request.recipe.group)),
            )
            request = with_stored_lists(connection, request)
        return validate_recipe(
            read_history(run, request.recipe.group), request, "the stored market", simulated, run.progress
        )


def _describe(result: Validation) -> None:
    say(validation_tables.summary(result))
    for each in validation_tables.tables(result).values():
        say("")
        say(each.title, "bold")
        if each.explanation:
            say(each.explanation)
        table([f"*{each.headers[0]}", *(f">{header}" for header in each.headers[1:])], each.rows)
    for note in result.notes:
        say(note)
