import numpy as np

from benchmarks.validation import plain, same_work, write_panel


def test_plain_pandas_and_scikit_learn_give_the_same_scores(tmp_path):
    write_panel(path := tmp_path / "panel.parquet", funds=30, years=4)
    for ours, theirs in zip(same_work(path), plain(path), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)
