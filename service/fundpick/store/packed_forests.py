"""Packs a forest's trees into a few Parquet tables, and unpacks them to the same trees, bit for bit.

skops would write and audit some twenty objects for each tree, and its zip compresses rows of mixed numbers badly. The
layout of a tree's nodes is scikit-learn's own, which is safe because only the version that wrote a file may read it.
"""

import copy
import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

NODES_AT_A_TIME = 200_000  # This bounds the memory that packing takes.

_MARK = "packed_forest"
_CHILDREN = ("left_child", "right_child")


def pack(value: Any) -> Any:
    """Return a fitted forest as plain data and two objects without trees. Return anything else as it is."""
    from sklearn.ensemble._forest import BaseForest

    if not isinstance(value, BaseForest) or value.n_outputs_ != 1:
        return value
    trees = [estimator.tree_ for estimator in value.estimators_]
    groups = min(math.ceil(sum(tree.node_count for tree in trees) / NODES_AT_A_TIME), len(trees))
    return {
        _MARK: _without(value, "estimators_"),
        "estimator": _without(value.estimators_[0], "tree_"),  # The others differ from it only in their seeds.
        "seeds": np.array([estimator.random_state for estimator in value.estimators_]),
        "depths": np.array([tree.max_depth for tree in trees]),
        "classes": int(trees[0].max_n_classes),
        "tables": [_table([trees[at] for at in group]) for group in np.array_split(np.arange(len(trees)), groups)],
    }


def unpack(value: Any) -> Any:
    """Undo `pack`. A forest from an earlier release was never packed, and is returned as it is."""
    from sklearn.tree._tree import Tree

    if not isinstance(value, dict) or _MARK not in value:
        return value
    forest, classes = value[_MARK], value["classes"]
    forest.estimators_ = []
    arrays = (tree for table in value["tables"] for tree in _trees(table, classes))
    for (nodes, values), seed, depth in zip(arrays, value["seeds"].tolist(), value["depths"].tolist(), strict=True):
        estimator = copy.copy(value["estimator"])
        estimator.random_state, estimator.tree_ = seed, Tree(forest.n_features_in_, np.array([classes], np.intp), 1)
        estimator.tree_.__setstate__({"max_depth": depth, "node_count": len(nodes), "nodes": nodes, "values": values})
        forest.estimators_.append(estimator)
    return forest


def _without(estimator: Any, attribute: str) -> Any:
    bare = copy.copy(estimator)
    delattr(bare, attribute)
    return bare


def _table(trees: Sequence[Any]) -> bytes:
    """Write a row for each node. A child is given by its distance from its parent, which is usually small."""
    states = [tree.__getstate__() for tree in trees]
    nodes, values = (np.concatenate([state[name] for state in states]) for name in ("nodes", "values"))
    place = np.concatenate([np.arange(tree.node_count) for tree in trees])
    columns = {name: nodes[name] for name in nodes.dtype.names or ()} | {"is_root": place == 0}
    columns |= {name: np.where(nodes[name] < 0, 0, nodes[name] - place) for name in _CHILDREN}
    columns |= {f"value_{at}": column for at, column in enumerate(values[:, 0].T)}
    counts = np.rint(values[:, 0] * nodes["weighted_n_node_samples"][:, None]).astype(np.int64)
    derived = _from_counts(counts)
    if all(np.array_equal(column, columns[name]) for name, column in derived.items()):
        columns = {name: column for name, column in columns.items() if name not in derived}
        columns |= {f"count_{at}": column for at, column in enumerate(counts.T)}
    pl.DataFrame(columns).write_parquet(table := io.BytesIO(), statistics=False)
    return table.getvalue()


def _from_counts(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Return the columns of a Gini classifier that follow from each node's count of rows in each class."""
    total = counts.sum(axis=1).astype(float)
    with np.errstate(all="ignore"):  # A regressor's values are no counts, and may add up to zero.
        shares = {f"value_{at}": column / total for at, column in enumerate(counts.T)}
        return shares | {"weighted_n_node_samples": total, "impurity": 1 - np.square(counts).sum(axis=1) / total**2}


def _trees(table: bytes, classes: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each tree's nodes and values."""
    from sklearn.tree._tree import NODE_DTYPE

    columns = {column.name: column.to_numpy() for column in pl.read_parquet(table)}
    if "count_0" in columns:
        columns |= _from_counts(np.column_stack([columns[f"count_{at}"] for at in range(classes)]))
    nodes = np.zeros(len(columns["is_root"]), NODE_DTYPE)
    for name in NODE_DTYPE.names:
        nodes[name] = columns[name]
    values = np.column_stack([columns[f"value_{at}"] for at in range(classes)])[:, None]
    starts = np.flatnonzero(columns["is_root"])[1:]
    for own_nodes, own_values in zip(np.split(nodes, starts), np.split(values, starts), strict=True):
        for name in _CHILDREN:
            own_nodes[name] = np.where(own_nodes[name] == 0, -1, own_nodes[name] + np.arange(len(own_nodes)))
        yield own_nodes, own_values
