"""A few hand-written CVM files, on a stand-in server, with a database to load them into."""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from importlib.resources import files

import polars as pl

from fundpick.pipeline.ingest.downloads import ingest_sources
from fundpick.pipeline.ingest.holes import holes
from fundpick.pipeline.ingest.local_files import ingest_files
from fundpick.pipeline.run import Run
from fundpick.quant.market.calendar import business_days, month_end, months
from fundpick.quant.market.facts import facts_on
from fundpick.simulator import StandIn, stand_in
from fundpick.sources.archives import bundle
from fundpick.sources.quotes import monthly_path
from fundpick.sources.registry import PATHS
from fundpick.store.database import open_database
from fundpick.store.facts import read_timeline
from fundpick.store.source_files import source_health

EQUITY, BONDS = "00111222000133", "12ABC34501DE35"
TODAY = date(2024, 3, 28)
HEADERS = dict(map(str.split, files("fundpick.simulator").joinpath("headers.txt").read_text().splitlines()))
QUOTE_HEADER = (
    "TP_FUNDO_CLASSE;CNPJ_FUNDO_CLASSE;ID_SUBCLASSE;DT_COMPTC;"
    "VL_TOTAL;VL_QUOTA;VL_PATRIM_LIQ;CAPTC_DIA;RESG_DIA;NR_COTST"
)


def text(*lines):
    return "".join(f"{line}\r\n" for line in lines).encode("latin-1")


def table(name, *rows):
    """One of CVM's registry tables, with every column that a row does not name left empty."""
    columns = HEADERS[name].split(";")
    assert all(set(row) <= set(columns) for row in rows)
    return text(HEADERS[name], *(";".join(str(row.get(column, "")) for column in columns) for row in rows))


def quote(fund, day, quota=1.5):
    return f"FI;{fund[:2]}.{fund[2:5]}.{fund[5:8]}/{fund[8:12]}-{fund[12:]};;{day};;{quota};1000.00;0.00;0.00;150"


def month_of_quotes(month):
    return [quote(fund, day) for fund in (EQUITY, BONDS) for day in business_days(month, month_end(month))]


def class_row(fund, kind="Ações", **cells):
    keys = {"ID_Registro_Fundo": fund, "ID_Registro_Classe": fund, "CNPJ_Classe": fund}
    return keys | {"Classificacao": kind, "Situacao": "Em Funcionamento Normal", "Data_Inicio": "2023-10-02"} | cells


def interval(fund, column, value, start, end="", registered="2010-01-04"):
    dates = {f"DT_INI_{column}": start, f"DT_FIM_{column}": end}
    return {"CNPJ_FUNDO": fund, "DT_REG": registered, column: value} | dates


@dataclass
class Sources:
    server: StandIn
    run: Run

    def put(self, path, body):
        path = self.server.folder / "cvm" / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
        return path

    def put_quotes(self, month, lines):
        return self.put(monthly_path(month), bundle({f"inf_diario_fi_{month:%Y%m}.csv": text(QUOTE_HEADER, *lines)}))

    def put_classes(self, classes, funds=(), subclasses=()):
        tables = {"registro_classe.csv": classes, "registro_fundo.csv": funds, "registro_subclasse.csv": subclasses}
        return self.put(PATHS["classes"], bundle({name: table(name, *rows) for name, rows in tables.items()}))

    def put_history(self, **members):
        tables = {f"cad_fi_hist_{member}.csv": rows for member, rows in members.items()}
        return self.put(PATHS["history"], bundle({name: table(name, *rows) for name, rows in tables.items()}))

    def ingest(self, today=TODAY, **settings):
        self.server.requests.clear()
        return ingest_sources(replace(self.run, today=today, settings=self.run.settings.model_copy(update=settings)))

    def load(self, *paths):
        return ingest_files(self.run, list(paths))

    def sql(self, query):
        with self.run.database.reading() as connection:
            return [tuple(row) for row in connection.exec_driver_sql(query)]

    def data(self):
        tables = ["funds", "fund_facts", "quotes", "benchmarks"]
        return {name: self.sql(f"SELECT * FROM {name} AS t ORDER BY t::text") for name in tables}

    def facts(self, day, fund=EQUITY, subclass=""):
        wanted = pl.DataFrame({"fund_id": [fund], "subclass_id": [subclass], "day": [date.fromisoformat(day)]})
        with self.run.database.reading() as connection:
            return facts_on(read_timeline(connection), wanted).row(0, named=True)

    def holes(self):
        with self.run.database.reading() as connection:
            return holes(connection, self.run.settings.first_day)

    def health(self):
        with self.run.database.reading() as connection:
            return {health.source: health for health in source_health(connection)}


@contextmanager
def small_sources(new_settings, folder):
    """An equity fund and a bond fund, through the first quarter of 2024."""
    with (
        stand_in(folder) as server,
        new_settings(history_start="2024-01", **server.urls) as settings,
        open_database(settings) as database,
    ):
        sources = Sources(server, Run(settings, database, TODAY))
        (folder / "series").mkdir(parents=True, exist_ok=True)
        days = business_days(date(2023, 10, 2), TODAY)
        for name, value in {"cdi": 0.04, "selic": 0.05, "ibovespa": 128481.02}.items():
            pl.select(date=pl.Series(days), value=value).write_csv(folder / "series" / f"{name}.csv")
        sources.put_classes([class_row(EQUITY), class_row(BONDS, "Renda Fixa")])
        sources.put_history(classe=[interval(EQUITY, "CLASSE", "Ações", "2010-01-04")])
        sources.put(PATHS["unadapted"], table("cad_fi.csv"))
        sources.put(PATHS["terms"], table("extrato_fi.csv"))
        for month in months(date(2024, 1, 1), TODAY):
            sources.put_quotes(month, month_of_quotes(month))
        yield sources
