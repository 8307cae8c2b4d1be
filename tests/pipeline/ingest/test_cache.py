import shutil
from datetime import date

import pytest

from fundpick.sources.archives import bundle
from fundpick.sources.quotes import monthly_path, yearly_path
from tests.pipeline.small_sources import (
    BONDS,
    EQUITY,
    QUOTE_HEADER,
    class_row,
    month_of_quotes,
    quote,
    small_sources,
    table,
    text,
)

MONTHS = [date(2024, month, 1) for month in (1, 2, 3)]


@pytest.fixture
def sources(new_settings, tmp_path):
    with small_sources(new_settings, tmp_path / "served") as sources:
        sources.ingest()
        yield sources


def copies(sources, pattern):
    return sorted(path.name for path in sources.run.settings.cache_folder.glob(pattern) if path.is_file())


def load(sources, name, body):
    (path := sources.server.folder / name).write_bytes(body)
    assert sources.load(path).errors == []


def test_a_new_version_of_a_local_file_replaces_its_copy_but_other_days_keep_theirs(sources):
    load(sources, "saturday.csv", text(QUOTE_HEADER, quote(BONDS, "2024-03-02", 7)))
    for version in (1, 2, 3):
        load(sources, f"sunday{version}.csv", text(QUOTE_HEADER, quote(BONDS, "2024-03-03", version)))
        rows = class_row(EQUITY, Denominacao_Social=version), class_row(BONDS, "Renda Fixa")
        load(sources, f"classes{version}.csv", table("registro_classe.csv", *rows))
    assert copies(sources, "local/**/*") == ["classes3.csv", "saturday.csv", "sunday3.csv"]
    assert len(list(sources.run.settings.cache_folder.glob("local/*/*"))) == 3
    assert sources.sql("SELECT quota FROM quotes WHERE day IN ('2024-03-02', '2024-03-03') ORDER BY day") == [
        (7,),
        (3,),
    ]


def test_a_years_file_replaces_the_copies_of_its_months(sources):
    load(sources, "march.csv", text(QUOTE_HEADER, quote(BONDS, "2024-03-02")))
    load(sources, "before.csv", text(QUOTE_HEADER, quote(BONDS, "2023-03-02")))
    shutil.rmtree((sources.server.folder / "cvm" / monthly_path(MONTHS[0])).parent)
    year = {f"{month}.csv": text(QUOTE_HEADER, *month_of_quotes(month)) for month in MONTHS}
    sources.put(yearly_path(MONTHS[0]), bundle(year))
    assert sources.ingest().errors == []
    assert copies(sources, "inf_*") == ["inf_diario_fi_2024.zip"]
    assert copies(sources, "local/**/*") == ["before.csv"]


def test_an_open_cache_becomes_private_and_loses_only_its_drafts(sources):
    load(sources, "march.csv", text(QUOTE_HEADER, quote(BONDS, "2024-03-02")))
    folder, before = sources.run.settings.cache_folder, copies(sources, "**/*")
    for name in ("partial", ".partial-x", "notes.txt"):
        (folder / name).touch()
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
    sources.ingest()
    assert copies(sources, "**/*") == sorted([*before, "notes.txt"])
    assert [path for path in [folder, *folder.rglob("*")] if path.stat().st_mode & 0o077] == []


def test_a_cache_that_cannot_be_written_is_named_and_the_stored_rows_stay(sources):
    before = sources.data()
    shutil.rmtree(folder := sources.run.settings.cache_folder)
    folder.touch()
    sources.put_quotes(MONTHS[2], [*month_of_quotes(MONTHS[2]), quote(EQUITY, "2024-03-02")])
    [error] = sources.ingest().errors
    assert error.startswith("inf_diario_fi_202403.zip: its copy cannot be written") and sources.data() == before
