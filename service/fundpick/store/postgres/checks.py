"""Asks a database of any schema, or of none, whether fundpick can use it."""

import sqlalchemy as sa
from sqlalchemy import Connection

from fundpick.errors import InvalidInput
from fundpick.store.database import newest_revision, schema_revision

OLDEST_POSTGRES = 15


def check_server(connection: Connection) -> str:
    """Describe the server and its schema, or raise if an update could not run on them."""
    version, may_create, is_replica = connection.exec_driver_sql(
        "SELECT current_setting('server_version_num')::int / 10000,"
        " coalesce(has_schema_privilege(current_schema(), 'CREATE'), false), pg_is_in_recovery()"
    ).one()
    if version < OLDEST_POSTGRES:
        raise InvalidInput(f"This is Postgres {version}, and fundpick needs {OLDEST_POSTGRES} or newer")
    if is_replica or not may_create:
        raise InvalidInput("This role may not create tables here. Use a primary server, and the database's owner")
    if (current := schema_revision(connection)) is None:
        return f"Postgres {version} answers. The first start will make its tables."
    upgrade = "" if current == newest_revision(current) else ", which the next start will upgrade"
    return f"Postgres {version} answers, with schema {current}{upgrade}."


def newest_model_file(connection: Connection) -> str | None:
    if not connection.scalar(sa.text("SELECT to_regclass('versions')")):
        return None
    newest = "SELECT file FROM versions WHERE file IS NOT NULL ORDER BY trained_at DESC LIMIT 1"
    file: str | None = connection.scalar(sa.text(newest))
    return file
