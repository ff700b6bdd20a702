"""Put a skewed variable on a logarithmic scale, on which least squares is sound."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.io.values.flags import down_columns
from causaldask.preprocessing.rows import glance
from causaldask.stats.least_squares import solve

_GLANCE = 8192  # rows that decide whether a variable is skewed


@dataclass(frozen=True)
class Logarithms:
    """Where `side` is not zero, x becomes side * log(1 + side * (x - edge) / offset); past `edge`, a line."""

    side: np.ndarray
    edge: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, lengths: np.ndarray) -> Logarithms:
        """From (time, variable) values, in stretches of these `lengths`."""
        ends = down_columns(np.fmin, values), down_columns(np.fmax, values)
        seen = glance(values, lengths, _GLANCE)
        chosen = [_logarithm(x, low, high) for x, low, high in zip(seen.T, *ends, strict=True)]
        return cls(*np.array(chosen).T)

    @classmethod
    def none(cls, width: int) -> Logarithms:
        return cls(np.zeros(width), np.zeros(width), np.ones(width))

    def forward(self, variable: int, values: np.ndarray) -> np.ndarray:
        """One variable's values, of any shape, from the data's units."""
        if not (side := self.side[variable]):
            return values
        inside = side * (values - self.edge[variable]) / self.offset[variable]
        return side * (np.log1p(np.maximum(inside, 0)) + np.minimum(inside, 0))

    def backward(self, variable: int, values: np.ndarray) -> np.ndarray:
        if not (side := self.side[variable]):
            return values
        inside = np.expm1(np.maximum(side * values, 0)) + np.minimum(side * values, 0)
        return self.edge[variable] + side * self.offset[variable] * inside

    def apply(self, values: np.ndarray) -> None:
        """In place, on (time, variable) values."""
        for variable in np.flatnonzero(self.side).tolist():
            values[:, variable] = self.forward(variable, values[:, variable])

    def undo(self, values: np.ndarray) -> None:
        for variable in np.flatnonzero(self.side).tolist():
            values[:, variable] = self.backward(variable, values[:, variable])


def _logarithm(x: np.ndarray, low: float, high: float) -> tuple[float, float, float]:
    """A logarithm is taken if it lowers the entropy of the variable's own forecast errors.

    That they become more nearly normal is not enough: a linear system may be driven by skewed noise.
    """
    none, known = (0.0, 0.0, 1.0), np.sort(x[~np.isnan(x)])
    if len(known) < 40:  # too few to judge a shape by
        return none
    bottom, middle, top = known[(len(known) * np.array([0.03, 0.5, 0.97])).astype(int)]
    side, edge = (1.0, low) if top - middle > middle - bottom else (-1.0, high)
    near, far = sorted([top - middle, middle - bottom])
    # Only a long tail on one side, of a continuous variable with no heap at its edge, is worth a trial.
    if far < 1.5 * near or near == 0 or np.mean(known == edge) > 0.03 or len(np.unique(known)) < 20:
        return none
    inside = side * (x - edge) / near
    plain = _spreads(inside, np.zeros(len(x)))
    offsets = 2.0 ** np.arange(-7, 2)
    trials = np.array([_spreads(np.log(inside + offset), -np.log(inside + offset)) for offset in offsets])
    best = np.argmin(trials[:, 0])
    normal_gain, entropy_gain = plain - trials[best]
    # A large fall in the errors' spread lowers the bar for their entropy.
    worthwhile = normal_gain > 0 and entropy_gain > 0.15 * max(1 - normal_gain, 0)
    return (side, edge, near * offsets[best]) if worthwhile else none


def _spreads(y: np.ndarray, log_slope: np.ndarray) -> np.ndarray:
    """Of AR(2) errors, in the original units: the log of their deviation, and their entropy (Vasicek)."""
    rows = np.stack([y[2:], y[1:-1], y[:-2], np.ones(len(y) - 2)])
    complete = ~np.isnan(rows).any(axis=0)
    now, past = rows[0, complete], rows[1:, complete]
    if len(now) < 20:
        return np.zeros(2)
    errors = np.sort(now - solve(past @ past.T, past @ now) @ past)
    reach = max(round(len(errors) ** (1 / 3) / 2), 3)
    padded = np.pad(errors, reach, "edge")
    spacings = padded[2 * reach :] - padded[: -2 * reach] + 1e-3 * errors.std() + 1e-300
    return np.array([np.log(errors.std() + 1e-300), np.log(spacings).mean()]) - log_slope[2:][complete].mean()
