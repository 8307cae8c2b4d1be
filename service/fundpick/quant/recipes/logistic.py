"""A fitted logistic regression as plain arrays, so that it scores the same under any release of scikit-learn."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import expit, softmax
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import StandardScaler

from fundpick.quant.market.series import Floats


@dataclass(frozen=True)
class Logistic:
    coefficients: Floats  # A row for each class, or a single row when there are two classes.
    intercepts: Floats
    mean: Floats | float = 0.0  # Features are centred on `mean` and divided by `scale` first.
    scale: Floats | float = 1.0

    @classmethod
    def fit(cls, matrix: Floats, labels: np.ndarray, *, standardize: bool) -> Self:
        scaler = StandardScaler().fit(matrix) if standardize else None
        mean, scale = (scaler.mean_, scaler.scale_) if scaler else (0.0, 1.0)
        fitted = LogisticRegression(solver="newton-cholesky").fit((matrix - mean) / scale, labels)
        return cls(fitted.coef_, fitted.intercept_, mean, scale)

    def probabilities(self, matrix: Floats) -> Floats:
        """Return (rows, classes) probabilities."""
        logits = ((matrix - self.mean) / self.scale) @ self.coefficients.T + self.intercepts
        if len(self.intercepts) == 1:
            return np.hstack([expit(-logits), expit(logits)])
        found: Floats = softmax(logits, axis=1)
        return found
