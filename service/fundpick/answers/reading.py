"""The one way in which an answer is read, so that none leaves without its mark."""

from collections.abc import Callable
from typing import Concatenate

from sqlalchemy import Connection

from fundpick.answers.base import MarketAnswer
from fundpick.answers.queries import ModelChoice, RecipeChoice
from fundpick.offered import check_offered
from fundpick.settings import Settings
from fundpick.store.funds import is_simulated


def read_answer[**Arguments, Result](
    connection: Connection,
    reader: Callable[Concatenate[Connection, Arguments], Result],
    /,
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Result:
    """Call a reader, and mark its answer if the stored market is simulated."""
    answer = reader(connection, *args, **kwargs)
    if isinstance(answer, MarketAnswer) and is_simulated(connection):
        return answer.model_copy(update={"simulated": True})
    return answer


def check_queries(settings: Settings, *arguments: object) -> None:
    """Refuse any query among a reader's arguments that asks for a model which is not offered."""
    for query in arguments:
        if isinstance(query, RecipeChoice):
            check_offered(
                settings, query.recipe, query.horizon, query.group if isinstance(query, ModelChoice) else None
            )
