import pytest
import skops.io

from fundpick.errors import UnusableModel
from fundpick.store.model_files import load, save


@pytest.fixture
def file(tmp_path):
    return save(tmp_path, "peer-3m-2024q1", {"inputs": ["a"] * 1000})


def test_a_file_comes_back_and_leaves_nothing_beside_it(tmp_path, file):
    assert load(tmp_path, file) == {"inputs": ["a"] * 1000}
    assert [path.name for path in tmp_path.iterdir()] == [file.name]


def test_an_altered_or_missing_file_is_refused(tmp_path, file):
    (tmp_path / file.name).write_bytes(skops.io.dumps({"inputs": []}))
    with pytest.raises(UnusableModel, match="checksum"):
        load(tmp_path, file)
    (tmp_path / file.name).unlink()
    with pytest.raises(UnusableModel, match="missing"):
        load(tmp_path, file)


class Stranger:
    pass


def test_an_untrusted_type_is_refused_even_with_the_right_checksum(tmp_path):
    with pytest.raises(UnusableModel, match="Stranger"):
        load(tmp_path, save(tmp_path, "odd", {"estimator": Stranger()}))
