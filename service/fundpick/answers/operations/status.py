"""The health of the whole service, in one answer."""

from dataclasses import asdict
from datetime import date, datetime

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, MarketAnswer, Message
from fundpick.answers.evidence.schemas import EvidenceSummary
from fundpick.answers.evidence.summary import evidence_summary, version_results
from fundpick.answers.operations import problems
from fundpick.answers.operations.jobs import Job, job_of
from fundpick.offered import offered_models, ranked_groups
from fundpick.quant.market.calendar import is_stale, last_month_end, month_end
from fundpick.quant.vocabulary import Group, Horizon, RecipeName
from fundpick.settings import Settings
from fundpick.store import jobs
from fundpick.store.lists import list_span
from fundpick.store.predictions import Scoring, scoring_as_of
from fundpick.store.source_files import SourceHealth, source_health
from fundpick.store.training_progress import is_backfilling, rejected_newest
from fundpick.store.universes import universe_as_of
from fundpick.store.versions import read_version


class Source(Answer):
    """The freshness of one source of data."""

    source: str = Field(description="The source's name: `cvm_quotes`, `cvm_registry`, `cdi`, `selic` or `ibovespa`.")
    newest_day: date | None = Field(
        description="The newest day in its stored data. For the fund registry, it is the day of the last change."
    )
    stale: bool = Field(description="True if it has given nothing new for over five business days, or nothing at all.")
    checked_at: datetime | None = Field(description="When it was last asked, whether or not it answered.")
    changed_at: datetime | None = Field(description="When it last gave something new.")
    failing_since: datetime | None = Field(description="When it began to fail, if it is failing.")
    error: str | None = Field(description="Why it is failing.")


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


class Status(MarketAnswer):
    """The health of the whole service."""

    ready: bool = Field(description="True if the default picks exist.")
    backfilling: bool = Field(
        description="True while past versions are being filled in, so that backtests and evidence are incomplete."
    )
    latest_complete_day: date | None = Field(description="The newest day on which enough funds have filed.")
    as_of: date | None = Field(description="The newest day that every live model has scored.")
    stale: bool = Field(description="True if `as_of` is more than five business days ago, or there are no picks.")
    problems: list[str] = Field(description="The English sentences of `messages`. It is empty when all is well.")
    messages: list[Message] = Field(description="What needs attention: one message for each cause, with its next step.")
    eligible_funds: int = Field(description="The number of funds that were eligible on the newest day that had any.")
    cleaning_notes: dict[str, int] = Field(
        description="The number of rows of widely held funds that cleaning set aside or linked, by reason."
    )
    workers: int = Field(description="The number of workers that are running.")
    worker_needed: bool = Field(description="True if no worker is running although work is waiting or overdue.")
    updates_paused_until: datetime | None = Field(
        description="When scheduled updates start again, if one was given up after three crashes."
    )
    models: list[LiveModel] = Field(description="The live version of each recipe and horizon.")
    sources: list[Source] = Field(description="The freshness of each source.")
    running: Job | None = Field(description="The update or retraining that is running.")
    last_update: Job | None = Field(description="The newest update that ran to its end, well or badly.")


def status(connection: Connection, today: date, settings: Settings) -> Status:
    scorings = [scoring_as_of(connection, key) for key in offered_models(settings, ranked_groups(settings)[0])]
    models = [_live_model(connection, scoring, today) for scoring in scorings if scoring]
    health = source_health(connection)
    sources = [_source(each, today) for each in health]
    running, last = (row and job_of(row) for row in (jobs.running(connection), jobs.last_update(connection)))
    universe, reached = universe_as_of(connection, None), last.result.latest_complete_day if last else None
    latest = max(filter(None, [universe.day if universe else None, reached]), default=None)
    ready, as_of = scorings[0] is not None, min((model.as_of for model in models), default=None)
    stale = not ready or any(model.stale for model in models)
    paused = jobs.paused_until(connection)
    no_worker = problems.missing_worker(connection, settings.update_interval)

    messages = problems.update_problems(connection, health)
    if no_worker:
        messages.append(no_worker)
    elif not paused:  # A source that nobody asks is not to blame for having given nothing new.
        frozen = [(source.source, source.newest_day) for source in sources if source.stale and source.newest_day]
        messages += problems.frozen_sources(frozen, health)
    # A running update stores a day before it scores it, which is no lag.
    messages += _model_problems(models, reached if running else latest)
    if not messages and not ready:
        messages.append(problems.progress_without_picks(connection))
    elif not messages and stale:
        messages.append(Message.of("answers_stale", as_of=as_of))
    return Status(
        ready=ready,
        backfilling=is_backfilling(connection),
        latest_complete_day=latest,
        as_of=as_of,
        stale=stale,
        problems=[message.detail for message in messages],
        messages=messages,
        eligible_funds=universe.fund_count if universe else 0,
        cleaning_notes=last.result.cleaning_notes if last else {},
        workers=jobs.count_workers(connection),
        worker_needed=no_worker is not None,
        updates_paused_until=paused,
        models=models,
        sources=sources,
        running=running,
        last_update=last,
    )


def _model_problems(models: list[LiveModel], latest: date | None) -> list[Message]:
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


def _source(health: SourceHealth, today: date) -> Source:
    newest = health.newest_day or (health.changed_at.date() if health.changed_at else None)
    error = health.error and problems.without_error_numbers(health.error)
    return Source(
        **asdict(health) | {"newest_day": newest, "error": error}, stale=not newest or is_stale(newest, today)
    )


def _live_model(connection: Connection, scoring: Scoring, today: date) -> LiveModel:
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
