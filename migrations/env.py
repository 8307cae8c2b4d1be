"""Runs on fundpick's own connection, or, from the `alembic` command, on the configured database."""

import importlib
import pkgutil

from alembic import context
from sqlalchemy import Connection

from fundpick.settings import read_settings
from fundpick.store import tables
from fundpick.store.database import open_database


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=tables.metadata)
    with context.begin_transaction():
        context.run_migrations()


for module in pkgutil.iter_modules(tables.__path__):
    importlib.import_module(f"{tables.__name__}.{module.name}")

if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with open_database(read_settings(), migrate=False) as database, database.writing() as connection:
        run(connection)
