from dataclasses import replace

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier

from fundpick.errors import UnusableModel
from fundpick.store import packed_forests
from fundpick.store.model_files import load, save


@pytest.fixture
def file(tmp_path):
    return save(tmp_path, "peer-3m-2024q1", {"inputs": ["a"] * 1000})


def test_a_file_comes_back_and_leaves_nothing_beside_it(tmp_path, file):
    assert load(tmp_path, file) == {"inputs": ["a"] * 1000}
    assert [path.name for path in tmp_path.iterdir()] == [file.name]


def test_an_altered_missing_or_outdated_file_is_refused(tmp_path, file):
    with pytest.raises(UnusableModel, match=r"written by scikit-learn 0\.24"):
        load(tmp_path, replace(file, scikit_learn="0.24"))
    (tmp_path / file.name).write_bytes(skops.io.dumps({"inputs": []}))
    with pytest.raises(UnusableModel, match="checksum"):
        load(tmp_path, file)
    (tmp_path / file.name).unlink()
    with pytest.raises(UnusableModel, match="missing"):
        load(tmp_path, file)


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(7, random_state=1),
        RandomForestClassifier(7, criterion="entropy", class_weight="balanced", random_state=1),
        ExtraTreesRegressor(7, bootstrap=True, min_samples_leaf=5, random_state=1),
        ExtraTreesRegressor(7, min_samples_leaf=1000, random_state=1),
    ],
)
def test_a_forest_comes_back_bit_for_bit(tmp_path, monkeypatch, forest):
    monkeypatch.setattr(packed_forests, "NODES_AT_A_TIME", 500)
    random = np.random.default_rng(0)
    matrix = np.where(random.random((400, 4)) < 0.05, np.nan, random.normal(size=(400, 4)))
    forest.fit(matrix, random.integers(-1, 2, 400))

    loaded = load(tmp_path, save(tmp_path, "any", {"forest": forest}))["forest"]

    assert np.array_equal(loaded.predict(matrix), forest.predict(matrix))
    for before, after in zip(forest.estimators_, loaded.estimators_, strict=True):
        assert after.get_params() == before.get_params()
        np.testing.assert_equal(after.tree_.__getstate__(), before.tree_.__getstate__())


class Stranger:
    pass


def test_an_untrusted_type_is_refused_even_with_the_right_checksum(tmp_path):
    with pytest.raises(UnusableModel, match="Stranger"):
        load(tmp_path, save(tmp_path, "odd", {"forest": Stranger()}))
