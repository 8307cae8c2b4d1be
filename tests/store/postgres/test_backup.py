import hashlib
import json
import random
import zipfile
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from fundpick.errors import Conflict, InvalidInput, NotFound, RefusedFile
from fundpick.store.database import open_database
from fundpick.store.postgres import backup
from fundpick.store.postgres.backup import back_up, restore

MODELS = {"first.skops": b"one forest" * 50, "second.skops": b"another forest" * 50}
MARKET = r"""
INSERT INTO funds (id, name, management_fee) VALUES ('1', E'AÇÕES "x";\n\\.', 0.1::float + 0.2), ('2', '', NULL);
INSERT INTO benchmarks VALUES ('cdi', '2024-01-02', 'NaN');
"""
JOB = "INSERT INTO jobs (kind, arguments, actor, state) VALUES ('update', '{}', 'cli', 'succeeded')"
VERSION = """
INSERT INTO versions (
    version, recipe, horizon, cutoff, revision, backfilled, training_seconds, row_count, fund_count, first_month,
    last_month, class_limits, class_counts, parameters, inputs, importances, drift_reference, data_fingerprint,
    libraries, failed_gates, file, checksum, "group"
) VALUES (
    :file, 'peer', '3m', '2024-03-28', :revision, false, 1, 1, 1, '2024-01-01', '2024-01-01', '{}', '{}', '{}', '{}',
    '{}', '{}', '', '{}', '{}', :file, :checksum, 'equity'
)
"""


def contents(database):
    """Every row, but for the months' marks, which are random, and the events, to which a restore adds its own."""
    with database.reading() as connection:
        names = set(sa.inspect(connection).get_table_names()) - {"changed_months", "events"}
        return {name: sorted(connection.scalars(sa.text(f"SELECT t::text FROM {name} t"))) for name in names}


def rewritten(archive, path, change):
    """A well-formed zip whose members and manifest `change` has edited."""
    with zipfile.ZipFile(archive) as original, zipfile.ZipFile(path, "w") as copy:
        members = {name: original.read(name) for name in original.namelist()}
        manifest = json.loads(members["manifest.json"])
        change(members, manifest)
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            copy.writestr(name, content)
    return path


@pytest.fixture
def filled(database, settings):
    settings.models_folder.mkdir()
    with database.writing() as connection:
        connection.exec_driver_sql(MARKET + JOB)
        for revision, (name, content) in enumerate(MODELS.items()):
            (settings.models_folder / name).write_bytes(content)
            values = {"file": name, "revision": revision, "checksum": hashlib.sha256(content).hexdigest()}
            connection.execute(sa.text(VERSION), values)
    return database


@pytest.fixture
def archive(filled, settings, tmp_path):
    back_up(filled, settings.models_folder, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


@pytest.fixture
def new_database(new_settings):
    @contextmanager
    def new(template="template0"):
        with new_settings(template) as settings, open_database(settings, migrate=False) as database:
            yield database

    return new


@pytest.mark.parametrize("template", ["template0", "migrated"])
def test_a_restore_gives_the_same_rows_and_files(archive, filled, new_database, tmp_path, template):
    with new_database(template) as restored:
        restore(restored, tmp_path / "models", archive)
        assert contents(restored) == contents(filled)
        with restored.writing() as connection:
            assert connection.scalar(sa.text("SELECT nextval(pg_get_serial_sequence('jobs', 'id'))")) == 2
    assert {path.name: path.read_bytes() for path in (tmp_path / "models").iterdir()} == MODELS


def test_what_is_committed_during_a_backup_is_left_out_whole(filled, settings, new_database, tmp_path, monkeypatch):
    before, copy = contents(filled), backup._copy

    def commit_then_copy(*arguments):
        with filled.writing() as connection:
            connection.exec_driver_sql("DELETE FROM funds; DELETE FROM benchmarks")
        return copy(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(backup, "_copy", commit_then_copy)
        back_up(filled, settings.models_folder, tmp_path / "backup.zip")
    with new_database() as restored:
        restore(restored, tmp_path / "models", tmp_path / "backup.zip")
        assert contents(restored) == before != contents(filled)


def test_an_archive_of_an_older_schema_is_brought_up_to_date(new_database, database, tmp_path):
    with new_database() as old, new_database() as restored:
        with old.writing() as connection:
            options = Config(attributes={"connection": connection})
            options.set_main_option("script_location", str(backup.MIGRATIONS))
            command.upgrade(options, "0001")
            connection.exec_driver_sql(MARKET)
        assert back_up(old, tmp_path, tmp_path / "old.zip").revision == "0001"
        restore(restored, tmp_path, tmp_path / "old.zip")
        old.migrate()
        assert contents(restored) == contents(old)
    with pytest.raises(Conflict, match="and the backup 0001"):
        restore(database, tmp_path, tmp_path / "old.zip")


def test_a_database_with_rows_is_left_alone(archive, filled, tmp_path):
    before = contents(filled)
    with pytest.raises(Conflict, match="not empty"):
        restore(filled, tmp_path / "models", archive)
    assert contents(filled) == before and not (tmp_path / "models").exists()


def test_a_cut_or_a_flipped_bit_is_refused_or_harmless(archive, filled, new_database, tmp_path):
    whole, chance, refused = archive.read_bytes(), random.Random(0), 0
    damaged = [whole[:length] for length in (0, len(whole) // 2, len(whole) - 1)]
    for place in chance.sample(range(len(whole)), 12):
        damaged.append(whole[:place] + bytes([whole[place] ^ 1 << chance.randrange(8)]) + whole[place + 1 :])
    for number, content in enumerate(damaged):
        archive.write_bytes(content)
        with new_database() as restored:
            try:
                restore(restored, tmp_path / str(number), archive)
                assert contents(restored) == contents(filled)  # a zip has bytes that mean nothing, such as file times
            except RefusedFile:
                assert contents(restored) == {} and not (tmp_path / str(number)).exists()
                refused += 1
    assert refused > 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda members, manifest: members.pop("models/second.skops"), "damaged.*second.skops"),
        (lambda members, manifest: manifest.update(revision="9999"), "newer fundpick"),
        (lambda members, manifest: members.update({"tables/versions": b"text"}), "Postgres refused its rows"),
        (lambda members, manifest: manifest["columns"]["funds"].append("id); --"), "Postgres refused its rows"),
        (
            lambda members, manifest: (members.update({"models/../out": b""}), manifest.update(models=["../out"])),
            "not a fundpick backup",
        ),
    ],
)
def test_an_edited_archive_is_refused_whole(archive, new_database, tmp_path, change, cause):
    with new_database() as restored:
        with pytest.raises(RefusedFile, match=cause):
            restore(restored, tmp_path / "models", rewritten(archive, tmp_path / "edited.zip", change))
        assert contents(restored) == {}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.zip", "edited.zip"]


def test_another_model_of_the_same_name_is_never_overwritten(archive, new_database, tmp_path):
    (folder := tmp_path / "models").mkdir()
    (folder / "second.skops").write_bytes(b"someone else's")
    with new_database() as restored:
        with pytest.raises(Conflict, match=r"second\.skops differs"):
            restore(restored, folder, archive)
        assert contents(restored) == {}
    assert [path.read_bytes() for path in folder.iterdir()] == [b"someone else's"]


def test_missing_and_altered_model_files_are_named_and_left_out(filled, settings, tmp_path):
    (settings.models_folder / "first.skops").unlink()
    (settings.models_folder / "second.skops").write_bytes(b"altered")
    manifest = back_up(filled, settings.models_folder, tmp_path / "backup.zip")
    assert (manifest.models, manifest.models_left_out) == ([], list(MODELS))


def test_a_backup_is_private_and_replaces_nothing(archive, filled, settings):
    assert archive.stat().st_mode & 0o077 == 0
    with pytest.raises(Conflict, match="exists already"):
        back_up(filled, settings.models_folder, archive)
    with pytest.raises(InvalidInput, match="Cannot write the backup"):
        back_up(filled, settings.models_folder, archive.parent / "no folder" / "backup.zip")


def test_an_empty_database_gives_no_backup(database, tmp_path):
    with pytest.raises(NotFound, match="nothing to back up"):
        back_up(database, tmp_path, tmp_path / "backup.zip")
    assert not list(tmp_path.iterdir())
