"""The published method: a fully grown forest on the indicators, with classes that are pooled over all months."""

from fundpick.quant.portfolio.selection import Rules
from fundpick.quant.recipes.class_forest import ClassForest
from fundpick.quant.recipes.labels import Label
from fundpick.quant.recipes.recipe import Recipe
from fundpick.quant.vocabulary import INDICATORS, Criterion, Horizon

RECIPE = Recipe(
    name="paper",
    definition=1,
    horizons=(Horizon.THREE_MONTHS, Horizon.ONE_MONTH),
    features=lambda horizon: [name for name in INDICATORS if name != f"return_{horizon}"],
    feature_sets=(),
    label=Label(trailing=True, pooled=True),
    scale=lambda rows, features: rows.select(features).to_numpy(),
    estimator=ClassForest,
    parameters={
        "n_estimators": 100,
        "criterion": "gini",
        "max_depth": None,
        "min_samples_leaf": 1,
        "min_samples_split": 2,
        "bootstrap": True,
        "max_features": "sqrt",
        "class_weight": None,
        "random_state": 123,
    },
    classify=lambda probabilities: probabilities.argmax(axis=1),
    reasons=5,
    selection=Rules(Criterion.LOW_VOL_HIGH_RETURN, diversify=False),
    configurations_tried=21,
    has_large_models=True,
)
