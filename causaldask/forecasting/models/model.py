"""A fitted model of every lead, as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from causaldask.errors import InputError
from causaldask.forecasting.models.intervals import ErrorQuantiles
from causaldask.forecasting.models.layers import Layers
from causaldask.forecasting.models.scaling import ColumnScales
from causaldask.forecasting.models.scoring import as_probabilities
from causaldask.forecasting.models.trees import Trees

_BATCH_ROWS = 4096  # small enough to stay in the processor's cache
_NUMBERS, _COLUMNS = partial(np.empty, 0), partial(np.arange, 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class BlockModel:
    """Damped persistence, plus a linear model, trees or a network, or a blend of the first with another.

    A block with too few complete rows gives no model, and the kind "".
    """

    kind: str = ""
    rows: int = 0
    error: float = np.nan  # cross-validated RMSE, over all leads
    seconds: float = 0.0  # of processor time
    mean: np.ndarray = field(default_factory=_NUMBERS)  # of the target, or the share of each class
    damping: np.ndarray = field(default_factory=_NUMBERS)  # of persistence, by lead
    anchors: np.ndarray = field(default_factory=_COLUMNS)  # their mean is the latest level, if any
    relative: np.ndarray = field(
        default_factory=_COLUMNS
    )  # if any: all of that level lasts, see `from_level`
    inputs: ColumnScales = field(default_factory=partial(ColumnScales.identity, 0))
    outputs: ColumnScales = field(default_factory=partial(ColumnScales.identity, 0))
    linear: Layers = field(default_factory=Layers.none)
    trees: Trees = field(default_factory=Trees.none)
    layers: Layers = field(default_factory=Layers.none)
    focus: np.ndarray = field(default_factory=_COLUMNS)  # the columns that the trees or layers see
    share: np.ndarray = field(default_factory=_NUMBERS)  # their weight at each of the first leads
    quantiles: ErrorQuantiles = field(default_factory=ErrorQuantiles.none)

    def __post_init__(self) -> None:
        if self.kind and not self._is_sound():
            raise InputError("a stored model is damaged, for its arrays do not fit together: train it again")

    def predict(self, x: np.ndarray) -> np.ndarray:
        """By (row, lead, output): one output for numbers, or a probability per class."""
        x, lasting = from_level(x, self.anchors, self.relative, self.damping)
        scaled = np.empty((len(x), self.outputs.centre.size))
        for at in range(0, len(x), _BATCH_ROWS):
            scaled[at : at + _BATCH_ROWS] = self._blended(self.inputs.apply(x[at : at + _BATCH_ROWS]))
        predicted = self.outputs.undo(scaled).reshape(len(x), len(self.damping), len(self.mean))
        if len(self.mean) > 1:
            return as_probabilities(predicted)
        return predicted + lasting[..., None]

    @property
    def _nonlinear(self) -> Trees | Layers:
        return self.trees if self.trees.roots.size else self.layers

    def _blended(self, x: np.ndarray) -> np.ndarray:
        has_linear = self.linear.widths.size
        blend = self.linear.predict(x) if has_linear else np.zeros((len(x), self.outputs.centre.size))
        if self.share.size:
            share = self.share.repeat(len(self.mean))
            first = blend[:, : len(share)]
            first += share * (self._nonlinear.predict(x.take(self.focus, axis=1)) - first)
        return blend

    def _is_sound(self) -> bool:
        inputs, leads, outputs = self.inputs.centre.size, self.damping.size, self.mean.size
        shapes = [array.shape for side in (self.inputs, self.outputs) for array in (side.centre, side.spread)]
        columns, blended = (self.anchors, self.relative, self.focus), self.share.size
        return (
            shapes == [(inputs,)] * 2 + [(leads * outputs,)] * 2
            and all(array.ndim == 1 for array in (self.mean, self.damping, self.share, *columns))
            and all(own.dtype == np.int64 and ((own >= 0) & (own < inputs)).all() for own in columns)
            and blended <= leads
            and (not blended or self._nonlinear.is_sound(self.focus.size, blended * outputs))
            and (
                self.linear.is_sound(inputs, leads * outputs) if self.linear.widths.size else blended == leads
            )
            and self.quantiles.is_sound(leads)
        )


def from_level(
    x: np.ndarray, anchors: np.ndarray, relative: np.ndarray, damping: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`x` with the columns `relative` measured from the latest level, and what lasts of it by (row, lead).

    With such columns, a model sees and predicts only changes, and so works at levels that it never met.
    """
    level = x[:, anchors].sum(axis=1) / max(len(anchors), 1)
    if len(relative):
        x, damping = x.copy(), np.ones(len(damping))
        x[:, relative] -= level[:, None]
    return x, np.outer(level, damping)
