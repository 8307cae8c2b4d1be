"""A store from an earlier release held only equity funds. Its next update reads the files again."""

import json
import shutil
from dataclasses import replace
from datetime import date

import pytest

from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.ingest.holes import holes
from fundpick.quant.vocabulary import Group
from fundpick.simulator import Reply
from fundpick.sources.registry import PATHS
from fundpick.store import source_files
from fundpick.store.database import upgrade
from fundpick.store.groups import groups_on
from tests.pipeline.small_sources import (
    BONDS,
    EQUITY,
    QUOTE_HEADER,
    TODAY,
    class_row,
    interval,
    quote,
    small_sources,
    table,
    text,
)

CVM_IS_DOWN = {"cvm_url": "http://127.0.0.1:9/cvm"}
LEFT = "22333444000155"  # It was an equity fund until it adapted.
AS_RELEASED = {
    "funds": f"SELECT *, 1 AS serial FROM funds WHERE id <> '{BONDS}'",
    "fund_facts": f"SELECT * FROM fund_facts WHERE fund_id <> '{BONDS}' OR attribute = 'fund_class'",
    "quote_months": f"SELECT * FROM quote_months WHERE fund_id <> '{BONDS}'",
    "benchmarks": "TABLE benchmarks",
    # EQUITY stands for a fund that became equity after a file was read, and has had its rows since.
    "source_files": f"SELECT *, 1 AS last_serial, '{EQUITY} {BONDS}' AS other_funds FROM source_files",
}


@pytest.fixture
def sources(new_settings, tmp_path):
    with small_sources(new_settings, tmp_path / "served") as sources:
        sources.put_classes([class_row(EQUITY), class_row(BONDS, "Renda Fixa"), class_row(LEFT, "Multimercado")])
        sources.put_history(classe=[interval(fund, "CLASSE", "Ações", "2010-01-04") for fund in (EQUITY, LEFT)])
        sources.put(PATHS["terms"], table("extrato_fi.csv", {"CNPJ_FUNDO_CLASSE": BONDS, "TAXA_ADM": "1.5"}))
        sources.ingest()
        yield sources


def upgrade_from(sources, revision="0009"):
    """Leave in the database what that release would have stored, and migrate it. Return what a new store holds."""
    whole = sources.data()
    rows = {name: sources.sql(f"SELECT json_agg(t) FROM ({query}) AS t")[0][0] for name, query in AS_RELEASED.items()}
    with sources.run.database.writing() as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        upgrade(connection, revision)
        for name, own in rows.items():
            insert = f"INSERT INTO {name} SELECT * FROM json_populate_recordset(NULL::{name}, %s)"
            connection.exec_driver_sql(insert, (json.dumps(own),))
    sources.run.database.engine.dispose()  # Its connections have prepared statements for the old tables.
    sources.run.database.migrate()
    return whole


def blocked_by(sources, group):
    with sources.run.database.reading() as connection:
        return holes(connection, sources.run.settings.first_day, group)


@pytest.mark.parametrize("revision", ["0003", "0009"])
def test_the_cache_is_read_again_without_cvm_and_a_users_corrections_stay(sources, tmp_path, revision):
    (path := tmp_path / "mine.csv").write_bytes(
        text(QUOTE_HEADER, *(quote(fund, "2024-01-02", 7) for fund in (EQUITY, BONDS)))
    )
    sources.load(path)
    whole = upgrade_from(sources, revision)
    with sources.run.database.reading() as connection:
        assert groups_on(connection, [EQUITY, LEFT], date(2023, 1, 2)) == {EQUITY: "equity", LEFT: "equity"}
        assert groups_on(connection, [EQUITY, LEFT], TODAY) == {EQUITY: "equity"}
    assert blocked_by(sources, Group.EQUITY) == [] != blocked_by(sources, Group.BONDS)

    sources.ingest(**CVM_IS_DOWN)
    assert sources.data() == whole
    assert blocked_by(sources, Group.BONDS) == []
    assert sources.ingest().files == []


def test_lost_copies_are_downloaded_and_a_month_that_cannot_be_had_is_named_but_does_not_block_equity(sources):
    whole = upgrade_from(sources)
    shutil.rmtree(sources.run.settings.cache_folder)
    assert sources.ingest(**CVM_IS_DOWN).errors[-1].startswith("inf_diario_fi_202401.zip to inf_diario_fi_202403.zip")
    assert blocked_by(sources, Group.EQUITY) == []

    sources.server.fail("202402", Reply(500))
    named = sources.ingest().errors[-1]
    assert named.startswith("inf_diario_fi_202402.zip: only equity funds' quotes are stored")
    assert blocked_by(sources, Group.EQUITY) == [] and named in blocked_by(sources, Group.BONDS)

    sources.load(*sources.server.folder.rglob("*202402.zip"))
    assert blocked_by(sources, Group.BONDS) == []
    sources.server.faults.clear()
    assert sources.ingest().errors == []
    assert sources.data() == whole


def test_an_interrupted_reading_goes_on_where_it_stopped_and_shows_its_progress(sources, monkeypatch):
    whole = upgrade_from(sources)
    record, recorded, steps = source_files.record_reread, [], []

    def die_once_per_file(connection, name):
        record(connection, name)
        recorded.append(name)
        if recorded.count(name) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(source_files, "record_reread", die_once_per_file)
    run = replace(sources.run, progress=lambda *step: steps.append(step))
    for _ in range(7):
        with pytest.raises(KeyboardInterrupt):
            ingest_sources(run)
    assert ingest_sources(run).errors == []
    assert sources.data() == whole
    assert {total for step, _, total in steps if step.startswith("Reading cached quotes")} == {3, 2, 1}
