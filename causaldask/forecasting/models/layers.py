"""Neural networks, and linear models as networks with no hidden layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

HIDDEN = (100, 50, 20)  # as in Oliveira et al. (2023)
_ROUND_ROWS = 8192
_MOST_ROUNDS = 40
_PATIENCE = 2


@dataclass(frozen=True, eq=False)
class Layers:
    """`weights` holds each layer's matrix and then its biases.

    With `classes` above 0, the outputs are log-odds, in groups of that many.
    """

    widths: np.ndarray
    weights: np.ndarray
    classes: int = 0

    @classmethod
    def none(cls) -> Layers:
        return cls(np.empty(0, np.int64), np.empty(0, np.float32))

    @classmethod
    def of(cls, matrices: Sequence[np.ndarray], biases: Sequence[np.ndarray], classes: int = 0) -> Layers:
        layers = [np.vstack(pair) for pair in zip(matrices, biases, strict=True)]
        widths = np.array([len(matrices[0]), *(layer.shape[1] for layer in layers)], np.int64)
        return cls(widths, np.concatenate([layer.ravel() for layer in layers], dtype=np.float32), classes)

    def is_sound(self, inputs: int, outputs: int) -> bool:
        widths = self.widths.tolist() if self.widths.ndim == 1 and self.widths.dtype == np.int64 else []
        return (
            len(widths) > 1
            and min(widths) > 0
            and (widths[0], widths[-1]) == (inputs, outputs)
            and self.weights.shape == (sum((a + 1) * b for a, b in pairwise(widths)),)
            and isinstance(self.classes, int)
            and self.classes >= 0
            and outputs % (self.classes or 1) == 0
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        at = 0
        for inputs, outputs in pairwise(self.widths.tolist()):
            layer = self.weights[at : at + (inputs + 1) * outputs].reshape(-1, outputs)
            x = (np.maximum(x, 0, out=x) if at else x) @ layer[:-1]
            x += layer[-1]
            at += layer.size
        if not self.classes:
            return x
        groups = x.reshape(-1, self.classes)
        odds = np.exp(groups - groups.max(axis=1, keepdims=True))
        return (odds / odds.sum(axis=1, keepdims=True)).reshape(x.shape)


class NetworkTrainer:
    """Each call trains on from the last one, so a record that grows fold by fold costs about one fit."""

    def __init__(self, seed: int) -> None:
        from sklearn.neural_network import MLPRegressor

        self.network = MLPRegressor(
            hidden_layer_sizes=HIDDEN, learning_rate_init=3e-3, shuffle=False, random_state=seed
        )
        self.rng = np.random.default_rng(seed)

    def __call__(self, x: np.ndarray, y: np.ndarray) -> Layers:
        """Train in rounds until the error on the latest rows, which are set aside, stops falling."""
        cut = len(x) - int(np.clip(len(x) // 6, 1, _ROUND_ROWS))

        def error(layers: Layers) -> float:
            return float(np.square(layers.predict(x[cut:]) - y[cut:], dtype=float).sum())

        best = smoothed = self._round(x[:cut], y[:cut])
        least, waited = error(best), 0
        for _ in range(_MOST_ROUNDS):
            # A running mean of the weights has less of the noise of single steps.
            weights = (smoothed.weights + self._round(x[:cut], y[:cut]).weights) / 2
            latest = error(smoothed := replace(smoothed, weights=weights))
            waited = 0 if latest < 0.998 * least else waited + 1
            if latest < least:
                best, least = smoothed, latest
            if waited == _PATIENCE:
                break
        return best

    def _round(self, x: np.ndarray, y: np.ndarray) -> Layers:
        rows = self.rng.integers(len(x), size=int(np.clip(2 * len(x), 32, _ROUND_ROWS)))
        self.network.batch_size = int(np.clip(len(rows) // 32, 32, 256))
        self.network.partial_fit(x[rows], y[rows, 0] if y.shape[1] == 1 else y[rows])
        return Layers.of(self.network.coefs_, self.network.intercepts_)
