"""A fitted forest as plain arrays, so that a stored model scores the same under any release of scikit-learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fundpick.quant.market.series import Flags, Floats, Indices


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A child is given by its distance from its parent, which is 0 at a leaf."""

    roots: Indices
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    feature: NDArray[np.int16]
    threshold: NDArray[np.float32]
    missing_go_to_left: Flags
    value: Floats  # A row for each node, with each class's share, or with the mean for a regression.
    importances: Floats

    @classmethod
    def of(cls, fitted: Any) -> Self:
        """Copy one of scikit-learn's fitted forests."""
        return cls.of_trees([estimator.tree_ for estimator in fitted.estimators_], fitted.feature_importances_)

    @classmethod
    def of_trees(cls, trees: Sequence[Any], importances: Floats) -> Self:
        def joined(attribute: str) -> np.ndarray:
            return np.concatenate([getattr(tree, attribute) for tree in trees])

        place = np.concatenate([np.arange(len(tree.feature)) for tree in trees])
        is_split = joined("children_left") >= 0
        return cls(
            roots=np.flatnonzero(place == 0),
            left=((joined("children_left") - place) * is_split).astype(np.int32),
            right=((joined("children_right") - place) * is_split).astype(np.int32),
            feature=(joined("feature") * is_split).astype(np.int16),
            threshold=_rounded_down(joined("threshold")),
            missing_go_to_left=joined("missing_go_to_left").astype(bool) & is_split,
            value=joined("value")[:, 0],
            importances=importances,
        )

    def predict(self, matrix: NDArray[np.float32]) -> Floats:
        """Return, for each row, the mean `value` of the leaves that it reaches."""
        leaves = np.repeat(self.roots, len(matrix))
        for paths, _, children in self._steps(matrix):
            leaves[paths] = children
        # The trees are added in order, as scikit-learn adds them, so that the result is the same to the last bit.
        total: Floats = np.add.accumulate(self.value[leaves.reshape(len(self.roots), len(matrix))])[-1]
        return total / len(self.roots)

    def contributions(self, matrix: NDArray[np.float32], node_scores: Floats) -> tuple[float, Floats]:
        """Return the score at the roots, and (rows, features) the changes in it that each feature's splits made."""
        added = np.zeros(matrix.size)
        for paths, parents, children in self._steps(matrix):
            cells = paths % len(matrix) * matrix.shape[1] + self.feature[parents]
            added += np.bincount(cells, node_scores[children] - node_scores[parents], minlength=matrix.size)
        return float(node_scores[self.roots].mean()), added.reshape(matrix.shape) / len(self.roots)

    def _steps(self, matrix: NDArray[np.float32]) -> Iterator[tuple[Indices, Indices, Indices]]:
        """Take every row down every tree, a level at a time. Yield the paths that go on, with their nodes and the next.

        Path number `tree * len(matrix) + row` is that row's way down that tree.
        """
        nodes = np.repeat(self.roots, len(matrix))
        paths = np.arange(len(nodes))
        while (going_on := np.flatnonzero(self.left[nodes])).size:
            paths, parents = paths[going_on], nodes[going_on]
            values = matrix[paths % len(matrix), self.feature[parents]]
            goes_left = np.where(np.isnan(values), self.missing_go_to_left[parents], values <= self.threshold[parents])
            nodes = parents + np.where(goes_left, self.left[parents], self.right[parents])
            yield paths, parents, nodes


def _rounded_down(thresholds: Floats) -> NDArray[np.float32]:
    """Trees read features as float32, so the largest float32 that is not above a threshold splits them as it does."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
