"""The default recipe, which compares each fund's record with those of the other funds of its day."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fundpick.quant.features.alphas import ALPHAS, ALPHAS_ABOVE_CDI, RECORD_FEATURES
from fundpick.quant.features.cash import CASH_RECORD, CASH_RECORD_FEATURES
from fundpick.quant.features.compute import robust_scores
from fundpick.quant.market.series import Floats, Indices
from fundpick.quant.portfolio.selection import KEEP_WITHIN, Rules
from fundpick.quant.recipes.labels import FORWARD
from fundpick.quant.recipes.monotone_forest import MonotoneForest
from fundpick.quant.recipes.recipe import Recipe
from fundpick.quant.vocabulary import Criterion, Group, Horizon

CLASS_SCORE = 0.05  # A score at least this far from zero is class 2 or class 0.


def _scale(rows: pl.DataFrame, features: Sequence[str]) -> Floats:
    """Sizes span several powers of ten, so they are compared by their logarithms."""
    size = pl.when(pl.col("net_assets") > 0).then(pl.col("net_assets").log())
    return robust_scores(rows.with_columns(net_assets=size), features)


def _classify(probabilities: Floats) -> Indices:
    scores = probabilities[:, 2] - probabilities[:, 0]
    return np.select([scores <= -CLASS_SCORE, scores >= CLASS_SCORE], [0, 2], default=1)


RECIPE = Recipe(
    name="peer",
    definition=2,
    horizons=(Horizon.THREE_MONTHS, Horizon.ONE_MONTH, Horizon.TWELVE_MONTHS),
    features=lambda horizon: [*RECORD_FEATURES, "net_assets"],
    feature_sets=(ALPHAS,),
    label=FORWARD,
    scale=_scale,
    estimator=MonotoneForest,
    parameters={
        "n_estimators": 80,
        "max_features": 3,
        "monotonic_cst": [1] * len(RECORD_FEATURES) + [0],  # Size may help or harm.
        "max_samples": 8000,
        "leaf_share": 0.005,
        "fewest_leaf_rows": 20,
        "prior_rows": 5000,  # With this many training rows, the forest and the prior weigh the same.
        "prior_slope": 0.1,
        "random_state": 123,
    },
    classify=_classify,
    reasons=len(RECORD_FEATURES) + 1,
    selection=Rules(
        Criterion.SCORE,
        diversify=True,
        keep_within=KEEP_WITHIN,
        include_trailing=False,
        include_single_stock=False,
        min_net_assets=10_000_000,
        prefer_cheaper_twin=True,
        include_closed=False,
    ),
    configurations_tried=43,  # docs/trials.csv lists them.
)

MULTIMARKET = replace(
    RECIPE,
    group=Group.MULTIMARKET,
    definition=1,
    feature_sets=(ALPHAS_ABOVE_CDI,),
    selection=replace(RECIPE.selection, any_clientele=False),
    configurations_tried=1,
)

CASH = replace(
    RECIPE,
    group=Group.CASH,
    definition=1,
    features=lambda horizon: CASH_RECORD_FEATURES,
    feature_sets=(CASH_RECORD,),
    # The median day shows the fee, while the year's return also has one-off marks, which tend to reverse.
    # Steadiness has just enough weight to order the funds that keep up with the CDI, which would otherwise tie.
    parameters={**RECIPE.parameters, "max_features": 2, "monotonic_cst": [1, 1, 1], "prior_weights": [1, 0.1, 0.02]},
    reasons=len(CASH_RECORD_FEATURES),
    # Cash funds are meant to be alike, so near copies are welcome.
    selection=replace(RECIPE.selection, diversify=False, prefer_cheaper_twin=False, any_clientele=False),
    configurations_tried=2,
)

OTHER_GROUPS = (CASH, MULTIMARKET)
