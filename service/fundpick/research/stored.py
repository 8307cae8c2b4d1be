"""What the stored market adds to a validation."""

from dataclasses import replace
from datetime import date

from sqlalchemy import Connection

from fundpick.quant.portfolio.terms import Terms
from fundpick.quant.vocabulary import ModelKey, RecipeName
from fundpick.research.validate import Request
from fundpick.store.funds import fund_rows
from fundpick.store.groups import funds_ever_in
from fundpick.store.listings import read_listings
from fundpick.store.lists import record_editions


def with_stored_lists(connection: Connection, request: Request) -> Request:
    """Add the funds' filed terms, and the published lists unless the request tests only some months or funds."""
    recipe = request.recipe
    facts = fund_rows(connection, funds_ever_in(connection, recipe.group))
    request = replace(request, terms={fund: Terms.of(own) for fund, own in facts.items()})
    if request.scores is not None or (request.first, request.last) != (date.min, date.max):
        return request
    key = ModelKey(RecipeName(recipe.name), request.horizon, recipe.group)
    return replace(request, published=read_listings(connection, record_editions(connection, key, recipe.definition)))
