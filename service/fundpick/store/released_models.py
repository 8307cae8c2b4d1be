"""Reads the model files of releases 0.1.0 and 0.2.0, which held scikit-learn's own objects.

Today's scikit-learn cannot build those objects, so their skops archives are read as plain data, and no class that they
name is imported. The files stay as they are, so a backup still opens in the release that wrote it.
"""

import io
import json
from collections.abc import Iterator
from dataclasses import asdict
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import numpy as np
import polars as pl

from fundpick.quant.recipes.forest import Forest
from fundpick.quant.recipes.logistic import Logistic
from fundpick.quant.vocabulary import Group


def read_released(data: bytes) -> dict[str, Any] | None:
    """Return an earlier release's file as the contents that today's would have, or None if it is one of today's."""
    with ZipFile(io.BytesIO(data)) as archive:
        schema = json.loads(archive.read("schema.json"))
        if "forest" not in schema["content"]:
            return None
        fields = _plain(schema, archive)
    contents = {name: fields.pop(name) for name in ("recipe", "inputs", "base_rates")}
    (_, scaler), (_, baseline) = fields.pop("baseline")["steps"]
    contents["baseline"] = asdict(
        Logistic(baseline["coef_"], baseline["intercept_"], scaler["mean_"], scaler["scale_"])
    )
    if extremes := fields.get("extremes"):
        fields["extremes"] = asdict(Logistic(extremes["coef_"], extremes["intercept_"]))
    unknown = np.full(len(contents["inputs"]), np.nan)  # The registry has the importances, and scoring needs none.
    fields["forest"] = vars(Forest.of_trees(list(_trees(fields["forest"])), unknown))
    return contents | {"group": Group.EQUITY.value, "estimator": fields}


def _plain(node: dict[str, Any], archive: ZipFile) -> Any:
    """Turn a node of a skops schema into plain data. An object becomes the dict of its attributes."""
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "NdArrayNode":
            return np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)
        case "BytesNode":
            return archive.read(node["file"])
        case "ListNode" | "TupleNode":
            return [_plain(item, archive) for item in node["content"]]
        case "DictNode":
            return {name: _plain(item, archive) for name, item in node["content"].items()}
        case "ObjectNode" | "TreeNode":
            return _plain(node["content"], archive)
        case other:
            raise ValueError(f"no release stored a {other}")


def _trees(forest: dict[str, Any]) -> Iterator[SimpleNamespace]:
    """Release 0.1.0 stored each tree as an object, and 0.2.0 stored tables of many trees' nodes."""
    for estimator in forest.get("estimators_", []):
        nodes = estimator["tree_"]["nodes"]
        yield _tree(nodes, nodes["left_child"], nodes["right_child"], estimator["tree_"]["values"][:, 0])
    for parquet in forest.get("tables", []):
        for table in pl.read_parquet(parquet).with_columns(tree=pl.col("is_root").cum_sum()).partition_by("tree"):
            nodes = {column.name: column.to_numpy() for column in table}
            distances = nodes["left_child"], nodes["right_child"]
            left, right = (np.where(distance, distance + np.arange(table.height), -1) for distance in distances)
            values = table.select(pl.col("^(value|count)_\\d+$")).to_numpy()
            yield _tree(
                nodes, left, right, values / values.sum(axis=1, keepdims=True) if "count_0" in nodes else values
            )


def _tree(nodes: Any, left: np.ndarray, right: np.ndarray, values: np.ndarray) -> SimpleNamespace:
    splits = {name: nodes[name] for name in ("feature", "threshold", "missing_go_to_left")}
    return SimpleNamespace(children_left=left, children_right=right, value=values[:, None], **splits)
