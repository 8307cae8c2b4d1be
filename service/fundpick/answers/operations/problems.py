"""What needs an operator's attention: one message for each cause, with its next step."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection

from fundpick.answers.base import Message
from fundpick.store import jobs
from fundpick.store.source_files import PROVIDERS, REGISTRY, SourceHealth
from fundpick.texts import catalogue, text

_SERIES = {REGISTRY: "CVM (cadastro)", "cdi": "BCB (CDI)", "selic": "BCB (Selic)"}


def update_problems(connection: Connection, sources: Sequence[SourceHealth]) -> list[Message]:
    """Return why updates fail or stop short. What only follows from a failing source is left out."""
    failing = [source for source in sources if source.failing_since]
    messages = _failing_sources(failing)
    if paused := jobs.paused_until(connection):
        return [*messages, Message.of("updates_paused", crashes=jobs.MAX_CRASHES, until=paused.date())]
    if not (last := jobs.last_update(connection)):
        return messages

    if all(source.newest_day or source.changed_at for source in failing):  # Otherwise their data is what is missing.
        messages += [Message.of("update_blocked", cause=blocker) for blocker in _blockers(last.result)]
    # The errors of ingest come first. A failing source or a blocker has told of them already.
    if errors := last.errors[last.result.get("ingest_errors", 0) if messages else 0 :]:
        messages.append(Message.of("update_failed", job=last.id, cause=errors[0].rstrip(".")))
    return messages


def _blockers(result: dict[str, Any]) -> list[str]:
    """A blocker is stored in English. Where it is one of the groups' lacks, the catalogue words it for the reader."""
    lacks = [lack for group in result.get("groups", {}).values() for lack in group["lacks"]]
    worded = {text(lack["code"], lack["values"], "en"): text(lack["code"], lack["values"]) for lack in lacks}
    return [worded.get(blocker, blocker) for blocker in result.get("blockers", [])]


def _failing_sources(failing: Sequence[SourceHealth]) -> list[Message]:
    """Providers that cannot be reached share one message, since the cause is then often this machine's network."""
    unreachable: dict[str, date] = {}
    others: dict[str, Message] = {}
    for source in failing:
        assert source.failing_since and source.error
        provider, since = PROVIDERS[source.source], source.failing_since.date()
        if source.unreachable:
            unreachable.setdefault(provider, since)
        else:
            cause = source.error.rstrip(".")
            message = Message.of(
                "source_failing", source=provider, since=since, cause=cause, setting=_setting(provider)
            )
            others.setdefault(provider, message)
    messages = [message for provider, message in others.items() if provider not in unreachable]
    if unreachable:
        names, since = ", ".join(unreachable), min(unreachable.values())
        settings = ", ".join(map(_setting, unreachable))
        messages.insert(0, Message.of("sources_unreachable", sources=names, since=since, settings=settings))
    return messages


def _setting(provider: str) -> str:
    return f"FUNDPICK_{provider}_URL"


def frozen_sources(stale: Iterable[tuple[str, date]], sources: Sequence[SourceHealth]) -> list[Message]:
    """Return one message for each provider that answers but has nothing new. `stale` gives each source's newest day."""
    failing = {PROVIDERS[source.source] for source in sources if source.failing_since}
    messages: dict[str, Message] = {}
    for source, day in stale:
        if (provider := PROVIDERS[source]) not in failing:
            messages.setdefault(provider, Message.of("source_frozen", source=_SERIES.get(source, provider), since=day))
    return list(messages.values())


def missing_worker(connection: Connection, update_interval: float) -> Message | None:
    """Having no worker is a problem only when work is waiting or overdue, since updates may also come from cron."""
    if jobs.count_workers(connection):
        return None
    if waiting := jobs.unattended(connection):
        return Message.of("job_unattended", job=waiting[0].id, kind=waiting[0].kind)
    last = jobs.last_update(connection)
    if not last or not last.finished_at or jobs.running(connection):
        return None
    if (jobs.now(connection) - last.finished_at).total_seconds() > 2 * update_interval:
        return Message.of("update_overdue", since=last.finished_at.date())
    return None


def progress_without_picks(connection: Connection) -> Message:
    if running := jobs.running(connection):
        return Message.of(
            "update_running", step=_step_name(running.step or "Starting"), done=running.done, total=running.total or 1
        )
    if not (last := jobs.last_update(connection)):
        return Message.of("no_update_yet")
    if rejected := last.result.get("rejected"):
        version, gates = next(iter(rejected.items()))
        return Message.of("first_version_rejected", version=version, gates="; ".join(gates))
    return Message.of("no_version_yet")


def _step_name(step: str) -> str:
    """Put a job's step in the reader's language. What follows its colon names a model or a group, and stays."""
    words, colon, subject = step.partition(":")
    codes = (code for code, texts in catalogue().items() if code.startswith("ui.step.") and texts["en"] == words)
    return next(map(text, codes), words) + colon + subject
