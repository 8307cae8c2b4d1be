"""Connections, transactions, locks and migrations."""

import re
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
import sqlalchemy as sa
from sqlalchemy import Connection
lazy from alembic import command, config  # Alembic is slow to import, and rarely needed.

from fundpick.errors import DatabaseUnavailable, InvalidInput
from fundpick.settings import Settings
from fundpick.store.postgres.server import private_postgres, service_address

CHANGES = "fundpick_changes"  # On this channel, a commit tells API replicas to drop their caches.
# A wheel carries a copy of the migrations. An editable install reads them from the top of the checkout.
_PACKAGED = Path(__file__).parents[1] / "migrations"
MIGRATIONS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "migrations"
WAIT_SECONDS = 3  # The wait for a connection is short, so that an outage is answered quickly.


class Database:
    def __init__(self, url: str, statement_timeout: float = 0) -> None:
        """`url` is anything that libpq accepts. A time-out of zero seconds is none."""
        self.url = url.replace("postgresql+psycopg://", "postgresql://", 1)
        _check_address(self.url)
        self.statement_timeout = statement_timeout
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=self.connect,
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=10,
            pool_timeout=WAIT_SECONDS,
        )

    def connect(self) -> psycopg.Connection:
        """Open a connection outside the pool."""
        connection = psycopg.connect(
            self.url,
            connect_timeout=WAIT_SECONDS,
            tcp_user_timeout=WAIT_SECONDS * 1000 if self.statement_timeout else 0,
            client_encoding="utf8",
            application_name="fundpick",
        )
        # Compiling a query costs more than any of ours takes to run.
        connection.execute("SET jit = off; SET timezone = 'UTC'; SET datestyle = 'ISO'")
        connection.execute("SELECT set_config('statement_timeout', %s, false)", [f"{self.statement_timeout}s"])
        connection.commit()
        return connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open a read-only transaction that sees one state of the database, so that no answer mixes two."""
        with _named_failures(), self.engine.connect() as connection:
            yield connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            connection.commit()  # A rollback would make psycopg forget the statements that it has prepared.

    @contextmanager
    def writing(self, *, changes_answers: bool = True) -> Iterator[Connection]:
        """Open a transaction. Unless told otherwise, its commit makes API replicas drop their caches."""
        with _named_failures(), self.engine.begin() as connection:
            yield connection
            if changes_answers:
                announce(connection)

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[Callable[[], None] | None]:
        """Take an advisory lock. Give None if another process holds it and `wait` is false.

        Postgres frees it when its connection ends. The function that is given raises if that has happened.
        """
        with _named_failures(), self.connect() as connection:

            def check() -> None:
                with _named_failures():
                    connection.execute("SELECT 1")

            connection.autocommit = True
            function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
            row = connection.execute(f"SELECT {function}(%s)", [lock_key(name)]).fetchone()
            yield None if row == (False,) else check

    def ping(self) -> None:
        """Raise DatabaseUnavailable unless Postgres answers."""
        with self.reading() as connection:
            connection.execute(sa.select(1))

    async def changes(self) -> AsyncIterator[None]:
        """Yield once on starting to listen, and then for each commit that changes an answer, until Postgres is lost."""
        with suppress(psycopg.Error):
            connecting = psycopg.AsyncConnection.connect(
                self.url, autocommit=True, connect_timeout=WAIT_SECONDS, tcp_user_timeout=WAIT_SECONDS * 1000
            )
            async with await connecting as connection:
                await connection.execute(f"LISTEN {CHANGES}")
                yield
                while True:
                    async for _ in connection.notifies(timeout=1):
                        yield
                    await connection.execute("SELECT 1")  # A connection that died silently would hear nothing.

    def migrate(self) -> None:
        """Bring the schema up to date, once however many processes start together."""
        with self.writing(changes_answers=False) as connection:
            connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
            lock_until_commit(connection, "migrations")
            current = schema_revision(connection)
            if current != (newest := newest_revision(current)):
                upgrade(connection, newest)


def schema_revision(connection: Connection) -> str | None:
    exists = connection.scalar(sa.text("SELECT to_regclass('alembic_version')"))
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if exists else None


def newest_revision(current: str | None) -> str:
    """Return the revision to which a database is upgraded. One that is beyond it is refused."""
    newest = max(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    if current and current > newest:
        raise InvalidInput(f"The database has schema {current}, from a newer fundpick. Upgrade fundpick.")
    return newest


def upgrade(connection: Connection, revision: str) -> None:
    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(options, revision)


def _check_address(url: str) -> None:
    """The driver's own messages would quote the password, or the part of it that was taken for a host or a port."""
    with suppress(psycopg.ProgrammingError):
        parts = {name: str(value) for name, value in psycopg.conninfo.conninfo_to_dict(url).items()}
        host = parts.get("host", "")
        names = parts.get("dbname", "") + ("" if host.startswith("/") else host)
        if "@" not in names and re.fullmatch(r"[\d,]*", parts.get("port", "")):
            return
    raise InvalidInput(
        "FUNDPICK_DATABASE_URL must look like postgresql://user:password@host/name, "
        "with any @, / or % in the password percent-encoded."
    )


def announce(connection: Connection) -> None:
    """Once this transaction commits, every API replica drops its cache."""
    connection.exec_driver_sql(f"NOTIFY {CHANGES}")


def lock_key(name: str) -> int:
    return zlib.crc32(f"fundpick {name}".encode())


def lock_until_commit(connection: Connection, name: str) -> None:
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.literal(lock_key(name), sa.BigInteger))))


@contextmanager
def _named_failures() -> Iterator[None]:
    try:
        yield
    except sa.exc.TimeoutError:
        raise DatabaseUnavailable.of("service_busy") from None
    except (sa.exc.OperationalError, psycopg.OperationalError) as error:
        cause = getattr(error, "orig", error)
        # The driver's words may give the server's address, so the API shows the catalogue's text in their place.
        failure = DatabaseUnavailable("Postgres failed: " + str(cause).partition("\n")[0])
        failure.code = "query_too_slow" if isinstance(cause, psycopg.errors.QueryCanceled) else "database_failed"
        failure.values = {}
        raise failure from error


def _link_models_folder(settings: Settings) -> None:
    """Point the default models folder at the configured one, if it does not exist.

    A command typed away from the `.env` file still opens this database. It would otherwise find every model missing.
    """
    default = settings.data_dir / "models"
    with suppress(FileExistsError):  # Another process may be starting too.
        if default.is_symlink() and not default.exists():
            default.unlink(missing_ok=True)
        if settings.models_dir and settings.models_dir.is_dir() and not default.exists():
            default.symlink_to(settings.models_dir.resolve())


@contextmanager
def open_database(settings: Settings, *, migrate: bool = True, statement_timeout: float = 0) -> Iterator[Database]:
    """Open the configured database, or else the private one, which runs for as long as any process has it open."""
    with ExitStack() as stack:
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        else:
            superuser_url = stack.enter_context(private_postgres(settings.data_dir))
            with _named_failures():
                url = service_address(superuser_url)
            _link_models_folder(settings)
        database = Database(url, statement_timeout)
        stack.callback(database.engine.dispose)
        if migrate:
            database.migrate()
        yield database
