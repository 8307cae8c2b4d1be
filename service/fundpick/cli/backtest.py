import typer

from fundpick.answers.backtests.queries import CustomBacktestQuery, NaiveBacktestQuery, PicksBacktestQuery
from fundpick.cli.options import AsJson, is_alone, with_query
from fundpick.cli.terminal import percent, read, say, show, table
from fundpick.quant.vocabulary import Assumptions
lazy from fundpick.answers.backtests.schemas import Backtest
lazy from fundpick.answers.backtests.strategies import custom_backtest, naive_backtest, picks_backtest

commands = typer.Typer()

_RETURNS = {
    "all_funds": "All funds",
    "highest": "Highest*",
    "lowest": "Lowest*",
    "cdi": "CDI",
    "ibovespa": "Ibovespa",
    "average_fund": "Average fund",
}
_HINDSIGHT = ("highest", "lowest", "best", "worst")
_PERCENTS = {"annual_return": "A year", "volatility": "Vol.", "max_drawdown": "Drawdown", "turnover": "Turnover"}
_RATIOS = {"sharpe": "Sharpe", "sortino": "Sortino", "calmar": "Calmar", "omega": "Omega", "deflated_sharpe": "Defl."}


@commands.callback(invoke_without_command=True)
@with_query
def backtest(context: typer.Context, query: PicksBacktestQuery, as_json: AsJson = False) -> None:
    """Show what following the picks would have returned."""
    if is_alone(context, query, as_json):
        show(read(picks_backtest, query), as_json, _describe)


@commands.command()
@with_query
def naive(query: NaiveBacktestQuery, as_json: AsJson = False) -> None:
    """Keep the funds with the best month before the start: the paper's S3."""
    show(read(naive_backtest, query), as_json, _describe)


@commands.command()
@with_query
def custom(query: CustomBacktestQuery, as_json: AsJson = False) -> None:
    """Keep up to 20 funds of your own."""
    show(read(custom_backtest, query), as_json, _describe)


def _describe(answer: Backtest) -> None:
    """Print the tables. Figures that nobody could have earned are shown only to reproduce the paper's."""
    as_in_paper = answer.assumptions is Assumptions.PAPER
    hidden = () if as_in_paper else _HINDSIGHT
    say(answer.strategy, "bold")
    heading = f"{answer.start} to {answer.end}, {answer.assumptions} assumptions"
    say(f"{heading}, {answer.portfolio_count:,} combinations" if as_in_paper else heading)
    columns = {name: header for name, header in _RETURNS.items() if name not in hidden}
    lines = [(f"{period.name} (part)" if period.partial else period.name, period) for period in answer.periods]
    totals = [("Compounded", answer.total), ("Added up", answer.sum_of_quarters)]
    table(
        ["Period", *(f">{header}" for header in columns.values())],
        (
            [name, *(percent(getattr(returns, column)) for column in columns)]
            for name, returns in [*lines, *(totals if as_in_paper else totals[:1])]
        ),
    )
    if answer.total.after_tax is not None:
        say(f"All funds, after tax: {percent(answer.total.after_tax)}")
    names = _RETURNS | {"best": f"{answer.best_portfolio} (best*)", "worst": f"{answer.worst_portfolio} (worst*)"}
    table(
        ["*", *(f">{header}" for header in (_PERCENTS | _RATIOS).values())],
        (
            [names[name], *(percent(getattr(measures, column)) for column in _PERCENTS)]
            + ["" if (ratio := getattr(measures, column)) is None else f"{ratio:z.2f}" for column in _RATIOS]
            for name, measures in answer.measures
            if name not in hidden
        ),
    )
    if as_in_paper:
        say("* Hindsight.")
    say("Defl. is the deflated Sharpe ratio, a probability.")
    for note in answer.messages:
        if as_in_paper or note.code != "backtest.hindsight":
            say(note.detail)
