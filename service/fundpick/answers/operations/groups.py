"""Each group of funds: whether it is ranked, and how its models are doing."""

from datetime import date

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, Message, Page
from fundpick.answers.operations.jobs import group_result
from fundpick.answers.operations.models import LiveModel, latest_complete_day, live_model, model_problems
from fundpick.answers.operations.problems import progress_without_picks
from fundpick.errors import NotFound
from fundpick.offered import check_offered, offered_models
from fundpick.quant.groups import PEER_GROUPS
from fundpick.quant.vocabulary import Group, Horizon
from fundpick.settings import Settings
from fundpick.store.groups import count_open_funds
from fundpick.store.predictions import scoring_as_of
from fundpick.store.universes import universe_as_of


class GroupStatus(Answer):
    """The state of one group's models."""

    group: Group = Field(description="The group's name.")
    ready: bool = Field(description="True if the group's default picks exist.")
    latest_complete_day: date | None = Field(description="The newest day on which enough of its funds have filed.")
    as_of: date | None = Field(description="The newest day that every one of its live models has scored.")
    stale: bool = Field(description="True if it has picks, and they or their data are over five business days late.")
    eligible_funds: int = Field(description="The number of funds that were ranked on the newest day that had any.")
    models: list[LiveModel] = Field(description="The live version of each recipe and horizon, with its verdicts.")
    messages: list[Message] = Field(description="Why the group has no list, and whatever else needs attention.")


class GroupSummary(GroupStatus):
    """A group of funds."""

    ranked: bool = Field(description="Whether this service ranks the group. If not, `messages` says why.")
    benchmark: str = Field(description="What its funds are measured against: `ibovespa` or `cdi`.")
    horizons: list[Horizon] = Field(description="The horizons of its models.")
    funds: int = Field(description="The number of funds that are in the group today and have not been cancelled.")


class Groups(Page[GroupSummary]):
    """Every group of funds."""


def list_groups(connection: Connection, today: date, settings: Settings) -> Groups:
    counts = count_open_funds(connection)
    items = [
        GroupSummary(
            **dict(group_status(connection, today, settings, group)),
            ranked=bool(models := offered_models(settings, group)),
            benchmark=PEER_GROUPS[group].benchmark,
            horizons=list(dict.fromkeys(key.horizon for key in models)),
            funds=counts.get(group, 0),
        )
        for group in Group
    ]
    return Groups(total=len(items), items=items)


def group_status(connection: Connection, today: date, settings: Settings, group: Group) -> GroupStatus:
    scorings = [scoring_as_of(connection, key) for key in offered_models(settings, group)]
    models = [live_model(connection, scoring, today) for scoring in scorings if scoring]
    ready, universe = any(scorings[:1]), universe_as_of(connection, None, group)
    messages = group_result(connection, group).lacks + model_problems(connection, models, group)
    if not scorings:
        messages = [_why_unranked(settings, group)]
    elif not ready and not messages:
        messages = [progress_without_picks(connection)]
    return GroupStatus(
        group=group,
        ready=ready,
        latest_complete_day=latest_complete_day(connection, group),
        as_of=min((model.as_of for model in models), default=None),
        stale=any(model.stale for model in models),
        eligible_funds=universe.fund_count if universe else 0,
        models=models,
        messages=messages,
    )


def _why_unranked(settings: Settings, group: Group) -> Message:
    try:
        check_offered(settings, group=group)
    except NotFound as refusal:
        assert refusal.code and refusal.values is not None
        return Message.of(refusal.code, **refusal.values)
    return Message.of("recipe_turned_off")
