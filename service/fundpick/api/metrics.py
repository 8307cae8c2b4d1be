"""Prometheus metrics. All but the requests' are read from the database, so any replica gives the same."""

from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from fundpick.answers.operations.groups import GroupStatus
from fundpick.answers.operations.models import LiveModel
from fundpick.answers.operations.status import Source, Status, status
from fundpick.answers.reading import read_answer
from fundpick.api.service import Service
from fundpick.errors import DatabaseUnavailable
from fundpick.store import jobs
from fundpick.store.jobs import Kind, State

_BUCKETS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.3, 1, 3, 10)
_OF_SOURCE: dict[str, tuple[str, Callable[[Source], object]]] = {
    "source_newest_day_timestamp_seconds": ("The newest day in a source's data.", lambda s: s.newest_day),
    "source_stale": ("The source has given nothing new for over five business days.", lambda s: s.stale),
    "source_failing": (
        "The source's last fetch failed, or its file was refused.",
        lambda s: s.failing_since is not None,
    ),
}
_OF_GROUP: dict[str, tuple[str, Callable[[GroupStatus], object]]] = {
    "group_ready": ("The group's default picks exist.", lambda g: g.ready),
    "group_stale": ("The group has picks, and they are over five business days late.", lambda g: g.stale),
    "latest_complete_day_timestamp_seconds": ("The group's latest complete day.", lambda g: g.latest_complete_day),
    "eligible_funds": ("The number of eligible funds on the newest day that had any.", lambda g: g.eligible_funds),
}
_OF_MODEL: dict[str, tuple[str, Callable[[LiveModel], object]]] = {
    "model_age_days": ("Days since the live version's cutoff.", lambda m: m.age_days),
    "model_as_of_timestamp_seconds": ("The newest day that the live version has scored.", lambda m: m.as_of),
    "model_file_unusable": (
        "The live version's file is missing, altered or unreadable.",
        lambda m: m.file_fault is not None,
    ),
    "model_successor_rejected": ("A newer version failed its gates.", lambda m: m.rejected_successor is not None),
    "input_drift": ("The median population stability index of the features against training.", lambda m: m.drift),
    "rank_ic": (
        "The mean realised rank IC of the recipe and horizon, backfill included.",
        lambda m: m.evidence.rank_ic,
    ),
    "evidence_months": ("Matured months behind the rank IC.", lambda m: m.evidence.months),
    "evidence_harmful": ("The verdict on the picks is `harmful`.", lambda m: m.evidence.verdict == "harmful"),
}


def metrics_registry(service: Service) -> tuple[CollectorRegistry, Histogram]:
    """Return the Prometheus registry and its histogram of request latency."""
    registry = CollectorRegistry()
    registry.register(_DatabaseCollector(service))
    labels = ["method", "route", "status"]
    return registry, Histogram(
        "fundpick_request_seconds", "Time to answer.", labels, registry=registry, buckets=_BUCKETS
    )


class _DatabaseCollector(Collector):
    def __init__(self, service: Service) -> None:
        self.service = service

    def collect(self) -> Iterator[Metric]:
        try:
            with self.service.database.reading() as connection:
                found = [
                    *_of_status(read_answer(connection, status, self.service.today(), self.service.settings)),
                    *_of_jobs(connection),
                ]
        except DatabaseUnavailable:
            found = []
        yield _gauge("database_up", "Postgres answered this scrape.", [], {(): bool(found)})
        interval = self.service.settings.update_interval
        yield _gauge("update_interval_seconds", "The configured time between updates.", [], {(): interval})
        yield from found


def _gauge(name: str, meaning: str, labels: list[str], values: dict[Any, Any]) -> Metric:
    """Make a gauge. Days and times become Unix times, and a value of None is left out."""
    gauge = GaugeMetricFamily(f"fundpick_{name}", meaning, labels=labels)
    for key, value in values.items():
        if type(value) is date:
            value = datetime.combine(value, time(), UTC)
        if value is not None:
            gauge.add_metric(key, value.timestamp() if isinstance(value, datetime) else float(value))
    return gauge


def _of_status(now: Status) -> Iterator[Metric]:
    for name, meaning, value in [
        ("ready", "The default picks exist.", now.ready),
        ("stale", "A live model's newest answers are over five business days old, or there are none.", now.stale),
        ("backfilling", "Past versions are still being filled in.", now.backfilling),
        ("simulated", "The market is invented.", now.simulated),
        ("workers", "The number of workers that are running.", now.workers),
        ("worker_needed", "No worker is running, although work is waiting or overdue.", now.worker_needed),
        ("updates_paused", "Scheduled updates are paused after three crashes.", now.updates_paused_until is not None),
        (
            "blockers",
            "Reasons the last update could not train or predict.",
            len(now.last_update.result.blockers) if now.last_update else 0,
        ),
    ]:
        yield _gauge(name, meaning, [], {(): value})
    notes = {(note,): count for note, count in now.cleaning_notes.items()}
    yield _gauge("rows_set_aside", "Rows of widely held funds that cleaning set aside or linked.", ["reason"], notes)

    for name, (meaning, of_source) in _OF_SOURCE.items():
        yield _gauge(name, meaning, ["source"], {(source.source,): of_source(source) for source in now.sources})
    for name, (meaning, of_group) in _OF_GROUP.items():
        yield _gauge(name, meaning, ["group"], {(group.group,): of_group(group) for group in now.groups})
    models = [model for group in now.groups for model in group.models]
    for name, (meaning, of_model) in _OF_MODEL.items():
        values = {(model.group, model.recipe, model.horizon, model.version): of_model(model) for model in models}
        yield _gauge(name, meaning, ["group", "recipe", "horizon", "version"], values)


def _of_jobs(connection: Connection) -> Iterator[Metric]:
    counts = jobs.count_jobs(connection)
    ended = CounterMetricFamily("fundpick_jobs", "Jobs that have ended.", labels=["kind", "state"])
    for kind in Kind:
        for state in (State.SUCCEEDED, State.FAILED, State.STOPPED, State.CRASHED):
            ended.add_metric([kind, state], counts[kind, state])
    yield ended
    yield _gauge(
        "jobs_queued",
        "Jobs that wait for a worker.",
        ["kind"],
        {(kind,): counts[kind, State.QUEUED] for kind in Kind},
    )
    succeeded = (jobs.newest(connection, [kind], [State.SUCCEEDED]) for kind in Kind)
    times = {(job.kind,): (job.started_at, job.finished_at) for job in succeeded if job}
    seconds = {kind: (end - start).total_seconds() for kind, (start, end) in times.items() if start and end}
    yield _gauge("job_duration_seconds", "How long the last successful job took.", ["kind"], seconds)
    ends = {kind: end for kind, (_, end) in times.items()}
    yield _gauge("job_last_success_timestamp_seconds", "When the last successful job ended.", ["kind"], ends)
