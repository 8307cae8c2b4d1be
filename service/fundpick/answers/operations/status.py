"""The health of the whole service, in one answer."""

from dataclasses import asdict
from datetime import date, datetime

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, MarketAnswer, is_simulated
from fundpick.answers.evidence.reader import evidence_summary
from fundpick.answers.evidence.schemas import EvidenceSummary
from fundpick.answers.models.offered import offered_models
from fundpick.answers.operations.jobs import Job, last_update, newest_job, running_job, why_not_ready
from fundpick.quant.market.calendar import is_stale
from fundpick.quant.vocabulary import Horizon, RecipeName
from fundpick.settings import Settings
from fundpick.store.jobs import State, count_workers
from fundpick.store.predictions import Scoring, scoring_as_of
from fundpick.store.source_files import SourceHealth, source_health
from fundpick.store.tables.jobs import jobs
from fundpick.store.tables.models import versions
from fundpick.store.universes import universe_as_of
from fundpick.store.versions import read_version


class Source(Answer):
    source: str = Field(description="`cvm_quotes`, `cvm_registry`, `cdi`, `selic` or `ibovespa`.")
    newest_day: date | None = Field(description="Of its stored data; for the registry, the day it last changed.")
    stale: bool = Field(description="It has given nothing new for more than five business days, or ever.")
    checked_at: datetime | None
    changed_at: datetime | None
    failing_since: datetime | None
    error: str | None


class LiveModel(Answer):
    recipe: RecipeName
    horizon: Horizon
    version: str
    cutoff: date
    age_days: int = Field(description="Calendar days since its cutoff.")
    as_of: date = Field(description="The day of its newest answer.")
    drift: float | None = Field(description="That day's median population stability index against training.")
    file_fault: str | None = Field(description="Why its file may not be loaded. Stored answers are still served.")
    rejected_successor: str | None = Field(description="The newest version, if that failed its gates.")
    evidence: EvidenceSummary


class Status(MarketAnswer):
    ready: bool = Field(description="The default picks exist.")
    latest_complete_day: date | None
    stale: bool = Field(description="That day is more than five business days ago, or there is none.")
    problems: list[str] = Field(description="Whatever needs attention, in words. Empty when all is well.")
    eligible_funds: int
    cleaning_notes: dict[str, int] = Field(description="Rows of widely held funds set aside or linked, by reason.")
    workers: int = Field(description="Schedulers that are running.")
    models: list[LiveModel]
    sources: list[Source]
    running: Job | None
    last_update: Job | None


def status(connection: Connection, today: date, settings: Settings) -> Status:
    scorings = [scoring_as_of(connection, recipe.name, horizon) for recipe, horizon in offered_models(settings)]
    models = [_live_model(connection, scoring, today) for scoring in scorings if scoring]
    sources = [_source(health, today) for health in source_health(connection)]
    universe, last = universe_as_of(connection, None), last_update(connection)
    latest = universe.day if universe else last and last.result.latest_complete_day

    problems = [*last.result.blockers, *last.errors] if last else []
    if not scorings[0] and not problems:
        problems.append(f"There are no picks yet. {why_not_ready(connection)}")
    workers = count_workers(connection)
    if not workers and (waiting := newest_job(connection, jobs.c.state == State.QUEUED)):
        problems.append(f"Job {waiting.id} ({waiting.kind}) is queued, and no worker is running.")
    for source in sources:
        if source.failing_since:
            problems.append(f"{source.source} has been failing since {source.failing_since:%Y-%m-%d %H:%M} UTC.")
        if source.stale and source.newest_day:
            problems.append(f"{source.source} has given nothing new since {source.newest_day}.")
    for model in models:
        if model.file_fault:
            problems.append(f"{model.version} cannot score new days: {model.file_fault}.")
        if model.rejected_successor:
            problems.append(f"{model.rejected_successor} failed its gates, so {model.version} keeps serving.")
    return Status(
        simulated=is_simulated(connection),
        ready=scorings[0] is not None,
        latest_complete_day=latest,
        stale=not latest or is_stale(latest, today),
        problems=problems,
        eligible_funds=universe.fund_count if universe else 0,
        cleaning_notes=last.result.cleaning_notes if last else {},
        workers=workers,
        models=models,
        sources=sources,
        running=running_job(connection),
        last_update=last,
    )


def _source(health: SourceHealth, today: date) -> Source:
    newest = health.newest_day or (health.changed_at.date() if health.changed_at else None)
    return Source(**asdict(health) | {"newest_day": newest}, stale=not newest or is_stale(newest, today))


def _live_model(connection: Connection, scoring: Scoring, today: date) -> LiveModel:
    recipe, horizon = RecipeName(scoring.recipe), Horizon(scoring.horizon)
    query = sa.select(*versions.c["version", "failed_gates"]).filter_by(recipe=recipe, horizon=horizon)
    newest = connection.execute(query.order_by(versions.c.cutoff.desc(), versions.c.revision.desc()).limit(1)).one()
    return LiveModel(
        **asdict(scoring),
        age_days=(today - scoring.cutoff).days,
        as_of=scoring.day,
        file_fault=read_version(connection, scoring.version).file_fault,
        rejected_successor=newest.version if newest.failed_gates else None,
        evidence=evidence_summary(connection, scoring),
    )
