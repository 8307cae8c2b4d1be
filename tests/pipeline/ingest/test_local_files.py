import io
import zipfile
from dataclasses import replace
from datetime import date

import polars as pl
import pytest

from fundpick.pipeline.ingest.loader import FileReport
from fundpick.simulator import Reply
from fundpick.sources.archives import bundle
from fundpick.sources.limits import MAX_BYTES
from tests.pipeline.small_sources import EQUITY, QUOTE_HEADER, interval, quote, small_sources, table, text


@pytest.fixture
def sources(new_settings, tmp_path):
    with small_sources(new_settings, tmp_path / "served") as sources:
        yield sources


@pytest.fixture
def save(tmp_path):
    def save(name, body):
        (tmp_path / name).write_bytes(body)
        return tmp_path / name

    return save


def test_a_blocked_user_gets_the_same_data_from_files_in_any_order(sources, new_settings, tmp_path):
    sources.load(sources.server.folder / "series")
    sources.ingest()
    with small_sources(new_settings, tmp_path / "blocked") as blocked:
        blocked.server.fail("/cvm/", Reply(403))
        blocked.ingest()
        folder = blocked.server.folder
        assert blocked.load(folder / "cvm/FI/DOC").errors == []
        zipfile.ZipFile(folder / "cvm/FI/CAD/DADOS/registro_fundo_classe.zip").extractall(folder / "series")
        assert blocked.load(folder / "series", folder / "cvm/FI/CAD/DADOS/cad_fi_hist.zip").errors == []
        blocked.ingest()
        assert blocked.data() == sources.data()
        assert blocked.holes() == []
        assert not blocked.load(folder).changed


def test_a_partial_file_from_a_spreadsheet_corrects_rows_and_deletes_none(sources, save):
    sources.ingest()
    lines = [
        "Informe diário;;;;;;;;;",
        QUOTE_HEADER.lower(),
        "fi;111222000133;;02/01/2024;;1,625;1.000,50;0;0;1.500",
        ";;;;;;;;;",
        "fi;111222000133;;03/01/2024;;;1.000,50;0;0;150",
        "fi;111222000133;;30/12/2024;;1,7;1.000,50;0;0;150",
    ]
    report = sources.load(save("cotas.CSV", text(*lines)))
    assert report.files == [FileReport("cotas.CSV", 3, 1, 0, {"outside_the_period": 1, "no_quota": 1})]
    rows = sources.sql("SELECT quota, net_assets, shareholders FROM quotes ORDER BY day, fund_id")
    assert rows == [(1.625, 1000.5, 1500)] + [(1.5, 1000, 150)] * 121


def test_quotes_and_benchmarks_load_from_workbooks(sources, tmp_path):
    sources.ingest()
    (folder := tmp_path / "books").mkdir()
    rows = pl.read_csv(text(QUOTE_HEADER, quote(EQUITY, "2024-01-02", 1.625)), separator=";", try_parse_dates=True)
    rows.write_excel(folder / "cotas.xlsx")
    pl.DataFrame({"Data": [date(2024, 1, 2)], "Valor": [0.043]}).write_excel(folder / "cdi.xlsx")
    assert sources.load(folder).errors == []
    assert sources.sql("SELECT quota FROM quotes WHERE day = '2024-01-02' ORDER BY fund_id") == [(1.625,), (1.5,)]
    assert sources.sql("SELECT value FROM benchmarks WHERE day = '2024-01-02' AND name = 'cdi'") == [(0.043,)]


def test_local_files_without_the_registrys_history_are_a_hole(sources):
    folder = sources.server.folder
    sources.put_quotes(date(2024, 4, 1), [])
    assert sources.load(folder / "series", folder / "cvm/FI/DOC", *folder.rglob("registro*.zip")).errors == []
    [hole] = sources.holes()
    assert hole.startswith("cad_fi_hist.zip has never been loaded")
    sources.load(*folder.rglob("cad_fi_hist.zip"))
    assert sources.holes() == []


def test_a_partial_history_keeps_the_intervals_it_leaves_out(sources, save):
    spans = [("Cambial", "2010-01-04", "2015-06-01"), ("Ações", "2015-06-01")]
    rows = [interval(EQUITY, "CLASSE", *span) for span in spans]
    sources.put_history(classe=rows)
    sources.ingest()
    assert not sources.load(save("classe.csv", table("cad_fi_hist_classe.csv", rows[0]))).changed


def test_each_bad_file_is_named_with_its_cause_and_the_rest_load(sources, save, tmp_path):
    sources.ingest()
    good = quote(EQUITY, "2024-03-24")
    bomb = zipfile.ZipFile(packed := io.BytesIO(), "w")
    bomb.writestr("a.csv", "a")
    bomb.infolist()[0].file_size = MAX_BYTES + 1
    bomb.close()
    with save("huge.csv", b"").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    (tmp_path / "nothing").mkdir()
    causes = {
        tmp_path / "absent.csv": "No such file",
        tmp_path / "nothing": "has no zip, CSV, xlsx or JSON file",
        tmp_path / "huge.csv": "limit of 500 MB",
        save("bomb.zip", packed.getvalue()): "limit of 500 MB",
        save("book.xlsx", bundle({"xl/workbook.xml": b"<x/>"})): "is damaged",
        save("page.zip", b"<html>Forbidden</html>"): "HTML page",
        save("picture.csv", b"\x89PNG\r\n\x1a\n\0\0\0"): "text",
        save("empty.csv", b""): "is empty",
        save("other.csv", b"a,b\n1,2\n"): "not a CVM file",
        save("fundo.csv", table("registro_fundo.csv", {"ID_Registro_Fundo": 1})): "no table of classes",
        save("pointless.csv", text(QUOTE_HEADER, quote(EQUITY, "2024-01-02", 15 * 10**11))): "lost their decimal point",
        save("rounded.csv", text(QUOTE_HEADER, "FI;1,11222E+11;;2024-01-02;;1;1;0;0;1")): "format that column as text",
        save(
            "mangled.csv", text(QUOTE_HEADER, quote(EQUITY, "2024-01-02", "1.500.000.000.000"))
        ): "line 2, column VL_QUOTA",
        save(
            "half.zip", bundle({"a.csv": text(QUOTE_HEADER, quote(EQUITY, "2024-03-23")), "b.csv": b"a;b\n"})
        ): "b.csv",
    }
    report = sources.load(*causes, save("good.csv", text(QUOTE_HEADER, good)))
    assert len(report.errors) == len(causes)
    for path, cause in causes.items():
        assert any(path.name in error and cause in error for error in report.errors), path.name
    assert sources.sql("SELECT day FROM quotes WHERE day IN ('2024-03-23', '2024-03-24')") == [(date(2024, 3, 24),)]


def test_every_sample_of_the_real_formats_is_read_or_refused_as_what_it_is(sources, reference):
    sources.run = replace(sources.run, today=date(2026, 12, 1))
    report = sources.load(reference / "data/samples")
    refused = {error.partition(":")[0] for error in report.errors}
    assert {name for name in refused if not name.startswith(("error_", "meta_", "lamina_"))} == {
        "GetPortfolioDay_no_data.json"
    }
    assert all("error reply" in error for error in report.errors if error.startswith("error_"))
    stored = dict(sources.sql("SELECT name || day, value FROM benchmarks"))
    assert (stored["cdi2024-01-02"], stored["selic2023-01-02"]) == (0.043739, 0.050788)
    assert (stored["ibovespa2022-12-29"], stored["ibovespa2026-01-02"]) == (109734.6, 160538.69)
    assert sources.facts("2021-01-28", "38456821000100")["fund_class"] == "equity"
    assert sources.facts("2026-06-01", "64144216000103", "BX5501766531682")["audience"] == "professional"
    assert sum(file.rows_read for file in report.files if file.name.startswith("inf_diario")) == 42
