from datetime import date

import numpy as np
import polars as pl
import pytest

from fundpick.quant.evaluation import drift
from fundpick.quant.market.history import History
from fundpick.quant.recipes import gates
from fundpick.quant.recipes.fitting import contributions, fit, predict
from fundpick.quant.recipes.labels import training_rows, with_label_returns
from fundpick.quant.recipes.recipe import recipe_named
from fundpick.quant.vocabulary import INDICATORS, Horizon, RecipeName

CUTOFF = date(2024, 6, 28)


@pytest.fixture(scope="module")
def rows(simulation):
    history = History(simulation.market, simulation.timeline, 100)
    return history.month_end_rows(recipe_named("peer").feature_sets)


def trained(simulation, rows, name):
    recipe = recipe_named(name)
    labelled = with_label_returns(rows, simulation.market, recipe.label, Horizon.THREE_MONTHS)
    return fit(training_rows(labelled, recipe.label, CUTOFF)[0], recipe, Horizon.THREE_MONTHS)


@pytest.mark.parametrize("recipe", RecipeName)
def test_training_repeats_and_contributions_add_up_to_the_score(simulation, rows, recipe):
    model, today = trained(simulation, rows, recipe), rows.filter(day=CUTOFF)
    predicted = predict(model, today)
    base, added = contributions(model, today)

    assert predicted.equals(predict(trained(simulation, rows.reverse(), recipe), today))
    assert base + added.sum(axis=1) == pytest.approx(predicted["score"].to_numpy())


def test_the_papers_class_is_the_most_probable_one():
    probabilities = np.array([[0.3, 0.4, 0.3], [0.1, 0.44, 0.46], [0.5, 0.1, 0.4]])
    assert recipe_named("paper").classify(probabilities).tolist() == [1, 2, 0]


def test_the_papers_forest_is_as_published(simulation, rows):
    model = trained(simulation, rows, "paper")
    published = {
        "n_estimators": 100,
        "criterion": "gini",
        "max_depth": None,
        "min_samples_leaf": 1,
        "random_state": 123,
    }
    published |= {"min_samples_split": 2, "bootstrap": True, "max_features": "sqrt", "class_weight": None}

    assert model.recipe.parameters == published and len(model.estimator.forest.roots) == 100
    assert set(INDICATORS) - set(model.inputs) == {"return_3m"} and len(model.inputs) == 29


def test_gates_name_what_is_wrong():
    few = pl.DataFrame({"fund_id": ["a", "b"], "label": [0, 1]})
    varied = np.array([[0.2, 0.3, 0.5], [0.5, 0.3, 0.2]])

    assert gates.row_failures(few) == [
        "no training row is in class 2",
        "2 training rows, where 60 are needed",
        "2 funds, where 6 are needed",
    ]
    assert gates.probability_failures(varied, varied) == []
    assert "not finite" in gates.probability_failures(varied * np.nan, varied)[0]
    assert "the same probabilities" in gates.probability_failures(varied[[0, 0]], varied[[0, 0]])[0]
    assert "predicts differently" in gates.probability_failures(varied, varied[::-1])[0]


def test_drift_is_zero_on_the_training_rows_and_grows_with_a_shift():
    values = pl.DataFrame({"x": np.random.default_rng(0).normal(size=5000)})
    reference = drift.reference(values, ["x"])
    assert [drift.drift(values + shift, reference) for shift in (0, 0.5, 1)] == pytest.approx([0, 0.24, 0.95], abs=0.06)
