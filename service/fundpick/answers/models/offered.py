"""Which recipes and horizons this service trains and serves."""

from fundpick.answers.queries import ModelChoice
from fundpick.errors import NotFound
from fundpick.quant.recipes.recipe import Recipe, recipe_named
from fundpick.quant.vocabulary import Horizon, RecipeName
from fundpick.settings import Settings


def offered_models(settings: Settings) -> list[tuple[Recipe, Horizon]]:
    """Return each enabled recipe with each of its horizons. The default recipe comes first."""
    recipes = [recipe_named(name) for name in RecipeName if name in settings.recipes]
    return [(recipe, horizon) for recipe in recipes for horizon in recipe.horizons]


def check_offered(settings: Settings, name: RecipeName | None, horizon: Horizon | None) -> None:
    """Refuse a recipe that is turned off, or a horizon that the recipe does not have."""
    if name is None:
        return
    if name not in settings.recipes:
        raise NotFound(f"The recipe {name} is turned off. Add it to FUNDPICK_RECIPES, and run an update.").told_as(
            "recipe_turned_off"
        )
    if horizon and horizon not in (horizons := recipe_named(name).horizons):
        raise NotFound.of("horizon_not_offered", recipe=name, horizon=horizon, horizons=", ".join(horizons))


def check_queries(settings: Settings, *arguments: object) -> None:
    """Check the recipe and horizon of every query among a reader's arguments."""
    for query in arguments:
        if isinstance(query, ModelChoice):
            check_offered(settings, query.recipe, query.horizon)
