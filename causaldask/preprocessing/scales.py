"""Put each variable on a scale on which least squares is sound, using only its own values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.io.values.flags import down_columns
from causaldask.preprocessing.rows import glance
from causaldask.stats.least_squares import solve

GLANCE = 8192  # rows that decide whether a variable is skewed
SPIKE_FENCE = 3.5  # robust standard deviations
SPIKE_JUMP = 1.5  # and this far from the values on both sides


@dataclass(frozen=True)
class Logarithms:
    """Where `side` is not zero, x becomes side * log(1 + side * (x - edge) / offset); past `edge`, a line."""

    side: np.ndarray
    edge: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, lengths: np.ndarray | None = None) -> Logarithms:
        """From (time, variable) values, in stretches of these `lengths`."""
        ends = down_columns(np.fmin, values), down_columns(np.fmax, values)
        seen = glance(values, np.array([len(values)]) if lengths is None else lengths, GLANCE)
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


@dataclass(frozen=True)
class Standards:
    """By variable. Lone standardised values beyond `fence` are spikes. `memory` is the lag-1 correlation."""

    centre: np.ndarray
    spread: np.ndarray
    fence: np.ndarray
    memory: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, floor: np.ndarray | float = 0) -> Standards:
        """A variable that spreads less than its `floor` gets an infinite spread, and so becomes constant."""
        centre, spread, fence, memory = np.array([_standard(np.ascontiguousarray(x)) for x in values.T]).T
        return cls(centre, np.where(spread < floor, np.inf, spread), fence, memory)

    def apply(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A new (variable, time) array, with NaN for spikes; and how many each variable had."""
        standard, spikes = (
            np.subtract(values.T, self.centre[:, None], order="C"),
            np.zeros(len(self.fence), int),
        )
        standard *= 1 / self.spread[:, None]
        for v in np.flatnonzero(np.isfinite(self.fence)):
            far = np.flatnonzero(np.abs(standard[v]) > self.fence[v])
            beside = np.pad(standard[v], 1)[[far, far + 2],]
            far = far[~(np.abs(beside - standard[v, far]) < SPIKE_JUMP).any(axis=0)]
            standard[v, far], spikes[v] = np.nan, len(far)
        return standard, spikes

    def fill(self, standard: np.ndarray, missing: np.ndarray) -> None:
        """Let the last value before each gap fade into it. No test takes such a value for data."""
        steps = np.arange(standard.shape[1])
        for v in np.flatnonzero(missing.any(axis=1)):
            gaps = np.flatnonzero(missing[v])
            last = np.maximum.accumulate(np.where(missing[v], -1, steps))[gaps]
            standard[v, gaps] = np.where(last < 0, 0, standard[v, last] * self.memory[v] ** (gaps - last))


def _logarithm(x: np.ndarray, low: float, high: float) -> tuple[float, float, float]:
    """A logarithm is taken if it lowers the entropy of the variable's own forecast errors.

    That they become more nearly normal is not enough: a linear system may be driven by skewed noise.
    """
    none, known = (0.0, 0.0, 1.0), np.sort(x[~np.isnan(x)])
    if len(known) < 40:
        return none
    bottom, middle, top = known[(len(known) * np.array([0.03, 0.5, 0.97])).astype(int)]
    side, edge = (1.0, low) if top - middle > middle - bottom else (-1.0, high)
    near, far = sorted([top - middle, middle - bottom])
    if far < 1.5 * near or near == 0 or np.mean(known == edge) > 0.03 or len(np.unique(known)) < 20:
        return none
    inside = side * (x - edge) / near
    plain = _spreads(inside, np.zeros(len(x)))
    offsets = 2.0 ** np.arange(-7, 2)
    trials = np.array([_spreads(np.log(inside + offset), -np.log(inside + offset)) for offset in offsets])
    best = np.argmin(trials[:, 0])
    normal_gain, entropy_gain = plain - trials[best]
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


def _standard(x: np.ndarray) -> tuple[float, float, float, float]:
    known = x[~np.isnan(x)]
    if len(known) < 2 or not (spread := known.std()) > 0:
        return (known[0] if len(known) else 0.0), 1.0, np.inf, 0.0
    middle = np.median(known[:: max(len(known) // GLANCE, 1)])
    typical = 1.4826 * np.median(np.abs(known[:: max(len(known) // GLANCE, 1)] - middle))
    if typical > 1e-6 * spread and _has_spikes(np.nan_to_num((x - middle) / typical)):
        return (
            middle,
            typical,
            SPIKE_FENCE,
            _memory(np.clip((x - middle) / typical, -SPIKE_FENCE, SPIKE_FENCE)),
        )
    return known.mean(), spread, np.inf, _memory(x - known.mean())


def _memory(centred: np.ndarray) -> float:
    now, before = np.nan_to_num(centred[1:] + 0 * centred[:-1]), np.nan_to_num(centred[:-1] + 0 * centred[1:])
    return float(now @ before / (np.sqrt((now @ now) * (before @ before)) or 1))


def _has_spikes(z: np.ndarray) -> bool:
    """Far values are spikes if the next value ignores them, though it follows ordinary ones."""
    far = np.flatnonzero(np.abs(z[:-1]) > 6)
    if not 0 < len(far) < 0.1 * len(z):
        return False
    memory = _memory(np.where(np.abs(z) > SPIKE_FENCE, np.nan, z))
    if abs(memory) < max(0.1, 3 / np.sqrt(len(z))):
        return False
    return bool(np.median(z[far + 1] / z[far]) / memory < 0.5)
