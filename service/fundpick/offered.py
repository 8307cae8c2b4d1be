"""Which recipes and horizons this service trains and serves."""

from fundpick.errors import NotFound
from fundpick.quant.recipes.recipe import recipe_named
from fundpick.quant.vocabulary import Horizon, ModelKey, RecipeName
from fundpick.settings import Settings


def offered_models(settings: Settings) -> list[ModelKey]:
    """Return each enabled recipe with each of its horizons. The default recipe comes first."""
    names = [name for name in RecipeName if name in settings.recipes]
    return [ModelKey(name, horizon) for name in names for horizon in recipe_named(name).horizons]


def check_offered(settings: Settings, recipe: RecipeName | None = None, horizon: Horizon | None = None) -> None:
    """Refuse a recipe that is turned off, or a horizon that the recipe does not have."""
    if recipe is None:
        return
    if recipe not in settings.recipes:
        raise NotFound(f"The recipe {recipe} is turned off. Add it to FUNDPICK_RECIPES, and run an update.").told_as(
            "recipe_turned_off"
        )
    if horizon and horizon not in (horizons := recipe_named(recipe).horizons):
        raise NotFound.of("horizon_not_offered", recipe=recipe, horizon=horizon, horizons=", ".join(horizons))
