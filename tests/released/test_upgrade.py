"""Each zip is a backup of a small simulated market, written by a release: schema 0003 at 616b808, and 0009 at 9f7f1cb.

The JSON file beside it holds the picks and scores that this release served from it.
"""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import fundpick
from fundpick.pipeline.predict import features_of, model_of
from fundpick.pipeline.run import Run
from fundpick.quant.recipes.fitting import predict
from fundpick.store.database import MIGRATIONS, open_database
from fundpick.store.jobs import Kind
from fundpick.store.postgres.backup import restore
from fundpick.store.predictions import read_predictions
from fundpick.store.versions import read_version
from tests.running import process_options, run_job, serving, sql

HERE = Path(__file__).parent
SERVED = json.loads((HERE / "schema_0003.json").read_text())
SERVED_0009 = json.loads((HERE / "schema_0009.json").read_text())
TODAY = date(2024, 11, 7)

NEW_RECIPE = """
from dataclasses import replace

from fundpick.quant.features.compute import FeatureSet
from fundpick.quant.recipes.definitions import paper
from fundpick.quant.vocabulary import Horizon


def worst_day(market, row, columns):
    return {"worst_day": market.returns[row - 251 : row + 1, columns].min(axis=0)}


RECIPE = replace(
    paper.RECIPE,
    name="calm",
    horizons=(Horizon.ONE_MONTH,),
    features=lambda horizon: ["worst_day", "return_12m"],
    feature_sets=(FeatureSet(("worst_day",), worst_day),),
)
"""


@pytest.fixture(scope="module")
def restored(new_settings):
    @contextmanager
    def new(backup="schema_0003.zip", **overrides):
        with new_settings("template0", history_start="2021-07", **overrides) as settings:
            with open_database(settings, migrate=False) as database:
                assert len(restore(database, settings.models_folder, HERE / backup).models) >= 4
            yield settings

    return new


def as_served(client, name, **query):
    recipe, day = name.split()
    answer = client.get("/picks", params={"recipe": recipe, "as_of": day} | query).json()
    return {
        "version": answer["model"]["version"],
        "picks": {pick["fund"]["id"]: pick["score"] for pick in answer["picks"]},
    }


def test_a_released_backup_opens_whole_and_its_models_go_on_scoring(restored):
    with restored(recipes=["paper"]) as settings:
        scorings = sql(settings, "SELECT count(*) FROM scorings")[0][0]
        sql(
            settings,
            "UPDATE quote_months SET shareholders[1] = 12345, shareholders[4] = 12345 WHERE month = '2024-11-01'",
        )
        job = run_job(settings, Kind.TRAIN, TODAY)
        assert (job.errors, job.result.trained) == ([], [])
        assert sql(settings, "SELECT count(*) FROM scorings")[0][0] > scorings
        with serving(settings.model_copy(update={"recipes": ["peer", "paper"]}), TODAY) as client:
            assert {name: as_served(client, name) for name in SERVED} == SERVED


def test_an_older_version_of_the_second_release_goes_live_again_with_its_own_scores(restored):
    today = date(2025, 1, 17)
    with restored("schema_0009.zip") as settings, serving(settings, today) as client:
        assert {name: as_served(client, name) for name in SERVED_0009["picks"]} == SERVED_0009["picks"]
        for version in SERVED_0009["scores"]:
            assert run_job(settings, Kind.PROMOTE, today, version=version, reason="").errors == []
        with serving(settings, today) as fresh:
            for version, scores in SERVED_0009["scores"].items():
                answer = fresh.get("/predictions", params={"recipe": version.split("-")[0]}).json()
                assert answer["model"]["version"] == version
                assert {item["fund"]["id"]: item["score"] for item in answer["items"]} == pytest.approx(
                    scores, abs=1e-12
                )


@pytest.mark.parametrize(
    ("backup", "recipes"), [("schema_0003.zip", ["paper"]), ("schema_0009.zip", ["peer", "paper"])]
)
def test_every_released_file_of_a_current_definition_gives_the_scores_that_it_stored(restored, backup, recipes):
    with restored(backup) as settings, open_database(settings) as database, database.reading() as connection:
        stored = sql(settings, "SELECT DISTINCT ON (version) version, recipe, id, universe_id FROM scorings")
        assert {recipe for _, recipe, *_ in stored} >= set(recipes)
        for name, _, scoring, universe in (row for row in stored if row[1] in recipes):
            model = model_of(Run(settings, database, TODAY), read_version(connection, name))
            now = predict(model, features_of(connection, model.recipe, universe, None)).drop("day", "fund_id")
            assert np.allclose(now, read_predictions(connection, [scoring], now.columns).drop("day"), 0, 1e-12), name


def test_a_new_definition_takes_over_and_what_was_published_stays(restored):
    with restored() as settings:
        with serving(settings, TODAY) as client:
            predictions = client.get("/predictions?as_of=2024-09-30").json()
            assert client.get("/evidence?horizon=1m").json()["monthly"][0]["version"] == "peer-1m-2024q3"
        job = run_job(settings, Kind.TRAIN, TODAY)
        assert (job.errors, job.result.trained) == ([], ["peer-3m-2024q3-r2", "peer-1m-2024q3-r2"])
        assert run_job(settings, Kind.TRAIN, TODAY).result.trained == []
        refusal = run_job(settings, Kind.PROMOTE, TODAY, version="peer-3m-2024q3", reason="").errors[0]
        assert "follows definition 1 of peer" in refusal

        with serving(settings, TODAY) as client:
            assert {name: as_served(client, name) for name in SERVED} == SERVED
            assert client.get("/predictions?as_of=2024-09-30").json() == predictions
            now = client.get("/picks").json()
            assert (now["as_of"], now["edition"], now["model"]["definition"]) == ("2024-10-31", 2, 2)
            assert client.get("/predictions").json()["model"] == now["model"]
            evidence, backtest = (client.get(f"{path}?horizon=1m").json() for path in ("/evidence", "/backtests"))
            assert {each["version"] for each in evidence["monthly"] + backtest["periods"]} == {"peer-1m-2024q3-r2"}
            old = client.get("/models/peer-1m-2024q3").json()
            assert (old["active"], old["results"]["months"]) == (False, 1)
            assert (settings.models_folder / old["file"]).exists()


def test_a_recipe_in_one_new_file_is_trained_and_served_from_a_database_that_has_answers(restored, tmp_path):
    package = shutil.copytree(Path(fundpick.__file__).parent, tmp_path / "fundpick")
    shutil.copytree(MIGRATIONS, package / "migrations")
    (package / "quant" / "recipes" / "definitions" / "calm.py").write_text(NEW_RECIPE)
    with restored() as settings:
        options = process_options(settings)
        options["env"] |= {"PYTHONPATH": str(tmp_path), "FUNDPICK_RECIPES": "calm"}

        def run(*arguments):
            line = [sys.executable, "-m", "fundpick", *arguments, "--json"]
            return json.loads(subprocess.run(line, capture_output=True, check=True, **options).stdout)

        assert run("train")["result"]["trained"] == ["calm-1m-2024q3"]
        answer = run("picks", "--recipe", "calm", "--horizon", "1m", "--as-of", "2024-09-30")
        assert {reason["input"] for reason in answer["picks"][0]["reasons"]} == {"worst_day", "return_12m"}
