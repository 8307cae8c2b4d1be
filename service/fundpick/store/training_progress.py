"""How far training has got, for the service's status."""

import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.quant.vocabulary import ModelKey
from fundpick.store.jobs import CATCH_UP_KINDS, UNFINISHED, gave_way
from fundpick.store.tables.jobs import jobs
from fundpick.store.tables.models import versions
from fundpick.store.versions import of_model


def rejected_newest(connection: Connection, key: ModelKey) -> str | None:
    """Return the name of a model's newest version, if it failed its gates."""
    query = sa.select(versions.c.version, versions.c.failed_gates).filter_by(**vars(key))
    order = versions.c.definition.desc(), versions.c.cutoff.desc(), versions.c.revision.desc()
    newest = connection.execute(query.order_by(*order).limit(1)).first()
    return newest.version if newest and newest.failed_gates else None


def is_backfilling(connection: Connection) -> bool:
    """Return whether the last update left past versions for later, or an unfinished one has begun on them.

    It has begun once it has trained a past version, or a model's first version, which past ones follow.
    """
    other = versions.alias()
    same_model = of_model(other, versions.c), other.c.definition == versions.c.definition
    is_first = ~sa.exists().where(*same_model, other.c.cutoff < versions.c.cutoff)
    begun = sa.select(sa.func.min(jobs.c.queued_at)).where(
        jobs.c.kind.in_(CATCH_UP_KINDS), jobs.c.state.in_(UNFINISHED)
    )
    found = sa.exists().where(versions.c.trained_at >= begun.scalar_subquery(), versions.c.backfilled | is_first)
    return bool(gave_way(connection) or connection.scalar(sa.select(found)))
