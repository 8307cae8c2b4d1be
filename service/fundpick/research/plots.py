"""The reports' figures. They are drawn without pyplot, so no display is needed and no state is shared."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from fundpick.answers.backtests.schemas import Backtest
from fundpick.quant.recipes.labels import CLASSES
from fundpick.research.validate import TITLES, Validation

BLUE, AMBER, GREEN, RED, GREY, INK = "#1f5fa8", "#d08a1d", "#2a8a68", "#bb4a3c", "#9aa3ad", "#1c2530"
MAX_BARS = 30
RANKING_COLOURS = {"model": BLUE, "logistic": GREY, "momentum": AMBER, "yours": GREEN}

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebee",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.05,
    "text.parse_math": False,  # A column named "US$ or R$" is text, and not a formula.
    "svg.hashsalt": "fundpick",  # With a fixed salt, the same figure gives the same file.
}


@contextmanager
def _drawing(file: io.BytesIO, kind: str, size: tuple[float, float], simulated: bool) -> Iterator[Figure]:
    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size)
        if simulated:
            figure.suptitle("SIMULATED MARKET", color=RED, fontsize=9, fontweight="bold")
        yield figure
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        figure.savefig(file, format=kind, dpi=160, metadata=undated)


def _percent(*axes: Axes, axis: str = "y") -> None:
    for each in axes:
        getattr(each, f"{axis}axis").set_major_formatter(
            lambda value, _: f"{round(100 * value, 6) + 0:g}%".replace("-", "\N{MINUS SIGN}")
        )


def _dated(axes: Axes) -> None:
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))  # type: ignore[no-untyped-call]


def importances(versions: list[dict[str, float]], title: str, simulated: bool, kind: str = "svg") -> bytes:
    """Draw a bar for each feature's mean importance and, if there are several versions, a dot for each."""
    shares = {name: [version.get(name, 0) for version in versions] for name in versions[0]}
    names = sorted(shares, key=lambda name: -sum(shares[name]))[:MAX_BARS]
    values, places = np.array([shares[name] for name in names]), np.arange(len(names))
    with _drawing(file := io.BytesIO(), kind, (6, 1.5 + 0.18 * len(names)), simulated) as figure:
        axes = figure.subplots()
        axes.barh(places, values.mean(axis=1), color=BLUE, alpha=0.8)
        if len(versions) > 1:
            axes.plot(values, places, ".", color=INK, markersize=3)
        printable = ("".join(filter(str.isprintable, name)) for name in names)
        axes.set_yticks(places, [name if len(name) <= 32 else f"{name[:31]}…" for name in printable])
        cut = f" (the largest {len(names)} of {len(shares)})" if len(shares) > len(names) else ""
        axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=f"Share of the forest's importance{cut}")
        axes.set_title(textwrap.fill("".join(filter(str.isprintable, title)), 48, max_lines=3))
        axes.grid(axis="y", visible=False)
        _percent(axes, axis="x")
    return file.getvalue()


def classes_by_month(rows: pl.DataFrame, title: str, simulated: bool) -> bytes:
    shares = rows.group_by("day").agg((pl.col("label") == label).mean().alias(str(label)) for label in CLASSES)
    shares, below = shares.sort("day"), np.zeros(shares.height)
    with _drawing(file := io.BytesIO(), "svg", (11, 2.5), simulated) as figure:
        axes = figure.subplots()
        for label, colour in zip(CLASSES, (RED, "#d5dae0", GREEN), strict=True):
            share = shares[str(label)].to_numpy()
            axes.bar(shares["day"].to_numpy(), share, 25, below, color=colour, label=f"Class {label}")
            below = below + share
        axes.set(title=title, ylim=(0, 1), xmargin=0.005)
        axes.grid(visible=False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), reverse=True)
        _percent(axes)
        _dated(axes)
    return file.getvalue()


def backtest(paper: Backtest, realistic: Backtest) -> bytes:
    """Draw the cumulative returns beside a plot of risk against return."""
    curves, found, points = paper.curves, paper.measures, paper.portfolios
    lines = [
        ("Whole list", curves.all_funds, found.all_funds, BLUE, "-"),
        ("Whole list, realistic", realistic.curves.all_funds, realistic.measures.all_funds, BLUE, ":"),
        (f"Best, {paper.best_portfolio} (hindsight)", curves.best, found.best, GREEN, "--"),
        (f"Worst, {paper.worst_portfolio} (hindsight)", curves.worst, found.worst, RED, "--"),
        ("Average fund", curves.average_fund, found.average_fund, "#7b5ea7", "-"),
        ("Ibovespa", curves.ibovespa, found.ibovespa, AMBER, "-"),
        ("CDI", curves.cdi, found.cdi, INK, "-"),
    ]
    with _drawing(file := io.BytesIO(), "svg", (11, 4.2), paper.simulated) as figure:
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        many = paper.portfolio_count > 100
        risk, reward = (np.array(values, float) for values in (points.volatility, points.total_return))
        label = f"{paper.portfolio_count:,} combinations"
        right.scatter(risk, reward, 4 if many else 18, GREY, linewidths=0, rasterized=many, label=label)
        for name, curve, point, colour, dashes in lines:
            width = 2 if colour == BLUE else 1.1
            left.plot(np.array(curves.dates), np.array(curve, float), dashes, color=colour, linewidth=width, label=name)
            place = np.array([point.volatility, point.total_return], float)
            if point is found.cdi:  # As a point with no volatility, it would squeeze the others into a corner.
                right.axhline(place[1], color=colour, linewidth=width, zorder=1)
            else:
                right.plot(*place, "o", color=colour, markerfacecolor="white" if dashes == ":" else colour)
        left.set(title="Cumulative return, backtested", xmargin=0)
        right.set(title="Risk and return", xlabel="Annualised volatility", ylabel="Total return")
        figure.legend(loc="outside lower center", ncols=4)
        _percent(left, right)
        _percent(right, axis="x")
        _dated(left)
    return file.getvalue()


def validation_over_time(result: Validation) -> bytes:
    """Draw each ranking's running sums. A line that keeps rising shows a lasting signal, and not one lucky year."""
    months = pl.DataFrame([month.model_dump() for month in result.months], infer_schema_length=None)
    with _drawing(file := io.BytesIO(), "svg", (11, 3.8), result.simulated) as figure:
        left, right = figure.subplots(1, 2)
        for name in result.rankings:
            own = months.filter(ranking=name)
            days, colour = own["day"].to_numpy(), RANKING_COLOURS[name]
            sums = own.select(pl.col("rank_ic", "top_six", "bottom_six").cast(pl.Float64).cum_sum())
            left.plot(days, sums["rank_ic"].to_numpy(), color=colour, label=TITLES[name])
            right.plot(days, sums["top_six"].to_numpy() / 12, color=colour)
            right.plot(days, sums["bottom_six"].to_numpy() / 12, "--", color=colour, linewidth=1)
        left.set(title="Monthly rank IC, added up", xmargin=0)
        right.set(title="Top six and bottom six (dashed): excess return, added up", xmargin=0)
        figure.legend(loc="outside lower center", ncols=4)
        _percent(right)
        for axes in (left, right):
            axes.axhline(0, color=INK, linewidth=0.6)
            _dated(axes)
    return file.getvalue()


def validation_intervals(result: Validation) -> bytes:
    """Draw each ranking's means with their 95% intervals."""
    titles = {"rank_ic": "Rank IC", "top_six": "Top six, a year", "after_tax": "Follower after tax, a year"}
    with _drawing(file := io.BytesIO(), "svg", (11, 2), result.simulated) as figure:
        panels = figure.subplots(1, len(titles), sharey=True)
        for axes, (measure, title) in zip(panels, titles.items(), strict=True):
            for place, (name, figures) in enumerate(result.rankings.items()):
                found = getattr(figures, measure)
                if found.interval:
                    axes.plot(found.interval, [place, place], color=RANKING_COLOURS[name], linewidth=2)
                if found.mean is not None:
                    axes.plot(found.mean, place, "o", color=RANKING_COLOURS[name])
            axes.axvline(0, color=INK, linewidth=0.6)
            axes.set(title=title, ylim=(len(result.rankings) - 0.5, -0.5))
            axes.grid(axis="y", visible=False)
        panels[0].set_yticks(range(len(result.rankings)), [TITLES[name] for name in result.rankings])
        _percent(*panels[1:], axis="x")
    return file.getvalue()


def validation_by_year(result: Validation) -> bytes:
    places, width = np.arange(len(result.years)), 0.8 / len(result.rankings)
    with _drawing(file := io.BytesIO(), "svg", (11, 2.8), result.simulated) as figure:
        axes = figure.subplots()
        for at, name in enumerate(result.rankings):
            values = np.array([year.rank_ic[name] for year in result.years], float)
            axes.bar(places - 0.4 + (at + 0.5) * width, values, width, color=RANKING_COLOURS[name], label=TITLES[name])
        axes.set_xticks(places, [str(year.year) for year in result.years])
        axes.axhline(0, color=INK, linewidth=0.6)
        axes.grid(axis="x", visible=False)
        figure.legend(loc="outside lower center", ncols=4)
    return file.getvalue()
