"""The health of the whole service, in one answer."""

from dataclasses import asdict
from datetime import date, datetime

from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, MarketAnswer, Message
from fundpick.answers.operations import problems
from fundpick.answers.operations.groups import GroupStatus, group_status
from fundpick.answers.operations.jobs import Job, job_of
from fundpick.answers.operations.models import LiveModel, model_problems
from fundpick.offered import ranked_groups
from fundpick.quant.market.calendar import is_stale
from fundpick.settings import Settings
from fundpick.store import jobs
from fundpick.store.source_files import SourceHealth, source_health
from fundpick.store.training_progress import is_backfilling


class Source(Answer):
    """The freshness of one source of data."""

    source: str = Field(description="The source's name: `cvm_quotes`, `cvm_registry`, `cdi`, `selic` or `ibovespa`.")
    newest_day: date | None = Field(
        description="The newest day in its stored data. For the fund registry, it is the day of the last change."
    )
    loading: bool = Field(description="True while a running update has yet to read it, or is catching up with it.")
    stale: bool = Field(
        description="True if it is not loading, and has given nothing new for over five business days, or ever."
    )
    checked_at: datetime | None = Field(description="When it was last asked, whether or not it answered.")
    changed_at: datetime | None = Field(description="When it last gave something new.")
    failing_since: datetime | None = Field(description="When it began to fail, if it is failing.")
    error: str | None = Field(description="Why it is failing.")


class Status(MarketAnswer):
    """The health of the whole service. Outside `groups`, figures are of the first ranked group: by default, equity."""

    ready: bool = Field(description="True if the default picks exist.")
    backfilling: bool = Field(
        description="True while past versions are being filled in, so that backtests and evidence are incomplete."
    )
    latest_complete_day: date | None = Field(description="The newest day on which enough funds have filed.")
    as_of: date | None = Field(description="The newest day that every live model has scored.")
    stale: bool = Field(description="True if `as_of` is more than five business days ago, or there are no picks.")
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
    groups: list[GroupStatus] = Field(description="The state of every ranked group.")
    sources: list[Source] = Field(description="The freshness of each source.")
    running: Job | None = Field(description="The update or retraining that is running.")
    last_update: Job | None = Field(description="The newest update that ran to its end, well or badly.")


def status(connection: Connection, today: date, settings: Settings) -> Status:
    groups = [group_status(connection, today, settings, group) for group in ranked_groups(settings)]
    first = groups[0]
    health = source_health(connection)
    running, last = (job_of(row) if row else None for row in (jobs.running(connection), jobs.last_update(connection)))
    sources = [_source(each, today, running) for each in health]
    ready, stale = first.ready, first.stale or not first.ready
    paused = jobs.paused_until(connection)
    no_worker = problems.missing_worker(connection, settings.update_interval)

    messages = problems.update_problems(connection, health)
    if no_worker:
        messages.append(no_worker)
    elif not paused:  # A source that nobody asks is not to blame for having given nothing new.
        frozen = [(source.source, source.newest_day) for source in sources if source.stale and source.newest_day]
        messages += problems.frozen_sources(frozen, health)
    # What the first group lacks is among the update's problems already.
    messages += model_problems(connection, first.models, first.group)
    if not messages and (not ready or (stale and any(source.loading for source in sources))):
        messages.append(problems.progress_without_picks(connection))
    elif not messages and stale:
        messages.append(Message.of("answers_stale", as_of=first.as_of))
    return Status(
        ready=ready,
        backfilling=is_backfilling(connection),
        latest_complete_day=first.latest_complete_day,
        as_of=first.as_of,
        stale=stale,
        messages=messages,
        eligible_funds=first.eligible_funds,
        cleaning_notes=last.result.cleaning_notes if last else {},
        workers=jobs.count_workers(connection),
        worker_needed=no_worker is not None,
        updates_paused_until=paused,
        models=first.models,
        groups=groups,
        sources=sources,
        running=running,
        last_update=last,
    )


def _source(health: SourceHealth, today: date, running: Job | None) -> Source:
    newest = health.newest_day or (health.changed_at.date() if health.changed_at else None)
    is_behind = not newest or is_stale(newest, today)
    loading = is_behind and not health.failing_since and _is_being_read(health, today, running)
    return Source(**asdict(health) | {"newest_day": newest}, loading=loading, stale=is_behind and not loading)


def _is_being_read(health: SourceHealth, today: date, running: Job | None) -> bool:
    """A source that was asked lately and gave nothing does not count, or each hourly update would silence its alarm."""
    if running is None or running.kind != jobs.Kind.UPDATE:
        return False
    if health.checked_at is None or is_stale(health.checked_at.date(), today):
        return True
    return health.changed_at is not None and health.changed_at >= running.queued_at
