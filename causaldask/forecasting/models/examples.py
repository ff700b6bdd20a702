"""What a model learns from, as it comes and as the model sees it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from causaldask.forecasting.models.layers import Layers
from causaldask.forecasting.models.linear import choose_penalties, damping_of, fit_logistic, fit_ridge
from causaldask.forecasting.models.model import from_level
from causaldask.forecasting.models.scaling import ColumnScales
from causaldask.forecasting.models.trees import Trees

FOLDS = 5
FEWEST_ROWS = 3 * (FOLDS + 1)
_UNIT_ROOT = 20.7  # Dickey and Fuller's 1% point of rows x (1 - autocorrelation)
_WORTH_OF_ANY_LEVEL = 1.05  # the mean squared error that is paid for working at any level, as a factor
Trainer = Callable[[np.ndarray, np.ndarray], Trees | Layers]


class Examples(NamedTuple):
    """`y` holds anomalies or class numbers by (row, lead), and `normal` what was taken from them."""

    x: np.ndarray
    y: np.ndarray
    normal: np.ndarray
    latest: np.ndarray  # the target's last anomaly when the forecast is made
    positions: np.ndarray


class ColumnRoles(NamedTuple):
    """What is known beforehand of the columns of `x`."""

    anchors: np.ndarray  # the one that holds the target's latest value, if any does
    own: np.ndarray  # those that hold its past
    focus: np.ndarray  # those that trees and networks see
    scales: np.ndarray  # the size to expect of each one's coefficient

    @classmethod
    def plain(cls, width: int) -> ColumnRoles:
        return cls(np.arange(0), np.arange(0), np.arange(width), np.ones(width))


@dataclass(frozen=True)
class Standardised:
    """Examples on one scale, with what persistence predicts taken from `y`. See `from_level`."""

    x: np.ndarray
    y: np.ndarray
    inputs: ColumnScales
    outputs: ColumnScales
    damping: np.ndarray
    relative: np.ndarray

    @classmethod
    def of(cls, examples: Examples, roles: ColumnRoles, classes: int) -> Standardised:
        """A target that may drift to new levels is modelled by its changes, unless that predicts worse."""
        x, y, none = examples.x, examples.y, np.arange(0)
        if classes:
            inputs, outputs = ColumnScales.of(x), ColumnScales.identity(y.shape[1] * classes)
            return cls(np.nan_to_num(inputs.apply(x)), y, inputs, outputs, np.zeros(y.shape[1]), none)
        damping = damping_of(examples.latest, y)

        def measured(relative: np.ndarray) -> Standardised:
            own_x, lasting = from_level(x, roles.anchors, relative, damping)
            inputs, outputs = ColumnScales.of(own_x), ColumnScales.of(own_y := y - lasting)
            scaled = np.nan_to_num(inputs.apply(own_x), copy=False)
            return cls(scaled, outputs.apply(own_y), inputs, outputs, damping, relative)

        levels = measured(none)
        if not len(roles.anchors) or not _may_drift(examples.latest, damping[0]):
            return levels
        changes = measured(roles.own)
        return changes if changes._error(roles) <= _WORTH_OF_ANY_LEVEL * levels._error(roles) else levels

    def linear_trainer(self, roles: ColumnRoles) -> Trainer:
        if (classes := self.outputs.centre.size // self.y.shape[1]) > 1:
            return partial(fit_logistic, classes)
        return partial(fit_ridge, choose_penalties(self.x, self.y, roles.scales)[0], roles.scales)

    def _error(self, roles: ColumnRoles) -> float:
        predicted = cross_validate(self.linear_trainer(roles), self.x, self.y)
        return float(np.nansum(np.square((predicted - self.y[-len(predicted) :]) * self.outputs.spread)))


def _may_drift(values: np.ndarray, autocorrelation: float) -> bool:
    """Whether they may be a random walk, or their last fold has left the range of most earlier ones."""
    earlier, last = np.split(values, [len(values) * FOLDS // (FOLDS + 1)])
    return (
        len(values) * (1 - autocorrelation) < _UNIT_ROOT or abs(last.mean() - earlier.mean()) > earlier.std()
    )


def cross_validate(trainer: Trainer, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Predictions for the last FOLDS of FOLDS + 1 runs of rows, each from the rows before it."""
    cuts = [len(x) - len(x) // (FOLDS + 1) * folds for folds in range(FOLDS, -1, -1)]
    return np.concatenate([trainer(x[:a], y[:a]).predict(x[a:b]) for a, b in pairwise(cuts)])
