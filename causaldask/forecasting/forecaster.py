"""Run an ensemble and its references on some rows."""

from __future__ import annotations

from dataclasses import dataclass
from time import thread_time
from typing import NamedTuple

import numpy as np

from causaldask.forecasting.design import Design, Samples
from causaldask.forecasting.ensemble import BlockEnsemble, Predictions
from causaldask.forecasting.models.model import BlockModel
from causaldask.forecasting.models.scoring import as_prediction, squared_errors
from causaldask.io.series import Series, Span


class BaselineForest(NamedTuple):
    """One forest for the last lead. It may have no model."""

    design: Design
    model: BlockModel


@dataclass(frozen=True, eq=False)
class Issued:
    """Every lead of the forecasts that stand on some rows of one member."""

    member: int
    leads: np.ndarray
    samples: Samples
    values: np.ndarray  # (row, lead, predictor, output), on the scale of `samples.y`
    offsets: np.ndarray  # (row, lead, heuristic, low or high)
    squares: np.ndarray  # by model: its sum of squared errors over all leads
    seconds: np.ndarray  # by model

    @property
    def times(self) -> np.ndarray:
        """The position that is predicted, by (row, lead)."""
        return self.samples.positions[:, None] + self.leads - self.leads[-1]

    def predictions(self, chosen: np.ndarray) -> Predictions:
        """In the data's units, where `chosen`, by (row, lead), says."""
        at = np.nonzero(chosen)
        values = self.values[at] + self.samples.normal[at][:, None, None]
        bounds = values[:, : self.offsets.shape[2], :1] + self.offsets[at]
        members, observed = np.full(len(values), self.member), self.samples.observed[at]
        return Predictions(members, self.times[at], self.leads[at[1]], observed, values, bounds)


@dataclass(frozen=True, eq=False)
class Forecaster:
    """With a baseline, the references predict too."""

    ensemble: BlockEnsemble
    heuristics: tuple[str, ...]
    baseline: BaselineForest | None = None

    @property
    def references(self) -> list[str]:
        if self.baseline is None:
            return []
        design = self.ensemble.design
        possible = {
            "persistence": design.horizon,
            "damped persistence": design.horizon and not design.classes,
            "forest": self.baseline.model.kind,
            "climatology": True,
        }
        return [name for name, exists in possible.items() if exists]

    @property
    def predictors(self) -> list[str]:
        return [*self.heuristics, *self.references]

    @property
    def designs(self) -> list[Design]:
        return [self.ensemble.design, *([self.baseline.design] if self.baseline else [])]

    def issue(self, series: Series, span: Span, read: Span, clean: np.ndarray, since: int = 0) -> Issued:
        """From the values of `read`, without their flags. Errors count from the member's row `since`."""
        ensemble, design = self.ensemble, self.ensemble.design
        samples, leads = design.samples(series, span, read, clean), np.array(design.leads)
        is_scored = np.arange(span.start, span.stop)[:, None] + leads - design.horizon >= since
        samples = samples._replace(y=np.where(is_scored, samples.y, np.nan))
        values = np.full((*samples.y.shape, len(self.predictors), design.outputs), np.nan)
        squares, seconds = self._run_models(samples, values[:, :, : len(self.heuristics)])
        for number, name in enumerate(self.references, len(self.heuristics)):
            if name != "forest":
                values[:, :, number] = self._reference(name, samples)
            elif self.baseline:
                own = self.baseline.design.samples(series, span, read, clean)
                x = np.where(np.isnan(own.x), self.baseline.model.inputs.centre, own.x)
                shift = own.normal - samples.normal[:, -1:]
                values[:, -1, number] = self.baseline.model.predict(x)[:, 0] + shift
        offsets = np.empty((*samples.y.shape, len(self.heuristics) * ensemble.has_intervals, 2))
        for number in range(offsets.shape[2]):
            predicted = values[:, :, number, 0] + samples.normal
            offsets[:, :, number] = ensemble.offsets(self.heuristics[number], predicted)
        return Issued(span.member, leads, samples, values, offsets, squares, seconds)

    def _run_models(self, samples: Samples, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fill `out` with each heuristic's weighted mean. Return each model's squared error and time."""
        models, complete = self.ensemble.models, samples.complete
        weights = np.array([self.ensemble.weights(heuristic) for heuristic in self.heuristics])
        x, y = samples.x[complete], samples.y[complete]
        sums = np.zeros((len(weights), *y.shape, self.ensemble.design.outputs))
        squares, seconds = np.zeros((2, len(models)))
        for number in np.flatnonzero(weights.any(axis=0)):
            started = thread_time()
            predicted = models[number].predict(x)
            seconds[number] = thread_time() - started
            squares[number] = np.nansum(squared_errors(predicted, y))
            sums += weights[:, number, None, None, None] * predicted
        out[complete] = sums.transpose(1, 2, 0, 3)
        return squares, seconds

    def _reference(self, name: str, samples: Samples) -> np.ndarray:
        mean = self.ensemble.mean
        if name == "climatology":
            return mean
        latest = as_prediction(samples.latest, len(mean))[:, None]
        return latest if name == "persistence" else mean + self.ensemble.damping[:, None] * (latest - mean)
