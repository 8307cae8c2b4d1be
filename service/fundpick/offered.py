"""Which models this service trains and serves."""

from fundpick.errors import NotFound
from fundpick.quant.recipes.recipe import recipes_for
from fundpick.quant.vocabulary import Group, Horizon, ModelKey, RecipeName
from fundpick.settings import Settings


def ranked_groups(settings: Settings) -> list[Group]:
    """Return the groups that have a model. The first is trained first, and stands for the service in its status."""
    return list(dict.fromkeys(key.group for key in offered_models(settings)))


def offered_models(settings: Settings, group: Group | None = None) -> list[ModelKey]:
    """Return the enabled models, of one group or of all. The default group, recipe and horizon come first."""
    return [
        ModelKey(name, horizon, each)
        for each in Group
        if each in settings.groups and group in (None, each)
        for name, recipe in recipes_for(each).items()
        if name in settings.recipes
        for horizon in recipe.horizons
    ]


def check_offered(
    settings: Settings, recipe: RecipeName | None = None, horizon: Horizon | None = None, group: Group | None = None
) -> None:
    """Refuse a model that does not exist or is turned off, and say why. Any part of its key may be left open."""
    if group and not recipes_for(group):
        raise NotFound.of(f"group.unranked.{group}")
    if group and group not in settings.groups:
        raise NotFound.of("group.turned_off", group=group)
    if recipe is None:
        return
    if group and recipe not in recipes_for(group):
        raise NotFound.of("group.no_such_recipe", recipe=recipe, group=group, recipes=", ".join(recipes_for(group)))
    if recipe not in settings.recipes:
        raise NotFound(f"The recipe {recipe} is turned off. Add it to FUNDPICK_RECIPES, and run an update.").told_as(
            "recipe_turned_off"
        )
    if horizon and horizon not in (horizons := recipes_for(group or Group.EQUITY)[recipe].horizons):
        raise NotFound.of("horizon_not_offered", recipe=recipe, horizon=horizon, horizons=", ".join(horizons))
