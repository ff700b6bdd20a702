"""Neural networks, and linear models as networks with no hidden layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from causaldask.forecasting.models.scoring import squared_errors

HIDDEN = (100, 50, 20)  # as in Oliveira et al. (2023)
_ROUND_ROWS = 8192
_MOST_ROUNDS = 40
_PATIENCE = 2
_NEVER = -50.0  # the log-odds of a class that a block does not hold


@dataclass(frozen=True, eq=False)
class Layers:
    """`weights` holds each layer's matrix and then its biases. Several outputs are log-odds of classes."""

    widths: np.ndarray
    weights: np.ndarray

    @classmethod
    def none(cls) -> Layers:
        return cls(np.empty(0, np.int64), np.empty(0, np.float32))

    @classmethod
    def of(cls, matrices: Sequence[np.ndarray], biases: Sequence[np.ndarray], classes: int) -> Layers:
        layers = [np.vstack(pair) for pair in zip(matrices, biases, strict=True)]
        if classes == 2 and layers[-1].shape[1] == 1:
            layers[-1] = _against_first(layers[-1])
        widths = np.array([len(matrices[0]), *(layer.shape[1] for layer in layers)], np.int64)
        return cls(widths, np.concatenate([layer.ravel() for layer in layers], dtype=np.float32))

    def is_sound(self, inputs: int, outputs: int) -> bool:
        widths = self.widths.tolist() if self.widths.ndim == 1 and self.widths.dtype == np.int64 else []
        return (
            len(widths) > 1
            and min(widths) > 0
            and (widths[0], widths[-1]) == (inputs, outputs)
            and self.weights.shape == (sum((a + 1) * b for a, b in pairwise(widths)),)
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        at = 0
        for inputs, outputs in pairwise(self.widths.tolist()):
            layer = self.weights[at : at + (inputs + 1) * outputs].reshape(-1, outputs)
            x = (np.maximum(x, 0, out=x) if at else x) @ layer[:-1]
            x += layer[-1]
            at += layer.size
        if x.shape[1] == 1:
            return x
        odds = np.exp(x - x.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def _against_first(layer: np.ndarray) -> np.ndarray:
    """For two classes, scikit-learn keeps only the log-odds of the second."""
    return np.hstack([np.zeros_like(layer), layer])


def fit_linear(classes: int, x: np.ndarray, y: np.ndarray) -> Layers:
    from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV

    x = x.astype(float)
    if not classes:
        ridge = Ridge(1e-3) if len(x) > 200 * x.shape[1] else RidgeCV(np.logspace(-4, 4, 17))
        ridge.fit(x, y.astype(float))
        return Layers.of([ridge.coef_[:, None]], [np.array([ridge.intercept_])], 0)
    held = np.unique(y)
    layer = np.zeros((x.shape[1] + 1, classes))
    layer[-1] = np.where(np.isin(np.arange(classes), held), 0, _NEVER)
    if len(held) > 1:
        logistic = LogisticRegression(max_iter=1000).fit(x, y)
        fitted = np.vstack([logistic.coef_.T, logistic.intercept_])
        layer[:, held] = _against_first(fitted) if len(held) == 2 else fitted
    return Layers.of([layer[:-1]], [layer[-1]], classes)


class Network:
    """Each call trains on from the last one, so a record that grows fold by fold costs about one fit."""

    def __init__(self, classes: int, seed: int) -> None:
        from sklearn.neural_network import MLPClassifier, MLPRegressor

        kind = MLPClassifier if classes else MLPRegressor
        self.network = kind(
            hidden_layer_sizes=HIDDEN, learning_rate_init=3e-3, shuffle=False, random_state=seed
        )
        self.classes, self.rng = classes, np.random.default_rng(seed)

    def __call__(self, x: np.ndarray, y: np.ndarray) -> Layers:
        """Train in rounds until the error on the latest rows, which are set aside, stops falling."""
        cut = len(x) - int(np.clip(len(x) // 6, 1, _ROUND_ROWS))
        best = smoothed = self._round(x[:cut], y[:cut])
        least, waited = squared_errors(best.predict(x[cut:]), y[cut:]).sum(), 0
        for _ in range(_MOST_ROUNDS):
            # A running mean of the weights has less of the noise of single steps.
            smoothed = replace(
                smoothed, weights=(smoothed.weights + self._round(x[:cut], y[:cut]).weights) / 2
            )
            error = squared_errors(smoothed.predict(x[cut:]), y[cut:]).sum()
            waited = 0 if error < 0.998 * least else waited + 1
            if error < least:
                best, least = smoothed, error
            if waited == _PATIENCE:
                break
        return best

    def _round(self, x: np.ndarray, y: np.ndarray) -> Layers:
        rows = self.rng.integers(len(x), size=int(np.clip(2 * len(x), 32, _ROUND_ROWS)))
        self.network.batch_size = int(np.clip(len(rows) // 32, 32, 256))
        labels = {"classes": np.arange(self.classes)} if self.classes else {}
        self.network.partial_fit(x[rows], y[rows], **labels)
        return Layers.of(self.network.coefs_, self.network.intercepts_, self.classes)
