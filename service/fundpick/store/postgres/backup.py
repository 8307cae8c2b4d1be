"""One zip holding a snapshot of the database and the model files it names.

Tables travel as binary COPY and the schema comes from the migrations, so no `pg_dump` is needed, an archive moves
between Postgres versions, and restoring one runs no SQL of its choosing.
"""

import hashlib
import shutil
import zlib
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import psycopg
import sqlalchemy as sa
from psycopg import sql
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from fundpick.errors import Conflict, InvalidInput, NotFound, RefusedFile
from fundpick.files import whole_file
from fundpick.store.database import MIGRATIONS, Database, lock_until_commit, schema_revision, upgrade
from fundpick.store.events import log_restore
from fundpick.store.postgres.frames import driver

CHUNK = 1 << 20
MANIFEST = "manifest.json"
NOT_BACKED_UP = ("alembic_version", "changed_months")  # A restore fills these through its migrations and triggers.


class Manifest(BaseModel, frozen=True):
    format: Literal[1] = 1
    taken_at: datetime
    revision: str = Field(pattern=r"^\d+$")  # This is the schema's revision.
    columns: dict[str, list[str]]  # This maps each table to its columns.
    rows: int
    models: list[Annotated[str, Field(pattern=r"^\w[\w.-]*$")]]
    models_left_out: list[str]  # These were missing or altered when the backup was taken.


def back_up(database: Database, models_folder: Path, path: Path) -> Manifest:
    """Write a backup. The service may be running, as the tables are one snapshot and model files never change."""
    if path.exists():
        raise Conflict(f"{path} exists already. Give the backup another name.")
    try:
        with (
            database.reading() as connection,
            whole_file(path) as file,
            ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            return _write_archive(connection, models_folder, archive)
    except OSError as error:
        raise InvalidInput(f"Cannot write the backup {path}: {error}") from None


def _write_archive(connection: Connection, models_folder: Path, archive: ZipFile) -> Manifest:
    revision, tables = schema_revision(connection), _tables(connection)
    if not revision or not _holding_rows(connection, tables):
        raise NotFound("The database is empty, so there is nothing to back up. Check FUNDPICK_DATA_DIR or the URL.")
    columns = {name: table.columns.keys() for name, table in tables.items()}
    cursor, rows = driver(connection).cursor(), 0
    for name in tables:
        with archive.open(f"tables/{name}", "w", force_zip64=True) as member:
            with cursor.copy(_copy(name, columns[name], "TO STDOUT")) as copy:
                member.writelines(copy)
            rows += cursor.rowcount

    kept, left_out = [], []
    files = sa.text("SELECT file, checksum FROM versions WHERE file IS NOT NULL ORDER BY file")
    for name, checksum in connection.execute(files).all() if "versions" in tables else []:
        if _checksum(models_folder / name) == checksum:
            archive.write(models_folder / name, f"models/{name}", ZIP_STORED)
            kept.append(name)
        else:
            left_out.append(name)

    taken_at = connection.execute(sa.select(sa.func.now())).scalar_one()
    manifest = Manifest(
        taken_at=taken_at, revision=revision, columns=columns, rows=rows, models=kept, models_left_out=left_out
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return manifest


def restore(database: Database, models_folder: Path, path: Path) -> Manifest:
    """Fill an empty database and bring it to the newest schema. A failure leaves it empty."""
    with ExitStack() as opened:
        try:
            archive = opened.enter_context(ZipFile(path))
            manifest = _checked_manifest(archive)
        except FileNotFoundError:
            raise RefusedFile(str(path), "no such file") from None
        except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error) as error:
            cause = str(error).partition("\n")[0]
            raise RefusedFile(str(path), f"damaged, or not a fundpick backup ({cause})") from None
        if not any(MIGRATIONS.glob(f"versions/{manifest.revision}_*.py")):
            raise RefusedFile(str(path), f"has schema {manifest.revision}, from a newer fundpick. Upgrade fundpick.")

        try:
            with database.writing() as connection, ExitStack() as undo:
                _load_tables(connection, archive, manifest)
                log_restore(connection, manifest.taken_at.date())
                # Files go first, so that no committed version lacks its own.
                for name in manifest.models:
                    if _place_model(archive, name, models_folder):
                        undo.callback((models_folder / name).unlink)
                undo.pop_all()
        except (psycopg.DataError, psycopg.IntegrityError, psycopg.ProgrammingError) as error:
            raise RefusedFile(str(path), f"Postgres refused its rows ({error.diag.message_primary})") from None
        except OSError as error:
            raise InvalidInput(f"Cannot write model files in {models_folder}: {error}") from None
        return manifest


def _checked_manifest(archive: ZipFile) -> Manifest:
    manifest = Manifest.model_validate_json(archive.read(MANIFEST))
    for name in [f"tables/{name}" for name in manifest.columns] + [f"models/{name}" for name in manifest.models]:
        with archive.open(name) as member:
            while member.read(CHUNK):  # The checksum is compared when the end is reached.
                pass
    return manifest


def _load_tables(connection: Connection, archive: ZipFile, manifest: Manifest) -> None:
    lock_until_commit(connection, "migrations")
    for table in (existing := _tables(connection)).values():
        driver(connection).execute(sql.SQL("LOCK {} IN EXCLUSIVE MODE").format(sql.Identifier(table.name)))
    advice = "Stop the service, and restore with a new FUNDPICK_DATA_DIR or into a newly created database."
    if filled := _holding_rows(connection, existing):
        raise Conflict(f"The database is not empty: {filled} has rows. {advice}")
    if (revision := schema_revision(connection)) and revision > manifest.revision:
        raise Conflict(f"The database has schema {revision} already, and the backup {manifest.revision}. {advice}")

    upgrade(connection, manifest.revision)
    for name, table in _tables(connection).items():
        if name not in manifest.columns:
            continue
        statement = _copy(name, manifest.columns[name], "FROM STDIN")
        with archive.open(f"tables/{name}") as member, driver(connection).cursor().copy(statement) as copy:
            shutil.copyfileobj(member, copy, CHUNK)
        for column in table.columns:
            if column.identity:
                sequence = sa.func.pg_get_serial_sequence(name, column.name)
                connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))
        driver(connection).execute(sql.SQL("ANALYZE {}").format(sql.Identifier(name)))
    upgrade(connection, "head")


def _place_model(archive: ZipFile, name: str, folder: Path) -> bool:
    """Write a model file and return whether it is new. An equal one, as an interrupted restore leaves, is kept."""
    content = archive.read(f"models/{name}")
    if (folder / name).exists():
        if (folder / name).read_bytes() != content:
            raise Conflict(f"{folder / name} differs from the backup's. Restore with an empty FUNDPICK_MODELS_DIR.")
        return False
    folder.mkdir(parents=True, exist_ok=True)
    with whole_file(folder / name) as file:
        file.write(content)
    return True


def _tables(connection: Connection) -> dict[str, sa.Table]:
    """Return the database's own tables, which may be an older schema's. Each comes after those it refers to."""
    metadata = sa.MetaData()
    metadata.reflect(connection)
    return {table.name: table for table in metadata.sorted_tables if table.name not in NOT_BACKED_UP}


def _holding_rows(connection: Connection, tables: dict[str, sa.Table]) -> str | None:
    return next((name for name in tables if connection.scalar(sa.select(tables[name].select().exists()))), None)


def _copy(table: str, columns: list[str], direction: Literal["TO STDOUT", "FROM STDIN"]) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) {} (FORMAT binary)").format(sql.Identifier(table), names, sql.SQL(direction))


def _checksum(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None
