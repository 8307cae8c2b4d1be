import base64
import json
from datetime import date
from io import BytesIO
from zipfile import ZipFile

import httpx
import pytest

from fundpick.simulator import Fault, Reply, Scenario, simulate, stand_in, write_market

DAILY = "/FI/DOC/INF_DIARIO/DADOS/"


@pytest.fixture(scope="module")
def truth():
    return simulate(Scenario(date(2020, 11, 1), date(2024, 3, 28), equity_funds=20, dirt=True))


@pytest.fixture(scope="module")
def folder(truth, tmp_path_factory):
    write_market(truth, folder := tmp_path_factory.mktemp("market"))
    return folder


@pytest.fixture
def server(folder):
    with stand_in(folder) as server:
        yield server


def get(server, source, path, **options):
    return httpx.get(server.urls[f"{source}_url"] + path, verify=False, **options)


def lines(reply):
    with ZipFile(BytesIO(reply.content)) as archive:
        return archive.read(archive.namelist()[-1]).decode("latin-1").split("\r\n")[:-1]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("HIST/inf_diario_fi_2020.zip", "CNPJ_FUNDO;DT_COMPTC;"),
        ("inf_diario_fi_202101.zip", "TP_FUNDO;CNPJ_FUNDO;DT_COMPTC;"),
        ("inf_diario_fi_202401.zip", "TP_FUNDO_CLASSE;CNPJ_FUNDO_CLASSE;ID_SUBCLASSE;DT_COMPTC;"),
    ],
)
def test_each_era_has_its_layout(server, name, header):
    first = lines(get(server, "cvm", DAILY + name))[0]
    assert first == header + "VL_TOTAL;VL_QUOTA;VL_PATRIM_LIQ;CAPTC_DIA;RESG_DIA;NR_COTST"


def test_the_newest_day_of_a_dirty_market_is_nearly_empty(server):
    assert len(lines(get(server, "cvm", DAILY + "inf_diario_fi_202404.zip"))) == 2


def test_a_file_is_sent_again_only_when_until_changes_it(server):
    path, server.until = DAILY + "inf_diario_fi_202402.zip", date(2024, 2, 7)
    first = get(server, "cvm", path)
    assert max(line.split(";")[3] for line in lines(first)[1:]) == "2024-02-07"
    get(server, "cvm", path, headers={"If-None-Match": first.headers["ETag"]})
    get(server, "cvm", DAILY + "inf_diario_fi_202403.zip")
    server.until = date(2024, 2, 8)
    get(server, "cvm", path, headers={"If-None-Match": first.headers["ETag"]})
    assert [status for _, status in server.requests] == [200, 304, 404, 200]


def test_only_cvm_s_folder_is_served(server):
    assert get(server, "cvm", "/%2e%2e/series/cdi.csv").status_code == 404


@pytest.mark.parametrize(
    ("first", "last", "status"),
    [("02/01/2024", "05/01/2024", 200), ("06/01/2024", "07/01/2024", 404), ("01/01/2010", "05/01/2024", 406)],
)
def test_bcb_refuses_empty_and_long_windows(server, first, last, status):
    reply = get(server, "bcb", "/dados/serie/bcdata.sgs.12/dados", params={"dataInicial": first, "dataFinal": last})
    assert reply.status_code == status


def test_b3_has_a_grid_of_closes_without_christmas_eve(server, truth):
    def grid(year):
        question = base64.b64encode(json.dumps({"index": "IBOV", "language": "pt-br", "year": year}).encode())
        return get(server, "b3", f"/indexStatisticsProxy/IndexCall/GetPortfolioDay/{question.decode()}").json()

    december = [day["rateValue12"] for day in grid("2021")["results"]]
    close = truth.benchmarks.filter(name="ibovespa", day=date(2021, 12, 23))["value"].item()
    assert float(december[22].replace(".", "").replace(",", ".")) == close
    assert december[23] is None
    assert grid("2030")["results"] is None


def test_faults_spoil_as_many_requests_as_asked(server):
    path = "/FI/CAD/DADOS/cad_fi.csv"
    server.fail("cad_fi.csv", Reply(502), times=1)
    assert [get(server, "cvm", path).status_code for _ in range(2)] == [502, 200]
    for fault, error in [(Fault.CUT, httpx.RemoteProtocolError), (Fault.HANG, httpx.ReadTimeout)]:
        server.fail("cad_fi.csv", fault)
        with pytest.raises(error):
            get(server, "cvm", path, timeout=0.1 if fault is Fault.HANG else 10)
