"""Promotion and rollback by hand."""

from datetime import date, datetime

from sqlalchemy import Connection

from fundpick.errors import Conflict, UnusableModel
from fundpick.pipeline.predict import LoadedVersion, model_of
from fundpick.pipeline.publish import PROMOTIONS_LOCK, publish
from fundpick.pipeline.run import Run
from fundpick.store.database import lock_until_commit
from fundpick.store.predictions import newest_scored_day
from fundpick.store.versions import (
    Cause,
    StoredVersion,
    attempts,
    live_version,
    log_promotion,
    read_promotable,
    set_file_fault,
)


def first_day_for(connection: Connection, version: StoredVersion) -> date:
    """Return the day from which a version that goes live now answers. Earlier days keep the answers that they had."""
    return max(version.cutoff, newest_scored_day(connection, version.key, version.definition))


def promote(run: Run, name: str, cause: Cause, asked_at: datetime) -> None:
    """Make a version live, and publish its edition of the current list."""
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
        tried = attempts(connection, version.key, version.definition)
        if tried[max(tried)][0].trained_at > asked_at:
            raise Conflict(
                f"A new quarter's version came after this request to promote {name}. Ask again if it stands."
            )
        set_file_fault(connection, name, None)
        if live_version(connection, version.key) != name:
            log_promotion(connection, version, first_day_for(connection, version), cause, backfilled=False)
            publish(run, connection, LoadedVersion(version, model))
