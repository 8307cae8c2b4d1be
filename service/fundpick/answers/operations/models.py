"""The health of the versions that answer today."""

from datetime import date

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, Message
from fundpick.answers.evidence.schemas import EvidenceSummary
from fundpick.answers.evidence.summary import evidence_summary, version_results
from fundpick.answers.operations.jobs import group_result
from fundpick.quant.market.calendar import is_stale, last_month_end, month_end
from fundpick.quant.vocabulary import Group, Horizon, RecipeName
from fundpick.store import jobs
from fundpick.store.lists import list_span
from fundpick.store.predictions import Scoring
from fundpick.store.training_progress import rejected_newest
from fundpick.store.universes import universe_as_of
from fundpick.store.versions import read_version


class LiveModel(Answer):
    """The version that answers today for one recipe and horizon."""

    group: Group = Field(description="The group of funds that the model ranks.")
    recipe: RecipeName = Field(description="The recipe from which the version was trained.")
    horizon: Horizon = Field(description="How far ahead the version looks.")
    version: str = Field(description="The version's name.")
    cutoff: date = Field(description="The last day of data that the version was trained on.")
    age_days: int = Field(description="The number of calendar days since its cutoff.")
    as_of: date = Field(description="The newest day that it has scored.")
    list_as_of: date | None = Field(description="The month-end of its newest list.")
    stale: bool = Field(
        description="True if its newest day is over five business days old, or its next list is as overdue."
    )
    drift: float | None = Field(
        description="The median population stability index of that day's features against those of training."
    )
    file_fault: str | None = Field(description="Why its file cannot be loaded. Stored answers are still served.")
    rejected_successor: str | None = Field(description="The newest version, if that one failed its gates.")
    evidence: EvidenceSummary = Field(description="The record of all versions of this recipe and horizon.")
    results: EvidenceSummary = Field(description="The record of just the lists that this version made.")


def live_model(connection: Connection, scoring: Scoring, today: date) -> LiveModel:
    version = read_version(connection, scoring.version)
    _, listed = list_span(connection, scoring.key) or (None, None)
    return LiveModel(
        **vars(scoring) | vars(scoring.key),
        age_days=(today - scoring.cutoff).days,
        as_of=scoring.day,
        list_as_of=listed,
        stale=is_stale(min(scoring.day, month_end(listed, 1) if listed else date.max), today),
        file_fault=version.file_fault,
        results=version_results(connection, version),
        rejected_successor=rejected_newest(connection, scoring.key),
        evidence=evidence_summary(connection, scoring),
    )


def latest_complete_day(connection: Connection, group: Group) -> date | None:
    universe, reached = universe_as_of(connection, None, group), group_result(connection, group).latest_complete_day
    return max(filter(None, [universe.day if universe else None, reached]), default=None)


def model_problems(connection: Connection, models: list[LiveModel], group: Group) -> list[Message]:
    # A running update stores a day before it scores it, which is no lag.
    is_running = jobs.running(connection)
    latest = (
        group_result(connection, group).latest_complete_day if is_running else latest_complete_day(connection, group)
    )
    messages = []
    if unusable := [model for model in models if model.file_fault]:
        names = ", ".join(model.version for model in unusable)
        messages.append(Message.of("model_files_unusable", versions=names, cause=unusable[0].file_fault))
    if rejected := {model.rejected_successor: model.version for model in models if model.rejected_successor}:
        messages.append(
            Message.of("versions_rejected", versions=", ".join(rejected), live=", ".join(rejected.values()))
        )
    if unlisted := [model for model in models if model.list_as_of and model.list_as_of < last_month_end(model.as_of)]:
        names, day = ", ".join(model.version for model in unlisted), last_month_end(unlisted[0].as_of)
        messages.append(Message.of("list_missing", versions=names, day=day))
    if lagging := [model for model in models if latest and model.as_of < latest]:
        names, as_of = ", ".join(model.version for model in lagging), min(model.as_of for model in lagging)
        messages.append(Message.of("answers_lag", versions=names, as_of=as_of, latest=latest))
    return messages
