"""Prediction intervals: quantiles of past errors, widened or narrowed as forecasts miss or hit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

COVERAGE = 0.9
_KNOTS = 5
_ERRORS_PER_KNOT = 250  # leaves a dozen errors beyond each end
_MOST_ERRORS = 20_000
_MOST_UPDATES = 256


@dataclass(frozen=True, eq=False)
class ErrorQuantiles:
    """The ends of an interval, less the prediction. They depend on the prediction, as a flood's errors do."""

    knots: np.ndarray  # (lead, knot): predictions, ascending
    offsets: np.ndarray  # (lead, low or high, knot)

    @classmethod
    def none(cls) -> ErrorQuantiles:
        return cls(np.empty((0, _KNOTS)), np.empty((0, 2, _KNOTS)))

    @classmethod
    def of(cls, predicted: np.ndarray, errors: np.ndarray) -> ErrorQuantiles:
        """From out-of-sample predictions and what was observed less those, both by (row, lead)."""
        knots, offsets = np.zeros((errors.shape[1], _KNOTS)), np.zeros((errors.shape[1], 2, _KNOTS))
        for lead, (own, error) in enumerate(zip(predicted.T, errors.T, strict=True)):
            rows = np.flatnonzero(~np.isnan(error))[-_MOST_ERRORS:]
            count = int(np.clip(len(rows) // _ERRORS_PER_KNOT, 1, _KNOTS))
            groups = np.array_split(rows[np.argsort(own[rows])], count)
            for knot in range(_KNOTS if len(rows) else 0):
                group = groups[knot * count // _KNOTS]
                knots[lead, knot] = own[group[len(group) // 2]]
                ends = np.quantile(error[group], [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], method="weibull")
                offsets[lead, :, knot] = min(ends[0], 0), max(ends[1], 0)
        return cls(knots, offsets)

    @classmethod
    def averaged(cls, parts: Sequence[ErrorQuantiles], weights: np.ndarray) -> ErrorQuantiles:
        knots, offsets = [part.knots for part in parts], [part.offsets for part in parts]
        return cls(np.tensordot(weights, knots, 1), np.tensordot(weights, offsets, 1))

    def is_sound(self, leads: int) -> bool:
        count = leads if len(self.knots) else 0
        return (self.knots.shape, self.offsets.shape) == ((count, _KNOTS), (count, 2, _KNOTS))

    def at(self, predicted: np.ndarray) -> np.ndarray:
        """The offsets by (row, lead, end), for predictions by (row, lead)."""
        offsets = np.empty((*predicted.shape, 2))
        for lead, end in np.ndindex(offsets.shape[1:]):
            offsets[:, lead, end] = np.interp(predicted[:, lead], self.knots[lead], self.offsets[lead, end])
        return offsets


def adapt(errors: np.ndarray, offsets: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """The factor on each interval's width, by (row, lead), as a forecaster would have set it at the time.

    This is adaptive conformal inference on the logarithm of the width: a miss adds nine times what a hit
    takes away, so misses settle at one in ten even if the errors grow or shrink. A forecast at lead k is
    judged only k rows later. The step is the usual one of online gradient descent, 1 / sqrt(rows), but at
    most 1 / k, beyond which that delay would make the width swing.
    """
    rows, every, delay = len(errors), np.arange(len(leads)), np.maximum(leads, 1)
    known = ~np.isnan(errors)
    step = 1 / np.maximum(np.sqrt(known.sum(axis=0)), delay)
    factors, surplus = np.ones(errors.shape), np.zeros((rows + 1, len(leads)))  # misses, less those expected
    size = max(-(-rows // _MOST_UPDATES), 1)
    for start in range(0, rows, size):
        batch = slice(start, start + size)
        factors[batch] = factor = np.exp(step * surplus[np.maximum(start + 1 - delay, 0), every])
        missed = (errors[batch] < factor * offsets[batch, :, 0]) | (
            errors[batch] > factor * offsets[batch, :, 1]
        )
        surplus[1:][batch] = surplus[start] + np.cumsum(missed - (1 - COVERAGE) * known[batch], axis=0)
    return factors
