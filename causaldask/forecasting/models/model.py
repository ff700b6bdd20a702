"""A fitted model, as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.errors import InputError
from causaldask.forecasting.models.layers import Layers
from causaldask.forecasting.models.trees import Trees

_BATCH_ROWS = 4096  # small enough to stay in the processor's cache
_FARTHEST = 1e6


@dataclass(frozen=True, eq=False)
class Scaling:
    """The mean and spread of each column. One that was constant has no spread, and stays at zero."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Scaling:
        present = ~np.isnan(values)
        count = np.maximum(present.sum(axis=0), 1)
        centre = values.sum(axis=0, where=present) / count
        spread = np.sqrt(np.square(values - centre).sum(axis=0, where=present) / count)
        return cls(centre, np.where(spread > 1e-13 * np.abs(centre), spread, 0))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """A missing value becomes the lowest of all, which a tree can split off."""
        scaled = np.fmax((values - self.centre) / np.where(self.spread, self.spread, np.inf), -_FARTHEST)
        return np.minimum(scaled, _FARTHEST).astype(np.float32, order="C")


@dataclass(frozen=True, eq=False)
class Model:
    """Either trees or layers. A block with too few complete rows gives neither, and the kind ""."""

    kind: str
    rows: int
    error: float  # cross-validated RMSE
    seconds: float  # of processor time
    mean: np.ndarray  # of the target, or the share of each class
    anchors: np.ndarray  # the columns whose mean is the level that it predicts a change from, if any
    inputs: Scaling
    outputs: Scaling
    trees: Trees
    layers: Layers

    def __post_init__(self) -> None:
        inputs, outputs = self.inputs.centre.size, self.mean.size
        shapes = [array.shape for side in (self.inputs, self.outputs) for array in vars(side).values()]
        fits = shapes == [(inputs,)] * 2 + [(outputs,)] * 2
        fits &= self.anchors.dtype == np.int64 and self.anchors.ndim == 1
        fits &= bool(np.isin(self.anchors, np.arange(inputs)).all())
        if self.kind and not (fits and self._body.is_sound(inputs, outputs)):
            raise InputError("a stored model is damaged, for its arrays do not fit together: train it again")

    @classmethod
    def none(cls, rows: int = 0) -> Model:
        empty = np.empty(0)
        unscaled, anchors = Scaling(empty, empty), empty.astype(np.int64)
        return cls("", rows, np.nan, 0.0, empty, anchors, unscaled, unscaled, Trees.none(), Layers.none())

    @property
    def _body(self) -> Trees | Layers:
        return self.trees if self.trees.roots.size else self.layers

    def predict(self, x: np.ndarray) -> np.ndarray:
        """One column for numbers, or a probability per class."""
        x, level = from_level(x, self.anchors)
        predicted = np.empty((len(x), len(self.mean)))
        for at in range(0, len(x), _BATCH_ROWS):
            predicted[at : at + _BATCH_ROWS] = self._body.predict(self.inputs.apply(x[at : at + _BATCH_ROWS]))
        return predicted * self.outputs.spread + self.outputs.centre + level[:, None]


def from_level(x: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`x` with the columns `anchors` measured from their mean in each row, and that mean."""
    if not len(anchors):
        return x, np.zeros(len(x))
    relative, level = x.copy(), x[:, anchors].mean(axis=1)
    relative[:, anchors] -= level[:, None]
    return relative, level
