"""Promotion and rollback by hand."""

from datetime import date, datetime

from sqlalchemy import Connection

from fundpick.errors import Conflict, UnusableModel
from fundpick.pipeline.predict import model_of, score
from fundpick.pipeline.run import Run
from fundpick.store.database import lock_until_commit
from fundpick.store.predictions import scoring_as_of
from fundpick.store.versions import Version, attempts, live_version, log_promotion, read_promotable, set_file_fault

# This lock is held while the promotion log is read and acted on, so that the newest day always has its answer.
PROMOTIONS_LOCK = "promotions"


def newest_answered_day(connection: Connection, version: Version) -> date:
    scoring = scoring_as_of(connection, version.recipe, version.horizon)
    return scoring.day if scoring else date.min


def promote(run: Run, name: str, reason: str, actor: str, asked_at: datetime) -> None:
    """Make a version live from the newest answered day on. Earlier days keep their answers."""
    with run.database.reading() as connection:
        version = read_promotable(connection, name)
    try:
        model = model_of(run, version)
    except UnusableModel as error:
        with run.database.writing() as connection:
            set_file_fault(connection, name, str(error))
        raise UnusableModel(f"{error}. `fundpick train --retrain --version {name}` makes its successor live.") from None
    with run.database.writing() as connection:
        lock_until_commit(connection, PROMOTIONS_LOCK)
        tried = attempts(connection, version.recipe, version.horizon, version.definition)
        if tried[max(tried)][0].trained_at > asked_at:
            raise Conflict(
                f"A new quarter's version came after this request to promote {name}. Ask again if it stands."
            )
        set_file_fault(connection, name, None)
        if live_version(connection, version.recipe, version.horizon) != name:
            since = max(version.cutoff, newest_answered_day(connection, version))
            log_promotion(connection, version, since, reason, actor, backfilled=False)
            score(run, connection, version, model)
