"""A real Postgres for every test, and settings that can reach nothing but loopback."""

import os
import shutil
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import hypothesis
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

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
def postgres(tmp_path_factory):
    """The address of a server with a migrated database, `migrated`, to copy from."""
    with private_postgres(tmp_path_factory.mktemp("postgres")) as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("CREATE DATABASE migrated")
        template = Database(make_conninfo(url, dbname="migrated"))
        template.migrate()
        template.engine.dispose()
        yield url


@pytest.fixture(scope="session")
def new_settings(postgres, tmp_path_factory):
    """`with new_settings(**overrides) as settings`: a database and a data folder of their own."""

    @contextmanager
    def new(template="migrated", **overrides):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(postgres, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        defaults = {f"{source}_url": f"{CLOSED_PORT}/{source}" for source in ("cvm", "bcb", "b3")}
        defaults |= {"database_url": make_conninfo(postgres, dbname=name), "data_dir": tmp_path_factory.mktemp("data")}
        try:
            yield Settings(_env_file=None, **(defaults | overrides))
        finally:
            with psycopg.connect(postgres, autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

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
def market_folder(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("market")
    write_market(simulation, folder)
    return folder


@contextmanager
def _copies_of_store(new_settings, folder, **common):
    """Update a store on the market in `folder`, and yield a function that makes copies of it."""
    with ExitStack() as stack:
        with stand_in(folder) as sources:
            original = stack.enter_context(new_settings(**common, **sources.urls))
            assert run_job(original).errors == []
        template = conninfo_to_dict(original.database_url.get_secret_value())["dbname"]

        @contextmanager
        def new(**overrides):
            with new_settings(template, **(common | overrides)) as settings:
                shutil.copytree(original.data_dir, settings.data_dir, dirs_exist_ok=True)
                yield settings

        yield new


@pytest.fixture(scope="session")
def new_populated(new_settings, market_folder):
    """`with new_populated(**overrides) as settings`: a copy, free to change, of a store updated on `simulation`."""
    with _copies_of_store(new_settings, market_folder, history_start=f"{FIRST_DAY:%Y-%m}") as new:
        yield new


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
def mixed_folder(mixed_simulation, tmp_path_factory):
    write_market(mixed_simulation, folder := tmp_path_factory.mktemp("mixed"))
    return folder


@pytest.fixture(scope="session")
def new_mixed(new_settings, mixed_folder):
    """Like `new_populated`, for a store updated on `mixed_simulation`, with the recipe `peer` alone."""
    with _copies_of_store(new_settings, mixed_folder, history_start=f"{FIRST_DAY:%Y-%m}", recipes="peer") as new:
        yield new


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
