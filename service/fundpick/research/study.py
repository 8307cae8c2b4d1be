"""The paper's experiment on the stored data: what was stored is read, and only its shuffled tests are run anew."""

import re
from dataclasses import asdict, dataclass
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from fundpick.answers.backtests.queries import NaiveBacktestQuery, PicksBacktestQuery
from fundpick.answers.backtests.schemas import Backtest
from fundpick.answers.backtests.strategies import naive_backtest, picks_backtest
from fundpick.answers.evidence.queries import EvidenceQuery
from fundpick.answers.evidence.reader import evidence
from fundpick.answers.evidence.schemas import Evidence
from fundpick.answers.models.reader import model_card
from fundpick.answers.models.schemas import ModelCard
from fundpick.answers.operations.jobs import why_not_ready
from fundpick.answers.picks.queries import PicksQuery
from fundpick.answers.picks.reader import picks
from fundpick.answers.picks.schemas import Picks
from fundpick.answers.reading import read_answer
from fundpick.errors import InvalidInput, NotFound, NotReady
from fundpick.quant.evaluation import shuffled as validation
from fundpick.quant.evaluation.classification import classification
from fundpick.quant.evaluation.evidence import estimate
from fundpick.quant.evaluation.shuffled import Tested
from fundpick.quant.market.calendar import last_quarter_end, month_end, month_start, quarter_name
from fundpick.quant.market.series import Market
from fundpick.quant.progress import Progress
from fundpick.quant.recipes.definitions.paper import RECIPE as PAPER
from fundpick.quant.recipes.labels import CLASSES, ClassLimits, training_rows, with_label_returns
from fundpick.quant.vocabulary import Assumptions, Criterion, Horizon, ModelKey, RecipeName
from fundpick.store.evidence import read_months
from fundpick.store.predictions import read_scorings

PAPERS_SPAN = ("2024Q3", "2025Q2")
STRATEGIES = {Horizon.ONE_MONTH: "S1", Horizon.THREE_MONTHS: "S2"}
CRITERIA = {Criterion.LOW_VOL_HIGH_RETURN: "low volatility and high return", Criterion.HIGH_RETURN: "high return"}


@dataclass(frozen=True)
class StudiedStrategy:
    name: str
    paper: Backtest  # This one runs under the paper's assumptions.
    realistic: Backtest
    lists: list[Picks]  # The picks at each cutoff. S3 has none.


@dataclass(frozen=True)
class Walked:
    """How the stored predictions did against the returns that really followed."""

    months: int
    tested: Tested | None  # Nothing is tested until a month has matured.


@dataclass(frozen=True)
class Record:
    """What is stored of the paper's forest for one horizon."""

    cards: list[ModelCard]  # There is one for each cutoff.
    quarters: list[Walked]  # Each covers the three month-ends from a cutoff on.
    span: Walked
    ever: Walked
    evidence: Evidence


@dataclass(frozen=True)
class Stored:
    cutoffs: list[date]
    last_day: date
    records: dict[Horizon, Record]
    strategies: list[StudiedStrategy]


@dataclass(frozen=True)
class Shuffled:
    """The paper's tests on one cutoff's training rows."""

    rows: pl.DataFrame  # Its columns are day, fund_id, label_return and label.
    limits: ClassLimits
    tests: dict[str, tuple[Tested, Tested]]  # Each test's results for the forest and for the date-only control.


def read_stored(connection: Connection, start: str | None, end: str | None, today: date) -> Stored:
    """Read what is stored for the cutoffs from `start` to `end`, which are written like 2024Q3."""
    models = [ModelKey(RecipeName.PAPER, horizon) for horizon in STRATEGIES]
    answered = [{each.day for each in read_scorings(connection, key)} for key in models]
    days = set.intersection(*answered)
    if not (usable := sorted(day for day in days if day == last_quarter_end(day) and day < max(days))):
        raise NotReady(f"No cutoff has both `paper` versions and quotes after it yet. {why_not_ready(connection)}")
    cutoffs, last_day = choose_cutoffs(start, end, usable), max(days)
    months = {
        "start": f"{month_start(cutoffs[0], 1):%Y-%m}",
        "end": f"{min(month_end(cutoffs[-1], 3), last_day):%Y-%m}",
    }
    both = (Assumptions.PAPER, Assumptions.REALISTIC)
    strategies = []
    for horizon, name in STRATEGIES.items():
        for criterion, words in CRITERIA.items():
            choice = {"recipe": RecipeName.PAPER, "horizon": horizon, "criterion": criterion}
            queries = (PicksBacktestQuery.model_validate(choice | months | {"assumptions": each}) for each in both)
            paper, realistic = (read_answer(connection, picks_backtest, query) for query in queries)
            lists = [
                read_answer(connection, picks, PicksQuery.model_validate(choice | {"as_of": day}), today)
                for day in cutoffs
            ]
            strategies.append(StudiedStrategy(f"{name}, {words}", paper, realistic, lists))
    naive = (NaiveBacktestQuery.model_validate(months | {"assumptions": each}) for each in both)
    paper, realistic = (read_answer(connection, naive_backtest, query) for query in naive)
    records = {horizon: _record(connection, horizon, cutoffs) for horizon in STRATEGIES}
    return Stored(cutoffs, last_day, records, [*strategies, StudiedStrategy("S3, naive", paper, realistic, [])])


def choose_cutoffs(start: str | None, end: str | None, usable: list[date]) -> list[date]:
    """Return the cutoffs asked for: the paper's if neither end is given, and up to four if only one is."""
    if start is None and end is None:
        start, end = PAPERS_SPAN
    first, last = _cutoff("--start", start), _cutoff("--end", end)
    if first and last and first > last:
        raise InvalidInput(f"--start {start} is after --end {end}. Swap them.")
    if first and not last:
        last = max(first, min(month_end(first, 9), usable[-1]))
    if last and not first:
        first = min(last, max(month_end(last, -9), usable[0]))
    assert first and last
    cutoffs = [first]
    while cutoffs[-1] < last:
        cutoffs.append(month_end(cutoffs[-1], 3))
    if lacking := [day for day in cutoffs if day not in usable]:
        firsts = [day for day in usable if month_end(day, -3) not in usable]
        lasts = [day for day in usable if month_end(day, 3) not in usable]
        runs = " or ".join(f"{quarter_name(a)} to {quarter_name(b)}" for a, b in zip(firsts, lasts, strict=True))
        raise NotFound(
            f"Cutoff {quarter_name(lacking[0])} lacks a `paper` version, or quotes after it. "
            f"Choose --start and --end from {runs}."
        )
    return cutoffs


def _cutoff(option: str, text: str | None) -> date | None:
    if text is None:
        return None
    if not (parts := re.fullmatch(r"(20[0-9]{2})-?[QT]([1-4])", text.strip().upper())):
        raise InvalidInput(f"{option}: {text!r} is not a quarter. Write it as 2024Q3.")
    return month_end(date(int(parts[1]), 3 * int(parts[2]), 1))


def _record(connection: Connection, horizon: Horizon, cutoffs: list[date]) -> Record:
    months = read_months(
        connection,
        ["day", "confusion", "auc"],
        group=PAPER.group,
        recipe=PAPER.name,
        horizon=horizon,
        definition=PAPER.definition,
    )

    def walked(first: date, stop: date) -> Walked:
        chosen = [at for at, day in enumerate(months["day"]) if first <= day < stop]
        if not chosen:
            return Walked(0, None)
        area = estimate([months["auc"][at] for at in chosen], 1).mean
        confusion = np.sum([months["confusion"][at] for at in chosen], axis=0)
        return Walked(len(chosen), Tested(confusion, np.nan if area is None else area))

    return Record(
        cards=[
            read_answer(connection, model_card, each.version)
            for each in read_scorings(connection, ModelKey(RecipeName.PAPER, horizon), cutoffs)
        ],
        quarters=[walked(cutoff, month_end(cutoff, 3)) for cutoff in cutoffs],
        span=walked(cutoffs[0], month_end(cutoffs[-1], 3)),
        ever=walked(date.min, date.max),
        evidence=read_answer(connection, evidence, EvidenceQuery(recipe=RecipeName.PAPER, horizon=horizon)),
    )


def run_shuffled(
    market: Market, months: list[pl.DataFrame], cutoffs: list[date], progress: Progress
) -> dict[Horizon, list[Shuffled]]:
    """Run the shuffled tests at each cutoff. Only the first gets ten folds, since the others add few rows to it."""
    found: dict[Horizon, list[Shuffled]] = {horizon: [] for horizon in STRATEGIES}
    done, total = 0, len(STRATEGIES) * (len(cutoffs) + validation.FOLDS)
    if not months or months[0]["day"][0] >= cutoffs[0]:
        raise NotReady(f"No fund is eligible before {cutoffs[0]} with this FUNDPICK_HISTORY_START. Set an earlier one.")
    for horizon in STRATEGIES:
        labelled = with_label_returns(pl.concat(months), market, PAPER.label, horizon)
        for cutoff in cutoffs:
            rows, limits = training_rows(labelled, PAPER.label, cutoff)
            labels = rows["label"].to_numpy()
            if np.bincount(labels, minlength=len(CLASSES)).min() < validation.FOLDS:
                cause = f"a class has fewer than {validation.FOLDS} rows, too few for the folds"
                raise NotFound(f"At cutoff {quarter_name(cutoff)} {cause}. Choose a later --start.")
            splits = {"80/20": validation.hold_out(labels)}
            splits |= {"10-fold": validation.ten_folds(labels)} if cutoff == cutoffs[0] else {}
            tests = {}
            for name, folds in splits.items():
                results = []
                for fold in folds:
                    progress(f"Shuffled {name} test, {horizon}, {quarter_name(cutoff)}", done, total)
                    results.append(validation.try_fold(rows, horizon, fold))
                    done += 1
                forest, control = (validation.pooled(list(each)) for each in zip(*results, strict=True))
                tests[name] = forest, control
            found[horizon].append(Shuffled(rows.select("day", "fund_id", "label_return", "label"), limits, tests))
    return found


def measures(tested: Tested | None) -> dict[str, float]:
    return {} if tested is None else asdict(classification(tested.confusion)) | {"auc": tested.auc}
