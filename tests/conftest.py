"""A real Postgres for every test, and settings that can reach nothing but loopback."""

import fcntl
import os
import shutil
import uuid
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import hypothesis
import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from fundpick.settings import Settings
from fundpick.simulator import Scenario, simulate, stand_in, write_market
from fundpick.store.database import Database, open_database
from fundpick.store.postgres.server import private_postgres
from tests.running import FIRST_DAY, LAST_DAY, run_job, serving

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
hypothesis.settings.load_profile("seeded")

CLOSED_PORT = "http://127.0.0.1:9"


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_outside():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("FUNDPICK_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """A folder that all the workers of one run see."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def once(shared_folder):
    """`once(name, build)`: the path that `build(path)` fills, in whichever worker asks for it first."""

    def get(name, build):
        path, done = shared_folder / name, shared_folder / f"{name}.done"
        with (shared_folder / f"{name}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                build(path)
                done.touch()
        return path

    return get


def administer(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


@pytest.fixture(scope="session")
def postgres(shared_folder, once):
    """The address of a server with a migrated database, `migrated`, to copy from. It never waits for the disk."""

    def prepare(_):
        administer(url, "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()", "CREATE DATABASE migrated")
        template = Database(make_conninfo(url, dbname="migrated"))
        template.migrate()
        template.engine.dispose()

    with private_postgres(shared_folder) as url:
        once("migrated", prepare)
        yield url


@pytest.fixture(scope="session")
def new_settings(postgres, tmp_path_factory):
    """`with new_settings(**overrides) as settings`: a database and a data folder of their own."""

    @contextmanager
    def new(template="migrated", **overrides):
        name = f"test_{uuid.uuid4().hex}"
        administer(postgres, f"CREATE DATABASE {name} TEMPLATE {template}")
        defaults = {f"{source}_url": f"{CLOSED_PORT}/{source}" for source in ("cvm", "bcb", "b3")}
        defaults |= {"database_url": make_conninfo(postgres, dbname=name), "data_dir": tmp_path_factory.mktemp("data")}
        try:
            yield Settings(_env_file=None, **(defaults | overrides))
        finally:
            administer(postgres, f"DROP DATABASE {name} WITH (FORCE)")

    return new


@pytest.fixture
def settings(new_settings):
    with new_settings() as settings:
        yield settings


@pytest.fixture
def database(settings):
    with open_database(settings) as database:
        yield database


@pytest.fixture(scope="session")
def reference():
    """Real data and independent results, kept beside the checkout. Tests that need them skip without."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data" / "real").is_dir():
        pytest.skip("the reference data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def simulation():
    hostile = {"name_suffixes": ("<script>alert(1)</script>", "=1+1"), "manager_names": ("<b>GESTÃO</b>", "=1+1")}
    return simulate(Scenario(FIRST_DAY, LAST_DAY, dirt=True, **hostile))


@pytest.fixture(scope="session")
def market_folder(simulation, once):
    return once("market", lambda folder: write_market(simulation, folder))


@pytest.fixture(scope="session")
def copies_of_store(postgres, new_settings, once):
    """Update a store on the market in `folder`, once in a run, and return a function that makes copies of it."""

    def get(name, folder, until=None, **common):
        common |= {"history_start": f"{FIRST_DAY:%Y-%m}"}

        def update(data_dir):
            administer(postgres, f"DROP DATABASE IF EXISTS {name}", f"CREATE DATABASE {name} TEMPLATE migrated")
            with stand_in(folder, until) as sources:
                own = {"database_url": make_conninfo(postgres, dbname=name), "data_dir": data_dir}
                assert run_job(Settings(_env_file=None, **own, **common, **sources.urls)).errors == []

        data_dir = once(name, update)

        @contextmanager
        def new(**overrides):
            with new_settings(name, **(common | overrides)) as settings:
                shutil.copytree(data_dir, settings.data_dir, dirs_exist_ok=True)
                yield settings

        return new

    return get


@pytest.fixture(scope="session")
def new_populated(copies_of_store, market_folder):
    """`with new_populated(**overrides) as settings`: a copy, free to change, of a store updated on `simulation`."""
    return copies_of_store("populated", market_folder)


@pytest.fixture(scope="session")
def new_early(copies_of_store, market_folder):
    """Like `new_populated`, for a store of `peer` alone that stops a day before its second quarter's cutoff."""
    return copies_of_store("early", market_folder, date(2024, 3, 27), recipes="peer")


@pytest.fixture(scope="session")
def populated(new_populated):
    """Shared, so only to be read."""
    with new_populated() as settings:
        yield settings


@pytest.fixture(scope="session")
def served(populated):
    with serving(populated) as client:
        yield client


@pytest.fixture(scope="session")
def mixed_simulation():
    """A small market with every group. Tests that need only equity use `simulation`, which costs less."""
    others = {"cash_funds": 30, "multimarket_funds": 30, "credit_funds": 8, "bond_funds": 4, "fx_funds": 2}
    return simulate(Scenario(FIRST_DAY, LAST_DAY, equity_funds=24, widely_held=1, **others))


@pytest.fixture(scope="session")
def mixed_folder(mixed_simulation, once):
    return once("mixed_market", lambda folder: write_market(mixed_simulation, folder))


@pytest.fixture(scope="session")
def new_mixed(copies_of_store, mixed_folder):
    """Like `new_populated`, for a store updated on `mixed_simulation`, with the recipe `peer` alone."""
    return copies_of_store("mixed", mixed_folder, recipes="peer")


@pytest.fixture(scope="session")
def mixed(new_mixed):
    """Shared, so only to be read."""
    with new_mixed() as settings:
        yield settings


@pytest.fixture(scope="session")
def served_mixed(mixed):
    with serving(mixed) as client:
        yield client


@pytest.fixture(name="serving", scope="session")
def _serving():
    return serving
