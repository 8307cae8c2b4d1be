"""The default recipe, which compares each fund with the other funds of its day."""

from fundpick.quant.features.alphas import ALPHAS
from fundpick.quant.features.compute import percentiles
from fundpick.quant.portfolio.selection import KEEP_WITHIN, Rules
from fundpick.quant.recipes.labels import FORWARD
from fundpick.quant.recipes.recipe import Recipe, random_forest
from fundpick.quant.vocabulary import Criterion, Horizon

RECIPE = Recipe(
    name="peer",
    definition=1,
    horizons=(Horizon.THREE_MONTHS, Horizon.ONE_MONTH),
    features=lambda horizon: ["return_12m", *ALPHAS.names, "net_assets"],
    feature_sets=(ALPHAS,),
    label=FORWARD,
    scale=percentiles,
    estimator=random_forest,
    parameters={
        "n_estimators": 200,
        "max_samples": 2000,
        "min_weight_fraction_leaf": 0.15,
        "max_features": 1,
        "random_state": 123,
    },
    classify=lambda probabilities, base_rates: (probabilities / base_rates).argmax(axis=1),
    selection=Rules(
        Criterion.SCORE,
        diversify=True,
        keep_within=KEEP_WITHIN,
        include_trailing=False,
        include_single_stock=False,
        min_net_assets=10_000_000,
        prefer_cheaper_twin=True,
    ),
    configurations_tried=21,
)
