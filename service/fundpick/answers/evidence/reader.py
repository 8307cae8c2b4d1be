"""Whether a recipe's scores have worked, from the month-ends whose horizon has passed."""

from dataclasses import asdict
from datetime import date
from itertools import pairwise

import numpy as np
from sqlalchemy import Connection

from fundpick.answers.alternatives.record import stored_twin_record
from fundpick.answers.evidence.queries import EvidenceQuery
from fundpick.answers.evidence.schemas import (
    Baseline,
    Baselines,
    CalibrationPoint,
    ClassMeasures,
    Evidence,
    EvidenceMonth,
    RandomSets,
    Skill,
    Stability,
)
from fundpick.answers.evidence.summary import record
from fundpick.quant.evaluation.evidence import Estimate, Verdict, estimate
from fundpick.quant.evaluation.figures import FIGURES, RANDOM_SETS, USUAL_LEAD
from fundpick.quant.evaluation.measures import deflated_sharpe
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.market.series import Flags, Floats
from fundpick.quant.recipes.recipe import recipe_of
from fundpick.quant.vocabulary import Horizon
from fundpick.store.evidence import Months, read_importances, read_months
from fundpick.store.versions import live_definition
lazy from fundpick.quant.evaluation.classification import classification  # This imports scikit-learn, which is slow.
lazy from fundpick.quant.evaluation.ranking import rank_ic  # This imports scipy, which is slow.

_MONTH_FACTS = ["day", "matured", "version", "backfilled", "fund_count"]
_LEADS = {Verdict.SKILL: "ahead", Verdict.HARMFUL: "behind", Verdict.INCONCLUSIVE: "inconclusive"}
_Figures = dict[str, Floats]  # Each figure has a value for each month, which is NaN where unknown.


def evidence(connection: Connection, query: EvidenceQuery) -> Evidence:
    """Return the live definition's record. Before any month has matured, the figures are null."""
    key, horizon, as_of = query.key, query.horizon, query.as_of
    columns = ["horizon", *_MONTH_FACTS, "ibovespa", *FIGURES, "confusion", "calibration", "random_returns"]
    definition = live_definition(connection, key) or recipe_of(key).definition
    tried = recipe_of(key).configurations_tried
    months = read_months(connection, columns, as_of, **vars(key), definition=definition)
    figures = {name: np.array(months[name], dtype=float) for name in ["ibovespa", *FIGURES]}
    years, backfilled = np.array([day.year for day in months["day"]]), np.array(months["backfilled"], dtype=bool)

    def skill(chosen: Flags) -> Skill:
        return _skill({name: values[chosen] for name, values in figures.items()}, "model", horizon)

    def baseline(ranking: str) -> Baseline:
        lead = _estimate(figures["model_rank_ic"] - figures[f"{ranking}_rank_ic"], horizon)
        own = _skill(figures, ranking, horizon)
        return Baseline(
            **dict(own),
            model_lead=lead.mean,
            model_lead_interval=lead.interval,
            model_beat_it=None if lead.mean is None else lead.mean > 0,
            model_lead_verdict=_LEADS[lead.verdict],
        )

    whole = _skill(figures, "model", horizon)
    return Evidence(
        **dict(whole) | dict(record(connection, key, definition, as_of)),
        definition=definition,
        **vars(key),
        matured_by=max(months["matured"], default=None),
        picks_return=estimate(figures["model_picks_return"], horizon.months).mean,
        deflated_sharpe=_deflated(figures["model_picks_return"] - figures["average_return"], horizon, tried),
        strategies_tried=tried,
        by_year={str(year): skill(years == year) for year in np.unique(years)},
        by_market={"rising": skill(figures["ibovespa"] > 0), "falling": skill(figures["ibovespa"] <= 0)},
        by_origin={"live": skill(~backfilled), "backfilled": skill(backfilled)},
        classification=_class_measures(months) if months["day"] else None,
        baselines=Baselines(
            logistic_regression=baseline("logistic"),
            return_12m=baseline("momentum"),
            usual_lead=baseline(USUAL_LEAD) if PEER_GROUPS[key.group].benchmark == "cdi" else None,
            average_fund=estimate(figures["average_return"], horizon.months).mean,
            random_sets=_random_sets(np.array(months["random_returns"]), figures),
        ),
        importance_stability=_stability(read_importances(connection, key, definition, as_of or date.max)),
        twins=stored_twin_record(connection, as_of, query.group),
        monthly=[
            EvidenceMonth(
                **{name: months[name][at] for name in [*_MONTH_FACTS, "average_return", "ibovespa"]},
                **{name: months[f"model_{name}"][at] for name in ("rank_ic", "quintile_spread", "picks_return")},
            )
            for at in range(len(years))
        ],
    )


def _estimate(monthly: Floats, horizon: Horizon) -> Estimate:
    return estimate(monthly, horizon.months, monthly_looks=True)


def _skill(figures: _Figures, ranking: str, horizon: Horizon) -> Skill:
    ic = _estimate(figures[f"{ranking}_rank_ic"], horizon).within(-1, 1)
    spread = _estimate(figures[f"{ranking}_quintile_spread"], horizon)
    excess = _estimate(figures[f"{ranking}_picks_return"] - figures["average_return"], horizon)
    return Skill(
        months=ic.months,
        rank_ic=ic.mean,
        rank_ic_interval=ic.interval,
        verdict=ic.verdict,
        quintile_spread=spread.mean,
        quintile_spread_interval=spread.interval,
        top_six_excess=excess.mean,
        top_six_excess_interval=excess.interval,
    )


def _deflated(excess: Floats, horizon: Horizon, tried: int) -> float | None:
    excess = excess[np.isfinite(excess)]
    independent = len(excess) / horizon.months  # Overlapping months count once.
    if independent < 4 or not excess.std():
        return None
    standard = (excess[:, None] - excess.mean()) / excess.std()
    sharpe, trials = np.array([excess.mean() / excess.std(ddof=1)]), np.array([tried], dtype=float)
    skew, kurtosis = (standard**3).mean(axis=0), (standard**4).mean(axis=0)
    return float(deflated_sharpe(sharpe, skew, kurtosis, independent, trials)[0])


def _class_measures(months: Months) -> ClassMeasures:
    confusion, sums = np.array(months["confusion"]).sum(axis=0), np.array(months["calibration"]).sum(axis=0)
    calibration = [
        CalibrationPoint(
            predicted_class=label, count=int(count), predicted=predicted / count, observed=observed / count
        )
        for label, bins in enumerate(sums.tolist())
        for count, predicted, observed in bins
        if count
    ]
    return ClassMeasures(
        **asdict(classification(confusion)),
        auc=estimate(months["auc"], 1).mean,
        confusion_matrix=confusion.tolist(),
        calibration=calibration,
    )


def _random_sets(returns: Floats, figures: _Figures) -> RandomSets | None:
    """Compare the picks with random sets of funds. `returns` has a row for each month and a column for each set."""
    known = np.isfinite(figures["model_picks_return"])
    if not known.any():
        return None
    means, average = returns[known].mean(axis=0), figures["average_return"][known].mean()
    low, high = np.quantile(means - average, [0.025, 0.975])
    beaten = float((figures["model_picks_return"][known].mean() > means).mean())
    return RandomSets(sets=RANDOM_SETS, excess=means.mean() - average, excess_range=(low, high), beaten=beaten)


def _stability(importances: list[dict[str, float]]) -> Stability | None:
    correlations = np.array(
        [
            rank_ic(np.array(list(earlier.values())), np.array([later.get(name, np.nan) for name in earlier]))
            for earlier, later in pairwise(importances)
        ]
    )
    if not len(known := correlations[np.isfinite(correlations)]):
        return None
    return Stability(versions=len(importances), mean=known.mean(), lowest=known.min(), latest=known[-1])
