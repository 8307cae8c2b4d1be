"""Promotion and rollback by hand."""

from datetime import date

from sqlalchemy import Connection, RowMapping

from fundpick.errors import UnusableModel
from fundpick.pipeline.predict import load_model, score
from fundpick.pipeline.run import Run
from fundpick.store.database import lock_until_commit
from fundpick.store.model_files import file_of
from fundpick.store.predictions import scoring_as_of
from fundpick.store.versions import live_version, log_promotion, read_promotable, set_file_fault

PROMOTIONS = "promotions"  # held while the log is read and acted on, so that the newest day always has its answer


def newest_answered_day(connection: Connection, version: RowMapping) -> date:
    scoring = scoring_as_of(connection, version["recipe"], version["horizon"])
    return scoring.day if scoring else date.min


def promote(run: Run, name: str, reason: str, actor: str) -> None:
    """Makes a version live from the newest answered day on. Earlier days keep their answers."""
    with run.database.reading() as connection:
        version = read_promotable(connection, name)
    try:
        model = load_model(run, file_of(version))
    except UnusableModel as error:
        with run.database.writing() as connection:
            set_file_fault(connection, name, str(error))
        raise
    with run.database.writing() as connection:
        lock_until_commit(connection, PROMOTIONS)
        set_file_fault(connection, name, None)
        if live_version(connection, version["recipe"], version["horizon"]) != name:
            since = max(version["cutoff"], newest_answered_day(connection, version))
            log_promotion(connection, version, since, reason, actor, backfilled=False)
            score(run, connection, version, model)
