"""The blocks' models together, and their predictions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from causaldask.ensemble.weights import weigh
from causaldask.forecasting.design import Design
from causaldask.forecasting.models.intervals import ErrorQuantiles
from causaldask.forecasting.models.model import BlockModel
from causaldask.options.blocks import HEURISTICS

REFERENCES = ("persistence", "damped persistence", "forest", "climatology")


@dataclass(frozen=True, eq=False)
class BlockEnsemble:
    design: Design
    models: tuple[BlockModel, ...]
    widening: np.ndarray  # by (heuristic, lead): the factor on the intervals that the held-out rows asked for

    @classmethod
    def of(cls, design: Design, models: Sequence[BlockModel]) -> BlockEnsemble:
        return cls(design, tuple(models), np.ones((len(HEURISTICS), len(design.leads))))

    def weights(self, heuristic: str) -> np.ndarray:
        return weigh(np.array([model.error for model in self.models]), heuristic)

    @property
    def mean(self) -> np.ndarray:
        return np.average([m.mean for m in self.models], axis=0, weights=[m.rows for m in self.models])

    @property
    def damping(self) -> np.ndarray:
        return np.average([m.damping for m in self.models], axis=0, weights=[m.rows for m in self.models])

    @property
    def has_intervals(self) -> bool:
        return all(model.quantiles.knots.size for model in self.models)

    def offsets(self, heuristic: str, predicted: np.ndarray) -> np.ndarray:
        """By (row, lead, low or high): the ends of the intervals, less predictions by (row, lead)."""
        quantiles = ErrorQuantiles.averaged([m.quantiles for m in self.models], self.weights(heuristic))
        return quantiles.at(predicted) * self.widening[HEURISTICS.index(heuristic), :, None]


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row per time step. The predictors are some heuristics, and then any references."""

    members: np.ndarray
    positions: np.ndarray
    leads: np.ndarray
    observed: np.ndarray
    values: np.ndarray  # (row, predictor, output)
    bounds: np.ndarray  # (row, heuristic, low or high); no heuristic has any if there are no intervals

    @classmethod
    def joined(cls, pieces: Sequence[Predictions]) -> Predictions:
        return cls(*(np.concatenate([getattr(p, spec.name) for p in pieces]) for spec in fields(cls)))

    def take(self, rows: np.ndarray) -> Predictions:
        return Predictions(*(getattr(self, spec.name)[rows] for spec in fields(self)))

    def shortest_leads(self) -> Predictions:
        """In time order, one row for each step: the latest forecast that has a value, if any has."""
        order = np.lexsort([self.leads, np.isnan(self.values[:, 0, 0]), self.positions, self.members])
        changes = (np.diff(self.members[order]) != 0) | (np.diff(self.positions[order]) != 0)
        return self.take(order[np.r_[True, changes][: len(order)]])
